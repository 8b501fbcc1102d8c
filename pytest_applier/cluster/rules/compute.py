"""Requests and limits, LimitRanges and ResourceQuotas."""

from __future__ import annotations

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.rules import checks
from pytest_applier.cluster.rules.checks import immutable, one_of, qualified_name, required, rule, unique
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.rules.metadata import check_expression
from pytest_applier.cluster.schema.quantity import UNIT, amount, parse_quantity

_COMPUTE = ("cpu", "memory", "ephemeral-storage")
_COUNTED = (
    "pods",
    "resourcequotas",
    "services",
    "services.nodeports",
    "services.loadbalancers",
    "replicationcontrollers",
    "secrets",
    "configmaps",
    "persistentvolumeclaims",
)
_BOUNDED = tuple(f"{bound}{name}" for bound in ("", "requests.", "limits.") for name in _COMPUTE)
_QUOTA = (*_BOUNDED, *_COUNTED, "requests.storage")
# What a quota with a scope may limit.
_TRACKED = {"BestEffort": ("pods",), "VolumeAttributesClass": ("persistentvolumeclaims", "requests.storage")}
_TRACKED_FOR_PODS = ("pods", *(name for name in _BOUNDED if not name.endswith("storage")))
_OPPOSITE_SCOPES = (("BestEffort", "NotBestEffort"), ("Terminating", "NotTerminating"))
_THOUSANDTH = UNIT // 1000


def _is_extended(name: str) -> bool:
    return "/" in name and "kubernetes.io/" not in name


def amounts(at: At, standard: tuple[str, ...] = _COMPUTE, user: str = "containers") -> None:
    """A list of resources. A name without a domain must be one of the standard ones."""
    for name, quantity in at.entries():
        if name not in standard:
            qualified_name(quantity.showing(name))
            if "/" not in name and not name.startswith(("hugepages-", "requests.hugepages-")):
                quantity.showing(name).invalid(f"must be a standard resource for {user}")
        checks.non_negative_quantity(quantity)
        counted = name in _COUNTED or (_is_extended(name) and not name.startswith("requests."))
        if counted and amount(quantity.value) % UNIT:
            quantity.invalid("must be an integer")


def requirements(at: At) -> None:
    if not at:
        return
    limits, requests = at["limits"], at["requests"]
    amounts(limits)
    amounts(requests)
    for name, request in requests.entries(named=False):
        limit, exact = limits[name].value, _is_extended(name) or name.startswith("hugepages-")
        if limit is None:
            if exact:
                limits.required("Limit must be set for non overcommitable resources")
        elif exact and amount(request.value) != amount(limit):
            request.invalid(f"must be equal to {name} limit of {limit}")
        elif amount(request.value) > amount(limit):
            request.invalid(f"must be less than or equal to {name} limit of {limit}")
    names = {*(limits.value or ()), *(requests.value or ())}
    if any(name.startswith("hugepages-") for name in names) and names.isdisjoint(("cpu", "memory")):
        at.forbidden("HugePages require cpu or memory")


def _round_up(struct: Manifest) -> None:
    """Nothing finer than a thousandth is kept."""
    for resources in struct.values():
        for name, text in resources.items() if isinstance(resources, dict) else ():
            if (size := amount(text)) % _THOUSANDTH:
                rounded = -(-abs(size) // _THOUSANDTH) * _THOUSANDTH
                resources[name] = str(parse_quantity(text)._replace(billionths=rounded if size > 0 else -rounded))


def _fill_limits(item: Manifest) -> None:
    _round_up(item)
    if item["type"] == "Container":
        if default := item.get("max", {}) | item.get("default", {}):
            item["default"] = default
        if request := item.get("min", {}) | default | item.get("defaultRequest", {}):
            item["defaultRequest"] = request


def _limits(at: At) -> None:
    kind = at["type"]
    if "/" in kind.value:
        qualified_name(kind)
    elif kind.value not in ("Pod", "Container", "PersistentVolumeClaim"):
        kind.invalid("must be a standard limit type or fully qualified")
    standard = _COMPUTE if kind.value in ("Pod", "Container") else (*_QUOTA, "storage")
    for key in ("max", "min", "default", "defaultRequest", "maxLimitRequestRatio"):
        if kind.value == "Pod" and key.startswith("default") and at[key]:
            at[key].forbidden("may not be specified when `type` is 'Pod'")
        for name, quantity in at[key].entries():
            qualified_name(quantity.showing(name))
            if name not in standard and "/" not in name and "hugepages-" not in name:
                quantity.showing(name).invalid("must be a standard resource type or fully qualified")
    if kind.value == "PersistentVolumeClaim" and not (at["min"]["storage"] or at["max"]["storage"]):
        at["limits"].required("either minimum or maximum storage value is required, but neither was provided")
    _limits_in_order(at)


def _limits_in_order(at: At) -> None:
    order = ("min", "defaultRequest", "default", "max")
    for index, lower in enumerate(order):
        for name, low in at[lower].entries():
            for upper in order[index + 1 :]:
                if (high := at[upper][name]) and amount(low.value) > amount(high.value):
                    low.invalid(f"{lower} value {low.value} is greater than {upper} value {high.value}")
    for name, ratio in at["maxLimitRequestRatio"].entries():
        low, high = at["min"][name], at["max"][name]
        if amount(ratio.value) < UNIT:
            ratio.invalid(f"ratio {ratio.value} is less than 1")
        elif low and high and 0 < amount(high.value) * UNIT < amount(ratio.value) * amount(low.value):
            ratio.invalid(f"ratio {ratio.value} is greater than max/min")


def _quota(at: At) -> None:
    amounts(at["hard"], _QUOTA, "quota")
    standard = set(at["hard"].value or ()).intersection(_QUOTA)
    expressions = at["scopeSelector"]["matchExpressions"]
    for scopes in (list(at["scopes"]), [expression["scopeName"] for expression in expressions]):
        for scope in scopes:
            if not standard.issubset(_TRACKED.get(scope.value, _TRACKED_FOR_PODS)):
                scope.invalid("unsupported scope applied to resource")
        names = {scope.value for scope in scopes}
        if any(names.issuperset(pair) for pair in _OPPOSITE_SCOPES):
            scopes[0].invalid("conflicting scopes")


def _scope(at: At) -> None:
    check_expression(at, ("In", "NotIn"), ("Exists", "DoesNotExist"))
    if at["scopeName"].value not in ("PriorityClass", "VolumeAttributesClass"):
        one_of("Exists")(at["operator"])


DEFAULTS = {
    "core.v1.ResourceRequirements": _round_up,
    "core.v1.VolumeResourceRequirements": _round_up,
    "core.v1.LimitRangeItem": _fill_limits,
}
RULES = {
    "core.v1.ResourceRequirements": requirements,
    "core.v1.LimitRangeSpec": rule(limits=unique("type")),
    "core.v1.LimitRangeItem": _limits,
    "core.v1.ResourceQuotaSpec": _quota,
    "core.v1.ScopedResourceSelectorRequirement": rule(_scope, scopeName=required()),
}
UPDATES = {"core.v1.ResourceQuota": immutable("spec.scopes")}
