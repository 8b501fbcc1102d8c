"""The one writer: the requests that `oc`, `kubectl`, Helm or kubernetes.core makes to write one object."""

from __future__ import annotations

import json
from contextlib import suppress
from functools import lru_cache
from typing import Any

from pytest_applier.cluster import ownership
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
from pytest_applier.cluster.callers import ROLE, Caller
from pytest_applier.cluster.knowledge import ObjectKey
from pytest_applier.cluster.schema.check import check_types
from pytest_applier.cluster.schema.values import compact, dig
from pytest_applier.records import NamedTuple
from pytest_applier.render.go_json import escape_as_go
from pytest_applier.values.findings import Finding
from pytest_applier.values.traced import Traced

_ANNOTATION_BYTES = 256 * 1024
_GO_JSON = json.JSONEncoder(
    separators=(",", ":"), ensure_ascii=False, sort_keys=True, default=str, check_circular=False
)


# The fake keeps the options of each write.
_shared_options = lru_cache(maxsize=64)(WriteOptions)


class Command(NamedTuple):
    # apply, create, replace, patch or delete. `merge` creates the object, or else sends all of it as a patch.
    # `install` is what Helm does with an object of a release, on an upgrade too.
    verb: str
    namespace: Traced | None = None
    patch: Traced | None = None
    patch_type: PatchType = "strategic"
    force: bool = False
    dry_run: bool = False
    server_side: bool = False
    refuses_unknown_fields: bool = False
    caller: Caller = ROLE
    # For `patch`: `scale` or `status`.
    subresource: str = ""
    # For `delete`: an object that is not there is a fault.
    must_exist: bool = False
    # For `create` and `replace`: keep the copy that `apply` reads.
    save_config: bool = False
    field_manager: str = ""
    # For a server-side apply.
    force_conflicts: bool = True
    # For `merge`: tried in turn.
    merge_types: tuple[PatchType, ...] = ("strategic", "merge")
    # For `merge`: an object that is not there is not created.
    if_present: bool = False
    # For `install`: the release's name, and this object as its last revision had it. `force` takes over any object.
    release: str = ""
    previous: Manifest | None = None
    # The objects come to the client inside a List, as from `oc process`.
    listed: bool = False
    # Why it is unknown whether this runs at all.
    doubt: Finding | None = None


class Destination(NamedTuple):
    resource: Resource
    namespace: str
    name: str

    @property
    def key(self) -> ObjectKey:
        return ObjectKey(self.resource.kind, self.namespace if self.resource.namespaced else "", self.name)


class TooLarge(Refusal):
    """The copy that `apply` keeps does not fit in an annotation."""


def write(
    backend: Backend,
    command: Command,
    target: Destination,
    body: Manifest,
    live: Manifest | None,
    owner: Manifest | None = None,
) -> Written:
    """`live` is what the cluster holds. `owner` is the resource of the operator that the requests pass through."""
    options = options_of(command)
    if command.verb == "apply" and command.server_side:
        _require_types(body)
        return backend.patch(target.resource, target.name, body, "apply", target.namespace, options)
    if command.verb == "install":
        body = _for_release(command, target, body, live)
    elif (command.verb == "apply" or command.save_config) and target.resource.kind != "ProjectRequest":
        body = _with_copy(body, command.caller)
    if live is not None:
        try:
            return _update(backend, command, target, body, live, options)
        except Refusal as refusal:
            recreates = command.force and command.caller.program == "client"
            if not recreates or refusal.reason not in ("Invalid", "Conflict") or options.dry_run:
                raise
            backend.delete(target.resource, target.name, target.namespace)
    if command.caller.program != "module":
        body = _without_version(body)
    if owner:
        body = ownership.owned(body, target.key.namespace, owner)
    return backend.create(target.resource, body, target.namespace, options)


def store_as_successor(backend: Backend, command: Command, target: Destination, body: Manifest) -> None:
    """Later objects may need one of a removed API, so it is stored under its new version."""
    moved = {**body, "apiVersion": target.resource.api_version}
    try:
        if target.resource.kind == "CustomResourceDefinition":  # whose versions differ too much for that
            backend.seed(body)
        else:
            backend.create(target.resource, moved, target.namespace)
    except Refusal as refusal:
        if refusal.reason != "AlreadyExists" or command.verb != "create":
            with suppress(Refusal):
                backend.seed(moved, target.namespace or "default")


def only_as_update(backend: Backend, target: Destination, body: Manifest, refusal: Refusal) -> bool:
    """Whether the server would have none of these complaints, were the object not there yet."""
    if refusal.status != 422 or not refusal.causes or any(cause.expected for cause in refusal.causes):
        return False
    try:
        backend.create(target.resource, body, target.namespace, WriteOptions(dry_run=True))
    except Refusal as other:
        complaints = {(cause.field, cause.message) for cause in other.causes}
        return not any((cause.field, cause.message) in complaints for cause in refusal.causes)
    return True


