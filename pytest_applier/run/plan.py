"""Planning: reads files and yields the tests, without a request or a write to any cluster but a private fake."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager

from pytest_applier.applier_role.header_notes import start_notes
from pytest_applier.checks.coverage import Coverage
from pytest_applier.checks.ledger import Check
from pytest_applier.checks.secrets import Secrets
from pytest_applier.cluster.provider import ClusterProvider
from pytest_applier.records import NamedTuple
from pytest_applier.run.job import Job
from pytest_applier.run.seeds import extensions_for, plant_seeds
from pytest_applier.run.stage import Performance, Stage, Venue
from pytest_applier.sources.fetch import Fetcher
from pytest_applier.toolchain import NEWEST_ANSIBLE
from pytest_applier.values.findings import ApplierError, Reason


class Explored(NamedTuple):
    """What exploring adds to a job's own run."""

    checks: list[Check]
    secrets: Secrets
    coverage: Coverage
    remarks: list[str]


class Plan(NamedTuple):
    job: Job
    checks: list[Check]
    # How often each host uses the applier role.
    native_uses: Mapping[str, int] | None = None
    # The planning run, where running again would give the same.
    rehearsal: Performance | None = None
    # The same, whether or not it is_final, where exploring starts from it.
    performance: Performance | None = None
    explored: Explored | None = None

    def repeating_jobs(self) -> list[Job]:
        """One for each input, and each release, with which exploring has found something."""
        findings = [finding for check in self.explored.checks for finding in check.findings] if self.explored else []
        settings = self.job.settings._replace(explore=0)
        others = [settings._replace(input=text) for text in dict.fromkeys(one.inputs for one in findings if one.inputs)]
        if any(one.reason is Reason.BROKEN_CONDITION and one.severity == "warning" for one in findings) and not any(
            settings.toolchain
        ):
            others.append(settings._replace(toolchain=(NEWEST_ANSIBLE,)))
        return [self.job._replace(settings=one) for one in others]

    def header(self) -> list[str]:
        notes = start_notes(self.job.toolchain, self.checks) if self.job.kind == "inventory" else []
        return [*self.job.header, *notes]


def make_plan(job: Job) -> Plan:
    if job.target is None:
        ledger = job.new_ledger()
        for fault in job.faults:
            ledger.open("inventory", ["inventory"], fault.location).add([fault])
        return Plan(job, ledger.tests())
    offline = job._replace(settings=job.settings._replace(offline=True))
    return (_outline(offline) if job.kind == "inventory" else _rehearse(offline))._replace(job=job)


@contextmanager
def private_venue(job: Job, seeded: bool = False) -> Iterator[Venue]:
    """A fake cluster that nobody else sees, and no requests. Raises ApplierError where the seeds cannot be read."""
    settings = job.settings
    # Without the cache too, so that every xdist worker lists the same tests.
    fetcher = Fetcher(job.project, settings.url_map, offline=True, replay_dir=settings.replay)
    with closing(ClusterProvider("fake", settle=settings.settle).fresh()) as cluster:
        cluster.backend.extend(extensions_for(job, fetcher))
        seeds = plant_seeds(cluster, job.project, settings, fetcher) if seeded else []
        yield Venue(cluster.backend, cluster.default_namespace, fetcher, Secrets(), seeds)


def _outline(job: Job) -> Plan:
    """An applier inventory's items can be listed without being applied."""

    def walk(native_uses: Mapping[str, int]) -> Stage:
        with private_venue(job) as venue:
            stage = Stage(job, venue, native_uses, applies_items=False)
            stage.perform()
        return stage

    # The first walk takes each task for one that comes before a use of the role.
    stage = walk(defaultdict(lambda: sys.maxsize))
    uses = stage.world.tests.uses_so_far
    if stage.world.tests.awaits_native_role:
        stage = walk(uses)
    return Plan(job, stage.ledger.tests(), uses)


def _rehearse(job: Job) -> Plan:
    """Which tasks a run reaches shows only by running it."""
    is_final = job.settings.cluster == "fake" and not job.settings.record
    job.project.wanted_network = False
    with ExitStack() as stack:
        try:
            venue = stack.enter_context(private_venue(job, seeded=True))
        except ApplierError:
            venue, is_final = stack.enter_context(private_venue(job)), False  # executing reports it
        performance = Stage(job, venue).perform()
    is_final = is_final and not job.project.wanted_network
    return Plan(
        job,
        performance.ledger.tests(),
        None,
        performance if is_final else None,
        performance if job.settings.explore else None,
    )
