"""Expressions with the names that they see, and what must hold on the way to each."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pytest_applier.explore.wants import MISSING, Path, Want
from pytest_applier.playbook.syntax import Task
from pytest_applier.templating.syntax import Node
from pytest_applier.values.traced import Traced


@dataclass(frozen=True, eq=False)
class Names:
    """Those of loops, `set` tags, `vars` and role parameters."""

    bound: Mapping[str, Term] = field(default_factory=dict)
    role: str = ""

    def binding(self, more: Mapping[str, Term]) -> Names:
        return Names({**self.bound, **more}, self.role) if more else self


class Term(NamedTuple):
    """An expression or a value as typed, or the part of it at `path`. With no expression, nothing is known of it."""

    expression: Node | Traced | None
    names: Names
    path: Path = ()


@dataclass(frozen=True, eq=False)
class Guard:
    """One thing that must hold, after all that `outer` stands for."""

    outer: Guard | None
    term: Term
    want: Want
    # What a run reports when it holds.
    mark: Hashable = None
    # In place of a term: what leads to an earlier task that ends the play, and so must not hold.
    avoids: Guard | None = None


class Definition(NamedTuple):
    """Of a fact, a role's variable, or with a task, its registered result."""

    term: Term
    guard: Guard | None = None
    task: Task | None = None


def literal(node: Node) -> Any:
    """MISSING unless it is a constant."""
    if node.kind == "Const":
        return node.value
    if node.kind in ("List", "Tuple"):
        members = list(map(literal, node.items))
        return MISSING if MISSING in members else members
    return {} if node.kind == "Dict" and not node.items else MISSING


def short_name(node: Node) -> str:
    """Of a filter or test."""
    return str(node.name).rpartition(".")[2]


def lookup_of(node: Node) -> str:
    """The plugin's name, if this calls a lookup."""
    is_lookup = node.kind == "Call" and node.node.kind == "Name" and node.node.name in ("lookup", "query", "q")
    return str(literal(node.args[0])).rpartition(".")[2] if is_lookup and node.args else ""
