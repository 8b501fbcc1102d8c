"""Executing: runs a planned inventory against a cluster, once, and gives a result for each of its tests."""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple

from pytest_applier.applier_role.item import Items
from pytest_applier.checks.ledger import Check, Ledger
from pytest_applier.checks.results import Publisher, Result
from pytest_applier.checks.secrets import Secrets
from pytest_applier.checks.timeline import Timeline
from pytest_applier.cluster.backend import Backend
from pytest_applier.cluster.client import Client
from pytest_applier.cluster.handle import Cluster
from pytest_applier.project import Project
from pytest_applier.run.job import Host, Job
from pytest_applier.run.plan import Plan, walk
from pytest_applier.run.seeds import plant_seeds
from pytest_applier.run.steps import Tasks
from pytest_applier.settings import Settings
from pytest_applier.sources.fetch import Fetcher
from pytest_applier.values.findings import ApplierError, Finding, Related, unverified, warning


class Execution(NamedTuple):
    results: list[Result]
    # For the assertions of a user's own tests.
    checks: list[Check]
    timelines: list[Timeline]
    publisher: Publisher


def open_fetcher(project: Project, settings: Settings, host: Host) -> Fetcher:
    return Fetcher(project, settings.url_map, settings.offline, host.cache_dir, settings.record, settings.replay)


def execute(
    plans: Iterable[Plan], cluster_for: Callable[[Job], AbstractContextManager[Cluster]], keep_traces: bool = False
) -> list[Execution]:
    secrets = Secrets()
    # Masking waits for the last plan, so that what one inventory or toolchain shows to be secret is masked in all.
    publishers: list[Callable[[], Execution]] = []
    fetchers: dict[str, Fetcher] = {}  # one for each set of settings, so that a URL is requested once
    for plan in plans:
        job = plan.job
        if job.profile not in fetchers:
            fetchers[job.profile] = open_fetcher(job.project, job.settings, job.host)
        try:
            with cluster_for(job) as cluster:
                fetcher = fetchers[job.profile].for_project(job.project)
                publishers.append(_apply(plan, cluster, fetcher, secrets, keep_traces))
        except ApplierError as failure:
            publishers.append(partial(_not_run, plan, failure.finding))
    return [publish() for publish in publishers]


def _apply(
    plan: Plan, cluster: Cluster, fetcher: Fetcher, secrets: Secrets, keep_traces: bool
) -> Callable[[], Execution]:
    """Raises ApplierError only where the seeds cannot be read, or the output cannot be written."""
    job = plan.job
    if job.inventory is None:
        return lambda: _publish(job, plan.checks, secrets, {}, [])
    seeds = plant_seeds(cluster, job.project, job.settings, fetcher)
    backend: Backend = cluster.backend
    if job.settings.record:
        from pytest_applier.run.recording import Recorder

        backend = recorder = Recorder(backend)
    client = Client(backend, job.toolchain, cluster.default_namespace)
    ledger = Ledger(job)
    items = Items(job, client, fetcher, secrets, keep_traces)
    for seed in seeds:
        items.templates.note_written(seed)
    tasks = Tasks.for_job(job, lambda: backend, items.send_for_task, fetcher, cluster.default_namespace)
    timelines = walk(job, ledger, tasks, items)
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
    if job.settings.record:
        recorder.save(job.settings.record)
    if job.settings.render:
        from pytest_applier.report.manifests import write_manifests

        write_manifests(job.settings.render, job.name + job.id_suffix(), checks)
    kept = timelines if keep_traces else []
    return lambda: _publish(job, checks, secrets, assumed, kept)


def _not_run(plan: Plan, cause: Finding) -> Execution:
    """The cluster or its seeds failed. The first test says why, and the others are not blamed."""
    checks = [Check(check.id, check.row, check.kind, check.location) for check in plan.checks]
    for check in checks[:1]:
        check.add([cause._replace(severity="error", code="bad-source" if cause.code == "not-verified" else cause.code)])
    for check in checks[1:]:
        check.add([unverified("the cluster could not be made ready")])
    return _publish(plan.job, checks, Secrets(), {}, [])


def _publish(
    job: Job, checks: list[Check], secrets: Secrets, assumed: dict[str, list[str]], timelines: list[Timeline]
) -> Execution:
    publisher = Publisher(job.project, secrets)
    results = [
        publisher.result(check, job.settings, assumed.get(check.id, ()), _digest(check) if job.variant else 0)
        for check in checks
    ]
    return Execution(results, checks, timelines, publisher)


def _digest(check: Check) -> int:
    return zlib.crc32(json.dumps(check.objects, sort_keys=True, default=str).encode())
