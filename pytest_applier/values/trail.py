"""Follows a value back to where it was typed, and lists each place where its type or spelling changed."""

from __future__ import annotations

import json
from typing import Any

from pytest_applier.records import NamedTuple
from pytest_applier.values.causes import Change
from pytest_applier.values.findings import Hop
from pytest_applier.values.kinds import type_name, type_word, with_article
from pytest_applier.values.quoting import IniScalar
from pytest_applier.values.traced import Traced

_LONGEST_SHOWN = 60
_LONGEST_CHAIN = 200


class Stage(NamedTuple):
    """`node` is the value itself, or the larger text or structure that carries it."""

    value: Any
    node: Traced


def show(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)


def describe(value: Any) -> str:
    """For a headline: `the text "8080"`, `a list`."""
    if value is None or isinstance(value, dict | list) or len(show(value)) > _LONGEST_SHOWN:
        return type_name(value)
    return f"the {type_word(value)} {show(value)}"


def stages(leaf: Traced, key: Any = None) -> list[Stage]:
    """From where it was typed to `leaf`. `key` is its field's name, which tells equal values apart."""
    chain = [Stage(leaf.value, leaf)]
    while len(chain) < _LONGEST_CHAIN and (earlier := _previous(chain[-1], key)):
        chain.append(earlier)
    return chain[::-1]


def stages_through(node: Traced, leaf: Traced) -> list[Stage]:
    """The same, by way of one of the values that `leaf` was made from."""
    chain = stages(leaf)
    if any(stage.node is node for stage in chain):
        return chain
    return [*stages(node), Stage(leaf.value, leaf)]


def hops(chain: list[Stage]) -> tuple[Hop, ...]:
    rows: list[Hop] = []
    for value, node in chain:
        spelling = node.spelling if value is node.value else None
        row = Hop(show(value), type_word(value), node.location, "" if node.variable else node.note, node.cause)
        if not rows:
            read = next((stage.node for stage in chain if stage.node.variable), Traced(None))
            note = row.note or read.note or read.variable
            rows.append(row._replace(shown=spelling or row.shown, note=note, variable=read.variable))
            if spelling not in (None, row.shown):
                reader = "Ansible" if isinstance(node, IniScalar) else "YAML"
                rows.append(row._replace(note=f"{reader} reads it as {with_article(row.type)}"))
        elif row[:2] != rows[-1][:2]:
            rows.append(row)
        elif _line(row) == _line(rows[-1]):
            if row.note and not rows[-1].note:
                rows[-1] = rows[-1]._replace(note=row.note, cause=row.cause)
        elif _line(row) == _line(chain[-1].node):
            rows.append(row)
    return tuple(rows)


def _line(placed: Hop | Traced) -> Any:
    return placed.location and placed.location[:2]


def _previous(stage: Stage, key: Any) -> Stage | None:
    value, node = stage
    sources = [source for source in node.sources if source.value is not None or source.sources or source.spelling]
    sources = [source for source in sources if source.cause is not Change.CHOSEN]
    text = _as_text(value)
    for source in sources:
        if type(source.value) is type(value) and source.value == value:
            return Stage(value, source)
    for source in sources:
        if _as_text(source.value) == text:
            return Stage(source.value, source)
    for source in sources:
        if isinstance(source.value, dict | list) and (member := _member_spelt(source, text, key)):
            return Stage(member.value, member)
    for source in sorted(sources, key=lambda source: -len(_as_text(source.value))):
        inner = _as_text(source.value)
        if isinstance(source.value, str) and text and text in inner and _is_serialised(source):
            return Stage(value, source)
        if inner and inner in text:
            return Stage(source.value, source)
    if len(sources) == 1 and value is node.value:
        return Stage(sources[0].value, sources[0])
    return None


def _as_text(value: Any) -> str:
    return "" if value is None or (isinstance(value, dict | list) and len(value) > 50) else str(value)


def _is_serialised(node: Traced) -> bool:
    return node.value.lstrip().startswith(("[", "{", "- ")) or ": " in node.value


def _member_spelt(container: Traced, text: str, key: Any) -> Traced | None:
    matches = [(path, leaf) for path, leaf in _plain_leaves(container.value, ()) if _as_text(leaf) == text]
    if not matches:
        return None
    return container.at(next((path for path, _ in matches if path[-1:] == (key,)), matches[0][0]))


def _plain_leaves(value: Any, path: tuple[Any, ...]) -> list[tuple[tuple[Any, ...], Any]]:
    if not isinstance(value, dict | list):
        return [(path, value)]
    members = value.items() if isinstance(value, dict) else enumerate(value)
    return [leaf for key, member in members for leaf in _plain_leaves(member, (*path, key))]
