"""Says why the role's test of a location crashes, or takes a URL for the name of a Template."""

from __future__ import annotations

import re

from pytest_applier.releases.role import first_role
from pytest_applier.sources.redact import without_credentials
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.findings import Finding, Location, error

_COPY = "keep a copy of the file in the project, and name that"
_FINAL_ADDRESS = "use the address that it redirects to"


def crash_note(crash: Exception, toolchain: Toolchain) -> str:
    kind = "IOError" if isinstance(crash, OSError) else type(crash).__name__
    return f"{_who(toolchain)} crashes with `{kind}` when it tries this as a URL"


def crashed(text: str, crash: Exception, toolchain: Toolchain, asked_at: Location | None) -> Finding:
    """For a location that is sound but for the crash."""
    cause, help = _flaw_in_url(text, toolchain) or ("", _upgrade())
    message = f"`{without_credentials(text)}`{cause}: {crash_note(crash, toolchain)}"
    return error("bad-source", message, asked_at, help)


def taken_for_a_name(url: str, toolchain: Toolchain, asked_at: Location | None, requested: bool) -> Finding:
    """For a URL that the role does not pass with `-f`, although no server refused it."""
    if toolchain.role.url_probe == "requests-head":
        cause, help = " redirects", f"{_FINAL_ADDRESS}, or {_upgrade()}"
    elif toolchain.role.url_probe == "python2-urlopen" and not toolchain.python2:
        cause, help = " is tried with a function that only Python 2 has", _upgrade()
    elif requested:
        cause, help = " redirects with 308, which `urllib` follows only from Python 3.11", _FINAL_ADDRESS
    else:
        cause, help = _flaw_in_url(url, toolchain) or (" is not a valid URL", "correct the address")
    message = f"`{without_credentials(url)}`{cause}, so {_who(toolchain)} takes it for a Template on the cluster"
    return error("bad-source", message, asked_at, help)


def prefixed_on_remote_host(text: str, toolchain: Toolchain, asked_at: Location | None) -> Finding:
    message = (
        f"on a host whose connection is not `local`, role {toolchain.role.release} puts its temporary folder before"
        f" `{without_credentials(text)}`, which is not a file"
    )
    later = first_role(
        lambda role: role.careful_paths and not (role.prefixes_every_location or role.needs_parameter_file)
    )
    return error("bad-source", message, asked_at, f"use role {later} or later, or {_COPY}")


def _flaw_in_url(url: str, toolchain: Toolchain) -> tuple[str, str] | None:
    match = re.match(r"(?i)\s*https?://([^/?#]*)(.*)", url)
    if match is None:
        return None
    _, at, host = match[1].rpartition("@")
    if at and not toolchain.python2:
        return " has credentials in it, which the `urlopen` of Python 3 reads as a part of the host", _COPY
    if re.search(r"\s", url.strip()):
        return " has a space in it", "write the space as `%20`"
    if not url.isascii():
        return " has characters outside ASCII", "percent-encode them"
    if not re.fullmatch(r"(?:\[[^\]]*\]|[^:\[\]]+)(?::\d*)?", host):
        return (
            " has a malformed host or port",
            "correct the address; a `/`, `?` or `#` in a password needs percent-encoding",
        )
    return None


def _who(toolchain: Toolchain) -> str:
    return f"role {toolchain.role.release} on Python {'2.7' if toolchain.python2 else '3'}"


def _upgrade() -> str:
    return f"use role {first_role(lambda role: role.url_probe == 'catches-both')} or later"
