"""Applies a patch of any type to a live object, and words the failures as the server does."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pytest_applier.cluster.backend import Manifest, PatchType, Refusal, WriteOptions
from pytest_applier.cluster.custom.served import ServedKind
from pytest_applier.cluster.fake import refusals
from pytest_applier.cluster.patches.json_patch import json_patch, merge_patch
from pytest_applier.cluster.patches.strategic import path_in_patch, strategic_patch
from pytest_applier.cluster.schema.table import parse_type
from pytest_applier.cluster.schema.values import compact
from pytest_applier.values.traced import Path

if TYPE_CHECKING:
    from pytest_applier.cluster.fake.applied import Applied
    from pytest_applier.cluster.fake.managers import Managers

_NO_STRATEGIC_MERGE = (
    "the body of the request was in an unknown format - accepted media types include: "
    "application/json-patch+json, application/merge-patch+json, application/apply-patch+yaml"
)


def check_patch(kind: ServedKind, patch: Any, patch_type: PatchType) -> None:
    if patch_type == "strategic" and kind.resource.custom:
        raise Refusal(415, "UnsupportedMediaType", _NO_STRATEGIC_MERGE)
    if patch_type != "json" and not isinstance(patch, dict):
        raise refusals.bad_request("error decoding patch: it is not an object")
    if patch_type == "apply" and not (patch.get("apiVersion") and patch.get("kind")):
        raise refusals.bad_request("invalid object type: an applied object needs `apiVersion` and `kind`")


class Patched:
    def __init__(
        self,
        kind: ServedKind,
        live: Manifest,
        patch: Any,
        patch_type: PatchType,
        managers: Managers,
        options: WriteOptions,
    ) -> None:
        self.applied: Applied | None = None
        self._patch, self._patch_type = patch, patch_type
        self._type = parse_type(kind.root) if kind.root else None
        if patch_type == "json":
            self.body = json_patch(live, patch)
        elif patch_type == "merge":
            self.body = merge_patch(live, patch)
        elif patch_type == "strategic":
            # The result is read into the live object's Go type, whatever kind the patch names.
            self.body = strategic_patch(live, patch, self._type) | {key: live[key] for key in ("apiVersion", "kind")}
        else:
            from pytest_applier.cluster.fake import applied

            self.applied = applied.Applied(kind, live, managers, patch, options)
            self.body = self.applied.body

    def as_sent(self, path: Path) -> Path:
        if self._patch_type in ("json", "merge"):
            return path
        return path_in_patch(path, self.body, self._patch, self._type)

    def reworded(self, refusal: Refusal) -> Refusal:
        causes = tuple(cause._replace(path=self.as_sent(cause.path)) for cause in refusal.causes)
        if not isinstance(refusal, refusals.Undecodable):
            return Refusal(refusal.status, refusal.reason, refusal.message, causes, refusal.details)
        message = f' "" is invalid: patch: Invalid value: {compact(compact(self.body))}: {refusal.why}'
        return Refusal(422, "Invalid", message, causes)
