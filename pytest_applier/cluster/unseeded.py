"""What can be said of a change to an object that is not stored."""

from __future__ import annotations

from pytest_applier.cluster.backend import Backend, Manifest, Refusal, WriteOptions
from pytest_applier.cluster.knowledge import Absence, Knowledge
from pytest_applier.cluster.partly_known import faults_of_values
from pytest_applier.cluster.refusals import explain_cause, label, related_to, seed_advice, unknown_fields
from pytest_applier.cluster.schema.check import check_types
from pytest_applier.cluster.schema.values import dig
from pytest_applier.cluster.writer import Command, Destination
from pytest_applier.values.findings import ApplierError, Finding, Location, Reason, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown


class Unseeded:
    def __init__(self, backend: Backend, knowledge: Knowledge, document: Traced, target: Destination) -> None:
        self._backend = backend
        self._knowledge = knowledge
        self._document = document
        self._target = target

    @property
    def label(self) -> str:
        return label(self._document)

    @property
    def place(self) -> Location | None:
        return self._document.at(["metadata", "name"]).location

    @property
    def absence(self) -> Absence:
        return self._knowledge.absence(self._target.key)

    def required_by(self, command: Command) -> list[Finding]:
        """Raises where the object is known to be absent, and otherwise says that this cannot be verified."""
        if self.absence is Absence.KNOWN:
            deletes = command.verb == "delete"
            message = f"{self.label} does not exist, so it cannot be {'deleted' if deletes else 'changed'}"
            help = "add `--ignore-not-found`" if deletes else command.caller.missing
            raise ApplierError(error("rejected", message, self.place, help)._replace(reason=Reason.CLUSTER_STATE))
        if self._target.key in self._knowledge.failed:
            return [unverified(f"an earlier {command.caller.unit} failed to create {self.label}", self.place)]
        return self.not_verified(f"{self.label} must exist already, and nothing seeded or created it")

    def not_verified(self, message: str) -> list[Finding]:
        resource, namespace, name = self._target
        if has_unknown([namespace, name]):  # which is reported as such
            return []
        scope = f" -n {namespace}" if namespace else ""
        # Several groups may have a custom kind's name.
        kind = f"{resource.plural}.{resource.group}" if resource.custom or resource.assumed else resource.plural
        finding = unverified(message, self.place, seed_advice(f"{kind} {name}{scope}"))
        return [finding._replace(reason=Reason.ASSUMED_ABSENT if self.absence is Absence.ASSUMED else None)]

    def faults_in(self, part: Traced) -> list[Finding]:
        """Those of a patch, or of part of the object, that hold whatever the rest is."""
        resource, _, name = self._target
        own = part.value.get("metadata") or {}
        # It is tried in a namespace that every cluster has.
        metadata = {**own, "name": name, "namespace": "default"} if isinstance(own, dict) else own
        body = {**part.value, "apiVersion": resource.api_version, "kind": resource.kind, "metadata": metadata}
        causes, dropped = check_types(body)
        if not causes:
            try:
                dropped = self._backend.create(resource, body, "default", WriteOptions(dry_run=True)).unknown_fields
            except Refusal as refusal:
                causes = faults_of_values(body, refusal)
        # A member that starts with `$` is a directive of a strategic merge.
        fields = [path for path in dropped if not str(path[-1]).startswith("$")]
        known = (cause for cause in causes if not has_unknown(dig(body, *cause.path)))
        return [
            *(explain_cause(self.label, part, cause) for cause in known),
            *unknown_fields(self.label, part, resource, fields, is_strict=False),
        ]

    def lost_patch(self, created: Manifest) -> list[Finding]:
        """Once it is created: an earlier patch that found nothing to change."""
        patch = self._knowledge.idle_patches.pop(self._target.key, None)
        if patch is None:
            return []
        from pytest_applier.cluster.patches.json_patch import merge_patch

        if merge_patch(created, patch.value) == created:
            return []
        message = f"{self.label} is created after the task that patches it, so a first run ships it unpatched"
        finding = error("rejected", message, patch.location, "move the patch below the task that creates it")
        return [related_to(finding, self._document, "created here")]
