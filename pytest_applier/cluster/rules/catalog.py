"""Finds the rules for a type of the table, and applies them to every struct of an object.

A module of rules may define, each keyed by the name of a type:

    DEFAULTS  fills in the struct wherever it occurs
    RULES     checks the struct wherever it occurs
    UPDATES   compares an object of that type with the one it replaces
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from typing import Any

from pytest_applier.cluster.backend import Cause, Manifest
from pytest_applier.cluster.rules.checks import Check, UpdateCheck
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.schema.table import struct
from pytest_applier.records import NamedTuple
from pytest_applier.values.traced import Path

Structs = Iterable[tuple[str, Manifest, Path]]

# By the first word of a type's name. They are imported on first use.
_MODULES = {
    "admissionregistration": ("administration",),
    "apiextensions": ("definitions",),
    "apiregistration": ("administration",),
    "apps": ("workloads",),
    "autoscaling": ("autoscaling",),
    "batch": ("jobs",),
    "configuration": ("configuration",),
    "coordination": ("administration",),
    "core": ("compute", "containers", "placement", "pods", "services", "storage", "volumes"),
    "discovery": ("networking",),
    "meta": ("metadata",),
    "networking": ("networking",),
    "node": ("administration",),
    "openshift": ("builds", "deployment_configs", "images", "openshift", "routes"),
    "policy": ("autoscaling",),
    "rbac": ("rbac",),
    "scheduling": ("administration",),
    "storage": ("storage",),
}
# The commonest types of `core` count as a package of their own, so that they do not load the rules for pods.
_CONFIGURATION = ("ConfigMap", "Secret", "Namespace", "NamespaceSpec", "NamespaceStatus", "NodeSpec")
# The table lists values for these, but the server does not hold them to it.
_UNCHECKED_ENUMS = ("stopSignal",)
# Below these, the server drops the structs, or does not hold them to their usual rules.
_UNCHECKED_FIELDS = frozenset(("status", "metric", "inlineVolumeSpec", "clusterTrustBundle"))


class Rules(NamedTuple):
    fill: Callable[[Manifest], None] | None
    check: Check | None
    update: UpdateCheck | None
    enums: tuple[tuple[str, tuple[str, ...]], ...]


@cache
def _declared(package: str, table: str) -> dict[str, Any]:
    modules = (import_module(f"{__package__}.{name}") for name in _MODULES.get(package, ()))
    return {name: value for module in modules for name, value in getattr(module, table, {}).items()}


@cache
def rules_of(name: str) -> Rules:
    package = "configuration" if name.removeprefix("core.v1.") in _CONFIGURATION else name.partition(".")[0]
    fields = struct(name).fields.items()
    return Rules(
        _declared(package, "DEFAULTS").get(name),
        _declared(package, "RULES").get(name),
        _declared(package, "UPDATES").get(name),
        tuple((key, field.enum) for key, field in fields if field.enum and key not in _UNCHECKED_ENUMS),
    )


def fill_defaults(structs: Structs) -> None:
    for name, value, _ in structs:
        if fill := rules_of(name).fill:
            fill(value)


def check_structs(structs: Structs, causes: list[Cause]) -> None:
    for name, value, path in structs:
        _, check, _, enums = rules_of(name)
        if not (check or enums) or not _UNCHECKED_FIELDS.isdisjoint(path):
            continue
        at = At(value, path, causes)
        for key, supported in enums:
            if (given := value.get(key)) and given not in supported:
                for place in at[key] if isinstance(given, list) else (at[key],):
                    if place.value not in supported:
                        place.unsupported(supported)
        if check:
            check(at)
