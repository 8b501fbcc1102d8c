"""One word of a script: its quoting, and the variables and commands that stand in it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from pytest_applier.records import NamedTuple

_DEEPEST = 30
_BARE = re.compile(r"""[^ \t\n'"\\`$;&|<>()]+""")
_SINGLE_QUOTED = re.compile(r"'([^']*)'")
_IN_DOUBLE_QUOTES = re.compile(r'[^"\\`$]+|\\[^$`"\\\n]')
_IN_DOCUMENT = re.compile(r"[^\\`$]+|\\[^$`\\\n]")
_ESCAPED = re.compile(r"\\(.?)", re.DOTALL)
_VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*|[\d?@*#$!-])|\{([A-Za-z_]\w*)(?::?-([^{}$`'\"\\]*))?\})")
_BACK_QUOTED = re.compile(r"`((?:[^`\\]|\\.)*)`", re.DOTALL)
_NOT_MODELLED = re.compile(r"\$\(\((?:[^()]|\([^()]*\))*\)\)|\$\{(?:[^{}]|\{[^{}]*\})*\}")
_ANSI_QUOTED = re.compile(r"\$'(?:[^'\\]|\\.)*'")


class Part(NamedTuple):
    kind: Literal["text", "variable", "output", "output-as-file", "not-modelled"]
    text: str
    quoted: bool = False
    # The script whose output it is, or what a variable that is not set gives.
    inner: Any = None


Word = tuple[Part, ...]


class Unreadable(Exception):
    """The script is not valid, or uses syntax that is not modelled."""


class WordReader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self._depth = 0

    def inner_script(self, text: str | None = None) -> Any:
        """Reads up to the `)` that ends it, or else the text given."""
        raise NotImplementedError

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise Unreadable(f"it is nested deeper than the limit of {_DEEPEST} levels")
        yield
        self._depth -= 1

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.position)
        if found:
            self.position = found.end()
        return found

    def take(self, text: str) -> bool:
        found = self.text.startswith(text, self.position)
        self.position += len(text) if found else 0
        return found

    @staticmethod
    def literal(text: str) -> Word:
        return (Part("text", text, quoted=True),)

    def word(self) -> Word:
        """Empty where no word starts."""
        if self.take("<("):
            return (Part("output-as-file", "<(…)", inner=self.inner_script()),)
        parts: list[Part] = []
        while True:
            if found := self.match(_BARE):
                parts.append(Part("text", found[0]))
            elif found := self.match(_SINGLE_QUOTED):
                parts += self.literal(found[1])
            elif self.take('"'):
                parts += self.literal("") + self._quoted_parts(_IN_DOUBLE_QUOTES)
                if not self.take('"'):
                    raise Unreadable("a double quote is left open")
            elif self.take("'"):
                raise Unreadable("an apostrophe is left open")
            elif found := self.match(_ANSI_QUOTED):
                parts.append(Part("not-modelled", found[0], quoted=True))
            elif not self.take("\\\n"):
                if (part := self._special(quoted=False)) is None:
                    return tuple(parts)
                parts.append(part)

    def here_document(self, delimiter: Word, strips_tabs: bool) -> Word:
        """A body that is never ended runs to the end of the script, as in the real shells."""
        name = re.escape("".join(part.text for part in delimiter))
        end = re.compile(rf"^\t*{name}$\n?" if strips_tabs else rf"^{name}$\n?", re.MULTILINE)
        found = end.search(self.text, self.position)
        body = self.text[self.position : found.start() if found else None]
        self.position = found.end() if found else len(self.text)
        if strips_tabs:
            body = re.sub(r"(?m)^\t+", "", body)
        if any(part.quoted for part in delimiter):
            return self.literal(body)
        reader = type(self)(body)
        reader._depth = self._depth
        return self.literal("") + reader._quoted_parts(_IN_DOCUMENT)

    def _quoted_parts(self, plain: re.Pattern[str]) -> Word:
        parts: list[Part] = []
        while True:
            if found := self.match(plain):
                parts += self.literal(found[0])
            elif not self.take("\\\n"):
                if (part := self._special(quoted=True)) is None:
                    return tuple(parts)
                parts.append(part)

    def _special(self, quoted: bool) -> Part | None:
        if found := self.match(_ESCAPED):
            return Part("text", found[1] or "\\", quoted=True)
        if found := self.match(_VARIABLE):
            return Part("variable", found[1] or found[2], quoted, found[3])
        if found := self.match(_NOT_MODELLED):
            return Part("not-modelled", found[0], quoted)
        if self.take("$("):
            return Part("output", "$(…)", quoted, self.inner_script())
        if found := self.match(_BACK_QUOTED):
            return Part("output", "`…`", quoted, self.inner_script(re.sub(r"\\([$`\\])", r"\1", found[1])))
        if self.take("`"):
            raise Unreadable("a back quote is left open")
        return Part("text", "$", quoted) if self.take("$") else None
