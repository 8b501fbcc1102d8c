"""HorizontalPodAutoscalers and PodDisruptionBudgets."""

from __future__ import annotations

from pytest_applier.cluster.backend import Manifest, group_of
from pytest_applier.cluster.rules.checks import (
    at_least,
    between,
    defaults,
    dns_label,
    even_if_empty,
    holds,
    not_empty,
    one_of,
    path_segment,
    positive,
    required,
    rule,
    share,
)
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.schema.quantity import amount

_SOURCES = {
    "ContainerResource": "containerResource",
    "External": "external",
    "Object": "object",
    "Pods": "pods",
    "Resource": "resource",
}
_positive_quantity = holds(lambda quantity: amount(quantity) > 0, "must be positive")


def cpu_metric(percent: int) -> Manifest:
    target = {"type": "Utilization", "averageUtilization": percent}
    return {"type": "Resource", "resource": {"name": "cpu", "target": target}}


def _range(at: At) -> None:
    if at.value["maxReplicas"] < at.value["minReplicas"]:
        at["maxReplicas"].invalid("must be greater than or equal to `minReplicas`")


def _metric(at: At) -> None:
    own = _SOURCES.get(at.value["type"])
    if own and not at[own].given:
        at[own].required("must populate information for the given metric source")
    for key in _SOURCES.values():
        if own and key != own and at[key].given:
            at[key].forbidden("must populate the given metric source only")


def _target(at: At, *names: str, exclusive: bool = True) -> None:
    if at["metric"].given:
        rule(name=required(path_segment))(at["metric"])
    given = [name for name in names if at["target"][name].given]
    if not given:
        at["target"][names[0]].required(f"must set {' or '.join(names)}")
    elif exclusive and len(given) > 1:
        at["target"][given[1]].forbidden(f"may not set both {' and '.join(given)}")


def _resource_target(at: At) -> None:
    _target(at, "averageUtilization", "averageValue")


def _budget(at: At) -> None:
    if at["minAvailable"].given and at["maxUnavailable"].given:
        at["maxUnavailable"].invalid("minAvailable and maxUnavailable cannot be both set")


def _scale_target(at: At) -> None:
    version = at["apiVersion"].showing(at.value.get("apiVersion", ""))
    if version.value.count("/") > 1:
        version.invalid("unexpected GroupVersion string")
    # Only recent servers refuse a missing group, and OpenShift 3 served a DeploymentConfig without one.
    elif not group_of(version.value) and at["kind"].value not in ("ReplicationController", "DeploymentConfig"):
        version.invalid("apiVersion must specify API group")


_scaled = rule(
    _range,
    scaleTargetRef=_scale_target,
    minReplicas=at_least(1),
    maxReplicas=positive,
    targetCPUUtilizationPercentage=positive,
)
_reference = rule(kind=required(path_segment), name=required(path_segment))

DEFAULTS = {
    "autoscaling.v1.HorizontalPodAutoscalerSpec": defaults(minReplicas=1),
    "autoscaling.v2.HorizontalPodAutoscalerSpec": defaults(minReplicas=1, metrics=[cpu_metric(80)]),
}
RULES = {
    "autoscaling.v1.HorizontalPodAutoscalerSpec": _scaled,
    "autoscaling.v2.HorizontalPodAutoscalerSpec": _scaled,
    "autoscaling.v1.CrossVersionObjectReference": _reference,
    "autoscaling.v2.CrossVersionObjectReference": _reference,
    "autoscaling.v2.MetricSpec": rule(_metric, type=required(one_of(*_SOURCES))),
    "autoscaling.v2.MetricTarget": rule(
        type=required(one_of("Utilization", "Value", "AverageValue")),
        value=_positive_quantity,
        averageValue=_positive_quantity,
        averageUtilization=positive,
    ),
    "autoscaling.v2.ResourceMetricSource": rule(_resource_target, name=required()),
    "autoscaling.v2.ContainerResourceMetricSource": rule(
        _resource_target, name=required(), container=required(dns_label)
    ),
    "autoscaling.v2.PodsMetricSource": lambda at: _target(at, "averageValue"),
    "autoscaling.v2.ObjectMetricSource": lambda at: _target(at, "averageValue", "value", exclusive=False),
    "autoscaling.v2.ExternalMetricSource": lambda at: _target(at, "averageValue", "value"),
    "autoscaling.v2.HPAScalingRules": rule(
        stabilizationWindowSeconds=between(0, 3600), selectPolicy=even_if_empty(one_of("Disabled", "Max", "Min"))
    ),
    "autoscaling.v2.HPAScalingPolicy": rule(
        type=required(one_of("Percent", "Pods")), value=positive, periodSeconds=between(1, 1800)
    ),
    "policy.v1.PodDisruptionBudgetSpec": rule(
        _budget, minAvailable=share, maxUnavailable=share, unhealthyPodEvictionPolicy=not_empty
    ),
}
