"""One task that is not an include: its condition, loop, module and verdict."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pytest_applier.playbook.call import Call
from pytest_applier.playbook.keyword_values import needs_conversion, require_convertible
from pytest_applier.playbook.loops import counted, loop_turns
from pytest_applier.playbook.modules.module import load
from pytest_applier.playbook.outcome import Outcome, any_changed
from pytest_applier.playbook.scopes import Scope
from pytest_applier.playbook.syntax import listed
from pytest_applier.playbook.values import traced
from pytest_applier.values.findings import ApplierError, Finding, Reason, error, unverified
from pytest_applier.values.kinds import is_template
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import unknown
from pytest_applier.values.variables import Level

_SKIPPED = {"changed": False, "skipped": True, "skip_reason": "Conditional result was False"}


def execute(call: Call) -> tuple[Outcome, Scope]:
    """What the task did, and the scope in which it ran, which may hold more doubt than that of the call."""
    return _looped(call) if call.task.loop_keyword else _attempt(call)


def result_of(call: Call, outcome: Outcome, turn: dict[str, Traced] | None = None) -> Traced:
    if outcome.unknown:
        return outcome.unknown
    return traced({**outcome.fields, **(turn or {})}, call.location, f"result of `{call.task.module}`")


def _skipped(call: Call, **fields: Any) -> Outcome:
    return Outcome({**_SKIPPED, **fields, **({"failed": False} if call.ansible.uniform_results else {})})


def _broken(call: Call, failure: ApplierError) -> Outcome:
    """The outcome of a task that could not be carried out."""
    if call.module.may_write(call.task):
        call.note_write()
    outcome = Outcome({"failed": True, "changed": False, "msg": _wording(call)}, failure.finding)
    return _excused(call, outcome, failure.evidence)


def _excused(call: Call, outcome: Outcome, evidence: Traced | None) -> Outcome:
    excuse = outcome.failure and call.excuse(outcome.failure, evidence)
    if not excuse or not outcome.failure:
        return outcome
    if call.task.module == "include_vars":
        call.lose_sight(excuse)
    if _is_worth_reporting(call, outcome.failure, excuse):
        call.report(excuse)
    return Outcome(unknown=unknown(excuse))


def _is_worth_reporting(call: Call, failure: Finding, excuse: Finding) -> bool:
    """Where it is not, the task's result is unknown, and whatever reads that gives the reason."""
    if call.writes:
        return True
    if excuse.reason is Reason.IF_REACHED or call.scope.guarded or call.flag("ignore_errors"):
        return bool(call.scope.step) and excuse.reason is not Reason.IF_REACHED
    return bool(call.scope.step) or call.task.module == "include_vars" or failure.reason is Reason.DELIBERATE_STOP


def _wording(call: Call) -> Traced:
    return unknown(unverified("the wording of Ansible's own error message is unknown", call.location, call.remedy()))


def _attempt(call: Call) -> tuple[Outcome, Scope]:
    try:
        scope = call.assuming(call.scope.conditions)
        if scope is None:
            return _skipped(call), call.scope
        call = call.with_scope(scope)
        call.host.tasks_started += 1
        if call.module.writes is True:
            call.note_write()
        call.environment()
        _require_typed_keywords(call)
        if delegate := scope.inherited.get("delegate_to"):
            call.evaluate(delegate)
        outcome = _judged(call, load(call.module.handler)(call))
        return _excused(call, outcome, outcome.evidence), scope
    except ApplierError as failure:
        return _broken(call, failure), call.scope


def _require_typed_keywords(call: Call) -> None:
    for keyword, raw in call.task.keywords.items():
        if needs_conversion(keyword, raw):
            require_convertible(keyword, call.evaluate(raw).value, raw.location, call.ansible)
    # An inherited template is left alone: an input that it lacks would cost every task under it its verdict.
    for keyword, raw in call.scope.inherited.items():
        if needs_conversion(keyword, raw) and not is_template(raw.value):
            require_convertible(keyword, raw.value, raw.location, call.ansible)


def _judged(call: Call, outcome: Outcome) -> Outcome:
    """Applies `changed_when`, `failed_when` and `until`."""
    outcome = _judged_once(call, outcome)
    conditions = listed(call.task.keywords.get("until"))
    if not conditions or outcome.fields.get("skipped"):
        return outcome
    return _retried(call, outcome._replace(fields={**outcome.fields, "attempts": 1}), conditions)


