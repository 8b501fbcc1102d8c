"""Working back through filters and methods. Each function gives None where it cannot."""

from __future__ import annotations

import base64
import re
from typing import TYPE_CHECKING

from pytest_applier.explore.conditions import passing
from pytest_applier.explore.patterns import text_matching
from pytest_applier.explore.terms import Names, Term, literal, short_name
from pytest_applier.explore.wants import (
    ANY,
    DEFINED,
    EACH,
    EACH_VALUE,
    FILTERS,
    GUESSED,
    TRUE,
    Path,
    Source,
    Want,
    Way,
    about,
    constant_of,
    default_in,
    satisfies,
)
from pytest_applier.templating.syntax import Node

if TYPE_CHECKING:
    from pytest_applier.explore.solver import Solver

# What they give has the same members, or is empty when what they take is.
_KEEPING = {"list", "unique", "sort", "flatten", "reverse", "mandatory", "safe", "difference", "reject", "select"}
_WRITING = {"to_yaml", "to_nice_yaml", "to_json", "to_nice_json", "tojson", "indent", "quote", "b64encode", "join"}
_READING = {"from_yaml", "from_json", "b64decode", "replace", "regex_replace"}
_PICKING = {"first", "last", "random"}


def through_filter(solver: Solver, node: Node, names: Names, want: Want, path: Path) -> list[Way] | None:
    name, inner = short_name(node), node.node
    if inner is None:
        return None
    if name in ("default", "d"):
        return _defaulted(solver, node, names, want, path)
    if name == "ternary" and len(node.args) > 1:
        return solver.choice(inner, node.args[0], node.args[1], names, want, path)
    if name == "combine":
        return _combined(solver, [inner, *node.args], names, want, path)
    if name in FILTERS and not path:
        if want == ANY and name == "dirname":
            defaults = map(default_in, solver.sources(Term(inner, names)))
            return solver.either(solver.value(FILTERS[name](one), want, ()) for one in defaults if isinstance(one, str))
        return solver.node(
            inner, names, want if want.test == "lossy" and name in ("lower", "trim", "string") else want.through(name)
        )
    if name in _PICKING:
        return solver.node(inner, names, want, (EACH, *path))
    if name == "dict2items" and path[:2] in ((), (EACH, "value")):
        return solver.node(inner, names, want, (EACH_VALUE, *path[2:]) if path else ())
    if name in ("selectattr", "rejectattr", "map"):
        return _selected(solver, node, names, want, path)
    if name == "json_query" and node.args and re.fullmatch(r"\w+(\.\w+)*", _text(node.args[0])):
        return solver.node(inner, names, want, (*_text(node.args[0]).split("."), *path))
    if (ways := _through_text(solver, node, names, want)) is not None:
        return ways
    if name in _WRITING | _READING:
        is_about_presence = want.innermost.test in ("any", "defined", "true", "above") and not path
        return solver.node(inner, names, want) if is_about_presence else None
    # One that is unknown, takes no arguments and is asked for a member, most likely tidies a structure up.
    return (
        solver.node(inner, names, want, path) if name in _KEEPING or (not node.args and (path or want == ANY)) else None
    )


def through_method(solver: Solver, node: Node, names: Names, want: Want, path: Path) -> list[Way] | None:
    if node.node.kind != "Getattr":
        if getattr(node.node, "name", "") == "range" and len(node.args) == 1 and want.test == "true" and not path:
            return solver.node(node.args[0], names, about("above", 0)._replace(holds=want.holds))
        return solver.guess([*node.args, *node.kwargs], names, want)
    name, inner = node.node.attr, node.node.node
    arguments = [solver.constant(argument, names) for argument in node.args]
    if name in ("items", "keys", "values") and not path:
        return solver.node(inner, names, want)
    if name == "values" and path[0] == EACH:
        return solver.node(inner, names, want, (EACH_VALUE, *path[1:]))
    if name in ("lower", "upper", "strip"):
        return solver.node(inner, names, want.through("trim" if name == "strip" else name))
    if name in ("startswith", "endswith") and want.test == "true":
        return passing(solver, Term(inner, names), name, arguments, want.holds)
    if name == "get" and arguments and isinstance(arguments[0], str):
        key = arguments[0]
        other = solver.node(node.args[1], names, want, path) if node.args[1:] else solver.value(None, want, path)
        without = solver.given(lambda: solver.node(inner, names, ~DEFINED, (key,)), other, want)
        return solver.either([solver.node(inner, names, want, (key, *path)), without])
    if name == "split" and want.test == "lossy" and path == (EACH,) and arguments and isinstance(arguments[0], str):
        return solver.node(inner, names, about("lossy", arguments[0].join([constant_of(want)] * 2)))
    return solver.guess([inner, *node.args], names, want)


