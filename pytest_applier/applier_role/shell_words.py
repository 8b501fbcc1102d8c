"""How `/bin/sh` cuts a command line into arguments. Nothing is run or expanded."""

from __future__ import annotations

import os
import re

from pytest_applier.project import Project
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import ApplierError, error
from pytest_applier.values.traced import Traced

_TOKEN = r"""(?sx)
    (?P<space>[ \t]+)
  | '(?P<single>[^']*)'
  | (?P<double>")
  | \\(?P<escaped>.)
  | (?P<expansion>`[^`]*`|\$\([^()]*\)|\$\{[^{}]*\}|\$[\w@*\#?$!-])
  | (?P<plain>[^ \t\n'"\\`$;&|<>()]+|\$)
  | (?P<other>.)
"""
_IN_DOUBLE_QUOTES = r"""(?sx)
    (?P<double>")
  | \\(?P<escaped>[$`"\\\n])
  | (?P<expansion>`[^`]*`|\$\([^()]*\)|\$\{[^{}]*\}|\$[\w@*\#?$!-])
  | (?P<plain>[^"\\`$]+|[$\\])
  | (?P<other>.)
"""
_QUOTES = {"'": "an apostrophe", '"': "a double quote", "`": "a back quote"}


class Word(NamedTuple):
    text: str
    start: int
    end: int
    # Whether it holds a variable or a command, so that only the real shell knows its text.
    expands: bool


class ShellError(Exception):
    """The line is not one simple command."""

    def __init__(self, sign: str, position: int) -> None:
        """`sign` is the character at fault."""
        self.problem = _problem(sign)
        super().__init__(self.problem)
        self.position = position
        self.is_unclosed_quote = sign in _QUOTES


def split_words(line: str) -> list[Word]:
    outside, inside = re.compile(_TOKEN).match, re.compile(_IN_DOUBLE_QUOTES).match
    words: list[Word] = []
    pieces: list[str] = []
    start = position = 0
    expands = False
    opened_at: int | None = None
    line += " "
    while token := (outside if opened_at is None else inside)(line, position):
        kind = token.lastgroup or ""
        if kind == "other" or (not pieces and token[0].startswith("#")):
            raise ShellError(token[0][0], position)
        if kind == "space":
            if pieces:
                words.append(Word("".join(pieces), start, position, expands))
            pieces, expands, start = [], False, token.end()
        elif kind == "double":
            opened_at = position if opened_at is None else None
            pieces.append("")
        elif token[0] != "\\\n":
            pieces.append(token[kind])
            expands |= kind == "expansion"
        position = token.end()
    if opened_at is not None:
        raise ShellError('"', opened_at)
    if pieces:
        raise ShellError("\\", len(line) - 2)
    return words


def _problem(character: str) -> str:
    if character in _QUOTES:
        return f"{_QUOTES[character]} opens a quotation that nothing closes"
    if character == "\\":
        return "a `\\` joins it to the next argument"
    name = "a line break" if character == "\n" else f"`{character}`"
    return f"{name} stands outside quotes, where the shell acts on it"


def unquoted_path(where: Traced, project: Project, workdir: str) -> str:
    """The one argument that `where` must be. A space that comes from where the project lies is not held against it."""
    text: str = where.value.strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        return text[1:-1]
    own = project.show(text) if os.path.isabs(text) else text
    for folder in (*project.roots, workdir):
        if text.startswith(folder) and len(text) - len(folder) < len(own):
            own = text[len(folder) :]
    if len(own.split()) > 1:
        message = f"the role does not quote `{project.show(text)}`, so it arrives as two arguments"
        raise ApplierError(error("bad-source", message, where.location, "rename it without the space"))
    return text
