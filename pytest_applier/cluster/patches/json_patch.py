"""JSON Patch (RFC 6902) and JSON Merge Patch (RFC 7386)."""

from __future__ import annotations

from typing import Any

from pytest_applier.cluster.backend import Refusal
from pytest_applier.cluster.schema.values import compact, copied, same

_MOST_OPERATIONS = 10_000
# As on a real server, so that `copy` cannot double a document over and over.
_MOST_COPIED_CHARACTERS = 3 * 1024 * 1024


def merge_patch(target: Any, patch: Any) -> Any:
    """The result may share parts with the arguments."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge_patch(merged.get(key), value)
    return merged


def json_patch(target: Any, operations: Any) -> Any:
    if not isinstance(operations, list) or not all(isinstance(operation, dict) for operation in operations):
        raise Refusal(400, "BadRequest", "error decoding patch: a JSON patch is a list of operations")
    if len(operations) > _MOST_OPERATIONS:
        message = f"The allowed maximum operations in a JSON patch is {_MOST_OPERATIONS}, got {len(operations)}"
        raise Refusal(413, "RequestEntityTooLarge", message)
    # The holder lets the empty pointer be treated like any other.
    holder, allowance = {"": copied(target)}, _MOST_COPIED_CHARACTERS
    for operation in operations:
        try:
            if operation.get("op") == "copy":
                allowance -= len(compact(_value_at(holder, operation["from"])))
            if allowance < 0:
                raise ValueError
            _operate(holder, operation)
        except (LookupError, TypeError, ValueError):
            raise Refusal(422, "Invalid", "the server rejected our request due to an error in our request") from None
    return holder.get("")


def _locate(holder: dict[str, Any], pointer: Any) -> tuple[Any, Any]:
    """The container that a pointer ends in, and the key or index there."""
    # Unlike the RFC, the server passes over whatever stands before the first slash.
    if not isinstance(pointer, str) or (pointer and "/" not in pointer):
        raise ValueError
    container: Any = holder
    key: Any = ""
    for step in pointer.split("/")[1:]:
        container = container[key]
        if isinstance(container, list):
            key = len(container) if step == "-" else int(step)
        elif isinstance(container, dict):
            key = step.replace("~1", "/").replace("~0", "~")
        else:
            raise TypeError
    return container, key


def _value_at(holder: dict[str, Any], pointer: Any) -> Any:
    container, key = _locate(holder, pointer)
    return container[key]


def _add(holder: dict[str, Any], pointer: Any, value: Any) -> None:
    container, key = _locate(holder, pointer)
    if isinstance(container, dict):
        container[key] = value
    elif -len(container) - 1 <= key <= len(container):
        container.insert(key % (len(container) + 1), value)
    else:
        raise IndexError


def _operate(holder: dict[str, Any], operation: dict[str, Any]) -> None:
    name, pointer = operation["op"], operation["path"]
    if name == "add":
        _add(holder, pointer, copied(operation.get("value")))
    elif name == "copy":
        _add(holder, pointer, copied(_value_at(holder, operation["from"])))
    elif name == "move":
        container, key = _locate(holder, operation["from"])
        _add(holder, pointer, container.pop(key))
    else:
        container, key = _locate(holder, pointer)
        if name == "remove":
            container.pop(key)
        elif name == "replace":
            # Unlike the RFC, the server lets this add a key to a mapping.
            container[key] = copied(operation.get("value"))
        else:
            found = container.get(key) if isinstance(container, dict) else container[key]
            if name != "test" or not same(found, operation.get("value")):
                raise ValueError
