"""The type table, written out as OpenAPI 2."""

from __future__ import annotations

from typing import Any

from pytest_applier.cluster.backend import Resource
from pytest_applier.cluster.schema.table import NESTED_SCHEMAS, Entry, Field, Type, entries, parse_type, struct

# The table's prefix for a Go package, and OpenAPI's. The first that fits is used.
_PACKAGES = (
    ("meta.", "io.k8s.apimachinery.pkg.apis.meta."),
    ("apiextensions.", "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions."),
    ("apiregistration.", "io.k8s.kube-aggregator.pkg.apis.apiregistration."),
    ("openshift.", "com.github.openshift.api."),
    ("", "io.k8s.api."),
)
_PLAIN: dict[str, dict[str, Any]] = {
    "string": {"type": "string"},
    "bytes": {"type": "string", "format": "byte"},
    "bool": {"type": "boolean"},
    "int32": {"type": "integer", "format": "int32"},
    "int64": {"type": "integer", "format": "int64"},
    "float64": {"type": "number", "format": "double"},
    "any": {"x-kubernetes-preserve-unknown-fields": True},
}
# Go types that read their own JSON, which have a definition of their own.
SCALARS: dict[str, tuple[str, dict[str, Any]]] = {
    "Quantity": ("io.k8s.apimachinery.pkg.api.resource.Quantity", {"type": "string"}),
    "IntOrString": ("io.k8s.apimachinery.pkg.util.intstr.IntOrString", {"type": "string", "format": "int-or-string"}),
    "Time": ("io.k8s.apimachinery.pkg.apis.meta.v1.Time", {"type": "string", "format": "date-time"}),
    "MicroTime": ("io.k8s.apimachinery.pkg.apis.meta.v1.MicroTime", {"type": "string", "format": "date-time"}),
    "RawExtension": ("io.k8s.apimachinery.pkg.runtime.RawExtension", {"type": "object"}),
}


def short_name(full: str) -> str:
    return next((short + full.removeprefix(long) for short, long in _PACKAGES if full.startswith(long)), full)


def full_name(name: str) -> str:
    return next(long + name.removeprefix(short) for short, long in _PACKAGES if name.startswith(short))


def _definitions(entry: Entry) -> tuple[str, dict[str, Any]]:
    found: dict[str, Any] = {}
    _schema(parse_type(entry.root), found)
    root, resource = full_name(entry.root), entry.resource
    identity = {"group": resource.group, "kind": resource.kind, "version": resource.version}
    found[root]["x-kubernetes-group-version-kind"] = [identity]
    return root, found


def _schema(described: Type, found: dict[str, Any]) -> dict[str, Any]:
    if described.element is not None:
        element = _schema(described.element, found)
        if described.form == "list":
            return {"type": "array", "items": element}
        return {"type": "object", "additionalProperties": element}
    if described.form in _PLAIN or described.form in NESTED_SCHEMAS:
        return dict(_PLAIN.get(described.form, _PLAIN["any"]))
    if described.form in SCALARS:
        name, definition = SCALARS[described.form]
        found[name] = dict(definition)
    elif (name := full_name(described.name)) not in found:
        found[name] = {"type": "object"}
        found[name]["properties"] = {
            key: _property(field, found) for key, field in struct(described.name).fields.items()
        }
    return {"$ref": f"#/definitions/{name}"}


def _property(field: Field, found: dict[str, Any]) -> dict[str, Any]:
    schema = _schema(field.type, found)
    if field.patch_strategy:
        schema["x-kubernetes-patch-strategy"] = field.patch_strategy
    if field.merge_key:
        schema["x-kubernetes-patch-merge-key"] = field.merge_key
    if field.list_keys:
        schema["x-kubernetes-list-type"] = "map"
        schema["x-kubernetes-list-map-keys"] = list(field.list_keys)
    return schema


def openapi_definitions(resource: Resource) -> tuple[str, dict[str, Any]]:
    """The name of a built-in kind's definition, and every OpenAPI 2 definition that it leads to."""
    return _definitions(entries()[resource.api_version, resource.kind])
