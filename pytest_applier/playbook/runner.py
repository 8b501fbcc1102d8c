"""The order in which tasks run: lists, blocks, includes and roles.

Each method returns an unknown if a task may have failed for all that we can tell, since a `rescue` then may have run.
"""

from __future__ import annotations

import os
from collections.abc import Mapping

from pytest_applier.playbook.call import Call, first_unknown
from pytest_applier.playbook.execution import excused_by_condition, execute
from pytest_applier.playbook.loops import Turn, loop_turns
from pytest_applier.playbook.outcome import placed
from pytest_applier.playbook.roles import MAIN, EntryPoints, Role, TaskFile
from pytest_applier.playbook.scopes import in_file, in_role, is_never_run, variables_of, within
from pytest_applier.playbook.step import Aborted, Scope, Step, TaskFailure
from pytest_applier.playbook.syntax import ROLE_INCLUDES, TASK_INCLUDES, Block, Node, Task
from pytest_applier.playbook.values import traced
from pytest_applier.values.findings import ApplierError, Finding, Location, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, reasons, unknown
from pytest_applier.values.variables import Level


class Ended(Exception):
    """A `meta` task ends the role, or everything."""

    def __init__(self, only_role: bool) -> None:
        self.only_role = only_role


class Runner:
    def __init__(self, step: Step) -> None:
        self.step = step
        self.library = step.world.library

    def run_file(self, file: TaskFile, scope: Scope) -> Traced | None:
        if scope.doubt:
            if file.problem:
                self.step.report(_if_reached(file.problem))
            if file.path in scope.doubted_files:
                return scope.doubt  # another round can make nothing more unknown
            scope = scope._replace(doubted_files=(*scope.doubted_files, file.path))
        elif file.problem:
            failure = Aborted(file.problem)
            failure.left_out.append((file.nodes, scope.role))
            raise failure
        return self._run_list(file.nodes, in_file(scope, self.library.search_path(scope.role, file.path)))

    def run_role(self, name: Traced, scope: Scope, entry: EntryPoints = MAIN, once: str | None = None) -> Traced | None:
        """`once` tells apart the uses of a role that each run only one time on a host."""
        stand_ins = self._stand_ins(name)
        scope = scope._replace(step_name=scope.step_name or str(name.value), depth=scope.depth + 1)
        scope = scope._replace(stand_ins={**stand_ins, **scope.stand_ins}) if stand_ins else scope
        location = name.location or Location("")
        self.step.count(scope, location)
        try:
            role = self.library.role(name, scope.role, entry)
            if once is None or role.allows_duplicates:
                return self._run_found_role(role, in_role(self.library, scope, role))
            use, started = (self.step.state, role.path, once), self.step.tasks_started
            if use in self.step.world.roles_run:
                return None
            doubt = self._run_found_role(role, in_role(self.library, scope, role))
            if self.step.tasks_started > started and not scope.doubt:
                self.step.world.roles_run.add(use)
            return doubt
        except ApplierError as failure:
            if failure.finding.severity == "unverified" and stand_ins is not None:
                return None
            self.step.result.readable &= scope.depth > 1
            return self._unreadable(failure.finding, scope, location)
        finally:
            for fact, value in (stand_ins or {}).items():
                self.step.define(scope, fact, value, self.step.result.facts_set.get(fact, location))

    def _stand_ins(self, name: Traced) -> dict[str, Traced] | None:
        given = self.step.world.stand_ins
        facts = given.get(str(name.value), given.get(os.path.basename(str(name.value))))
        if facts is None:
            return None
        return {fact: traced(value, name.location, "stand-in fact") for fact, value in facts.items()}

    def _run_found_role(self, role: Role, scope: Scope) -> Traced | None:
        try:
            for dependency in role.dependencies:
                inner = within(scope, dependency.keywords).defining(Level.PARAMETERS, dependency.parameters)
                name = inner.evaluator.evaluate(dependency.name)
                use = repr([(key, raw.value) for key, raw in {**dependency.keywords, **dependency.parameters}.items()])
                if not is_never_run(dependency.keywords):
                    self.run_role(
                        name, inner, once=None if self.step.world.toolchain.ansible.repeats_dependencies else use
                    )
        except TaskFailure as failure:
            failure.left_out.append((role.tasks.nodes, role))
            raise
        try:
            return self.run_file(role.tasks, scope)
        except Ended as end:
            if not end.only_role:
                raise
            return None

    def _unreadable(self, finding: Finding, scope: Scope, location: Location) -> Traced:
        """Tasks that cannot be read may set any name."""
        finding = placed(finding, location) if scope.depth > 1 or not finding.line else finding
        if finding.severity == "error" and not scope.doubt:
            self.step.lose_sight(finding)
            raise Aborted(finding)
        if finding.severity == "error":
            finding = _if_reached(finding)
        self.step.lose_sight(finding)
        self.step.report(finding)
        return unknown(finding)

    def _run_list(self, nodes: tuple[Node, ...], scope: Scope) -> Traced | None:
        may_have_failed = None
        for position, node in enumerate(nodes):
            self.step.count(scope, node.location)
            if is_never_run(node.keywords):
                continue
            try:
                if isinstance(node, Block):
                    doubt = self._run_block(node, within(scope, node.keywords)._replace(depth=scope.depth + 1))
                elif node.module in TASK_INCLUDES or node.module in ROLE_INCLUDES:
                    doubt = self._run_include(node, scope)
                elif node.module == "meta":
                    doubt = self._run_meta(Call(self.step, node, within(scope, node.keywords)))
                else:
                    doubt = execute(Call(self.step, node, within(scope, node.keywords)))
            except TaskFailure as failure:
                started = isinstance(node, Block) or node.module in TASK_INCLUDES or node.module in ROLE_INCLUDES
                failure.left_out.append((nodes[position + started :], scope.role))
                raise
            if doubt and scope.guarded:
                may_have_failed = may_have_failed or doubt
                scope = scope._replace(doubt=scope.doubt or doubt)
        return may_have_failed

    def _run_block(self, block: Block, scope: Scope) -> Traced | None:
        try:
            try:
                doubt = self._run_list(block.tasks, scope._replace(guarded=True) if block.rescue else scope)
            except TaskFailure as failure:
                if isinstance(failure, Aborted) or not block.rescue:
                    raise
                doubt = self._run_list(block.rescue, _rescuing(scope, block, failure.finding))
            else:
                if doubt and block.rescue:
                    rescuing = _rescuing(scope, block, None)._replace(doubt=scope.doubt or doubt)
                    doubt = self._run_list(block.rescue, rescuing)
        except TaskFailure as failure:
            if not isinstance(failure, Aborted):
                try:
                    self._run_list(block.always, scope)
                except TaskFailure as later:
                    failure.left_out += later.left_out
            raise
        return self._run_list(block.always, scope) or doubt

    def _run_meta(self, call: Call) -> Traced | None:
        word = str(call.task.free_form.value).strip() if call.task.free_form else ""
        if word not in ("end_play", "end_host", "end_batch", "end_role"):
            return execute(call)
        try:
            ends = call.holds(call.scope.conditions)
        except ApplierError as failure:
            raise TaskFailure(placed(failure.finding, call.location)) from None
        doubt = ends if isinstance(ends, Traced) else call.scope.doubt
        if ends is False:
            return None
        if doubt:
            self.step.report_unverified(f"cannot tell whether `meta: {word}` runs", call.location, doubt)
            return None
        if word != "end_role":
            message = f"`meta: {word}` ends the play; what comes after these tasks is checked as though it went on"
            self.step.report(unverified(message, call.location))
        raise Ended(only_role=word == "end_role")

    def _run_include(self, task: Task, outer: Scope) -> Traced | None:
        call = Call(self.step, task, within(outer, task.keywords))
        is_static = task.module.startswith("import") or (task.module == "include" and not task.loop_keyword)
        try:
            # Every turn is decided before the first of them runs.
            turns = [(call, call.scope)] if is_static else self._dynamic_turns(call, outer)
            targets = [(turn, inner, self._target(turn)) for turn, inner in turns]
        except ApplierError as failure:
            if call.flag("ignore_errors") or excused_by_condition(call, failure.finding):
                return None
            excuse = call.excuse(failure.finding)
            if outer.guarded and not excuse and not outer.doubt:
                raise TaskFailure(placed(failure.finding, task.location)) from None
            return self._unreadable(excuse or failure.finding, _deeper(call.scope), task.location)
        doubt = None
        for turn, inner, arguments in targets:
            if task.module == "include":
                inner = inner.defining(Level.PARAMETERS, {**task.arguments, **variables_of(task.keywords)})
            doubt = self._enter(turn, inner, arguments) or doubt
        if task.register:
            self.step.define(outer, task.register, traced({"changed": False}, task.location), task.location)
        return doubt

    def _dynamic_turns(self, call: Call, outer: Scope) -> list[tuple[Call, Scope]]:
        """For each time that the include happens: the include itself, and the scope of the tasks that it brings."""
        task = call.task
        applied = dict((task.arguments.get("apply") or Traced(None)).items())
        if "no_log" in task.keywords:
            applied.setdefault("no_log", task.keywords["no_log"])
        turns = []
        for loop in loop_turns(call) if task.loop_keyword else [Turn({}, None)]:
            self.step.count(outer, task.location, 0)
            parameters = {**variables_of(task.keywords), **loop.variables}
            doubt = outer.doubt or loop.doubt
            scope = call.scope.defining(Level.PARAMETERS, parameters)._replace(doubt=doubt)
            runs = Call(self.step, task, scope).holds(scope.conditions)
            if runs is not False:
                scope = scope._replace(doubt=doubt or (runs if isinstance(runs, Traced) else None))
                inner = outer._replace(evaluator=scope.evaluator, doubt=scope.doubt)
                turns.append((Call(self.step, task, scope), within(inner, applied)))
        return turns

    def _target(self, call: Call) -> dict[str, Traced]:
        """What an include names, evaluated."""
        task = call.task
        main = "name" if task.module in ROLE_INCLUDES else "file"
        raw = task.free_form or task.arguments.get(main) or task.arguments.get("role")
        if raw is None or raw.value is None:
            raise call.fault(f"`{task.module}` needs `{main}`")
        parts = {part: task.arguments.get(f"{part}_from") for part in EntryPoints._fields}
        return {key: call.evaluate(value) for key, value in {"target": raw, **parts}.items() if value}

    def _enter(self, call: Call, scope: Scope, named: Mapping[str, Traced]) -> Traced | None:
        for value in named.values():
            if has_unknown(value.value):
                cause = first_unknown(value)
                reason = reasons(cause)[0]
                what = "cannot tell which tasks this includes"
                self.step.report_unverified(what, call.location, cause)
                self.step.lose_sight(unverified(f"{what}: {reason.message}", call.location, reason.help))
                return cause
        raw = call.task.free_form or call.task.arguments.get("name") or call.task.arguments.get("file")
        target = named["target"].becomes(str(named["target"].value).strip(), location=raw.location if raw else None)
        if call.task.module in ROLE_INCLUDES:
            entry = EntryPoints(**{part: str(value.value) for part, value in named.items() if part != "target"})
            repeats = call.task.loop_keyword or call.ansible.repeats_dependencies
            once = None if repeats or _is_set(call, "allow_duplicates", default=True) else repr(entry)
            doubt = self.run_role(target, _deeper(scope), entry, once)
            self._publish(call, target, entry)
            return doubt
        try:
            file = self.library.task_file(self.library.find_tasks(target, call.task, scope.role), call.location)
        except ApplierError as failure:
            return self._unreadable(call.excuse(failure.finding) or failure.finding, _deeper(scope), call.location)
        return self.run_file(file, _deeper(scope))

    def _publish(self, call: Call, name: Traced, entry: EntryPoints) -> None:
        """The variables of an imported or public role stay defined after it."""
        if _is_set(call, "public", default=call.task.module == "import_role"):
            try:
                role = self.library.role(name, call.scope.role, entry)
            except ApplierError:
                return
            self.step.published_defaults.update(role.defaults)
            self.step.published_vars.update(role.vars)


def _is_set(call: Call, argument: str, default: bool) -> bool:
    given = call.task.arguments.get(argument)
    return str(given.value).lower() not in ("false", "no") if given else default


def _if_reached(fault: Finding) -> Finding:
    return unverified(f"{fault.message}, which stops the run if it gets here", fault.location, fault.help)


def _deeper(scope: Scope) -> Scope:
    return scope._replace(depth=scope.depth + 1)


def _rescuing(scope: Scope, block: Block, cause: Finding | None) -> Scope:
    place = cause.location if cause else block.location
    details = unknown(unverified("the details of a rescued failure are unknown", place))
    return scope.defining(Level.FACTS, {"ansible_failed_task": details, "ansible_failed_result": details})
