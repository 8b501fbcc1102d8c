"""What a cluster is taken to serve beyond Kubernetes' own kinds, without holding a definition of it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

from pytest_applier.cluster.backend import Manifest, Resource, group_of
from pytest_applier.cluster.custom.bundled import bundled_definition, bundled_resources
from pytest_applier.cluster.schema.table import builtin_resources
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import ApplierError, Finding

if TYPE_CHECKING:
    from pytest_applier.cluster.custom.definitions import ProjectDefinition
    from pytest_applier.project import Project
    from pytest_applier.sources.fetch import Fetcher


class SchemaSources(NamedTuple):
    project: Project
    # The part of the project that is searched for definitions. None for no search.
    folder: str | None
    catalogues: Sequence[str]
    fetcher: Fetcher


@cache
def _builtin_groups() -> frozenset[str]:
    return frozenset(resource.group for resource in builtin_resources())


@cache
def openshift_groups() -> frozenset[str]:
    """Many operators use other groups below openshift.io, and run on any cluster."""
    groups = _builtin_groups().union(resource.group for resource in bundled_resources())
    return frozenset(group for group in groups if group.endswith(".openshift.io"))


class Extensions:
    """A definition that is seeded or created outranks all of these."""

    def __init__(self, serves_openshift: bool = True, sources: SchemaSources | None = None) -> None:
        self.serves_openshift = serves_openshift
        self._sources = sources
        self._faults: dict[tuple[str, str], Finding] = {}

    def on_openshift(self) -> Extensions:
        return Extensions(True, self._sources)

    def lacks(self, group: str) -> bool:
        return not self.serves_openshift and group in openshift_groups()

    def listed(self) -> list[Resource]:
        """For discovery. No schema is read."""
        from pytest_applier.cluster.custom.served import defined_kinds

        own = [
            kind.resource._replace(assumed=True, has_schema=True)
            for found in self._in_project.values()
            for kind in defined_kinds(found.outline)
        ]
        bundled = bundled_resources() if self.serves_openshift else []
        return own + [each for each in bundled if (each.group, each.kind) not in self._in_project]

    def definition(self, api_version: str, kind: str) -> Manifest | None:
        """Of a kind that is listed, though perhaps at another version."""
        group = group_of(api_version)
        if "." not in group:
            return None
        if self._sources and (found := self._in_project.get((group, kind))):
            from pytest_applier.cluster.custom.search import keep_for_quoting

            try:
                return found.whole()
            except ApplierError as failure:
                keep_for_quoting(self._sources.project, found.excerpt.file)
                # Nobody asked for this file, so it fails no run.
                message = f"the project's definition of `{kind}` cannot be used: {failure.finding.message}"
                self._faults[api_version, kind] = failure.finding._replace(
                    code="not-verified", severity="unverified", message=message, reason=None
                )
                return None
        return bundled_definition(api_version, kind) if self.serves_openshift else None

    def definition_to_adopt(self, wanted: Resource) -> Manifest | None:
        """Of a kind that nothing lists, once an object of it is written."""
        if self._sources and self._sources.catalogues:
            from pytest_applier.cluster.custom.catalogue import Catalogues

            catalogues = Catalogues(self._sources.catalogues, self._sources.project, self._sources.fetcher)
            try:
                if found := catalogues.definition(wanted):
                    return found
            except ApplierError as failure:
                self._faults[wanted.api_version, wanted.kind] = failure.finding
        return bundled_definition(wanted.api_version, wanted.kind)

    def fault(self, resource: Resource) -> Finding | None:
        """Why a schema that there may be for a kind is not used."""
        return self._faults.get((resource.api_version, resource.kind))

    @property
    def has_catalogues(self) -> bool:
        return bool(self._sources and self._sources.catalogues)

    @cached_property
    def _in_project(self) -> dict[tuple[str, str], ProjectDefinition]:
        if self._sources is None or self._sources.folder is None:
            return {}
        from pytest_applier.cluster.custom.definitions import project_definitions

        found = project_definitions(self._sources.project, self._sources.folder)
        # Projects keep copies of OpenShift's definitions for their tests.
        return {key: each for key, each in found.items() if key[0] not in _builtin_groups() and not self.lacks(key[0])}
