"""Parsing a dialect of Go's templates: text, fields, `var`, literals, pipelines, comments and trim marks."""

from __future__ import annotations

import codecs
import re
from typing import Any

from pytest_applier import limits
from pytest_applier.records import NamedTuple
from pytest_applier.render.spans import own_origin
from pytest_applier.values.findings import ApplierError, Location, error, unreadable, unverified

_SPACE = " \t\r\n"
_TOKEN = r"""(?x)
    (?P<close>[ \t\r\n]+-\}\}|[ \t\r\n]*\}\})
  | (?P<space>[ \t\r\n]+)
  | (?P<string>"(?:[^"\\\n]|\\.)*"|`[^`]*`)
  | (?P<character>'(?:[^'\\\n]|\\.)*')
  | (?P<number>[-+]?\.?[0-9](?:[eEpP][-+]|[\w.])*)
  | (?P<field>(?:\.\w+)+|\.)
  | (?P<variable>\$\w*)
  | (?P<name>\w+)
  | (?P<mark>[|()])
"""
_ESCAPE = r"""\\(?:[abfnrtv\\]|[0-3][0-7]{2}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})"""
_KEYWORDS = ("block", "break", "continue", "define", "else", "end", "if", "range", "template", "with")


class Literal(NamedTuple):
    value: Any


class Field(NamedTuple):
    names: tuple[str, ...]
    # What it is a field of, if not the context.
    owner: Pipeline | None = None


class Var(NamedTuple):
    """The function `var`."""


class Pipeline(NamedTuple):
    commands: list[list[Literal | Field | Var | Pipeline]]
    location: Location


def parse(text: str, file: str) -> list[str | Pipeline]:
    """Raises `bad-template` where Go would refuse the text, and `not-verified` for what lies outside the dialect."""
    return _Parser(text, file).pieces()


class _Parser:
    def __init__(self, text: str, file: str) -> None:
        self.text = text
        self.origin = own_origin(text, file)
        self.match_token = re.compile(_TOKEN).match
        self.position = 0
        self.opened_at = 0

    def pieces(self) -> list[str | Pipeline]:
        pieces: list[str | Pipeline] = []
        opening = re.compile(r"\{\{(-[ \t\r\n])?")
        trim = False
        while True:
            found = opening.search(self.text, self.position)
            literal = self.text[self.position : found.start() if found else None]
            literal = literal.lstrip(_SPACE) if trim else literal
            pieces.append(literal.rstrip(_SPACE) if found and found[1] else literal)
            if found is None:
                return pieces
            self.opened_at, self.position = found.span()
            if self.text.startswith("/*", self.position):
                self.comment()
            else:
                pieces.append(self.pipeline(0))
            trim = self.text.endswith("-}}", 0, self.position)

    def comment(self) -> None:
        end = self.text.find("*/", self.position + 2)
        close = re.compile(r"([ \t\r\n]-)?\}\}").match(self.text, end + 2) if end >= 0 else None
        if close is None:
            raise self.invalid("a comment must end with `*/}}` or `*/ -}}`")
        self.position = close.end()

    def pipeline(self, depth: int) -> Pipeline:
        if depth > limits.NESTING_DEPTH:
            raise self.invalid(f"parentheses are nested deeper than the limit of {limits.NESTING_DEPTH} levels")
        commands: list[list[Literal | Field | Var | Pipeline]] = [[]]
        separated = True
        while (token := self.token()).lastgroup != "close" and token[0] != ")":
            if token[0] == "|":
                if not commands[-1]:
                    raise self.invalid("nothing stands before `|`")
                commands.append([])
            elif token.lastgroup != "space":
                operand = self.operand(token, depth)
                if not separated:
                    raise self.invalid("operands need a space between them")
                commands[-1].append(operand)
            separated = token.lastgroup == "space" or token[0] == "|"
        if (token[0] == ")") != (depth > 0):
            raise self.invalid("parentheses do not pair up")
        if not commands[0]:
            raise self.invalid("an action is empty")
        return Pipeline([command for command in commands if command], self.place())

    def token(self) -> re.Match[str]:
        token = self.match_token(self.text, self.position)
        if token is None:
            following = self.text[self.position : self.position + 1]
            raise self.invalid(f"unexpected `{following}`" if following else "`{{` is not closed")
        self.position = token.end()
        return token

    def operand(self, token: re.Match[str], depth: int) -> Literal | Field | Var | Pipeline:
        kind, text = token.lastgroup, token[0]
        if text == "(":
            inner = self.pipeline(depth + 1)
            if self.text.startswith(".", self.position):
                return Field(self.field_names(self.token()[0]), inner)
            return inner
        if kind == "field":
            return Field(() if text == "." else self.field_names(text))
        if kind == "string":
            return Literal(text[1:-1].replace("\r", "") if text[0] == "`" else self.unescaped(text))
        if kind == "character":
            if len(character := self.unescaped(text)) != 1:
                raise self.invalid("single quotes hold one character; text takes double quotes")
            return Literal(ord(character))
        if kind == "number":
            return Literal(self.number(text))
        if text in ("true", "false", "nil"):
            return Literal({"true": True, "false": False}.get(text))
        if text == "var":
            return Var()
        if self.opened_at and self.text.startswith(f"${{{{{text}}}}}", self.opened_at - 1):
            message = f"`${{{{{text}}}}}` is meant for `oc process`, but a Go template takes `{text}` for a function"
            raise ApplierError(error("layer-collision", message, self.place(), f'write `{{{{ "${{{{{text}}}}}" }}}}`'))
        raise self.unsupported(
            "variable" if kind == "variable" else "action" if text in _KEYWORDS else "function", text
        )

    def field_names(self, text: str) -> tuple[str, ...]:
        names = tuple(text.split(".")[1:])
        if not all(name.isidentifier() for name in names):
            raise self.invalid("a field's name starts with a letter or `_`")
        return names

    def unescaped(self, quoted: str) -> str:
        data = bytearray()
        for piece in re.findall(rf"{_ESCAPE}|\\.|[^\\]+", quoted[1:-1]):
            if piece[0] != "\\" or piece == f"\\{quoted[0]}":
                data += piece.removeprefix("\\").encode(errors="replace")
            elif re.fullmatch(_ESCAPE, piece):
                try:
                    data += codecs.decode(piece, "unicode_escape").encode("utf-8" if piece[1] in "uU" else "latin-1")
                except UnicodeError:
                    raise self.invalid(f"`{piece}` is no character") from None
            else:
                raise self.invalid(f"`{piece}` is not an escape")
        return data.decode(errors="replace")

    def number(self, text: str) -> int | float:
        if re.fullmatch(r"[-+]?(0[xX][0-9a-fA-F]+|0[bB][01]+|0[oO]?[0-7]+|0|[1-9][0-9]{0,18})", text):
            number = int(text, 8 if re.match("[-+]?0[0-7]", text) else 0)
            if -(2**63) <= number < 2**63:
                return number
        elif re.fullmatch(r"[-+]?([0-9]*\.[0-9]*|[0-9]+(?=[eE]))([eE][-+]?[0-9]{1,2})?", text):
            return float(text)
        raise self.unsupported("number", text)

    def place(self) -> Location:
        return self.origin(self.opened_at, self.position)[0]

    def invalid(self, problem: str) -> ApplierError:
        return ApplierError(unreadable("bad-template", f"invalid Go template: {problem}", self.place()))

    def unsupported(self, what: str, text: str) -> ApplierError:
        help = "the Go layers cover text, fields, `var`, literals, pipelines, comments and trim marks"
        return ApplierError(unverified(f"the Go template {what} `{text}` is unsupported", self.place(), help))
