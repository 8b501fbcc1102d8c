"""One task that is not an include: its condition, loop, module, verdict and what it leaves behind."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pytest_applier.playbook.call import Call
from pytest_applier.playbook.loops import loop_turns
from pytest_applier.playbook.modules.module import load
from pytest_applier.playbook.modules.table import MODULES, NOT_MODELLED
from pytest_applier.playbook.outcome import Outcome, placed
from pytest_applier.playbook.step import Scope, TaskFailure
from pytest_applier.playbook.syntax import listed
from pytest_applier.playbook.values import traced
from pytest_applier.values.findings import ApplierError, Finding, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import unknown
from pytest_applier.values.variables import Level

_SKIPPED = {"changed": False, "skipped": True, "skip_reason": "Conditional result was False"}


def execute(call: Call) -> Traced | None:
    """Raises TaskFailure if the task fails. Returns an unknown if it cannot be told whether it does."""
    outcome = _looped(call) if call.task.loop_keyword else _attempt(call)
    if not outcome.failure:
        _keep_facts(call, outcome.facts)
    if call.task.register:
        call.step.define(call.scope, call.task.register, _result(call, outcome), call.location)
    if not (outcome.failure or outcome.unknown) or call.flag("ignore_errors"):
        return None
    if outcome.failure:
        finding = placed(outcome.failure, call.location)
        raise TaskFailure(finding._replace(trail=()) if call.flag("no_log") else finding)
    never_fails = [condition.value for condition in listed(call.task.keywords.get("failed_when"))] == [False]
    return None if never_fails or call.task.module in ("set_fact", "debug") else outcome.unknown


def _keep_facts(call: Call, facts: Mapping[str, Traced]) -> None:
    included = call.task.module == "include_vars"
    delegate = call.scope.inherited.get("delegate_to")
    if facts and delegate and call.flag("delegate_facts"):
        other = call.scope.evaluator.variables.hostvars.get(str(call.scope.evaluator.evaluate_partly(delegate).value))
        if other is None or other.state is not call.step.state:
            if other is not None:
                other.state.facts.update(facts)
            return
    hidden = bool(facts) and call.flag("no_log")
    for name, value in facts.items():
        if hidden:
            call.world.secrets.add(value)
        else:
            call.world.secrets.add_derived(value)
        place = value.location if value.note.startswith("set_fact") else None
        call.step.define(call.scope, name, value, place or call.location, included)


def _result(call: Call, outcome: Outcome, turn: Mapping[str, Traced] = {}) -> Traced:
    if outcome.unknown:
        return outcome.unknown
    return traced({**outcome.fields, **turn}, call.location, f"result of `{call.task.module}`")


def _skipped(call: Call, **fields: Any) -> Outcome:
    return Outcome({**_SKIPPED, **fields, **({"failed": False} if call.ansible.uniform_results else {})})


def _broken(call: Call, finding: Finding) -> Outcome:
    """The outcome of a task that could not be carried out."""
    excuse = call.excuse(finding)
    if excuse:
        call.step.report(placed(excuse, call.location))
    if call.task.module == "include_vars" and (excuse or call.scope.doubt):
        call.step.lose_sight(excuse or unverified(finding.message, call.location))
    if excuse or call.scope.doubt:
        return Outcome(unknown=unknown(excuse) if excuse else call.scope.doubt)
    return Outcome({"failed": True, "changed": False, "msg": _wording(call)}, finding)


def _wording(call: Call) -> Traced:
    return unknown(unverified("the wording of Ansible's own error message is unknown", call.location, call.remedy()))


def _attempt(call: Call) -> Outcome:
    try:
        runs = call.holds(call.scope.conditions)
        if runs is False:
            return _skipped(call)
        if isinstance(runs, Traced):
            call = Call(call.step, call.task, call.scope._replace(doubt=call.scope.doubt or runs))
        call.step.tasks_started += 1
        call.environment()
        outcome = load(MODULES.get(call.module_name, NOT_MODELLED).handler)(call)
        return _in_doubt(call, outcome) if call.scope.doubt else _judged(call, outcome)
    except ApplierError as failure:
        return _broken(call, failure.finding)


def _in_doubt(call: Call, outcome: Outcome) -> Outcome:
    """The task may not run, so what it sets is unknown, unless that is what the fact holds already."""
    doubt = call.doubted()
    facts = {}
    for name, value in outcome.facts.items():
        earlier = call.step.state.facts.get(name)
        same = earlier is not None and type(earlier.value) is type(value.value) and earlier.value == value.value
        facts[name] = value if same else Traced(doubt.value, value.location, sources=(doubt,), unsafe=True)
    return Outcome(facts=facts, unknown=doubt)


def _judged(call: Call, outcome: Outcome) -> Outcome:
    """Applies `changed_when`, `failed_when` and `until`."""
    if not outcome.unknown:
        outcome = outcome._replace(fields={"changed": False, "failed": bool(outcome.failure), **outcome.fields})
    keywords = call.task.keywords
    if outcome.fields.get("skipped"):
        return outcome
    if conditions := listed(keywords.get("changed_when")):
        outcome = outcome._replace(fields={**outcome.fields, "changed": _after(call, outcome).holds(conditions)})
    if conditions := listed(keywords.get("failed_when")):
        failed = _after(call, outcome).holds(conditions)
        if isinstance(failed, Traced):
            return Outcome(facts=outcome.facts, unknown=failed)
        failure = outcome.failure or error("bad-item", "the task's `failed_when` holds", conditions[0].location)
        fields = {**outcome.fields, "failed": failed, "failed_when_result": failed}
        outcome = outcome._replace(fields=fields, failure=failure if failed else None)
    if conditions := listed(keywords.get("until")):
        return _retried(call, outcome._replace(fields={**outcome.fields, "attempts": 1}), conditions)
    return outcome


def _retried(call: Call, outcome: Outcome, conditions: list[Traced]) -> Outcome:
    done = _after(call, outcome).holds(conditions)
    if done is True or outcome.unknown:
        return outcome
    if isinstance(done, Traced):
        return Outcome(facts=outcome.facts, unknown=done)
    if outcome.live:
        message = "this task waits for the cluster to change, so its result is unknown"
        help = f"seed the object as it ends up, with `--applier-seed`, or {call.remedy()}"
        return Outcome(unknown=unknown(unverified(message, call.location, help)))
    retries = call.evaluate(call.task.keywords.get("retries") or Traced(3))
    failure = error("bad-item", "the task's `until` can never hold", conditions[0].location)
    return outcome._replace(fields={**outcome.fields, "failed": True, "attempts": retries}, failure=failure)


def _after(call: Call, outcome: Outcome) -> Call:
    return Call(call.step, call.task, _seeing(call, call.scope, outcome))


def _seeing(call: Call, scope: Scope, outcome: Outcome) -> Scope:
    """A scope in which the task's own result and facts can be read before they are kept."""
    names = dict(outcome.facts)
    if call.task.register:
        names[call.task.register] = _result(call, outcome)
    return scope.defining(Level.MAGIC, {name: scope.stand_ins.get(name, value) for name, value in names.items()})


