"""JSON as Go reads it."""

from __future__ import annotations

import json
import math
import re
from typing import Any

from pytest_applier import limits
from pytest_applier.values.findings import ApplierError, unreadable
from pytest_applier.values.repeats import Repetition, mark_repeats
from pytest_applier.values.traced import Traced
from pytest_applier.yaml_reader import Origin

_SPACE = r"[ \t\r\n]*"
_SCALAR = r"true|false|null|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"
_WORDS = {"true": True, "false": False, "null": None}
_DECODER = json.JSONDecoder()


class NotJson(ApplierError):
    """A syntax error, after which the client tries YAML."""


def through_float(number: float) -> int | float:
    """What the next program reads once Go has printed a 64-bit float: `1.0` is an integer by then."""
    if not math.isfinite(number):
        raise ValueError("out of range")
    if not number.is_integer() or abs(number) >= 2**63:
        return number
    if abs(number) <= 2**53:
        return int(number)
    from decimal import Decimal

    return int(Decimal(repr(number)))


def parse_value(text: str) -> Any:
    """The plain value, with every number passed through a float. Raises ValueError if it is not JSON."""
    value = _FLOAT_DECODER.decode(text)
    return json.loads(_whole_characters(json.dumps(value, ensure_ascii=False))) if "\\u" in text else value


def _float_number(text: str) -> int | float:
    return through_float(float(text))


_FLOAT_DECODER = json.JSONDecoder(parse_int=_float_number, parse_float=_float_number, parse_constant=_float_number)


def _whole_characters(text: str) -> str:
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


class JsonReader:
    """Reads one value after another, keeping where each part was written."""

    def __init__(self, text: str, origin: Origin) -> None:
        self.text = text
        self.origin = origin
        self.position = 0
        self.values = 0
        self.match_space = re.compile(_SPACE).match
        self.match_scalar = re.compile(_SCALAR).match

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        if space := self.match_space(self.text, self.position):
            self.position = space.end()
        return self.text[self.position : self.position + 1]

    def value(self, depth: int = 0) -> Traced:
        first = self.peek()
        self.values += 1
        if depth > limits.NESTING_DEPTH:
            raise self.past_limit(f"values are nested deeper than the limit of {limits.NESTING_DEPTH} levels")
        if self.values > limits.YAML_VALUES:
            raise self.past_limit(f"this file holds more than the limit of {limits.YAML_VALUES:,} values")
        if first == "{":
            return self.mapping(depth)
        if first == "[":
            return self.sequence(depth)
        return self.string() if first == '"' else self.scalar()

    def mapping(self, depth: int) -> Traced:
        start = self.position
        parts: dict[str, Traced] = {}
        key_sources: list[Traced] = []
        repetitions: list[Repetition] = []
        while self.has_member("}", first=not parts):
            if self.peek() != '"':
                raise self.invalid("expected a key in double quotes")
            key = self.string()
            if self.peek() != ":":
                raise self.invalid("expected `:`")
            self.position += 1
            if key.value in parts:
                repetitions.append(Repetition(key.value, key.location, parts[key.value]))
            parts[key.value] = member = self.value(depth + 1)
            member.key_location = key.location
            key_sources += key.sources
        mark_repeats(parts, repetitions)
        node = Traced.mapping(parts, self.origin(start, self.position)[0])
        node.sources = tuple(key_sources)
        return node

    def sequence(self, depth: int) -> Traced:
        start = self.position
        parts: list[Traced] = []
        while self.has_member("]", first=not parts):
            parts.append(self.value(depth + 1))
        return Traced.sequence(parts, self.origin(start, self.position)[0])

    def has_member(self, closer: str, first: bool) -> bool:
        """Steps over the opening bracket, a comma or the closing bracket."""
        if first:
            self.position += 1
        following = self.peek()
        if following == closer:
            self.position += 1
            return False
        if not first:
            if following != ",":
                raise self.invalid(f"expected `,` or `{closer}`")
            self.position += 1
        return True

    def string(self) -> Traced:
        start = self.position
        try:
            value, self.position = _DECODER.raw_decode(self.text, start)
        except json.JSONDecodeError as failure:
            self.position = failure.pos
            raise self.invalid(failure.msg.lower().removesuffix(" at").removesuffix(" starting")) from None
        place, sources = self.origin(start, self.position)
        return Traced(value if value.isascii() else _whole_characters(value), place, sources=sources)

    def scalar(self) -> Traced:
        match = self.match_scalar(self.text, self.position)
        if match is None:
            raise self.invalid("expected a value")
        spelling = match[0]
        value: Any
        if spelling in _WORDS:
            value = _WORDS[spelling]
        elif len(spelling) <= 20 and spelling.lstrip("-").isdigit() and -(2**63) <= int(spelling) < 2**63:
            value = int(spelling)
        elif math.isfinite(float(spelling)):
            value = _float_number(spelling)
        else:
            raise self.refuse("this number is too large for a 64-bit float")
        self.position = match.end()
        place, sources = self.origin(*match.span())
        return Traced(value, place, sources=sources, spelling=spelling)

    def refuse(self, message: str) -> ApplierError:
        return ApplierError(unreadable("bad-template", message, self.origin(self.position, self.position)[0]))

    def past_limit(self, message: str) -> ApplierError:
        place = self.origin(self.position, self.position)[0]
        return ApplierError(limits.refusal_to_read("bad-template", message, place))

    def invalid(self, problem: str) -> NotJson:
        return NotJson(self.refuse(f"invalid JSON: {problem}").finding)


def escape_as_go(text: str) -> str:
    """Go's JSON writer escapes what would be unsafe in HTML."""
    for character in "<>&\u2028\u2029":
        if character in text:
            text = text.replace(character, f"\\u{ord(character):04x}")
    return text
