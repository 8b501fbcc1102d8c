"""JSON values and paths into them, spelt as an API server spells them."""

from __future__ import annotations

import json
from typing import Any

from pytest_applier.values.traced import Path


def copied(value: Any) -> Any:
    if isinstance(value, dict):
        copy = dict(value)
        for key, member in value.items():
            if type(member) is not str:
                copy[key] = copied(member)
        return copy
    if isinstance(value, (list, tuple)):
        return [copied(member) for member in value]
    return value


def same(left: Any, right: Any) -> bool:
    """Equality in which `true` is not `1`."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(member, right[key]) for key, member in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


def dig(value: Any, *path: str | int) -> Any:
    """What the path leads to, or None."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def field_name(path: Path) -> str:
    """`spec.ports[0].name`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False, default=str)


def mappings(value: Any) -> list[dict[str, Any]]:
    return [member for member in value if isinstance(member, dict)] if isinstance(value, list) else []


def without_paths(value: Any, paths: list[Path]) -> Any:
    """A copy without these fields and members. It shares what is unchanged."""
    if not paths or not isinstance(value, dict | list):
        return value
    members = value.items() if isinstance(value, dict) else enumerate(value)
    kept = {
        key: without_paths(member, [path[1:] for path in paths if path[0] == key])
        for key, member in members
        if (key,) not in paths
    }
    return kept if isinstance(value, dict) else list(kept.values())
