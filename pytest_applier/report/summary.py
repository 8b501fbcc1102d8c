"""The end of the terminal report: warnings, what was not verified or was assumed, and the matrix."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from pytest_applier.checks.results import Result
from pytest_applier.report.content import Report, by_finding
from pytest_applier.values.explanation import columns, explain, headline, place
from pytest_applier.values.findings import Finding
from pytest_applier.values.plain import plain

_MOST_LISTED = 15


class Line(NamedTuple):
    text: str
    style: Literal["", "heading", "caution", "alarm"] = ""


class Cell(NamedTuple):
    """Where a test stands in the matrix."""

    row: str
    toolchain: str


def summary_lines(report: Report, cells: Mapping[str, Cell], everything: bool) -> Iterator[Line]:
    results = report.results
    findings = by_finding(report.items)
    for severity, title in (("warning", "warnings"), ("unverified", "not verified")):
        chosen = {finding: ids for finding, ids in findings.items() if finding.severity == severity}
        yield from _findings(title, chosen, len(chosen) if everything else _MOST_LISTED)
    if assumed := sorted({name for result in results for name in result.assumed_namespaces}):
        yield Line(f"namespaces assumed to exist: {plain(', '.join(assumed))}")
    yield from _matrix(results, cells)
    for finding, ids in by_finding(result.item for result in report.unselected).items():
        yield Line(f"FAILED, whatever is selected: {ids[0]}", "alarm")
        yield from map(Line, explain(finding).splitlines())
    yield from (Line(plain(remark)) for remark in report.remarks)
    verified, total = report.verified_share()
    if verified:
        yield Line(f"verified {verified} of {total} items ({100 * verified // total}%)")
    else:
        yield Line(f"NOTHING WAS VERIFIED: 0 of {total} items could be checked", "alarm")
    yield from (Line(f"FAILED: {plain(failure)}", "alarm") for failure in report.failures)


def _findings(title: str, findings: Mapping[Finding, list[str]], most: int) -> Iterator[Line]:
    if findings:
        yield Line(f"{title}:", "heading")
    listed = list(findings.items())[:most]
    for (finding, ids), before, after in zip(listed, [None, *listed], [*listed[1:], None], strict=False):
        others = f" and {len(ids) - 1} more" if len(ids) > 1 else ""
        # Neighbours often share their words, such as all the items of one URL.
        if not before or headline(before[0]) != headline(finding):
            yield Line(f"  {headline(finding)}", "caution")
        yield Line(f"    --> {place(finding.location)}  ({ids[0]}{others})")
        if finding.help and not (after and (after[0].message, after[0].help) == (finding.message, finding.help)):
            yield Line(f"    help: {plain(finding.help)}")
    if len(findings) > most:
        yield Line(f"  and {len(findings) - most} more; `-v` lists them all")


def _matrix(results: Sequence[Result], cells: Mapping[str, Cell]) -> Iterator[Line]:
    rows: dict[str, dict[str, Result]] = {}
    for result in results:
        if cell := cells.get(result.item.id):
            rows.setdefault(cell.row, {})[cell.toolchain] = result
    toolchains = list(dict.fromkeys(toolchain for row in rows.values() for toolchain in row))
    if len(toolchains) < 2:
        return
    table = [[name, *_cells(row, toolchains)] for name, row in rows.items()]
    differing = [line for line in table if len(set(line[1:])) > 1]
    if not differing:
        yield Line(f"the {len(toolchains)} toolchains give the same verdicts and objects")
        return
    yield Line("items that differ between toolchains:", "heading")
    yield from (Line(f"  {text}") for text in columns([["item", *map(plain, toolchains)], *differing]))


def _cells(row: Mapping[str, Result], toolchains: Sequence[str]) -> Iterator[str]:
    # Objects are compared with those of the first toolchain that has any.
    reference = next((result.item.objects for result in row.values() if result.item.objects), None)
    for toolchain in toolchains:
        result = row.get(toolchain)
        if result is None:
            yield "-"
            continue
        item = result.item
        code = f" ({item.findings[0].code})" if item.findings else ""
        yield item.verdict + code + (", other objects" if item.objects and result.item.objects != reference else "")
