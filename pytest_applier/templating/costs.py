"""How many steps a filter or test counts for. They are counted before it runs, from the size of its input."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache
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
_TAKE_A_PATTERN = frozenset({"match", "search", "regex", "regex_search", "regex_findall", "regex_replace"})
_LONGEST_PLAIN_PATTERN = 100
_TRIES_PER_STEP = 2000
_MOST_TRIES = 8 * _TRIES_PER_STEP


def plugin_steps(name: str, inputs: list[Any], size: int, options: Mapping[str, Any]) -> int:
    if size < _WALKED:
        return _CALL
    if isinstance(inputs[0], str) and all(isinstance(given, str | int | None) for given in inputs):
        return _CALL + size // (8 if name in _WALK_TEXT else CHARACTERS_PER_STEP)
    steps = _CALL + size // _SIZE_PER_STEP.get(name, _WALKED)
    if options.get("list_merge") in ("append_rp", "prepend_rp"):
        steps += (size // _WALKED) ** 2 // _COMPARISONS_PER_STEP
    return steps


def pattern_steps(name: str, inputs: list[Any]) -> int | None:
    """For a regular expression that is plain enough to bound its work on this text. None: it must be timed."""
    if name not in _TAKE_A_PATTERN or len(inputs) < 2 or not all(isinstance(given, str) for given in inputs[:2]):
        return None
    shape = _repeats_and_choices(inputs[1])
    if shape is None:
        return None
    tries: int = (len(inputs[0]) + 1) ** (shape[0] + 1) * 2 ** shape[1]
    return tries // _TRIES_PER_STEP if tries <= _MOST_TRIES else None


@lru_cache(maxsize=256)
def _repeats_and_choices(pattern: str) -> tuple[int, int] | None:
    # A repeated group or a back-reference can take exponential time.
    if len(pattern) > _LONGEST_PLAIN_PATTERN or re.search(r"\)[*+{]|\\\d|\(\?[^:]", pattern):
        return None
    return sum(map(pattern.count, "*+{")), sum(map(pattern.count, "?|"))


def reading_steps(text: str, is_json: bool) -> int:
    """For `from_json` and `from_yaml`."""
    values = text.count(",") + text.count("[") + text.count("{") + (0 if is_json else text.count("\n"))
    return len(text) // CHARACTERS_PER_STEP + (values // 4 if is_json else values * 3)
