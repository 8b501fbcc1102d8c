"""Makes this interpreter's `urlopen` behave as that of a given Python, for a while."""

import contextlib
import sys
import urllib

from pytest_applier.portable.stand_ins import URLOPEN, Response

if sys.version_info[0] >= 3:
    from http.client import HTTPConnection
    from urllib.parse import urljoin, urlsplit
    from urllib.request import OpenerDirector as Opener
    from urllib.request import urlopen
else:
    from urllib import URLopener as Opener
    from urllib import urlopen

    from httplib import HTTPConnection
    from urlparse import urljoin, urlsplit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator

_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 10
_TIMEOUT_SECONDS = 10


def fetch(url):
    # type: (str) -> Response
    """A plain HTTP GET that follows redirects, made beneath the layer that is patched."""
    for _ in range(_MOST_REDIRECTS):
        parts = urlsplit(url)
        with contextlib.closing(HTTPConnection(parts.netloc.rpartition("@")[2], timeout=_TIMEOUT_SECONDS)) as link:
            link.request("GET", (parts.path or "/") + ("?" + parts.query if parts.query else ""))
            reply = link.getresponse()
            response = Response(url, reply.status, reply.read(), reply.msg)
        if reply.status not in _REDIRECTS:
            break
        url = urljoin(url, reply.getheader("Location", ""))
    return response


@contextlib.contextmanager
def urlopen_of(python):
    # type: (str) -> Iterator[None]
    """Replaces the method that `urlopen` calls, so it does not matter under which name a caller holds `urlopen`."""

    def open_(opener, target, *args, **kwargs):
        # type: (Any, Any, *Any, **Any) -> Response
        return URLOPEN[python](target.get_full_url() if hasattr(target, "get_full_url") else target, fetch)

    real_open = vars(Opener)["open"]
    lend_old_name = python == "2.7" and not hasattr(urllib, "urlopen")
    Opener.open = open_  # type: ignore[assignment, method-assign]
    if lend_old_name:
        vars(urllib)["urlopen"] = urlopen
    try:
        yield
    finally:
        Opener.open = real_open  # type: ignore[method-assign]
        if lend_old_name:
            del vars(urllib)["urlopen"]
