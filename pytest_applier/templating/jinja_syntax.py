"""Jinja's own lexer and parser, made to keep character positions. Nothing is ever compiled."""

from __future__ import annotations

import ast
import warnings
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.lexer import TokenStream
from jinja2.parser import Parser

from pytest_applier import limits
from pytest_applier.templating.syntax import BadSyntax, Node, Span, TooMuchSyntax

_HEADER = "#jinja2:"
_DELIMITERS = {f"{tag}_{end}_string" for tag in ("block", "variable", "comment") for end in ("start", "end")}
_SWITCHES = {"trim_blocks", "lstrip_blocks", "keep_trailing_newline"}
_TEXT_SETTINGS = {*_DELIMITERS, "line_statement_prefix", "line_comment_prefix", "newline_sequence"}
# Parsing is counted only afterwards, so its input is bounded.
_TOKENS = 150_000


def parse_with_jinja(text: str, literal_backslashes: bool) -> tuple[list[Node], str, int]:
    """The statements of `text`, the line end that they write, and the number of tokens."""
    environment, start = _environment_for(text)
    reader = _Reader(text, start, literal_backslashes)
    parser = Parser(environment, "")
    try:
        # Each token's line number is replaced by its offset, which the parser then copies into nodes and errors.
        read = list(reader.tokens(environment))
        tokens = environment.lexer.wrap(iter(read))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # Python's, about a user's '\d'
            parser.stream = TokenStream(tokens, None, None)
            body = parser.subparse()
        return [reader.convert(node, 0) for node in body], environment.newline_sequence, len(read)
    except TemplateSyntaxError as failure:
        raise BadSyntax(failure.message or "invalid syntax", text, reader.span_at(failure.lineno)) from None
    except RecursionError:
        raise reader.too_deep(parser.stream.current.lineno) from None
    except (ValueError, SyntaxError):
        raise BadSyntax("a number cannot be read", text, reader.span_at(parser.stream.current.lineno)) from None


@lru_cache(maxsize=32)
def _environment(settings: tuple[tuple[str, Any], ...]) -> Environment:
    chosen: dict[str, Any] = {"trim_blocks": True, **dict(settings)}
    return Environment(**chosen)


def _environment_for(text: str) -> tuple[Environment, int]:
    if not text.startswith(_HEADER):
        return _environment(()), 0
    header = text.partition("\n")[0]
    try:
        pairs = [pair.split(":", 1) for pair in header.removeprefix(_HEADER).split(",")]
        given = {key.strip(): ast.literal_eval(value.strip()) for key, value in pairs}
        settings: dict[str, Any] = {key: bool(given[key]) for key in _SWITCHES & given.keys()}
        settings.update({key: given[key] + "" for key in _TEXT_SETTINGS & given.keys()})
        if not all(settings[key] for key in _DELIMITERS & settings.keys()):
            raise ValueError
        return _environment(tuple(sorted(settings.items()))), len(header) + 1
    except (ValueError, SyntaxError, TypeError, AssertionError, RecursionError, MemoryError):
        raise BadSyntax("the `#jinja2:` header needs `setting: value` pairs", text, (0, len(header))) from None


class _Reader:
    def __init__(self, text: str, start: int, literal_backslashes: bool) -> None:
        self.text = text
        self.position = start
        self.literal_backslashes = literal_backslashes
        self.starts = [0]
        self.ends = [0]

    def tokens(self, environment: Environment) -> Iterator[tuple[int, str, str]]:
        printing = False
        try:
            for count, (_, kind, value) in enumerate(environment.lexer.tokeniter(self.text[self.position :], None)):
                start = max(self.text.find(value, self.position), self.position)
                self.position = start + len(value)
                if count > _TOKENS:
                    raise TooMuchSyntax(f"it is longer than the limit of {_TOKENS:,} tokens", self.text, (start, start))
                if kind == "data" or kind.endswith("_begin"):
                    printing = kind == "variable_begin"
                    self.starts.append(start)
                    self.ends.append(start)
                self.ends[-1] = start + len(value.rstrip()) if kind.endswith("_end") else self.position
                escaped = kind == "string" and printing and self.literal_backslashes
                yield start, kind, value.replace("\\", "\\\\") if escaped else value
        except TemplateSyntaxError as failure:
            failure.lineno = self.position
            raise

    def span_at(self, offset: int) -> Span:
        index = bisect_right(self.starts, offset) - 1
        return self.starts[index], self.ends[index]

    def too_deep(self, offset: int) -> BadSyntax:
        problem = f"it is nested deeper than the limit of {limits.NESTING_DEPTH} levels"
        return TooMuchSyntax(problem, self.text, self.span_at(offset))

    def convert(self, value: Any, depth: int) -> Any:
        if isinstance(value, list):
            return [self.convert(member, depth) for member in value]
        if not isinstance(value, nodes.Node):
            return value
        if depth > limits.NESTING_DEPTH:
            raise self.too_deep(value.lineno)
        fields = {name: self.convert(field, depth + 1) for name, field in value.iter_fields()}
        return Node(type(value).__name__, self.span_at(value.lineno or 0), **fields)
