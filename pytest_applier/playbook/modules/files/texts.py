"""A task's text as the content of a file or a pipe, and the way back from a part of it to what wrote it."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

from pytest_applier import limits
from pytest_applier.file_tree import Content
from pytest_applier.playbook.call import Call
from pytest_applier.render.typed_lines import TypedLines
from pytest_applier.templating.origins import PlacedText, origin_of
from pytest_applier.values.findings import Location, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import MARKER, unknown
from pytest_applier.yaml_reader import Origin, Shifted

# Past this many expressions, searching them for each part would take quadratic time.
_MOST_INGREDIENTS = 200
# A file that is changed more often than this loses the way back to its lines.
_MOST_LAYERS = 100
NOTHING = Content(Traced("", unsafe=True))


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
        part = Traced(text, self.place, sources=(*others, *self.sources_of(text)), unsafe=True)
        # A here-document that the shell leaves as it is.
        if "\n" in text and (origin := origin_of(self._whole)) and (offset := self._whole.value.find(text)) >= 0:
            return PlacedText(part, Shifted(origin, offset))
        return part


def as_content(text: Traced, call: Call) -> Content:
    composition, placed = Composition(text, call.location), origin_of(text)
    whole = composition.place
    # The pieces of a template in a task or variable all have the place of the whole.
    if placed and placed(0, 0)[0] != whole:
        return Content(text, placed)

    @cache
    def typed_lines() -> TypedLines:
        typed = call.world.project.texts.get(whole.file, "")
        return TypedLines(typed, whole.line or 1, whole.end_line or whole.line or None)

    def origin(start: int, end: int) -> tuple[Location, tuple[Traced, ...]]:
        number, as_typed = typed_lines().find(text.value, start)
        if placed:
            sources = placed(start, end)[1]
        else:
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

    return _layered(Traced(text, before.text.location, sources=(before.text, *written), unsafe=True), origin, [before])


def joined(contents: Sequence[Content]) -> Content:
    """One after another. Each keeps its way back."""
    parts = [content for content in contents if content.text.value]
    if not parts:  # an empty text may still say why it is empty
        return next((content for content in contents if content.text.sources), NOTHING)
    if len(parts) == 1:
        return parts[0]
    texts = [part.text for part in parts]
    starts = list(accumulate((len(text.value) for text in texts), initial=0))
    if starts[-1] > limits.FILE_BYTES:
        return Content(
            unknown(unverified(f"a text grows past the limit of {limits.FILE_BYTES // 2**20} MiB", texts[0].location))
        )

    def origin(start: int, end: int) -> tuple[Location, tuple[Traced, ...]]:
        index = min(bisect_right(starts, start), len(parts)) - 1
        (text, inner), offset = parts[index], starts[index]
        if inner is None:
            return text.location or Location(""), (text,)
        return inner(start - offset, min(end, starts[index + 1]) - offset)

    whole = Traced("".join(text.value for text in texts), texts[0].location, sources=tuple(texts), unsafe=True)
    return _layered(whole, origin, parts)


@dataclass(frozen=True)
class _Layered:
    """An origin that asks other origins."""

    find: Origin
    depth: int

    def __call__(self, start: int, end: int) -> tuple[Location, tuple[Traced, ...]]:
        return self.find(start, end)


def _layered(text: Traced, origin: Origin, below: Sequence[Content]) -> Content:
    depth = 1 + max(content.origin.depth if isinstance(content.origin, _Layered) else 0 for content in below)
    if depth <= _MOST_LAYERS:
        return Content(text, _Layered(origin, depth))
    place = Location(text.location.file) if text.location else Location("")
    return Content(text, lambda start, end: (place, (text,) if MARKER.search(text.value, start, end) else ()))
