"""Why a template's output is not YAML: the tag that joined two lines, or the value that was printed as it is."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from enum import Enum

from pytest_applier.records import NamedTuple
from pytest_applier.templating.pieces import Piece
from pytest_applier.values.findings import Finding
from pytest_applier.values.traced import Traced
from pytest_applier.values.type_advice import SERIALISERS

_TAGS = r"(?:[ \t]*\{[%#][^\n]*?[%#]\})"
_LINE_END = re.compile(rf"({_TAGS}{{0,8}})[ \t]*\r?\n(?:\s*\{{[%#](?!-)[^\n]*?[%#]\}})*\s*(\{{[%{{#]-)?")
_STARTS_A_VALUE = re.compile(r"\s*(?:- +)*(?:[^\s#][^#]*?: +)?")
_FARTHEST = 2000
TO_JSON_HELP = "write the whole value as one expression that ends with `| to_json`, with no quotes round it"


class Misprint(Enum):
    TRIM_MARK = "the finding lies on a `-` of a tag, which has to go"
    TAG_ENDS_LINE = "the finding lies on a block tag, and an empty line has to follow its line"
    TAG_INDENTED = "the finding lies on the spaces before a block tag, which have to go"
    INDENT = "the expression has to end with `indent`, by the width that `wanted` holds"
    UNESCAPED = "the expression has to end with `to_json`, and stand without quotes"


class PrintedPiece(NamedTuple):
    piece: Piece
    text: str
    before: str  # the rendered line, up to the piece
    after: str  # and from its end on


def first_misprint(nearest_first: Sequence[PrintedPiece]) -> Finding | None:
    for judge in (_joined, unindented, _indented_tag, _unescaped):
        for printed in nearest_first:
            if finding := next(judge(printed), None):
                return finding
    return None


def _found(piece: Piece, span: tuple[int, int], cause: str, help: str, reason: Misprint, wanted: str = "") -> Finding:
    return Finding("bad-template", "error", cause, piece.source.place(span), help, reason=reason, wanted=wanted)


def _end_in_template(printed: PrintedPiece) -> int:
    piece = printed.piece
    return min(piece.span[0] + len(printed.text), piece.span[1]) if piece.literal else piece.span[1]


def _joined(printed: PrintedPiece) -> Iterator[Finding]:
    """The piece ends its line of the template, and more follows it on the rendered line."""
    piece, text, before, after = printed
    end, template = _end_in_template(printed), piece.source.text
    match = _LINE_END.match(template, end, end + _FARTHEST)
    if not match or not after.strip() or not (before + text).rpartition("\n")[2].strip():
        return
    closing = max(template.rfind(mark, max(end - 3, 0), match.end(1)) for mark in ("-%}", "-}}", "-#}"))
    if closing >= 0:
        mark = template[closing : closing + 3]
        cause = f"`{mark}` removes the line break after it"
        yield _found(piece, (closing, closing + 1), cause, f"write `{mark[1:]}`, without the `-`", Misprint.TRIM_MARK)
    elif match[1]:
        tag = max(template.rfind(opening, end, match.end(1)) for opening in ("{%", "{#")), match.end(1)
        help = "add an empty line after this one, to take the place of that line break"
        yield _found(piece, tag, "Jinja drops the line break after a block tag", help, Misprint.TAG_ENDS_LINE)
    elif match[2]:
        cause, help = f"`{match[2]}` removes the line break before it", f"write `{match[2][:2]}`, without the `-`"
        yield _found(piece, (match.end(2) - 1, match.end(2)), cause, help, Misprint.TRIM_MARK)


def unindented(printed: PrintedPiece) -> Iterator[Finding]:
    piece, text, before, _ = printed
    if piece.literal or "\n" not in text.strip() or before[-1:] in ("", "'", '"') or text[0].isspace():
        return
    indented, serialiser = filters_of(piece.value)
    if not re.fullmatch(r" *(?:- +)*", before):
        if serialiser or indented is not None:
            width = len(re.sub(r"[^ -].*", "", before)) + 2
            help = f"move the expression to a line of its own, indented by {width}, and end it with `| indent({width})`"
            yield _found(piece, piece.span, "this prints several lines after a key", help, Misprint.INDENT)
        else:
            yield _needs_json(piece, "this prints several lines after a key")
    elif indented != len(before):
        width = len(before)
        help = f"end the expression with `| indent({width})`" if indented is None else f"write `indent({width})`"
        cause = f"only the first line of this value is indented by {width}"
        yield _found(piece, piece.span, cause, help, Misprint.INDENT, str(width))


def filters_of(value: Traced) -> tuple[int | None, bool]:
    """The width by which the expression indents its text, and whether that spells out a structure."""
    width = None
    while value.sources and isinstance(value.value, str) and not value.variable:
        if value.filter in SERIALISERS:
            return width, True
        inner = value.sources[0]
        if value.filter == "indent" and isinstance(inner.value, str):
            pairs = list(zip(value.value.split("\n"), inner.value.split("\n"), strict=False))[1:]
            width = (width or 0) + next((len(new) - len(old) for new, old in pairs if old.strip()), 0)
        value = inner
    return width, False


def _indented_tag(printed: PrintedPiece) -> Iterator[Finding]:
    piece, text, before, after = printed
    end = _end_in_template(printed)
    spaces = text.rpartition("\n")[2]
    if not piece.literal or not spaces.isspace() or (before.strip() and "\n" not in text) or not after.strip():
        return
    if re.compile(rf"{_TAGS}\r?\n").match(piece.source.text, end, end + _FARTHEST):
        cause = "the spaces before a block tag are added to the next line"
        help = "move the tag to the start of its line, or start the file with `#jinja2: lstrip_blocks: True`"
        yield _found(piece, (end - len(spaces), end), cause, help, Misprint.TAG_INDENTED)


def _unescaped(printed: PrintedPiece) -> Iterator[Finding]:
    piece, text, before, _ = printed
    start = _STARTS_A_VALUE.match(before)
    if piece.literal or not isinstance(piece.value.value, str) or start is None or not start[0].strip():
        return
    opening = before[start.end() :][:1]
    if opening in ("'", '"'):
        is_special = opening in text or (opening == '"' and "\\" in text)
    else:
        is_serialised = piece.value.filter in SERIALISERS
        has_indicator = not opening and re.match(r"[@`%&*!|>\[{,\"']|[-?] ", text)
        is_special = not is_serialised and bool(has_indicator or re.search(r":(\s|$)", text))
    if is_special:
        yield _needs_json(piece, "this prints a character that means something in YAML")


def _needs_json(piece: Piece, cause: str) -> Finding:
    return _found(piece, piece.span, cause, TO_JSON_HELP, Misprint.UNESCAPED)
