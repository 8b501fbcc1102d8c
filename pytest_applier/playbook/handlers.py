"""The handlers of a play, and which of them a notification means."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping

from pytest_applier.playbook.plays import resolved_text
from pytest_applier.playbook.roles import Library, Role, TaskFile
from pytest_applier.playbook.scopes import Scope, in_role, within
from pytest_applier.playbook.syntax import ROLE_INCLUDES, Block, Task, listed, walk_with_blocks
from pytest_applier.records import NamedTuple
from pytest_applier.templating.evaluator import Evaluator
from pytest_applier.values.findings import Finding, error
from pytest_applier.values.traced import Traced
from pytest_applier.values.variables import Level


class RoleOfHandler(NamedTuple):
    """The role whose handler it is, with the parameters of that use of it."""

    role: Role
    name: str
    parameters: Mapping[str, Traced]
    entry_vars: Mapping[str, Traced]
    # The role that depends on it.
    dependant: RoleOfHandler | None = None
    # The keywords of the task that imports it, after those of the blocks round that.
    imported_under: tuple[Mapping[str, Traced], ...] = ()

    def with_dependencies(self, library: Library, seen: set[str] | None = None) -> Iterator[RoleOfHandler]:
        seen = {self.role.path} if seen is None else seen
        for entry, role in library.dependencies(self.role):
            if role.path not in seen:
                seen.add(role.path)
                origin = RoleOfHandler(role, os.path.basename(role.path), entry.parameters, entry.vars, self)
                yield from origin.with_dependencies(library, seen)
        yield self

    def scope(self, library: Library, play: Scope) -> Scope:
        outer = self.dependant.scope(library, play) if self.dependant else play
        for keywords in self.imported_under:
            outer = within(outer, keywords)
        return in_role(library, outer, self.role, self.name, self.entry_vars).defining(
            Level.PARAMETERS, self.parameters
        )


class Handler:
    def __init__(self, task: Task, blocks: tuple[Block, ...], origin: RoleOfHandler | None) -> None:
        self.task = task
        self.blocks = blocks
        self.origin = origin

    def names(self, evaluator: Evaluator) -> list[str]:
        typed = self.task.keywords.get("name")
        name = typed and resolved_text(typed, evaluator)
        if not name:
            return []
        roles = (self.origin.name, os.path.basename(self.origin.role.path)) if self.origin else ()
        return [name, *(f"{role} : {name}" for role in roles)]

    def listens_to(self, topic: str) -> bool:
        return any(topic == typed.value for typed in listed(self.task.keywords.get("listen")))


class Handlers:
    def __init__(self) -> None:
        # False once some may be missing here, as those of a role that was not found.
        self.complete = True
        self._by_file: dict[str, list[Handler]] = {}

    @property
    def all(self) -> list[Handler]:
        """In the order in which they run."""
        return [handler for handlers in self._by_file.values() for handler in handlers]

    def add(self, file: TaskFile, origin: RoleOfHandler | None, again: bool = True) -> None:
        """A file that is added `again` moves to the end, since the last copy of a handler is the one that runs."""
        if file.nodes and (again or file.path not in self._by_file):
            self._by_file.pop(file.path, None)
            self._by_file[file.path] = [Handler(task, blocks, origin) for task, blocks in walk_with_blocks(file.nodes)]

    def refusals(self) -> Iterator[Finding]:
        """Ansible stops at these as it loads them, notified or not."""
        return (role_as_handler(handler.task) for handler in self.all if handler.task.module in ROLE_INCLUDES)

    def holds(self, task: Task) -> bool:
        return any(handler.task is task for handler in self.all)

    def notified_by(self, topic: str, evaluator: Evaluator) -> list[Handler]:
        """One of that name, from the last file that has one, and all that listen."""
        latest_first = [handler for handlers in reversed(self._by_file.values()) for handler in handlers]
        named = next((handler for handler in latest_first if topic in handler.names(evaluator)), None)
        listening: dict[object, Handler] = {}
        for handler in latest_first:
            if handler.listens_to(topic):
                listening.setdefault(next(iter(handler.names(evaluator)), handler), handler)
        return [*filter(None, [named]), *listening.values()]


def role_as_handler(task: Task) -> Finding:
    help = "use `include_tasks` with the path of the role's file of tasks"
    return error("bad-item", f"`{task.module}` cannot be a handler, or be included by one", task.location, help)
