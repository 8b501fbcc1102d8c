"""kubectl's JSONPath templates. Whatever is not certain here raises NotModelled, and is never guessed."""

from __future__ import annotations

import json
import operator
import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

from pytest_applier import limits
from pytest_applier.records import NamedTuple
from pytest_applier.render.go_json import escape_as_go
from pytest_applier.values.unknown import has_unknown, is_unknown

Selector = Callable[[Any], list[Any]]
Path = tuple[Selector, ...]

_FIELD = r"(?:\\.|[^\s.,\[\]$@{}\\])*"
_STRING = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}
_MOST_VALUES = limits.YAML_VALUES


class Invalid(Exception):
    """kubectl fails on it. The text completes "its JSONPath ..."."""


class NotModelled(Exception):
    """The text names what is not modelled."""


class _Range(NamedTuple):
    path: Path
    body: list[str | Path | _Range]


def render(template: str, data: Any) -> str:
    if not template:
        raise Invalid("is empty")
    pieces = []
    size = 0
    for piece in _render(_parse(template), data):
        size += len(piece) + 16
        if size > limits.RENDERED_CHARACTERS:
            raise NotModelled("JSONPath output of this size")
        pieces.append(piece)
    return "".join(pieces)


def _render(nodes: list[str | Path | _Range], data: Any) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, str):
            yield node
        elif isinstance(node, _Range):
            for member in _select(node.path, data):
                if is_unknown(member):
                    raise NotModelled("a range over an unknown value")
                yield ""
                yield from _render(node.body, member)
        else:
            yield " ".join(map(_text, _select(node, data)))


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        raise NotModelled("Go's spelling of a decimal number")
    return escape_as_go(json.dumps(value, separators=(",", ":"), sort_keys=True, ensure_ascii=False))


def _select(path: Path, data: Any) -> list[Any]:
    values = [data]
    for selector in path:
        selected: list[Any] = []
        for value in values:
            selected += [value] if is_unknown(value) else selector(value)
            if len(selected) > _MOST_VALUES:
                raise NotModelled("a JSONPath that selects this many values")
        values = selected
    return values


@lru_cache(maxsize=64)
def _parse(template: str) -> list[str | Path | _Range]:
    open_ranges: list[list[str | Path | _Range]] = [[]]
    position = 0
    while (start := template.find("{", position)) >= 0:
        open_ranges[-1].append(template[position:start])
        action = re.compile(rf"""\{{((?:{_STRING}|[^}}"'])*)\}}""").match(template, start)
        if not action:
            raise (
                Invalid("has a `{` that is not closed") if "}" not in template[start:] else NotModelled("this quoting")
            )
        position, body = action.end(), action[1].strip()
        if body == "end" and len(open_ranges) > 1:
            open_ranges.pop()
        elif re.match(r"range\s", body) and len(open_ranges) < limits.NESTING_DEPTH:
            loop = _Range(_path(body[5:]), [])
            open_ranges[-1].append(loop)
            open_ranges.append(loop.body)
        else:
            open_ranges[-1].append(_string(body) if re.fullmatch(_STRING, body) else _path(body))
    if len(open_ranges) > 1:
        raise NotModelled("a `range` without an `end`")
    return [*open_ranges[0], template[position:]]


def _string(quoted: str) -> str:
    def unescape(match: re.Match[str]) -> str:
        known = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", quoted[0]: quoted[0]}
        if match[1] not in known:
            raise NotModelled("this escape in a JSONPath text")
        return known[match[1]]

    return re.sub(r"\\(.)", unescape, quoted[1:-1])


