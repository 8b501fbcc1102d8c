"""What a run leaves on the cluster, as its author wrote it: nothing that a server would add is there."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

from pytest_applier.checks.differences import StoredKey, key_of
from pytest_applier.checks.kubernetes_forms import as_kubernetes
from pytest_applier.checks.ledger import Check
from pytest_applier.checks.results import shown_unknowns
from pytest_applier.checks.writes import Write, made_up_values
from pytest_applier.cluster.backend import Manifest, PatchType, Refusal
from pytest_applier.cluster.patches.apply import apply_patch
from pytest_applier.cluster.patches.json_patch import json_patch, merge_patch
from pytest_applier.cluster.patches.strategic import strategic_patch
from pytest_applier.cluster.schema.table import root_type
from pytest_applier.records import NamedTuple


class Held(NamedTuple):
    body: Manifest
    hidden: bool = False  # by `no_log`
    refused: bool = False
    # The run only patches it, so `body` holds just the patched fields.
    partial: bool = False
    last_applied: Manifest | None = None
    tentative: bool = False


Holdings = dict[StoredKey, Held]


def final_objects(checks: Iterable[Check]) -> Holdings:
    """In the order that they were first written."""
    holdings: Holdings = {}
    unnamed: Counter[StoredKey] = Counter()
    writes = sorted(((write, check) for check in checks for write in check.writes), key=lambda pair: pair[0].number)
    for write, check in writes:
        if write.changes_nothing or not all(isinstance(write.body.get(name), str) for name in ("apiVersion", "kind")):
            continue
        key = _key(write)
        if write.verb == "delete":
            _delete(holdings, key, write)
            continue
        if _gets_a_new_name(write):
            unnamed[key] += 1
            key = key._replace(name=f"{key.name}#{unnamed[key]}")
        earlier = holdings.get(key)
        held = _written(earlier, write)
        holdings[key] = held._replace(
            hidden=check.no_log or bool(earlier and earlier.hidden),
            refused=held.refused or write.refused,
            tentative=write.tentative or bool(earlier and earlier.tentative),
        )
    return holdings


def _key(write: Write) -> StoredKey:
    key = key_of(shown_unknowns(write.body))
    return key._replace(namespace="") if write.resource and not write.resource.namespaced else key


def _gets_a_new_name(write: Write) -> bool:
    metadata = write.body.get("metadata")
    identity = [metadata.get("name"), metadata.get("namespace")] if isinstance(metadata, dict) else [None]
    return not identity[0] or any(made_up_values(identity))


def _delete(holdings: Holdings, key: StoredKey, write: Write) -> None:
    if write.refused or write.body.get("kind") == "ProjectRequest":
        return
    inside = [other for other in holdings if other.namespace == key.name] if key[:2] == ("", "Namespace") else []
    for gone in filter(holdings.__contains__, [key, *inside]):
        if write.tentative:
            holdings[gone] = holdings[gone]._replace(tentative=True)
        else:
            del holdings[gone]


def _written(earlier: Held | None, write: Write) -> Held:
    body = write.body
    applied = body if write.verb in ("apply", "install") else None
    if earlier and earlier.refused and write.verb != "patch":
        earlier = None  # the cluster never held it
    if earlier is None and write.verb == "patch":
        metadata = {name: value for name, value in zip(("namespace", "name"), _key(write)[2:], strict=True) if value}
        earlier = Held({"apiVersion": body["apiVersion"], "kind": body["kind"], "metadata": metadata}, partial=True)
    if earlier is None or write.verb == "replace" or (applied and earlier.body is earlier.last_applied):
        is_repeated_request = earlier is not None and body.get("kind") == "ProjectRequest"
        return earlier if earlier and is_repeated_request else Held(body, last_applied=applied)
    if write.verb == "create" or body.get("kind") == "ProjectRequest":
        return earlier
    try:
        keeps_shape = earlier.refused or earlier.body["apiVersion"] == body["apiVersion"]
        live = earlier.body if keeps_shape else as_kubernetes(earlier.body)
        if write.verb == "patch":
            return earlier._replace(body=_patched(live, write.patch, write.patch_type, write))
        patch: Any = body
        if applied and write.resource:
            patch, _ = apply_patch(write.resource, earlier.last_applied, body, live)
        merged = _patched(live, patch, "strategic", write)
    except Refusal:
        return earlier._replace(partial=True)
    return Held(merged, last_applied=applied or earlier.last_applied)


def _patched(live: Manifest, patch: Any, patch_type: PatchType, write: Write) -> Manifest:
    described = root_type(write.resource) if write.resource and not write.resource.custom else None
    if patch_type == "json":
        patched = json_patch(live, patch)
    elif patch_type != "merge" and described and isinstance(patch, dict):
        patched = strategic_patch(live, patch, described)
    else:
        patched = merge_patch(live, patch)
    # The server refuses a patch that changes which object it is.
    is_same_object = isinstance(patched, dict) and key_of(patched) == key_of(live)
    return patched | {"apiVersion": live["apiVersion"], "kind": live["kind"]} if is_same_object else live
