"""Text that a regular expression matches."""

from __future__ import annotations

import re
import sys
import warnings
from collections.abc import Mapping
from typing import Any

if sys.version_info >= (3, 11):
    from re import _parser  # type: ignore[attr-defined]
else:
    import sre_parse as _parser

_LETTERS = "abc1xyzA0-_./: "
_CATEGORIES = {"DIGIT": r"\d", "WORD": r"\w", "SPACE": r"\s", "NOT_DIGIT": r"\D", "NOT_WORD": r"\W", "NOT_SPACE": r"\S"}
_LONGEST = 200


def text_matching(pattern: str, groups: Mapping[int, str] = {}) -> str | None:
    """With these texts for its groups. None if none is found."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            text = _text(_parser.parse(pattern), groups)
            return text if len(text) <= _LONGEST and re.search(pattern, text) else None
    except (re.error, RecursionError, OverflowError):
        return None


def _text(items: Any, groups: Mapping[int, str]) -> str:
    return "".join(_item(str(operation), argument, groups) for operation, argument in items)[: _LONGEST + 1]


def _item(operation: str, argument: Any, groups: Mapping[int, str]) -> str:
    if operation == "LITERAL":
        return chr(argument)
    if operation in ("ANY", "NOT_LITERAL"):
        return next(letter for letter in _LETTERS if ord(letter) != argument)
    if operation == "IN":
        firsts = (
            chr(one[0] if str(kind) == "RANGE" else one) for kind, one in argument if str(kind) in ("RANGE", "LITERAL")
        )
        return next((letter for letter in (*_LETTERS, *firsts) if _is_in(letter, argument)), "")
    if operation == "BRANCH":
        return _text(argument[1][0], groups)
    if operation == "SUBPATTERN":
        return groups.get(argument[0]) or _text(argument[3], groups)
    if operation.endswith("_REPEAT"):
        least, most, repeated = argument
        return _text(repeated, groups) * min(max(least, int(most > 1)), _LONGEST + 1)
    return ""


def _is_in(letter: str, members: Any) -> bool:
    def holds(kind: str, member: Any) -> bool:
        if kind == "CATEGORY":
            return bool(re.match(_CATEGORIES[str(member).removeprefix("CATEGORY_")], letter))
        return bool(member[0] <= ord(letter) <= member[1]) if kind == "RANGE" else member == ord(letter)

    is_negated = str(members[0][0]) == "NEGATE"
    return any(holds(str(kind), member) for kind, member in members) != is_negated
