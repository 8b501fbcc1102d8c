"""Executing: runs a planned inventory against a cluster, once, and gives a result for each of its tests."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import partial

from pytest_applier.applier_role.item import Items
from pytest_applier.checks.baseline import Baseline
from pytest_applier.checks.ledger import Ledger
from pytest_applier.checks.masking import Masker
from pytest_applier.checks.secrets import Secrets
from pytest_applier.cluster.backend import Backend
from pytest_applier.cluster.client import Client
from pytest_applier.cluster.handle import Cluster
from pytest_applier.project import Project
from pytest_applier.run.job import Host, Job
from pytest_applier.run.plan import Plan, walk
from pytest_applier.run.publishing import Applied, Execution, crashed, load_failures, not_set_up, publish
from pytest_applier.run.seeds import extensions_for, plant_seeds
from pytest_applier.run.steps import Tasks
from pytest_applier.settings import Settings
from pytest_applier.sources.fetch import Fetcher
from pytest_applier.values.findings import ApplierError, Related, warning


def open_fetcher(project: Project, settings: Settings, host: Host) -> Fetcher:
    return Fetcher(project, settings.url_map, settings.offline, host.cache_dir, settings.record, settings.replay)


def execute(
    plans: Iterable[Plan],
    cluster_for: Callable[[Job], AbstractContextManager[Cluster]],
    keep_traces: bool = False,
    baseline: Baseline | None = None,
) -> list[Execution]:
    secrets = Secrets()
    fetchers: dict[str, Fetcher] = {}  # one for each set of settings, so that a URL is requested once

    def run(plan: Plan) -> Applied:
        job = plan.job
        if load_failures(plan):
            return Applied(plan.checks)
        try:
            if job.profile not in fetchers:
                fetchers[job.profile] = open_fetcher(job.project, job.settings, job.host)
            with cluster_for(job) as cluster:
                return _apply(plan, cluster, fetchers[job.profile].for_project(job.project), secrets, keep_traces)
        except ApplierError as failure:
            return not_set_up(plan, failure.finding)
        except Exception as crash:
            if not job.host.survives_crashes:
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
    if job.inventory is None:
        return Applied(plan.checks)
    cluster.backend.extend(extensions_for(job, fetcher))
    seeds = plant_seeds(cluster, job.project, job.settings, fetcher)
    backend: Backend = cluster.backend
    if job.settings.record:
        from pytest_applier.run.recording import Recorder

        backend = recorder = Recorder(backend)
    client = Client(backend, job.toolchain, cluster.default_namespace)
    client.knowledge.empty = job.settings.empty_cluster
    ledger = Ledger(job)
    items = Items(job, client, fetcher, secrets, keep_traces)
    for seed in seeds:
        items.templates.note_written(seed)
    tasks = Tasks.for_job(
        job, lambda: backend, items.send_for_task, fetcher, cluster.default_namespace, client.knowledge
    )
    timelines = walk(job, ledger, tasks, items)
    items.delivery.shipment.finish()
    for value in tasks.secret:
        secrets.note(value)
    for user, name, used_at, created_at in client.namespaces.created_late:
        message = f"namespace `{name}` is used before a later item creates it"
        finding = warning("rejected", message, used_at, "move that item up, or a first run fails")
        user.add([finding._replace(related=(Related(created_at, "created here"),) if created_at else ())])
    assumed: dict[str, list[str]] = {}
    for name, (user, _) in client.namespaces.assumed.items():
        assumed.setdefault(user.id, []).append(name)
    checks = ledger.settle(plan.checks)
    outputs = [partial(recorder.save, job.settings.record)] if job.settings.record else []
    return Applied(checks, assumed, timelines if keep_traces else [], outputs)
