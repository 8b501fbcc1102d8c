"""The three-way patch that `kubectl apply` sends."""

from __future__ import annotations

from typing import Any

from pytest_applier.cluster.backend import Manifest, PatchType, Resource
from pytest_applier.cluster.patches.strategic import DELETE_FROM, ORDER, identity, merges
from pytest_applier.cluster.schema.table import Field, Type, member, root_type
from pytest_applier.cluster.schema.values import same


def apply_patch(
    resource: Resource, last_applied: Manifest | None, wanted: Manifest, live: Manifest
) -> tuple[Manifest, PatchType]:
    """Sets what differs from the live object, and removes what was applied before and is no longer wanted."""
    described = None if resource.custom else root_type(resource)
    return _difference(last_applied, wanted, live, described), "strategic" if described else "merge"


def _difference(last: Any, wanted: Manifest, live: Manifest, described: Type | None, retain: bool = False) -> Manifest:
    last = last if isinstance(last, dict) else {}
    patch: Manifest = {key: None for key in last if key not in wanted and key in live}
    for key, value in wanted.items():
        current, field = live.get(key), member(described, key)
        if isinstance(value, dict) and isinstance(current, dict):
            if inner := _difference(last.get(key), value, current, field.type if field else None, _retains(field)):
                patch[key] = inner
        elif isinstance(value, list) and isinstance(current, list) and field and merges(field):
            patch.update(_list_difference(key, last.get(key), value, current, field))
        elif not same(value, current):
            patch[key] = value
    if retain and (patch or live.keys() - wanted.keys()):
        patch["$retainKeys"] = sorted(str(key) for key, value in wanted.items() if value is not None)
    return patch


def _retains(field: Field | None) -> bool:
    return field is not None and "retainKeys" in field.patch_strategy


def _list_difference(key: str, last: Any, wanted: list[Any], live: list[Any], field: Field) -> Manifest:
    merge_key = field.merge_key
    earlier, wanted_by_key, live_by_key = (
        {identity(item, merge_key): item for item in items}
        for items in (last if isinstance(last, list) else [], wanted, live)
    )
    dropped = [item for name, item in earlier.items() if name not in wanted_by_key and name in live_by_key]
    if not merge_key:
        added = [item for name, item in wanted_by_key.items() if name not in live_by_key]
        patch: Manifest = {key: added, DELETE_FROM + key: dropped, ORDER + key: (added or dropped) and wanted}
        return {name: items for name, items in patch.items() if items}
    if len(wanted_by_key) < len(wanted) or not all(isinstance(item, dict) and merge_key in item for item in wanted):
        # Elements that their key does not tell apart, such as one port for TCP and UDP, cannot be merged.
        return {} if same(last, wanted) else {key: [*wanted, {"$patch": "replace"}]}
    changes = []
    for name, item in wanted_by_key.items():
        if not isinstance(current := live_by_key.get(name), dict):
            changes.append(item)
        elif inner := _difference(earlier.get(name), item, current, field.type.element, _retains(field)):
            changes.append({merge_key: item[merge_key], **inner})
    changes += [{merge_key: item.get(merge_key), "$patch": "delete"} for item in dropped if isinstance(item, dict)]
    order = {ORDER + key: [{merge_key: item[merge_key]} for item in wanted]}
    if changes:
        return {key: changes, **order}
    return {} if list(wanted_by_key) == [name for name in live_by_key if name in wanted_by_key] else order
