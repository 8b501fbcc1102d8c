"""Merges two mappings as `combine` does."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pytest_applier.values.unknown import is_unknown

_LIST_MERGES: dict[str, Callable[[list[Any], list[Any]], list[Any]]] = {
    "replace": lambda old, new: new,
    "keep": lambda old, new: old,
    "append": lambda old, new: old + new,
    "prepend": lambda old, new: new + old,
    "append_rp": lambda old, new: [member for member in old if member not in new] + new,
    "prepend_rp": lambda old, new: new + [member for member in old if member not in new],
}


def merged(old: dict[Any, Any], new: dict[Any, Any], recursive: bool, list_merge: str) -> dict[Any, Any]:
    merge_lists = _LIST_MERGES[list_merge]
    if not old or old == new:
        return new
    result = dict(old)
    for key, member in new.items():
        earlier = old.get(key)
        if isinstance(member, dict) and recursive and is_unknown(earlier):
            member = earlier
        elif isinstance(member, dict) and recursive and isinstance(earlier, dict):
            member = merged(earlier, member, recursive, list_merge)
        elif isinstance(member, list) and isinstance(earlier, list):
            member = merge_lists(earlier, member)
        result[key] = member
    return result
