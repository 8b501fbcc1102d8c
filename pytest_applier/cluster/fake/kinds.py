"""The kinds that one cluster serves, and how an object of each is read."""

from __future__ import annotations

from typing import Any, NamedTuple

from pytest_applier.cluster.backend import Manifest, Resource
from pytest_applier.cluster.custom.extensions import Extensions
from pytest_applier.cluster.names import guess_plural
from pytest_applier.cluster.schema.decode import Decoder
from pytest_applier.cluster.schema.table import builtin_resources, entries, parse_type
from pytest_applier.cluster.schema.values import copied, dig


class Kind(NamedTuple):
    resource: Resource
    # The name of its type in the table, if it is there.
    root: str = ""
    # From its CustomResourceDefinition.
    schema: Manifest | None = None
    scale: Manifest | None = None
    definition: str = ""
    # The warning that its definition has every request draw.
    deprecation: str = ""

    def read(self, body: Manifest, decoder: Decoder) -> Manifest:
        """A copy of the object, without its unknown fields."""
        if self.root:
            result: Manifest = decoder.read(body, parse_type(self.root))
            return result
        content = {key: value for key, value in body.items() if key not in ("apiVersion", "kind", "metadata")}
        if self.schema is None or decoder.keep_unknown:
            result = copied(content)
        else:
            from pytest_applier.cluster.schema.structural import Work, pruned

            result = pruned(content, self.schema, (), decoder.unknown_fields, Work())
        metadata = decoder.read(body.get("metadata"), parse_type("meta.v1.ObjectMeta"), ("metadata",))
        return {"apiVersion": self.resource.api_version, "kind": self.resource.kind, "metadata": metadata, **result}


class Kinds:
    def __init__(self) -> None:
        self.extensions = Extensions()
        self._added: dict[tuple[str, str], Kind] = {}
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

    def find(self, api_version: str, kind: str) -> Kind | None:
        entry = entries().get((api_version, kind))
        if entry and not self.extensions.lacks(entry.resource.group):
            return Kind(entry.resource, entry.root)
        if (api_version, kind) not in self._added and (api_version.rpartition("/")[0], kind) not in self._defined:
            self._assume(self.extensions.definition(api_version, kind))
        return self._added.get((api_version, kind))

    def adopt(self, api_version: str, kind: str, namespaced: bool) -> Kind:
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
        return self._added.setdefault((api_version, kind), Kind(resource))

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


def defined_kinds(definition: Manifest) -> list[Kind]:
    """One for each version that is served, the preferred first."""
    versions = [version for version in dig(definition, "spec", "versions") or () if dig(version, "served")]
    return [_defined_kind(definition, version) for version in sorted(versions, key=_preference)]


def _preference(version: Manifest) -> tuple[int, list[int], str]:
    """Releases, then betas, then alphas, each newest first, then any other name."""
    name = version["name"]
    numbers = name.removeprefix("v").replace("beta", " ").replace("alpha", " ").split(" ")
    if not name.startswith("v") or not all(number.isdecimal() for number in numbers):
        return 3, [], name
    return 2 if "alpha" in name else 1 if "beta" in name else 0, [-int(number) for number in numbers], name


def _defined_kind(definition: Manifest, version: Manifest) -> Kind:
    spec: dict[str, Any] = definition["spec"]
    names, subresources = spec["names"], version.get("subresources", {})
    schema = dig(version, "schema", "openAPIV3Schema")
    resource = Resource(
        spec["group"],
        version["name"],
        names["kind"],
        names["plural"],
        spec["scope"] != "Cluster",
        tuple(names.get("shortNames", ())),
        tuple(name for name in ("scale", "status") if name in subresources),
        custom=True,
        has_schema=bool(schema),
    )
    if schema and spec.get("preserveUnknownFields"):
        from pytest_applier.cluster.schema.structural import never_pruning

        schema = never_pruning(schema)
    return Kind(
        resource,
        "",
        schema or None,
        subresources.get("scale"),
        definition["metadata"]["name"],
        _deprecation(spec, version),
    )


def _deprecation(spec: Manifest, version: Manifest) -> str:
    if not version.get("deprecated"):
        return ""
    group, kind = spec["group"], spec["names"]["kind"]
    current = (other for other in spec["versions"] if other.get("served") and not other.get("deprecated"))
    best = min([version, *current], key=_preference)
    advice = "" if best is version else f"; use {group}/{best['name']} {kind}"
    return str(version.get("deprecationWarning", f"{group}/{version['name']} {kind} is deprecated{advice}"))
