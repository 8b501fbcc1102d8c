"""`hidden_fields`, which takes fields out of a result."""

from __future__ import annotations

import re
from collections.abc import Iterable

from pytest_applier.values.traced import Traced, rebuilt


def without_fields(node: Traced, fields: Iterable[object]) -> Traced:
    """Each field is written as `spec.containers[0].env` or `metadata.annotations[a.b/c]`."""
    paths = [[bracketed or bare for bracketed, bare in re.findall(r"\[(.*?)\]|([^.\[]+)", str(f))] for f in fields]
    return _without(node, [path for path in paths if path])


def _without(node: Traced, paths: list[list[str]]) -> Traced:
    if not paths or not isinstance(node.value, dict | list):
        return node
    kept = {}
    for key, member in node.items():
        below = [path[1:] for path in paths if path[0] == str(key)]
        # What is left empty goes too.
        if all(below) and ((rest := _without(member, below)).value not in ({}, []) or not below):
            kept[key] = rest
    return rebuilt(node, kept if isinstance(node.value, dict) else list(kept.values()))
