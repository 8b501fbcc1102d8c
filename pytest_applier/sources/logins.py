"""Ansible's `get_url` and `url` lookup log in with what `.netrc` holds for the host. `oc` never does."""

from __future__ import annotations

import netrc
import os
from urllib.parse import quote, urlsplit

from pytest_applier.sources.redact import without_credentials
from pytest_applier.values.findings import ApplierError, Location, unverified


def with_login(url: str, asked_at: Location | None) -> str:
    """The URL with the login that is stored for its very host, if there is one."""
    try:
        parts = urlsplit(url)
        logins = netrc.netrc(os.environ.get("NETRC")).hosts
    except (OSError, ValueError, netrc.NetrcParseError):
        return url
    if "@" in parts.netloc:
        return url
    if (parts.hostname or "") in logins:
        user, _, password = logins[parts.hostname or ""]
        return parts._replace(netloc=f"{quote(user, safe='')}:{quote(password or '', safe='')}@{parts.netloc}").geturl()
    if "default" in logins:  # a pull request could name any host
        message = f"`{without_credentials(url)}` may need the `default` login of `.netrc`, which is not sent from here"
        raise ApplierError(unverified(message, asked_at, f"add `machine {parts.hostname}` to `.netrc`"))
    return url