def _path(text: str) -> Path:
    step = re.compile(rf"[\s@$]+|(\.\.?)({_FIELD})|\[\?\(((?:{_STRING}|[^)'\"])*)\)\]|\[([^\]]*)\]")
    selectors: list[Selector] = []
    position = 0
    while position < len(text):
        match = step.match(text, position)
        if not match or len(selectors) > limits.NESTING_DEPTH:
            raise NotModelled("this JSONPath syntax")
        position = match.end()
        dots, field, condition, subscript = match.groups()
        if dots == "..":
            if not field[:1].isalnum():
                raise NotModelled("`..` without a field name")
            selectors.append(partial(_descendants, field.replace("\\", "")))
        elif dots and field:
            selectors.append(_members if field == "*" else partial(_field, field.replace("\\", "")))
        elif dots and text[position : position + 1] != "[":
            selectors.append(partial(_field, ""))
        elif dots:
            raise NotModelled("`.[` in a JSONPath")
        elif condition is not None:
            selectors.append(_filter(condition))
        elif subscript is not None:
            selectors += _subscript(subscript)
    return tuple(selectors)


def _subscript(text: str) -> Path:
    if "," in text:
        raise NotModelled("a union in a JSONPath")
    if key := re.fullmatch(r"'([^'\[]*)'", text):
        return _path(f".{key[1]}")
    if text == "*":
        return (partial(_slice, None, None, 1),)
    if re.fullmatch(r"-?[0-9]{1,9}", text):
        return (partial(_slice, int(text), int(text) + 1 or None, 1),)
    if bounds := re.fullmatch(r"(-?[0-9]{1,9})?:(-?[0-9]{1,9})?(?::([1-9][0-9]{0,8})?)?", text):
        start, end, stride = (int(bound) if bound else None for bound in bounds.groups())
        return (partial(_slice, start, end, stride or 1),)
    raise NotModelled("this subscript in a JSONPath")


def _field(name: str, value: Any) -> list[Any]:
    return [value[name]] if isinstance(value, dict) and name in value else []


def _members(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    if isinstance(value, str) or (isinstance(value, dict) and len(value) > 1):
        raise NotModelled("the order in which `.*` gives the members of a mapping")
    return list(value.values()) if isinstance(value, dict) else []


def _descendants(name: str, value: Any) -> list[Any]:
    if is_unknown(value):
        raise NotModelled("`..` through an unknown value")
    members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    branches = [found for member in members if (found := _descendants(name, member))]
    if isinstance(value, dict) and len(branches) > 1:
        raise NotModelled("the order in which `..` searches a mapping")
    return _field(name, value) + [each for found in branches for each in found]


def _slice(start: int | None, end: int | None, stride: int, value: Any) -> list[Any]:
    if value is None:
        return []
    if not isinstance(value, list):
        raise Invalid("takes an index of what is not a list")
    first = 0 if start is None else start + len(value) if start < 0 else start
    last = len(value) if end is None else end + len(value) if end < 0 else end
    if first != last and not 0 <= first < last <= len(value):
        raise Invalid("has an index that is out of bounds")
    return value[first:last:stride]


def _filter(condition: str) -> Selector:
    match = re.fullmatch(r"([^!<>=]+)(?:([!<>=]+)(.+))?", condition)
    if not match or "[?" in condition or (match[2] and match[2] not in _COMPARISONS):
        raise NotModelled("this filter in a JSONPath")
    left, right = _operand(match[1]), _operand(match[3] or "")

    def passes(member: Any) -> bool:
        sides = [_select(side, member) for side in ((left, right) if match[2] else (left,))]
        if has_unknown(sides):
            raise NotModelled("a filter on an unknown value")
        if not match[2] or not all(sides):
            return all(sides)
        if any(len(side) > 1 for side in sides) or {type(side[0]) for side in sides} not in ({str}, {int}, {bool}):
            raise NotModelled("a comparison of unlike values in a JSONPath")
        return bool(_COMPARISONS[match[2]](sides[0][0], sides[1][0]))

    def select(value: Any) -> list[Any]:
        if not isinstance(value, list):
            raise Invalid("filters what is not a list")
        return [member for member in value if passes(member)]

    return select


def _operand(text: str) -> Path:
    text = text.strip()
    if re.fullmatch(_STRING, text):
        constant = _string(text)
    elif re.fullmatch(r"true|false|0|-?[1-9][0-9]{0,17}", text):
        constant = json.loads(text)
    else:
        return _path(text)
    return (lambda _: [constant],)
