"""The handlers of a play, and which of them a notification means."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pytest_applier.playbook.plays import resolved_text
from pytest_applier.playbook.roles import Role, TaskFile
from pytest_applier.playbook.syntax import Block, Node, Task, listed
from pytest_applier.templating.evaluator import Evaluator
from pytest_applier.values.traced import Traced


class Origin(NamedTuple):
    """The role whose handler it is, with the parameters of that use of it."""

    role: Role
    name: str
    parameters: Mapping[str, Traced]


class Handler:
    def __init__(self, task: Task, blocks: tuple[Block, ...], origin: Origin | None) -> None:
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
        # In the order in which they run.
        self.all: list[Handler] = []
        # False once some may be missing here, as those of a role that was not found.
        self.complete = True
        self._by_file: dict[str, list[Handler]] = {}

    def add(self, file: TaskFile, origin: Origin | None) -> None:
        if file.nodes and file.path not in self._by_file:
            self._by_file[file.path] = [Handler(task, blocks, origin) for task, blocks in _flattened(file.nodes, ())]
            self.all += self._by_file[file.path]

    def notified_by(self, topic: str, evaluator: Evaluator) -> list[Handler]:
        """One of that name, from the last file that has one, and all that listen."""
        latest_first = [handler for handlers in reversed(self._by_file.values()) for handler in handlers]
        named = next((handler for handler in latest_first if topic in handler.names(evaluator)), None)
        listening: dict[object, Handler] = {}
        for handler in latest_first:
            if handler.listens_to(topic):
                listening.setdefault(next(iter(handler.names(evaluator)), handler), handler)
        return [*filter(None, [named]), *listening.values()]


def _flattened(nodes: tuple[Node, ...], blocks: tuple[Block, ...]) -> Iterator[tuple[Task, tuple[Block, ...]]]:
    for node in nodes:
        if isinstance(node, Block):
            yield from _flattened(node.tasks, (*blocks, node))
        else:
            yield node, blocks
