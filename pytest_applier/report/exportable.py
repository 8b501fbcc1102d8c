"""One object as an export holds it: in a version that is served, and with nothing that a server adds or drops."""

from __future__ import annotations

from pytest_applier.checks.differences import StoredKey
from pytest_applier.checks.holdings import Held
from pytest_applier.checks.kubernetes_forms import as_kubernetes
from pytest_applier.cluster.backend import LAST_APPLIED, SERVER_FIELDS, Manifest, Refusal, WriteOptions
from pytest_applier.cluster.legacy import Legacy, legacy_api
from pytest_applier.cluster.schema.check import check_types
from pytest_applier.cluster.schema.values import dig, without_paths
from pytest_applier.values.traced import Path


class NotExportable(Exception):
    """Its text is the reason."""


def exportable(key: StoredKey, held: Held) -> Manifest:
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
        ("metadata", "annotations", LAST_APPLIED),
        *(("metadata", name) for name in (*SERVER_FIELDS, "selfLink")),
        *([] if key.namespace else [("metadata", "namespace")]),
    ]
    try:
        body = as_kubernetes(without_paths(held.body, dropped))
    except Refusal:
        raise NotExportable("it is refused") from None
    if legacy := legacy_api(body["apiVersion"], body["kind"]):
        return _in_served_version(body, legacy, key)
    return without_paths(body, list(check_types(body)[1]))  # type: ignore[no-any-return]


def _in_served_version(body: Manifest, legacy: Legacy, key: StoredKey) -> Manifest:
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
