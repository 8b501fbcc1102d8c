"""What a task leaves behind: facts, notifications, and the consequences of a failure."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from pytest_applier.checks.task_timeline import Setter
from pytest_applier.playbook.call import Call
from pytest_applier.playbook.execution import execute, result_of
from pytest_applier.playbook.failures import Stopped, TaskFailure
from pytest_applier.playbook.hosts import Definition
from pytest_applier.playbook.outcome import Outcome, placed
from pytest_applier.playbook.scopes import Scope
from pytest_applier.playbook.survey import Survey
from pytest_applier.playbook.syntax import listed
from pytest_applier.values.findings import ApplierError, Finding, Reason, error, nearest
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, unknown

_FOR_ALL_HOSTS = ("add_host", "pause")


def run_task(call: Call) -> Traced | None:
    """Raises TaskFailure where a failure unwinds. Returns an unknown if it cannot be told whether the task fails."""
    batch = call.host.batch
    once = not call.scope.step and (call.task.module in _FOR_ALL_HOSTS or call.flag("run_once"))
    if once and not batch.is_first_at(call.scope.position):
        return None
    call.begin()
    outcome, scope = execute(call)
    definitions = _definitions(call, outcome)
    _note_order(call, scope, definitions)
    for host in batch.members if once else [call.host]:
        for definition in definitions:
            host.define(scope, definition)
    if outcome.failure:
        _failed(call, outcome.failure, outcome.other_failures)
        return None
    _notify(call.with_scope(scope), outcome)
    never_fails = [condition.value for condition in listed(call.task.keywords.get("failed_when"))] == [False]
    if not outcome.unknown or never_fails or call.task.module in ("set_fact", "debug") or call.flag("ignore_errors"):
        return None
    return outcome.unknown


def fail(call: Call, finding: Finding) -> None:
    """Outside a step and a `rescue`, the run goes on as if the fault were mended, so that the next one shows too."""
    finding = placed(finding, call.location)
    if call.flag("no_log"):
        finding = finding.without_trail()
    if call.scope.guarded and not call.scope.step:
        call.world.tests.rescued.append((call.check, finding))
    if call.scope.step or call.scope.guarded:
        raise TaskFailure(finding)
    call.report(finding)
    if finding.reason is Reason.DELIBERATE_STOP and call.world.stops_hosts:
        call.host.batch.ended = call.flag("any_errors_fatal") or call.flag("run_once")
        raise Stopped(finding)
    if call.module.may_write_files:
        call.opaque("a task that fails")
    survey = Survey(call.world.library)
    survey.add_tasks([call.task], call.scope.role)
    call.host.state.facts.update(dict.fromkeys(survey.names, unknown(finding)))
    if not survey.complete:
        call.lose_sight(finding)


def _failed(call: Call, first: Finding, others: tuple[Finding, ...]) -> None:
    if not call.flag("ignore_errors"):
        fail(call, first)
        for finding in others:
            call.report(finding.without_trail() if call.flag("no_log") else finding)
    elif call.writes:
        for finding in (first, *others):
            if not finding.rests_on_cluster and finding.reason is not Reason.DELIBERATE_STOP:
                call.report(finding._replace(notes=(*finding.notes, "`ignore_errors` hides this, so the run goes on")))


def _definitions(call: Call, outcome: Outcome) -> list[Definition]:
    definitions = []
    facts = {} if outcome.failure or _goes_to_delegate(call, outcome.facts) else outcome.facts
    hidden = bool(facts) and call.flag("no_log")
    for name, value in facts.items():
        (call.world.secrets.add if hidden else call.world.secrets.add_derived)(value)
        place = value.key_location or value.location if call.task.module == "set_fact" else None
        definitions.append(Definition(name, value, place or call.location, call.task.module == "include_vars"))
    if call.task.register:
        definitions.append(Definition(call.task.register, result_of(call, outcome), call.location))
    return definitions


def _goes_to_delegate(call: Call, facts: Mapping[str, Traced]) -> bool:
    delegate = call.scope.inherited.get("delegate_to")
    if not (facts and delegate and call.flag("delegate_facts")):
        return False
    other = call.scope.evaluator.variables.hostvars.get(str(call.scope.evaluator.evaluate_partly(delegate).value))
    if other is not None and other.state is not call.host.state:
        other.state.facts.update(facts)
    return other is None or other.state is not call.host.state


def _note_order(call: Call, scope: Scope, definitions: list[Definition]) -> None:
    if definitions and not scope.step and not scope.doubt:
        variables = scope.evaluator.variables
        earlier = {name: variables[name] for name, *_ in definitions if name in variables}
        facts = {name: value for name, value, *_ in definitions}
        is_handler = call.host.batch.handlers.holds(call.task)
        call.host.timeline.task_finished(Setter(call.location, call.task.register, is_handler), facts, earlier)


def _notify(call: Call, outcome: Outcome) -> None:
    if "notify" not in call.scope.inherited:
        return
    changed = outcome.fields.get("changed", outcome.unknown or False)
    if isinstance(changed, Traced) and not has_unknown(changed.value):
        changed = changed.value
    if not changed:
        return
    doubt = call.scope.doubt or (changed if isinstance(changed, Traced) else None)
    host = call.host
    try:
        for topic in listed(call.evaluate(call.scope.inherited["notify"])):
            handlers = host.batch.handlers.notified_by(str(topic.value), call.scope.evaluator)
            host.notified[str(topic.value)] = host.notified.get(str(topic.value), doubt) and doubt
            for handler in handlers:
                host.timeline.notified(handler.task.location)
            if not handlers and not doubt and not has_unknown(topic.value):
                _require_handler(call, topic)
    except ApplierError as failure:
        fail(call, failure.finding)


def _require_handler(call: Call, topic: Traced) -> None:
    handlers = call.host.batch.handlers
    if (
        call.world.lone_role
        or call.scope.step
        or not handlers.complete
        or not call.host.roster.site.config.needs_handlers
    ):
        return
    names: Iterable[str] = (name for handler in handlers.all for name in handler.names(call.scope.evaluator)[:1])
    guess = nearest(str(topic.value), names)
    help = f"change it to `{guess}`" if guess else "add a handler of that name, or remove the notification"
    raise ApplierError(error("bad-item", f"no handler is named `{topic.value}`", topic.location, help))
