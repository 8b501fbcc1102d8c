"""A list or mapping that is made from an earlier one by adding to it, as a fact is in a loop.

Its members' history is appended to a log that all its versions share. So a turn costs only what it adds, apart from
one plain copy, and no version keeps an earlier one alive.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pytest_applier.templating.provenance import (
    Rearranged,
    View,
    bundled,
    member_of,
    rearranged,
    shortened,
    unwrapped,
)
from pytest_applier.templating.values import Surveyor
from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced

_MOST_REASONS = 16
_SLACK = 16
_NO_START = Traced([])


class _Version:
    """The first `length` members of a log."""

    def __init__(self) -> None:
        # None stands for the member of `start`, a list, at that position.
        self.log: list[Traced | None] = []
        self.start = _NO_START
        # For a mapping: where in the log each key has been set.
        self.positions: dict[Any, list[int]] = {}
        self.length = 0
        # What the members before each position also depend on, and up to which they are unsafe.
        self.reasons: dict[Traced, int] = {}
        self.unsafe_before = 0
        self._members: dict[int, Traced] = {}

    def continue_from(self, earlier: Traced) -> bool:
        """Takes over the log of `earlier`, if that has one to which nothing else has been added."""
        base, reasons, _ = unwrapped(earlier)
        version = base.parts
        if not isinstance(version, _Version) or version.length != len(version.log):
            return False
        self.log, self.start, self.positions = version.log, version.start, version.positions
        self.unsafe_before = version.length if earlier.unsafe else version.unsafe_before
        self.reasons = {**version.reasons, **dict.fromkeys(reasons, version.length)}
        if len(self.reasons) > _MOST_REASONS:
            self.reasons = dict.fromkeys(bundled(list(self.reasons)), version.length)
        return True

    def member(self, position: int) -> Traced:
        if position not in self._members:
            member = self.log[position] or member_of(self.start, position)
            also = tuple(reason for reason, end in self.reasons.items() if position < end)
            unsafe = position < self.unsafe_before
            self._members[position] = View(member, member.location, also, unsafe) if also or unsafe else member
        return self._members[position]


class _ListParts(_Version, Sequence[Traced]):
    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        positions = range(self.length)[index]
        return self.member(positions) if isinstance(positions, int) else list(map(self.member, positions))


class _MappingParts(_Version, Mapping[Any, Traced]):
    def __init__(self, value: dict[Any, Any]) -> None:
        super().__init__()
        self._value = value

    def add(self, key: Any, member: Traced) -> None:
        self.positions.setdefault(key, []).append(len(self.log))
        self.log.append(member)

    def __len__(self) -> int:
        return len(self._value)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._value)

    def __getitem__(self, key: Any) -> Traced:
        if key not in self._value:
            raise KeyError(key)
        positions = self.positions[key]
        return self.member(positions[bisect_left(positions, self.length) - 1])


def has_grown(traced: Traced) -> bool:
    while isinstance(traced, View):
        traced = traced.sources[0]
    return isinstance(traced.parts, _Version)


def is_combined(mapping: Traced) -> bool:
    """Whether it was itself made by a filter, and so may be one of a long series."""
    return bool(mapping.value) and (has_grown(mapping) or isinstance(unwrapped(mapping)[0], Rearranged))


def extended(left: Traced, added: list[Traced], location: Location | None, survey: Surveyor) -> Traced:
    """The list `left`, with more members."""
    parts = _ListParts()
    continued = parts.continue_from(left)
    if not continued:
        parts.start, parts.log = left, [None] * len(left.value)
    parts.log += added
    parts.length = len(parts.log)
    more = [member.value for member in added]
    value = left.value + more
    survey.derive(value, left.value, survey.once(more), None, forget=continued)
    return Traced(value, location, parts=parts)


def updated(value: dict[Any, Any], left: Traced, right: Traced, location: Location | None, survey: Surveyor) -> Traced:
    """`value`, which is the mapping `left` with the keys of `right` set or merged."""
    replaced = survey.once({key: left.value[key] for key in right.value if key in left.value})
    changes = {key: _merged(key, value[key], left, right, location, survey) for key in right.value}
    parts = _MappingParts(value)
    continued = parts.continue_from(left)
    # A log that is mostly of replaced members would keep them all alive.
    if not continued or len(parts.log) > 2 * len(value) + _SLACK:
        parts = _MappingParts(value)
        survey.count(4 * len(left.value))
        for key in left.value:
            parts.add(key, shortened(member_of(left, key)))
    for key, member in changes.items():
        parts.add(key, member)
    parts.length = len(parts.log)
    survey.derive(value, left.value, survey.once({key: value[key] for key in changes}), replaced, forget=continued)
    return Traced(value, location, parts=parts)


def _merged(key: Any, value: Any, left: Traced, right: Traced, location: Location | None, survey: Surveyor) -> Traced:
    new = member_of(right, key)
    if value is new.value or key not in left.value:
        return new
    old = member_of(left, key)
    if value is old.value:
        return old
    if isinstance(value, dict) and value:
        return updated(value, old, new, location, survey)
    return rearranged(value, location, [new, old])
