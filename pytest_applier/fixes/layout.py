"""Fixes of the lines and spaces that a template prints."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pytest_applier.fixes.edits import Edit
from pytest_applier.fixes.expressions import Expression, ending_with, only_expression
from pytest_applier.fixes.fix import Fix, Site

_YAML_WRITERS = "to_nice_yaml|to_yaml"


def indent(site: Site) -> Iterator[Fix]:
    expression = only_expression(site)
    if expression and site.wanted:
        yield from _indented(site, expression, int(site.wanted))
    elif (
        expression and expression.last_filter(_YAML_WRITERS) and (key := re.fullmatch(r"([ -]*)\S+:( +)", site.before))
    ):
        width = len(key[1]) + 2
        yield from _indented(site, expression, width, site.edit(-len(key[2]), 0, site.line_break + " " * width))


def indent_to_column(site: Site) -> Iterator[Fix]:
    """For YAML that loads, with the later lines of a structure under another key than its first."""
    expression = only_expression(site) if site.is_exact else None
    if expression and expression.last_filter(_YAML_WRITERS) and re.fullmatch(r" +(?:- +)*", site.before):
        yield from _indented(site, expression, len(site.before))


def _indented(site: Site, expression: Expression, width: int, *others: Edit) -> Iterator[Fix]:
    title = f"indent the later lines by {width}"
    found = expression.last_filter("indent")
    if found is None:
        yield site.fix([*others, *ending_with(site, expression, f"indent({width})")], title, reshapes=True)
    elif not found[1]:
        end = expression.start + found.end()
        yield site.fix([*others, site.edit(end, end, f"({width})")], title, reshapes=True)
    elif number := re.compile(r"\(\s*(?:width\s*=\s*)?(\d+)").match(expression.typed, found.start(1)):
        edit = site.edit(expression.start + number.start(1), expression.start + number.end(1), str(width))
        if others or int(number[1]) != width:
            yield site.fix([*others, edit], title, reshapes=True)


def drop_trim_mark(site: Site) -> Iterator[Fix]:
    if site.typed == "-":
        yield site.rewritten("", "remove the `-` of the tag")


def unindent_tag(site: Site) -> Iterator[Fix]:
    if site.typed.isspace() and not site.before:
        yield site.rewritten("", "move the tag to the start of its line")


def add_empty_line(site: Site) -> Iterator[Fix]:
    end = len(site.typed) + len(site.after)
    yield site.fix([site.edit(end, end, site.line_break)], "add an empty line after the tag")
