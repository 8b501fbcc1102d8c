"""A rendered file, and the way back from any span of it to the template and the values that wrote it."""

from __future__ import annotations

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from pytest_applier.records import NamedTuple
from pytest_applier.templating import output
from pytest_applier.templating.diagnostics import not_modelled
from pytest_applier.templating.misprints import PrintedPiece, first_misprint
from pytest_applier.templating.misreadings import misreading, unescaped
from pytest_applier.templating.omit import printed_as_nothing
from pytest_applier.templating.origins import PlacedText
from pytest_applier.templating.pieces import Piece, in_pythons_spelling, text_of
from pytest_applier.templating.statements import Renderer
from pytest_applier.templating.values import OMIT
from pytest_applier.values.causes import Change, WrittenAsMember
from pytest_applier.values.findings import Finding, Location, RenderedLine
from pytest_applier.values.traced import Traced
from pytest_applier.values.type_advice import SERIALISERS
from pytest_applier.values.unknown import unknown
from pytest_applier.yaml_reader import Origin

_KEEP_SCALARS = frozenset({"indent", "trim", "string"})
_MOST_SUSPECTS = 50
_WIDEST_LINE = 500
_MAY_BE_MISREAD = re.compile(r"[\n\\'&]")
_KEY_BACKWARDS = re.compile(r":[\"']?([\w./-]+)")
_SWITCH_THAT_IS_NO_BOOLEAN = r"#jinja2:.{0,999}(trim|lstrip)_blocks *: *['\"\d]"
_OF_THE_REAL_RUN = ("template_host", "template_uid", "template_mtime", "template_run_date", "template_destpath")
_LeafIndex = dict[tuple[str, str | None], list[Traced]]


class Rendered(NamedTuple):
    """If which lines are written depends on an unknown value, then `text` is one unknown value."""

    text: str
    origin: Origin
    traced: Traced


def render(run: Renderer) -> Rendered:
    source = run.source
    newlines = len(source.text) - len(source.text.rstrip("\n"))
    newline = _run_file(run)
    texts = [text_of(run, piece) for piece in run.pieces]
    text = "".join(texts)
    run.budget.spend(len(text))
    text += newline * (newlines - (len(text) - len(text.rstrip("\n"))))
    values = (piece.value for piece in run.pieces if not piece.literal)
    traced = Traced(text, source.location, sources=(*values, *run.decisions), note="rendered", unsafe=run.unsafe)
    origin = _Origins(run, text, texts)
    return Rendered(text, origin, PlacedText(traced, origin))


def as_value(run: Renderer) -> Traced:
    """Runs the file as the `template` lookup does, whose result is read back like a variable's."""
    source = run.source.text
    _run_file(run)
    return placed(run, output.combined(run, source))


def placed(run: Renderer, value: Traced) -> Traced:
    """The run's value. If that is the text that it wrote, YAML that is read from it leads back to each piece."""
    if not isinstance(value.value, str):
        return value
    texts = [text_of(run, piece) for piece in run.pieces]
    is_as_written = value.value.rstrip("\n") == "".join(texts).rstrip("\n")
    return PlacedText(value, _Origins(run, value.value, texts)) if is_as_written else value


def _run_file(run: Renderer) -> str:
    """Runs the run's file, and gives the line end that it writes."""
    source = run.source
    names = run.frame.names
    if run.scope.definition("ansible_managed") is None or not run.ansible.data_tagging:
        names["ansible_managed"] = Traced("Ansible managed")
    names["template_path"] = names["template_fullpath"] = Traced(source.file)
    if run.looked_up_as and run.ansible.core_plugins:
        names["template_path"] = Traced(run.looked_up_as)
    for name in _OF_THE_REAL_RUN:
        if name in source.text:
            names[name] = unknown(not_modelled(f"`{name}`", source.location))
    if run.ansible.data_tagging and re.match(_SWITCH_THAT_IS_NO_BOOLEAN, source.text):
        message = f"the `#jinja2:` header takes only `True` or `False` for a switch on Ansible {run.ansible.release}"
        raise run.failure(message, "write it without quotes")
    template = run.load(source)
    run.render(template)
    return template.newline


