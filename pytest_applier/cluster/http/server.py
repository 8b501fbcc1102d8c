"""An HTTP/1.1 server on a free loopback port, with a thread for each connection. It starts and stops at once."""

from __future__ import annotations

import contextlib
import socket
import threading
import traceback
from io import BufferedReader

from pytest_applier.cluster.backend import Refusal
from pytest_applier.cluster.http.messages import Handler, Request, Response, bad_request, reply, status_object
from pytest_applier.cluster.http.wire import Malformed, read_request, send_response
from pytest_applier.values.findings import ApplierError


class Server:
    def __init__(self, handler: Handler) -> None:
        self._handler = handler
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
        with socket.socket() as caller:
            caller.connect_ex(self._address)
        self._acceptor.join()
        self._listener.close()
        for client in self._clients.copy():
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        while True:
            try:
                client, _ = self._listener.accept()
            except ConnectionAbortedError:
                continue
            if self._stopping:
                client.close()
                return
            self._clients.add(client)
            threading.Thread(target=self._serve, args=(client,), name="applier-client", daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, client.makefile("rb") as stream, contextlib.suppress(OSError):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            try:
                while self._exchange(stream, client):
                    pass
            except Malformed as problem:
                send_response(client, _failure(bad_request(str(problem))))
        self._clients.discard(client)

    def _exchange(self, stream: BufferedReader, client: socket.socket) -> bool:
        """Whether the connection can take another request."""
        try:
            received = read_request(stream, client)
        except Refusal as refusal:
            send_response(client, _failure(refusal))
            return True
        if received is None:
            return False
        request, persistent = received
        if (response := self._answer(request)) is None:
            return False
        send_response(client, response, with_body=request.method != "HEAD")
        return persistent

    def _answer(self, request: Request) -> Response | None:
        try:
            return self._handler(request)
        except Refusal as refusal:
            return _failure(refusal)
        except ApplierError as failure:
            return _failure(Refusal(502, "InternalError", failure.finding.message))
        except Exception:
            # Our own fault. The client is where somebody will see it.
            return _failure(Refusal(500, "InternalError", f"a fault in pytest-applier:\n{traceback.format_exc()}"))


def _failure(refusal: Refusal) -> Response:
    return reply(status_object(refusal), refusal.status)
