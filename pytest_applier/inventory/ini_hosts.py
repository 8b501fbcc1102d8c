"""A hosts file in Ansible's INI format."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from typing import Any

from pytest_applier import limits
from pytest_applier.inventory.host_names import expand_hosts
from pytest_applier.inventory.hosts import HostList
from pytest_applier.values.findings import ApplierError, Finding, Location, error, unverified, warning
from pytest_applier.values.quoting import IniScalar, Quoting
from pytest_applier.values.remedies import Remedy
from pytest_applier.values.repeats import after
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import unknown

_SECTION = re.compile(r"\[([^:\]\s]+)(?::(\w+))?\]\s*(?:#.*)?")
# One piece of a host's line, which is split as a shell would split it.
_PIECE = re.compile(r"""[^ \t'"\\#]+|'[^']*'|"[^"\\]*(?:\\.[^"\\]*)*"|\\.|[ \t]+|.""")
_LONGEST_LITERAL = 100_000
_MOST_VALUES = 200_000


def read_ini(text: str, file: str, hosts: HostList) -> None:
    """Adds to `hosts` line by line, so that, as in Ansible, what comes before a fault stays."""
    if text.count("=") + text.count(",") > _MOST_VALUES:
        raise ApplierError(
            limits.refusal(f"this file holds more than the limit of {_MOST_VALUES:,} values", Location(file))
        )
    group, kind = "ungrouped", "hosts"
    undeclared: dict[str, Location] = {}
    typed_for: dict[tuple[str, str], Traced] = {}
    for number, whole_line in enumerate(text.splitlines(), 1):
        line = whole_line.strip()
        if not line or line[0] in "#;":
            continue
        place = _span(Location(file, number, 1), len(whole_line) - len(whole_line.lstrip()), len(line))
        if section := _section(line, place):
            group, kind = section
            if kind != "vars":
                undeclared.pop(group, None)
            elif group not in hosts.groups:
                undeclared[group] = place
            hosts.add_group(group, place)
        elif kind == "hosts":
            _read_host(line, place, group, hosts)
        elif kind == "vars":
            name, value = _group_variable(line, place)
            typed_for[group, name] = value = after(typed_for.get((group, name)), name, value)
            hosts.groups[group].set_variable(name, value)
        else:
            child = _child(line, place)
            if child not in hosts.groups:
                undeclared[child] = place
            hosts.add_group(child, place)
            hosts.add_child(group, child)
    for name, place in undeclared.items():
        raise _fault(f"no section declares the group `{name}`", place, f"add a line `[{name}]`")


def _fault(message: str, place: Location, help: str = "") -> ApplierError:
    return ApplierError(error("bad-item", message, place, help))


def _span(line: Location, offset: int, length: int) -> Location:
    return Location(line.file, line.line, line.column + offset, line.line, line.column + offset + length)


def _section(line: str, place: Location) -> tuple[str, str] | None:
    if line.startswith("\ufeff["):
        message = "this file starts with a byte order mark, so Ansible does not see its first section"
        raise _fault(message, place, "save it as UTF-8 without a byte order mark")
    match = _SECTION.fullmatch(line)
    if match and match[2] in (None, "hosts", "vars", "children"):
        return match[1], match[2] or "hosts"
    if match or (line[0] == "[" and line[-1] == "]"):
        help = "write `[group]`, `[group:vars]` or `[group:children]`, with no spaces"
        raise _fault("this is not a valid section", place, help)
    return None


def _child(line: str, place: Location) -> str:
    if not (match := re.fullmatch(r"([^:\]\s]+)\s*(?:#.*)?", line)):
        raise _fault("a `:children` section takes one group name on each line", place)
    return match[1]


def _group_variable(line: str, place: Location) -> tuple[str, Traced]:
    name, equals, text = line.partition("=")
    if not equals:
        raise _fault("a `:vars` section takes one `name=value` on each line", place)
    text = text.strip()
    value = _typed(text, _span(place, len(line) - len(text), len(text)), Quoting.INI_SECTION)
    value.key_location = _span(place, 0, len(name.strip()))
    if value.value == text and re.search(r"\s#\s", text):
        message = f"`{name.strip()}` keeps what looks like a comment, since a `:vars` value runs to the end of its line"
        help = "move the comment to a line of its own, or put quotes around the value"
        value.finding = warning("value-changed", message, value.location, help)
    return name.strip(), value


def _read_host(line: str, place: Location, group: str, hosts: HostList) -> None:
    (entry, start, end), *assignments = _words(line, place)
    if not entry.strip() or entry.endswith(":") or entry == "---":
        raise _fault("this is not a host's name", place, "write the whole file as either INI or YAML")
    names, port = expand_hosts(entry, _span(place, start, end - start))
    variables: dict[str, Traced] = {}
    for word, start, end in assignments:
        name, equals, text = word.partition("=")
        if not equals:
            help = "put quotes around a value that holds spaces"
            raise _fault("only `name=value` may follow a host's name", _span(place, start, end - start), help)
        value_place = _span(place, start + len(name) + 1, end - start - len(name) - 1)
        value = _typed(text, value_place, Quoting.INI_HOST_LINE)
        value.key_location = _span(place, start, len(name))
        if line[end : end + 1] == "#":
            value.finding = _cut_short(name, value_place)
        variables[name] = after(variables.get(name), name, value)
    for name in names:
        hosts.add_host(name, group, place, variables, port)


def _cut_short(name: str, place: Location) -> Finding:
    message = f"`{name}` is cut at the `#`, which starts a comment on a host's line"
    return error("value-changed", message, place, "put quotes around the value").mended_by(Remedy.QUOTE_PAST_HASH)


def _words(line: str, place: Location) -> Iterator[tuple[str, int, int]]:
    """Each word without its quotes, with where it starts and ends."""
    pieces: list[str] = []
    start = end = 0
    for match in _PIECE.finditer(line):
        piece = match[0]
        if piece == "#":
            break
        if piece in ("'", '"', "\\"):
            raise _fault(f"this `{piece}` is never closed", _span(place, match.start(), 1))
        if piece[0] in " \t":
            if pieces:
                yield "".join(pieces), start, end
            pieces, start = [], match.end()
            continue
        end = match.end()
        if piece[0] == '"':
            pieces.append(re.sub(r'\\([\\"])', r"\1", piece[1:-1]))
        else:
            pieces.append(piece[1:-1] if piece[0] == "'" else piece.removeprefix("\\"))
    if pieces:
        yield "".join(pieces), start, end


def _typed(text: str, place: Location, quoting: Quoting) -> Traced:
    """What reads as a Python literal is one: `1.10` and `True`, but not `true` or `010`."""
    import ast

    if len(text) > _LONGEST_LITERAL:
        message = f"this value is longer than the limit of {_LONGEST_LITERAL:,} characters"
        raise ApplierError(limits.refusal(message, place, "move it to a file in `group_vars` or `host_vars`"))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            value = ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError, OverflowError):
        return Traced(text, place)
    if value is None or isinstance(value, int | float):
        scalar = IniScalar(value, place, spelling=text)
        scalar.quoting = quoting
        return scalar
    return _literal(value, place, 0)


def _literal(value: Any, place: Location, depth: int) -> Traced:
    if depth > limits.NESTING_DEPTH:
        message = f"values are nested deeper than the limit of {limits.NESTING_DEPTH} levels"
        raise ApplierError(limits.refusal(message, place))
    if isinstance(value, dict):
        return Traced.mapping({key: _literal(member, place, depth + 1) for key, member in value.items()}, place)
    if isinstance(value, list | tuple):
        return Traced.sequence([_literal(member, place, depth + 1) for member in value], place)
    if isinstance(value, str | bytes):
        return Traced(value if isinstance(value, str) else value.decode(errors="replace"), place)
    if value is None or isinstance(value, int | float):
        return Traced(value, place)
    message = f"Ansible reads this as a Python `{type(value).__name__}`, which is not modelled"
    return unknown(unverified(message, place, "move it to a file in `group_vars` or `host_vars`"))
