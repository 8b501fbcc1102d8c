"""The order in which one host runs tasks: lists, blocks, handlers and `meta`.

A walk yields the position of each task before it runs it, so that several hosts can be kept in step. It returns an
unknown if a task may have failed for all that we can tell, since a `rescue` then may have run.
"""

from __future__ import annotations

from collections.abc import Generator

from pytest_applier.playbook.call import Call
from pytest_applier.playbook.excuses import if_reached
from pytest_applier.playbook.failures import Aborted, HostEnded, RoleEnded, Stopped, TaskFailure
from pytest_applier.playbook.handlers import Handler, role_as_handler
from pytest_applier.playbook.hosts import HostRun
from pytest_applier.playbook.roles import TaskFile
from pytest_applier.playbook.scopes import Position, Scope, in_file, within
from pytest_applier.playbook.syntax import INCLUDES, ROLE_INCLUDES, Block, Node, Task, walk
from pytest_applier.values.findings import ApplierError, Finding, Location, error, nearest, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import unknown
from pytest_applier.values.variables import Level

Walk = Generator[Position, None, Traced | None]

_ENDINGS = ("end_play", "end_batch", "end_host", "end_role")
_META = (
    *_ENDINGS,
    "flush_handlers",
    "clear_facts",
    "clear_host_errors",
    "noop",
    "refresh_inventory",
    "reset_connection",
)


