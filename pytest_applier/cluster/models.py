"""Reads the official client's models, such as `V1ConfigMap`, without importing it."""

from __future__ import annotations

import re
from typing import Any

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.schema.table import entries


def is_model(value: Any) -> bool:
    return hasattr(type(value), "to_dict")


def model_fields(model: Any) -> Manifest:
    """By their names in JSON. Their values may be models in turn."""
    names = getattr(type(model), "attribute_map", None)
    if names is None:  # the dynamic client's objects, which keep JSON's names
        return dict(model.to_dict())
    return {name: value for attribute, name in names.items() if (value := getattr(model, attribute)) is not None}


def model_object(model: Any) -> Manifest:
    """With the `apiVersion` and `kind` that its class implies, since the client itself does not need them."""
    fields = model_fields(model)
    if named := re.fullmatch(r"([A-Z][a-z]+)?(V\d\w*?)([A-Z]\w+)", type(model).__name__):
        group, version, kind = (named[1] or "").lower(), named[2].lower(), named[3]
        for entry in entries().values():
            resource = entry.resource
            if (resource.version, resource.kind) == (version, kind) and entry.root.startswith(group):
                return {"apiVersion": resource.api_version, "kind": kind, **fields}
        if kind.endswith("List") and "items" in fields:
            return {"apiVersion": "v1", "kind": "List", "items": list(map(model_object, fields["items"]))}
    return fields
