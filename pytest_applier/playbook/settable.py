"""The names that tasks would set, told without running them."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from pytest_applier import limits
from pytest_applier.playbook.roles import EntryPoints, Library, Role
from pytest_applier.playbook.syntax import ROLE_INCLUDES, TASK_INCLUDES, Node, Task, walk
from pytest_applier.values.findings import ApplierError, Location
from pytest_applier.values.kinds import is_template
from pytest_applier.values.traced import Traced


class Survey:
    """Follows the includes that are named outright. `complete` is false if some names cannot be told."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.names: dict[str, Location] = {}
        self.complete = True
        self._seen: set[str] = set()

    def add_role(self, role: Role, depth: int = 0) -> None:
        if self._is_new(role.tasks.path, depth):
            for dependency in role.dependencies:
                with suppress(ApplierError):
                    self.add_role(self.library.role(dependency.name, role), depth + 1)
            self.add_tasks(role.tasks.nodes, role, depth)

    def add_tasks(self, nodes: Iterable[Node], role: Role | None, depth: int = 0) -> None:
        for task in walk(nodes):
            if task.register:
                self.names.setdefault(task.register, task.location)
            try:
                self._add_task(task, role, depth)
            except ApplierError:
                self.complete = False

    def _add_task(self, task: Task, role: Role | None, depth: int) -> None:
        folders = self.library.search_path(role, task.location.file)
        file = task.free_form or task.arguments.get("file")
        if not task.module:
            self.complete = False
        elif task.module == "set_fact":
            self.complete &= not task.argument_expressions
            for name, value in task.arguments.items():
                if name != "cacheable" and self._is_plain(Traced(name)):
                    self.names.setdefault(name, value.key_location or task.location)
        elif task.module == "include_vars" and "name" in task.arguments:
            if self._is_plain(task.arguments["name"]):
                self.names.setdefault(task.arguments["name"].value, task.location)
        elif task.module == "include_vars" and self._is_plain(file) and file:
            for name in self.library.variable_file(self.library.find(file, "vars", folders, task.location), None):
                self.names.setdefault(name, task.location)
        elif task.module in TASK_INCLUDES and self._is_plain(file) and file:
            path = self.library.find_tasks(file, task, role)
            if self._is_new(path, depth):
                self.add_tasks(self.library.task_file(path, task.location).nodes, role, depth + 1)
        elif task.module in ROLE_INCLUDES:
            other = task.arguments.get("name") or task.arguments.get("role")
            start = task.arguments.get("tasks_from") or Traced("main")
            if self._is_plain(other) and self._is_plain(start) and other:
                self.add_role(self.library.role(other, role, EntryPoints(start.value)), depth + 1)

    def _is_plain(self, name: Traced | None) -> bool:
        plain = name is not None and isinstance(name.value, str) and not is_template(name.value)
        self.complete &= plain
        return plain

    def _is_new(self, path: str, depth: int) -> bool:
        if path in self._seen or depth > limits.NESTING_DEPTH:
            return False
        self._seen.add(path)
        return True
