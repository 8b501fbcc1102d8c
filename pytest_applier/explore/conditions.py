"""Working back through `and`, `or`, `not`, comparisons and tests."""

from __future__ import annotations

import re
from functools import reduce
from typing import TYPE_CHECKING, Any

from pytest_applier.explore.terms import Names, Term, short_name
from pytest_applier.explore.wants import (
    ALWAYS,
    DEFINED,
    MISSING,
    TRUE,
    TYPES,
    Path,
    Want,
    Way,
    about,
    default_in,
    satisfies,
)
from pytest_applier.templating.syntax import Node

if TYPE_CHECKING:
    from pytest_applier.explore.solver import Solver

# The test, and whether it must hold.
_COMPARISONS = {
    **dict.fromkeys(("eq", "equalto", "==", "sameas"), ("equal", True)),
    **dict.fromkeys(("ne", "!="), ("equal", False)),
    **dict.fromkeys(("gt", "greaterthan", ">"), ("above", True)),
    **dict.fromkeys(("lt", "lessthan", "<"), ("below", True)),
    **dict.fromkeys(("gteq", "ge", ">="), ("below", False)),
    **dict.fromkeys(("lteq", "le", "<="), ("above", False)),
    **dict.fromkeys(("search", "regex"), ("matches", True)),
    "contains": ("contains", True),
}
_MIRRORED = {"gt": "lt", "lt": "gt", "gteq": "lteq", "lteq": "gteq", "in": "contains"}
_PLAIN_TESTS = {
    "defined": DEFINED,
    "undefined": ~DEFINED,
    "truthy": TRUE,
    "falsy": ~TRUE,
    "none": about("equal", None),
    "true": about("equal", True),
    "false": about("equal", False),
    **{name: about("type", name) for name in TYPES},
}


def through_condition(solver: Solver, node: Node, names: Names, want: Want, path: Path) -> list[Way] | None:
    if node.kind == "Or" and (path or want.innermost.test not in ("true", "defined")):
        return solver.choice(node.left, node.left, node.right, names, want, path)
    outcomes = [outcome for outcome in (True, False) if satisfies(outcome, want)]
    if len(outcomes) != 1 or path:
        return solver.value(True, want, path)
    holds = outcomes[0]
    if node.kind == "Not":
        return solver.node(node.node, names, ~TRUE if holds else TRUE)
    if node.kind in ("And", "Or"):
        wanted = TRUE if holds else ~TRUE
        left, right = (solver.node(side, names, wanted) for side in (node.left, node.right))
        if holds == (node.kind == "And"):
            return solver.both(left, right)
        return solver.either([left, solver.both(solver.node(node.left, names, ~wanted), right)])
    if node.kind == "Test":
        arguments = [solver.constant(argument, names) for argument in node.args]
        return passing(solver, Term(node.node, names), short_name(node), arguments, holds)
    return _compared(solver, node, names, holds) if len(node.ops) == 1 else None


def _compared(solver: Solver, node: Node, names: Names, holds: bool) -> list[Way] | None:
    left, test, right = node.expr, node.ops[0].op, node.ops[0].expr
    if test == "notin":
        test, holds = "in", not holds
    if left.kind == "Const" or solver.constant(right, names) is MISSING:
        left, test, right = right, _MIRRORED.get(test, test), left
    if (constant := solver.constant(right, names)) is not MISSING:
        return passing(solver, Term(left, names), test, [constant], holds)
    if test != "contains":
        return None
    # Such as an API group that a variable names: each value that it can have is tried.
    values = (value for at in solver.sources(Term(right, names)) if isinstance(value := default_in(at), str))
    found = (
        solver.both(
            solver.node(right, names, about("equal", value)),
            passing(solver, Term(left, names), test, [value], holds) or [],
        )
        for value in values
    )
    return solver.either(found) or None


def passing(solver: Solver, term: Term, test: str, arguments: list[Any], holds: bool) -> list[Way] | None:
    """None for a test that cannot be worked back."""

    def solve(want: Want) -> list[Way]:
        return solver.term(term, want if holds else ~want)

    if test in _PLAIN_TESTS:
        return solve(_PLAIN_TESTS[test])
    if not arguments or arguments[0] is MISSING:
        return None
    constant = arguments[0]
    if test == "in" and isinstance(constant, list | dict | str):
        each = [solve(about("equal", member)) for member in ([constant] if isinstance(constant, str) else constant)]
        return solver.either(each) if holds else reduce(solver.both, each, ALWAYS)
    if test in ("match", "startswith", "endswith") and isinstance(constant, str):
        pattern = constant if test == "match" else re.escape(constant)
        return solve(about("matches", f"{pattern}$" if test == "endswith" else f"^(?:{pattern})"))
    if test not in _COMPARISONS:
        return None
    name, is_plain = _COMPARISONS[test]
    return solve(about(name, constant) if is_plain else ~about(name, constant))
