"""One use of a role: its dependencies, its argument spec and its tasks."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from pytest_applier.playbook.call import Call
from pytest_applier.playbook.failures import Aborted, RoleEnded, TaskFailure
from pytest_applier.playbook.handlers import RoleOfHandler
from pytest_applier.playbook.hosts import Definition
from pytest_applier.playbook.outcome import placed
from pytest_applier.playbook.roles import MAIN, EntryPoints, Role, RoleEntry
from pytest_applier.playbook.scopes import Scope, in_role, within
from pytest_applier.playbook.syntax import Task
from pytest_applier.playbook.values import traced
from pytest_applier.playbook.world import World
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import ApplierError, Finding, Location, Reason
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, reasons, unknown
from pytest_applier.values.variables import Level

if TYPE_CHECKING:
    from pytest_applier.playbook.runner import Runner, Walk


class RoleUse(NamedTuple):
    name: Traced  # evaluated
    typed: str
    entry: EntryPoints = MAIN
    # Tells apart the uses of a role that each run only one time on a host.
    once: str | None = None
    parameters: Mapping[str, Traced] = {}
    entry_vars: Mapping[str, Traced] = {}
    # The `vars` and loop variables of the task that includes it.
    given: Mapping[str, Traced] = {}
    is_dynamic: bool = False
    # Whether its variables stay defined after it.
    public: bool = False
    validates: bool = True


def run_entry(runner: Runner, entry: RoleEntry, outer: Scope) -> Walk:
    """An entry of a play's `roles`, or of a role's `dependencies`."""
    keywords = {name: value for name, value in entry.keywords.items() if name != "vars"}
    scope = within(outer.defining(Level.ROLE_VARS, entry.vars), keywords).defining(Level.PARAMETERS, entry.parameters)
    typed = str(entry.name.value)
    call = Call(runner.host, Task("", entry.name.location or Location(""), {}, action=typed), scope)
    native = runner.library.native
    try:
        name = entry.name if native and native.is_named(typed) else call.evaluate(entry.name)
    except ApplierError as failure:
        return unreadable(call, failure.finding)
    if has_unknown(name.value):
        return unreadable(call, reasons(name)[0])
    repeats = scope.included and runner.world.toolchain.ansible.repeats_dependencies
    once = repr([(key, raw.value) for key, raw in {**entry.keywords, **entry.parameters}.items()])
    shown = os.path.basename(typed.rstrip("/")) if os.path.isabs(typed) else typed
    use = RoleUse(name, shown, once=None if repeats else once, parameters=entry.parameters, entry_vars=entry.vars)
    return (yield from run_role(runner, use, scope, call))


def run_role(runner: Runner, use: RoleUse, scope: Scope, call: Call) -> Walk:
    """`call` is the task or entry that names the role."""
    native = runner.library.native
    if native and native.is_named(use.name.value) and not scope.step:
        return (yield from _run_native(runner, use, scope))
    given = given_facts(runner.world, use.name)
    scope = scope._replace(given_facts={**(given or {}), **scope.given_facts}, depth=scope.depth + 1)
    runner.host.count(scope, call.location)
    try:
        role = runner.library.role(use.name, scope.role, use.entry, scope.collections)
    except ApplierError as failure:
        if failure.finding.severity == "unverified" and given is not None:
            return None
        if scope.step and not scope.role:
            scope.step.readable = False
        return unreadable(call, call.excuse(failure.finding) or failure.finding) if runner.selects(scope) else None
    else:
        return (yield from _run_unless_done(runner, use, role, scope, call))
    finally:
        for fact, value in (given or {}).items():
            place = scope.step.facts_set.get(fact, call.location) if scope.step else call.location
            runner.host.define(scope, Definition(fact, value, place))


def given_facts(world: World, name: Traced) -> dict[str, Traced] | None:
    facts = world.step_facts.get(str(name.value), world.step_facts.get(os.path.basename(str(name.value))))
    if facts is None:
        return None
    return {fact: traced(value, name.location, "stand-in fact") for fact, value in facts.items()}


def unreadable(call: Call, finding: Finding) -> Traced:
    """Tasks that cannot be read may set any name."""
    call.lose_sight(finding)
    call.host.batch.handlers.complete = False
    is_past_work_limit = finding.reason is Reason.LIMIT and not finding.stops_reading
    if finding.severity == "error" and (call.scope.step or is_past_work_limit):
        raise Aborted(placed(finding, call.location))
    call.report(finding)
    return unknown(finding)


def _run_native(runner: Runner, use: RoleUse, scope: Scope) -> Walk:
    host, key = runner.host, (str(use.name.value), use.once or "")
    if os.path.splitext(use.entry.tasks)[0] != "main" or not runner.selects(scope) or key in host.roles_run:
        return None
    yield scope.position
    once = scope.inherited.get("run_once")
    if once and once.value is True and not host.batch.is_first_at(scope.position):
        return None
    if use.once is not None:
        host.roles_run.add(key)
    assert runner.world.native
    runner.world.tests.native_role_starts(host.label)
    runner.world.native.run(runner, scope, use.name.location)
    host.renew_budget()
    return None


def _run_unless_done(runner: Runner, use: RoleUse, role: Role, scope: Scope, call: Call) -> Walk:
    host = runner.host
    own = RoleOfHandler(role, use.typed, {**use.parameters, **use.given}, use.entry_vars)
    for origin in own.with_dependencies(runner.library):
        runner.world.plugins.add_beside(origin.role.path)
        host.batch.handlers.add(origin.role.handlers, origin, again=use.is_dynamic)
        if use.public:
            host.batch.publish(origin.role)
    key, started = (role.path, use.once or ""), host.tasks_started
    if use.once is not None and key in host.roles_run and not role.allows_duplicates:
        return None
    doubt = yield from _run_found(
        runner, use, role, in_role(runner.library, scope, role, use.typed, use.entry_vars), call
    )
    if use.once is not None and host.tasks_started > started and not scope.doubt:
        host.roles_run.add(key)
    return doubt


def _run_found(runner: Runner, use: RoleUse, role: Role, scope: Scope, call: Call) -> Walk:
    try:
        for index, dependency in enumerate(role.dependencies):
            yield from run_entry(runner, dependency, scope.at(0, index))
        spec = role.argument_specs.get(os.path.splitext(use.entry.tasks)[0])
        if spec and use.validates and call.ansible.validates_role_arguments:
            from pytest_applier.playbook.argument_specs import validate_arguments

            task = Task("", call.location, {}, action="argument_specs")
            validate_arguments(Call(runner.host, task, scope), spec, use.parameters)
    except TaskFailure as failure:
        failure.left_out.append((role.tasks.nodes, role))
        raise
    try:
        return (yield from runner.run_file(role.tasks, scope.at(1)))
    except RoleEnded:
        return None
