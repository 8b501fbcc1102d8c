"""Places in a text that is read in pieces."""

from __future__ import annotations

import re
from bisect import bisect_right

from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced
from pytest_applier.yaml_reader import Origin


def own_origin(text: str, file: str) -> Origin:
    """The origin of text that was typed as it is."""
    starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def origin(start: int, end: int) -> tuple[Location, tuple[Traced, ...]]:
        line, end_line = bisect_right(starts, start), bisect_right(starts, end)
        return Location(file, line, start - starts[line - 1] + 1, end_line, end - starts[end_line - 1] + 1), ()

    return origin
