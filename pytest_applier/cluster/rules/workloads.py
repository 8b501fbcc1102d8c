"""Deployments, ReplicaSets, DaemonSets and StatefulSets."""

from __future__ import annotations

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.rules.checks import (
    Check,
    count_or_percent,
    defaults,
    dns_label,
    frozen_except,
    immutable,
    needs,
    non_negative,
    one_of,
    rule,
    share,
)
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.rules.metadata import selects
from pytest_applier.cluster.rules.pods import long_running, pod_contents

_MUTABLE = (
    "replicas",
    "ordinals",
    "template",
    "updateStrategy",
    "revisionHistoryLimit",
    "persistentVolumeClaimRetentionPolicy",
    "minReadySeconds",
)
_FROZEN = f"updates to statefulset spec for fields other than {', '.join(map(repr, _MUTABLE))} are forbidden"


def _fill_strategy(strategy: Manifest, rolling: Manifest) -> None:
    strategy["type"] = strategy.get("type") or "RollingUpdate"
    if strategy["type"] == "RollingUpdate":
        given = strategy.setdefault("rollingUpdate", {})
        given.update(rolling | given)


def _fill_stateful_strategy(strategy: Manifest) -> None:
    if not strategy.get("type"):
        strategy.update(type="RollingUpdate", rollingUpdate=strategy.get("rollingUpdate", {}))
    if "rollingUpdate" in strategy:
        strategy["rollingUpdate"].setdefault("partition", 0)


def _fill_stateful_set(stateful_set: Manifest) -> None:
    for claim in stateful_set["spec"].get("volumeClaimTemplates", ()):
        claim.update(apiVersion="v1", kind="PersistentVolumeClaim")
        claim["status"].setdefault("phase", "Pending")


def check_selector(spec: At) -> None:
    selector, own = spec["selector"], spec["template"]["metadata"]["labels"]
    if not selector.given:
        selector.required()
    elif not selects(selector.value, own.value or {}):
        own.invalid("`selector` does not match template `labels`")


def _workload(owner: str) -> Check:
    def check(spec: At) -> None:
        check_selector(spec)
        if spec["selector"].value == {}:
            spec["selector"].invalid(f"empty selector is invalid for {owner.lower()}")
        claims = [claim["metadata"]["name"].value for claim in spec["volumeClaimTemplates"]]
        pod_contents(spec["template"]["spec"], claims)
        long_running(spec["template"], owner)

    return rule(check, replicas=non_negative, minReadySeconds=non_negative)


def is_zero(at: At) -> bool:
    return not str(at.value or "").strip("0%")


def _progress(at: At) -> None:
    if at.value["progressDeadlineSeconds"] <= at.value.get("minReadySeconds", 0):
        at["progressDeadlineSeconds"].invalid("must be greater than minReadySeconds")


def _only_when_rolling(at: At) -> None:
    if at.value["type"] != "RollingUpdate" and at["rollingUpdate"].given:
        at["rollingUpdate"].forbidden(f"may not be specified when strategy `type` is '{at.value['type']}'")


def _some_progress(at: At) -> None:
    if is_zero(at["maxUnavailable"]) and is_zero(at["maxSurge"]):
        at["maxUnavailable"].invalid("may not be 0 when `maxSurge` is 0")


def _daemon_strategy(at: At) -> None:
    if at.value["type"] == "RollingUpdate":
        rolling = at["rollingUpdate"]
        rule(_some_progress, maxUnavailable=share, maxSurge=share)(rolling)
        if not is_zero(rolling["maxUnavailable"]) and not is_zero(rolling["maxSurge"]):
            rolling["maxSurge"].invalid("may not be set when maxUnavailable is non-zero")


def _fixed_selector(new: At, old: At) -> None:
    # One that was seeded from a beta version may have none.
    if old["spec"]["selector"]:
        immutable("spec.selector")(new, old)


_retention = one_of("Retain", "Delete")

DEFAULTS = {
    "apps.v1.DeploymentSpec": defaults(replicas=1, revisionHistoryLimit=10, progressDeadlineSeconds=600),
    "apps.v1.DeploymentStrategy": lambda strategy: _fill_strategy(
        strategy, {"maxUnavailable": "25%", "maxSurge": "25%"}
    ),
    "apps.v1.ReplicaSetSpec": defaults(replicas=1),
    "apps.v1.DaemonSetSpec": defaults(revisionHistoryLimit=10),
    "apps.v1.DaemonSetUpdateStrategy": lambda strategy: _fill_strategy(strategy, {"maxUnavailable": 1, "maxSurge": 0}),
    "apps.v1.StatefulSet": _fill_stateful_set,
    "apps.v1.StatefulSetSpec": defaults(
        replicas=1,
        revisionHistoryLimit=10,
        podManagementPolicy="OrderedReady",
        persistentVolumeClaimRetentionPolicy={"whenDeleted": "Retain", "whenScaled": "Retain"},
    ),
    "apps.v1.StatefulSetUpdateStrategy": _fill_stateful_strategy,
    "apps.v1.StatefulSetPersistentVolumeClaimRetentionPolicy": defaults(whenDeleted="Retain", whenScaled="Retain"),
}
RULES = {
    "apps.v1.DeploymentSpec": rule(_workload("Deployment"), _progress, revisionHistoryLimit=non_negative),
    "apps.v1.DeploymentStrategy": _only_when_rolling,
    "apps.v1.RollingUpdateDeployment": rule(_some_progress, maxUnavailable=share, maxSurge=count_or_percent),
    "apps.v1.ReplicaSetSpec": _workload("ReplicaSet"),
    "apps.v1.DaemonSetSpec": rule(_workload("DaemonSet"), revisionHistoryLimit=non_negative),
    "apps.v1.DaemonSetUpdateStrategy": _daemon_strategy,
    "apps.v1.StatefulSetSpec": rule(_workload("StatefulSet"), serviceName=dns_label),
    "apps.v1.StatefulSetUpdateStrategy": _only_when_rolling,
    "apps.v1.RollingUpdateStatefulSetStrategy": rule(partition=non_negative),
    "apps.v1.StatefulSetOrdinals": rule(start=non_negative),
    "apps.v1.StatefulSetPersistentVolumeClaimRetentionPolicy": rule(whenDeleted=_retention, whenScaled=_retention),
    "apps.v1.ControllerRevision": rule(needs("data"), revision=non_negative),
}
UPDATES = {
    "apps.v1.Deployment": _fixed_selector,
    "apps.v1.ReplicaSet": _fixed_selector,
    "apps.v1.DaemonSet": _fixed_selector,
    "apps.v1.StatefulSet": lambda new, old: frozen_except(new["spec"], old["spec"], _MUTABLE, _FROZEN),
}
