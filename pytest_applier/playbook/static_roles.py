"""The roles that are loaded with a play: those of `roles` and of `import_role`, with their dependencies."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pytest_applier.playbook.plays import TASK_SECTIONS, Play, resolved_text
from pytest_applier.playbook.roles import MAIN, EntryPoints, Library, Role, TaskFile, role_entries
from pytest_applier.playbook.syntax import Task, walk
from pytest_applier.templating.evaluator import Evaluator
from pytest_applier.values.findings import ApplierError
from pytest_applier.values.traced import Traced


class StaticRole(NamedTuple):
    name: str
    parameters: Mapping[str, Traced]
    role: Role
    is_public: bool


class StaticRoles:
    """One that cannot be read is left out here, and reported when its turn comes."""

    def __init__(self, library: Library, play: Play, evaluator: Evaluator) -> None:
        self._library = library
        self._play = play
        self._evaluator = evaluator
        self._seen: set[str] = set()

    def __iter__(self) -> Iterator[StaticRole]:
        for entry in role_entries(self._play.body.get("roles")):
            yield from self._of_role(entry.name, None, MAIN, entry.parameters, True)
        for section in TASK_SECTIONS:
            yield from self._of_file(self._library.section(self._play.body, section), None)

    def _of_role(
        self, name: Traced, parent: Role | None, entry: EntryPoints, parameters: Mapping[str, Traced], is_public: bool
    ) -> Iterator[StaticRole]:
        library, text = self._library, resolved_text(name, self._evaluator)
        if not text or (library.native and library.native.is_named(text)):
            return
        try:
            role = library.role(name.becomes(text), parent, entry, (parent or self._play).collections)
        except ApplierError:
            return
        for member in library.with_dependencies(role):
            shown = text if member is role and not os.path.isabs(text) else os.path.basename(member.path)
            yield StaticRole(shown, parameters, member, is_public)
            if member.tasks.path not in self._seen:
                self._seen.add(member.tasks.path)
                yield from self._of_file(member.tasks, member)

    def _of_file(self, file: TaskFile, role: Role | None) -> Iterator[StaticRole]:
        for task in walk(self._library.with_imports(file, role).nodes):
            if task.module == "import_role" and task.included:
                yield from self._of_role(task.included, role, self._entry_points(task), {}, task.says("public", True))

    def _entry_points(self, task: Task) -> EntryPoints:
        typed = {part: task.arguments.get(f"{part}_from") for part in EntryPoints._fields}
        return EntryPoints(
            **{part: resolved_text(raw, self._evaluator) or "main" for part, raw in typed.items() if raw}
        )
