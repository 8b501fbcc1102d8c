"""A URL that names a file of the checkout itself, as inventories that are published with their Templates do."""

from __future__ import annotations

import os
import re
import shlex
from contextlib import suppress
from urllib.parse import unquote

from pytest_applier.project import Project, git_work_tree
from pytest_applier.sources.redact import without_credentials

_MOST_SEGMENTS = 40
# Where the path within the repository starts, on the hosts whose addresses show that.
_BEFORE_PATH = re.compile(
    r"https?://(?:raw\.githubusercontent\.com/[^/]+/[^/]+(?:/refs/(?:heads|tags))?|.+?/raw(?:/branch|/tag|/commit)?)/[^/]+/"
)


def map_to_checkout(url: str, project: Project) -> str:
    """A help with the exact flag, or nothing if no file of the project is the one that the URL names."""
    address = without_credentials(url).partition("#")[0].partition("?")[0]
    segments = address.split("/")
    for start in range(3, min(len(segments), _MOST_SEGMENTS)):
        prefix, inside = "/".join(segments[:start]) + "/", unquote("/".join(segments[start:]))
        for root in project.roots:
            path = os.path.join(root, inside)
            if "\0" not in path and os.path.isfile(path) and project.contains(path) and _is_of(root, prefix, inside):
                flag = shlex.quote(f"--applier-url-map={prefix}={os.path.relpath(root)}")
                return f"this checkout has `{project.show(path)}`: read that in its place with `{flag}`"
    return ""


def _is_of(root: str, prefix: str, inside: str) -> bool:
    """Whether the address is that of this repository, since another may have a file at the same path."""
    names = _remote_names(root)
    if not {os.path.basename(root).lower(), *names}.isdisjoint(prefix.lower().split("/")[3:]):
        return True
    return not names and ("/" in inside or _BEFORE_PATH.fullmatch(prefix) is not None)


def _remote_names(root: str) -> set[str]:
    config = os.path.join(git_work_tree(root) or root, ".git", "config")
    with suppress(OSError):
        if os.path.isfile(config):
            with open(config, encoding="utf-8", errors="replace") as file:
                addresses = re.findall(r"(?m)^\s*url\s*=\s*(\S+)", file.read(100_000))
            return {re.split("[/:]", one.rstrip("/"))[-1].removesuffix(".git").lower() for one in addresses}
    return set()
