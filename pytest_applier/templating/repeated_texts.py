"""The same short template in many definitions, as `{{ namespace }}` is in every item, is run only twice.

This holds only for text that does nothing but read variables. Its two results show which part of the history belongs
to the definition, and later definitions get a copy of that part at their own place. They count as readers of the second
result, so they go stale with it, and they count for as many steps.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from pytest_applier.records import NamedTuple
from pytest_applier.templating.parsing import only_reads_variables
from pytest_applier.templating.provenance import View
from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced

if TYPE_CHECKING:
    from pytest_applier.templating.cache import Entry
    from pytest_applier.work import Work

_LONGEST_TEXT = 256
_DEEPEST_HISTORY = 8


class _Stage(NamedTuple):
    """A part of the history that each definition has for itself. A plain source is shared by all."""

    model: Traced
    is_at_definition: bool
    sources: list[_Stage | Traced]


class _Result(NamedTuple):
    entry: Entry
    # None until there are two results, and if they differ in more than their place.
    history: _Stage | None = None
    steps: int = 0


class _Unlike(Exception):
    pass


class RepeatedTexts:
    def __init__(self) -> None:
        self._results: dict[str, _Result] = {}

    def fill_in(self, entry: Entry, work: Work) -> bool:
        """Whether the entry could be given its value without running its template."""
        known = self._results.get(entry.raw.value)
        if known is None or known.history is None or not known.entry.valid:
            return False
        entry.traced, entry.unsafe = _copied(known.history, entry.raw.location), known.entry.unsafe
        known.entry.read_by(entry)
        work.steps_done += known.steps
        return True

    def note(self, entry: Entry, steps: int) -> None:
        """For an entry whose template has just been run."""
        raw = entry.raw
        if entry.failure or not entry.valid or raw.sources or raw.finding or len(raw.value) > _LONGEST_TEXT:
            return
        earlier = self._results.get(raw.value)
        result = _Result(entry)
        if earlier and earlier.entry.valid and earlier.entry.raw.location != raw.location:
            result = _Result(entry, _own_history(earlier.entry, entry), steps)
        self._results[raw.value] = result


def _own_history(first: Entry, second: Entry) -> _Stage | None:
    def compared(one: Traced, other: Traced, depth: int) -> _Stage:
        is_at_definition = one.location is first.raw.location and other.location is second.raw.location
        if (
            depth > _DEEPEST_HISTORY
            or not _are_alike(one, other)
            or not (is_at_definition or one.location is other.location)
        ):
            raise _Unlike
        pairs = zip(one.sources, other.sources, strict=True)
        return _Stage(other, is_at_definition, [b if a is b else compared(a, b, depth + 1) for a, b in pairs])

    try:
        return compared(first.traced, second.traced, 0) if only_reads_variables(second.raw.value) else None
    except _Unlike:
        return None


def _are_alike(one: Traced, other: Traced) -> bool:
    """Only short scalars are copied: a finding names its place, and a long text counts against the limits."""
    value = other.value
    is_short = len(value) <= _LONGEST_TEXT if isinstance(value, str) else isinstance(value, int | float | None)
    is_plain = type(one) is type(other) and type(other) in (Traced, View) and not (one.finding or other.finding)
    return is_short and is_plain and one.value == value and len(one.sources) == len(other.sources)


def _copied(stage: _Stage, definition: Location | None) -> Traced:
    model = stage.model
    place = definition if stage.is_at_definition else model.location
    sources = [source if isinstance(source, Traced) else _copied(source, definition) for source in stage.sources]
    copy: Traced
    if type(model) is View:
        copy = View(sources[0], place, tuple(sources[1:]))
    else:
        copy = Traced(model.value, place, sources=tuple(sources))
    copy.note, copy.cause, copy.variable, copy.unsafe = model.note, model.cause, model.variable, model.unsafe
    copy.spelling, copy.template, copy.key_location = model.spelling, model.template, model.key_location
    return copy