class _Origins:
    def __init__(self, run: Renderer, text: str, texts: list[str]) -> None:
        self.run = run
        self.text = text
        self.texts = texts
        self.starts = [0, *accumulate(map(len, texts))]
        self._ends = [start + len(text.rstrip()) for start, text in zip(self.starts, texts, strict=False)]
        self._leaves: dict[int, tuple[str, _LeafIndex]] = {}
        self._whole: dict[int, Traced] = {}
        self._choices: dict[tuple[Traced, ...], tuple[Traced, ...]] = {(): ()}

    def __call__(self, start: int, end: int) -> tuple[Location, tuple[Traced, ...]]:
        pieces = self.run.pieces
        if not pieces:
            return Location(self.run.root_file), ()
        first = min(bisect_right(self.starts, start), len(pieces)) - 1
        piece, begins = pieces[first], self.starts[first]
        if piece.literal and begins < start < end < self.starts[first + 1]:
            shift = piece.span[0] - begins
            place = piece.source.place((min(start + shift, piece.span[1]), min(end + shift, piece.span[1])))
            return place or Location(self.run.root_file), self._chosen_by(piece.control)
        last = max(min(bisect_left(self.starts, end), len(pieces)) - 1, first)
        # What printed nothing, at either edge, belongs to the span as well.
        low, high = first, last
        while low and not self.texts[low - 1] and self.starts[low] == start:
            low -= 1
        while high + 1 < len(pieces) and not self.texts[high + 1] and self.starts[high + 1] <= end + (start == end):
            high += 1
        written = [index for index in range(low, high + 1) if not pieces[index].literal]
        sources = [source for index in written for source in self._sources(index, start, end)]
        control = dict.fromkeys(reason for index in range(low, high + 1) for reason in pieces[index].control)
        if written or start == end:
            sources += self._misread(start, end, written)
        return self._place(first, last, start, end), (*sources, *self._chosen_by(tuple(control)))

    def misprint(self, start: int, at: int, end: int) -> Finding | None:
        """For output that does not parse. A value of several lines may have begun well above the fault."""
        first = max(bisect_left(self.starts, start) - 1, 0)
        last = min(bisect_right(self.starts, end), len(self.texts))
        near = sorted(range(first, last), key=lambda index: (self.starts[index] > at, abs(at - self.starts[index])))
        return first_misprint([self._printed(index) for index in near[:_MOST_SUSPECTS] if self.texts[index]])

    def line_at(self, start: int, end: int) -> RenderedLine | None:
        line = self.text[start:end].rstrip("\r")
        begins = start + len(line) - len(line.lstrip())
        place = self(begins, begins + 1)[0] if line.strip() else None
        return RenderedLine(line[:_WIDEST_LINE], Location(place.file, place.line)) if place and place.line else None

    def _chosen_by(self, control: tuple[Traced, ...]) -> tuple[Traced, ...]:
        """All that one arm or loop writes shares one source, whose marks are then summed up once."""
        if control not in self._choices:
            self._choices[control] = (Traced(None, sources=control, cause=Change.CHOSEN),)
        return self._choices[control]

    def _printed(self, index: int) -> PrintedPiece:
        start, end = self.starts[index], self.starts[index + 1]
        before = self.text[max(start - _WIDEST_LINE, 0) : start].rpartition("\n")[2]
        after = self.text[end : end + _WIDEST_LINE].partition("\n")[0]
        return PrintedPiece(self.run.pieces[index], self.texts[index], before, after)

    def _misread(self, start: int, end: int, written: list[int]) -> Iterator[Traced]:
        """The texts that YAML alters in this scalar, since they were printed into it unescaped."""
        if comment := re.match(r" +#", self.text[end : end + 20]):
            index = bisect_right(self.starts, end + comment.end() - 1) - 1
            text, piece = self.texts[index], self.run.pieces[index]
            is_value = start <= self.starts[index] and (start == end or self.starts[index] < end)
            if is_value and not piece.literal and "\n" not in text and self.text[start] not in "\"'[{":
                how = "is cut at `#`, which starts a comment in YAML"
                yield self._altered(index, unescaped(self._printed(index), how))
        for index in (
            index for index in written if self.run.pieces[index].value.value == OMIT and not self.texts[index]
        ):
            piece = self.run.pieces[index]
            yield printed_as_nothing(piece.value, piece.source.place(piece.span))
        for index in written:
            if start <= self.starts[index] < end and _MAY_BE_MISREAD.search(self.texts[index]):
                opening = self.text[start] if start < self.starts[index] else ""
                if finding := misreading(self._printed(index), opening, is_cut=end < self._ends[index]):
                    yield self._altered(index, finding)

    def _altered(self, index: int, finding: Finding) -> Traced:
        return self.run.pieces[index].value.becomes(self.texts[index], "", finding.location, finding)

    def _place(self, first: int, last: int, start: int, end: int) -> Location:
        def offset(index: int, position: int, edge: int) -> int:
            piece: Piece = self.run.pieces[index]
            return (
                min(piece.span[0] + position - self.starts[index], piece.span[1]) if piece.literal else piece.span[edge]
            )

        source = self.run.pieces[first].source
        begin = offset(first, start, 0)
        finish = offset(last, end, 1) if self.run.pieces[last].source is source else begin
        return source.place((begin, max(begin, finish))) or Location(self.run.root_file)

    def _sources(self, index: int, start: int, end: int) -> list[Traced]:
        piece, text = self.run.pieces[index], self.texts[index]
        place = piece.source.place(piece.span)
        is_a_part = start > self.starts[index] or end < self._ends[index]
        note, leaves = self._leaves_of(index) if is_a_part else ("", {})
        if leaves:
            written = self.text[start:end]
            before = self.text[max(start - 100, 0) : start].rstrip(" ")
            key = _KEY_BACKWARDS.match(before[::-1])
            scalar = _unquoted(written)
            found = leaves.get((scalar, key[1][::-1] if key else None)) or leaves.get((scalar, None))
            if found is not None:
                cause = WrittenAsMember(note if note in SERIALISERS else "")
                return [Traced(leaf.value, place, sources=(leaf,), note=note, cause=cause) for leaf in found[:8]]
            if not self._is_pythons(piece, written):
                return []
        if index not in self._whole:
            whole = in_pythons_spelling(self.run, piece, text)
            self._whole[index] = whole if whole is not piece.value else whole.becomes(text, "written as text", place)
            self._whole[index].cause = Change.WRITTEN
        return [self._whole[index]]

    @staticmethod
    def _is_pythons(piece: Piece, written: str) -> bool:
        """Whether YAML misreads this part of a structure that Python printed."""
        return isinstance(piece.value.value, dict | list) and (written == "None" or written.startswith(("u'", 'u"')))

    def _leaves_of(self, index: int) -> tuple[str, _LeafIndex]:
        """If the piece spells out a structure: how, and its leaves by their text, with and without their key."""
        if index not in self._leaves:
            node, note = self.run.pieces[index].value, ""
            while isinstance(node.value, str) and len(node.sources) >= 1 and not note:
                if node.filter in SERIALISERS:
                    note = node.filter
                elif not _keeps_scalars(node):
                    break
                node = node.sources[0]
            leaves: _LeafIndex = {}
            if isinstance(node.value, dict | list):
                note = note or "written as text"
                for path, leaf in node.leaves():
                    for key in {str(path[-1]), None}:
                        leaves.setdefault((_spelling(leaf.value), key), []).append(leaf)
            self._leaves[index] = note if leaves else "", leaves
        return self._leaves[index]


def _keeps_scalars(text: Traced) -> bool:
    """Whether its first source holds the same scalars, spelt the same."""
    return text.filter in _KEEP_SCALARS or text.cause is Change.JOINED or bool(text.variable) or not text.note


def _spelling(value: Any) -> str:
    return "".join((value if isinstance(value, str) else json.dumps(value, default=str)).split())


def _unquoted(written: str) -> str:
    if written.startswith('"'):
        try:
            return _spelling(json.loads(written))
        except ValueError:
            return _spelling(written[1:-1])
    if written.startswith("'"):
        return _spelling(written[1:-1].replace("''", "'"))
    return _spelling(written.lower() if written in ("True", "False") else written)
