"""Fixes for what a newer release refuses: retired keys, modules and API versions, and conditions."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pytest_applier.fixes.edits import Edit
from pytest_applier.fixes.fix import BEFORE_COLLECTIONS, BEFORE_DATA_TAGGING, Fix, Site
from pytest_applier.fixes.scalars import Scalar, double_quoted, read_scalar

_RETIRED_MODULES = {"k8s_info": "k8s_facts", "include_tasks": "include", "import_tasks": "include"}


def action_key(site: Site) -> Iterator[Fix]:
    return _renamed(site, "(?:file|template)_action", "action")


def params_key(site: Site) -> Iterator[Fix]:
    return _renamed(site, "params", "params_from_vars")


def _renamed(site: Site, old: str, new: str) -> Iterator[Fix]:
    if key := re.fullmatch(rf"""(["']?)({old})\1""", site.typed):
        yield site.fix([site.edit(*key.span(2), new)], f"rename the key to `{new}`", reshapes=True)


def api_version(site: Site) -> Iterator[Fix]:
    """The finding lies on the version, or on a larger text, such as a here-document, that has only one."""
    versions = list(re.finditer(r"""(?m)(?:\A|\bapiVersion"?: *)["']?((?:[\w.]+/)?v\d\w*)(?![\w./:-])""", site.typed))
    if len(versions) == 1:
        edit = site.edit(*versions[0].span(1), site.wanted)
        yield site.fix([edit], f"write `apiVersion: {site.wanted}`", site.wanted)


def module(site: Site) -> Iterator[Fix]:
    """The finding lies on the task's first key. The module's is that one, or a later one in the same column."""
    key = re.compile(rf"""(?:action: +|["'])?(?:\w+\.\w+\.)?({_RETIRED_MODULES[site.wanted]})["']?(?::|\s|$)""")
    content, column = site.text.content, len(site.before)
    start = site.start
    while not (found := key.match(content, start)):
        later = re.compile(rf"\n {{0,{column}}}(?=[^\s#])").search(content, start)
        if later is None or len(later[0]) <= column:
            return
        start = later.end()
    yield site.fix([Edit(*found.span(1), site.wanted)], f"use `{site.wanted}`")._replace(
        last_accepted_by=BEFORE_COLLECTIONS
    )


def condition(site: Site) -> Iterator[Fix]:
    scalar = read_scalar(site.typed) if site.is_exact and site.wanted else None
    if scalar and (text := _with_condition(site, scalar)):
        fix = site.rewritten(text, "write the condition as one expression that gives a boolean", reshapes=True)
        # Without its braces, `{{ count }} == 3` may compare text with a number.
        is_spliced = "{{" in scalar.value and not re.fullmatch(r"\s*\{\{[^{}]*\}\}\s*", scalar.value)
        yield fix._replace(last_accepted_by=BEFORE_DATA_TAGGING, may_change_meaning=is_spliced)


def _with_condition(site: Site, scalar: Scalar) -> str | None:
    old, new = scalar.value.strip(), site.wanted
    if "\n" not in scalar.typed:
        is_in_brackets = not scalar.style and site.after.lstrip().startswith((",", "]", "}"))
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
        return scalar.anchor + body[1] + new.replace("\n", site.line_break + indentation) + body[3]
    return scalar.with_value(new)
