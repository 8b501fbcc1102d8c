"""OpenShift's projects, roles and bindings, as the Kubernetes objects that the server stores for them."""

from __future__ import annotations

from pytest_applier.checks.differences import RBAC_KINDS, key_of
from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.legacy import legacy_api

_ANNOTATIONS = {"displayName": "openshift.io/display-name", "description": "openshift.io/description"}


def as_kubernetes(body: Manifest) -> Manifest:
    """Any other kind keeps its shape, and gains its group if it had none. Raises Refusal as the server would."""
    legacy = legacy_api(body["apiVersion"], body["kind"])
    if legacy and legacy.groupless:
        body = {**body, "apiVersion": legacy.successor}
    key = key_of(body)
    if key[:2] == ("", "Namespace") and body["kind"] != "Namespace":
        metadata = body["metadata"]
        if body["kind"] == "ProjectRequest":  # of whose metadata the server reads only the name
            annotations = {name: body[field] for field, name in _ANNOTATIONS.items() if body.get(field)}
            metadata = {"name": key.name} | ({"annotations": annotations} if annotations else {})
        return {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
    if key.kind in RBAC_KINDS and body["apiVersion"] == "authorization.openshift.io/v1":
        from pytest_applier.cluster.fake.views import VIEWS

        view = VIEWS[body["apiVersion"], body["kind"]]
        decoded = {name: value for name, value in body.items() if value is not None}
        return {**view.store(decoded, None), "apiVersion": view.api_version}
    return body
