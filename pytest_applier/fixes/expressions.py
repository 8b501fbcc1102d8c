"""Fixes inside one Jinja expression: a filter to add or drop, or an argument to pass."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from pytest_applier.fixes.edits import Edit
from pytest_applier.fixes.fix import BEFORE_DATA_TAGGING, Fix, Spot
from pytest_applier.fixes.scalars import read_scalar
from pytest_applier.values.type_advice import SERIALISERS

_TEXT = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TAG = re.compile(r"(?s)\{\{[-+]?\s*(.*?)\s*-?\}\}(?!\})")
_COLLECTION = r"(?:ansible\.builtin\.)?"
# Outside brackets, each binds less tightly than a filter.
_OPERATOR = re.compile(r"[-+*/%~<>=,]|\b(?:if|or|and|in|not|is)\b")


class Expression(NamedTuple):
    """The inside of a `{{ }}`."""

    start: int  # from the start of the spot
    typed: str
    # The same, with blanks for all that stands between quotes or brackets.
    outline: str
    is_whole_value: bool

    @property
    def end(self) -> int:
        return self.start + len(self.typed)

    def last_filter(self, names: str) -> re.Match[str] | None:
        """The group is its arguments, with their brackets."""
        found = list(re.finditer(rf"\s*\|\s*{_COLLECTION}(?:{names})\b(\( *\))?", self.outline))
        return found[-1] if found else None


def only_expression(spot: Spot) -> Expression | None:
    """None if the spot has several, or a block tag."""
    tags = list(_TAG.finditer(spot.typed))
    if len(tags) != 1 or "{%" in spot.typed:
        return None
    tag = tags[0]
    outline = _outline(tag[1])
    around = spot.typed[: tag.start()].strip(), spot.typed[tag.end() :].strip()
    is_whole = around in (("", ""), ('"', '"'), ("'", "'")) or (around[0] in ("|", "|-", ">", ">-") and not around[1])
    return None if outline is None else Expression(tag.start(1), tag[1], outline, is_whole)


def _outline(typed: str) -> str | None:
    # In a double-quoted YAML scalar, Jinja's double quotes are escaped.
    blanked = re.sub(rf'\\".*?\\"|{_TEXT}', lambda text: "_" * len(text[0]), typed)
    outline, depth = [], 0
    for character in blanked:
        if character in ")]}":
            depth -= 1
        outline.append(" " if depth else character)
        if character in "([{":
            depth += 1
    return None if depth or not typed else "".join(outline)


def ending_with(spot: Spot, expression: Expression, filter: str) -> list[Edit]:
    if _OPERATOR.search(expression.outline):
        return [
            spot.edit(expression.start, expression.start, "("),
            spot.edit(expression.end, expression.end, f") | {filter}"),
        ]
    return [spot.edit(expression.end, expression.end, f" | {filter}")]


def end_with(spot: Spot, filter: str = "") -> Iterator[Fix]:
    filter = filter or spot.wanted
    expression = only_expression(spot)
    # A chart's finding has only a line.
    is_rest_of_line = not spot.is_exact and re.fullmatch(r"[^{}]*: +\{\{[^{}]*\}\}\s*", spot.typed)
    if expression and is_rest_of_line:
        yield spot.fix(
            [spot.edit(expression.end, expression.end, f" | {filter}")], f"end the expression with `| {filter}`"
        )
    elif expression and spot.is_exact and (expression.is_whole_value or filter == "list"):
        yield spot.fix(ending_with(spot, expression, filter), f"end the expression with `| {filter}`")


def end_with_string(spot: Spot) -> Iterator[Fix]:
    return end_with(spot, "string")


def print_as_json(spot: Spot) -> Iterator[Fix]:
    """Inside other text, a list may as well be meant to be joined."""
    expression = only_expression(spot) if spot.is_exact else None
    if expression is None:
        return
    before = spot.before + spot.typed[: expression.start]
    is_json_member = re.search(r'"\s*:\s*\{\{-?\s*$', before)
    is_value = expression.is_whole_value and re.fullmatch(r"\s*(?:- +)*(?:[^\s{}]+: +)?", spot.before)
    if is_json_member or spot.wanted == "dict" or (is_value and not spot.after.strip()):
        yield spot.fix(ending_with(spot, expression, "to_json"), "end the expression with `| to_json`")


def as_one_json_value(spot: Spot) -> Iterator[Fix]:
    expression = only_expression(spot)
    quote = spot.before[-1:] if spot.before[-1:] in ("'", '"') and spot.after.startswith(spot.before[-1]) else ""
    before, after = spot.before.removesuffix(quote), spot.after.removeprefix(quote)
    if expression and re.fullmatch(r"\s*(?:- +)*(?:\S+: +|- +)", before) and re.fullmatch(r"\s*|\s+#.*", after):
        length = len(spot.typed)
        quotes = [spot.edit(-1, 0, ""), spot.edit(length, length + 1, "")] if quote else []
        yield spot.fix([*quotes, *ending_with(spot, expression, "to_json")], "write the value with `| to_json`")


def convert_first(spot: Spot) -> Iterator[Fix]:
    expression = only_expression(spot)
    if expression and (serialiser := expression.last_filter("|".join(SERIALISERS))):
        at = expression.start + serialiser.start()
        yield spot.fix([spot.edit(at, at, f" | {spot.wanted}")], f"convert the value with `| {spot.wanted}` first")


def drop_filter(spot: Spot) -> Iterator[Fix]:
    expression = only_expression(spot)
    if expression and (found := expression.last_filter(spot.wanted)):
        edit = spot.edit(expression.start + found.start(), expression.start + found.end(), "")
        yield spot.fix([edit], f"remove `| {spot.wanted}`")


def parse_variable(spot: Spot) -> Iterator[Fix]:
    name = re.escape(spot.wanted)
    uses = list(re.finditer(rf"(?<![\w.]){name}(?=\s*(?:\||-?%\}}))", spot.typed))
    if len(uses) == 1:
        edit = spot.edit(uses[0].end(), uses[0].end(), " | from_yaml")
        yield spot.fix([edit], "read the text as a list, with `| from_yaml`")


def keep_lookup_text(spot: Spot) -> Iterator[Fix]:
    calls = list(re.finditer(rf"""lookup\((?=\s*\\?['"]+{_COLLECTION}template\\?['"])""", spot.typed))
    if len(calls) != 1 or "convert_data" in spot.typed:
        return
    for closing in re.finditer(r"\s*\)", spot.typed):
        if closing.start() > calls[0].end() and _outline(spot.typed[calls[0].end() : closing.start()]):
            edit = spot.edit(closing.start(), closing.start(), ", convert_data=false")
            yield spot.fix([edit], "pass `convert_data=false` to the lookup")
            return


def join_variable(spot: Spot) -> Iterator[Fix]:
    """`'.{{ domain }}'` becomes `('.' ~ domain)`."""
    scalar = read_scalar(spot.typed)
    if scalar is None or scalar.style == "'":
        return
    texts = [text for text in re.finditer(r"'([^'\n]*)'", spot.typed) if re.search(r"\{\{\s*\w", text[1])]
    if len(texts) != 1:
        return
    pieces = re.split(r"\{\{\s*([A-Za-z_][\w.]*)\s*\}\}", texts[0][1])
    if len(pieces) > 1 and not any("{{" in piece for piece in pieces):
        operands = [piece if position % 2 else f"'{piece}'" for position, piece in enumerate(pieces) if piece]
        edit = spot.edit(*texts[0].span(), f"({' ~ '.join(operands)})")
        yield spot.fix([edit], "join the text and the variable with `~`")._replace(
            last_accepted_by=BEFORE_DATA_TAGGING, may_change_meaning=True
        )
