"""A run that creates a definition expects a cluster without it, where an earlier object of its kind is refused."""

from __future__ import annotations

from pytest_applier.cluster.backend import Resource
from pytest_applier.cluster.refusals import related_to
from pytest_applier.cluster.schema.values import dig
from pytest_applier.values.findings import Finding, warning
from pytest_applier.values.traced import Traced


class LateDefinitions:
    def __init__(self) -> None:
        # By group and kind, the first object that was written while the cluster held no definition.
        self._early: dict[tuple[str, str], Traced] = {}

    def note_written(self, resource: Resource, document: Traced) -> list[Finding]:
        if resource.assumed or not resource.has_schema:
            self._early.setdefault((resource.group, resource.kind), document)
        if (resource.group, resource.kind) != ("apiextensions.k8s.io", "CustomResourceDefinition"):
            return []
        group, kind = str(dig(document.value, "spec", "group")), str(dig(document.value, "spec", "names", "kind"))
        early = self._early.pop((group, kind), None)
        if early is None:
            return []
        message = f"`{kind}` is defined after an object of that kind is written"
        place = document.at(["spec", "names", "kind"]).location
        finding = warning("rejected", message, place, "create the definition first, or a first run fails")
        return [related_to(finding, early.at(["kind"]), "written before")]
