"""Objects that a cluster holds from the start, which nothing validates."""

from __future__ import annotations

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.custom.served import ServedKind
from pytest_applier.cluster.fake import lifecycle
from pytest_applier.cluster.fake.admission import new_uid, now
from pytest_applier.cluster.rules.catalog import fill_defaults
from pytest_applier.cluster.schema.decode import Decoder


def seeded(kind: ServedKind, sent: Manifest, namespace: str, removals: int) -> tuple[Manifest, bool]:
    """The object with its defaults, and whether its field types are right. It gets no defaults if they are not."""
    decoder = Decoder(keep_unknown=True)
    body = kind.read(sent, decoder)
    metadata = body["metadata"]
    metadata.pop("namespace", None)
    if kind.resource.namespaced:
        metadata["namespace"] = namespace
    if not isinstance(metadata.get("uid"), str) or not metadata["uid"]:
        metadata["uid"] = new_uid(kind.resource, metadata, removals)
    metadata.setdefault("creationTimestamp", now())
    if not decoder.causes:
        fill_defaults(decoder.structs)
        status = body.get("status")
        lifecycle.on_create(kind.root, body)
        if sent.get("status") and kind.resource.kind != "CustomResourceDefinition":
            body["status"] = status
    return body, not decoder.causes
