"""The merge patch that kubernetes.core sends for `apply: true`. It knows the keys of fewer lists than kubectl does."""

from __future__ import annotations

from typing import Any

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.patches.json_patch import merge_patch

_IN_A_CONTAINER = {"volumeMounts": "mountPath", "volumeDevices": "devicePath", "env": "name", "ports": "containerPort"}
_CONTAINERS = ("containers", "initContainers", "ephemeralContainers")
_IN_A_POD = {
    **dict.fromkeys((*_CONTAINERS, "volumes", "imagePullSecrets"), "name"),
    **{f"{group}.{field}": key for group in _CONTAINERS for field, key in _IN_A_CONTAINER.items()},
}
_PODS = ("Pod.spec", *(f"{kind}.spec.template.spec" for kind in ("Deployment", "DaemonSet", "StatefulSet", "Job")))
_LIST_KEYS = {
    "Service.spec.ports": "port",
    "ServiceAccount.secrets": "name",
    "ValidatingWebhookConfiguration.webhooks": "name",
    "MutatingWebhookConfiguration.webhooks": "name",
    **{f"{pod}.{field}": key for pod in _PODS for field, key in _IN_A_POD.items()},
}


def module_patch(last: Any, wanted: Manifest, live: Any, place: str) -> Manifest:
    """`place` is the kind, and then the keys that lead here."""
    if not isinstance(last, dict) or not isinstance(live, dict):
        return wanted
    patch: Manifest = {key: None for key in last if key not in wanted}
    for key, value in wanted.items():
        inner = f"{place}.{key}"
        if isinstance(value, dict):
            patch[key] = module_patch(last.get(key, {}), value, live.get(key), inner)
        elif isinstance(value, list):
            patch[key] = _merged_list(last.get(key), value, live.get(key), inner)
        else:
            patch[key] = value
    return patch


def _merged_list(last: Any, wanted: list[Any], live: Any, place: str) -> list[Any]:
    earlier, wanted_by_key, current = (_by_key(items, _LIST_KEYS.get(place)) for items in (last, wanted, live))
    if not earlier or not wanted_by_key or not current:
        return wanted
    merged = [
        merge_patch(current[key], module_patch(earlier[key], item, current[key], place))
        if key in current and key in earlier
        else item
        for key, item in wanted_by_key.items()
    ]
    return merged + [item for key, item in current.items() if key not in wanted_by_key and key not in earlier]


def _by_key(items: Any, key: str | None) -> dict[str, Manifest]:
    if not key or not isinstance(items, list) or not all(isinstance(item, dict) and key in item for item in items):
        return {}
    return {repr(item[key]): item for item in items}
