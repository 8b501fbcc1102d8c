"""Runs a step to its end, on one host."""

from __future__ import annotations

from contextlib import suppress

from pytest_applier.playbook.call import Call
from pytest_applier.playbook.failures import HostEnded, TaskFailure
from pytest_applier.playbook.role_runs import RoleUse, run_role
from pytest_applier.playbook.runner import Runner
from pytest_applier.playbook.scopes import Scope
from pytest_applier.playbook.steps import Step
from pytest_applier.playbook.survey import Survey
from pytest_applier.playbook.syntax import Task
from pytest_applier.values.findings import Location, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import first_unknown, has_unknown, reasons, unknown


def run_step(runner: Runner, step: Step, name: Traced, scope: Scope) -> None:
    """As `include_role` with that name, which is already evaluated. Never raises."""
    host = runner.host
    # The native role has judged the conditions, and any failure of a step is reported.
    scope = scope._replace(step=step, conditions=(), guarded=False, included=True, role=None, depth=0, inherited={})
    call = Call(host, Task("include_role", name.location or Location(""), {}), scope)
    if has_unknown(name.value):
        cause, what = first_unknown(name), "cannot tell which role this step runs"
        call.report_unverified(what, cause)
        host.lose_sight(unverified(f"{what}: {reasons(cause)[0].message}", name.location))
        step.readable = False
        return
    try:
        with suppress(HostEnded):
            for _ in run_role(runner, RoleUse(name, str(name.value)), scope, call):
                pass
    except TaskFailure as failure:
        _give_up(runner, step, failure)
    except RecursionError:
        too_deep = error("bad-item", "these tasks and their variables are nested too deeply to check", name.location)
        step.check.add([too_deep])
        host.lose_sight(too_deep)


def _give_up(runner: Runner, step: Step, failure: TaskFailure) -> None:
    """What the tasks after a failure would have set is unknown, so that nothing is blamed a second time."""
    step.check.add([failure.finding])
    survey = Survey(runner.library)
    for nodes, role in failure.left_out:
        survey.add_tasks(nodes, role)
    given = {name for facts in runner.world.step_facts.values() for name in facts}
    for name, location in survey.names.items():
        if name not in given or name not in runner.host.state.facts:
            runner.host.state.facts[name] = unknown(failure.finding)
        step.facts_set[name] = location
    if not survey.complete:
        runner.host.lose_sight(failure.finding)
