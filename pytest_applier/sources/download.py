"""One GET through `requests`, bounded in time and size. Imported only when a request is made."""

from __future__ import annotations

import os
import socket
import ssl
import threading
import time
from urllib.parse import urljoin, urlsplit

import requests

from pytest_applier import limits
from pytest_applier.sources.answer import Answer, NoAnswer

CONNECT_SECONDS = 5.0
SILENCE_SECONDS = 10.0
TOTAL_SECONDS = 30.0
RETRY_PAUSES = (0.2, 0.6)
LONGEST_RETRY_PAUSE = 5.0
MOST_REDIRECTS = 10


class Download(threading.Thread):
    """Starts at once. It has a thread of its own because socket timeouts do not bound a server that drips bytes."""

    def __init__(self, url: str, cached: Answer | None) -> None:
        super().__init__(daemon=True)
        self._url = url
        self._cached = cached
        self._deadline = time.monotonic() + TOTAL_SECONDS
        self._outcome: Answer | Exception = _too_slow()
        self.start()

    def result(self) -> Answer:
        self.join(max(0.0, self._deadline - time.monotonic()))
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome

    def run(self) -> None:
        try:
            with _Session() as session:
                self._outcome = self._follow(session)
        except (OSError, ValueError) as failure:
            self._outcome = _explain(failure)
        except Exception as failure:
            self._outcome = failure

    def _follow(self, session: requests.Session) -> Answer:
        url = self._url
        redirects: list[int] = []
        for _ in range(MOST_REDIRECTS):
            with self._request(session, url) as response:
                if not response.is_redirect:
                    return self._read(response)._replace(redirected=bool(redirects), redirected_by_308=308 in redirects)
                redirects.append(response.status_code)
                url = urljoin(url, response.headers["Location"])
            if urlsplit(url).scheme not in ("http", "https"):
                return Answer(response.status_code, fault="redirects to an address that is not HTTP")
        return Answer(response.status_code, fault=f"redirects in a loop, or {MOST_REDIRECTS} times or more")

    def _request(self, session: requests.Session, url: str) -> requests.Response:
        pauses = list(RETRY_PAUSES)
        while True:
            response = session.get(
                url,
                headers=self._validators(),
                auth=_own_credentials,
                timeout=(CONNECT_SECONDS, SILENCE_SECONDS),
                verify=_certificate_authorities(),
                stream=True,
            )
            if response.status_code != 429 and response.status_code < 500:
                return response
            response.close()
            if not pauses:
                raise NoAnswer(f"answered {response.status_code} to {len(RETRY_PAUSES) + 1} tries", "try again later")
            asked = response.headers.get("Retry-After", "")
            time.sleep(max(pauses.pop(0), min(float(asked), LONGEST_RETRY_PAUSE) if asked.isdecimal() else 0))

    def _validators(self) -> dict[str, str]:
        if self._cached is None:
            return {}
        both = {"If-None-Match": self._cached.etag, "If-Modified-Since": self._cached.last_modified}
        return {name: value for name, value in both.items() if value}

    def _read(self, response: requests.Response) -> Answer:
        if response.status_code == 304 and self._cached:
            return self._cached
        if response.status_code != 200:
            return Answer(response.status_code)
        body = bytearray()
        for chunk in response.iter_content(64 * 1024):
            body += chunk
            if len(body) > limits.FILE_BYTES:
                return Answer(200, fault=f"is larger than the limit of {limits.FILE_BYTES // 2**20} MiB")
            if time.monotonic() > self._deadline:
                raise _too_slow()
        # Before 2.0, urllib3 takes a short body for a whole one.
        if response.raw.length_remaining:
            raise _cut_off()
        headers = response.headers
        return Answer(200, bytes(body), etag=headers.get("ETag", ""), last_modified=headers.get("Last-Modified", ""))


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Leaves redirects to us: `requests` would read their bodies without a limit, and consult `~/.netrc`."""


def _own_credentials(request: requests.PreparedRequest) -> requests.PreparedRequest:
    """Only those in the URL, as with `oc`. Left to itself, `requests` would send what `~/.netrc` holds."""
    user, password = requests.utils.get_auth_from_url(request.url or "")
    if user or password:
        requests.auth.HTTPBasicAuth(user.encode(), password.encode())(request)
    return request


def _certificate_authorities() -> str | bool:
    names = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR")
    return next(filter(None, map(os.environ.get, names)), True)


def _too_slow() -> NoAnswer:
    return NoAnswer(f"did not finish answering within {TOTAL_SECONDS:g} s")


def _cut_off() -> NoAnswer:
    return NoAnswer("was cut off before the end of its answer", "try again later")


def _explain(failure: Exception) -> Answer | NoAnswer:
    """In our own words, since those of `requests` quote the URL."""
    causes: list[BaseException] = [failure]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)

    def caused_by(*kinds: type[BaseException]) -> bool:
        return any(isinstance(cause, kinds) for cause in causes)

    if caused_by(requests.exceptions.ProxyError, requests.exceptions.InvalidProxyURL):
        return NoAnswer("cannot be reached through the proxy", "check `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`")
    if caused_by(ssl.SSLCertVerificationError):
        return NoAnswer("has a certificate that is not trusted here", "name its authority in `REQUESTS_CA_BUNDLE`")
    if caused_by(ssl.SSLError):
        return NoAnswer("did not complete a TLS handshake")
    if caused_by(requests.Timeout, TimeoutError):
        return NoAnswer("timed out")
    if caused_by(ConnectionRefusedError):
        return NoAnswer("refused the connection")
    if caused_by(socket.gaierror):
        return NoAnswer("names a host that is not known here")
    if caused_by(requests.exceptions.ChunkedEncodingError, ConnectionResetError):
        return _cut_off()
    if caused_by(requests.exceptions.InvalidURL):
        return Answer(0, fault="is not a valid URL")
    if type(failure) is OSError:
        return NoAnswer(f"was not requested: {failure}", "check `REQUESTS_CA_BUNDLE` and `SSL_CERT_FILE`")
    return NoAnswer(f"gave no usable answer ({type(failure).__name__})")
