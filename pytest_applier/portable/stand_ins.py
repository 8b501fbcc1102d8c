"""The `urlopen` of Python 2.7 and of Python 3, on either: what each raises, and when it gets as far as a request.

The request itself is the caller's `fetch`, which returns a `Response` or raises `IOError`.
"""

import errno
import io
import os
import re
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    Fetch = Callable[[str], "Response"]

_TEXT = type(b"".decode("ascii"))


class Response(io.BytesIO):
    def __init__(self, url, status, body=b"", headers=None):
        # type: (str, int | None, bytes, Any) -> None
        io.BytesIO.__init__(self, body)
        self.url = url
        self.status = self.code = status
        self.headers = {} if headers is None else headers

    def getcode(self):
        # type: () -> int | None
        return self.status

    def geturl(self):
        # type: () -> str
        return self.url

    def info(self):
        # type: () -> Any
        return self.headers


def python2_urlopen(location, fetch, isfile=os.path.isfile):
    # type: (str, Fetch, Callable[[str], bool]) -> Response
    """As `urllib.urlopen`: text without a scheme is a path, and any status is an answer."""
    if isinstance(location, _TEXT) and not _is_ascii(location):
        raise UnicodeError("URL contains non-ASCII characters")
    scheme, host, path = _split(location)
    if scheme in ("", "file"):
        return _open_file(location, host, path, isfile)
    if scheme not in ("http", "https"):
        raise IOError("url error", "unknown url type", scheme)
    host = host.rpartition("@")[2]
    if not host:
        raise IOError("http error", "no host given")
    _check_port(host)
    if ("[" in host) != ("]" in host) or " " in host:
        raise IOError("socket error", "name or service not known")
    return fetch(location.strip().replace(" ", "%20"))


def python3_urlopen(location, fetch, isfile=os.path.isfile):
    # type: (str, Fetch, Callable[[str], bool]) -> Response
    """As `urllib.request.urlopen`: text without a scheme is a `ValueError`, and a status past 2xx an `HTTPError`."""
    scheme, host, path = _split(location)
    if not scheme:
        raise ValueError("unknown url type: %r" % location)
    if ("[" in host) != ("]" in host):
        raise ValueError("Invalid IPv6 URL")
    try:
        if scheme == "file":
            return _open_file(location, host, path, isfile)
        _check_python3_request(scheme, host, path)
        response = fetch(location.strip())
    except IOError as failure:
        reason = failure
    else:
        if 200 <= (response.status or 0) < 300:
            return response
        raise _errors().HTTPError(location, response.status, "the server refused", response.headers, response)
    raise _errors().URLError(reason)


URLOPEN = {"2.7": python2_urlopen, "3": python3_urlopen}


def _check_python3_request(scheme, host, path):
    # type: (str, str, str) -> None
    if scheme not in ("http", "https"):
        raise IOError("unknown url type: %s" % scheme)
    if not host:
        raise IOError("no host given")
    _check_port(host)
    if re.search(r"[\x00-\x20\x7f]", host + path):
        raise _invalid_url("URL can't contain control characters")
    if not _is_ascii(path):
        raise UnicodeError("'ascii' codec can't encode the path")
    if "@" in host:
        # Credentials are taken for a part of the host's name.
        raise IOError("name or service not known")


def _split(location):
    # type: (str) -> tuple[str, str, str]
    """The scheme, the host with its credentials and port, and the path with its query."""
    match = re.match(r"(?:([^/:]+):)?(?://([^/?#]*))?([^#]*)", location.strip())
    assert match  # every part is optional
    scheme, host, path = match.groups("")
    return scheme.lower(), host, path


def _open_file(location, host, path, isfile):
    # type: (str, str, str, Callable[[str], bool]) -> Response
    if host not in ("", "localhost") or not isfile(path):
        raise IOError(errno.ENOENT, "No such file or directory", path)
    return Response(location, None)


def _check_port(host):
    # type: (str) -> None
    _, colon, port = host.rpartition("]")[2].rpartition(":")
    if colon and not re.match(r"\s*[-+]?[0-9]*\s*$", port):
        # The real message quotes the port, which may be a password.
        raise _invalid_url("nonnumeric port")


def _is_ascii(text):
    # type: (str) -> bool
    return not re.search(r"[^\x00-\x7f]", text)


def _invalid_url(message):
    # type: (str) -> Exception
    """Neither an `IOError` nor a `ValueError`."""
    if sys.version_info[0] >= 3:
        from http.client import InvalidURL
    else:
        from httplib import InvalidURL
    return InvalidURL(message)


def _errors():
    # type: () -> Any
    if sys.version_info[0] >= 3:
        import urllib.error as errors
    else:
        import urllib2 as errors
    return errors
