"""One YAML scalar as it is typed, and the same kind of quotes round another text."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

import yaml

_ANCHOR = re.compile(r"&[^\s,\[\]{}]+\s+")


class Scalar(NamedTuple):
    anchor: str  # with the space after it
    typed: str
    style: str  # a quote, `|`, `>`, or nothing
    value: str

    def with_value(self, value: str) -> str:
        """For a scalar that is not a block. It gets quotes only if it needs them."""
        if self.style == "'" and "\n" not in value:
            return self.anchor + "'" + value.replace("'", "''") + "'"
        stays_plain = not self.style and (plain := read_scalar(value)) and (plain.style, plain.value) == ("", value)
        return self.anchor + (value if stays_plain else double_quoted(value))

    def escaped(self, text: str) -> str:
        """As it has to be typed inside this scalar."""
        return {"'": text.replace("'", "''"), '"': double_quoted(text)[1:-1]}.get(self.style, text)


def read_scalar(typed: str) -> Scalar | None:
    """None for anything but one scalar without a tag."""
    anchor = match[0] if (match := _ANCHOR.match(typed)) else ""
    try:
        events = list(yaml.parse(typed.encode(errors="replace"), yaml.CBaseLoader))
    except yaml.YAMLError:
        return None
    found = events[2] if len(events) == 5 else None
    if not isinstance(found, yaml.ScalarEvent) or found.tag:
        return None
    return Scalar(anchor, typed[len(anchor) :], found.style or "", found.value)


def double_quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