def _judged_once(call: Call, outcome: Outcome) -> Outcome:
    if not outcome.unknown:
        outcome = outcome._replace(fields={"changed": False, "failed": bool(outcome.failure), **outcome.fields})
    keywords = call.task.keywords
    if outcome.fields.get("skipped"):
        return outcome
    if conditions := listed(keywords.get("changed_when")):
        outcome = outcome._replace(fields={**outcome.fields, "changed": _after(call, outcome).holds(conditions)})
    if conditions := listed(keywords.get("failed_when")):
        outcome = _failed_when(call, outcome, conditions)
    return outcome


def _failed_when(call: Call, outcome: Outcome, conditions: list[Traced]) -> Outcome:
    after = _after(call, outcome)
    verdict = after.verdict(conditions)
    if not isinstance(verdict.value, bool):
        if outcome.failure and call.writes:
            message = f"{outcome.failure.message}; cannot tell whether `failed_when` expects that"
            call.report(unverified(message, outcome.failure.location, outcome.failure.help))
        return Outcome(facts=outcome.facts, unknown=verdict)
    fields = {**outcome.fields, "failed": verdict.value, "failed_when_result": verdict.value}
    if not verdict.value or outcome.failure:
        return outcome._replace(fields=fields, failure=outcome.failure if verdict.value else None)
    stop = error("bad-item", "the task fails, since its `failed_when` is true", conditions[0].location)
    return outcome._replace(fields=fields, failure=stop._replace(reason=Reason.DELIBERATE_STOP), evidence=verdict)


def _retried(call: Call, outcome: Outcome, conditions: list[Traced]) -> Outcome:
    """A wait is taken to succeed."""

    def is_over(tried: Outcome) -> bool | Traced:
        return _after(call, tried).holds(conditions)

    def try_again() -> Outcome:
        tried = _judged_once(call, load(call.module.handler)(call))
        return tried._replace(fields={**tried.fields, "attempts": 1})

    try:
        done = is_over(outcome)
    except ApplierError as failure:
        # Such as `resources[0]`, of an object that a controller will have made by then.
        if not outcome.live or failure.finding.reason is not Reason.UNDEFINED_MEMBER:
            raise
        done = False
    if done is True or (call.writes and (outcome.failure or outcome.unknown)):
        return outcome
    if not call.writes and (outcome.live or outcome.unknown):
        with suppress(ApplierError):
            if awaited := call.world.cluster.awaited(try_again, lambda tried: is_over(tried) is not False):
                return awaited
    if outcome.unknown:
        return outcome
    if isinstance(done, Traced):
        return outcome if call.writes else Outcome(facts=outcome.facts, unknown=done)
    if outcome.live:
        message = "this task waits for the cluster to change, so its result is unknown"
        help = f"seed the object as it ends up, with `--applier-seed`, or {call.remedy()}"
        return Outcome(unknown=unknown(unverified(message, call.location, help)))
    retries = call.evaluate(call.task.keywords.get("retries") or Traced(3))
    never = error("bad-item", "the task's `until` can never hold", conditions[0].location)
    return outcome._replace(fields={**outcome.fields, "failed": True, "attempts": retries}, failure=never)


def _after(call: Call, outcome: Outcome) -> Call:
    return call.with_scope(_seeing(call, call.scope, outcome))


def _seeing(call: Call, scope: Scope, outcome: Outcome) -> Scope:
    """A scope in which the task's own result and facts can be read before they are kept."""
    names = dict(outcome.facts)
    if call.task.register:
        names[call.task.register] = result_of(call, outcome)
    return scope.defining(Level.MAGIC, {name: scope.given_facts.get(name, value) for name, value in names.items()})


