"""A task's arguments written as one text: `name=value` pairs, and whatever else is left."""

from __future__ import annotations

import codecs
import re
from functools import lru_cache

_BRACKETS = {"{{": "}}", "{%": "%}", "{#": "#}"}
_ESCAPE = r"""\\(?:U[0-9a-fA-F]{8}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|N\{[^}]{1,100}\}|[\\'"abfnrtv])"""


class LeftOpen(ValueError):
    def __init__(self, closer: str) -> None:
        super().__init__("a Jinja bracket" if closer in _BRACKETS.values() else f"the quote `{closer}`")
        self.closer = closer


@lru_cache(maxsize=256)  # an alias can repeat a long text many times
def read_free_form(text: str, only: tuple[str, ...] | None = None) -> tuple[dict[str, str], str]:
    """The pairs (just those named in `only`, if given) and the rest. Raises LeftOpen."""
    pairs = {}
    rest = []
    for gap, word in split_arguments(text):
        pair = as_pair(word)
        if pair and (only is None or pair[0] in only):
            pairs[pair[0]] = pair[1]
        elif not pair and "=" in (decoded := _decoded(word)):
            rest.append(gap + decoded.replace("\\=", "="))
        else:
            rest.append(gap + word)
    return pairs, "".join(rest).lstrip(" \n")


def as_pair(word: str) -> tuple[str, str] | None:
    decoded = _decoded(word)
    sign = re.search(r"(?<=[^\\])=", decoded)
    return (decoded[: sign.start()].strip(), _unquoted(decoded[sign.end() :].strip())) if sign else None


def split_arguments(text: str) -> list[tuple[str, str]]:
    """Each word, with the space before it. Quotes and Jinja's brackets hold a word together."""
    words = []
    depths = dict.fromkeys(_BRACKETS.values(), 0)
    quote = ""
    gap_start = start = 0
    for mark in re.finditer(r"""[ \n]+|(?<!\\)['"]|\{[{%#]|[}%#]\}|\Z""", text):
        token = mark[0]
        if token in ("'", '"'):
            quote = "" if quote == token else quote or token
        elif token in _BRACKETS:
            depths[_BRACKETS[token]] += 1
        elif token in depths:
            depths[token] = max(0, depths[token] - 1)
        elif not quote and not any(depths.values()):
            word = text[start : mark.start()]
            if word == "\\":  # continues the line
                gap_start = mark.end()
                words.append((" ", ""))
            elif word:
                words.append((text[gap_start:start], word))
                gap_start = mark.start()
            start = mark.end()
    if quote or any(depths.values()):
        raise LeftOpen(quote or next(closer for closer, depth in depths.items() if depth))
    return words


def _decoded(word: str) -> str:
    return re.sub(_ESCAPE, _decode, word) if "\\" in word else word


def _decode(escape: re.Match[str]) -> str:
    try:
        return codecs.decode(escape[0], "unicode-escape")
    except UnicodeError:
        return escape[0]


def _unquoted(text: str) -> str:
    quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" and text[-2] != "\\"
    return text[1:-1] if quoted else text
