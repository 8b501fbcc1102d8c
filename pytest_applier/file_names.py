"""Names in the user's files are UTF-8 on disk, also where the locale makes Python read names as ASCII."""

from __future__ import annotations

import os


def joined(folder: str, *names: str) -> str:
    """`os.path.join`, for names that come from a file's text."""
    path = os.path.join(folder, *names)
    try:
        return path if path.isascii() else os.fsdecode(path.encode(errors="surrogateescape"))
    except UnicodeError:
        return path


def as_text(path: str) -> str:
    try:
        return path if path.isascii() else path.encode(errors="surrogateescape").decode(errors="surrogateescape")
    except UnicodeError:
        return path
