"""Text that knows which file and which values each span of it came from."""

from __future__ import annotations

from pytest_applier.templating.diagnostics import file_source
from pytest_applier.templating.provenance import bundled, read_of
from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced
from pytest_applier.yaml_reader import Origin, Shifted


class PlacedText(Traced):
    """What the `template` and `file` lookups give."""

    __slots__ = ("origin",)

    def __init__(self, text: Traced, origin: Origin) -> None:
        Traced.__init__(self, text.value, text.location, sources=(text,), unsafe=text.unsafe)
        self.origin = origin


def as_typed_in(text: Traced, file: str) -> PlacedText:
    source = file_source(text.value, file)
    return PlacedText(text, lambda start, end: (source.place((start, end)) or Location(file), ()))


def origin_of(text: Traced) -> Origin | None:
    """For the text of a file that has only been passed on since, so that what is read from it points into the file."""
    reads = []
    while not isinstance(text, PlacedText):
        if not text.sources or text.sources[0].value != text.value:
            return None
        if text.variable:
            reads.append(read_of(text))
        text = text.sources[0]
    return Shifted(text.origin, 0, bundled(reads)) if reads else text.origin
