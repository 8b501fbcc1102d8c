"""What is notable in a value's history: the variables read, and where it may have been altered."""

from __future__ import annotations

from typing import Any

from pytest_applier.records import NamedTuple
from pytest_applier.values.causes import Change
from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown

Read = tuple[str, Location | None]


class Marks(NamedTuple):
    reads: dict[Read, None]
    # Values that carry a finding, were typed otherwise than they print, or are structures that Jinja may print.
    suspects: dict[Any, Traced]


_NONE = Marks({}, {})
_READ_BACK = (Change.READ_BACK, Change.CONVERTED_BY_LOOKUP)
_NUMBER_FILTERS = frozenset({"float", "round", "abs"})


def marks_of(root: Traced) -> Marks:
    """Each value's summary is made once, since many items share one history."""
    pending = [root]
    while pending:
        node = pending.pop()
        if node.marks is not None:
            continue
        if node.parts is None and not (node.sources or node.variable or node.finding or node.spelling or node.cause):
            node.marks = _NONE  # most values are text as it was typed
            continue
        earlier = node.sources if node.parts is None else (*node.sources, *node.direct_parts())
        found: list[Marks] = []
        is_ready = True
        for other in earlier:
            if other.marks is None:
                pending += (node, other) if is_ready else (other,)
                is_ready = False
            elif other.marks is not _NONE and (not found or other.marks is not found[-1]):
                found.append(other.marks)
        if is_ready:
            node.marks = _summarise(node, found)
    summary: Marks = root.marks
    return summary


def _summarise(node: Traced, found: list[Marks]) -> Marks:
    if node.cause is not None and (node.cause is Change.ARITHMETIC or node.filter in _NUMBER_FILTERS):
        found = [_as_numbers(marks) for marks in found]
    if len(found) < 2 and not (node.variable or node.finding or node.spelling or node.cause in _READ_BACK):
        return found[0] if found else _NONE
    reads: dict[Read, None] = {(node.variable, node.location): None} if node.variable else _NONE.reads
    suspects: dict[Any, Traced] = _NONE.suspects
    if node.finding and not is_unknown(node.value):
        suspects = {node.finding: node}
    elif _is_respelt(node) or _may_be_printed(node):
        suspects = {node.location: node}
    if not reads and not suspects and len(found) < 2:
        return found[0] if found else _NONE
    return Marks(_union([*(one.reads for one in found), reads]), _union([*(one.suspects for one in found), suspects]))


def _as_numbers(marks: Marks) -> Marks:
    """A decimal that is used as a number has lost nothing with its spelling. `010`, which YAML reads as 8, has."""
    kept = {key: node for key, node in marks.suspects.items() if node.finding or not isinstance(node.value, float)}
    return marks._replace(suspects=kept)


def _may_be_printed(node: Traced) -> bool:
    return isinstance(node.value, (dict, list)) and (bool(node.variable) or node.cause in _READ_BACK)


def _is_respelt(node: Traced) -> bool:
    return node.value is not None and node.spelling is not None and node.spelling != str(node.value)


def _union(tables: list[dict[Any, Any]]) -> dict[Any, Any]:
    """In order of history, the earliest first."""
    filled = list({id(table): table for table in tables if table}.values())
    if len(filled) < 2:
        return filled[0] if filled else _NONE.reads
    union: dict[Any, Any] = {}
    for table in filled:
        union.update(table)
    return union
