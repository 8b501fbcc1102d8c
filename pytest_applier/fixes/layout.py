"""Fixes of the lines and spaces that a template prints."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pytest_applier.fixes.edits import Edit
from pytest_applier.fixes.expressions import Expression, ending_with, only_expression
from pytest_applier.fixes.fix import Fix, Spot

_YAML_WRITERS = "to_nice_yaml|to_yaml"


def indent(spot: Spot) -> Iterator[Fix]:
    expression = only_expression(spot)
    if expression and spot.wanted:
        yield from _indented(spot, expression, int(spot.wanted))
    elif (
        expression and expression.last_filter(_YAML_WRITERS) and (key := re.fullmatch(r"([ -]*)\S+:( +)", spot.before))
    ):
        width = len(key[1]) + 2
        yield from _indented(spot, expression, width, spot.edit(-len(key[2]), 0, spot.line_break + " " * width))


def indent_to_column(spot: Spot) -> Iterator[Fix]:
    """For YAML that loads, with the later lines of a structure under another key than its first."""
    expression = only_expression(spot) if spot.is_exact else None
    if expression and expression.last_filter(_YAML_WRITERS) and re.fullmatch(r" +(?:- +)*", spot.before):
        yield from _indented(spot, expression, len(spot.before))


def _indented(spot: Spot, expression: Expression, width: int, *others: Edit) -> Iterator[Fix]:
    title = f"indent the later lines by {width}"
    found = expression.last_filter("indent")
    if found is None:
        yield spot.fix([*others, *ending_with(spot, expression, f"indent({width})")], title, reshapes=True)
    elif not found[1]:
        end = expression.start + found.end()
        yield spot.fix([*others, spot.edit(end, end, f"({width})")], title, reshapes=True)
    elif number := re.compile(r"\(\s*(?:width\s*=\s*)?(\d+)").match(expression.typed, found.start(1)):
        edit = spot.edit(expression.start + number.start(1), expression.start + number.end(1), str(width))
        if others or int(number[1]) != width:
            yield spot.fix([*others, edit], title, reshapes=True)


def drop_trim_mark(spot: Spot) -> Iterator[Fix]:
    if spot.typed == "-":
        yield spot.rewritten("", "remove the `-` of the tag")


def unindent_tag(spot: Spot) -> Iterator[Fix]:
    if spot.typed.isspace() and not spot.before:
        yield spot.rewritten("", "move the tag to the start of its line")


def add_empty_line(spot: Spot) -> Iterator[Fix]:
    end = len(spot.typed) + len(spot.after)
    yield spot.fix([spot.edit(end, end, spot.line_break)], "add an empty line after the tag")
