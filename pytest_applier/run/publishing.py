"""From what a run left behind to what its user gets: the results, and the files that were asked for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from pytest_applier.checks.coverage import Coverage
from pytest_applier.checks.ledger import Check
from pytest_applier.checks.masking import Masker
from pytest_applier.checks.results import Publisher, Result
from pytest_applier.checks.secrets import Secrets
from pytest_applier.checks.timeline import Timeline
from pytest_applier.checks.verdicts import does_not_load
from pytest_applier.records import NamedTuple
from pytest_applier.run.crashes import crash_finding
from pytest_applier.run.job import Job
from pytest_applier.run.plan import Plan, make_plan
from pytest_applier.values.findings import ApplierError, Finding, Location, Reason, unverified

if TYPE_CHECKING:
    from pytest_applier.checks.baseline import Baseline


class Applied(NamedTuple):
    """One job after its run, before anything is masked."""

    checks: list[Check]
    assumed_namespaces: Mapping[str, list[str]] = {}  # by test
    timelines: Sequence[Timeline] = ()
    # Each writes a file, or raises ApplierError.
    outputs: Sequence[Callable[[], None]] = ()
    coverage: Coverage = Coverage()
    started: bool = True


class Execution(NamedTuple):
    results: list[Result]
    # For the assertions of a user's own tests.
    checks: list[Check]
    timelines: Sequence[Timeline]
    publisher: Publisher
    coverage: Coverage = Coverage()
    remarks: Sequence[str] = ()  # for the summary


def plan_or_crash(job: Job) -> Plan:
    try:
        return make_plan(job)
    except Exception as crash:
        if not job.invoker.survives_crashes:
            raise
        fault = crash_finding(crash, job.directory)
        return Plan(job._replace(faults=(fault,)), [_own_test(job, "inventory", [fault])])


def load_failures(plan: Plan) -> list[Finding]:
    """What keeps a target from being run at all."""
    if any(check.kind != "inventory" for check in plan.checks):
        return []
    return [fault for fault in plan.job.faults if fault.severity == "error"]


def not_set_up(plan: Plan, cause: Finding) -> Applied:
    """The cluster or its seeds failed. The first test says why, and the others are not blamed."""
    checks = _emptied(plan.checks)
    for check in checks[:1]:
        check.add([_inexcusable(cause)])
    for check in checks[1:]:
        check.add([unverified("the cluster could not be made ready")])
    return Applied(checks, started=False)


def crashed(plan: Plan, crash: Exception) -> Applied:
    checks, finding = _emptied(plan.checks), crash_finding(crash, plan.job.directory)
    for check in checks:
        check.add([finding])
    return Applied(checks, started=False)


def publish(plan: Plan, applied: Applied, masker: Masker, baseline: Baseline | None) -> Execution:
    try:
        execution = _results(plan, applied, masker, baseline)
        return _with_outputs(plan.job, applied, execution) if applied.started and not load_failures(plan) else execution
    except Exception as crash:
        if not plan.job.invoker.survives_crashes:
            raise
        return _results(plan, crashed(plan, crash), masker, None)


def with_unwritten_output(job: Job, execution: Execution, name: str, cause: Finding) -> Execution:
    """The tests keep their own findings, and one more result says what could not be written."""
    check = _own_test(job, name, [_inexcusable(cause)])
    result = execution.publisher.result(check, job.settings)._replace(is_test=False)
    return execution._replace(results=[*execution.results, result], checks=[*execution.checks, check])


def publish_unselected(plan: Plan, baseline: Baseline | None) -> list[Result]:
    """What planning found in a target that is not run, since none of its tests is selected."""
    fatal = load_failures(plan)
    broken = [check for check in plan.checks if any(does_not_load(one) or one in fatal for one in check.findings)]
    return _results(
        plan, Applied(broken), Masker(plan.rehearsal.secrets if plan.rehearsal else Secrets()), baseline
    ).results


def _results(plan: Plan, applied: Applied, masker: Masker, baseline: Baseline | None) -> Execution:
    job, fatal = plan.job, load_failures(plan)
    publisher = Publisher(job.project, masker)
    results = [
        publisher.result(check, job.settings, applied.assumed_namespaces.get(check.id, ()), fatal)
        for check in applied.checks
    ]
    planned = {check.id for check in plan.checks}
    results = [result if result.item.id in planned else result._replace(is_test=False) for result in results]
    if baseline is not None:
        from pytest_applier.checks.baseline import accept

        results = [accept(result, baseline) for result in results]
    return Execution(results, applied.checks, applied.timelines, publisher, applied.coverage)


def _with_outputs(job: Job, applied: Applied, execution: Execution) -> Execution:
    try:
        for write in applied.outputs:
            write()
        if job.settings.render:
            from pytest_applier.report.manifests import write_manifests

            marks = write_manifests(job.settings.render, job.title(), applied.checks, execution.publisher)
            return execution._replace(remarks=[f"rendered {mark}" for mark in marks])
    except ApplierError as failure:
        return with_unwritten_output(job, execution, "output", failure.finding)
    return execution


def _inexcusable(cause: Finding) -> Finding:
    code = "bad-source" if cause.code == "not-verified" else cause.code
    return cause._replace(severity="error", code=code, reason=Reason.NOT_STARTED)


def _own_test(job: Job, name: str, findings: Iterable[Finding]) -> Check:
    path = "::".join(filter(None, (job.name, job.part, name)))
    check = Check(path + job.id_suffix(), path + job.id_suffix(False), "inventory", Location(job.directory))
    check.add(findings)
    return check


def _emptied(planned: Iterable[Check]) -> list[Check]:
    return [Check(check.id, check.row, check.kind, check.location) for check in planned]
