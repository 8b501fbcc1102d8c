"""Template text to a tree. Literal text with names, attributes and simple filters in it is read without Jinja."""

from __future__ import annotations

import re
from functools import lru_cache

from pytest_applier.templating.syntax import Node, Span, Template, free_names
from pytest_applier.values.kinds import is_template

_KEYWORDS = frozenset({"true", "false", "none", "True", "False", "None", "not", "self"})
_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_ATOM = rf"{_NAME}|0|[1-9][0-9]{{0,8}}|'[^'\\\n]*'"
_STEP = rf"\.({_NAME})|\[({_ATOM})\]"
_FILTER = rf" *\| *({_NAME})(?:\(({_ATOM})\))?"
_PLAIN_TAG = rf"\{{\{{ *(?P<name>{_NAME})(?P<steps>(?:{_STEP}){{0,20}})(?P<filters>(?:{_FILTER}){{0,20}}) *\}}\}}"
_STEPS_PER_TOKEN = 4
_PLAIN_TEXT = 100_000


# Plain templates are quick to read again, and a large inventory has thousands that are each read once.
@lru_cache(maxsize=2048)
def parse(text: str, literal_backslashes: bool) -> Template:
    """In a variable, unlike a file, Ansible keeps the backslashes of quoted text inside `{{ }}` as they are."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _parse_plain(text) or _parse_in_full(text, literal_backslashes)


@lru_cache(maxsize=16384)
def _parse_in_full(text: str, literal_backslashes: bool) -> Template:
    from pytest_applier.templating.jinja_syntax import parse_with_jinja

    body, newline, tokens = parse_with_jinja(text, literal_backslashes)
    return Template(text, body, free_names(body), newline, tokens * _STEPS_PER_TOKEN, _plugins_in(body))


@lru_cache(maxsize=256)
def only_reads_variables(text: str) -> bool:
    """Whether it is literal text with names and their members in it, and no filter, call or statement."""
    return "|" not in text and _parse_plain(text) is not None


def _plugins_in(body: list[Node]) -> dict[tuple[str, str], Span]:
    found: dict[tuple[str, str], Span] = {}
    pending = body[::-1]
    while pending:
        node = pending.pop()
        if node.kind in ("Filter", "Test"):
            found.setdefault((node.kind.lower(), node.name), node.span)
        pending += reversed(node.children())
    return found


def _parse_plain(text: str) -> Template | None:
    if text.startswith("#jinja2:") or len(text) > _PLAIN_TEXT:
        return None
    body = text.removesuffix("\n")
    nodes: list[Node] = []
    names: dict[str, None] = {}
    position = 0
    for tag in (*re.finditer(_PLAIN_TAG, body), None):
        between = body[position : tag.start() if tag else None]
        if is_template(between) or (tag and between.endswith("{")):
            return None
        if between:
            nodes.append(Node("TemplateData", (position, position + len(between)), data=between))
        if tag:
            nodes.append(_plain_expression(tag, names))
            position = tag.end()
    if not _KEYWORDS.isdisjoint(names):
        return None
    return Template(
        text, [Node("Output", (0, len(body)), nodes=nodes)], tuple(names), steps=len(nodes) * _STEPS_PER_TOKEN
    )


def _plain_expression(tag: re.Match[str], names: dict[str, None]) -> Node:
    span = tag.span()

    def atom(written: str) -> Node:
        if written[0] == "'" or written.isdigit():
            return Node("Const", span, value=written[1:-1] if written[0] == "'" else int(written))
        names[written] = None
        return Node("Name", span, name=written, ctx="load")

    node = atom(tag["name"])
    for attribute, key in re.findall(_STEP, tag["steps"]) if tag["steps"] else ():
        node = (
            Node("Getattr", span, node=node, attr=attribute)
            if attribute
            else Node("Getitem", span, node=node, arg=atom(key))
        )
    for name, argument in re.findall(_FILTER, tag["filters"]) if tag["filters"] else ():
        arguments = [atom(argument)] if argument else []
        node = Node("Filter", span, node=node, name=name, args=arguments, kwargs=[], dyn_args=None, dyn_kwargs=None)
    return node
