"""Values that cannot be known here, such as a vault secret or a command's output.

One travels as a marker word, so that it passes through concatenation, the shell, `oc process` and YAML as the real
value would, and everything around it can still be checked. The reason travels in its `Traced`.
"""

from __future__ import annotations

import re
import zlib
from collections.abc import Mapping
from typing import Any

from pytest_applier.values.contents import mentions
from pytest_applier.values.findings import Finding, unverified
from pytest_applier.values.traced import Traced

_PREFIX = "unknown0"
_STRUCTURES = (dict, list, tuple)
MARKER = re.compile(_PREFIX + "[0-9a-f]{8}x")


def unknown(finding: Finding, *sources: Traced) -> Traced:
    """A value of any type, unknown for the reason given. After an error it stands for the value that failed."""
    digest = zlib.crc32(repr((finding.message, finding.location)).encode())
    return Traced(f"{_PREFIX}{digest:08x}x", finding.location, sources=sources, finding=finding, unsafe=True)


class KnownInPart(Traced):
    """An unknown mapping, of which some members are known."""

    __slots__ = ("known",)

    def __init__(self, finding: Finding, known: Mapping[str, Traced]) -> None:
        super().__init__(unknown(finding).value, finding.location, finding=finding, unsafe=True)
        self.known = known


def is_unknown(value: Any) -> bool:
    """Whether nothing is known of it, not even its type."""
    return isinstance(value, str) and _PREFIX in value and MARKER.fullmatch(value) is not None


def has_unknown(value: Any) -> bool:
    """Whether any part of it is unknown."""
    if isinstance(value, _STRUCTURES):
        return mentions(value, _PREFIX) and MARKER.search(repr(value)) is not None
    return isinstance(value, str) and _PREFIX in value and MARKER.search(value) is not None


def reasons(traced: Traced) -> list[Finding]:
    """Why the unknown parts of a value are unknown."""
    found = (node.finding for node in traced.history() if node.finding and is_unknown(node.value))
    return list(dict.fromkeys(found))


def first_unknown(value: Traced) -> Traced:
    """A wholly unknown value that stands for one which is unknown in some part."""
    if is_unknown(value.value):
        return value
    found = (node for node in value.history() if node.finding and is_unknown(node.value))
    return next(found, None) or unknown(unverified("a value is unknown", value.location), value)


def why_unknown(node: Traced) -> Finding:
    """The reason to give where nothing can be said without knowing this value."""
    return next(iter(reasons(node)), None) or unverified("this depends on a value that is not known", node.location)