class Runner:
    def __init__(self, host: HostRun, play_scope: Scope) -> None:
        self.host = host
        self.world = host.world
        self.library = host.world.library
        self._play_scope = play_scope
        self._flushing = False
        # The handlers that are to run, by their place. One that a later handler notifies waits for the next flush.
        self._due: dict[Location, Traced | None] = {}

    def run_file(self, file: TaskFile, scope: Scope) -> Walk:
        if file.problem:
            self._refuse(file, file.problem, scope)
        if scope.doubt:
            if file.path in scope.doubted_files:
                return scope.doubt  # another round can make nothing more unknown
            scope = scope._replace(doubted_files=(*scope.doubted_files, file.path))
        return (yield from self._run_list(file.nodes, in_file(scope, self.library.search_path(scope.role, file.path))))

    def flush_handlers(self, outer: Scope) -> Walk:
        if self._flushing or not (self.host.notified or self._due):
            return None
        self._flushing = True
        try:
            for index, handler in enumerate(self.host.batch.handlers.all):
                self._take_notifications()
                if handler.task.location in self._due:
                    doubt = self._due.pop(handler.task.location) or outer.doubt
                    scope = self._scope_of(handler)._replace(position=(*outer.position, index), step=outer.step)
                    scope = Call(self.host, handler.task, scope).doubting(scope, doubt)
                    yield from self._run_list((handler.task,), scope._replace(guarded=outer.guarded))
        finally:
            self._flushing = False
        return None

    def _take_notifications(self) -> None:
        notified, self.host.notified = self.host.notified, {}
        for topic, doubt in notified.items():
            for handler in self.host.batch.handlers.notified_by(topic, self._play_scope.evaluator):
                self._due[handler.task.location] = self._due.get(handler.task.location, doubt) and doubt

    def selects(self, scope: Scope) -> bool:
        return self._flushing or self.world.tags.select(scope.tags)

    def _scope_of(self, handler: Handler) -> Scope:
        scope = handler.origin.scope(self.library, self._play_scope) if handler.origin else self._play_scope
        for block in handler.blocks:
            scope = within(scope, block.keywords)
        return in_file(scope, self.library.search_path(scope.role, handler.task.location.file))

    def _refuse(self, file: TaskFile, problem: Finding, scope: Scope) -> None:
        """Ansible refuses a whole file for one task. Outside a step, the others are still checked."""
        if scope.step and not scope.doubt:
            failure = Aborted(problem)
            failure.left_out.append((file.nodes, scope.role))
            raise failure
        for task in walk(file.nodes):
            if task.problem:
                Call(self.host, task, scope).report(if_reached(task.problem) if scope.step else task.problem)

    def _misplaced(self, task: Task) -> Finding | None:
        """A file of tasks may serve a handler or a play, so this shows only as it runs."""
        if self._flushing:
            is_included_role = task.module in ROLE_INCLUDES and not self.host.batch.handlers.holds(task)
            return role_as_handler(task) if is_included_role else None
        if "listen" in task.keywords and self.library.ansible.refuses_stray_keywords:
            help = "move the task to `handlers`, or use `notify` here"
            return error("bad-item", "only a handler takes `listen`", task.keywords["listen"].key_location, help)
        return None

    def _run_list(self, nodes: tuple[Node, ...], scope: Scope) -> Walk:
        may_have_failed = None
        for index, node in enumerate(nodes):
            self.host.count(scope, node.location)
            here = scope.at(index)
            if isinstance(node, Task):
                for loss in node.losses:
                    Call(self.host, node, here).report(loss)
                if misplaced := self._misplaced(node):
                    Call(self.host, node, here).report(misplaced)
            try:
                if isinstance(node, Block):
                    doubt = yield from self._run_block(node, within(here, node.keywords).deeper())
                elif node.module in INCLUDES and not node.problem:
                    from pytest_applier.playbook.includes import run_include

                    doubt = yield from run_include(self, node, here)
                else:
                    doubt = yield from self._run_task(node, within(here, node.keywords))
            except TaskFailure as failure:
                # A block or an include has noted its own tasks that did not run.
                holds_tasks = isinstance(node, Block) or node.module in INCLUDES
                failure.left_out.append((nodes[index + 1 :] if holds_tasks else nodes[index:], scope.role))
                raise
            if doubt and scope.guarded and not may_have_failed:
                may_have_failed = doubt
                scope = self.host.doubting(scope, doubt, f"no failure at {node.location}")
        return may_have_failed

    def _run_task(self, task: Task, scope: Scope) -> Walk:
        if task.problem:
            self.host.lose_sight(task.problem)
        if task.problem or not self.selects(scope) or (self.world.passes_over and self.world.passes_over(task)):
            return None
        yield scope.position
        from pytest_applier.playbook.aftermath import run_task

        call = Call(self.host, task, scope)
        return (yield from self._run_meta(call)) if task.module == "meta" else run_task(call)

    def _run_block(self, block: Block, scope: Scope) -> Walk:
        rescues = bool(block.rescue) and (scope.step is not None or not _fails_again(block.rescue))
        try:
            try:
                doubt = yield from self._run_list(block.tasks, scope.at(0)._replace(guarded=rescues or scope.guarded))
            except TaskFailure as failure:
                if isinstance(failure, Aborted | Stopped) or not rescues:
                    raise
                doubt = yield from self._run_list(block.rescue, _rescuing(scope.at(1), block, failure.finding))
            else:
                if doubt and rescues:
                    rescuing = self.host.doubting(_rescuing(scope.at(1), block, None), doubt, f"{block.location}")
                    doubt = yield from self._run_list(block.rescue, rescuing)
        except TaskFailure as failure:
            if not isinstance(failure, Aborted):
                try:
                    yield from self._run_list(block.always, scope.at(2))
                except TaskFailure as later:
                    failure.left_out += later.left_out
            raise
        return (yield from self._run_list(block.always, scope.at(2))) or doubt

    def _run_meta(self, call: Call) -> Walk:
        try:
            word = _meta_word(call)
            heeds_conditions = word != "flush_handlers" or call.ansible.flushes_handlers_conditionally
            scope = call.assuming(call.scope.conditions) if heeds_conditions else call.scope
        except ApplierError as failure:
            from pytest_applier.playbook.aftermath import fail

            fail(call, failure.finding)
            return None
        # The first host decides for all.
        if (
            word in ("end_play", "end_batch")
            and not call.scope.step
            and not self.host.batch.is_first_at(call.scope.position)
        ):
            return None
        if scope and word == "flush_handlers":
            yield from self.flush_handlers(scope)
        elif scope and word in _ENDINGS:
            self._end(call.with_scope(scope), word)
        return None

    def _end(self, call: Call, word: str) -> None:
        if call.scope.doubt:
            if call.scope.step:
                call.report_unverified(f"cannot tell whether `meta: {word}` runs", call.scope.doubt)
            return
        if word == "end_role":
            raise RoleEnded
        if call.scope.step:
            message = f"`meta: {word}` ends the play; what comes after these tasks is checked as though it went on"
            call.report(unverified(message, call.location))
        elif word != "end_host":
            self.host.batch.ended, self.host.batch.ends_play = True, word == "end_play"
        raise HostEnded


def _meta_word(call: Call) -> str:
    typed = call.task.free_form or call.task.arguments.get("free_form")
    word = str(typed.value).strip() if typed else ""
    if word not in _META or (word == "end_role" and not (call.ansible.has_end_role and call.scope.role)):
        guess = nearest(word, set(_META) - {word})
        message = f"Ansible {call.ansible.release} refuses `meta: {word}` here"
        raise ApplierError(error("bad-item", message, call.location, f"change it to `{guess}`" if guess else ""))
    return word


def _fails_again(rescue: tuple[Node, ...]) -> bool:
    """Such a `rescue` only gathers details, so it expects no failure."""
    return any(isinstance(node, Task) and node.module == "fail" and "when" not in node.keywords for node in rescue)


def _rescuing(scope: Scope, block: Block, cause: Finding | None) -> Scope:
    place = cause.location if cause else block.location
    details = unknown(unverified("the details of a rescued failure are unknown", place))
    return scope.defining(Level.FACTS, {"ansible_failed_task": details, "ansible_failed_result": details})
