"""What is notable in a value's history: the variables read, and where it may have been altered."""

from __future__ import annotations

from itertools import chain
from typing import Any

from pytest_applier.records import NamedTuple
from pytest_applier.values.causes import Change
from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown

Read = tuple[str, Location | None]


class Marks(NamedTuple):
    reads: tuple[Read, ...]
    # Values that carry a finding, were typed otherwise than they print, or are structures that Jinja may print.
    suspects: dict[Any, Traced]


_NONE = Marks((), {})
_READ_BACK = (Change.READ_BACK, Change.CONVERTED_BY_LOOKUP)
_NUMBER_FILTERS = frozenset({"float", "round", "abs"})


def marks_of(root: Traced) -> Marks:
    """Each value's summary is made once, since many items share one history."""
    # Text as it was typed, which most values are, has no marks and is passed over.
    pending = [root] if root.marks is None else []
    while pending:
        node = pending.pop()
        if node.marks is not None:
            continue
        earlier = node.sources if node.parts is None else (*node.sources, *node.direct_parts())
        found: list[Marks] = []
        is_ready = True
        for other in earlier:
            marks = other.marks
            if marks is None:
                if other.sources or other.parts or other.variable or other.finding or other.spelling or other.cause:
                    pending += (node, other) if is_ready else (other,)
                    is_ready = False
            elif marks is not _NONE and (not found or marks is not found[-1]):
                found.append(marks)
        if is_ready:
            node.marks = _summarise(node, found)
    summary: Marks = root.marks
    return summary


def _summarise(node: Traced, found: list[Marks]) -> Marks:
    if node.cause is not None and (node.cause is Change.ARITHMETIC or node.filter in _NUMBER_FILTERS):
        found = [_as_numbers(marks) for marks in found]
    if len(found) < 2 and not (node.variable or node.finding or node.spelling or node.cause in _READ_BACK):
        return found[0] if found else _NONE
    reads = ((node.variable, node.location),) if node.variable else ()
    suspects = _NONE.suspects
    if node.finding and not is_unknown(node.value):
        suspects = {node.finding: node}
    elif _is_respelt(node) or _may_be_printed(node):
        suspects = {node.location: node}
    return _union([*found, Marks(reads, suspects)] if reads or suspects else found)


def _as_numbers(marks: Marks) -> Marks:
    """A decimal that is used as a number has lost nothing with its spelling. `010`, which YAML reads as 8, has."""
    kept = {key: node for key, node in marks.suspects.items() if node.finding or not isinstance(node.value, float)}
    return marks._replace(suspects=kept)


def _may_be_printed(node: Traced) -> bool:
    return isinstance(node.value, (dict, list)) and (bool(node.variable) or node.cause in _READ_BACK)


def _is_respelt(node: Traced) -> bool:
    return node.value is not None and node.spelling is not None and node.spelling != str(node.value)


def _union(summaries: list[Marks]) -> Marks:
    """In order of history, the earliest first."""
    if len(summaries) < 2:
        return summaries[0] if summaries else _NONE
    all_reads, all_suspects = {}, {}
    for reads, suspects in summaries:
        if reads:
            all_reads[id(reads)] = reads
        if suspects:
            all_suspects[id(suspects)] = suspects
    reads, suspects = _NONE
    if len(all_reads) == 1:
        (reads,) = all_reads.values()
    elif all_reads:
        reads = tuple(dict.fromkeys(chain.from_iterable(all_reads.values())))
    if len(all_suspects) == 1:
        (suspects,) = all_suspects.values()
    elif all_suspects:
        suspects = {}
        for table in all_suspects.values():
            suspects.update(table)
    return Marks(reads, suspects)
