"""A custom resource against the OpenAPI schema of its definition: pruning, defaults and validation."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import Any

from pytest_applier import limits
from pytest_applier.cluster.backend import Cause, Manifest, Refusal
from pytest_applier.cluster.rules import formats
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.schema.decode import is_time
from pytest_applier.cluster.schema.patterns import matches
from pytest_applier.cluster.schema.values import compact, copied, dig, field_name, same
from pytest_applier.values.traced import Path

PRESERVE = "x-kubernetes-preserve-unknown-fields"
INT_OR_STRING = "x-kubernetes-int-or-string"
EMBEDDED = "x-kubernetes-embedded-resource"
# This many passes of a plain loop cost about as much as checking one value.
_CHEAP_STEPS = 10
TYPE_NAMES = {
    "integer": "an integer",
    "number": "a number",
    "string": "text",
    "boolean": "a boolean",
    "array": "a list",
    "object": "a mapping",
}
_FORMATS: dict[str, Callable[[str], object]] = {
    "date-time": lambda text: is_time(text.upper()),
    "date": lambda text: is_time(text + "T00:00:00Z"),
    "byte": lambda text: len(text) % 4 == 0 and re.fullmatch("[A-Za-z0-9+/]*={0,2}", text),
    "ipv4": lambda text: formats.is_ip(text) and "." in text,
    "ipv6": lambda text: formats.is_ip(text) and ":" in text,
    "cidr": lambda text: not formats.cidr(text),
    "uuid": lambda text: re.fullmatch("[0-9a-fA-F]{32}", text.replace("-", "")),
}


class StepLimit:
    """A schema and an object, each of modest size, can multiply into any amount of work, so it is counted."""

    def __init__(self) -> None:
        self._left: float = limits.SCHEMA_STEPS

    def spend_cheaply(self, passes: int) -> None:
        self.spend(passes / _CHEAP_STEPS)

    def spend(self, steps: float = 1) -> None:
        self._left -= steps
        if self._left < 0:
            limit = f"the limit of {limits.SCHEMA_STEPS:,} steps"
            message = f"checking this object against its definition's schema takes more than {limit}"
            raise Refusal(413, "RequestEntityTooLarge", message)


def _schema(value: Any) -> Manifest:
    return value if isinstance(value, dict) else {}


def _member_schema(schema: Manifest, key: str) -> Manifest | None:
    declared = dig(schema, "properties", key)
    if declared is None and schema.get("additionalProperties") is not None:
        return _schema(schema["additionalProperties"])
    return None if declared is None else _schema(declared)


def never_pruning(schema: Any) -> Manifest:
    """For `preserveUnknownFields`, which was the default before apiextensions.k8s.io/v1."""
    result = {**_schema(schema), PRESERVE: True}
    if isinstance(result.get("properties"), dict):
        result["properties"] = {key: never_pruning(inner) for key, inner in result["properties"].items()}
    for key in ("items", "additionalProperties"):
        if key in result:
            result[key] = never_pruning(result[key])
    return result


def pruned(
    value: Any, schema: Manifest, path: Path, unknown: list[Path], steps: StepLimit, preserve: bool = False
) -> Any:
    """A copy with defaults, and without unknown fields or the nulls that are not allowed."""
    steps.spend()
    preserve = preserve or bool(schema.get(PRESERVE))
    if isinstance(value, list):
        items = _schema(schema.get("items"))
        return [
            pruned(
                items.get("default") if item is None and not items.get("nullable") else item,
                items,
                (*path, index),
                unknown,
                steps,
                preserve,
            )
            for index, item in enumerate(value)
        ]
    if not isinstance(value, dict):
        return value
    result = {}
    for key, item in value.items():
        inner = _member_schema(schema, key)
        if (inner is None and preserve) or (schema.get(EMBEDDED) and key in ("apiVersion", "kind", "metadata")):
            result[key] = copied(item)
        elif inner is None:
            unknown.append((*path, key))
        elif item is not None or inner.get("nullable"):
            result[key] = pruned(item, inner, (*path, key), unknown, steps)
    declared = _schema(schema.get("properties"))
    steps.spend_cheaply(len(declared))
    for key, inner in declared.items():
        if key not in result and "default" in _schema(inner):
            result[key] = pruned(inner["default"], inner, (*path, key), [], steps)
    return result


def _type_of(value: Any) -> str:
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int | float):
        return "integer" if isinstance(value, int) else "number"
    if isinstance(value, dict | list):
        return "object" if isinstance(value, dict) else "array"
    return "null" if value is None else "string"


def _has_type(at: At, schema: Manifest) -> bool:
    allowed = ["integer", "string"] if schema.get(INT_OR_STRING) else [schema.get("type")]
    found = _type_of(at.value)
    whole = found == "number" and at.value.is_integer() and abs(at.value) < 2**53
    if (
        not allowed[0]
        or found in allowed
        or (found == "integer" and "number" in allowed)
        or (whole and "integer" in allowed)
    ):
        return True
    detail = f'{field_name(at.path)} in body must be of type {",".join(map(str, allowed))}: "{found}"'
    at.fault("TypeInvalid", f'Invalid value: "{found}"', detail, TYPE_NAMES.get(str(allowed[0]), ""))
    return False


def validate(at: At, schema: Manifest, steps: StepLimit) -> None:
    steps.spend()
    value = at.value
    if (value is None and schema.get("nullable")) or not _has_type(at, schema):
        return
    steps.spend((len(schema.get("enum") or ()) + len(schema.get("required") or ())) // 2)
    if schema.get("enum") and not any(same(value, allowed) for allowed in schema["enum"]):
        at.unsupported(schema["enum"])
    if isinstance(value, dict):
        _mapping(at, schema, steps)
    elif isinstance(value, list):
        _list(at, schema, steps)
    elif isinstance(value, str):
        _text(at, schema, steps)
    elif _type_of(value) in ("integer", "number"):
        _number(at, schema)
    _combinations(at, schema, steps)


def check_rules(at: At, schema: Manifest, steps: StepLimit) -> None:
    """`x-kubernetes-validations`, which a server evaluates once the types are right."""
    steps.spend()
    for rule in schema.get("x-kubernetes-validations", ()) if at.given else ():
        from pytest_applier.cluster.schema import cel

        if cel.holds(rule.get("rule", ""), at.value, steps.spend_cheaply) is False:
            at.showing(_type_of(at.value)).invalid(rule.get("message") or f"failed rule: {rule['rule']}")
    if isinstance(at.value, list):
        for item in at:
            check_rules(item, _schema(schema.get("items")), steps)
    for key in at.value if isinstance(at.value, dict) else ():
        if inner := _member_schema(schema, key):
            check_rules(at[key], inner, steps)


def _should(at: At, demand: str) -> None:
    at.invalid(f"{field_name(at.path)} in body should {demand}")


def _size(at: At, schema: Manifest, keyword: str, unit: str) -> None:
    if len(at.value) > (most := schema.get(f"max{keyword}", math.inf)):
        if keyword == "Length":
            at.too_long(most)
        else:
            at.fault("TooMany", f"Too many: {len(at.value)}", f"must have at most {most} items")
    if len(at.value) < (least := schema.get(f"min{keyword}", 0)):
        _should(at, f"be at least {least} chars long" if keyword == "Length" else f"have at least {least} {unit}")


def _mapping(at: At, schema: Manifest, steps: StepLimit) -> None:
    _size(at, schema, "Properties", "properties")
    for key in [*schema.get("required", ()), *(("apiVersion", "kind") if schema.get(EMBEDDED) else ())]:
        if key not in at.value:
            at[key].required()
    for key in at.value:
        if inner := _member_schema(schema, key):
            validate(at[key], inner, steps)


def _list(at: At, schema: Manifest, steps: StepLimit) -> None:
    _size(at, schema, "Items", "items")
    list_type, keys = schema.get("x-kubernetes-list-type"), schema.get("x-kubernetes-list-map-keys", ())
    seen = set()
    for item in at:
        validate(item, _schema(schema.get("items")), steps)
        if list_type in ("set", "map"):
            name = {key: dig(item.value, key) for key in keys} if list_type == "map" else item.value
            if compact(name) in seen:
                item.showing(name).duplicate()
            seen.add(compact(name))


def _text(at: At, schema: Manifest, steps: StepLimit) -> None:
    _size(at, schema, "Length", "characters")
    if (pattern := schema.get("pattern")) and matches(pattern, at.value, steps.spend_cheaply) is False:
        _should(at, f"match '{pattern}'")
    if (form := schema.get("format")) in _FORMATS and not _FORMATS[form](at.value):
        at.invalid(f"{field_name(at.path)} in body must be of type {form}: {compact(at.value)}")


def _number(at: At, schema: Manifest) -> None:
    for keyword, sign, comparison in (("maximum", 1, "less than"), ("minimum", -1, "greater than")):
        if (bound := schema.get(keyword)) is not None:
            exclusive = schema.get(f"exclusive{keyword.title()}")
            if sign * at.value > sign * bound or (exclusive and at.value == bound):
                _should(at, f"be {comparison} {'' if exclusive else 'or equal to '}{bound}")
    factor = schema.get("multipleOf")
    if factor and isinstance(factor, int) and at.value % factor:
        _should(at, f"be a multiple of {factor}")


def _combinations(at: At, schema: Manifest, steps: StepLimit) -> None:
    def passes(inner: Any) -> bool:
        causes: list[Cause] = []
        validate(At(at.value, at.path, causes), _schema(inner), steps)
        return not causes

    for inner in schema.get("allOf", ()):
        validate(at, _schema(inner), steps)
    if schema.get("anyOf") and not any(map(passes, schema["anyOf"])):
        at.invalid(f'"{field_name(at.path)}" must validate at least one schema (anyOf)')
    if schema.get("oneOf") and sum(map(passes, schema["oneOf"])) != 1:
        at.invalid(f'"{field_name(at.path)}" must validate one and only one schema (oneOf)')
    if "not" in schema and passes(schema["not"]):
        at.invalid(f'"{field_name(at.path)}" must not validate the schema (not)')
