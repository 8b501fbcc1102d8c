"""Writes each export that the settings ask for, once all the targets that share its folder have run."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from pytest_applier.checks.holdings import final_objects
from pytest_applier.report.changes import Side
from pytest_applier.report.export import write_export
from pytest_applier.run.crashes import crash_finding
from pytest_applier.run.job import Job
from pytest_applier.run.publishing import Execution, with_unwritten_output
from pytest_applier.values.findings import ApplierError
from pytest_applier.values.plain import counted


def with_exports(jobs: Sequence[Job], executions: Sequence[Execution]) -> list[Execution]:
    """The last execution of each folder says what was written there, or why not."""
    done = list(executions)
    for directory in dict.fromkeys(filter(None, (job.settings.export for job in jobs))):
        sharing = [position for position, job in enumerate(jobs) if job.settings.export == directory]
        last = sharing[-1]
        try:
            remarks = list(_export(directory, [(jobs[position], done[position]) for position in sharing]))
        except ApplierError as failure:
            done[last] = with_unwritten_output(jobs[last], done[last], "export", failure.finding)
        except Exception as crash:
            if not jobs[last].invoker.survives_crashes:
                raise
            done[last] = with_unwritten_output(jobs[last], done[last], "export", crash_finding(crash, directory))
        else:
            done[last] = done[last]._replace(remarks=[*done[last].remarks, *remarks])
    return done


def _export(directory: str, runs: Sequence[tuple[Job, Execution]]) -> Iterator[str]:
    name = os.path.relpath(directory, runs[0][0].invoker.cwd)
    results = [result for _, execution in runs for result in execution.results]
    if any(result.not_started for result in results):
        # Argo CD would prune what a partial export lacks.
        yield f"export: {name} is left as it was, since the run is incomplete"
        return
    targets = {job.title(): Side(final_objects(one.checks), one.publisher) for job, one in runs}
    exported = write_export(directory, targets)
    yield f"export: {counted(exported.objects, 'object')} in {name}, and {len(exported.left_out)} left out"
    yield from (f"  left out: {reason}" for reason in exported.left_out)
    yield from (f"  no object: {result.item.id}" for result in results if not (result.verified or result.item.objects))
