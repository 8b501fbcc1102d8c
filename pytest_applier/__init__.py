"""Test Kubernetes and OpenShift configuration that Ansible templates.

Every pytest run imports this module, on Python 2.7 too, so its names are imported on first use. PYTEST_DONT_REWRITE
"""

import importlib
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from pytest_applier import layers, portable
    from pytest_applier.api.applier import Applier
    from pytest_applier.api.assertions import (
        assert_clean,
        assert_evaluated_late,
        assert_resolves,
        assert_type_preserved,
    )
    from pytest_applier.api.run import Run
    from pytest_applier.render.survival import assert_survives
    from pytest_applier.values.findings import ApplierError

__all__ = [
    "Applier",
    "ApplierError",
    "Run",
    "assert_clean",
    "assert_evaluated_late",
    "assert_resolves",
    "assert_survives",
    "assert_type_preserved",
    "layers",
    "portable",
]
_MODULES = {
    "Applier": "api.applier",
    "ApplierError": "values.findings",
    "Run": "api.run",
    "assert_survives": "render.survival",
}


def __getattr__(name):
    # type: (str) -> object
    if name in ("layers", "portable"):
        return importlib.import_module("pytest_applier." + name)
    if name not in __all__:
        raise AttributeError("module 'pytest_applier' has no attribute " + repr(name))
    return getattr(importlib.import_module("pytest_applier." + _MODULES.get(name, "api.assertions")), name)


class _PlainImports:
    """pytest rewrites every module of a plugin, and so ignores the bytecode that pip compiled.

    Where it cannot cache its own, as in many containers, that costs seconds on each run. None of ours needs rewriting.
    """

    @staticmethod
    def find_spec(name, path=None, target=None):
        # type: (str, Any, Any) -> Any
        if not name.startswith("pytest_applier."):
            return None
        from importlib.machinery import PathFinder

        return PathFinder.find_spec(name, path)


if sys.version_info >= (3, 10):
    sys.meta_path.insert(0, _PlainImports())
