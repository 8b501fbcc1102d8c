"""A finding as a compiler would print it."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from pytest_applier.values.plain import plain

if TYPE_CHECKING:
    from pytest_applier.values.findings import Finding, Hop, Location, RenderedLine

_WIDEST_EXCERPT = 140
_WIDEST_VALUE = 48
_LONGEST_MESSAGE = 600
_MOST_FINDINGS = 12
_MOST_HOPS = 12
_PREFIXES = {"warning": "warning: "}


def explain_all(findings: Sequence[Finding]) -> str:
    shown = [explain(finding) for finding in findings[:_MOST_FINDINGS]]
    if len(findings) > _MOST_FINDINGS:
        shown.append(f"and {len(findings) - _MOST_FINDINGS} more; `--applier-report` lists them all")
    return "\n\n".join(shown)


def explain(finding: Finding) -> str:
    lines = [_PREFIXES.get(finding.severity, "") + headline(finding)]
    if finding.location:
        lines.append(f"  --> {place(finding.location, with_column=True)}")
        lines += _excerpt(finding.excerpt, finding.location)
    lines += _beside_their_template(finding.rendered)
    lines += trail_lines(finding.trail)
    lines += (f"  note: {plain(related.note)}: {place(related.location)}" for related in finding.related)
    lines += (f"  note: {plain(line)}" for note in finding.notes for line in note.splitlines())
    if finding.help:
        lines.append(f"  help: {plain(finding.help)}")
    if finding.inputs:
        lines.append(f"  repeat: {plain(finding.repeat_command)}")
    return "\n".join(lines)


def _beside_their_template(rendered: Sequence[RenderedLine]) -> list[str]:
    def cell(text: str) -> str:
        return "| " + _shortened(plain(text.replace("\t", " ")), _WIDEST_EXCERPT // 2)

    rows = [(str(line.location.line).rjust(4), cell(line.typed), cell(line.text)) for line in rendered]
    return list(columns([("", "  in the template", "  as rendered"), *rows])) if rows else []


def headline(finding: Finding) -> str:
    return f"{finding.code}: {_shortened(plain(finding.message), _LONGEST_MESSAGE)}"


def place(location: Location | None, with_column: bool = False) -> str:
    if location is None:
        return ""
    numbers = (location.line, location.column if with_column and location.line else 0)
    return plain(location.file) + "".join(f":{number}" for number in numbers if number)


def trail_lines(trail: Sequence[Hop]) -> list[str]:
    kept = trail if len(trail) <= _MOST_HOPS else [*trail[: _MOST_HOPS // 2], *trail[-_MOST_HOPS // 2 :]]
    rows = [
        (_shortened(plain(hop.shown), _WIDEST_VALUE), hop.type, place(hop.location), plain(hop.note)) for hop in kept
    ]
    return [f"  {line}" for line in columns(rows)]


def columns(rows: Sequence[Sequence[str]]) -> Iterable[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows)


def _excerpt(line: str, location: Location) -> Iterator[str]:
    if not line.strip():
        return
    start = max(location.column - 1, 0)
    end = location.end_column - 1 if location.end_line == location.line else len(line)
    skipped = max(start - _WIDEST_EXCERPT // 2, 0) if len(line) > _WIDEST_EXCERPT else 0
    before, marked, after = (
        plain(part.replace("\t", " ")) for part in (line[skipped:start], line[start:end], line[max(start, end) :])
    )
    before = ("..." if skipped else "") + before
    number = str(location.line).rjust(4)
    yield f"{number} | {_shortened(plain(before + marked + after), _WIDEST_EXCERPT)}"
    if location.end_column and location.column:
        carets = min(max(_width(marked.rstrip()), 1), _WIDEST_EXCERPT - len(before))
        yield f"{' ' * len(number)} | {' ' * _width(before)}{'^' * carets}"


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(sign) else 1 + (unicodedata.east_asian_width(sign) in "WF") for sign in text)


def _shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 3] + "..."
