"""Where in its YAML an expression is printed, and what that tells of the inputs behind it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from pytest_applier.explore.terms import literal, short_name
from pytest_applier.templating.diagnostics import Source
from pytest_applier.templating.syntax import Node

_KEY = re.compile(r"( *)(?:- +)?[\"']?([\w./-]+)[\"']?:(?: +[|>][-+]?)?\s*$")
_LOOKED_BACK = 4000
# Begins the trait of a text that is split, and is followed by the separator.
SPLIT_AT = "split at "
_TRAITS = {
    **dict.fromkeys(("to_yaml", "to_nice_yaml", "to_json", "to_nice_json", "tojson"), "structure"),
    **dict.fromkeys(("dict2items", "combine", "dictsort"), "object"),
    **dict.fromkeys(("join", "selectattr", "rejectattr", "map", "unique", "first", "last", "difference"), "array"),
    "bool": "boolean",
    "int": "integer",
    "float": "number",
    "b64decode": "base64",
    "from_json": "json",
    "from_yaml": "block",
    "indent": "block",
    "lower": "string",
    "upper": "string",
}


class Position(NamedTuple):
    # The key of which it is the value, or a part.
    key: str = ""
    # "block" where it stands on a line of its own; or the type that a loop needs.
    trait: str = ""
    # It is a whole scalar, with no quotes.
    is_bare: bool = False
    is_test: bool = False


def position_of(source: Source, printed: Node, key_in_task: str) -> Position:
    start, end = printed.span
    is_whole = not (source.text[:start] + source.text[end:]).strip("{}- \n")
    if not source.file and (is_whole or "\n" not in source.text.strip()):
        return Position(key_in_task)
    *above, before = source.text[max(start - _LOOKED_BACK, 0) : start].split("\n")
    after = source.text[end : end + 200].partition("\n")[0]
    ends_line = not after.strip() or after.startswith(" #")
    if own := _KEY.match(before.rstrip("\"' ")):
        return Position(own[2], is_bare=ends_line and before.rstrip().endswith(":"))
    if before.strip() or not ends_line:
        return Position(is_bare=ends_line and (before.strip() == "-" or before.endswith(": ")))
    keys = (found for line in reversed(above) if (found := _KEY.match(line)))
    return Position(next((found[2] for found in keys if len(found[1]) <= len(before)), ""), "block")


def traits_in(expression: Node) -> Iterator[tuple[Node, str]]:
    """The parts of an expression whose type a filter or a test gives away."""
    if expression.kind == "Filter" and expression.node and (trait := _TRAITS.get(short_name(expression))):
        yield expression.node, trait
    elif expression.kind == "Test" and short_name(expression) in ("number", "mapping"):
        yield expression.node, "integer" if short_name(expression) == "number" else "object"
    elif expression.kind == "Call" and getattr(expression.node, "attr", "") in ("items", "keys", "values", "get"):
        yield expression.node.node, "object"
    elif expression.kind == "Call" and getattr(expression.node, "attr", "") == "split" and expression.args:
        yield expression.node.node, "string"
        if isinstance(separator := literal(expression.args[0]), str):
            yield expression.node.node, SPLIT_AT + separator
    for child in expression.children():
        yield from traits_in(child)
