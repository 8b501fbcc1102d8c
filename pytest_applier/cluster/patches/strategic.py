"""Strategic merge patches, in which some lists are merged by a key."""

from __future__ import annotations

from typing import Any

from pytest_applier.cluster.backend import Manifest, Refusal
from pytest_applier.cluster.schema.table import Field, Type, member
from pytest_applier.cluster.schema.values import compact, dig
from pytest_applier.values.traced import Path

ORDER = "$setElementOrder/"
DELETE_FROM = "$deleteFromPrimitiveList/"


def merges(field: Field | None) -> bool:
    return field is not None and field.type.form == "list" and "merge" in field.patch_strategy


def identity(item: Any, merge_key: str) -> str:
    """What tells the elements of a merged list apart."""
    return compact(dig(item, merge_key) if merge_key else item)


def _malformed(why: str) -> Refusal:
    return Refusal(400, "BadRequest", f"invalid strategic merge patch: {why}")


def _listed(patch: Manifest, key: str) -> list[Any]:
    value = patch.get(key) or []
    if not isinstance(value, list):
        raise _malformed(f"{key} must be a list")
    return value


def strategic_patch(target: Any, patch: Manifest, described: Type | None) -> Manifest:
    """The result may share parts with the arguments."""
    directive = patch.get("$patch")
    if directive == "delete":
        return {}
    if directive not in (None, "merge", "replace"):
        raise _malformed(f"unknown patch type: {directive}")
    merged = dict(target) if isinstance(target, dict) and directive != "replace" else {}
    if "$retainKeys" in patch:
        retained = set(map(str, _listed(patch, "$retainKeys")))
        merged = {key: value for key, value in merged.items() if key in retained}
    for key in dict.fromkeys(str(key).removeprefix(ORDER).removeprefix(DELETE_FROM) for key in patch):
        if key in ("$patch", "$retainKeys"):
            continue
        field, value = member(described, key), patch.get(key, [])
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict):
            merged[key] = strategic_patch(merged.get(key), value, field.type if field else None)
        elif isinstance(value, list) and field and merges(field):
            merged[key] = _merge_list(merged.get(key), patch, key, field)
        elif key in patch:
            merged[key] = value
    return merged


def _merge_list(target: Any, patch: Manifest, key: str, field: Field) -> list[Any]:
    merge_key, items = field.merge_key, patch.get(key, [])
    live = target if isinstance(target, list) else []
    changes = [item for item in items if dig(item, "$patch") is None]
    if not live or any(dig(item, "$patch") == "replace" for item in items):
        return changes
    for item in items:
        if isinstance(item, dict) and merge_key and merge_key not in item:
            raise Refusal(500, "", f"map: {compact(item)} does not contain declared merge key: {merge_key}")
    deleted = {identity(item, merge_key) for item in items if dig(item, "$patch") == "delete"}
    deleted.update(map(compact, _listed(patch, DELETE_FROM + key)))
    merged = [item for item in live if identity(item, merge_key) not in deleted]
    live_order = _positions(merged, merge_key)
    positions = dict(live_order)
    for item in changes:
        position = positions.setdefault(identity(item, merge_key), len(merged))
        if position == len(merged):
            merged.append(None)
        merged[position] = (
            strategic_patch(merged[position], item, field.type.element) if isinstance(item, dict) else item
        )
    wanted_order = _positions(_listed(patch, ORDER + key) or changes, merge_key)
    return _ordered(merged, merge_key, wanted_order, live_order)


def _positions(items: list[Any], merge_key: str) -> dict[str, int]:
    """Where each identity first occurs."""
    return {identity(item, merge_key): index for index, item in reversed(list(enumerate(items)))}


def _ordered(items: list[Any], merge_key: str, wanted: dict[str, int], live: dict[str, int]) -> list[Any]:
    """The patch's elements in its order. Another goes ahead of one of them only if it stood there before."""
    keyed = [(identity(item, merge_key), item) for item in items]
    named = sorted((pair for pair in keyed if pair[0] in wanted), key=lambda pair: wanted[pair[0]])
    others = [pair for pair in reversed(keyed) if pair[0] not in wanted]
    result = []
    for name, item in named:
        while others and live.get(others[-1][0], len(items)) < live.get(name, -1):
            result.append(others.pop()[1])
        result.append(item)
    return result + [item for _, item in reversed(others)]


def path_in_patch(path: Path, merged: Any, patch: Any, described: Type | None) -> Path:
    """Renumbers a path into the patched object as the sender's own document numbers its lists."""
    steps: list[str | int] = []
    field, order = Field(described) if described else None, None
    for step in path:
        merged, own_step = dig(merged, step), step
        if isinstance(step, str):
            field = member(field.type if field else None, step)
            order, patch = dig(patch, ORDER + step), dig(patch, step)
        else:
            if field and merges(field):
                name, changes = identity(merged, field.merge_key), patch if isinstance(patch, list) else []
                own_step = _positions(order if isinstance(order, list) else changes, field.merge_key).get(name, step)
                step = _positions(changes, field.merge_key).get(name, len(changes))
            patch = dig(patch, step)
            field = Field(field.type.element) if field and field.type.element else None
        steps.append(own_step)
    return tuple(steps)
