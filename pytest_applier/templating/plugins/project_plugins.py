"""Finds the project's own plugins. Their names are read from their source, which runs only if the user allows it."""

from __future__ import annotations

import ast
import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from pytest_applier.project import Project
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import ApplierError

if TYPE_CHECKING:
    from pytest_applier.templating.plugins.plugin_loader import PluginLoader

_KINDS = ("filter", "test", "lookup")
CollectionFinder = Callable[[str], str | None]


class _Names(NamedTuple):
    # The keys of the mapping that `filters()` or `tests()` writes out.
    offered: frozenset[str]
    # Every text and function name in the file, for one that builds its mapping some other way.
    mentioned: frozenset[str]


class ProjectPlugins:
    def __init__(
        self,
        project: Project,
        load: bool = False,
        configured: Mapping[str, Iterable[str]] = {},
        find_collection: CollectionFinder = lambda name: None,
    ) -> None:
        """`configured` has ansible.cfg's folders for "filter", "test" and "lookup".

        `find_collection` gives the folder of a collection such as "ibm.mas_devops".
        """
        self.project = project
        self.load = load
        self.find_collection = find_collection
        self._owners: set[str] = set()
        self._files = {kind: self._files_in(configured.get(kind, ())) for kind in _KINDS}
        self._names: dict[str, _Names] = {}
        self._answers: dict[tuple[str, str, bool], str | None] = {}
        # Grows when there are more plugins to find.
        self.revision = 0

    def add_beside(self, *folders: str) -> None:
        """Takes in the `filter_plugins` and so on of a playbook's or role's folder, for the rest of the run."""
        for folder in folders:
            if folder in self._owners:
                continue
            self._owners.add(folder)
            for kind in _KINDS:
                if found := self._files_in([os.path.join(folder, f"{kind}_plugins")]):
                    self._files[kind] = [*found, *self._files[kind]]
                    self._answers = {}
                    self.revision += 1

    def _files_in(self, folders: Iterable[str]) -> list[str]:
        present = [folder for folder in folders if os.path.isdir(folder) and self.project.is_inside(folder)]
        paths = [os.path.join(folder, name) for folder in present for name in sorted(os.listdir(folder))]
        return [path for path in paths if path.endswith(".py") and not path.endswith("__init__.py")]

    def file_of(self, kind: str, name: str, certainly: bool) -> str | None:
        """The file that offers the plugin. Unless `certainly`, one that only mentions its name will do."""
        key = kind, name, certainly
        if key not in self._answers:
            self._answers[key] = self._search(kind, name, certainly)
        return self._answers[key]

    def _search(self, kind: str, name: str, certainly: bool) -> str | None:
        collection, _, short = name.removeprefix("ansible.legacy.").rpartition(".")
        paths = self._files[kind]
        if collection:
            root = self.find_collection(collection)
            paths = self._files_in([os.path.join(root, "plugins", kind)]) if root else []
        if kind == "lookup":
            return next((path for path in paths if os.path.basename(path) == f"{short}.py"), None)
        offering = [path for path in paths if short in self._names_in(path).offered]
        if not offering and not certainly:
            offering = [path for path in paths if short in self._names_in(path).mentioned]
        return next(iter(offering), None)

    def _names_in(self, path: str) -> _Names:
        if path not in self._names:
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    self._names[path] = _read_names(ast.parse(self.project.read_bytes(path)))
            except (ApplierError, SyntaxError, ValueError, RecursionError, MemoryError):
                self._names[path] = _Names(frozenset(), frozenset())
        return self._names[path]

    @cached_property
    def loader(self) -> PluginLoader:
        from pytest_applier.templating.plugins.plugin_loader import PluginLoader

        assert self.load
        return PluginLoader(self.project, self.find_collection)


def _read_names(tree: ast.AST) -> _Names:
    offered: set[object] = set()
    mentioned: set[object] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            mentioned.add(node.value)
        elif isinstance(node, ast.FunctionDef):
            mentioned.add(node.name)
            if node.name in ("filters", "tests"):
                mappings = [inner for inner in ast.walk(node) if isinstance(inner, ast.Dict)]
                offered.update(key.value for one in mappings for key in one.keys if isinstance(key, ast.Constant))
    return _Names(frozenset(map(str, offered)), frozenset(map(str, mentioned)))
