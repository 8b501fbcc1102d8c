"""Includes and imports of tasks and roles."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

from pytest_applier.playbook.call import Call
from pytest_applier.playbook.execution import excused_by_condition
from pytest_applier.playbook.failures import TaskFailure
from pytest_applier.playbook.hosts import Definition
from pytest_applier.playbook.inputs import readings_in
from pytest_applier.playbook.loops import Turn, loop_turns
from pytest_applier.playbook.outcome import placed
from pytest_applier.playbook.role_runs import RoleUse, run_role, unreadable
from pytest_applier.playbook.roles import EntryPoints
from pytest_applier.playbook.scopes import Scope, within
from pytest_applier.playbook.syntax import ROLE_INCLUDES, Task, variables_of
from pytest_applier.playbook.values import traced
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import ApplierError, Code, Reason, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import first_unknown, has_unknown, reasons
from pytest_applier.values.variables import Level

if TYPE_CHECKING:
    from pytest_applier.playbook.runner import Runner, Walk

_OF_A_HOST = {Level.INVENTORY, Level.INCLUDED, Level.FACTS}


class _Inclusion(NamedTuple):
    """One time that an include happens."""

    call: Call
    # The scope of the tasks that it brings.
    inner: Scope
    # The file or role, and a role's entry points.
    named: Mapping[str, Traced]
    turn: Mapping[str, Traced] = {}


def run_include(runner: Runner, task: Task, outer: Scope) -> Walk:
    call = Call(runner.host, task, within(outer, task.keywords))
    if not task.is_static:
        if not runner.selects(call.scope):
            return None
        yield outer.position
        if call.flag("run_once") and not outer.step and not runner.host.batch.is_first_at(outer.position):
            return None
    call.begin()
    try:
        # Every turn is decided before the first of them runs.
        inclusions = [_Inclusion(call, call.scope, _named(call))] if task.is_static else _dynamic(call, outer)
    except ApplierError as failure:
        if call.flag("ignore_errors") or excused_by_condition(call, failure.finding):
            return None
        excuse = call.excuse(failure.finding, failure.evidence)
        if outer.guarded and not excuse:
            raise TaskFailure(placed(failure.finding, task.location)) from None
        return unreadable(call, excuse or failure.finding)
    doubt = None
    for inclusion in inclusions:
        doubt = (yield from _enter(runner, inclusion)) or doubt
    if task.register:
        runner.host.define(outer, Definition(task.register, traced({"changed": False}, task.location), task.location))
    return doubt


def _dynamic(call: Call, outer: Scope) -> list[_Inclusion]:
    task = call.task
    applied = dict((task.arguments.get("apply") or Traced(None)).items())
    applied.update((key, task.keywords[key]) for key in ("no_log", "collections") if key in task.keywords)
    inclusions = []
    times: Counter[str] = Counter()
    for turn in loop_turns(call) if task.loop_keyword else [Turn({}, None)]:
        call.host.count(outer, task.location, 0)
        asked = call.doubting(call.scope.defining(Level.PARAMETERS, variables_of(task.keywords)), turn.doubt)
        if scope := call.with_scope(asked.defining(Level.PARAMETERS, turn.variables)).assuming(asked.conditions):
            this = call.with_scope(scope)
            named = _named(this)
            key = repr([value.value for value in (*named.values(), *turn.variables.values())])
            times[key] += 1
            # Its own keywords and tags are not passed on, and the conditions round it are evaluated again.
            inner = outer._replace(
                evaluator=scope.evaluator, doubt=scope.doubt, assumed=scope.assumed, grounds=scope.grounds
            ).at(call.host.batch.rank((outer.position, key, times[key])))
            inclusions.append(_Inclusion(this, within(inner, applied), named, turn.variables))
    return sorted(inclusions, key=lambda inclusion: inclusion.inner.position)


def _named(call: Call) -> dict[str, Traced]:
    task = call.task
    if (typed := task.included) is None:
        raise call.fault(f"`{task.module}` needs a `{'name' if task.module in ROLE_INCLUDES else 'file'}`")
    native = call.world.library.native
    # Where the native role is installed makes no difference, so its path is not evaluated.
    target = typed if native and native.is_named(typed.value) else call.evaluate(typed)
    if task.module.startswith("import_") and not call.scope.included and "default" not in str(typed.value):
        _require_known_at_loading(call, target)
    parts = {part: task.arguments.get(f"{part}_from") for part in EntryPoints._fields}
    return {"target": target, **{part: call.evaluate(value) for part, value in parts.items() if value}}


def _require_known_at_loading(call: Call, name: Traced) -> None:
    """Ansible reads an import before any task runs, and for no host."""
    variables, module = call.scope.evaluator.variables, call.task.module
    for reading in readings_in([name]):
        levels = {level for level, definitions in variables.layers if reading.variable in definitions}
        if levels and levels <= _OF_A_HOST:
            is_inventorys = levels == {Level.INVENTORY}
            what = "an inventory variable" if is_inventorys else "set by a task"
            message = f"`{reading.variable}` is {what}, and `{module}` is read before the play starts"
            code: Code = "undefined-variable" if is_inventorys else "early-evaluation"
            help = f"use `{module.replace('import', 'include')}`"
            raise ApplierError(error(code, message, call.task.included.location if call.task.included else None, help))


def _enter(runner: Runner, inclusion: _Inclusion) -> Walk:
    call, scope, named, _ = inclusion
    task, library = call.task, runner.library
    for value in named.values():
        if has_unknown(value.value):
            return _unknown_target(call, first_unknown(value))
    assert task.included
    target = named["target"].becomes(str(named["target"].value).strip(), location=task.included.location)
    if task.module == "include":
        scope = scope.defining(Level.PARAMETERS, {**task.arguments, **variables_of(task.keywords)})
    if task.module in ROLE_INCLUDES:
        entry = EntryPoints(**{part: str(value.value) for part, value in named.items() if part != "target"})
        repeats = task.loop_keyword or call.ansible.repeats_dependencies or task.says("allow_duplicates", True)
        use = RoleUse(
            target,
            str(task.included.value),
            entry,
            once=None if repeats else repr(entry),
            given={**variables_of(task.keywords), **inclusion.turn},
            is_dynamic=not task.is_static,
            public=task.says("public", task.module == "import_role"),
            validates=task.says("rolespec_validate", True),
        )
        return (yield from run_role(runner, use, scope.deeper()._replace(included=True), call))
    try:
        file = library.task_file(library.find_tasks(target, task, scope.role), call.location)
    except ApplierError as failure:
        return unreadable(call, call.excuse(failure.finding) or failure.finding)
    return (yield from runner.run_file(file, scope.deeper()))


def _unknown_target(call: Call, cause: Traced) -> Traced:
    what, reason = "cannot tell which tasks this includes", reasons(cause)[0]
    call.report_unverified(what, cause)
    call.host.batch.handlers.complete = False
    # Where inputs are missing, an undefined name is explained anyway, and `is defined` had better stay false.
    if reason.reason is not Reason.INPUT or not call.host.inputs.takes_any:
        call.lose_sight(unverified(f"{what}: {reason.message}", call.location, reason.help))
    return cause
