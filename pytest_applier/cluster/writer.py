"""The requests that the client makes to apply, create or replace one object."""

from __future__ import annotations

import json
from typing import NamedTuple

from pytest_applier.cluster.backend import (
    LAST_APPLIED,
    Backend,
    Manifest,
    PatchType,
    Refusal,
    Resource,
    WriteOptions,
    Written,
)
from pytest_applier.cluster.schema.check import check_types
from pytest_applier.values.traced import Traced

_ANNOTATION_BYTES = 256 * 1024


class Command(NamedTuple):
    verb: str  # apply, create, replace, patch, delete, or merge as Ansible's k8s module does
    namespace: Traced | None = None
    patch: Traced | None = None
    patch_type: PatchType = "strategic"
    force: bool = False
    dry_run: bool = False
    server_side: bool = False
    refuses_unknown_fields: bool = False


class Target(NamedTuple):
    resource: Resource
    namespace: str
    name: str

    @property
    def key(self) -> tuple[str, str, str]:
        return self.resource.kind, self.namespace, self.name


class Writer:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._last_applied: dict[tuple[str, str, str], Manifest] = {}

    def write(
        self, command: Command, target: Target, body: Manifest, live: Manifest | None, options: WriteOptions
    ) -> Written:
        if command.verb == "apply" and not command.server_side:
            _require_room_for_copy(body)
        if live is None:
            written = self._create(target, body, options)
        else:
            try:
                written = self._update(command, target, body, live, options)
            except Refusal as refusal:
                if not command.force or refusal.reason not in ("Invalid", "Conflict") or options.dry_run:
                    raise
                self._backend.delete(target.resource, target.name, target.namespace)
                written = self._create(target, body, options)
        if command.verb == "apply" and not options.dry_run:
            self._last_applied[target.key] = body
        return written

    def forget(self, target: Target) -> None:
        self._last_applied.pop(target.key, None)

    def _create(self, target: Target, body: Manifest, options: WriteOptions) -> Written:
        metadata = body.get("metadata")
        if isinstance(metadata, dict) and "resourceVersion" in metadata:  # the client clears it
            body = {**body, "metadata": {key: value for key, value in metadata.items() if key != "resourceVersion"}}
        return self._backend.create(target.resource, body, target.namespace, options)

    def _update(
        self, command: Command, target: Target, body: Manifest, live: Manifest, options: WriteOptions
    ) -> Written:
        from pytest_applier.cluster.patches.apply import apply_patch

        resource, namespace, name = target
        if command.verb == "replace":
            metadata = {"resourceVersion": live["metadata"].get("resourceVersion"), **body["metadata"]}
            return self._backend.replace(resource, name, {**body, "metadata": metadata}, namespace, options)
        # A patch says little of where a fault is, and computing one needs lists and mappings where they belong.
        causes, unknown_fields = check_types(body)
        if causes:
            raise Refusal(400, "BadRequest", causes[0].message, causes)
        last_applied = (
            (self._last_applied.get(target.key) or last_applied_in(live)) if command.verb == "apply" else None
        )
        patch_type: PatchType
        patch, patch_type = (body, "apply") if command.server_side else apply_patch(resource, last_applied, body, live)
        written = self._backend.patch(resource, name, patch, patch_type, namespace, options)
        return written._replace(unknown_fields=unknown_fields or written.unknown_fields)


def _require_room_for_copy(body: Manifest) -> None:
    """`apply` keeps a copy of the object in an annotation, and annotations are limited in size."""
    copy = json.dumps(body, separators=(",", ":"), ensure_ascii=False, default=str)
    escaped = sum(map(copy.count, "<>&")) * len("u003c")  # as Go writes them
    if len(LAST_APPLIED) + len(copy.encode(errors="replace")) + escaped > _ANNOTATION_BYTES:
        message = f"`apply` copies it into an annotation, which may hold {_ANNOTATION_BYTES} bytes"
        raise Refusal(422, "Invalid", f"{message}; use `action: create`, or `flags: --server-side`")


def last_applied_in(live: Manifest) -> Manifest | None:
    try:
        copy = json.loads(live["metadata"]["annotations"][LAST_APPLIED])
    except (KeyError, TypeError, ValueError):
        return None
    return copy if isinstance(copy, dict) else None
