"""Coverage as the summary shows it, and as LCOV."""

from __future__ import annotations

import os
from collections.abc import Iterator

from pytest_applier.checks.coverage import Coverage
from pytest_applier.report.content import Report
from pytest_applier.templating.branches import Arm, Branch
from pytest_applier.values.plain import plain, some

_FILES_SHOWN = 3
_PLACES_SHOWN = 10
_ARMS = {Arm.THEN: "when true", Arm.ELSE: "when false", Arm.TURN: "with members", Arm.EMPTY: "when empty"}


def coverage_sentence(coverage: Coverage) -> str:
    """Empty where there is nothing to count."""
    nouns = {"tasks": "writing tasks", "branches": "template branches"}
    shares = [
        f"{ran} of {total} {nouns[name]} ({100 * ran // total}%)"
        for name, (ran, total) in coverage.counts().items()
        if total
    ]
    return f"coverage: {' and '.join(shares)} ran" if shares else ""


def not_run_lines(report: Report, verbose: bool) -> Iterator[str]:
    """Without `verbose`, only a few files' tasks."""
    tasks: dict[str, list[str]] = {}
    for task in sorted(task for task, ran in report.coverage.tasks.items() if not ran):
        tasks.setdefault(task.file, []).append(str(task.line))
    branches: dict[str, list[str]] = {}
    for branch in sorted((branch for branch, ran in report.coverage.branches.items() if not ran), key=_order):
        branches.setdefault(branch.location.file, []).append(f"line {branch.location.line} {_ARMS[branch.arm]}")
    for file, lines in list(tasks.items())[: None if verbose else _FILES_SHOWN]:
        noun = "task at line" if len(lines) == 1 else "tasks at lines"
        listing = some(lines, len(lines) if verbose else _PLACES_SHOWN)
        yield f"not run: {plain(_shown(file, report.root))}, the {noun} {listing}"
    for file, arms in branches.items() if verbose else ():
        yield f"not run: {plain(_shown(file, report.root))}, {'; '.join(arms)}"
    advice = [] if verbose or not (branches or len(tasks) > _FILES_SHOWN) else ["`-v` lists all that did not run"]
    if (tasks or branches) and not report.is_explored:
        advice.append("`--applier-explore` looks for inputs that lead there")
    yield from filter(None, ["; ".join(advice)])


def lcov_report(report: Report) -> str:
    """A writing task is a line. A tag is a line too, with a branch for each way that it can go."""
    lines: dict[str, dict[int, bool]] = {}
    branches: dict[str, list[tuple[Branch, bool]]] = {}
    for task, ran in report.coverage.tasks.items():
        lines.setdefault(task.file, {})[task.line] = ran
    for branch in sorted(report.coverage.branches, key=_order):
        place, ran = branch.location, report.coverage.branches[branch]
        of_file = lines.setdefault(place.file, {})
        of_file[place.line] = ran or of_file.get(place.line, False)
        branches.setdefault(place.file, []).append((branch, ran))
    records = (_record(_shown(file, report.root), lines[file], branches.get(file, [])) for file in sorted(lines))
    return "".join(f"{line}\n" for record in records for line in record)


def _record(file: str, lines: dict[int, bool], branches: list[tuple[Branch, bool]]) -> Iterator[str]:
    yield from ("TN:", f"SF:{plain(file)}")
    blocks = {place: number for number, place in enumerate(dict.fromkeys(branch.location for branch, _ in branches))}
    for (place, arm), ran in branches:
        taken = int(ran) if lines[place.line] else "-"
        yield f"BRDA:{place.line},{blocks[place]},{int(arm in (Arm.ELSE, Arm.EMPTY))},{taken}"
    if branches:
        yield from (f"BRF:{len(branches)}", f"BRH:{sum(ran for _, ran in branches)}")
    yield from (f"DA:{line},{int(ran)}" for line, ran in sorted(lines.items()))
    yield from (f"LF:{len(lines)}", f"LH:{sum(lines.values())}", "end_of_record")


def _order(branch: Branch) -> tuple[object, ...]:
    return branch.location, list(Arm).index(branch.arm)


def _shown(file: str, root: str) -> str:
    return os.path.relpath(file, root).replace(os.sep, "/")
