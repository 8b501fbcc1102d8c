"""The Markdown report, for a pull request's comment or a job's summary.

Users' text stands only in fenced blocks, where no link, mention, picture or HTML has any effect.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from pytest_applier.report import variables_file
from pytest_applier.report.causes import SharedCause, by_cause, is_missing_name, missing_names
from pytest_applier.report.content import Report, by_finding
from pytest_applier.report.differences import comparison_lines, diff_title, differing_verdicts
from pytest_applier.values.explanation import columns, explain, headline, place
from pytest_applier.values.plain import counted, plain

# GitHub takes 65,536 characters in a comment. The findings and the differences each get part of that.
_LONGEST_PART = 18_000
_LONGEST_LINE = 1_000
_PLACES_SHOWN = 10
_CUT = "... cut to fit a comment; the JSON report has the rest"


def markdown_report(report: Report) -> str:
    outcomes = Counter(item.outcome for item in report.items)
    verdict = "failed" if outcomes["failed"] or report.failures else "passed" if outcomes else "nothing was checked"
    counts = ", ".join(
        f"{outcomes[outcome]} {outcome}" for outcome in ("failed", "passed", "skipped") if outcomes[outcome]
    )
    blocks = [
        f"## pytest-applier: {verdict}",
        f"Tests: {counts or 'none'}; {report.verified_sentence()}.",
        *_fenced([*(f"FAILED: {plain(one)}" for one in report.failures), *map(plain, report.remarks)], 2_000),
        *_findings(report),
        *_differences(report),
    ]
    return "\n\n".join(blocks) + "\n"


def _findings(report: Report) -> Iterator[str]:
    findings = by_finding(report.items)
    names = missing_names(findings)
    as_file = variables_file.replaces_explanations(names)
    causes = by_cause({one: ids for one, ids in findings.items() if not (as_file and is_missing_name(one))})
    for severity, title, room in (
        ("error", "Errors", _LONGEST_PART),
        ("warning", "Warnings", _LONGEST_PART // 2),
        ("unverified", "Not verified", _LONGEST_PART // 3),
    ):
        if listed := [cause for cause in causes if cause.first.severity == severity]:
            yield f"### {title}: {counted(len(listed), 'cause')}"
            yield from _fenced([line for cause in listed for line in ("", *_cause(cause))][1:], room)
    if as_file:
        yield "### Variables to fill in"
        yield from _fenced([f"# {variables_file.ADVICE}", *variables_file.variables_file(names)], 4_000, "yaml")


def _cause(cause: SharedCause) -> Iterator[str]:
    first, *others = cause.findings
    yield from explain(first).splitlines()
    tests = cause.findings[first]
    yield f"  test: {tests[0]}" + (f" and {len(tests) - 1} more" if tests[1:] else "")
    for finding in others[:_PLACES_SHOWN]:
        words = "" if finding.message == first.message else f": {headline(finding)}"
        yield f"  also: {place(finding.location)}{words}"
    if others[_PLACES_SHOWN:]:
        yield f"  and {len(others) - _PLACES_SHOWN} more like these"


def _differences(report: Report) -> Iterator[str]:
    if report.diff is not None:
        yield "### Changes to the cluster"
        yield from _fenced([diff_title(report), *comparison_lines(report.diff, verbose=False)], _LONGEST_PART)
    objects = comparison_lines(report.toolchains, verbose=False, name_sides=True)
    if lines := [*columns(differing_verdicts(report)), *objects]:
        yield "### Differences between toolchains"
        yield from _fenced(lines, _LONGEST_PART // 3)


def _fenced(lines: Iterable[str], room: int, language: str = "text") -> Iterator[str]:
    """No block if there is no line. The fence is longer than any run of backticks inside it."""
    kept = []
    for line in lines:
        room -= min(len(line), _LONGEST_LINE) + 1
        kept.append(_CUT if room < 0 else line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "...")
        if room < 0:
            break
    if text := "\n".join(kept):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        yield f"{fence}{language}\n{text}\n{fence}"
