"""A task's text as the content of a file or a pipe, and the way back from a part of it to what wrote it."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache

from pytest_applier.file_tree import Content
from pytest_applier.playbook.call import Call
from pytest_applier.render.typed_lines import TypedLines
from pytest_applier.templating.origins import origin_of
from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import MARKER

# Past this many expressions, searching them for each part would take quadratic time.
_MOST_INGREDIENTS = 200


class Composition:
    """The values that were joined into one text."""

    def __init__(self, text: Traced, task: Location) -> None:
        self.place = text.location or task
        self._whole = text
        # The same text further back: in a variable, or as a template gave it.
        while same := next((source for source in text.sources if _is_same(source, text)), None):
            text = same
            self.place = text.location or self.place
        self._ingredients = [(source, str(source.value)) for source in text.sources if source.value is not None]

    def sources_of(self, part: str) -> tuple[Traced, ...]:
        if len(self._ingredients) > _MOST_INGREDIENTS:
            return (self._whole,)
        markers = MARKER.findall(part)
        found = tuple(
            source
            for source, text in self._ingredients
            if text in part or (len(part) > 2 and part.strip("\"'") in text) or any(one in text for one in markers)
        )
        return found or ((self._whole,) if markers else ())

    def part(self, text: str, *others: Traced) -> Traced:
        return Traced(text, self.place, sources=(*others, *self.sources_of(text)), unsafe=True)


def as_content(text: Traced, call: Call) -> Content:
    if from_a_file := origin_of(text):
        return Content(text, from_a_file)
    composition = Composition(text, call.location)
    whole = composition.place

    @cache
    def typed_lines() -> TypedLines:
        typed = call.world.project.texts.get(whole.file, "")
        return TypedLines(typed, whole.line or 1, whole.end_line or whole.line or None)

    def origin(start: int, end: int) -> tuple[Location, tuple[Traced, ...]]:
        number, as_typed = typed_lines().find(text.value, start)
        sources = () if as_typed and number else composition.sources_of(text.value[start : min(end, start + 4096)])
        return Location(whole.file, number) if number else whole, sources

    return Content(text, origin)


def _is_same(source: Traced, text: Traced) -> bool:
    return isinstance(source.value, str) and source.value.rstrip() == text.value.rstrip()


def edited(before: Content, text: str, written: Sequence[Traced], call: Call) -> Content:
    """A line that is still there leads back as it did. Any other leads to the task, and to what the task wrote."""
    old_starts: dict[str, list[int]] = {}
    for line in re.finditer(r".*\n?", before.text.value):
        old_starts.setdefault(line[0], []).append(line.start())
    lines = list(re.finditer(r".*\n?", text))
    starts = [line.start() for line in lines]
    remaining = {line: iter(offsets) for line, offsets in old_starts.items()}
    earlier = [next(remaining.get(line[0], iter(())), None) for line in lines]

    def origin(start: int, end: int) -> tuple[Location, tuple[Traced, ...]]:
        index = bisect_right(starts, start) - 1
        old, part = earlier[index], text[start:end]
        if old is not None and before.origin and before.text.value.startswith(part, old + start - starts[index]):
            return before.origin(old + start - starts[index], old + end - starts[index])
        sources = [source for one in written for source in Composition(one, call.location).sources_of(part)]
        return call.location, (*sources, *((before.text,) if MARKER.search(part) else ()))

    return Content(Traced(text, before.text.location, sources=(before.text, *written), unsafe=True), origin)
