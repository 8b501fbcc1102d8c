"""Compares the objects of runs: of the toolchains of a matrix, and of two revisions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pytest_applier.checks.holdings import final_objects
from pytest_applier.report.changes import Side, changes_between
from pytest_applier.report.content import Comparison
from pytest_applier.run.job import Job
from pytest_applier.run.publishing import Execution
from pytest_applier.run.revision import Copy
from pytest_applier.values.plain import counted

Runs = Sequence[tuple[Job, Execution]]


def compare_toolchains(runs: Runs) -> Iterator[Comparison]:
    """Each toolchain of a target with the first."""
    firsts: dict[str, tuple[str, Side]] = {}
    for job, execution in runs:
        if job.variant:
            target, side = job.title(with_variant=False), _side(execution)
            variant, first = firsts.setdefault(target, (job.variant, side))
            if first is not side:
                yield Comparison(target, variant, job.variant, list(changes_between(first, side)))


def compare_revisions(revision: str, copy: Copy, earlier: Runs, now: Runs) -> Iterator[Comparison]:
    def relocated(text: str) -> str:  # as where an object holds `playbook_dir`
        return text.replace(copy.folder, copy.work_tree)

    old = {(copy.original_of(job.directory), job.part, job.id_suffix()): (job, execution) for job, execution in earlier}
    new = {(job.directory, job.part, job.id_suffix()): (job, execution) for job, execution in now}
    for key in dict.fromkeys([*new, *old]):
        job = (new.get(key) or old[key])[0]
        before = _side(old[key][1], relocated) if key in old else None
        after = _side(new[key][1]) if key in new else None
        caveats = [
            f"{counted(count, 'test')} {when} stopped before making any object, so this may be incomplete"
            for when, runs in ((f"at {revision}", old), ("here", new))
            if key in runs and (count := _stopped_early(runs[key][1]))
        ]
        changes = list(changes_between(before, after))
        yield Comparison(job.title(), revision, "the work tree", changes, caveats)


def _side(execution: Execution, respell: Callable[[str], str] | None = None) -> Side:
    holdings = final_objects(execution.checks)
    if respell:
        holdings = {key: held._replace(body=_respelt(held.body, respell)) for key, held in holdings.items()}
    return Side(holdings, execution.publisher)


def _respelt(value: Any, respell: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _respelt(member, respell) for key, member in value.items()}
    if isinstance(value, list):
        return [_respelt(member, respell) for member in value]
    return respell(value) if isinstance(value, str) else value


def _stopped_early(execution: Execution) -> int:
    return sum(not result.verified and not result.item.objects for result in execution.results)