def _through_text(solver: Solver, node: Node, names: Names, want: Want) -> list[Way] | None:
    name, inner = short_name(node), node.node
    if name == "regex_search" and node.args and want.test == "true":
        return passing(solver, Term(inner, names), "search", [literal(node.args[0])], want.holds)
    if name == "regex_replace" and want.test in ("lossy", "equal") and want.holds and (text := _before(node, want)):
        return solver.node(inner, names, about(want.test, text))
    if name == "b64decode" and want.test == "equal" and isinstance(text := constant_of(want), str):
        return solver.node(
            inner, names, about("equal", base64.b64encode(text.encode()).decode())._replace(holds=want.holds)
        )
    return None


def _defaulted(solver: Solver, node: Node, names: Names, want: Want, path: Path) -> list[Way]:
    inner = node.node
    replaces_empty = any(literal(one) is True for one in (*node.args[1:], *(pair.value for pair in node.kwargs)))
    fallback = solver.node(node.args[0], names, want, path) if node.args else solver.value("", want, path)

    def absent() -> list[Way]:
        return solver.either(
            [solver.node(inner, names, ~DEFINED), solver.node(inner, names, ~TRUE) if replaces_empty else []]
        )

    own = solver.node(inner, names, want, path)
    if replaces_empty or want == ~DEFINED:
        own = solver.given(lambda: solver.node(inner, names, TRUE if replaces_empty else DEFINED), own, want)
    return solver.either([own, solver.given(absent, fallback, want)])


def _combined(solver: Solver, mappings: list[Node], names: Names, want: Want, path: Path) -> list[Way]:
    ways = solver.node(mappings[0], names, want, path)
    for later in mappings[1:]:
        own = solver.node(later, names, want, path)
        if want != ANY and ((want == ~DEFINED and EACH not in path) or (not path and satisfies({}, want))):
            ways = solver.both(ways, own)
        else:
            kept = (
                solver.given(lambda later=later: solver.node(later, names, ~DEFINED, path), ways, want)
                if path
                else ways
            )
            ways = solver.either([own, kept])
    return ways


def _selected(solver: Solver, node: Node, names: Names, want: Want, path: Path) -> list[Way] | None:
    name, inner = short_name(node), node.node
    arguments = [solver.constant(argument, names) for argument in node.args]
    named = arguments[:1] if name != "map" else [literal(pair.value) for pair in node.kwargs if pair.key == "attribute"]
    attribute = tuple(named[0].split(".")) if named and isinstance(named[0], str) else None
    if name == "map":
        return solver.node(inner, names, want, (EACH, *attribute, *path[1:]) if path and attribute else path)
    whole = solver.node(inner, names, want, path)
    if want == ANY or attribute is None:
        return whole
    test = str(arguments[1]) if arguments[1:] else "truthy"
    is_kept = bool(path) or not satisfies([], want)
    chosen = passing(
        solver, Term(inner, names, (EACH, *attribute)), test, arguments[2:], is_kept == (name == "selectattr")
    )
    if is_kept:
        return solver.both(whole, chosen or [GUESSED])
    return solver.either([whole, [way for way in chosen or () if any(at.source is not Source.GUESS for at, _ in way)]])


def _before(node: Node, want: Want) -> str | None:
    """A text from which `regex_replace` cuts out the wanted one."""
    arguments, wanted = list(map(literal, node.args)), constant_of(want)
    group = re.fullmatch(r"\\+(\d)", str(arguments[1])) if len(arguments) == 2 else None
    if group and isinstance(arguments[0], str) and isinstance(wanted, str):
        return text_matching(arguments[0], {int(group[1]): wanted})
    return None


def _text(node: Node) -> str:
    return value if isinstance(value := literal(node), str) else ""
