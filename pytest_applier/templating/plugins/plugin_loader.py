"""Runs the source of a project's plugin. It gets an `import` of its own, so the process's modules stay as they are."""

from __future__ import annotations

import builtins
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from pytest_applier.project import Project
from pytest_applier.templating.plugins.ansible_imports import ansible_modules
from pytest_applier.values.findings import ApplierError


class NotLoaded(Exception):
    """`problem` completes "the file ..."."""

    def __init__(self, problem: str, help: str = "") -> None:
        self.problem = problem
        self.help = help


def not_loaded(failure: BaseException) -> NotLoaded:
    if not isinstance(failure, ImportError) or not failure.name:
        return NotLoaded(f"fails to load ({type(failure).__name__})")
    if failure.name.partition(".")[0] in ("ansible", "ansible_collections"):
        return NotLoaded(f"imports a part of `{failure.name}` that is not modelled")
    return NotLoaded(f"imports `{failure.name}`, which is not installed", "install its package where pytest runs")


class PluginLoader:
    def __init__(self, project: Project, find_collection: Callable[[str], str | None]) -> None:
        self._project = project
        self._find_collection = find_collection
        self._ansible = ansible_modules()
        # By file. A plugin may go on without an import, and fail only when it is called.
        self.failed_imports: dict[str, NotLoaded] = {}
        self._modules: dict[str, ModuleType] = {}
        self._tables: dict[str, dict[str, Callable[..., Any]] | NotLoaded] = {}

    def table(self, path: str, kind: str) -> dict[str, Callable[..., Any]]:
        if path not in self._tables:
            try:
                holder = getattr(self._module(path.removesuffix(".py")), f"{kind.title()}Module")()
                self._tables[path] = dict(getattr(holder, f"{kind}s")())
            except (Exception, SystemExit) as failure:
                self._tables[path] = not_loaded(failure)
        table = self._tables[path]
        if isinstance(table, NotLoaded):
            raise table
        return table

    def _module(self, stem: str) -> ModuleType:
        """The module or package at a path without `.py`."""
        if stem not in self._modules:
            module = self._modules[stem] = ModuleType(f"applier_project_plugin_{len(self._modules)}")
            module.__file__ = os.path.join(stem, "__init__.py") if os.path.isdir(stem) else f"{stem}.py"
            module.__dict__["__builtins__"] = {**vars(builtins), "__import__": self._import}
            try:
                if not os.path.isdir(stem) or os.path.isfile(module.__file__):
                    self._execute(module, module.__file__)
            except BaseException:
                del self._modules[stem]
                raise
        return self._modules[stem]

    def _execute(self, module: ModuleType, path: str) -> None:
        try:
            source = self._project.read_bytes(path)
        except ApplierError:
            raise ImportError(name=f"ansible_collections...{os.path.basename(path).removesuffix('.py')}") from None
        sys.modules[module.__name__] = module  # dataclasses look for it there
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                exec(compile(source, path, "exec", dont_inherit=True), module.__dict__)
        finally:
            del sys.modules[module.__name__]

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
    ) -> Any:
        try:
            return self._imported(name, globals, fromlist, level)
        except ImportError as failure:
            self.failed_imports.setdefault((globals or {}).get("__file__", ""), not_loaded(failure))
            raise

    def _imported(self, name: str, globals: Any, fromlist: Sequence[str], level: int) -> Any:
        parts = name.split(".") if name else []
        if level:
            return self._from_folder(os.path.join(globals["__file__"], *[os.pardir] * level, *parts), fromlist)
        if parts[0] == "ansible":
            if name not in self._ansible or not all(hasattr(self._ansible[name], one) for one in fromlist or ()):
                raise ImportError(name=name)
            return self._ansible[name if fromlist else "ansible"]
        if parts[0] == "ansible_collections":
            root = self._find_collection(".".join(parts[1:3])) if fromlist else None
            if root is None:
                raise ImportError(name=name)
            return self._from_folder(os.path.join(root, *parts[3:]), fromlist)
        return builtins.__import__(name, fromlist=fromlist)

    def _from_folder(self, stem: str, wanted: Sequence[str]) -> ModuleType:
        stem = os.path.normpath(stem)
        module = self._module(stem)
        for name in wanted if os.path.isdir(stem) else ():
            if name != "*" and not hasattr(module, name):
                setattr(module, name, self._module(os.path.join(stem, name)))
        return module
