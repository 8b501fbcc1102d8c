"""The resources that an operator is checked with: the project's samples, or else the smallest valid one."""

from __future__ import annotations

import os
import re
from typing import Any

from pytest_applier import limits
from pytest_applier.cluster.custom.search import find_manifests
from pytest_applier.operators.watches import Watch
from pytest_applier.project import Project
from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced, as_traced, rebuilt

_SAMPLE_FOLDERS = {"samples", "crds", "examples", "example", "deploy"}
# What lies there is a test's input, often wrong on purpose, or an object that the operator writes.
_NOT_SAMPLES = {"molecule", "test", "tests", "testdata", "roles", "templates"}
_BY_FORMAT = {"date-time": "2025-01-01T00:00:00Z", "date": "2025-01-01", "byte": "ZXhhbXBsZQ=="}


def find_samples(project: Project, root: str, watch: Watch) -> list[Traced]:
    """Those beside the operator, else anywhere in the project; and of those, any in a folder that is meant for them."""
    for top in dict.fromkeys((root, project.root_of(root) or root)):
        found = [
            (sample, set(os.path.relpath(sample.location.file, top).split(os.sep)))
            for sample in find_manifests(project, top, watch.group, watch.kind)
            if sample.location and sample.value["apiVersion"] == watch.api_version and _is_concrete(sample)
        ]
        usable = [(sample, folders) for sample, folders in found if not folders & _NOT_SAMPLES]
        if samples := [one for one in usable if one[1] & _SAMPLE_FOLDERS] or usable:
            return list({repr(sample.value): sample for sample, _ in samples}.values())
    return []


def _is_concrete(sample: Traced) -> bool:
    """Not a template for `envsubst` or Jinja, and not a patch."""
    metadata = sample.value.get("metadata")
    named = isinstance(metadata, dict) and (metadata.get("name") or metadata.get("generateName"))
    texts = (leaf.value for _, leaf in sample.leaves() if isinstance(leaf.value, str))
    has_placeholders = any(re.fullmatch(r"\$\{?[A-Z_]+\}?", text) for text in texts)
    return bool(named) and not has_placeholders and not any(sign in repr(metadata) for sign in ("${", "{{"))


def schema_of(definition: Traced | None, version: str) -> Traced | None:
    spec = definition and definition.get("spec")
    versions = (spec and spec.get("versions")) or Traced(None)
    holders = [each.get("schema") for each in versions.members() if each.at(["name"]).value == version]
    holders.append(spec and spec.get("validation"))
    return next(filter(None, (holder.get("openAPIV3Schema") for holder in holders if holder)), None)


def smallest_resource(watch: Watch, schema: Traced | None) -> Traced:
    value = smallest_value(schema.value if schema else {})
    fields = {key: member for key, member in value.items() if key not in ("metadata", "status")}
    if schema and "spec" in (schema.value.get("properties") or {}):
        fields.setdefault("spec", smallest_value(schema.value["properties"]["spec"]))
    labels = {"labels": {key: label.value for key, label in watch.labels.items()}} if watch.labels else {}
    body = {**fields, "apiVersion": watch.api_version, "kind": watch.kind, "metadata": {"name": "example", **labels}}
    return as_traced(body, watch.location)


def with_required(given: Traced, schema: Any) -> Traced:
    """With the smallest value for each field that the schema requires and it lacks."""
    if not isinstance(given.value, dict) or not isinstance(schema, dict):
        return given
    properties = schema.get("properties") or {}
    lacking = (name for name in schema.get("required") or () if name not in given.value)
    parts = {name: as_traced(smallest_value(properties.get(name)), given.location or Location("")) for name in lacking}
    return rebuilt(given, {**{key: with_required(one, properties.get(key)) for key, one in given.items()}, **parts})


def smallest_value(schema: Any, depth: int = 0) -> Any:
    """One that the schema takes, with only what it requires."""
    if not isinstance(schema, dict) or depth > limits.NESTING_DEPTH:
        return {}
    for key in ("default", "example"):
        if key in schema:
            return schema[key]
    if isinstance(schema.get("enum"), list) and schema["enum"]:
        return schema["enum"][0]
    kind = "integer" if schema.get("x-kubernetes-int-or-string") else schema.get("type", "object")
    if kind == "array":
        return [smallest_value(schema.get("items"), depth + 1)] if schema.get("minItems") else []
    if kind == "object":
        properties = schema.get("properties") or {}
        return {name: smallest_value(properties.get(name), depth + 1) for name in schema.get("required") or ()}
    if kind == "string":
        return _BY_FORMAT.get(schema.get("format", ""), "example")
    return False if kind == "boolean" else schema.get("minimum", 1)
