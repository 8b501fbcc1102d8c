"""Turns a JSON Schema, as catalogues keep them, back into the schema of a CustomResourceDefinition."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pytest_applier import limits
from pytest_applier.cluster.backend import Manifest, Resource
from pytest_applier.cluster.schema.structural import INT_OR_STRING, PRESERVE
from pytest_applier.values.traced import Path

_MOST_SCHEMAS = 100_000
_COMBINATIONS = ("allOf", "anyOf", "oneOf")
_RULES = "x-kubernetes-validations"
_NUMBER = (int, float)
# The keywords that hold no further schema, and what each must be. Any other says nothing to an API server.
_KEYWORDS: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(("type", "format", "pattern", "x-kubernetes-list-type", "x-kubernetes-map-type"), str),
    **dict.fromkeys(("nullable", INT_OR_STRING, PRESERVE, "x-kubernetes-embedded-resource"), bool),
    **dict.fromkeys(("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"), int),
    **dict.fromkeys(("minimum", "maximum", "multipleOf"), _NUMBER),
    **dict.fromkeys(("exclusiveMinimum", "exclusiveMaximum"), bool),
    **dict.fromkeys(("required", "x-kubernetes-list-map-keys", "enum"), list),
    "default": object,
}


class UnusableSchemaError(Exception):
    def __init__(self, problem: str, path: Path) -> None:
        super().__init__(problem)
        self.path = path


class Converter:
    def __init__(self, referenced: Callable[[str], tuple[Any, Path]]) -> None:
        """`referenced` gives what a `$ref` names, or None, and its path."""
        self._referenced = referenced
        self._count = 0
        self._open: list[str] = []

    def convert(self, given: Any, path: Path = (), depth: int = 0, combined: bool = False) -> Manifest:
        """`combined` is true inside `anyOf` and the like, which constrain values and declare none."""
        self._count += 1
        if self._count > _MOST_SCHEMAS:
            raise UnusableSchemaError(f"it expands to more than the limit of {_MOST_SCHEMAS:,} fields", path)
        if depth > limits.NESTING_DEPTH:
            raise UnusableSchemaError(f"it is nested deeper than the limit of {limits.NESTING_DEPTH} levels", path)
        if isinstance(given, bool):
            given = {}
        if not isinstance(given, dict):
            raise UnusableSchemaError("a schema must be a mapping", path)
        if "$ref" in given:
            return self._follow(str(given["$ref"]), (*path, "$ref"), depth, combined)
        given = _in_openapi_terms(given)
        schema = {key: _keyword(key, value, path) for key, value in given.items() if key in _KEYWORDS}
        schema |= self._inner_schemas(given, path, depth + 1, combined)
        if not combined:
            if rules := _holding(given, _RULES, list, path):
                schema[_RULES] = [_rule(each, (*path, _RULES, at)) for at, each in enumerate(rules)]
            _declare_content(schema, closed=given.get("additionalProperties") is False or not depth)
        return schema

    def _inner_schemas(self, given: Manifest, path: Path, depth: int, combined: bool) -> Manifest:
        inner: Manifest = {}
        if fields := _holding(given, "properties", dict, path):
            inner["properties"] = {
                name: self.convert(each, (*path, "properties", name), depth, combined) for name, each in fields.items()
            }
        elif isinstance(given.get("additionalProperties"), dict):
            where = (*path, "additionalProperties")
            inner["additionalProperties"] = self.convert(given["additionalProperties"], where, depth, combined)
        if isinstance(given.get("items"), dict):
            inner["items"] = self.convert(given["items"], (*path, "items"), depth, combined)
        for key in _COMBINATIONS:
            if choices := _holding(given, key, list, path):
                inner[key] = [self.convert(each, (*path, key, at), depth, True) for at, each in enumerate(choices)]
        if "not" in given:
            inner["not"] = self.convert(given["not"], (*path, "not"), depth, True)
        return inner

    def _follow(self, reference: str, path: Path, depth: int, combined: bool) -> Manifest:
        if reference in self._open:
            raise UnusableSchemaError(f"`{reference}` is recursive, which no definition can be", path)
        if len(self._open) > limits.NESTING_DEPTH:
            raise UnusableSchemaError(f"references are nested deeper than the limit of {limits.NESTING_DEPTH}", path)
        target, target_path = self._referenced(reference)
        if target is None:
            raise UnusableSchemaError(f"`{reference}` is not in this file", path)
        self._open.append(reference)
        schema = self.convert(target, target_path, depth, combined)
        self._open.pop()
        return schema


def _holding(given: Manifest, key: str, wanted: type, path: Path) -> Any:
    if not isinstance(given.get(key), wanted | None):
        raise UnusableSchemaError(f"`{key}` has the wrong type", (*path, key))
    return given.get(key)


def _rule(given: Any, path: Path) -> Manifest:
    if not isinstance(given, dict) or not isinstance(given.get("rule"), str):
        raise UnusableSchemaError("a validation must have a `rule`, as text", path)
    return {key: given[key] for key in ("rule", "message", "optionalOldSelf") if key in given}


def _keyword(key: str, value: Any, path: Path) -> Any:
    names = value if key in ("required", "x-kubernetes-list-map-keys") and isinstance(value, list) else ()
    if not isinstance(value, _KEYWORDS[key]) or not all(isinstance(name, str) for name in names):
        raise UnusableSchemaError(f"`{key}` has the wrong type", (*path, key))
    return value


def _in_openapi_terms(given: Manifest) -> Manifest:
    given = dict(given)
    if isinstance(types := given.get("type"), list):
        del given["type"]
        if "null" in types:
            given["nullable"] = True
        if len(others := [each for each in types if each != "null"]) == 1:
            given["type"] = others[0]
    for key in ("anyOf", "oneOf"):
        if given.get(key) in ([{"type": "string"}, {"type": "integer"}], [{"type": "integer"}, {"type": "string"}]):
            del given[key]
            given[INT_OR_STRING] = True
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if type(given.get(exclusive)) in _NUMBER:
            given |= {bound: given[exclusive], exclusive: True}
    if "const" in given:
        given["enum"] = [given["const"]]
    return given


def _declare_content(schema: Manifest, closed: bool) -> None:
    """JSON Schema allows whatever it does not mention, and an API server drops it."""
    if "properties" in schema:
        schema.setdefault("type", "object")
    if schema.get("type") == "array":
        schema.setdefault("items", {PRESERVE: True})
    may_be_mapping = schema.get("type", "object") == "object" and not schema.get(INT_OR_STRING)
    if may_be_mapping and "additionalProperties" not in schema and not (closed and "properties" in schema):
        schema[PRESERVE] = True


def definition_of(resource: Resource, schema: Manifest) -> Manifest:
    """A CustomResourceDefinition with that one version."""
    # A server reads these three itself.
    fields = {**schema.get("properties", {}), "apiVersion": {"type": "string"}, "kind": {"type": "string"}}
    root = {**schema, "type": "object", "properties": {**fields, "metadata": {"type": "object"}}}
    root.pop("additionalProperties", None)
    scale = {"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"}
    version = {
        "name": resource.version,
        "served": True,
        "storage": True,
        "schema": {"openAPIV3Schema": root},
        "subresources": {name: scale if name == "scale" else {} for name in resource.subresources},
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{resource.plural}.{resource.group}"},
        "spec": {
            "group": resource.group,
            "scope": "Namespaced" if resource.namespaced else "Cluster",
            "names": {"kind": resource.kind, "plural": resource.plural, "shortNames": list(resource.short_names)},
            "versions": [version],
        },
    }
