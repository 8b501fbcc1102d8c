"""The address that tests get for a real cluster: it adds the credentials, and passes requests on."""

from __future__ import annotations

import contextlib
import http.client
import socket
import ssl
import threading
from collections.abc import Generator, Iterable

from pytest_applier.cluster.backend import Refusal
from pytest_applier.cluster.http.messages import Handler, Request, Response, no_such_path, parse_address
from pytest_applier.cluster.http.sockets import readable
from pytest_applier.cluster.real.connection import Connection

# Each side of the gateway has its own.
_PER_HOP = frozenset(
    ("authorization", "connection", "content-length", "expect", "host", "keep-alive", "transfer-encoding")
)
_PIECE_BYTES = 65536


def below(url_path: str, handler: Handler) -> Handler:
    """Answers only those who know the path, since clients send no token over plain HTTP."""

    def answer(request: Request) -> Response | None:
        rest = request.target.removeprefix(url_path)
        if not request.target.startswith(url_path) or rest[:1] not in ("", "/", "?"):
            raise no_such_path()
        return handler(request._replace(target=f"/{rest.removeprefix('/')}"))

    return answer


def forward(connection: Connection, request: Request) -> Response | None:
    headers = {name: value for name, value in request.headers.items() if name not in _PER_HOP}
    # `http.client` looks for its own spelling of the names that it would otherwise add.
    headers = {name.title(): value for name, value in headers.items()}
    if "upgrade" in request.headers:
        _tunnel(connection, request, {**headers, "Connection": "Upgrade"})
        return None
    address = parse_address(request)
    if address and (address.watch or request.flag("follow")):
        return _streamed(connection, request, headers)
    answer = connection.send(request.method, request.target, request.body, headers)
    return Response(answer.status, answer.data, _passed_on(answer.headers.items()))


def _passed_on(headers: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    return tuple((name, value) for name, value in headers if name.lower() not in _PER_HOP)


def _streamed(connection: Connection, request: Request, headers: dict[str, str]) -> Response:
    link = connection.open()
    upstream = link.sock
    try:
        connection.request(link, request.method, request.target, request.body, headers)
        response = link.getresponse()
    except (OSError, http.client.HTTPException) as failure:
        link.close()
        raise Refusal(502, "InternalError", f"the API server did not answer: {failure}") from None
    upstream.settimeout(None)
    finished = threading.Event()

    def hang_up_with_client() -> None:
        with contextlib.suppress(OSError, ValueError):
            while not finished.is_set():
                if readable([request.client], 0.25) and not finished.is_set():
                    socket.socket.shutdown(upstream, socket.SHUT_RDWR)
                    return

    def pieces() -> Generator[bytes, None, None]:
        threading.Thread(target=hang_up_with_client, name="applier-watch", daemon=True).start()
        try:
            with contextlib.suppress(OSError, http.client.HTTPException):
                while piece := response.read1(_PIECE_BYTES):
                    yield piece
        finally:
            finished.set()
            response.close()
            link.close()

    return Response(response.status, headers=_passed_on(response.headers.items()), stream=pieces())


def _tunnel(connection: Connection, request: Request, headers: dict[str, str]) -> None:
    """For `exec`, `port-forward` and WebSockets: after the request, bytes go both ways as they come."""
    with contextlib.closing(connection.open()) as link, contextlib.suppress(OSError):
        connection.request(link, request.method, request.target, request.body, headers)
        upstream, client = link.sock, request.client
        switched = False
        while True:
            buffered = isinstance(upstream, ssl.SSLSocket) and upstream.pending()
            source = upstream if buffered else readable([upstream, client], None)[0]
            piece = source.recv(_PIECE_BYTES)
            # If the server has declined, what the client sends next is a new request, and not for this tunnel.
            if not piece or (source is client and not switched):
                return
            switched = switched or piece.startswith(b"HTTP/1.1 101")
            (client if source is upstream else upstream).sendall(piece)
