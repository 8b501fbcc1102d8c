"""Reads an object as Go reads JSON into its struct: wrong types are faults, unknown fields are dropped."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from pytest_applier.cluster.backend import Cause, Manifest
from pytest_applier.cluster.schema.quantity import parse_quantity
from pytest_applier.cluster.schema.table import NESTED_SCHEMAS, Type, parse_type, struct
from pytest_applier.cluster.schema.values import compact, copied, field_name
from pytest_applier.values.traced import Path

_EXPECTED = {
    "string": "text",
    "bytes": "text",
    "Time": "text",
    "MicroTime": "text",
    "Quantity": "text",
    "bool": "a boolean",
    "int32": "an integer",
    "int64": "an integer",
    "IntOrString": "an integer",
    "float64": "a number",
    "list": "a list",
    "map": "a mapping",
    "struct": "a mapping",
}
_GO_NAMES = {"bytes": "[]uint8", "Time": "string", "MicroTime": "string", "IntOrString": "int32"}
# What a null becomes in a list or a map.
_ZERO: dict[str, Any] = {
    "string": "",
    "bytes": "",
    "bool": False,
    "int32": 0,
    "int64": 0,
    "Quantity": "0",
    "struct": {},
    "list": [],
    "map": {},
}
# Here an empty list differs from none.
_KEPT_WHEN_EMPTY = ("userNames", "groupNames", "triggers", "users")


class _WrongType(Exception):
    def __init__(self, found: str = "") -> None:
        self.found = found


def _json_type(value: Any) -> str:
    if isinstance(value, bool):
        return "bool"
    if isinstance(value, int | float):
        return "number"
    return "object" if isinstance(value, dict) else "array" if isinstance(value, list | tuple) else "string"


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise _WrongType
    return value


def _boolean(value: Any) -> bool:
    if not isinstance(value, bool):
        raise _WrongType
    return value


def _number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise _WrongType
    return value


def _integer(bits: int) -> Callable[[Any], int]:
    bound = 1 << (bits - 1)

    def read(value: Any) -> int:
        number = _number(value)
        if not isinstance(number, int) or not -bound <= number < bound:
            raise _WrongType(f"number {compact(value)}")
        return number

    return read


def _integer_or_text(value: Any) -> Any:
    return value if isinstance(value, str) else _SCALARS["int32"](value)


def _quantity(value: Any) -> str:
    return str(parse_quantity(value.strip(" ") if isinstance(value, str) else compact(value)))


def _base64(value: Any) -> str:
    if isinstance(value, list) and all(type(byte) is int and 0 <= byte < 256 for byte in value):
        from base64 import b64encode

        return b64encode(bytes(value)).decode()
    text = _text(value).replace("\n", "").replace("\r", "")
    digits = text.rstrip("=")
    padding = len(text) - len(digits)
    if stray := re.search("[^A-Za-z0-9+/\r\n]", value.rstrip("=\r\n")):
        raise ValueError(f"illegal base64 data at input byte {stray.start()}")
    if len(text) % 4 or padding > 2:
        raise ValueError(f"illegal base64 data at input byte {len(text) if padding else len(text) // 4 * 4}")
    return text


def is_time(text: str) -> bool:
    """Whether it is in RFC 3339."""
    date = r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
    return bool(re.fullmatch(date + r"T([01]?\d|2[0-3]):[0-5]\d:[0-5]\d([.,]\d+)?(Z|[+-]\d\d:\d\d)", text, re.ASCII))


def _time(value: Any) -> str:
    if not is_time(_text(value)):
        raise ValueError(f'parsing time {compact(value)} as "2006-01-02T15:04:05Z07:00": cannot parse it')
    return str(value)


def _micro_time(value: Any) -> str:
    if not is_time(_text(value)) or not re.search(r"[.,]\d{6}\D", value):
        raise ValueError(f'parsing time {compact(value)} as "2006-01-02T15:04:05.000000Z07:00": cannot parse it')
    return str(value)


_SCALARS: dict[str, Callable[[Any], Any]] = {
    "string": _text,
    "bool": _boolean,
    "int32": _integer(32),
    "int64": _integer(64),
    "float64": _number,
    "IntOrString": _integer_or_text,
    "Quantity": _quantity,
    "bytes": _base64,
    "Time": _time,
    "MicroTime": _micro_time,
    "RawExtension": copied,
    "any": copied,
}


def _go_name(described: Type) -> str:
    if described.element is not None:
        return ("[]" if described.form == "list" else "map[string]") + _go_name(described.element)
    if described.form == "struct":
        return ".".join(described.name.split(".")[-2:])
    return _GO_NAMES.get(described.form, described.form)


class Decoder:
    """Collects the faults of one object. What `read` returns shares nothing with what it was given."""

    def __init__(self, keep_unknown: bool = False) -> None:
        self.causes: list[Cause] = []
        self.unknown_fields: list[Path] = []
        # Every struct in the result, with its type's name, outermost first.
        self.structs: list[tuple[str, Manifest, Path]] = []
        self.keep_unknown = keep_unknown

    def read(self, value: Any, described: Type, path: Path = (), owner: str = "", owned: int = 0) -> Any:
        """`owner` is the struct that the value lies in, and `owned` how much of the path leads to its field."""
        form, element = described.form, described.element
        if value is None:
            if form not in _ZERO:
                return None
            value = _ZERO[form]
        try:
            if form == "struct" and isinstance(value, dict):
                return self.struct(value, described.name, path)
            if element and form == "list" and isinstance(value, list | tuple):
                return [self.read(item, element, (*path, index), owner, owned) for index, item in enumerate(value)]
            if element and form == "map" and isinstance(value, dict):
                return {str(key): self.read(item, element, (*path, key), owner, owned) for key, item in value.items()}
            if form in NESTED_SCHEMAS:
                schema = parse_type(
                    "any" if isinstance(value, NESTED_SCHEMAS[form]) else "apiextensions.v1.JSONSchemaProps"
                )
                return self.read(value, schema, path, owner, owned)
            if form not in _SCALARS:
                raise _WrongType
            return _SCALARS[form](value)
        except _WrongType as wrong:
            names = ".".join(step for step in path[:owned] if isinstance(step, str))
            place = f"Go struct field {owner.rpartition('.')[2]}.{names}" if owner else "Go value"
            found = wrong.found or _json_type(value)
            message = f"json: cannot unmarshal {found} into {place} of type {_go_name(described)}"
            self.causes.append(Cause(path, field_name(path), "FieldValueTypeInvalid", message, _EXPECTED[form]))
        except ValueError as error:
            expected = "" if _json_type(value) in ("string", "number") else _EXPECTED[form]
            self.causes.append(Cause(path, field_name(path), "FieldValueInvalid", str(error), expected))
        return copied(value)

    def struct(self, value: Manifest, name: str, path: Path) -> Manifest:
        fields, defaulted = struct(name)
        result: Manifest = {}
        self.structs.append((name, result, path))
        owned = len(path) + 1
        for key, item in value.items():
            field = fields.get(key)
            if field is None:
                self.unknown_fields.append((*path, key))
                if self.keep_unknown:
                    result[key] = copied(item)
            elif item.__class__ is str and field.type.form == "string":
                result[key] = item
            elif item is not None:
                item = self.read(item, field.type, (*path, key), name, owned)
                if item or field.type.element is None or key in _KEPT_WHEN_EMPTY:
                    result[key] = item
        for key, field in defaulted:
            if result.get(key, "") == "":
                result[key] = self.read(field.default, field.type, (*path, key))
        return result
