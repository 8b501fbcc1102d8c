"""Keeps users' text text, wherever it is shown."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence

from pytest_applier.file_names import as_text

# Control characters, line and paragraph separators, direction overrides, and what UTF-8 or XML cannot hold.
_NOT_TEXT = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


def plain(text: str) -> str:
    """One line, with nothing in it that a terminal or a CI runner would act on."""
    if not text.isprintable():
        text = re.sub(_NOT_TEXT, lambda match: match[0].encode("unicode_escape").decode(), as_text(text))
    # GitHub's and Azure's runners look for these commands anywhere in a line.
    return text.replace("##[", "##\\[").replace("##vso[", "##vso\\[")


def id_part(text: str) -> str:
    """pytest puts each id in an environment variable, which holds only what the locale can spell."""
    return in_locale(plain(text))


def in_locale(text: str) -> str:
    encoding = sys.getfilesystemencoding()
    return text if text.isascii() else text.encode(encoding, "backslashreplace").decode(encoding)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def some(texts: Sequence[str], most: int) -> str:
    return ", ".join(texts[:most]) + (f" and {counted(len(texts) - most, 'other')}" if texts[most:] else "")
