"""A key that one mapping has twice. Every reader keeps the last value, and says nothing."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy as shallow_copy
from enum import Enum
from typing import Any

from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import Finding, Location, Related
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown


class Overwrite(Enum):
    REPEATED_KEY = "a key is written twice"
    MISSING_DASH = "two members of a list are read as one; the finding lies where the second begins"
    MISSING_SEPARATOR = "two documents are read as one; the finding lies where the second begins"
    WRITTEN_AGAIN = "an object is written twice"


class Repetition(NamedTuple):
    key: Any
    place: Location | None  # of the later key
    lost: Traced


class Repeat(Traced):
    """Stands among the sources of a value that replaced another, so that its warning shows wherever that is used.

    Whoever knows the mapping to be an item, a task or an object may claim it, and reports an error in its place.
    """

    __slots__ = ("in_mapping", "is_claimed", "lacks_dash", "repetition")

    def __init__(self, repetition: Repetition, in_mapping: Sequence[Repetition], lacks_dash: bool) -> None:
        finding = _warning(in_mapping[0] if lacks_dash else repetition, lacks_dash)
        super().__init__(None, repetition.place, finding=finding)
        self.lacks_dash = lacks_dash
        self.is_claimed = False
        self.repetition = repetition
        # Those with equal values too, in the order of the text.
        self.in_mapping = in_mapping


def mark_repeats(parts: dict[Any, Traced], repetitions: Sequence[Repetition], after_dash: bool = False) -> None:
    """Replaces each member of `parts` that took the place of another value with a marked copy."""
    lacks_dash = after_dash and repetitions[0].key == next(iter(parts))
    losses = {one.key: one for one in repetitions if _differs(one, parts[one.key])}
    last_places = {one.key: one.place for one in repetitions}
    for key, loss in losses.items():
        parts[key] = _marked(parts[key], Repeat(loss._replace(place=last_places[key]), repetitions, lacks_dash))
        parts[key].key_location = last_places[key]


def after(earlier: Traced | None, key: str, value: Traced) -> Traced:
    """`value`, marked if it takes the place of another. For a reader that hands on each value at once."""
    parts = {key: value}
    mark_repeats(parts, [Repetition(key, value.key_location, earlier)] if earlier else [])
    return parts[key]


def _differs(repetition: Repetition, kept: Traced) -> bool:
    lost = repetition.lost.value
    return lost not in (None, "", [], {}) and lost != kept.value and not has_unknown(repetition.key)


def _marked(node: Traced, repeat: Repeat) -> Traced:
    """A copy, since an alias may share the original. Each part is marked, since it may be read alone."""
    copy = shallow_copy(node)
    copy.sources, copy.marks = (*node.sources, repeat), None
    if isinstance(node.value, dict):
        copy.parts = {key: _marked(member, repeat) for key, member in node.items()}
    elif isinstance(node.value, list):
        copy.parts = [_marked(member, repeat) for member in node.members()]
    return copy


def _warning(repetition: Repetition, lacks_dash: bool) -> Finding:
    """It quotes neither value: the lost one may be a secret that nothing knows to mask."""
    key, place, lost = repetition
    help = "merge the two" if isinstance(lost.value, dict | list) else "remove or rename one of the two"
    reason = Overwrite.REPEATED_KEY
    if lacks_dash:
        help, reason = "start the next member of the list with `- `, or remove one of the two", Overwrite.MISSING_DASH
    lost_at = lost.key_location or lost.location
    related = (Related(lost_at, "the value that is lost"),) if lost_at else ()
    message = f"`{key}` is written twice, and only the last value counts"
    return Finding("overwritten", "warning", message, place, help, related=related, reason=reason)
