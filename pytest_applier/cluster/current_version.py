"""Moves an object of a removed API version to its successor, for a cluster to hold."""

from __future__ import annotations

from pytest_applier.cluster.backend import Cause, Manifest, Refusal
from pytest_applier.cluster.legacy import legacy_api
from pytest_applier.cluster.schema.values import dig

_MOVED_INTO_VERSIONS = ("validation", "subresources", "additionalPrinterColumns", "version")


def in_current_version(body: Manifest) -> Manifest:
    """An object of a removed API version goes in under its successor."""
    for path in (("apiVersion",), ("kind",), ("metadata", "name")):
        if not isinstance(dig(body, *path), str) or not dig(body, *path):
            field = ".".join(path)
            message = f"a seeded object needs `{field}`, as text"
            raise Refusal(400, "BadRequest", message, (Cause(path, field, "FieldValueInvalid", message),))
    legacy = legacy_api(body["apiVersion"], body["kind"])
    spec = body.get("spec")
    is_definition = body["kind"] == "CustomResourceDefinition" and isinstance(spec, dict)
    # The beta shape may also come under the new version's name, from a client that has renamed it.
    if is_definition and (legacy or any(key in body["spec"] for key in _MOVED_INTO_VERSIONS)):
        body = {**body, "spec": _current_definition(body["spec"])}
    return {**body, "apiVersion": legacy.successor} if legacy and legacy.successor else body


def _current_definition(spec: Manifest) -> Manifest:
    versions = spec.get("versions") or [{"name": spec.get("version"), "served": True, "storage": True}]
    shared = {"schema": spec.get("validation"), "subresources": spec.get("subresources")}
    if isinstance(versions, list):
        versions = [{**shared, **version} for version in versions if isinstance(version, dict)]
    kept = {key: value for key, value in spec.items() if key not in _MOVED_INTO_VERSIONS}
    return {"scope": "Namespaced", "preserveUnknownFields": True, **kept, "versions": versions}
