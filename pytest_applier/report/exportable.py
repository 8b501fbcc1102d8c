"""One object as an export holds it: in a version that is served, and with nothing that a server adds or drops."""

from __future__ import annotations

from typing import Any

from pytest_applier.checks.differences import Key
from pytest_applier.checks.holdings import Held
from pytest_applier.checks.kubernetes_forms import as_kubernetes
from pytest_applier.cluster.backend import Manifest, Refusal, WriteOptions
from pytest_applier.cluster.legacy import Legacy, legacy_api
from pytest_applier.cluster.schema.check import check_types
from pytest_applier.cluster.schema.values import dig
from pytest_applier.values.traced import Path

_FROM_THE_SERVER = ("uid", "resourceVersion", "creationTimestamp", "generation", "managedFields", "selfLink")
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class NotExportable(Exception):
    """Its text is the reason."""


def exportable(key: Key, held: Held) -> Manifest:
    if held.refused:
        raise NotExportable("it is refused")
    if held.tentative:
        raise NotExportable("a task writes or deletes it under a condition that is not known")
    if held.partial:
        raise NotExportable("the run only patches it, so the rest of it is not known")
    if not dig(held.body, "metadata", "name"):
        raise NotExportable("Kustomize needs a name, and the server would generate it")
    dropped: list[Path] = [
        ("status",),
        ("metadata", "annotations", _LAST_APPLIED),
        *(("metadata", name) for name in _FROM_THE_SERVER),
        *([] if key.namespace else [("metadata", "namespace")]),
    ]
    try:
        body = as_kubernetes(_without(held.body, dropped))
    except Refusal:
        raise NotExportable("it is refused") from None
    if legacy := legacy_api(body["apiVersion"], body["kind"]):
        return _in_served_version(body, legacy, key)
    return _without(body, list(check_types(body)[1]))  # type: ignore[no-any-return]


def _in_served_version(body: Manifest, legacy: Legacy, key: Key) -> Manifest:
    """Only where the successor takes every field as it is."""
    from pytest_applier.cluster.fake.backend import FakeBackend

    reason = f"{legacy.removed_in} removed `{body['apiVersion']}`"
    if legacy.successor is None:
        raise NotExportable(reason)
    body = {**body, "apiVersion": legacy.successor}
    labels = dig(body, "spec", "template", "metadata", "labels")
    if legacy.successor == "apps/v1" and labels and not body["spec"].get("selector"):
        body["spec"] = {"selector": {"matchLabels": labels}, **body["spec"]}  # the old version's default
    server = FakeBackend()
    resource = server.resource(legacy.successor, body["kind"])
    if key.namespace:
        server.seed({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": key.namespace}})
    try:
        if resource and server.create(resource, body, key.namespace, WriteOptions(field_validation="Strict")):
            return body
    except Refusal:
        pass
    raise NotExportable(f"{reason}, and `{legacy.successor}` does not take it as it is")


def _without(value: Any, paths: list[Path]) -> Any:
    if not paths or not isinstance(value, dict | list):
        return value
    members = value.items() if isinstance(value, dict) else enumerate(value)
    kept = {
        key: _without(member, [path[1:] for path in paths if path[0] == key])
        for key, member in members
        if (key,) not in paths
    }
    return kept if isinstance(value, dict) else list(kept.values())
