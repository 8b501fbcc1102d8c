"""What tasks may do, told without running them."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from pytest_applier import limits
from pytest_applier.playbook.modules.table import module_of
from pytest_applier.playbook.plays import TASK_SECTIONS, Play, resolved_text
from pytest_applier.playbook.roles import MAIN, EntryPoints, Library, Role, role_entries
from pytest_applier.playbook.syntax import ROLE_INCLUDES, TASK_INCLUDES, Node, Task, listed, walk
from pytest_applier.templating.evaluator import Evaluator
from pytest_applier.values.findings import ApplierError, Finding, Location
from pytest_applier.values.kinds import is_template
from pytest_applier.values.traced import Traced


class SurveyedTask(NamedTuple):
    task: Task
    role: Role | None
    collections: tuple[str, ...]

    @property
    def writes(self) -> bool:
        return bool(self.task.action) and module_of(self.task.action, self.collections).may_write(self.task)


class Survey:
    """Follows includes. `complete` is false if some tasks or names cannot be told."""

    def __init__(self, library: Library, guesses: bool = False) -> None:
        """With `guesses`, a computed name stands for every file or role that it could name."""
        self.library = library
        self.tasks: list[SurveyedTask] = []
        # The names that the tasks would set, with the task that sets each.
        self.names: dict[str, Location] = {}
        self.roles: dict[str, Role] = {}
        # What Ansible refuses to load.
        self.problems: list[Finding] = []
        self.uses_native_role = False
        self.complete = True
        self._guesses = guesses
        self._evaluator: Evaluator | None = None
        self._collections: tuple[str, ...] = ()
        self._seen: set[str] = set()

    def add_play(self, play: Play, evaluator: Evaluator) -> None:
        self.library.playbook_dir, self._evaluator = play.directory, evaluator
        self._collections = play.collections
        for entry in role_entries(play.body.get("roles")):
            self.add_role(entry.name, None)
        for section in (*TASK_SECTIONS, "handlers"):
            self.add_tasks(self.library.section(play.body, section).nodes, None)

    def add_role(self, name: Traced, parent: Role | None, starts: Traced | None = None, depth: int = 0) -> None:
        native = self.library.native
        if native and (native.is_named(name.value) or native.is_named(resolved_text(name, self._evaluator))):
            self.uses_native_role |= starts is None or os.path.splitext(str(starts.value))[0] == "main"
            return
        folders = [os.path.dirname(parent.path)] if parent else []
        for text in self._candidates(name, [*folders, *self.library.role_folders()[:-1]]):
            with self._noting_problems():
                collections = parent.collections if parent else self._collections
                role = self.library.role(name.becomes(text), parent, MAIN, collections)
                for start in self._candidates(starts or Traced("main"), [os.path.join(role.path, "tasks")]):
                    entry = EntryPoints(start)
                    self._add_found(self.library.role(name.becomes(text), parent, entry, collections), depth)

    def add_tasks(self, nodes: Iterable[Node], role: Role | None, depth: int = 0) -> None:
        for task in walk(nodes):
            own = (str(name.value) for name in listed(task.keywords.get("collections")))
            self.tasks.append(SurveyedTask(task, role, (*own, *(role.collections if role else self._collections))))
            if task.register:
                self.names.setdefault(task.register, task.location)
            with self._noting_problems():
                self._add_task(task, role, depth)

    def _add_found(self, role: Role, depth: int) -> None:
        self.roles.setdefault(role.path, role)
        if self._is_new(role.tasks.path, depth):
            for dependency in role.dependencies:
                self.add_role(dependency.name, role, None, depth + 1)
            self.add_tasks(role.tasks.nodes, role, depth + 1)
        if self._guesses and role.handlers.nodes and self._is_new(role.handlers.path, depth):
            self.add_tasks(role.handlers.nodes, role, depth + 1)

    def _add_task(self, task: Task, role: Role | None, depth: int) -> None:
        if task.problem:
            raise ApplierError(task.problem)
        if task.module == "set_fact":
            self.complete &= not task.argument_expressions
            for name, value in task.arguments.items():
                if name != "cacheable" and self._is_plain(Traced(name)):
                    self.names.setdefault(name, value.key_location or task.location)
        elif task.module == "include_vars":
            self._add_variables(task, role)
        elif task.module in TASK_INCLUDES and task.included:
            folders = self.library.search_path(role, task.location.file)
            places = [os.path.join(folder, middle) for folder in folders[:2] for middle in ("tasks", "")]
            for text in self._candidates(task.included, places if role else folders[:1]):
                path = self.library.find_tasks(task.included.becomes(text), task, role)
                if self._is_new(path, depth):
                    is_guess = is_template(task.included.value)
                    with self._noting_problems(certain=not is_guess):
                        nodes = self.library.task_file(path, task.location).nodes
                        if not (is_guess and _holds_no_tasks(nodes)):
                            self.add_tasks(nodes, role, depth + 1)
        elif task.module in ROLE_INCLUDES and task.included:
            self.add_role(task.included, role, task.arguments.get("tasks_from"), depth + 1)

    def _add_variables(self, task: Task, role: Role | None) -> None:
        file = task.free_form or task.arguments.get("file")
        if "name" in task.arguments:
            if self._is_plain(task.arguments["name"]):
                self.names.setdefault(task.arguments["name"].value, task.location)
        elif self._is_plain(file) and file:
            path = self.library.find(file, "vars", self.library.search_path(role, task.location.file), task.location)
            for name in self.library.variable_file(path, None):
                self.names.setdefault(name, task.location)

    def _candidates(self, name: Traced, folders: Iterable[str]) -> list[str]:
        resolved = resolved_text(name, self._evaluator)
        if not is_template(name.value):
            return [resolved.strip()] if resolved else []
        self.complete = False
        typed = re.sub(r"^\{\{\s*role_path\s*\}\}/(tasks/)?", "", name.value.strip())
        pattern = "*".join(map(glob.escape, re.split(r"(?:\{\{.*?\}\}|\{%.*%\})+", typed)))
        if not self._guesses or os.path.isabs(pattern) or pattern.count("*") > 4:
            return [resolved] if resolved else []
        readable = filter(self.library.project.contains, folders)
        matches = (match for folder in readable for match in sorted(glob.glob(pattern, root_dir=folder)))
        return list(dict.fromkeys((*filter(None, [resolved]), *matches)))

    @contextmanager
    def _noting_problems(self, certain: bool = True) -> Iterator[None]:
        """`certain` is false for a file that was only guessed at."""
        try:
            yield
        except ApplierError as failure:
            self.complete = False
            if certain:
                self.problems.append(failure.finding)

    def _is_plain(self, name: Traced | None) -> bool:
        plain = name is not None and isinstance(name.value, str) and not is_template(name.value)
        self.complete &= plain
        return plain

    def _is_new(self, path: str, depth: int) -> bool:
        if path in self._seen or depth > limits.NESTING_DEPTH:
            return False
        self._seen.add(path)
        return True


def _holds_no_tasks(nodes: Iterable[Node]) -> bool:
    """Such as a playbook or a list of values, whose name merely fits."""
    return all(task.problem for task in walk(nodes))
