"""Finds roles and task files, and reads each once."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pytest_applier.file_names import joined
from pytest_applier.inventory import ansible_yaml
from pytest_applier.playbook.syntax import Node, Task, listed, parse_tasks, walk
from pytest_applier.project import Project
from pytest_applier.toolchain import Ansible
from pytest_applier.values.findings import ApplierError, Finding, Location, Reason, error, unverified
from pytest_applier.values.traced import Traced

_EXTENSIONS = (".yml", ".yaml", ".json", "")


class TaskFile(NamedTuple):
    path: str
    nodes: tuple[Node, ...]
    problem: Finding | None

    @classmethod
    def of(cls, path: str, nodes: tuple[Node, ...]) -> TaskFile:
        return cls(path, nodes, next((task.problem for task in walk(nodes) if task.problem), None))


class EntryPoints(NamedTuple):
    """The files that `tasks_from`, `defaults_from` and `vars_from` choose."""

    tasks: str = "main"
    defaults: str = "main"
    vars: str = "main"


MAIN = EntryPoints()


class Dependency(NamedTuple):
    name: Traced
    keywords: Mapping[str, Traced]
    parameters: Mapping[str, Traced]


class Role(NamedTuple):
    path: str
    tasks: TaskFile
    defaults: Mapping[str, Traced]
    vars: Mapping[str, Traced]
    dependencies: tuple[Dependency, ...]
    allows_duplicates: bool
    collections: tuple[str, ...]


class Library:
    def __init__(self, project: Project, ansible: Ansible, roles_path: Sequence[str], playbook_dir: str) -> None:
        self.project = project
        self.ansible = ansible
        self.playbook_dir = playbook_dir
        folders = (os.path.join(playbook_dir, "roles"), *roles_path, playbook_dir)
        self.folders = list(dict.fromkeys(os.path.normpath(os.path.join(playbook_dir, each)) for each in folders))
        self._roles: dict[tuple[str, str, EntryPoints], Role] = {}
        self._task_files: dict[str, TaskFile] = {}
        self._variable_files: dict[str, Mapping[str, Traced]] = {}

    def role(self, name: Traced, parent: Role | None = None, entry: EntryPoints = MAIN) -> Role:
        """Raises ApplierError: not verified where the role is out of reach, an error where it is broken."""
        if not isinstance(name.value, str) or not name.value.strip() or "\0" in name.value:
            raise ApplierError(error("bad-item", "the name of a role must be text", name.location))
        beside = os.path.dirname(parent.path) if parent else ""
        key = name.value, beside, entry
        if key not in self._roles:
            self._roles[key] = self._read_role(self._find_role(name, beside), entry, name.location)
        return self._roles[key]

    def task_file(self, path: str, asked_at: Location | None) -> TaskFile:
        if path not in self._task_files:
            document = ansible_yaml.load_file(self.project, path, asked_at)
            if document.value and not isinstance(document.value, list):
                message = f"`{self.project.show(path)}` must hold a list of tasks"
                raise ApplierError(error("bad-item", message, document.location, "start each task with `- `"))
            self._task_files[path] = TaskFile.of(path, parse_tasks(document.members(), self.ansible))
        return self._task_files[path]

    def variable_file(self, path: str, asked_at: Location | None) -> Mapping[str, Traced]:
        if self.project.files.written(path):
            return self._read_variables(path, asked_at)
        if path not in self._variable_files:
            self._variable_files[path] = self._read_variables(path, asked_at)
        return self._variable_files[path]

    def _read_variables(self, path: str, asked_at: Location | None) -> Mapping[str, Traced]:
        document = ansible_yaml.load_file(self.project, path, asked_at)
        if document.value and not isinstance(document.value, dict):
            raise ApplierError(error("bad-item", f"`{self.project.show(path)}` must hold a mapping", document.location))
        return dict(document.items())

    def search_path(self, role: Role | None, task_file: str) -> tuple[str, ...]:
        """Where a task's relative paths start, nearest first."""
        folders = (role.path if role else "", os.path.dirname(task_file), self.playbook_dir)
        return tuple(dict.fromkeys(filter(None, folders)))

    def find_tasks(self, name: Traced, task: Task, role: Role | None) -> str:
        """The file that an include or import means. Only an import prefers its own file's folder to the role's."""
        folders = self.search_path(role, task.location.file)
        nearest = (os.path.dirname(task.location.file),) if task.module != "include_tasks" else ()
        return self.find(name, "tasks", (*nearest, *folders), task.location)

    def find(self, name: Traced, subfolder: str, folders: Sequence[str], asked_at: Location) -> str:
        """The path that a task means by `name`, looked for in each folder's `subfolder` and then in the folder."""
        relative = str(name.value)
        paths = [joined(folder, middle, relative) for folder in folders for middle in (subfolder, "")]
        if os.path.isabs(relative) or "\0" in relative:
            self.project.require_inside(relative, asked_at)
        for path in paths:
            if self.project.files.exists(path):
                self.project.require_inside(path, asked_at)
                return os.path.normpath(path)
        self.project.require_inside(paths[0], asked_at)
        places = ", ".join(dict.fromkeys(f"`{self.project.show(os.path.dirname(path))}`" for path in paths))
        missing = error("bad-source", f"no such file: `{self.project.show(relative)}`", name.location or asked_at)
        raise ApplierError(missing._replace(notes=(f"looked in {places}",), reason=Reason.MISSING_FILE))

    def _find_role(self, name: Traced, beside: str) -> str:
        folders = [*self.folders[:-1], beside, self.folders[-1]] if beside else self.folders
        paths = [joined(folder, name.value) for folder in folders]
        own = [] if os.path.isabs(name.value) else list(self._paths_in_project(name.value))
        found = [path for path in paths if os.path.isdir(path)]
        found += [path for path in own if os.path.isdir(os.path.join(path, "tasks"))]
        if found:
            self.project.require_inside(found[0], name.location)
            return os.path.normpath(found[0])
        places = ", ".join(dict.fromkeys(f"`{self.project.show(path)}`" for path in (*paths, *own)))
        help = (
            "install it and name its folder with `--applier-roles-path=DIR`, or give its facts in `conftest.py`: "
            f"`registry.add_step_facts({name.value!r}, {{...}})`"
        )
        finding = unverified(f"the role `{name.value}` was not found, so it is not checked", name.location, help)
        raise ApplierError(finding._replace(notes=(f"looked for {places}",)))

    def _paths_in_project(self, name: str) -> Iterator[str]:
        """`my-repo/sub/role` may be the project's own `sub/role`, installed under the repository's name."""
        inner = name.partition("/")[2]
        folder = self.playbook_dir
        while inner and self.project.contains(folder):
            yield os.path.join(folder, inner)
            if folder == (folder := os.path.dirname(folder)):
                break

    def _read_role(self, path: str, entry: EntryPoints, asked_at: Location | None) -> Role:
        task_paths = self._role_files(path, "tasks", entry.tasks, asked_at)
        tasks = (
            self.task_file(task_paths[0], asked_at)
            if task_paths
            else TaskFile(os.path.join(path, "tasks", ""), (), None)
        )
        meta = self._role_variables(path, "meta", "main", asked_at)
        return Role(
            path,
            tasks,
            self._role_variables(path, "defaults", entry.defaults, asked_at),
            self._role_variables(path, "vars", entry.vars, asked_at),
            tuple(map(_dependency, listed(meta.get("dependencies")))),
            "allow_duplicates" in meta and meta["allow_duplicates"].value is True,
            tuple(str(name.value) for name in listed(meta.get("collections"))),
        )

    def _role_variables(self, role: str, part: str, stem: str, asked_at: Location | None) -> dict[str, Traced]:
        variables: dict[str, Traced] = {}
        for path in self._role_files(role, part, stem, asked_at):
            variables.update(self.variable_file(path, asked_at))
        return variables

    def _role_files(self, role: str, part: str, stem: str, asked_at: Location | None) -> list[str]:
        base = os.path.join(role, part, stem)
        self.project.require_inside(base, asked_at)
        for extension in _EXTENSIONS if stem == "main" else ("", *_EXTENSIONS):
            if os.path.isfile(base + extension):
                return [base + extension]
        if part != "tasks" and os.path.isdir(base):
            paths = (os.path.join(folder, name) for folder, _, names in os.walk(base) for name in names)
            return sorted(path for path in paths if _is_variable_file(os.path.basename(path)))
        if stem != "main":
            raise ApplierError(error("bad-source", f"the role has no `{part}/{stem}`", asked_at))
        return []


def _is_variable_file(name: str) -> bool:
    return not name.startswith(".") and not name.endswith("~") and os.path.splitext(name)[1] in _EXTENSIONS


def _dependency(raw: Traced) -> Dependency:
    if not isinstance(raw.value, dict):
        return Dependency(raw, {}, {})
    given = dict(raw.items())
    keywords = {key: given.pop(key) for key in ("when", "tags", "vars", "no_log", "ignore_errors") if key in given}
    names = [given.pop(key) for key in ("role", "name", "src") if key in given]
    return Dependency(names[0] if names else raw, keywords, given)
