"""`--applier-diff`: runs another revision on the fake cluster, and compares its objects with this run's."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing

import pytest

from pytest_applier.cluster.provider import ClusterProvider
from pytest_applier.plugin.earlier import earlier_jobs
from pytest_applier.plugin.selection import PastedId
from pytest_applier.report.content import Comparison
from pytest_applier.run.comparing import Runs, compare_revisions
from pytest_applier.run.execute import execute
from pytest_applier.run.job import Job
from pytest_applier.run.plan import Plan
from pytest_applier.run.publishing import plan_or_crash
from pytest_applier.run.revision import Revision, copy_of
from pytest_applier.values.findings import ApplierError


def diff_against(
    revision: Revision, config: pytest.Config, pasted: list[PastedId], plans: Sequence[Plan], runs: Runs
) -> list[Comparison]:
    """`runs` are those of the `plans` that had a selected test."""
    if any(job.settings.cluster != "fake" for job, _ in runs):
        runs = _on_the_fake([job for job, _ in runs])  # or a cluster's answers would show as changes
    ran = {(job.directory, job.part, job.id_suffix()) for job, _ in runs}
    unselected = {(plan.job.directory, plan.job.part, plan.job.id_suffix()) for plan in plans if plan.checks} - ran
    inputs = {path for plan in plans for path in plan.job.settings._replace(playbook=None).named_folders()}
    caveats = []
    with copy_of(revision, sorted(inputs)) as copy:
        try:
            jobs = earlier_jobs(config, pasted, copy)
        except ApplierError as failure:
            jobs = []
            caveats = [f"nothing runs at {revision.name}, so every object is new: {failure.finding.message}"]
        jobs = [job for job in jobs if (copy.original_of(job.directory), job.part, job.id_suffix()) not in unselected]
        comparisons = list(compare_revisions(revision.name, copy, _on_the_fake(jobs), runs))
    return [one._replace(caveats=[*caveats, *one.caveats]) for one in comparisons]


def _on_the_fake(jobs: Sequence[Job]) -> Runs:
    """One plain run of each, which writes nothing."""
    plans = [
        plan_or_crash(
            job._replace(
                settings=job.settings._replace(
                    cluster="fake", allow_writes=False, record=None, render=None, export=None, explore=0
                )
            )
        )
        for job in jobs
    ]
    executions = execute(plans, lambda job: closing(ClusterProvider("fake").fresh()))
    return [(plan.job, execution) for plan, execution in zip(plans, executions, strict=True)]
