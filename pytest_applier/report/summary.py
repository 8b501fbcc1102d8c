"""The end of the terminal report: each cause once, what was assumed, the differences, and what green means here."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from typing import Literal

from pytest_applier.records import NamedTuple
from pytest_applier.report import variables_file
from pytest_applier.report.causes import SharedCause, by_cause, is_missing_name, missing_names
from pytest_applier.report.content import Report, by_finding
from pytest_applier.report.coverage import coverage_sentence, not_run_lines
from pytest_applier.report.differences import comparison_lines, diff_title, differing_verdicts
from pytest_applier.values.explanation import columns, explain, headline, place
from pytest_applier.values.plain import counted, plain, some

_MOST_ROOMY_LINES = 40
_PLACES_SHOWN = 2
_HELPS_SHOWN = 5
_NAMES_SHOWN = 12
_WIDTH = 150


class StyledLine(NamedTuple):
    text: str
    style: Literal["", "heading", "caution", "alarm"] = ""


def summary_lines(report: Report, verbose: bool) -> Iterator[StyledLine]:
    findings = list(_findings(report, _every_finding if verbose else _entry))
    yield from findings if verbose or len(findings) <= _MOST_ROOMY_LINES else _findings(report, _brief_entry)
    if assumed := sorted({name for result in report.results for name in result.assumed_namespaces}):
        yield StyledLine(
            f"namespaces assumed to exist: {some(list(map(plain, assumed)), len(assumed) if verbose else _NAMES_SHOWN)}"
        )
    yield from _matrix(report, verbose)
    if report.diff is not None:
        yield StyledLine(diff_title(report), "heading")
        yield from map(StyledLine, comparison_lines(report.diff, verbose))
    for finding, ids in by_finding(result.item for result in report.unselected).items():
        yield StyledLine(f"FAILED, though no selected test shows it: {ids[0]}", "alarm")
        yield from map(StyledLine, explain(finding).splitlines())
    if sentence := coverage_sentence(report.coverage):
        yield StyledLine(sentence)
        yield from (StyledLine(f"  {line}") for line in not_run_lines(report, verbose))
    yield from (StyledLine(plain(remark)) for remark in report.remarks)
    yield StyledLine(report.verified_sentence(), "" if report.verified_share()[0] else "alarm")
    yield from (StyledLine(f"FAILED: {plain(failure)}", "alarm") for failure in report.failures)


def _findings(report: Report, entry: Callable[[SharedCause], Iterator[StyledLine]]) -> Iterator[StyledLine]:
    findings = by_finding(report.items)
    names = missing_names(findings)
    as_file = variables_file.is_worth_a_file(names)
    causes = by_cause({one: ids for one, ids in findings.items() if not (as_file and is_missing_name(one))})
    for severity, title in (("warning", "warnings"), ("unverified", "not verified")):
        if listed := [cause for cause in causes if cause.first.severity == severity]:
            yield StyledLine(f"{title}:", "heading")
        for cause in listed:
            yield from entry(cause)
    if as_file:
        yield StyledLine(f"{variables_file.ADVICE}:", "heading")
        yield from (StyledLine(f"  {line}") for line in variables_file.variables_file(names))


def _entry(cause: SharedCause) -> Iterator[StyledLine]:
    yield StyledLine(f"  {headline(cause.first)}", "caution")
    if cause.first.severity == "unverified":
        yield from _wrapped("    also: ", _without_shared_folders(map(plain, cause.other_names())))
    yield StyledLine(f"    --> {cause.where(_PLACES_SHOWN)}")
    helps = cause.helps()
    yield from (StyledLine(f"    help: {plain(help)}") for help in helps[:_HELPS_SHOWN])
    if helps[_HELPS_SHOWN:]:
        yield StyledLine(f"    `-v` gives the help for the other {len(helps) - _HELPS_SHOWN}")


def _brief_entry(cause: SharedCause) -> Iterator[StyledLine]:
    names = cause.other_names() if cause.first.severity == "unverified" else []
    others = (
        f" (also {some([plain(name.rpartition('/')[2].strip('`')) for name in names], _NAMES_SHOWN)})" if names else ""
    )
    yield StyledLine(f"  {headline(cause.first)}{others}", "caution")
    helps = cause.helps()
    more = f" (`-v` gives {len(helps) - 1} more like it)" if helps[1:] else ""
    yield StyledLine(
        f"    --> {cause.where(1, names_a_test=False)}" + (f"  help: {plain(helps[0])}{more}" if helps else "")
    )


def _every_finding(cause: SharedCause) -> Iterator[StyledLine]:
    for finding, ids in cause.findings.items():
        yield StyledLine(f"  {headline(finding)}", "caution")
        yield from (StyledLine(f"    --> {place(finding.location)}  ({id})") for id in ids)
        if finding.help:
            yield StyledLine(f"    help: {plain(finding.help)}")


def _without_shared_folders(names: Iterable[str]) -> Iterator[str]:
    previous = ""
    for name in sorted(names):
        pairs = zip(previous.split("/")[:-1], name.split("/")[:-1], strict=False)
        shared = "/".join(folder for folder, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        yield f"`...{name[len(shared) :]}" if "://" in shared else name
        previous = name


def _wrapped(start: str, texts: Iterable[str]) -> Iterator[StyledLine]:
    line: list[str] = []
    for text in texts:
        if line and len(start + ", ".join([*line, text])) > _WIDTH:
            yield StyledLine(start + ", ".join(line) + ",")
            start, line = " " * len(start), []
        line.append(text)
    if line:
        yield StyledLine(start + ", ".join(line))


def _matrix(report: Report, verbose: bool) -> Iterator[StyledLine]:
    if not report.toolchains:
        return
    table = differing_verdicts(report)
    if table:
        yield StyledLine("items that differ between toolchains:", "heading")
        yield from (StyledLine(f"  {text}") for text in columns(table))
    if any(comparison.changes for comparison in report.toolchains):
        yield StyledLine("objects that differ between toolchains:", "heading")
        yield from map(StyledLine, comparison_lines(report.toolchains, verbose, name_sides=True))
    elif not table:
        count = len({side for one in report.toolchains for side in (one.before, one.after)})
        yield StyledLine(f"the {counted(count, 'toolchain')} give the same verdicts and objects")
