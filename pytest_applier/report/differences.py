"""Differences between revisions or toolchains, as lines that the terminal and Markdown share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from typing import Any

from pytest_applier.checks.results import Item
from pytest_applier.report.content import Comparison, Report, ShownChange
from pytest_applier.values.plain import counted, plain
from pytest_applier.values.trail import show

_FIELDS_SHOWN = 20
_TEXT_LINES_SHOWN = 12
_WIDEST_VALUE = 100
_SIGNS = {"added": "+", "removed": "-", "changed": "~"}


def diff_title(report: Report) -> str:
    fates = Counter(fate for one in report.diff or () for _, fate, _ in _objects(one))
    counts = ", ".join(f"{counted(fates[fate], 'object')} {fate}" for fate in _SIGNS if fates[fate])
    return f"changes since {plain(report.revision)}: {counts or 'none'}"


def comparison_lines(comparisons: Sequence[Comparison], verbose: bool, name_sides: bool = False) -> Iterator[str]:
    for comparison in comparisons:
        if comparison.changes and (name_sides or len(comparisons) > 1):
            sides = f", from {comparison.before} to {comparison.after}" if name_sides else ""
            yield plain(f"  {comparison.target}{sides}:")
        for name, fate, changes in _objects(comparison):
            yield plain(f"  {_SIGNS[fate]} {name}" + ("" if fate == "changed" else f": {fate}"))
            fields = changes if fate == "changed" else []
            for change in fields if verbose else fields[:_FIELDS_SHOWN]:
                yield from (plain(f"      {line}") for line in _field(change, verbose))
            if not verbose and fields[_FIELDS_SHOWN:]:
                yield f"      and {counted(len(fields) - _FIELDS_SHOWN, 'more field')}; `-v` lists them"
        if comparison.changes:
            yield from (plain(f"    note: {caveat}") for caveat in comparison.caveats)
    quiet = [one.target for one in comparisons if one.caveats and not one.changes]
    if quiet:
        yield plain(f"  note: some tests make no object, so a change to theirs would not show: {', '.join(quiet)}")


def _objects(comparison: Comparison) -> Iterator[tuple[str, str, list[ShownChange]]]:
    def identity(change: ShownChange) -> tuple[str, str, str]:
        fate = "changed" if change.path else "added" if change.before is None else "removed"
        return change.object, change.namespace, fate

    for (name, namespace, fate), changes in groupby(comparison.changes, identity):
        yield name + (f" in {namespace}" if namespace else ""), fate, list(changes)


def _field(change: ShownChange, verbose: bool) -> Iterator[str]:
    before, after = change.before, change.after
    if before == after and type(before) is type(after):
        yield f"{change.path}: {_value(after, verbose)}, with a change to what is masked"
    elif isinstance(before, str) and isinstance(after, str) and "\n" in before.strip() + after.strip():
        from difflib import unified_diff

        lines = list(islice(unified_diff(before.split("\n"), after.split("\n"), lineterm="", n=0), 2, None))
        edits = [f"  {line[0]} {line[1:]}" for line in lines if line[0] != "@"]
        yield f"{change.path}:"
        yield from edits if verbose else edits[:_TEXT_LINES_SHOWN]
        if not verbose and edits[_TEXT_LINES_SHOWN:]:
            yield f"  and {counted(len(edits) - _TEXT_LINES_SHOWN, 'more line')}; `-v` lists them"
    else:
        whole = verbose or (before is not None and show(before)[:_WIDEST_VALUE] == show(after)[:_WIDEST_VALUE])
        yield f"{change.path}: {_value(before, whole)} -> {_value(after, whole)}"


def _value(value: Any, whole: bool) -> str:
    text = "(absent)" if value is None else show(value)
    return text if whole or len(text) <= _WIDEST_VALUE else text[:_WIDEST_VALUE] + "..."


def differing_verdicts(report: Report) -> list[list[str]]:
    """The matrix's heading, and its rows whose cells differ. Empty if there is none."""
    rows: dict[str, dict[str, Item]] = {}
    for item in report.items:
        if cell := report.cells.get(item.id):
            rows.setdefault(cell.row, {})[cell.toolchain] = item
    toolchains = list(dict.fromkeys(toolchain for row in rows.values() for toolchain in row))
    table = [[name, *(_verdict(row.get(toolchain)) for toolchain in toolchains)] for name, row in rows.items()]
    differing = [line for line in table if len(set(line[1:])) > 1]
    return [["item", *map(plain, toolchains)], *differing] if differing else []


def _verdict(item: Item | None) -> str:
    if item is None:
        return "-"
    return item.verdict + (f" ({item.findings[0].code})" if item.findings else "")
