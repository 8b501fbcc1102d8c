"""Runs the targets on edited texts, in memory and on a private fake cluster."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from enum import Enum
from typing import NamedTuple

from pytest_applier.checks.ledger import Check
from pytest_applier.checks.writes import Write
from pytest_applier.cluster.provider import ClusterProvider
from pytest_applier.fixes.edits import Draft, FileText, to_bytes
from pytest_applier.fixes.files import OwnFiles
from pytest_applier.project import Overlay
from pytest_applier.run.execute import execute
from pytest_applier.run.job import Job, prepare_jobs
from pytest_applier.run.publishing import Execution, plan_or_crash
from pytest_applier.sources.fetch import Fetcher
from pytest_applier.values.findings import Finding, Location

Drafts = Mapping[str, Draft]  # by real path
Place = tuple[str, int]  # a file, and an offset in its text before any edit


class TestKey(NamedTuple):
    """Unlike an id, it stays when a task's module is renamed."""

    subject: int
    job: str
    place: Place
    position: int  # among the tests at that place


class FindingKey(NamedTuple):
    """The same before and after an edit of anything else."""

    test: TestKey
    code: str
    severity: str
    reason: Enum | None
    subject: str
    place: Place


class Test(NamedTuple):
    job: Job
    check: Check
    findings: list[tuple[FindingKey, Finding]]
    writes: list[tuple[Write, list[FindingKey]]]
    origins: dict[FindingKey, Place]  # where the value of each finding with a trail was typed
    # Its toolchain was not asked for. It only shows what the files did on an earlier release.
    is_witness: bool


class Subject(NamedTuple):
    """A target with its settings, on all its toolchains."""

    job: Job
    witness: str = ""  # the earlier release of Ansible that it runs on, if it was not asked for


class SubjectRun(NamedTuple):
    tests: dict[TestKey, Test]
    executions: list[tuple[Job, Execution]]
    files_read: set[str]


class TrialState(NamedTuple):
    drafts: Drafts
    runs: Sequence[SubjectRun]  # one for each subject

    def tests(self) -> Iterator[tuple[TestKey, Test]]:
        return (pair for run in self.runs for pair in run.tests.items())


class Trials:
    def __init__(self, jobs: Sequence[Job]) -> None:
        self.files = OwnFiles(jobs)
        self._subjects = list(
            {
                (job.directory, job.profile, job.kind, job.settings.input, job.settings.toolchain): Subject(job)
                for job in jobs
            }.values()
        )
        self._fetchers: dict[str, Fetcher] = {}

    def start(self) -> TrialState:
        return TrialState({}, [self._run(number, {}) for number in range(len(self._subjects))])

    def rerun(self, state: TrialState, drafts: Drafts) -> TrialState:
        """Only the targets that read a changed file run again."""
        changed = {path for path, draft in drafts.items() if draft is not state.drafts.get(path)}
        runs = [self._run(number, drafts) if changed & run.files_read else run for number, run in enumerate(state.runs)]
        return TrialState(drafts, runs)

    def with_witness(self, state: TrialState, subject: int, release: str) -> TrialState:
        """Also runs a target on an earlier Ansible from now on, unless it does already."""
        if release in self.releases_run(state, subject):
            return state
        job = self._subjects[subject].job
        asked = "".join(job.settings.toolchain[:1]).split(",")
        kept = [part for part in asked if part.strip().startswith(("role=", "platform="))]
        settings = job.settings._replace(toolchain=(",".join([*kept, f"ansible={release}"]),))
        self._subjects.append(Subject(job._replace(settings=settings), release))
        return state._replace(runs=[*state.runs, self._run(len(state.runs), state.drafts)])

    def releases_run(self, state: TrialState, subject: int) -> set[str]:
        """Those of Ansible on which that subject's target runs."""
        name = self._subjects[subject].job.name
        same = (run for one, run in zip(self._subjects, state.runs, strict=True) if one.job.name == name)
        return {ran.toolchain.ansible.release for run in same for ran, _ in run.executions}

    def text(self, file: str, drafts: Drafts) -> FileText | None:
        draft = drafts.get(self.files.real_path(file))
        return draft.text if draft else self.files.text(file)

    def _run(self, number: int, drafts: Drafts) -> SubjectRun:
        job, witness = self._subjects[number]
        overlay = Overlay({path: to_bytes(draft.text.content) for path, draft in drafts.items()})
        settings = job.settings._replace(
            cluster="fake", allow_writes=False, record=None, render=None, export=None, fix=True
        )
        jobs = prepare_jobs(job.directory, settings, job.invoker._replace(overlay=overlay), job.profile, job.kind)
        plans = [plan_or_crash(one) for one in jobs]
        executions = execute(
            plans,
            lambda _: closing(ClusterProvider("fake", settle=settings.settle).fresh()),
            kept_fetchers=self._fetchers,
        )
        ran = list(zip(jobs, executions, strict=True))
        tests: dict[TestKey, Test] = {}
        seen: Counter[tuple[str, Place]] = Counter()
        for one, execution in ran:
            for check in execution.checks:
                where = one.title(), self._place(check.location, drafts)
                seen[where] += 1
                key = TestKey(number, *where, seen[where])
                findings = [(self._key(key, finding, drafts), finding) for finding in check.findings]
                writes = [(write, [self._key(key, own, drafts) for own in write.findings]) for write in check.writes]
                origins = {own: self._place(found.trail[0].location, drafts) for own, found in findings if found.trail}
                tests[key] = Test(one, check, findings, writes, origins, bool(witness))
        return SubjectRun(tests, ran, overlay.consulted)

    def _key(self, test: TestKey, finding: Finding, drafts: Drafts) -> FindingKey:
        subject = finding.variable or finding.wanted
        place = self._place(finding.location, drafts)
        return FindingKey(test, finding.code, finding.severity, finding.reason, subject, place)

    def _place(self, location: Location | None, drafts: Drafts) -> Place:
        if location is None:
            return "", 0
        path, text = self.files.real_path(location.file), self.text(location.file, drafts)
        if text is None:  # it is never edited, so any number that tells its places apart will do
            return path, location.line * 2**20 + location.column
        offset = text.offset(location.line, location.column)
        return path, drafts[path].original_offset(offset) if path in drafts else offset
