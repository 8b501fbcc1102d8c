"""Recognises a web page where a manifest should be, and knows where code hosts keep the raw file."""

from __future__ import annotations

import re

from pytest_applier.sources.redact import without_credentials
from pytest_applier.values.findings import ApplierError, Location, error

_RAW_ADDRESSES = (
    (
        r"https?://(?:www\.)?github\.com/([^/]+/[^/]+)/(?:blob|tree|blame)/([^?#]+)",
        r"https://raw.githubusercontent.com/\1/\2",
    ),
    (r"https?://gist\.github\.com/([^/]+/[0-9a-f]+)/?(?:[?#]|$)", r"https://gist.githubusercontent.com/\1/raw"),
    (r"(https?://bitbucket\.org/[^/]+/[^/]+)/src/([^?#]+)", r"\1/raw/\2"),
    (r"(https?://[^?#]+?/projects/[^/]+/repos/[^/]+)/browse/([^#]+)", r"\1/raw/\2"),  # Bitbucket Server
    (r"(https?://[^/]+/[^/]+/[^/]+)/src/((?:branch|tag|commit)/[^?#]+)", r"\1/raw/\2"),  # Gitea and Forgejo
    (r"(https?://(?!raw\.)[^/]+/[^/]+/[^?#]+?)/blob/([^?#]+)", r"\1/raw/\2"),  # GitLab and GitHub Enterprise
)


def raw_address(url: str) -> str | None:
    """The address of the file that a code host's page shows."""
    url = without_credentials(url)
    return next((match.expand(raw) for page, raw in _RAW_ADDRESSES if (match := re.match(page, url))), None)


def refuse_web_page(url: str, text: str, asked_at: Location | None) -> None:
    """Judged by content alone: `oc` takes no notice of `Content-Type`."""
    start = text[:1024].lstrip("\ufeff \t\r\n")
    if not start.startswith("<") or not re.search(r"(?i)<(?:!doctype html|html|head|body)\b", start):
        return
    raw = raw_address(url)
    message = f"`{without_credentials(url)}` is a web page" + (f"; its raw address is `{raw}`" if raw else "")
    help = f"use `{raw}`" if raw else "use the address of the raw file, and check that it needs no login"
    raise ApplierError(error("bad-source", message, asked_at, help))
