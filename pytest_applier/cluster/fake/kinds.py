"""The kinds that one cluster serves."""

from __future__ import annotations

from functools import cache

from pytest_applier.cluster.backend import Manifest, Resource, group_of
from pytest_applier.cluster.custom.extensions import Extensions
from pytest_applier.cluster.custom.served import ServedKind, defined_kinds
from pytest_applier.cluster.names import guess_plural
from pytest_applier.cluster.schema.table import builtin_resources, entries
from pytest_applier.cluster.schema.values import dig


@cache
def _builtin_kinds() -> dict[tuple[str, str], ServedKind]:
    return {key: ServedKind(entry.resource, entry.root) for key, entry in entries().items()}


class Kinds:
    def __init__(self) -> None:
        self.extensions = Extensions()
        self._added: dict[tuple[str, str], ServedKind] = {}
        # By group and kind. Once the cluster has held a definition, nothing is assumed of its kind.
        self._defined: set[tuple[str, str]] = set()

    def extend(self, extensions: Extensions) -> None:
        """A kind that was adopted before, for a seed, may now have a schema."""
        self.extensions = extensions
        for key, kind in list(self._added.items()):
            if not kind.definition and (kind.resource.group, kind.resource.kind) not in self._defined:
                del self._added[key]
                self.adopt(*key, kind.resource.namespaced)

    def resources(self) -> list[Resource]:
        builtin = [each for each in builtin_resources() if not self.extensions.lacks(each.group)]
        held = {key: kind.resource for key, kind in self._added.items() if not kind.resource.assumed}
        listed = {(each.api_version, each.kind): each for each in self.extensions.listed()}
        listed = {key: each for key, each in listed.items() if (each.group, each.kind) not in self._defined}
        return builtin + list((held | listed | {key: kind.resource for key, kind in self._added.items()}).values())

    def find(self, api_version: str, kind: str) -> ServedKind | None:
        builtin = _builtin_kinds().get((api_version, kind))
        if builtin and not self.extensions.lacks(builtin.resource.group):
            return builtin
        if (api_version, kind) not in self._added and (group_of(api_version), kind) not in self._defined:
            self._assume(self.extensions.definition(api_version, kind))
        return self._added.get((api_version, kind))

    def adopt(self, api_version: str, kind: str, namespaced: bool) -> ServedKind:
        if found := self.find(api_version, kind):
            return found
        group, _, version = api_version.rpartition("/")
        plural = guess_plural(kind)
        for other in self.resources():
            if (other.group, other.kind) == (group, kind):
                plural, namespaced = other.plural, other.namespaced
        resource = Resource(group, version, kind, plural, namespaced, custom=True, has_schema=False)
        if (group, kind) not in self._defined:
            self._assume(self.extensions.definition_to_adopt(resource))
        return self._added.setdefault((api_version, kind), ServedKind(resource))

    def define(self, definition: Manifest) -> None:
        """Serves what a CustomResourceDefinition describes, in place of what it described before."""
        self.withdraw(definition["metadata"]["name"])
        identity = dig(definition, "spec", "group"), dig(definition, "spec", "names", "kind")
        self._defined.add(identity)
        self._added = {
            key: kind
            for key, kind in self._added.items()
            if not (kind.resource.assumed and (kind.resource.group, kind.resource.kind) == identity)
        }
        for kind in defined_kinds(definition):
            key = (kind.resource.api_version, kind.resource.kind)
            if key not in entries() or self.extensions.lacks(kind.resource.group):
                self._added[key] = kind

    def withdraw(self, definition: str) -> list[Resource]:
        withdrawn = [key for key, kind in self._added.items() if kind.definition == definition]
        return [self._added.pop(key).resource for key in withdrawn]

    def _assume(self, definition: Manifest | None) -> None:
        for kind in defined_kinds(definition) if definition else ():
            resource = kind.resource._replace(assumed=True)
            self._added.setdefault((resource.api_version, resource.kind), kind._replace(resource=resource))
