"""One server-side apply: the object that results, and who owns its fields."""

from __future__ import annotations

import contextlib
import json

from pytest_applier.cluster.backend import LAST_APPLIED, Cause, Manifest, Refusal, WriteOptions
from pytest_applier.cluster.custom.served import ServedKind
from pytest_applier.cluster.fake import refusals
from pytest_applier.cluster.fake.admission import now
from pytest_applier.cluster.fake.managers import Manager, Managers, Share, can_own, having_lost, shape_of
from pytest_applier.cluster.patches import field_sets
from pytest_applier.cluster.patches.field_sets import FieldPath, FieldSet, locate, spell, steps_to, with_parents
from pytest_applier.cluster.patches.server_side import merged, repeated_elements
from pytest_applier.cluster.schema.decode import Decoder
from pytest_applier.cluster.schema.values import compact, dig

# The server helps this manager to take over from client-side apply.
_KUBECTL = "kubectl"
_UNDECLARED = "field not declared in schema"


class Applied:
    def __init__(
        self, kind: ServedKind, live: Manifest, managers: Managers, sent: Manifest, options: WriteOptions
    ) -> None:
        """`live` is empty for an object that does not exist yet."""
        self._kind, self._shape, self._live, self._options = kind, shape_of(kind), live, options
        self._check(sent)
        self.manager = Manager("Apply", options.field_manager, options.subresource)
        others = {manager: share for manager, share in managers.items() if manager != self.manager}
        fields = self._ownable(frozenset(field_sets.fields_set_by(sent, self._shape)))
        before = managers.get(self.manager, Share(frozenset(), "", now()))
        still_owned = with_parents(fields.union(*(share.fields for share in others.values())))
        abandoned = self._ownable(with_parents(before.fields) - still_owned)
        self.body: Manifest = field_sets.without(merged(live, sent, self._shape), self._shape, abandoned)
        written, removed = map(self._ownable, field_sets.differences(live, self.body, self._shape))
        if not options.force:
            self._refuse_conflicts(sent, others, written - self._applied_client_side())
        share = Share(fields, kind.resource.api_version, before.time if fields == before.fields else now())
        self.managers = having_lost(others, written | removed) | {self.manager: share}
        if options.field_manager == _KUBECTL and dig(self.body, "metadata", "annotations", LAST_APPLIED):
            self.body = _with_last_applied(self.body, sent)

    def _ownable(self, fields: FieldSet) -> FieldSet:
        return frozenset(path for path in fields if can_own(path, self._kind, self._options.subresource))

    def _check(self, sent: Manifest) -> None:
        """Unlike other writes, it refuses an unknown field whatever `fieldValidation` says."""
        resource, decoder = self._kind.resource, Decoder()
        if dig(sent, "metadata", "managedFields") is not None:
            raise refusals.bad_request("metadata.managedFields must be nil", "metadata", "managedFields")
        self._kind.read(sent, decoder)
        causes = decoder.causes or [
            *(
                Cause(path, spell(steps_to(sent, self._shape, path)), "FieldValueInvalid", _UNDECLARED)
                for path in decoder.unknown_fields
            ),
            *repeated_elements(sent, self._shape),
        ]
        if causes:
            faults = [f".{cause.field.lstrip('.')}: {cause.message}" for cause in causes]
            listed = faults[0] if len(faults) == 1 else "\n  ".join(["errors:", *faults])
            name = "/".join(str(dig(sent, "metadata", key) or "") for key in ("namespace", "name"))
            subject = f"{name}; {resource.group}/{resource.version}, Kind={resource.kind}"
            raise Refusal(500, "", f"failed to create typed patch object ({subject}): {listed}", tuple(causes))

    def _applied_client_side(self) -> FieldSet:
        """The fields that still are as `kubectl apply` last left them."""
        if self._options.field_manager == _KUBECTL:
            with contextlib.suppress(TypeError, ValueError, RecursionError):
                last = json.loads(dig(self._live, "metadata", "annotations", LAST_APPLIED))
                changed, gone = field_sets.differences(last, self._live, self._shape)
                return frozenset(field_sets.fields_set_by(last, self._shape)) - changed - gone
        return frozenset()

    def _refuse_conflicts(self, sent: Manifest, others: Managers, written: FieldSet) -> None:
        conflicts = {
            _title(manager): sorted(share.fields & written, key=_as_listed)
            for manager, share in sorted(others.items(), key=lambda pair: pair[0].name)
            if share.fields & written
        }
        causes = tuple(
            Cause(locate(sent, self._shape, path), spell(path), "FieldManagerConflict", f"conflict with {title}")
            for title, paths in conflicts.items()
            for path in paths
        )
        if len(causes) == 1:
            message = f"Apply failed with 1 conflict: {causes[0].message}: {causes[0].field}"
            raise Refusal(409, "Conflict", message, causes)
        if causes:
            listed = "\n".join(
                "\n- ".join([f"conflicts with {title}:", *map(spell, paths)]) for title, paths in conflicts.items()
            )
            raise Refusal(409, "Conflict", f"Apply failed with {len(causes)} conflicts: {listed}", causes)


def _as_listed(path: FieldPath) -> tuple[FieldPath, str]:
    """A struct's own fields come before those of its parts."""
    return path[:-1], path[-1]


def _title(manager: Manager) -> str:
    subresource = f" with subresource {compact(manager.subresource)}" if manager.subresource else ""
    version = f" using {manager.api_version}" if manager.api_version else ""
    return compact(manager.name) + subresource + version


def _with_last_applied(body: Manifest, sent: Manifest) -> Manifest:
    """So that a later client-side apply starts from this one."""
    metadata = sent.get("metadata") or {}
    if LAST_APPLIED in (metadata.get("annotations") or {}):
        others = {key: value for key, value in metadata["annotations"].items() if key != LAST_APPLIED}
        sent = {**sent, "metadata": {**metadata, "annotations": others}}
    copy = json.dumps(sent, separators=(",", ":"), sort_keys=True) + "\n"
    annotations = {**body["metadata"]["annotations"], LAST_APPLIED: copy}
    return {**body, "metadata": {**body["metadata"], "annotations": annotations}}
