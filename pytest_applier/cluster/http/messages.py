"""Requests and responses as plain values, and failures in the server's wire format."""

from __future__ import annotations

import json
import re
import socket
from collections.abc import Callable, Generator, Iterable, Mapping
from typing import Any
from urllib.parse import parse_qsl, unquote

from pytest_applier.cluster.backend import Manifest, Refusal
from pytest_applier.records import NamedTuple

JSON = "application/json"
UNKNOWN_FIELD = re.compile(r'unknown field "(.*)"')


class Request(NamedTuple):
    method: str
    target: str  # the path and the query, as sent
    headers: Mapping[str, str]  # names in lower case
    body: bytes
    client: socket.socket

    @property
    def segments(self) -> list[str]:
        return [unquote(segment) for segment in self.target.partition("?")[0].split("/") if segment]

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.target.partition("?")[2]))

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", JSON).partition(";")[0].strip().lower() or JSON

    def flag(self, name: str) -> bool:
        return self.query.get(name, "false").lower() not in ("false", "0")

    def number(self, name: str) -> int:
        text = self.query.get(name, "0")
        if not (text.isascii() and text.isdigit() and len(text) < 20):
            raise bad_request(f"{name} must be a whole number")
        return int(text)


class Response(NamedTuple):
    status: int
    body: bytes = b""
    headers: tuple[tuple[str, str], ...] = ()
    # Sent piece by piece, in place of the body.
    stream: Generator[bytes, None, None] | None = None


# None means that the handler has answered on the client's socket itself.
Handler = Callable[[Request], Response | None]


class Address(NamedTuple):
    """What a path below /api or /apis names."""

    api_version: str
    plural: str
    namespace: str | None
    name: str
    subresource: str
    watch: bool


def parse_address(request: Request) -> Address | None:
    match request.segments:
        case ["api", version, *rest] if rest:
            api_version = version
        case ["apis", group, version, *rest] if rest:
            api_version = f"{group}/{version}"
        case _:
            return None
    old_style_watch = rest[0] == "watch" and len(rest) > 1
    if old_style_watch:
        rest = rest[1:]
    namespace = None
    if rest[0] == "namespaces" and len(rest) > 2 and rest[2] not in ("status", "finalize"):
        namespace, rest = rest[1], rest[2:]
    watch = request.method == "GET" and (old_style_watch or request.flag("watch"))
    return Address(api_version, rest[0], namespace, "".join(rest[1:2]), "/".join(rest[2:]), watch)


def encode(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"


def reply(value: Any, status: int = 200, warnings: Iterable[str] = ()) -> Response:
    headers = [("Warning", f"299 - {_quoted(warning)}") for warning in warnings]
    return Response(status, encode(value), (("Content-Type", JSON), *headers))


def _quoted(text: str) -> str:
    """As the bytes of its UTF-8, with nothing in it that could end a header."""
    return json.dumps(text, ensure_ascii=False).encode(errors="replace").decode("latin-1")


def read_warnings(headers: Iterable[str]) -> list[str]:
    """The texts of `Warning` headers."""
    # Go clients aside, nobody reads headers as UTF-8.
    joined = ", ".join(headers).encode("latin-1", errors="replace").decode(errors="replace")
    return [re.sub(r"\\(.)", r"\1", text) for text in re.findall(r'299 \S+ "((?:[^"\\]|\\.)*)"', joined)]


def status_object(refusal: Refusal) -> Manifest:
    details = dict(refusal.details)
    # The server lists causes only for an invalid object or a conflict. Ours are also there to place wrong types.
    if refusal.causes and refusal.reason in ("Invalid", "Conflict"):
        details["causes"] = [
            {"reason": cause.reason, "message": cause.message, "field": cause.field} for cause in refusal.causes
        ]
    status = {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure", "message": refusal.message}
    optional = {"reason": refusal.reason, "details": details}
    return {**status, **{key: value for key, value in optional.items() if value}, "code": refusal.status}


def bad_request(message: str) -> Refusal:
    return Refusal(400, "BadRequest", message)


def no_such_path() -> Refusal:
    return Refusal(404, "NotFound", "the server could not find the requested resource")


def method_not_allowed() -> Refusal:
    return Refusal(405, "MethodNotAllowed", "the server does not allow this method on the requested resource")


def not_implemented(what: str) -> Refusal:
    return Refusal(501, "NotImplemented", f"pytest-applier's stand-in for a cluster does not implement {what}")
