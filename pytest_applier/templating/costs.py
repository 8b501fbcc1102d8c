"""How many steps a filter or test counts for. They are counted before it runs, from the size of its input."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pytest_applier.templating.budget import CHARACTERS_PER_STEP

_CALL = 4
# Of a structure's size, what one step gets through. Python walks it, unless the filter is listed here.
_WALKED = 32
_SIZE_PER_STEP = {"to_json": 256, "string": 256, "to_yaml": 6, "to_nice_yaml": 6, "to_nice_json": 16}
# Those that go through text word by word, or character by character.
_WALK_TEXT = frozenset(
    {"title", "urlencode", "urldecode", "comment", "indent", "wordcount", "sort", "unique", "join", "max", "min"}
    | {"union", "intersect", "difference", "symmetric_difference", "flatten", "regex_escape", "zip", "shuffle"}
)
_COMPARISONS_PER_STEP = 64


def plugin_steps(name: str, inputs: list[Any], size: int, options: Mapping[str, Any]) -> int:
    if size < _WALKED:
        return _CALL
    if isinstance(inputs[0], str) and all(isinstance(given, str | int | None) for given in inputs):
        return _CALL + size // (8 if name in _WALK_TEXT else CHARACTERS_PER_STEP)
    steps = _CALL + size // _SIZE_PER_STEP.get(name, _WALKED)
    if options.get("list_merge") in ("append_rp", "prepend_rp"):
        steps += (size // _WALKED) ** 2 // _COMPARISONS_PER_STEP
    return steps


def reading_steps(text: str, is_json: bool) -> int:
    """For `from_json` and `from_yaml`."""
    values = text.count(",") + text.count("[") + text.count("{") + (0 if is_json else text.count("\n"))
    return len(text) // CHARACTERS_PER_STEP + (values // 4 if is_json else values * 3)
