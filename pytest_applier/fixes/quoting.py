"""Fixes that keep a value as it was typed: quotes and escapes, in YAML, hosts files and parameter files."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pytest_applier.fixes.fix import Fix, Spot
from pytest_applier.fixes.scalars import read_scalar

_QUOTE = "put the value in quotes"
# What YAML or Python may read as a number, a boolean, a null or a date.
_SIMPLE = re.compile(r"[\w.:+~ -]+")


def in_yaml(spot: Spot) -> Iterator[Fix]:
    scalar = read_scalar(spot.typed) if spot.is_exact else None
    if scalar and not scalar.style and _SIMPLE.fullmatch(scalar.typed) and not _is_switched_off(spot):
        is_key = spot.after.lstrip().startswith(":")
        yield spot.rewritten(f'{scalar.anchor}"{scalar.typed}"', _QUOTE, scalar.typed, reshapes=is_key)


def _is_switched_off(spot: Spot) -> bool:
    """A variable of `"false"` counts as true, in conditions that the run may not reach. A capital is not worth that."""
    finding = spot.finding
    name = finding.trail[0].variable if finding.trail else ""
    is_variable = bool(name) and re.search(rf"\b{re.escape(name)}\b", spot.before) is not None
    return is_variable and finding.severity == "warning" and spot.typed.lower() == "false"


def in_lower_case(spot: Spot) -> Iterator[Fix]:
    scalar = read_scalar(spot.typed) if spot.is_exact else None
    word = scalar.value.lower() if scalar else ""
    word = {"yes": "true", "on": "true", "no": "false", "off": "false"}.get(word, word)
    if scalar and word in ("true", "false"):
        yield spot.rewritten(f'{scalar.anchor}"{word}"', "write the boolean as text, in lower case", word)


def in_ini_section(spot: Spot) -> Iterator[Fix]:
    if spot.is_exact and _SIMPLE.fullmatch(spot.typed):
        yield spot.rewritten(f'"{spot.typed}"', _QUOTE, spot.typed)


def on_host_line(spot: Spot) -> Iterator[Fix]:
    value = _without_quotes(spot.typed)
    if spot.is_exact and _SIMPLE.fullmatch(value):
        outer, inner = "'\"" if spot.typed.startswith("'") else "\"'"
        yield spot.rewritten(f"{outer}{inner}{value}{inner}{outer}", "put the value in both kinds of quotes", value)


def past_hash(spot: Spot) -> Iterator[Fix]:
    rest = re.match(r"#\S+", spot.after)
    if rest and not re.search(r"""['"\\]""", value := spot.typed + rest[0]):
        yield spot.fix([spot.edit(0, len(value), f'"{value}"')], _QUOTE, value)


def in_parameter_file(spot: Spot) -> Iterator[Fix]:
    value = _without_quotes(spot.typed)
    if value == spot.typed or "\\" not in value:
        yield spot.rewritten(spot.wanted + value.replace("\\", "\\\\") + spot.wanted, _QUOTE, value)


def double_backslashes(spot: Spot) -> Iterator[Fix]:
    # With both kinds, it is not plain whether `\n` is a line break or belongs to a path or a pattern.
    if not re.search(r"""\\[nr\\"']""", spot.typed[:-1]):
        yield spot.rewritten(spot.typed.replace("\\", "\\\\"), "double each backslash", spot.typed[1:-1])


def escape_apostrophes(spot: Spot) -> Iterator[Fix]:
    scalar = read_scalar(spot.typed) if spot.is_exact else None
    if scalar is None or scalar.style in ("|", ">") or "\n" in scalar.typed or re.search(r"\{[{%]", scalar.value):
        return
    # Apostrophes round the whole value, or beside an escape, were meant for the shell.
    if (
        "'" in scalar.value
        and _without_quotes(scalar.value) == scalar.value
        and not re.search(r"\\'|'\"'", scalar.value)
    ):
        escaped = scalar.with_value(scalar.value.replace("'", "'\\''"))
        yield spot.rewritten(escaped, "escape each apostrophe for the role's shell", scalar.value)


def round_rendered_value(spot: Spot) -> Iterator[Fix]:
    literal = re.sub(r"\{\{.*?\}\}", "", spot.typed)
    if spot.is_exact and "{{" in spot.typed and not re.search(r"""["\\\n]|\{[%#]""", literal):
        yield spot.rewritten(f'"{spot.typed}"', _QUOTE)


def unquote(spot: Spot) -> Iterator[Fix]:
    scalar = read_scalar(spot.typed)
    anchor = scalar.anchor if scalar else ""
    typed = spot.typed[len(anchor) :]
    value = _without_quotes(typed)
    if spot.is_exact and value != typed and "\n" not in value:
        yield spot.rewritten(anchor + value, "remove the quotes", "" if "{{" in value else value)


def _without_quotes(typed: str) -> str:
    return typed[1:-1] if len(typed) > 1 and typed[0] == typed[-1] and typed[0] in "\"'" else typed