def options_of(command: Command) -> WriteOptions:
    manager = command.field_manager or _usual_manager(command)
    # A task's module goes on to make its result from the answer.
    reads_only = command.caller.unit == "item"
    return _shared_options(command.dry_run, "Warn", command.subresource, manager, command.force_conflicts, reads_only)


def _usual_manager(command: Command) -> str:
    if command.caller.program != "client":
        return "helm" if command.caller.program == "helm" else "OpenAPI-Generator"
    if command.verb != "apply":
        return f"kubectl-{command.verb}"
    return "kubectl" if command.server_side else "kubectl-client-side-apply"


def _update(
    backend: Backend, command: Command, target: Destination, body: Manifest, live: Manifest, options: WriteOptions
) -> Written:
    resource, namespace, name = target
    if command.verb == "replace":
        if command.caller.program != "module":
            metadata = {"resourceVersion": live["metadata"].get("resourceVersion"), **body["metadata"]}
            body = {**body, "metadata": metadata}
        return backend.replace(resource, name, body, namespace, options)
    unknown_fields = _require_types(body)
    *first_tries, (patch, patch_type) = _patches(command, resource, body, live)
    for early_patch, early_type in first_tries:
        try:
            written = backend.patch(resource, name, early_patch, early_type, namespace, options)
            break
        except Refusal:
            continue
    else:
        written = backend.patch(resource, name, patch, patch_type, namespace, options)
    return written._replace(unknown_fields=unknown_fields or written.unknown_fields)


def _patches(command: Command, resource: Resource, body: Manifest, live: Manifest) -> list[tuple[Manifest, PatchType]]:
    if command.verb == "merge":
        return [(body, usable_patch_type(resource, patch_type)) for patch_type in command.merge_types]
    if command.caller.program == "module":
        from pytest_applier.cluster.module_apply import module_patch

        return [(module_patch(last_applied_in(live), body, live, resource.kind), "merge")]
    from pytest_applier.cluster.patches.apply import apply_patch

    return [apply_patch(resource, command.previous or last_applied_in(live), body, live)]


def usable_patch_type(resource: Resource, wanted: PatchType) -> PatchType:
    """Without a schema, we cannot tell a built-in kind from a custom one, which refuses a strategic merge."""
    return "merge" if wanted == "strategic" and not resource.has_schema else wanted


def _require_types(body: Manifest) -> tuple[Any, ...]:
    """Gives the unknown fields. The refusal of a patch would say little of where a fault is."""
    causes, unknown_fields = check_types(body)
    if causes:
        raise Refusal(400, "BadRequest", causes[0].message, causes)
    return unknown_fields


def _for_release(command: Command, target: Destination, body: Manifest, live: Manifest | None) -> Manifest:
    home = str(command.namespace.value) if command.namespace else "default"
    if live and not (command.previous or command.force or ownership.belongs_to_release(live, command.release, home)):
        raise Refusal(409, "AlreadyExists", f"it exists, and does not belong to the release `{command.release}`")
    return ownership.of_release(body, command.release, home)


def _without_version(body: Manifest) -> Manifest:
    if dig(body, "metadata", "resourceVersion") is None:
        return body
    return {**body, "metadata": {key: value for key, value in body["metadata"].items() if key != "resourceVersion"}}


def _with_copy(body: Manifest, caller: Caller) -> Manifest:
    """With the annotation by which the next `apply` tells which fields were taken out."""
    if caller.program == "module":
        copy = json.dumps(body, separators=(",", ":"), sort_keys=True, default=str)
    else:
        copy = _as_go_writes(ownership.annotated(without_copy(body), {})) + "\n"
    if len(LAST_APPLIED) + len(copy.encode(errors="replace")) > _ANNOTATION_BYTES:
        message = f"`apply` copies it into an annotation, which may hold {_ANNOTATION_BYTES} bytes"
        raise TooLarge(422, "Invalid", message)
    return ownership.annotated(body, {LAST_APPLIED: copy})


def without_copy(body: Manifest) -> Manifest:
    if dig(body, "metadata", "annotations", LAST_APPLIED) is None:
        return body
    metadata = dict(body["metadata"])
    others = {key: value for key, value in metadata.pop("annotations").items() if key != LAST_APPLIED}
    return {**body, "metadata": {**metadata, "annotations": others} if others else metadata}


def _as_go_writes(body: Manifest) -> str:
    try:
        text = _GO_JSON.encode(body)
    except TypeError:  # keys of several types
        text = compact(body)
    return escape_as_go(text)


def last_applied_in(live: Manifest) -> Manifest | None:
    try:
        copy = json.loads(live["metadata"]["annotations"][LAST_APPLIED])
    except (KeyError, TypeError, ValueError):
        return None
    return copy if isinstance(copy, dict) else None
