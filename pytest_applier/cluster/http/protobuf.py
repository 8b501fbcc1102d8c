"""Reads a protobuf body, as typed Go clients send it, into what their JSON would have been."""

from __future__ import annotations

import binascii
import json
import math
import struct
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from pytest_applier import limits
from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.http.protobuf_wire import FIXED_64, BadProtobuf, Message
from pytest_applier.cluster.schema import table
from pytest_applier.cluster.schema.table import Type

_MAGIC = b"k8s\0"
_SCHEMA = table.parse_type("apiextensions.v1.JSONSchemaProps")
_SCHEMAS = table.parse_type(f"[]{_SCHEMA.name}")
_TEXTS = table.parse_type("[]string")
_INTEGERS = ("int32", "int64")
# Go sends these whether or not they are set, unless it holds them by a pointer.
_SENT_WHEN_ZERO = ("string", "bytes", "bool", "float64", *_INTEGERS)


def read_object(data: bytes, type_name: str) -> Manifest:
    """The envelope says which kind it holds. Whether that is the kind expected is for the caller to judge."""
    if not data.startswith(_MAGIC):
        raise BadProtobuf("it does not start with `k8s`")
    envelope = Message(data[len(_MAGIC) :])
    named = envelope.message(1)
    identity = {"apiVersion": named.text(1), "kind": named.text(2)}
    entry = table.entries().get((identity["apiVersion"], identity["kind"]))
    return identity | _struct(envelope.message(2), entry.root if entry else type_name, 0)


def _struct(message: Message, name: str, depth: int) -> Manifest:
    numbers = table.protobuf_numbers(name)
    if numbers is None:
        raise BadProtobuf(f"the field numbers of {name} are not known")
    if depth > limits.NESTING_DEPTH // 2:
        raise BadProtobuf("it is nested too deeply")
    result = {}
    for key, ((*outer, number), is_pointer) in numbers.items():
        holder = message
        for step in outer:
            holder = holder.message(step)
        if number in holder:
            described = table.struct(name).fields[key].type
            value = _field(holder, number, described, depth + 1)
            if value is not None and (value or is_pointer or described.form not in _SENT_WHEN_ZERO):
                result[key] = value
    return result


def _field(holder: Message, number: int, described: Type, depth: int) -> Any:
    element = described.element
    if element is None:
        return _single(holder, number, described, depth)
    if described.form == "map":
        entries = map(Message, holder.every(number))
        return {entry.text(1): _single(entry, 2, element, depth) for entry in entries}
    if element.form in _INTEGERS:
        return holder.integers(number)
    return [_delimited(data, element, depth) for data in holder.every(number)]


def _single(holder: Message, number: int, described: Type, depth: int) -> Any:
    if described.form in _INTEGERS:
        return holder.integer(number)
    if described.form == "bool":
        return bool(holder.integer(number))
    if described.form == "float64":
        [value] = struct.unpack("<d", holder.last(number, FIXED_64))
        if not math.isfinite(value):
            raise BadProtobuf(f"field {number} is not a finite number")
        return int(value) if value.is_integer() else value
    is_text = described.form in ("string", "bytes")
    return _delimited(holder.last(number) if is_text else b"".join(holder.every(number)), described, depth)


def _delimited(data: bytes, described: Type, depth: int) -> Any:
    if described.form == "string":
        return data.decode(errors="replace")
    if described.form == "bytes":
        return binascii.b2a_base64(data, newline=False).decode()
    message = Message(data)
    if described.form == "struct":
        return _struct(message, described.name, depth)
    if described.form == "list":  # as a map's value
        return _field(message, 1, _TEXTS, depth)
    if described.form == "JSONSchemaPropsOrArray":
        return _field(message, 1, _SCHEMA, depth) if 1 in message else _field(message, 2, _SCHEMAS, depth)
    if described.form == "JSONSchemaPropsOrBool":
        return _field(message, 2, _SCHEMA, depth) if 2 in message else bool(message.integer(1))
    return _WRAPPED[described.form](message)


def _time(message: Message, precision: str) -> str | None:
    if 1 not in message:
        return None
    try:
        moment = datetime(1970, 1, 1) + timedelta(seconds=message.integer(1), microseconds=message.integer(2) // 1000)
    except OverflowError:
        raise BadProtobuf("a time is out of range") from None
    return f"{moment.isoformat(timespec=precision)}Z"


def _embedded_json(message: Message, absent: Any) -> Any:
    try:
        return json.loads(message.last(1), parse_constant=int) if message.last(1) else absent
    except (ValueError, RecursionError):
        raise BadProtobuf("a field that holds JSON holds something else") from None


# Values that are a message of their own here, and a scalar or anything at all in JSON.
_WRAPPED: dict[str, Callable[[Message], Any]] = {
    "Quantity": lambda message: message.text(1) or "0",
    "IntOrString": lambda message: message.text(3) if message.integer(1) else message.integer(2),
    "Time": lambda message: _time(message, "seconds"),
    "MicroTime": lambda message: _time(message, "microseconds"),
    "RawExtension": lambda message: _embedded_json(message, None),
    "any": lambda message: _embedded_json(message, {}),
}
