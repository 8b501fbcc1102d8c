"""A finding that only counts if a piece of text is seen to ship."""

from __future__ import annotations

from pytest_applier.values.findings import Finding
from pytest_applier.values.traced import Traced


class Telltale(Traced):
    """Text that a later filter or test may well deal with. Its finding holds for a field that contains `trace`."""

    __slots__ = ("trace",)

    def __init__(self, text: str, earlier: Traced, finding: Finding, trace: str, note: str = "") -> None:
        Traced.__init__(self, text, finding.location, sources=(earlier,), note=note, finding=finding)
        self.trace = trace
