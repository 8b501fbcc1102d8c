"""Field types alone, for an object that no server would be asked to store."""

from __future__ import annotations

from pytest_applier.cluster.backend import Cause, Manifest
from pytest_applier.cluster.schema.decode import Decoder
from pytest_applier.cluster.schema.table import entries, parse_type
from pytest_applier.values.traced import Path


def check_types(body: Manifest, api_version: str | None = None) -> tuple[tuple[Cause, ...], tuple[Path, ...]]:
    """The wrong values and the unknown fields. Of a kind that is not in the table, only `metadata` is read."""
    entry = entries().get((str(api_version or body.get("apiVersion")), str(body.get("kind"))))
    decoder = Decoder()
    if entry:
        decoder.read(body, parse_type(entry.root))
    else:
        decoder.read(body.get("metadata"), parse_type("meta.v1.ObjectMeta"), ("metadata",))
    return tuple(decoder.causes), tuple(decoder.unknown_fields)
