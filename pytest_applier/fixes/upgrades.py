"""Fixes for what a newer release refuses: retired keys, modules and API versions, and conditions."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pytest_applier.fixes.edits import Edit
from pytest_applier.fixes.fix import BEFORE_COLLECTIONS, BEFORE_DATA_TAGGING, Fix, Spot
from pytest_applier.fixes.scalars import Scalar, double_quoted, read_scalar

_RETIRED_MODULES = {"k8s_info": "k8s_facts", "include_tasks": "include", "import_tasks": "include"}


def action_key(spot: Spot) -> Iterator[Fix]:
    return _renamed(spot, "(?:file|template)_action", "action")


def params_key(spot: Spot) -> Iterator[Fix]:
    return _renamed(spot, "params", "params_from_vars")


def _renamed(spot: Spot, old: str, new: str) -> Iterator[Fix]:
    if key := re.fullmatch(rf"""(["']?)({old})\1""", spot.typed):
        yield spot.fix([spot.edit(*key.span(2), new)], f"rename the key to `{new}`", reshapes=True)


def api_version(spot: Spot) -> Iterator[Fix]:
    """The finding lies on the version, or on a larger text, such as a here-document, that has only one."""
    versions = list(re.finditer(r"""(?m)(?:\A|\bapiVersion"?: *)["']?((?:[\w.]+/)?v\d\w*)(?![\w./:-])""", spot.typed))
    if len(versions) == 1:
        edit = spot.edit(*versions[0].span(1), spot.wanted)
        yield spot.fix([edit], f"write `apiVersion: {spot.wanted}`", spot.wanted)


def module(spot: Spot) -> Iterator[Fix]:
    """The finding lies on the task's first key. The module's is that one, or a later one in the same column."""
    key = re.compile(rf"""(?:action: +|["'])?(?:\w+\.\w+\.)?({_RETIRED_MODULES[spot.wanted]})["']?(?::|\s|$)""")
    content, column = spot.text.content, len(spot.before)
    start = spot.start
    while not (found := key.match(content, start)):
        later = re.compile(rf"\n {{0,{column}}}(?=[^\s#])").search(content, start)
        if later is None or len(later[0]) <= column:
            return
        start = later.end()
    yield spot.fix([Edit(*found.span(1), spot.wanted)], f"use `{spot.wanted}`")._replace(
        last_accepted_by=BEFORE_COLLECTIONS
    )


def condition(spot: Spot) -> Iterator[Fix]:
    scalar = read_scalar(spot.typed) if spot.is_exact and spot.wanted else None
    if scalar and (text := _with_condition(spot, scalar)):
        fix = spot.rewritten(text, "write the condition as one expression that gives a boolean", reshapes=True)
        # Without its braces, `{{ count }} == 3` may compare text with a number.
        is_spliced = "{{" in scalar.value and not re.fullmatch(r"\s*\{\{[^{}]*\}\}\s*", scalar.value)
        yield fix._replace(last_accepted_by=BEFORE_DATA_TAGGING, may_change_meaning=is_spliced)


def _with_condition(spot: Spot, scalar: Scalar) -> str | None:
    old, new = scalar.value.strip(), spot.wanted
    if "\n" not in scalar.typed:
        is_in_brackets = not scalar.style and spot.after.lstrip().startswith((",", "]", "}"))
        needs_quotes = is_in_brackets and re.search(r"[,\[\]{}]", new)
        return scalar.anchor + double_quoted(new) if needs_quotes else scalar.with_value(new)
    # A condition of several lines keeps them.
    opening = {"": "", "'": "'", '"': '"'}.get(scalar.style, r"[^\n]*\n")
    body = re.fullmatch(rf"(?s)({opening}\s*)(.*?)(\s*{opening if len(opening) < 2 else ''})", scalar.typed)
    before, kept, after = new.partition(old)
    if body and kept:
        return scalar.anchor + body[1] + before + body[2] + after + body[3]
    if body and scalar.style in ("|", ">"):
        indentation = body[1].rpartition("\n")[2]
        return scalar.anchor + body[1] + new.replace("\n", spot.line_break + indentation) + body[3]
    return scalar.with_value(new)
