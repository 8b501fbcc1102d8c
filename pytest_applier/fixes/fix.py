"""A fix as data, and the place in a file from which one is worked out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from pytest_applier.fixes.edits import Edit, FileText
from pytest_applier.values.findings import Finding, Location


class Fix(NamedTuple):
    """Edits of one file, and what they may do to the object that the finding is about."""

    file: str
    edits: tuple[Edit, ...]
    title: str  # never with a user's value
    # If set, a field may change only by getting this text.
    spelling: str = ""
    # It may move any number of fields, or decide whether the task writes at all.
    reshapes: bool = False
    # A release of Ansible that took the text as it is, and so shows what the error hides on a later one.
    last_accepted_by: str = ""
    # Only a run on that release shows whether the edit keeps the meaning.
    may_change_meaning: bool = False


class Spot:
    """The part of a file that a finding points at."""

    def __init__(self, finding: Finding, place: Location, text: FileText) -> None:
        self.finding = finding
        self.wanted = finding.wanted
        self.place = place
        self.text = text
        self.start, self.end = text.span(place)
        self.typed = text.content[self.start : self.end]
        self.is_exact = bool(place.column and place.end_column)

    @property
    def before(self) -> str:
        """The rest of its first line."""
        return self.text.content[self.text.line_around(self.start)[0] : self.start]

    @property
    def after(self) -> str:
        """The rest of its last line."""
        return self.text.content[self.end : self.text.line_around(self.end)[1]]

    @property
    def line_break(self) -> str:
        return self.text.line_break_after(self.start)

    def edit(self, start: int, end: int, text: str) -> Edit:
        """The offsets count from the spot's start."""
        return Edit(self.start + start, self.start + end, text)

    def fix(self, edits: Iterable[Edit], title: str, spelling: str = "", reshapes: bool = False) -> Fix:
        return Fix(self.place.file, tuple(sorted(edits)), title, spelling, reshapes)

    def rewritten(self, text: str, title: str, spelling: str = "", reshapes: bool = False) -> Fix:
        return self.fix([Edit(self.start, self.end, text)], title, spelling, reshapes)


BEFORE_DATA_TAGGING = "2.18"
BEFORE_COLLECTIONS = "2.9"

# Gives the fixes to try, the best first, and none where the text is not as the remedy needs it.
Proposer = Callable[[Spot], Iterator[Fix]]
