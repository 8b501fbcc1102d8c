"""Test Kubernetes and OpenShift configuration that Ansible templates.

Every pytest run imports this module, on Python 2.7 too, so its names are imported on first use.
"""

import importlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pytest_applier import layers, portable
    from pytest_applier.api.applier import Applier
    from pytest_applier.api.assertions import (
        assert_clean,
        assert_evaluated_late,
        assert_resolves,
        assert_type_preserved,
    )
    from pytest_applier.api.run import Run
    from pytest_applier.findings import ApplierError
    from pytest_applier.render.survival import assert_survives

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
    "ApplierError": "findings",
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
