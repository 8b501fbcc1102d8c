"""Edits of a text, and a file's text with the edits made so far."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from pytest_applier.values.findings import Location

_BYTE_ORDER_MARK = "\ufeff"
_LONGEST_COMPARED = 2000


class Edit(NamedTuple):
    """Offsets count characters, a byte order mark among them."""

    start: int
    end: int
    text: str
    # The findings that it is made for.
    owners: frozenset[Hashable] = frozenset()


def edited(text: str, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
    """The part of `text` from `start` to `end`, with edits that lie in it, in order and apart."""
    pieces = []
    for edit in edits:
        pieces += [text[start : edit.start], edit.text]
        start = edit.end
    return "".join([*pieces, text[start:end]])


def smallest_edits(text: str, edit: Edit) -> Iterator[Edit]:
    """The same change, without the words that stay. Quoting a password then does not repeat it."""
    old, new = text[edit.start : edit.end], edit.text
    if old and (at := new.find(old)) >= 0:
        ends = (Edit(edit.start, edit.start, new[:at]), Edit(edit.end, edit.end, new[at + len(old) :]))
        yield from (end for end in ends if end.text)
        return
    if len(old) > _LONGEST_COMPARED or not old or not new:
        yield edit
        return
    from difflib import SequenceMatcher

    before, after = (re.findall(r"(?s)\w+|\r\n|.", side) for side in (old, new))
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after, False).get_opcodes():
        if change != "equal":
            start, end = (edit.start + len("".join(before[:position])) for position in (old_start, old_end))
            yield Edit(start, end, "".join(after[new_start:new_end]))


class FileText:
    """Converts between offsets and the lines and columns of a finding."""

    def __init__(self, content: str) -> None:
        self.content = content

    @cached_property
    def _line_starts(self) -> list[int]:
        first = 1 if self.content.startswith(_BYTE_ORDER_MARK) else 0
        return [first, *(end.end() for end in re.finditer("\n", self.content))]

    def offset(self, line: int, column: int) -> int:
        if line > len(self._line_starts):
            return len(self.content)
        return min(self._line_starts[max(line, 1) - 1] + max(column, 1) - 1, len(self.content))

    def line_and_column(self, offset: int) -> tuple[int, int]:
        line = max(bisect_right(self._line_starts, offset), 1)
        return line, offset - self._line_starts[line - 1] + 1

    def line_around(self, offset: int) -> tuple[int, int]:
        """Where the line starts, and where its line break does."""
        start = self.offset(self.line_and_column(offset)[0], 1)
        end = self.content.find("\n", start)
        end = len(self.content) if end < 0 else end
        return start, end - 1 if self.content[start:end].endswith("\r") else end

    def span(self, place: Location) -> tuple[int, int]:
        """Up to the end of its line, for a place that has no end."""
        start = self.offset(place.line, place.column)
        if place.end_line and place.end_column:
            return start, self.offset(place.end_line, place.end_column)
        return start, max(start, self.line_around(start)[1])

    def line_break_after(self, offset: int) -> str:
        end = self.line_around(offset)[1]
        if end == len(self.content):
            return "\r\n" if "\r\n" in self.content else "\n"
        return "\r\n" if self.content[end] == "\r" else "\n"


class Draft:
    """A file as it is on disk, and as it is to be."""

    def __init__(self, original: FileText, edits: Sequence[Edit] = ()) -> None:
        """`edits` are of the original, in order and apart."""
        self.original = original
        self.edits = edits
        self.text = FileText(edited(original.content, edits)) if edits else original
        self._starts: list[int] = []  # of each edit's text, in the draft
        growth = 0
        for edit in edits:
            self._starts.append(edit.start + growth)
            growth += len(edit.text) - (edit.end - edit.start)

    def original_offset(self, offset: int) -> int:
        """What an edit wrote is at the edit's start."""
        index = bisect_right(self._starts, offset) - 1
        if index < 0:
            return offset
        edit, past = self.edits[index], offset - self._starts[index]
        return edit.start if past < len(edit.text) else edit.end + past - len(edit.text)

    def offset_of(self, edit: Edit) -> int:
        """Where the text of one of its edits starts."""
        return self._starts[bisect_right(self.edits, edit.start, key=lambda one: one.start) - 1]

    def with_edits(self, later: Iterable[Edit]) -> Draft:
        """`later` are edits of the draft's text. One that touches an earlier edit becomes a part of it."""
        spans = [
            (start, start + len(edit.text), False, edit) for start, edit in zip(self._starts, self.edits, strict=True)
        ]
        spans += [(edit.start, edit.end, True, edit) for edit in later]
        spans.sort(key=lambda span: span[:2])
        merged, growth, position = [], 0, 0
        while position < len(spans):
            first, (start, end, _, _) = position, spans[position]
            while position < len(spans) and spans[position][0] <= end:
                end = max(end, spans[position][1])
                position += 1
            touching = spans[first:position]
            text = edited(self.text.content, (edit for *_, is_new, edit in touching if is_new), start, end)
            grown = sum(len(edit.text) - (edit.end - edit.start) for *_, is_new, edit in touching if not is_new)
            owners = frozenset(owner for *_, edit in touching for owner in edit.owners)
            merged.append(Edit(start - growth, end - growth - grown, text, owners))
            growth += grown
        return Draft(self.original, merged)


def to_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def from_bytes(data: bytes) -> str:
    """Bytes that are not UTF-8 come back from `to_bytes` as they were."""
    return data.decode(errors="surrogateescape")
