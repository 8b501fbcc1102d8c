"""Planning: reads files and yields the tests, without a request or a write."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from pytest_applier.applier_role.order import Effects, RoleRun
from pytest_applier.checks.ledger import Check, Ledger
from pytest_applier.checks.timeline import Timeline
from pytest_applier.cluster.backend import Backend
from pytest_applier.cluster.client import Sent
from pytest_applier.run.job import Job
from pytest_applier.run.seeds import extensions_for
from pytest_applier.run.steps import Tasks
from pytest_applier.sources.fetch import Fetcher
from pytest_applier.values.findings import ApplierError, Location


class Plan(NamedTuple):
    job: Job
    checks: list[Check]

    def header(self) -> list[str]:
        role = self.job.toolchain.role
        has_steps = any("_steps::" in check.id for check in self.checks)
        if not (role.always_needs_dependency_dir or has_steps):
            return list(self.job.header)
        return [*self.job.header, "note: assuming that the role starts: it needs Galaxy requirements, or `tmp_dep_dir`"]


def make_plan(job: Job) -> Plan:
    @cache
    def empty_cluster() -> Backend:
        from pytest_applier.cluster.fake.backend import FakeBackend

        backend = FakeBackend()
        backend.extend(extensions_for(job, no_requests))
        return backend

    settings = job.settings
    # Without the cache too, so that every xdist worker lists the same tests.
    no_requests = Fetcher(job.project, settings.url_map, offline=True, replay_dir=settings.replay)
    ledger = Ledger(job)
    walk(
        job,
        ledger,
        Tasks.for_job(job, empty_cluster, lambda command, document: Sent(document.value, []), no_requests),
        None,
    )
    return Plan(job, ledger.tests())


def walk(job: Job, ledger: Ledger, tasks: Tasks, effects: Effects | None) -> list[Timeline]:
    """Planning and executing take the same path, so they give the same ids."""
    job.project.work.renew()
    job.project.forget_writes()
    for fault in job.faults:
        ledger.open("inventory", ["inventory"], fault.location).add([fault])
    if job.inventory is None:
        return []
    check = ledger.open("inventory", ["hosts"], Location(job.directory))
    timelines: dict[str, Timeline] = {}
    try:
        targets = job.inventory.targets(job.toolchain)
    except ApplierError as failure:
        check.add([failure.finding])
        return []
    for target in targets:
        timeline = timelines.setdefault(target.host, Timeline(job.toolchain))
        RoleRun(job, target, ledger, tasks, timeline, effects).run()
    for timeline in timelines.values():
        timeline.report()
    return list(timelines.values())
