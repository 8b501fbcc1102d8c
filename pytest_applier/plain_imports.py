"""Keeps pytest from rewriting our modules, once a run is known to use them. PYTEST_DONT_REWRITE

pytest rewrites every module of a plugin, and so ignores the bytecode that pip compiled. Where it cannot cache its own,
as in many containers, that costs seconds on each run.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder


class _PlainImports:
    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("pytest_applier.") else None


def import_plainly() -> None:
    if not (sys.meta_path and isinstance(sys.meta_path[0], _PlainImports)):
        sys.meta_path[:] = [_PlainImports(), *(one for one in sys.meta_path if not isinstance(one, _PlainImports))]
