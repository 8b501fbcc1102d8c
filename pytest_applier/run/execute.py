"""Executing: runs a planned target against a cluster, once, and gives a result for each of its tests."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING

from pytest_applier.checks.coverage import united
from pytest_applier.checks.ledger import Ledger
from pytest_applier.checks.masking import Masker
from pytest_applier.checks.secrets import Secrets
from pytest_applier.cluster.backend import Backend
from pytest_applier.cluster.handle import Cluster
from pytest_applier.project import Project
from pytest_applier.run.job import Invoker, Job
from pytest_applier.run.plan import Explored, Plan
from pytest_applier.run.publishing import Applied, Execution, crashed, load_failures, not_set_up, publish
from pytest_applier.run.seeds import extensions_for, plant_seeds
from pytest_applier.run.stage import Performance, Stage, Venue
from pytest_applier.settings import Settings
from pytest_applier.sources.fetch import Fetcher
from pytest_applier.values.findings import ApplierError

if TYPE_CHECKING:
    from pytest_applier.checks.baseline import Baseline


def open_fetcher(project: Project, settings: Settings, invoker: Invoker) -> Fetcher:
    return Fetcher(project, settings.url_map, settings.offline, invoker.cache_dir, settings.record, settings.replay)


def execute(
    plans: Iterable[Plan],
    cluster_for: Callable[[Job], AbstractContextManager[Cluster]],
    keep_traces: bool = False,
    baseline: Baseline | None = None,
    kept_fetchers: dict[str, Fetcher] | None = None,
) -> list[Execution]:
    """There is one fetcher for each profile, so that a URL is requested once. A caller may keep them between runs."""
    secrets = Secrets()
    fetchers = {} if kept_fetchers is None else kept_fetchers

    def run(plan: Plan) -> Applied:
        job = plan.job
        if load_failures(plan) or job.target is None:
            return Applied(plan.checks)
        if plan.rehearsal:
            secrets.absorb(plan.rehearsal.secrets)
            return _settled(plan, plan.rehearsal, secrets, keep_traces)
        try:
            if job.profile not in fetchers:
                fetchers[job.profile] = open_fetcher(job.project, job.settings, job.invoker)
            with cluster_for(job) as cluster:
                return _apply(plan, cluster, fetchers[job.profile].for_project(job.project), secrets, keep_traces)
        except ApplierError as failure:
            return not_set_up(plan, failure.finding)
        except Exception as crash:
            if not job.invoker.survives_crashes:
                raise
            return crashed(plan, crash)

    # Masking waits for the last plan, so that what one target or toolchain shows to be secret is masked in all.
    applied = [(plan, run(plan)) for plan in plans]
    masker = Masker(secrets)
    executions = [publish(plan, outcome, masker, baseline) for plan, outcome in applied]
    if any(plan.job.settings.export for plan, _ in applied):
        from pytest_applier.run.exporting import with_exports

        return with_exports([plan.job for plan, _ in applied], executions)
    return executions


def _apply(plan: Plan, cluster: Cluster, fetcher: Fetcher, secrets: Secrets, keep_traces: bool) -> Applied:
    """Raises ApplierError only where the seeds cannot be read."""
    job = plan.job
    cluster.backend.extend(extensions_for(job, fetcher))
    seeds = plant_seeds(cluster, job.project, job.settings, fetcher)
    backend: Backend = cluster.backend
    outputs = []
    if job.settings.record:
        from pytest_applier.run.recording import Recorder

        backend = recorder = Recorder(backend)
        outputs.append(partial(recorder.save, job.settings.record))
    venue = Venue(backend, cluster.default_namespace, fetcher, secrets, seeds, keep_traces)
    return _settled(plan, Stage(job, venue, plan.native_uses).perform(), secrets, keep_traces)._replace(outputs=outputs)


def _settled(plan: Plan, performance: Performance, secrets: Secrets, keep_traces: bool) -> Applied:
    coverage = performance.coverage
    if plan.explored:
        coverage = united([coverage, plan.explored.coverage])
        _add_explored(plan.explored, performance.ledger, secrets)
    checks = performance.ledger.settle(plan.checks)
    assumed = {check.id: names for check, names in performance.assumed_namespaces.items()}
    return Applied(checks, assumed, performance.timelines if keep_traces else [], (), coverage)


def _add_explored(explored: Explored, ledger: Ledger, secrets: Secrets) -> None:
    secrets.absorb(explored.secrets)
    for found in explored.checks:
        check = ledger.counterpart(found)
        check.add(found.findings)
        secrets.by_owner[check] |= explored.secrets.by_owner[found]
        if found.objects and not check.objects:
            check.objects, check.traces, check.tags, check.is_explored = found.objects, found.traces, found.tags, True
