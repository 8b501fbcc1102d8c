"""A key that YAML reads as a boolean or a number, and that JSON then spells otherwise than it was typed."""

from __future__ import annotations

from typing import Any

from pytest_applier.values.findings import Location, error, warning
from pytest_applier.values.quoting import Quoting
from pytest_applier.values.traced import Traced


class _PlaceOfKey(Location):
    """A key's place is all of it that travels with its member, so the place remembers what was typed there."""

    typed: Traced | None = None


def pythons_key(key: Traced) -> Any:
    """It stays a boolean or a number until its mapping is sent. A table that is only looked up in never is."""
    if key.spelling is not None and key.location and isinstance(key.value, int | float):
        place = _PlaceOfKey(*key.location)
        place.typed = Traced(key.value, key.location, spelling=key.spelling)
        key.location = place
    return key.value


def sent_as(text: str, key: Any, member: Traced) -> tuple[Traced, ...]:
    """`respelling`, for a key that `pythons_key` has read."""
    typed = member.key_location.typed if isinstance(member.key_location, _PlaceOfKey) else None
    return respelling(typed, text) if typed and typed.value == key else ()


def respelling(key: Traced, text: str) -> tuple[Traced, ...]:
    """A source for the key's mapping, which is how the finding reaches an object."""
    if key.spelling is None or text == key.spelling:
        return ()
    report = warning if text == key.spelling.lower() else error
    message = f"the key `{key.spelling}` is read as `{text}`"
    finding = report("value-changed", message, key.location, f'quote it: `"{key.spelling}"`')
    note = "a key is always text in JSON"
    return (Traced(text, key.location, note=note, finding=finding._replace(reason=Quoting.YAML)),)