def _looped(call: Call) -> tuple[Outcome, Scope]:
    try:
        turns = loop_turns(call)
    except ApplierError as failure:
        if not excused_by_condition(call, failure.finding):
            return _broken(call, failure), call.scope
        _warn_of_lost_members(call, failure.finding)
        return _skipped(call), call.scope
    if not turns:
        return _skipped(call, skipped_reason="No items in the list", results=[]), call.scope
    scope = call.scope
    control = call.task.keywords.get("loop_control") or Traced(None)
    facts: dict[str, Traced] = {}
    done: list[tuple[Outcome, dict[str, Traced]]] = []
    for turn in counted(call, turns):
        so_far = _seeing(call, scope.defining(Level.MAGIC, dict(facts)), done[-1][0]) if done else scope
        this = call.with_scope(call.doubting(so_far.defining(Level.MAGIC, turn.variables), turn.doubt))
        call.handled.clear()
        outcome, turn_scope = _attempt(this)
        if turn_scope.doubt and turn_scope.assumed != call.scope.assumed:
            outcome = _of_doubtful_turn(outcome, turn_scope.doubt)
        facts.update((name, scope.given_facts.get(name, value)) for name, value in outcome.facts.items())
        if done:
            # A fact that grows would otherwise be kept at every size.
            done[-1] = done[-1][0]._replace(facts={}, fields=_kept(call, done[-1][0].fields)), done[-1][1]
        done.append((outcome, turn.variables))
        stops = listed(control.get("break_when"))
        try:
            if call.ansible.classic_loops and (label := control.get("label")):
                this.evaluate(label)
            stop = bool(stops) and _after(this, outcome).holds(stops)
        except ApplierError as failure:
            return _broken(call, failure), call.scope
        if stop is True:
            break
        if isinstance(stop, Traced):
            scope = call.doubting(scope, stop)
    doubt = next((turn.doubt for turn in turns if turn.doubt), None)
    return _gathered(call, done, doubt)._replace(facts=facts), call.scope


def _kept(call: Call, fields: Mapping[str, Any]) -> Mapping[str, Any]:
    return fields if call.task.register else {name: fields[name] for name in ("changed", "skipped") if name in fields}


def _of_doubtful_turn(outcome: Outcome, doubt: Traced) -> Outcome:
    """One turn may run and another not, so what the loop leaves is unknown under any assumption."""
    facts = {name: doubt.becomes(doubt.value, location=fact.location) for name, fact in outcome.facts.items()}
    return outcome._replace(facts=facts, unknown=doubt)


def excused_by_condition(call: Call, finding: Finding) -> bool:
    """A loop over an undefined name is no fault where the task's condition skips it, or may."""
    try:
        return finding.code == "undefined-variable" and call.holds(call.scope.conditions) is not True
    except ApplierError:
        return False


def _warn_of_lost_members(call: Call, undefined: Finding) -> None:
    """`when: item is defined` was meant to leave out one member, and Ansible skips them all."""
    members, conditions = call.task.keywords[call.task.loop_keyword], listed(call.task.keywords.get("when"))
    tests_the_item = any(re.search(r"\bitem\b", str(condition.value)) for condition in conditions)
    others = [one for one in call.scope.conditions if not re.search(r"\bitem\b", str(one.value))]
    if tests_the_item and len(listed(members)) > 1 and call.holds(others) is True:
        message = f"{undefined.message}, so the whole loop is skipped, with its other members"
        help = "give that member `| default(none)`, and test `item is not none`"
        call.report(undefined._replace(severity="warning", message=message, help=help, reason=None))


def _gathered(call: Call, done: list[tuple[Outcome, dict[str, Traced]]], doubt: Traced | None) -> Outcome:
    outcomes = [outcome for outcome, _ in done]
    failures = [outcome.failure for outcome in outcomes if outcome.failure]
    failure, others = next(iter(failures), None), tuple(failures[1:])
    doubt = doubt or next((outcome.unknown for outcome in outcomes if outcome.unknown), None)
    if doubt:
        return Outcome(failure=failure, unknown=doubt, other_failures=others)
    skipped = all(outcome.fields.get("skipped") for outcome in outcomes) and call.ansible.loops_report_skipped
    fields: dict[str, Any] = {
        "results": [result_of(call, outcome, turn) for outcome, turn in done] if call.task.register else [],
        "changed": any_changed(outcome.fields.get("changed") for outcome in outcomes),
        "msg": "All items skipped" if skipped else "All items completed",
    }
    if failure and call.ansible.loops_report_skipped:
        fields["msg"] = "One or more items failed"
    if skipped or (call.ansible.loops_report_skipped and not call.ansible.uniform_results):
        fields["skipped"] = skipped
    if failure or call.ansible.uniform_results:
        fields["failed"] = bool(failure)
    return Outcome(fields, failure, other_failures=others)
