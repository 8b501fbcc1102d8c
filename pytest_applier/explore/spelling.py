"""Working back from a text, such as the name of a template, to the expressions that spell it."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import TYPE_CHECKING

from pytest_applier.explore.sites import CodeSite
from pytest_applier.explore.terms import Names, short_name
from pytest_applier.explore.wants import ALWAYS, EACH, Path, Want, Way, about, constant_of
from pytest_applier.playbook.computed_names import Match, Parts, parts_of, parts_of_value
from pytest_applier.templating.syntax import Node
from pytest_applier.values.findings import ApplierError

if TYPE_CHECKING:
    from pytest_applier.explore.solver import Solver

_DEEPEST = 8
_THINNING = ("list", "select", "unique", "sort")


def naming(site: CodeSite, match: Match) -> CodeSite:
    """Further on, where each expression in a computed name gives its part of the match."""
    for hole, text in match.holes:
        is_list = hole.kind == "Filter" and short_name(hole) in _THINNING
        site = site.given(hole, about("equal", text), path=(EACH,) if is_list else ())
    return site


def may_name(site: CodeSite, match: Match) -> bool:
    """False where the variables of a task or a loop spell only other names."""
    return all(_may_spell([hole], site.names, text) for hole, text in match.holes)


def is_for_a_text(want: Want, path: Path) -> bool:
    return want.test == "equal" and want.holds and not path and isinstance(constant_of(want), str)


def spelt(solver: Solver, parts: Parts, names: Names, text: str) -> list[Way]:
    """The ways in which literal text and the expressions between come to this."""
    texts = _texts_of_holes(parts, text)
    ways = [] if texts is None else ALWAYS
    for hole, own in texts or ():
        ways = solver.both(ways, solver.node(hole, names, about("equal", own)))
    return ways


def _texts_of_holes(parts: Parts, text: str) -> list[tuple[Node, str]] | None:
    found = re.fullmatch("".join(re.escape(part) if isinstance(part, str) else "(.*)" for part in parts), text)
    holes = (part for part in parts if isinstance(part, Node))
    return list(zip(holes, found.groups(), strict=True)) if found else None


def _may_spell(parts: Parts, names: Names, text: str, depth: int = 0) -> bool:
    texts = _texts_of_holes(parts, text)
    if texts is None or len(texts) != 1 or depth > _DEEPEST:
        return texts is not None
    ((hole, own),) = texts
    choices = _choices(hole, names)
    return choices is None or any(_may_spell(choice, seen, own, depth + 1) for choice, seen in choices)


def _choices(node: Node, names: Names) -> list[tuple[Parts, Names]] | None:
    """What it gives, or has as members. None if that may be anything."""
    if node.kind == "CondExpr":
        return [(parts_of([arm]), names) for arm in (node.expr1, node.expr2) if arm]
    if node.kind == "Filter" and short_name(node) in _THINNING:
        return [([node.node], names)]
    if node.kind in ("List", "Tuple"):
        return [(parts_of([member]), names) for member in node.items]
    term = names.bound.get(node.name) if node.kind == "Name" else None
    if term is None or term.expression is None or term.path not in ((), (EACH,)):
        return None
    if isinstance(term.expression, Node):
        return [(parts_of([term.expression]), term.names)]
    with suppress(ApplierError):
        return [(parts_of_value(leaf), term.names) for _, leaf in term.expression.leaves()]
    return None
