"""An HTTP/1.1 server on a free loopback port, with a thread for each connection. It starts and stops at once."""

from __future__ import annotations

import contextlib
import socket
import threading
import traceback
from http.server import BaseHTTPRequestHandler

from pytest_applier.cluster.backend import Refusal
from pytest_applier.cluster.http.messages import Handler, Request, Response, bad_request, reply, status_object
from pytest_applier.findings import ApplierError

_BODY_BYTES = 3 * 1024 * 1024  # as kube-apiserver


class Server:
    def __init__(self, handler: Handler) -> None:
        self.handler = handler
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=128)
        self._address = self._listener.getsockname()
        self._clients: set[socket.socket] = set()
        self._stopping = False
        self.url = f"http://127.0.0.1:{self._address[1]}"
        self._acceptor = threading.Thread(target=self._accept, name="applier-cluster", daemon=True)
        self._acceptor.start()

    def close(self) -> None:
        self._stopping = True
        # Closing a socket does not wake a thread that is blocked on it, but a caller does.
        with contextlib.suppress(OSError):
            socket.create_connection(self._address).close()
        self._acceptor.join()
        self._listener.close()
        for client in self._clients.copy():
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        while True:
            try:
                client, address = self._listener.accept()
            except ConnectionAbortedError:
                continue
            if self._stopping:
                client.close()
                return
            self._clients.add(client)
            threading.Thread(target=self._serve, args=(client, address), name="applier-client", daemon=True).start()

    def _serve(self, client: socket.socket, address: tuple[str, int]) -> None:
        with client, contextlib.suppress(OSError):
            _Exchange(client, address, self)  # type: ignore[arg-type]
        self._clients.discard(client)


class _Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server  # type: ignore[assignment]

    def _answer(self) -> None:
        try:
            headers = {name.lower(): ", ".join(self.headers.get_all(name, ())) for name in self.headers}
            response = self.server.handler(Request(self.command, self.path, headers, self._body(), self.connection))
        except Refusal as refusal:
            response = _failure(refusal)
        except ApplierError as failure:
            response = _failure(Refusal(502, "InternalError", failure.finding.message))
        except Exception:
            # Our own fault. The client is where somebody will see it.
            response = _failure(Refusal(500, "InternalError", f"a fault in pytest-applier:\n{traceback.format_exc()}"))
        if response is None:
            self.close_connection = True
        else:
            self._send(response)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = do_OPTIONS = _answer

    def _body(self) -> bytes:
        body = bytearray()
        try:
            if self.headers.get("Transfer-Encoding", "").lower() == "chunked":
                while size := int(self.rfile.readline(256).partition(b";")[0], 16):
                    self._read(size, body)
                    self.rfile.readline(256)
                self.rfile.readline(256)
            else:
                self._read(int(self.headers.get("Content-Length", 0)), body)
        except ValueError:
            self.close_connection = True
            raise bad_request("the length of the request's body is not valid") from None
        if len(body) > _BODY_BYTES:
            raise Refusal(413, "RequestEntityTooLarge", f"Request entity too large: limit is {_BODY_BYTES}")
        return bytes(body)

    def _read(self, size: int, body: bytearray) -> None:
        """Past the limit it reads on and keeps nothing, so that the client gets to hear why."""
        while size:
            piece = self.rfile.read(min(size, 65536)) if size > 0 else b""
            if not piece:
                raise ValueError(size)
            size -= len(piece)
            if len(body) <= _BODY_BYTES:
                body += piece

    def _send(self, response: Response) -> None:
        self.send_response_only(response.status)
        for name, value in response.headers:
            self.send_header(name, value)
        if response.stream is None:
            self.send_header("Content-Length", str(len(response.body)))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(response.body)
            return
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        with contextlib.closing(response.stream) as stream:
            for piece in stream:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_: object) -> None:
        pass


def _failure(refusal: Refusal) -> Response:
    return reply(status_object(refusal), refusal.status)
