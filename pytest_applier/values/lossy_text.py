"""Text that was not UTF-8. That is harmless in a comment, and changes a value."""

from __future__ import annotations

from collections.abc import Iterable

from pytest_applier.values.findings import error
from pytest_applier.values.traced import Traced

_REPLACEMENT = "\ufffd"


class LossyText(str):
    """Each byte that could not be read is U+FFFD in it."""

    __slots__ = ()


def mark_losses(text: str, just_read: Iterable[Traced]) -> None:
    """Gives a finding to each value of `text` that has lost a character."""
    if not isinstance(text, LossyText):
        return
    for _, leaf in (leaf for document in just_read for leaf in document.leaves()):
        if isinstance(leaf.value, str) and _REPLACEMENT in leaf.value and leaf.finding is None:
            message = (
                f"this file is not UTF-8, so the client puts `{_REPLACEMENT}` in place of a character of this value"
            )
            leaf.finding = error("value-changed", message, leaf.location, "save the file as UTF-8")
