"""Objects that a cluster holds from the start, which nothing validates."""

from __future__ import annotations

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.fake import lifecycle, refusals
from pytest_applier.cluster.fake.admission import new_uid, now
from pytest_applier.cluster.fake.kinds import Kind
from pytest_applier.cluster.legacy import legacy_api
from pytest_applier.cluster.rules.catalog import fill_defaults
from pytest_applier.cluster.schema.decode import Decoder
from pytest_applier.cluster.schema.values import dig

_MOVED_INTO_VERSIONS = ("validation", "subresources", "additionalPrinterColumns", "version")


def in_current_version(body: Manifest) -> Manifest:
    """An object of a removed API version goes in under its successor."""
    for path in (("apiVersion",), ("kind",), ("metadata", "name")):
        if not isinstance(dig(body, *path), str) or not dig(body, *path):
            raise refusals.bad_request(f"a seeded object needs `{'.'.join(path)}`, as text", *path)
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


def seeded(kind: Kind, sent: Manifest, namespace: str) -> tuple[Manifest, bool]:
    """The object with its defaults, and whether its field types are right. It gets no defaults if they are not."""
    decoder = Decoder(keep_unknown=True)
    body = kind.read(sent, decoder)
    metadata = body["metadata"]
    metadata.pop("namespace", None)
    if kind.resource.namespaced:
        metadata["namespace"] = namespace
    if not isinstance(metadata.get("uid"), str) or not metadata["uid"]:
        metadata["uid"] = new_uid()
    metadata.setdefault("creationTimestamp", now())
    if not decoder.causes:
        fill_defaults(decoder.structs)
        status = body.get("status")
        lifecycle.on_create(kind.root, body)
        if sent.get("status") and kind.resource.kind != "CustomResourceDefinition":
            body["status"] = status
    return body, not decoder.causes
