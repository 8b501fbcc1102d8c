"""The roles that are loaded with a play: those of `roles` and of `import_role`, with their dependencies."""

from __future__ import annotations

import os
from collections.abc import Iterator

from pytest_applier.playbook.handlers import RoleOfHandler
from pytest_applier.playbook.plays import TASK_SECTIONS, Play, resolved_text
from pytest_applier.playbook.roles import MAIN, EntryPoints, Library, Role, RoleEntry, TaskFile, role_entries
from pytest_applier.playbook.syntax import Node, Task, walk_with_blocks
from pytest_applier.records import NamedTuple
from pytest_applier.templating.evaluator import Evaluator
from pytest_applier.values.findings import ApplierError


class StaticRole(NamedTuple):
    origin: RoleOfHandler
    is_public: bool
    is_imported: bool


class StaticRoles:
    """One that cannot be read is left out here, and reported when its turn comes."""

    def __init__(self, library: Library, play: Play, evaluator: Evaluator) -> None:
        self._library = library
        self._play = play
        self._evaluator = evaluator
        self._seen: set[str] = set()

    def __iter__(self) -> Iterator[StaticRole]:
        for entry in role_entries(self._play.body.get("roles")):
            yield from self._of_role(entry, None, ())
        for section in TASK_SECTIONS:
            yield from self._of_file(self._library.section(self._play.body, section), None)

    def _of_role(self, entry: RoleEntry, parent: Role | None, importers: tuple[Node, ...]) -> Iterator[StaticRole]:
        """`importers` are the task that imports it, after the blocks round that."""
        importer = next((node for node in importers if isinstance(node, Task)), None)
        library, text = self._library, resolved_text(entry.name, self._evaluator)
        if not text or (library.native and library.native.is_named(text)):
            return
        try:
            starts = self._entry_points(importer) if importer else MAIN
            role = library.role(entry.name.becomes(text), parent, starts, (parent or self._play).collections)
        except ApplierError:
            return
        shown = os.path.basename(role.path) if os.path.isabs(text) else text
        own = RoleOfHandler(role, shown, entry.parameters, entry.vars, None, tuple(node.keywords for node in importers))
        for origin in own.with_dependencies(library):
            member = origin.role
            yield StaticRole(origin, importer is None or importer.says("public", True), importer is not None)
            if member.tasks.path not in self._seen:
                self._seen.add(member.tasks.path)
                yield from self._of_file(member.tasks, member)

    def _of_file(self, file: TaskFile, role: Role | None) -> Iterator[StaticRole]:
        for task, blocks in walk_with_blocks(self._library.with_imports(file, role).nodes):
            if task.module == "import_role" and task.included:
                yield from self._of_role(RoleEntry(task.included, {}, {}), role, (*blocks, task))

    def _entry_points(self, task: Task) -> EntryPoints:
        typed = {part: task.arguments.get(f"{part}_from") for part in EntryPoints._fields}
        return EntryPoints(
            **{part: resolved_text(raw, self._evaluator) or "main" for part, raw in typed.items() if raw}
        )
