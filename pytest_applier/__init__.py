"""Test Kubernetes and OpenShift configuration that Ansible templates.

Every pytest run imports this module, on Python 2.7 too, so its names are imported on first use. PYTEST_DONT_REWRITE
"""

import importlib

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
    from pytest_applier.checks.results import Item
    from pytest_applier.cluster.handle import Cluster
    from pytest_applier.render.survival import assert_survives
    from pytest_applier.values.findings import ApplierError, Finding

__all__ = [
    "Applier",
    "ApplierError",
    "Cluster",
    "Finding",
    "Item",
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
    "Cluster": "cluster.handle",
    "Finding": "values.findings",
    "Item": "checks.results",
    "Run": "api.run",
    "assert_survives": "render.survival",
}


def __getattr__(name):
    # type: (str) -> object
    if name not in __all__:
        raise AttributeError("module 'pytest_applier' has no attribute " + repr(name))
    if name != "portable":
        importlib.import_module("pytest_applier.plain_imports").import_plainly()
    if name in ("layers", "portable"):
        return importlib.import_module("pytest_applier." + name)
    return getattr(importlib.import_module("pytest_applier." + _MODULES.get(name, "api.assertions")), name)
