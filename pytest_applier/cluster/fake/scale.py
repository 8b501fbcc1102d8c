"""The `scale` subresource."""

from __future__ import annotations

from pytest_applier.cluster.backend import Manifest, Resource
from pytest_applier.cluster.custom.served import ServedKind
from pytest_applier.cluster.patches.json_patch import merge_patch
from pytest_applier.cluster.schema.values import dig

SCALE = ServedKind(Resource("autoscaling", "v1", "Scale", "scales", True), "autoscaling.v1.Scale")
_OPERATORS = {
    "In": "{key} in ({values})",
    "NotIn": "{key} notin ({values})",
    "Exists": "{key}",
    "DoesNotExist": "!{key}",
}


def _path(kind: ServedKind, key: str, default: str) -> list[str]:
    return str((kind.scale or {}).get(key, default)).split(".")[1:]


def _selector_text(selector: object) -> str:
    if not isinstance(selector, dict):
        return selector if isinstance(selector, str) else ""
    expressions = selector.get("matchExpressions", [])
    labels = selector.get("matchLabels", {} if expressions else selector)
    terms = [f"{key}={value}" for key, value in labels.items()]
    for expression in expressions:
        form = _OPERATORS.get(expression["operator"], "{key}")
        terms.append(form.format(key=expression["key"], values=",".join(expression.get("values", ()))))
    return ",".join(sorted(terms))


def scale_of(kind: ServedKind, body: Manifest) -> Manifest:
    shared = ("name", "namespace", "uid", "resourceVersion", "creationTimestamp")
    replicas = dig(body, *_path(kind, "specReplicasPath", ".spec.replicas"))
    status = {"replicas": dig(body, *_path(kind, "statusReplicasPath", ".status.replicas")) or 0}
    if selector := _selector_text(dig(body, *_path(kind, "labelSelectorPath", ".spec.selector"))):
        status["selector"] = selector
    return {
        "apiVersion": "autoscaling/v1",
        "kind": "Scale",
        "metadata": {key: body["metadata"][key] for key in shared if key in body["metadata"]},
        "spec": {"replicas": replicas} if replicas else {},
        "status": status,
    }


def scaled(kind: ServedKind, body: Manifest, scale: Manifest) -> Manifest:
    change = scale["spec"].get("replicas", 0)
    for key in reversed(_path(kind, "specReplicasPath", ".spec.replicas")):
        change = {key: change}
    change["metadata"] = {"resourceVersion": scale["metadata"].get("resourceVersion")}
    result: Manifest = merge_patch(body, change)
    return result
