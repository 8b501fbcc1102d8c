"""Fixes that keep a value as it was typed: quotes and escapes, in YAML, hosts files and parameter files."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pytest_applier.fixes.fix import Fix, Site
from pytest_applier.fixes.scalars import read_scalar

_QUOTE = "put the value in quotes"
# What YAML or Python may read as a number, a boolean, a null or a date.
_SIMPLE = re.compile(r"[\w.:+~ -]+")


def in_yaml(site: Site) -> Iterator[Fix]:
    scalar = read_scalar(site.typed) if site.is_exact else None
    if scalar and not scalar.style and _SIMPLE.fullmatch(scalar.typed) and not _is_switched_off(site):
        is_key = site.after.lstrip().startswith(":")
        yield site.rewritten(f'{scalar.anchor}"{scalar.typed}"', _QUOTE, scalar.typed, reshapes=is_key)


def _is_switched_off(site: Site) -> bool:
    """A variable of `"false"` counts as true, in conditions that the run may not reach. A capital is not worth that."""
    finding = site.finding
    name = finding.trail[0].variable if finding.trail else ""
    is_variable = bool(name) and re.search(rf"\b{re.escape(name)}\b", site.before) is not None
    return is_variable and finding.severity == "warning" and site.typed.lower() == "false"


def in_lower_case(site: Site) -> Iterator[Fix]:
    scalar = read_scalar(site.typed) if site.is_exact else None
    word = scalar.value.lower() if scalar else ""
    word = {"yes": "true", "on": "true", "no": "false", "off": "false"}.get(word, word)
    if scalar and word in ("true", "false"):
        yield site.rewritten(f'{scalar.anchor}"{word}"', "write the boolean as text, in lower case", word)


def in_ini_section(site: Site) -> Iterator[Fix]:
    if site.is_exact and _SIMPLE.fullmatch(site.typed):
        yield site.rewritten(f'"{site.typed}"', _QUOTE, site.typed)


def on_host_line(site: Site) -> Iterator[Fix]:
    value = _without_quotes(site.typed)
    if site.is_exact and _SIMPLE.fullmatch(value):
        outer, inner = "'\"" if site.typed.startswith("'") else "\"'"
        yield site.rewritten(f"{outer}{inner}{value}{inner}{outer}", "put the value in both kinds of quotes", value)


def past_hash(site: Site) -> Iterator[Fix]:
    rest = re.match(r"#\S+", site.after)
    if rest and not re.search(r"""['"\\]""", value := site.typed + rest[0]):
        yield site.fix([site.edit(0, len(value), f'"{value}"')], _QUOTE, value)


def in_parameter_file(site: Site) -> Iterator[Fix]:
    value = _without_quotes(site.typed)
    if value == site.typed or "\\" not in value:
        yield site.rewritten(site.wanted + value.replace("\\", "\\\\") + site.wanted, _QUOTE, value)


def double_backslashes(site: Site) -> Iterator[Fix]:
    # With both kinds, it is not plain whether `\n` is a line break or belongs to a path or a pattern.
    if not re.search(r"""\\[nr\\"']""", site.typed[:-1]):
        yield site.rewritten(site.typed.replace("\\", "\\\\"), "double each backslash", site.typed[1:-1])


def escape_apostrophes(site: Site) -> Iterator[Fix]:
    scalar = read_scalar(site.typed) if site.is_exact else None
    if scalar is None or scalar.style in ("|", ">") or "\n" in scalar.typed or re.search(r"\{[{%]", scalar.value):
        return
    # Apostrophes round the whole value, or beside an escape, were meant for the shell.
    if (
        "'" in scalar.value
        and _without_quotes(scalar.value) == scalar.value
        and not re.search(r"\\'|'\"'", scalar.value)
    ):
        escaped = scalar.with_value(scalar.value.replace("'", "'\\''"))
        yield site.rewritten(escaped, "escape each apostrophe for the role's shell", scalar.value)


def round_rendered_value(site: Site) -> Iterator[Fix]:
    literal = re.sub(r"\{\{.*?\}\}", "", site.typed)
    if site.is_exact and "{{" in site.typed and not re.search(r"""["\\\n]|\{[%#]""", literal):
        yield site.rewritten(f'"{site.typed}"', _QUOTE)


def unquote(site: Site) -> Iterator[Fix]:
    scalar = read_scalar(site.typed)
    anchor = scalar.anchor if scalar else ""
    typed = site.typed[len(anchor) :]
    value = _without_quotes(typed)
    if site.is_exact and value != typed and "\n" not in value:
        yield site.rewritten(anchor + value, "remove the quotes", "" if "{{" in value else value)


def _without_quotes(typed: str) -> str:
    return typed[1:-1] if len(typed) > 1 and typed[0] == typed[-1] and typed[0] in "\"'" else typed
