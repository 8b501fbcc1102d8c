"""Asks about all of a plain structure at once, without walking it in Python."""

from __future__ import annotations

import marshal
from typing import Any

# Later versions spell equal values differently, depending on which of their parts are the same objects.
_MARSHAL_VERSION = 2
_LARGEST_CACHE_KEY = 64 * 1024  # bytes


def fingerprint(value: Any) -> bytes | None:
    """The same only for equal values of the same types, with keys in the same order. None if it holds other types."""
    try:
        return marshal.dumps(value, _MARSHAL_VERSION)
    except ValueError:
        return None


def cache_key(value: Any) -> bytes | None:
    """Its fingerprint, if that is small enough to keep."""
    content = fingerprint(value)
    return content if content and len(content) < _LARGEST_CACHE_KEY else None


def from_fingerprint(content: bytes) -> Any:
    return marshal.loads(content)


def mentions(value: Any, word: str) -> bool:
    """Whether a key or text in the value may hold `word`, which is ASCII and has no quote or backslash."""
    content = fingerprint(value)
    # A fingerprint is many times quicker than `repr`, but its lengths and numbers may spell anything.
    return (content is None or word.encode() in content) and word in repr(value)
