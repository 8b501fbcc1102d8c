"""HTTP to one API server, over connections that are kept open and shared between threads."""

from __future__ import annotations

import base64
import http.client
import json
import ssl
import time
from collections.abc import Callable, Mapping
from typing import Any, cast
from urllib.parse import unquote, urlsplit

from pytest_applier.cluster.workspace import cannot_use
from pytest_applier.records import NamedTuple

_TIMEOUT_SECONDS = 60
_CONNECT_SECONDS = 10
_BUSY_ATTEMPTS = 20


class Endpoint(NamedTuple):
    url: str
    tls: ssl.SSLContext | None
    authorization: Callable[[], str | None]  # asked each time, since tokens expire
    tls_name: str | None = None
    proxy: str | None = None
    impersonation: tuple[tuple[str, str], ...] = ()  # headers, of which several may have one name


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    data: bytes

    def json(self) -> Any:
        """None for what is not JSON, such as a proxy's error page."""
        try:
            return json.loads(self.data)
        except ValueError:
            return None


class Connection:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._address = urlsplit(endpoint.url)
        self._idle: list[http.client.HTTPConnection] = []
        self.host = self._address.netloc.rpartition("@")[2]
        # The segments of every path that has been written to. The plural of each kind that was changed is among them.
        self.written: set[str] = set()

    def call(
        self,
        method: str,
        target: str,
        body: Any = None,
        content_type: str = "application/json",
        accept: str = "application/json",
    ) -> Answer:
        """Sends JSON, and waits while the server says that it is busy."""
        data = b"" if body is None else json.dumps(body).encode()
        for attempt in range(_BUSY_ATTEMPTS):
            answer = self.send(method, target, data, {"Content-Type": content_type, "Accept": accept})
            if answer.status != 429:
                break
            time.sleep(0.02 * (attempt + 1))
        return answer

    def send(self, method: str, target: str, data: bytes, headers: Mapping[str, str]) -> Answer:
        while True:
            try:
                link, reused = self._idle.pop(), True
            except IndexError:
                link, reused = self.open(), False
            try:
                self.request(link, method, target, data, headers)
                response = link.getresponse()
                answer = Answer(response.status, response.headers, response.read())
            except (OSError, http.client.HTTPException) as failure:
                link.close()
                if reused and isinstance(failure, ConnectionError | ssl.SSLEOFError):
                    continue  # the server had closed it while it was idle
                raise self._unreachable(failure) from failure
            if link.sock:
                self._idle.append(link)
            return answer

    def request(
        self, link: http.client.HTTPConnection, method: str, target: str, data: bytes, headers: Mapping[str, str]
    ) -> None:
        if method != "GET":
            self.written.update(unquote(target.partition("?")[0]).split("/"))
        credentials = self._endpoint.authorization()
        impersonation = self._endpoint.impersonation
        sent = http.client.HTTPMessage()
        for name, value in {"User-Agent": "pytest-applier", **headers, "Host": self.host}.items():
            # A client must not become somebody else with the rights of the user behind the impersonation.
            if not (impersonation and name.lower().startswith("impersonate-")):
                sent[name] = value
        for name, value in (*impersonation, *([("Authorization", credentials)] if credentials else ())):
            sent[name] = value
        link.request(method, self._address.path.rstrip("/") + target, data or None, cast("Mapping[str, str]", sent))

    def open(self) -> http.client.HTTPConnection:
        """A connection of the caller's own, to close after use."""
        endpoint, host = self._endpoint, self._address.hostname or ""
        port = self._address.port or (443 if endpoint.tls else 80)
        if endpoint.proxy:
            proxy = urlsplit(endpoint.proxy)
            link = http.client.HTTPConnection(proxy.hostname or "", proxy.port, _CONNECT_SECONDS)
            login = base64.b64encode(unquote(f"{proxy.username}:{proxy.password or ''}").encode()).decode()
            link.set_tunnel(host, port, {"Proxy-Authorization": f"Basic {login}"} if proxy.username else None)
        else:
            link = http.client.HTTPConnection(host, port, _CONNECT_SECONDS)
        try:
            link.connect()
            if endpoint.tls:
                link.sock = endpoint.tls.wrap_socket(link.sock, server_hostname=endpoint.tls_name or host)
        except (OSError, http.client.HTTPException) as failure:
            link.close()
            raise self._unreachable(failure) from failure
        link.sock.settimeout(_TIMEOUT_SECONDS)
        return link

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _unreachable(self, failure: Exception) -> Exception:
        return cannot_use(f"cannot reach the API server at `{self.host}`: {failure}")
