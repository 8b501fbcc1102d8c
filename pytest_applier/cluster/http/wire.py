"""HTTP/1.1 on one connection. `http.server` would do, but importing it takes longer than all the rest of starting."""

from __future__ import annotations

import contextlib
import socket
from io import BufferedReader

from pytest_applier.cluster.backend import Refusal
from pytest_applier.cluster.http.messages import Request, Response

_BODY_BYTES = 3 * 1024 * 1024  # as kube-apiserver
_LINE_BYTES = 65536
_HEADERS = 200


class Malformed(Exception):
    """After this there is no telling where the next request starts."""


def read_request(stream: BufferedReader, client: socket.socket) -> tuple[Request, bool] | None:
    """The request, and whether another may follow it. None once the client has left."""
    if not stream.peek(1):
        return None
    words = _line(stream).split(" ")
    if len(words) != 3 or not words[1].startswith("/") or words[2] not in ("HTTP/1.0", "HTTP/1.1"):
        raise Malformed("this is not an HTTP/1.1 request")
    headers = _headers(stream)
    if headers.get("expect", "").lower() == "100-continue":
        client.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
    persistent = words[2] == "HTTP/1.1" and "close" not in headers.get("connection", "").lower()
    return Request(words[0], words[1], headers, _body(stream, headers), client), persistent


def _line(stream: BufferedReader) -> str:
    line = stream.readline(_LINE_BYTES)
    if not line.endswith(b"\n"):
        raise Malformed("a line of the request is cut off, or too long")
    return line.rstrip(b"\r\n").decode("latin-1")


def _headers(stream: BufferedReader) -> dict[str, str]:
    headers: dict[str, str] = {}
    for _ in range(_HEADERS):
        if not (line := _line(stream)):
            return headers
        name, _, value = line.partition(":")
        name, value = name.lower(), value.strip()
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    raise Malformed("the request has too many headers")


def _body(stream: BufferedReader, headers: dict[str, str]) -> bytes:
    body = bytearray()
    try:
        if headers.get("transfer-encoding", "").lower() == "chunked":
            while size := int(_line(stream).partition(";")[0], 16):
                _read(stream, size, body)
                _line(stream)
            _headers(stream)
        else:
            _read(stream, int(headers.get("content-length", 0)), body)
    except ValueError:
        raise Malformed("the length of the request's body is not valid") from None
    if len(body) > _BODY_BYTES:
        raise Refusal(413, "RequestEntityTooLarge", f"Request entity too large: limit is {_BODY_BYTES}")
    return bytes(body)


def _read(stream: BufferedReader, size: int, body: bytearray) -> None:
    """Past the limit it reads on and keeps nothing, so that the client gets to hear why."""
    while size:
        piece = stream.read(min(size, _LINE_BYTES)) if size > 0 else b""
        if not piece:
            raise ValueError(size)
        size -= len(piece)
        if len(body) <= _BODY_BYTES:
            body += piece


def _phrase(status: int) -> str:
    """Some clients show it in their exceptions."""
    if status == 200:
        return "OK"
    from http import HTTPStatus

    return next((each.phrase for each in HTTPStatus if each == status), "")


def send_response(client: socket.socket, response: Response, with_body: bool = True) -> None:
    length = ("Transfer-Encoding", "chunked") if response.stream else ("Content-Length", str(len(response.body)))
    lines = [
        f"HTTP/1.1 {response.status} {_phrase(response.status)}",
        *map(": ".join, (*response.headers, length)),
        "",
        "",
    ]
    client.sendall("\r\n".join(lines).encode("latin-1") + (response.body if with_body else b""))
    if response.stream:
        with contextlib.closing(response.stream) as stream:
            for piece in stream:
                client.sendall(b"%x\r\n%b\r\n" % (len(piece), piece))
        client.sendall(b"0\r\n\r\n")
