"""Finds roles and task files, and reads each once."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy

from pytest_applier.file_names import joined
from pytest_applier.inventory import ansible_yaml
from pytest_applier.inventory.layout import is_variable_file, names_in
from pytest_applier.playbook.collections import Collections
from pytest_applier.playbook.keywords import OF_ROLE_ENTRY, OF_ROLE_META, malformed, require_keywords
from pytest_applier.playbook.native import NativeRole
from pytest_applier.playbook.syntax import (
    TASK_INCLUDES,
    Block,
    Node,
    Task,
    listed,
    variables_of,
    walk,
)
from pytest_applier.playbook.task_parser import parse_tasks
from pytest_applier.project import Project
from pytest_applier.records import NamedTuple
from pytest_applier.releases.ansible import Ansible
from pytest_applier.values.findings import ApplierError, Finding, Location, Reason, error, unverified
from pytest_applier.values.near_misses import near_miss
from pytest_applier.values.traced import Traced

_EXTENSIONS = (".yml", ".yaml", ".json", "")
_MOST_IMPORTS = 200


class TaskFile(NamedTuple):
    path: str
    nodes: tuple[Node, ...]
    problem: Finding | None

    @classmethod
    def of(cls, path: str, nodes: tuple[Node, ...]) -> TaskFile:
        return cls(path, nodes, next((task.problem for task in walk(nodes) if task.problem), None))


class EntryPoints(NamedTuple):
    """The files that `tasks_from`, `defaults_from`, `vars_from` and `handlers_from` choose."""

    tasks: str = "main"
    defaults: str = "main"
    vars: str = "main"
    handlers: str = "main"


MAIN = EntryPoints()


class RoleEntry(NamedTuple):
    """A member of a play's `roles`, or of a role's `dependencies`."""

    name: Traced
    keywords: Mapping[str, Traced]
    parameters: Mapping[str, Traced]

    @property
    def vars(self) -> dict[str, Traced]:
        return variables_of(self.keywords)


class Role(NamedTuple):
    path: str
    tasks: TaskFile
    handlers: TaskFile
    defaults: Mapping[str, Traced]
    vars: Mapping[str, Traced]
    dependencies: tuple[RoleEntry, ...]
    argument_specs: Mapping[str, Traced]
    allows_duplicates: bool
    # The collection that it is in, and those in which its short names are looked for.
    collection: str | None
    collections: tuple[str, ...]
    # While it runs: the roles that lead to it, nearest first. Their files are found too.
    outer_paths: tuple[str, ...] = ()


class Library:
    def __init__(
        self,
        project: Project,
        ansible: Ansible,
        roles_path: Sequence[str],
        playbook_dir: str,
        collections_path: Sequence[str] = (),
        native: NativeRole | None = None,
        overlooks_stray_keywords: bool = False,
    ) -> None:
        self.project = project
        self.ansible = ansible
        self.native = native
        # That of the play which is running. A play that is imported from another folder has its own.
        self.playbook_dir = playbook_dir
        self.collections = Collections(project, playbook_dir, collections_path)
        self._roles_path = roles_path
        self._overlooks_stray_keywords = overlooks_stray_keywords
        self._roles: dict[object, Role] = {}
        self._documents: dict[str, Traced] = {}
        self._task_files: dict[object, TaskFile] = {}
        self._variable_files: dict[str, Mapping[str, Traced]] = {}

    def for_release(self, ansible: Ansible) -> Library:
        """One that shares the files which were read, and parses their tasks for another release."""
        if self._overlooks_stray_keywords:
            ansible = ansible._replace(refuses_stray_keywords=False)
        if ansible == self.ansible:
            return self
        other = copy(self)
        other.ansible, other._roles, other._task_files = ansible, {}, {}
        return other

    def role_folders(self) -> list[str]:
        folders = ("roles", *self._roles_path, "")
        return list(dict.fromkeys(os.path.normpath(os.path.join(self.playbook_dir, each)) for each in folders))

    def role(
        self, name: Traced, parent: Role | None = None, entry: EntryPoints = MAIN, collections: tuple[str, ...] = ()
    ) -> Role:
        """Raises ApplierError: not verified where the role is out of reach, an error where it is broken."""
        if not isinstance(name.value, str) or not name.value.strip() or "\0" in name.value:
            raise ApplierError(error("bad-item", "the name of a role must be text", name.location))
        beside = os.path.dirname(parent.path) if parent else ""
        key = name.value, beside, entry, collections, self.playbook_dir
        if key not in self._roles:
            path = self.collections.role(name.value, collections) or self._find_role(name, beside)
            self._roles[key] = self._read_role(path, entry, name.location)
        return self._roles[key]

    def dependencies(self, role: Role) -> list[tuple[RoleEntry, Role]]:
        """One that cannot be read is left out here, and reported when its turn comes."""
        found = []
        for entry in role.dependencies:
            with suppress(ApplierError):
                found.append((entry, self.role(entry.name, role, MAIN, role.collections)))
        return found

    def with_dependencies(self, role: Role, seen: set[str] | None = None) -> list[Role]:
        """The roles whose variables it sees, and last itself."""
        seen = {role.path} if seen is None else seen
        roles = []
        for _, found in self.dependencies(role):
            if found.path not in seen:
                seen.add(found.path)
                roles += self.with_dependencies(found, seen)
        return [*roles, role]

    def document(self, path: str, asked_at: Location | None) -> Traced:
        if path not in self._documents:
            self._documents[path] = ansible_yaml.load_file(self.project, path, asked_at)
        return self._documents[path]

    def task_file(self, path: str, asked_at: Location | None) -> TaskFile:
        if path not in self._task_files:
            document = self.document(path, asked_at)
            if document.value and not isinstance(document.value, list):
                message = f"`{self.project.show(path)}` must hold a list of tasks"
                raise ApplierError(error("bad-item", message, document.location, "start each task with `- `"))
            self._task_files[path] = TaskFile.of(path, parse_tasks(document.members(), self.ansible))
        return self._task_files[path]

    def section(self, play: Traced, name: str) -> TaskFile:
        """A play's list of tasks or handlers."""
        if (play, name) not in self._task_files:
            path = play.location.file if play.location else ""
            self._task_files[play, name] = TaskFile.of(path, parse_tasks(listed(play.get(name)), self.ansible))
        return self._task_files[play, name]

    def with_imports(self, file: TaskFile, role: Role | None, seen: set[str] | None = None) -> TaskFile:
        """The file, with a block in place of each `import_tasks` that can be followed without running anything."""
        seen = set() if seen is None else seen
        seen.add(file.path)

        def expanded(node: Node) -> Node:
            if isinstance(node, Block):
                return node._replace(tasks=tuple(map(expanded, node.tasks)))
            if node.module in TASK_INCLUDES and node.is_static and node.included and len(seen) < _MOST_IMPORTS:
                with suppress(ApplierError):  # reported when its turn comes
                    if (path := self.find_tasks(node.included, node, role)) not in seen:
                        inner = self.with_imports(self.task_file(path, node.location), role, seen)
                        return Block(node.location, node.keywords, inner.nodes, (), ())
            return node

        return file._replace(nodes=tuple(map(expanded, file.nodes)))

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
        folders = (*((role.path, *role.outer_paths) if role else ()), os.path.dirname(task_file), self.playbook_dir)
        return tuple(dict.fromkeys(filter(None, folders)))

    def find_tasks(self, name: Traced, task: Task, role: Role | None) -> str:
        """The file that an include or import means. Only an import prefers its own file's folder to the role's."""
        folders = self.search_path(role, task.location.file)
        nearest = (os.path.dirname(task.location.file),) if task.module != "include_tasks" else ()
        return self.find(name, "tasks", (*nearest, *folders), task.location)

    def find(self, name: Traced, subfolder: str, folders: Sequence[str], asked_at: Location) -> str:
        """The path that a task means by `name`, looked for in each folder's `subfolder` and then in the folder."""
        relative = self.project.located(os.path.expanduser(str(name.value)))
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
        *usual, last = self.role_folders()
        folders = list(filter(None, (*usual, beside, last)))
        paths = [joined(folder, self.project.located(name.value)) for folder in folders]
        own = [] if os.path.isabs(name.value) else list(self._paths_in_project(name.value))
        found = [path for path in paths if os.path.isdir(path)]
        found += [path for path in own if os.path.isdir(os.path.join(path, "tasks"))]
        if found:
            self.project.require_inside(found[0], name.location)
            return os.path.normpath(found[0])
        names = (each for folder in folders[:-1] if self.project.contains(folder) for each in names_in(folder))
        if guess := near_miss(name.value, names):
            message = f"there is no role `{name.value}`"
            raise ApplierError(error("bad-item", message, name.location, f"change it to `{guess}`"))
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
        meta = self._role_variables(path, "meta", "main", asked_at)
        require_keywords(meta, OF_ROLE_META, "a role's `meta`", "put it under `galaxy_info`, or remove it")
        dependencies = meta["dependencies"] if "dependencies" in meta and meta["dependencies"].value else None
        if dependencies and not isinstance(dependencies.value, list):
            raise malformed("`dependencies` must be a list", dependencies.location, "start each with `- `")
        specs = meta.get("argument_specs")
        if any(os.path.isfile(os.path.join(path, "meta", f"argument_specs{end}")) for end in _EXTENSIONS):
            specs = self._role_variables(path, "meta", "argument_specs", asked_at).get("argument_specs")
        collection = self.collections.holding(path)
        role = Role(
            path,
            self._role_tasks(path, "tasks", entry.tasks, asked_at),
            self._role_tasks(path, "handlers", entry.handlers, asked_at),
            self._role_variables(path, "defaults", entry.defaults, asked_at),
            self._role_variables(path, "vars", entry.vars, asked_at),
            tuple(role_entries(dependencies)),
            dict(specs.items()) if specs else {},
            "allow_duplicates" in meta and meta["allow_duplicates"].value is True,
            collection,
            (*filter(None, [collection]), *(str(name.value) for name in listed(meta.get("collections")))),
        )
        return role._replace(handlers=self.with_imports(role.handlers, role))

    def _role_tasks(self, role: str, part: str, stem: str, asked_at: Location | None) -> TaskFile:
        paths = self._role_files(role, part, stem, asked_at)
        return self.task_file(paths[0], asked_at) if paths else TaskFile(os.path.join(role, part, ""), (), None)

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
        if part not in ("tasks", "handlers") and os.path.isdir(base):
            paths = (os.path.join(folder, name) for folder, _, names in os.walk(base) for name in names)
            return sorted(filter(is_variable_file, paths))
        if stem != "main" and (self.ansible.needs_folder_of_entry_point or os.path.isdir(os.path.join(role, part))):
            raise ApplierError(error("bad-source", f"the role has no `{part}/{stem}`", asked_at))
        return []


def role_entries(typed: Traced | None) -> list[RoleEntry]:
    return list(map(_entry, listed(typed)))


def _entry(raw: Traced) -> RoleEntry:
    if not isinstance(raw.value, dict):
        return RoleEntry(raw, {}, {})
    given = dict(raw.items())
    names = [given.pop(key) for key in ("role", "name", "src") if key in given]
    # Any other key is a parameter.
    keywords = {key: given.pop(key) for key in list(given) if key in OF_ROLE_ENTRY}
    return RoleEntry(names[0] if names else raw, keywords, given)
