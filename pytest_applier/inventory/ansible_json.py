"""JSON to `Traced` values. YAML would misread some of it: `1e3`, tabs, and escaped surrogate pairs."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import islice

from pytest_applier import limits
from pytest_applier.inventory.marked_values import made_unsafe, vault_value
from pytest_applier.values.findings import ApplierError, Location
from pytest_applier.values.repeats import Repetition, mark_repeats
from pytest_applier.values.traced import Traced

# The text is known to be valid by now, so commas and colons say nothing.
_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[\[\]{}\n]|[-+.\w]+')

_Token = tuple[str, Location]


def read_json(text: str, file: str) -> Traced | None:
    """None if the text is not JSON."""
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return None
    if any(islice(_TOKEN.finditer(text), limits.YAML_VALUES, None)):
        message = f"this file holds more than the limit of {limits.YAML_VALUES:,} values"
        raise ApplierError(limits.refusal(message, Location(file, 1)))
    tokens = _tokens(text, file)
    return _node(next(tokens), tokens, 0)


def _tokens(text: str, file: str) -> Iterator[_Token]:
    line, line_start = 1, 0
    for match in _TOKEN.finditer(text):
        if match[0] == "\n":
            line, line_start = line + 1, match.end()
            continue
        yield match[0], Location(file, line, match.start() - line_start + 1, line, match.end() - line_start + 1)


def _node(token: _Token, tokens: Iterator[_Token], depth: int) -> Traced:
    text, start = token
    if depth > limits.NESTING_DEPTH:
        message = f"values are nested deeper than the limit of {limits.NESTING_DEPTH} levels"
        raise ApplierError(limits.refusal(message, start))
    if text not in ("[", "{"):
        return Traced(json.loads(text), start, spelling=None if text[0] == '"' else text)
    members = []
    while (token := next(tokens))[0] not in ("]", "}"):
        members.append(_node(token, tokens, depth + 1))
    location = start._replace(end_line=token[1].end_line, end_column=token[1].end_column)
    if text == "[":
        return Traced.sequence(members, location)
    parts: dict[str, Traced] = {}
    repetitions = []
    for key, member in zip(members[::2], members[1::2], strict=True):
        member.key_location = key.location
        if key.value in parts:
            repetitions.append(Repetition(key.value, key.location, parts[key.value]))
        parts[key.value] = member
    mark_repeats(parts, repetitions)
    if "__ansible_vault" in parts:
        return vault_value(location)
    if "__ansible_unsafe" in parts:
        return made_unsafe(parts["__ansible_unsafe"])
    return Traced.mapping(parts, location)
