"""Working back through a value as it is typed: its members, its text and its tags."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pytest_applier.explore.spelling import is_for_a_text, spelt
from pytest_applier.explore.terms import Names, Term
from pytest_applier.explore.wants import (
    ANY,
    EACH,
    EACH_VALUE,
    GUESSED,
    TRUE,
    Path,
    Want,
    Way,
    constant_of,
)
from pytest_applier.playbook.computed_names import parts_of
from pytest_applier.templating.branches import tree_of
from pytest_applier.templating.syntax import Node
from pytest_applier.values.findings import ApplierError
from pytest_applier.values.kinds import is_template
from pytest_applier.values.traced import Traced

if TYPE_CHECKING:
    from pytest_applier.explore.solver import Solver

_STATEMENTS = ("If", "For", "Assign", "AssignBlock", "Macro", "ExprStmt")


def through_typed(solver: Solver, raw: Traced, names: Names, want: Want, path: Path) -> list[Way]:
    value = raw.value
    if path and isinstance(value, dict | list) and (path[0] in (EACH, EACH_VALUE) or raw.get(path[0])):
        members = raw.members() if path[0] in (EACH, EACH_VALUE) else [raw.child(path[0])]
        return solver.either(solver.term(Term(member, names), want, path[1:]) for member in members)
    if not is_template(value) or raw.unsafe:
        return solver.value(value, want, path)
    try:
        return _statements(solver, tree_of(raw), names, want, path)
    except ApplierError:
        return [GUESSED]


def _statements(solver: Solver, body: Sequence[Node], names: Names, want: Want, path: Path) -> list[Way]:
    parts = [part for node in body for part in (node.nodes if node.kind == "Output" else [node])]
    parts = [part for part in parts if part.kind != "TemplateData" or part.data.strip()]
    printed = [part for part in parts if part.kind not in _STATEMENTS]
    if printed != parts and len(parts) > 1:
        # A program, of which only what it prints at the end is followed.
        return solver.either(
            [
                _statements(solver, printed, names, want, path) if printed else [],
                [] if want.test in ("any", "lossy") else [GUESSED],
            ]
        )
    if len(parts) > 1 and is_for_a_text(want, path):
        return spelt(solver, parts_of(parts), names, constant_of(want))
    if len(parts) != 1:
        if not parts or (want.test == "true" and any(part.kind == "TemplateData" for part in parts)):
            return solver.value("text" if parts else "", want, path)
        return solver.guess(parts, names, want)
    part = parts[0]
    if part.kind == "TemplateData":
        text = part.data.strip()
        return solver.value({"true": True, "false": False}.get(text.lower(), text), want, path)
    if part.kind != "If":
        return solver.node(part, names, want, path)
    ways = _statements(solver, part.else_, names, want, path)
    if want != ANY and not part.elif_ and _asks_for_presence(part.test):
        # What sets a member makes its holder present, and what leaves it alone should not forbid other members.
        present = _statements(solver, part.body, names, want, path)
        if present and (not ways or not solver.assigner.cost(present[0])):
            return present
    for tag in reversed((part, *part.elif_)):
        arms = (TRUE, _statements(solver, tag.body, names, want, path)), (~TRUE, ways)
        ways = solver.either(
            solver.given(lambda wanted=wanted, test=tag.test: solver.node(test, names, wanted), arm, want)
            for wanted, arm in arms
        )
    return ways


def _asks_for_presence(test: Node) -> bool:
    if test.kind == "And":
        return _asks_for_presence(test.left) and _asks_for_presence(test.right)
    return test.kind == "Test" and test.name in ("defined", "iterable", "mapping") and test.node.kind == "Name"