def _looped(call: Call) -> Outcome:
    try:
        turns = loop_turns(call)
    except ApplierError as failure:
        return _skipped(call) if excused_by_condition(call, failure.finding) else _broken(call, failure.finding)
    if not turns:
        return _skipped(call, skipped_reason="No items in the list", results=[])
    scope = call.scope
    control = call.task.keywords.get("loop_control") or Traced(None)
    facts: dict[str, Traced] = {}
    done: list[tuple[Outcome, dict[str, Traced]]] = []
    for turn in turns:
        call.step.count(scope, call.location, 0)
        so_far = _seeing(call, scope.defining(Level.MAGIC, dict(facts)), done[-1][0]) if done else scope
        this = Call(
            call.step, call.task, so_far.defining(Level.MAGIC, turn.variables)._replace(doubt=scope.doubt or turn.doubt)
        )
        outcome = _attempt(this)
        facts.update((name, scope.stand_ins.get(name, value)) for name, value in outcome.facts.items())
        done.append((outcome, turn.variables))
        stops = listed(control.get("break_when"))
        try:
            if call.ansible.classic_loops and (label := control.get("label")):
                this.evaluate(label)
            stop = bool(stops) and _after(this, outcome).holds(stops)
        except ApplierError as failure:
            return _broken(call, failure.finding)
        if stop is True:
            break
        if isinstance(stop, Traced):
            scope = scope._replace(doubt=scope.doubt or stop)
    doubt = scope.doubt or next((turn.doubt for turn in turns if turn.doubt), None)
    return _gathered(call, done, doubt)._replace(facts=facts)


def excused_by_condition(call: Call, finding: Finding) -> bool:
    """A loop over an undefined name is no fault where the task's condition skips it, or may."""
    try:
        return finding.code == "undefined-variable" and call.holds(call.scope.conditions) is not True
    except ApplierError:
        return False


def _gathered(call: Call, done: list[tuple[Outcome, dict[str, Traced]]], doubt: Traced | None) -> Outcome:
    outcomes = [outcome for outcome, _ in done]
    failure = next((outcome.failure for outcome in outcomes if outcome.failure), None)
    doubt = doubt or next((outcome.unknown for outcome in outcomes if outcome.unknown), None)
    if doubt:
        return Outcome(failure=failure, unknown=doubt)
    changes = [outcome.fields.get("changed") for outcome in outcomes]
    skipped = all(outcome.fields.get("skipped") for outcome in outcomes) and call.ansible.loops_report_skipped
    fields: dict[str, Any] = {
        "results": [_result(call, outcome, turn) for outcome, turn in done] if call.task.register else [],
        "changed": True in changes or next((change for change in changes if isinstance(change, Traced)), False),
        "msg": "All items skipped" if skipped else "All items completed",
    }
    if failure and call.ansible.loops_report_skipped:
        fields["msg"] = "One or more items failed"
    if skipped or (call.ansible.loops_report_skipped and not call.ansible.uniform_results):
        fields["skipped"] = skipped
    if failure or call.ansible.uniform_results:
        fields["failed"] = bool(failure)
    return Outcome(fields, failure)
