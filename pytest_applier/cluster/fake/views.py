"""Kinds that are another kind in a different shape. A conversion shares parts with its input."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pytest_applier.cluster.backend import Cause, Manifest, Refusal, Resource
from pytest_applier.cluster.schema.table import entries
from pytest_applier.cluster.schema.values import compact, dig, field_name, mappings
from pytest_applier.records import NamedTuple
from pytest_applier.values.traced import Path

_RBAC = "rbac.authorization.k8s.io"
_SERVICE_ACCOUNT = "system:serviceaccount:"
_SUBJECT_KINDS = {
    "ServiceAccount": "ServiceAccount",
    "User": "User",
    "SystemUser": "User",
    "Group": "Group",
    "SystemGroup": "Group",
}


class View(NamedTuple):
    api_version: str  # of the kind that is stored
    kind: str
    # Takes the object, and the stored one that it replaces.
    store: Callable[[Manifest, Manifest | None], Manifest] = lambda body, old: body
    show: Callable[[Manifest], Manifest] = lambda body: body


def _without(body: Manifest, *keys: str) -> Manifest:
    return {key: value for key, value in body.items() if key not in keys}


def _unconvertible(message: str, path: Path) -> Refusal:
    return Refusal(500, "", message, (Cause(path, field_name(path), "FieldValueInvalid", message),))


def _store_role(body: Manifest, old: Manifest | None) -> Manifest:
    rules = []
    for rule in mappings(dig(body, "rules")):
        if "attributeRestrictions" in rule:
            continue
        if rule.get("resources") and not rule.get("apiGroups"):
            allows_all = rule == {"verbs": ["*"], "resources": ["*"]}
            rule = {**rule, "apiGroups": ["*" if allows_all else ""]}
        if "nonResourceURLs" in rule and "apiGroups" in rule:
            rules.append(_without(rule, "nonResourceURLs"))
            rule = _without(rule, "apiGroups", "resources", "resourceNames")
        rules.append(rule)
    return {**body, "rules": rules}


def _user(name: str) -> Manifest:
    namespace, _, account = name.removeprefix(_SERVICE_ACCOUNT).partition(":")
    if name.startswith(_SERVICE_ACCOUNT) and namespace and account and ":" not in account:
        return {"kind": "ServiceAccount", "name": account, "namespace": namespace}
    return {"kind": "User", "name": name}


def _store_binding(body: Manifest, old: Manifest | None) -> Manifest:
    given = mappings(dig(body, "subjects"))
    if "userNames" in body or "groupNames" in body:
        given = [_user(name) for name in body.get("userNames", ())]
        given += [{"kind": "Group", "name": name} for name in body.get("groupNames", ())]
    subjects = []
    for index, subject in enumerate(given):
        kind = _SUBJECT_KINDS.get(subject.get("kind", ""))
        if kind is None:
            message = f"invalid kind for origin subject: {compact(subject.get('kind', ''))}"
            raise _unconvertible(message, ("subjects", index, "kind"))
        where = {"namespace": subject.get("namespace")} if kind == "ServiceAccount" else {"apiGroup": _RBAC}
        subjects.append({"kind": kind, "name": subject.get("name", "")} | {k: v for k, v in where.items() if v})
    namespace = dig(body, "roleRef", "namespace")
    if namespace and namespace != body["metadata"].get("namespace"):
        message = f"invalid origin role binding {body['metadata'].get('name')}: attempts to reference role in namespace"
        raise _unconvertible(f"{message} {compact(namespace)} instead of its own", ("roleRef", "namespace"))
    role = {
        "apiGroup": _RBAC,
        "kind": "Role" if namespace else "ClusterRole",
        "name": dig(body, "roleRef", "name") or "",
    }
    stored = _without(body, "userNames", "groupNames", "subjects") | {"roleRef": role}
    return stored | {"subjects": subjects} if subjects else stored


def _show_binding(body: Manifest) -> Manifest:
    namespace = body["metadata"].get("namespace", "")
    subjects = [_without(subject, "apiGroup") for subject in mappings(dig(body, "subjects"))]
    names: dict[str, Any] = {"userNames": None, "groupNames": None}
    for subject in subjects:
        name = subject.get("name")
        if subject.get("kind") == "ServiceAccount":
            name = f"{_SERVICE_ACCOUNT}{subject.get('namespace') or namespace}:{name}"
        key = "groupNames" if subject.get("kind") == "Group" else "userNames"
        names[key] = names[key] or []
        names[key].append(name)
    role = {"name": dig(body, "roleRef", "name")}
    if dig(body, "roleRef", "kind") == "Role":
        role["namespace"] = namespace
    return {**body, **names, "subjects": subjects, "roleRef": role}


def _cpu_target(metric: Manifest) -> Any:
    return dig(metric, "resource", "name") == "cpu" and dig(metric, "resource", "target", "averageUtilization")


def _store_autoscaler(body: Manifest, old: Manifest | None) -> Manifest:
    """What version 1 cannot express is kept from the stored object."""
    from pytest_applier.cluster.rules.autoscaling import cpu_metric

    spec = _without(body["spec"], "targetCPUUtilizationPercentage")
    spec["metrics"] = [metric for metric in mappings(dig(old or {}, "spec", "metrics")) if not _cpu_target(metric)]
    if "targetCPUUtilizationPercentage" in body["spec"] or not spec["metrics"]:
        spec["metrics"].append(cpu_metric(body["spec"].get("targetCPUUtilizationPercentage", 80)))
    if behavior := dig(old, "spec", "behavior"):
        spec["behavior"] = behavior
    return {**body, "spec": spec, "status": _without(body.get("status", {}), "currentCPUUtilizationPercentage")}


def _show_autoscaler(body: Manifest) -> Manifest:
    spec, status = (part if isinstance(part, dict) else {} for part in (body.get("spec"), body.get("status")))
    spec = _without(spec, "metrics", "behavior")
    for percent in filter(None, map(_cpu_target, mappings(dig(body, "spec", "metrics")))):
        spec.setdefault("targetCPUUtilizationPercentage", percent)
    return {**body, "spec": spec, "status": {"currentReplicas": 0} | _without(status, "currentMetrics", "conditions")}


VIEWS = {
    ("project.openshift.io/v1", "Project"): View("v1", "Namespace"),
    ("autoscaling/v1", "HorizontalPodAutoscaler"): View(
        "autoscaling/v2", "HorizontalPodAutoscaler", _store_autoscaler, _show_autoscaler
    ),
    **{
        ("authorization.openshift.io/v1", kind): View(f"{_RBAC}/v1", kind, _store_role)
        for kind in ("Role", "ClusterRole")
    },
    **{
        ("authorization.openshift.io/v1", kind): View(f"{_RBAC}/v1", kind, _store_binding, _show_binding)
        for kind in ("RoleBinding", "ClusterRoleBinding")
    },
}


_VIEWED_KINDS = frozenset(kind for _, kind in VIEWS)


def _view_of(resource: Resource) -> View | None:
    return VIEWS.get((resource.api_version, resource.kind)) if resource.kind in _VIEWED_KINDS else None


def stored_resource(resource: Resource) -> Resource:
    view = _view_of(resource)
    return entries()[view.api_version, view.kind].resource if view else resource


def to_stored(resource: Resource, body: Manifest, old: Manifest | None) -> Manifest:
    view = _view_of(resource)
    return {**view.store(body, old), "apiVersion": view.api_version, "kind": view.kind} if view else body


def from_stored(resource: Resource, stored: Manifest) -> Manifest:
    view = _view_of(resource)
    return {**(view.show(stored) if view else stored), "apiVersion": resource.api_version, "kind": resource.kind}
