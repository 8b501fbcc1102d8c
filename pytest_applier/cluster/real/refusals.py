"""Turns a real server's answers into the Refusals and unknown fields that the fake gives."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from pytest_applier.cluster.backend import Cause, Manifest, Refusal, Resource
from pytest_applier.cluster.http.messages import UNKNOWN_FIELD, read_warnings
from pytest_applier.cluster.schema.check import check_types
from pytest_applier.cluster.schema.structural import TYPE_NAMES
from pytest_applier.cluster.schema.values import dig
from pytest_applier.values.traced import Path

if TYPE_CHECKING:
    from pytest_applier.cluster.real.connection import Answer

_NOT_DECODED = re.compile(r"cannot be handled as|cannot unmarshal|failed to create typed patch|is invalid: patch: ")


def refusal_of(answer: Answer, resource: Resource | None = None, sent: Any = None) -> Refusal:
    status = answer.json()
    if not isinstance(status, dict) or status.get("kind") != "Status":
        text = answer.data[:200].decode(errors="replace").strip()
        return Refusal(answer.status, "NotFound" if answer.status == 404 else "", text or f"status {answer.status}")
    details, message = dict(status.get("details") or {}), status.get("message", "")
    causes = tuple(_cause(cause, sent) for cause in details.pop("causes", None) or ())
    mistyped = {cause.path for cause in causes if cause.expected}
    causes = tuple(cause for cause in causes if cause.expected or cause.path not in mistyped)
    if resource and not resource.custom and isinstance(sent, dict) and _NOT_DECODED.search(message):
        # The server names only the first wrong type, and without its place in a list.
        causes = check_types({**sent, "apiVersion": resource.api_version, "kind": resource.kind})[0] or causes
    return Refusal(answer.status, status.get("reason", ""), message, causes, details)


def _warnings(answer: Answer) -> list[str]:
    return read_warnings(answer.headers.get_all("Warning") or ())


def unknown_fields(answer: Answer, sent: Any) -> tuple[Path, ...]:
    found = (UNKNOWN_FIELD.fullmatch(text) for text in _warnings(answer))
    return tuple(locate(each[1], sent) for each in found if each)


def other_warnings(answer: Answer) -> tuple[str, ...]:
    return tuple(text for text in _warnings(answer) if not UNKNOWN_FIELD.fullmatch(text))


def _cause(cause: Manifest, sent: Any) -> Cause:
    field, reason, message = (cause.get(key, "") for key in ("field", "reason", "message"))
    needed = re.search(r"must be of type (\w+)", message) if reason == "FieldValueTypeInvalid" else None
    return Cause(locate(field, sent), field, reason, message, TYPE_NAMES.get(needed[1], "") if needed else "")


def locate(field: str, sent: Any) -> Path:
    """`spec.ports[0].name` as a path. Keys may hold dots and brackets, so the object says where each one ends."""
    path: list[str | int] = []
    rest, node = field if field.startswith("[") else f".{field.lstrip('.')}", sent
    while rest not in ("", "."):
        key, length = _known_key(rest, node) or _next_key(rest)
        path.append(key)
        rest, node = rest[length:], dig(node, key)
    return tuple(path)


def _known_key(rest: str, node: Any) -> tuple[str | int, int] | None:
    spellings = [(key, form.format(key)) for key in node for form in (".{}", "[{}]")] if isinstance(node, dict) else []
    fitting = [
        (key, len(spelt))
        for key, spelt in spellings
        if rest.startswith(spelt) and rest[len(spelt) : len(spelt) + 1] in ("", ".", "[")
    ]
    return max(fitting, key=lambda found: found[1], default=None)


def _next_key(rest: str) -> tuple[str | int, int]:
    if position := re.match(r"\[([0-9]{1,9})]", rest):
        return int(position[1]), position.end()
    found = re.match(r"\[([^\]]*)]|\.?([^.\[]+)", rest)
    return (found[1] or found[2] or "", found.end()) if found else (rest, len(rest))
