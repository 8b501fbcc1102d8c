"""What becomes of a location on the role's command lines, where it stands unquoted."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from pytest_applier.sources.files import MANIFEST_SUFFIXES
from pytest_applier.values.findings import ApplierError, Location, error, unverified

_LABEL = r"[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?"
_NAME = r"[a-z0-9](?:[-a-z0-9.]{0,251}[a-z0-9])?"
_PLAIN = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-:@%+=")


def is_plain(text: str) -> bool:
    return _PLAIN.issuperset(text)


def stored_template(text: str) -> tuple[str, str] | None:
    """The namespace and name that `oc process` reads in its argument, if a cluster could hold such a Template."""
    if text.endswith((*MANIFEST_SUFFIXES, ".j2")):
        return None
    match = re.fullmatch(rf"(?:({_LABEL})/(?:templates?)?/|templates?/)?({_NAME})", text.strip(" "))
    return (match[1] or "", match[2]) if match else None


def respelt_as_stored_template(text: str) -> str | None:
    """`ns//name` for `ns/name`, where `oc` takes `ns` for a resource type."""
    respelt = text.replace("/", "//")
    return respelt if text.count("/") == 1 and stored_template(respelt) else None


def split_at_checkout(text: str, anchors: Iterable[str]) -> tuple[str, str]:
    """The start of a path that only says where the checkout lies, and the rest, which the user answers for."""
    if not os.path.isabs(text):
        return "", text
    folders = [os.path.join(os.path.realpath(anchor), "") for anchor in anchors]
    checkout = 0
    for separator in re.finditer(r"/|\Z", text):
        start = text[: separator.end()]
        if not os.path.isdir(start):
            break
        real = os.path.join(os.path.realpath(start), "")
        if any(folder.startswith(real) for folder in folders):
            checkout = separator.end()
    return text[:checkout], text[checkout:]


def check_shell_word(typed: str, shown: str, asked_at: Location | None) -> None:
    """A `template` goes through /bin/sh."""
    if re.search(r"\$[\w{(]|`", typed):
        raise _expanded(shown, asked_at)
    found = re.search(r"""[\s&;|<>()'"\\]""", typed.strip(" "))
    if found is None:
        return
    if found[0] == "\n":
        raise ApplierError(
            error(
                "bad-source",
                f"`{shown.strip()}` has a line break in it",
                asked_at,
                "remove it: use `>-`, not `>` or `|`",
            )
        )
    if found[0].isspace():
        raise _split_at_space(shown, asked_at)
    message = f"`{shown}` has `{found[0]}` in it, which the shell acts on, because the role does not quote it"
    is_address = "://" in typed
    help = (
        f"use an address without `{found[0]}`, or a copy of the file"
        if is_address
        else f"rename it without `{found[0]}`"
    )
    raise ApplierError(error("bad-source", message, asked_at, help))


def command_word(typed: str, shown: str, asked_at: Location | None) -> str:
    """A `file` goes through Ansible's `command` module, which splits words and expands `$NAME`, without a shell."""
    import shlex

    try:
        words = shlex.split(typed)
    except ValueError:
        message = f"`{shown}` has an unclosed quote, which breaks the role's command line"
        raise ApplierError(error("bad-source", message, asked_at, "rename it without the quote")) from None
    if len(words) > 1 and words[1].startswith("-") and words[1] != "-":
        message = f"`{shown}` carries options for the client, so what it reads is not known"
        raise ApplierError(unverified(message, asked_at, "move the options to `flags`"))
    if len(words) > 1:
        raise _split_at_space(shown, asked_at)
    return words[0] if words else ""


def refuse_expansion(typed: str, shown: str, asked_at: Location | None) -> None:
    """Ansible's modules expand `~` and `$NAME` in a path."""
    if typed.startswith("~") or re.search(r"\$[\w{]", typed):
        raise _expanded(shown, asked_at)


def _expanded(shown: str, asked_at: Location | None) -> ApplierError:
    message = f"`{shown}` depends on the environment of the real run"
    return ApplierError(unverified(message, asked_at, "build the path from `{{ inventory_dir }}`"))


def _split_at_space(shown: str, asked_at: Location | None) -> ApplierError:
    message = f"`{shown}` has a space in it, and the role does not quote it, so `oc` gets two arguments"
    help = "write the space as `%20`" if "://" in shown else "rename it without the space"
    return ApplierError(error("bad-source", message, asked_at, help))
