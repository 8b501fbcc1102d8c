"""The places in a target's code that its outline notes."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

from pytest_applier.explore.printing import Position
from pytest_applier.explore.terms import Guard, Names, Term
from pytest_applier.explore.wants import TRUE, Path, Want
from pytest_applier.playbook.roles import Role
from pytest_applier.records import NamedTuple
from pytest_applier.templating.syntax import Node
from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced


class Print(NamedTuple):
    """An expression whose value is used, or tested."""

    term: Term
    location: Location
    position: Position


class CodeSite(NamedTuple):
    """Where the walk stands."""

    names: Names
    guard: Guard | None = None
    role: Role | None = None
    task: Location | None = None
    # What is printed here whichever way the branches further in go: a list for each body, which fills as it is walked.
    prints: tuple[list[Print], ...] = ()
    depth: int = 0
    # How many of the tasks that may end the play its guards steer clear of.
    endings: int = 0

    def given(self, expression: Node | Traced, want: Want = TRUE, mark: Hashable = None, path: Path = ()) -> CodeSite:
        return self._replace(guard=Guard(self.guard, Term(expression, self.names, path), want, mark))

    def binding(self, terms: Mapping[str, Term]) -> CodeSite:
        return self._replace(names=self.names.binding(terms))


class Aim(NamedTuple):
    # As a run reports it: a task's place, a branch, or a condition's place and outcome. None for one that none does.
    mark: Hashable
    location: Location
    site: CodeSite
