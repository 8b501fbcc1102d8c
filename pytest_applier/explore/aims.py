"""One thing that exploring sets out to reach, and what is left to try for it."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable
from dataclasses import dataclass, field

from pytest_applier.explore.sites import CodeSite
from pytest_applier.explore.wants import Source, Way
from pytest_applier.records import NamedTuple
from pytest_applier.templating.branches import Arm, Branch
from pytest_applier.values.findings import Location

# For a task, a branch, a value and a condition.
MOST_TRIES = (5, 3, 1, 1)


class Approach(NamedTuple):
    way: Way
    # Its two parts: what leads to the innermost condition, and what meets that.
    start: Way
    last_step: Way
    # None once the way also has the members that are printed there.
    site: CodeSite | None


@dataclass(eq=False)
class Goal:
    # What a run reports when it gets there. None for a value that is to be printed, which no run reports.
    mark: Hashable
    location: Location
    task: Location | None
    sites: list[CodeSite]
    # Those that are yet to be tried, once they have been worked out.
    ways: list[Approach] | None = field(default=None, repr=False)
    retries: int = 0
    misses: int = 0

    @property
    def is_condition(self) -> bool:
        return self.mark is not None and not isinstance(self.mark, Location | Branch)

    @property
    def rank(self) -> int:
        return 0 if isinstance(self.mark, Location) else 1 if isinstance(self.mark, Branch) else 3 if self.mark else 2

    def went_otherwise(self, marks: Container[Hashable]) -> bool:
        """Whether a run came to the innermost condition, and it had the other outcome."""
        if isinstance(self.mark, Branch):
            return any(Branch(self.mark.location, arm) in marks for arm in Arm if arm is not self.mark.arm)
        if not isinstance(self.mark, Location):
            return isinstance(self.mark, tuple) and (self.mark[0], not self.mark[1]) in marks
        conditions = (site.guard.mark for site in self.sites if site.guard)
        return any(type(mark) is tuple and (mark[0], not mark[1]) in marks for mark in conditions)

    def miss(self, marks: Container[Hashable]) -> None:
        """Gives up the first way, and those that share the part of it which failed."""
        self.misses += 1
        if not self.ways or self.misses >= MOST_TRIES[self.rank]:
            self.ways = []
        elif self.went_otherwise(marks):
            failed = _without_guesses(self.ways[0].last_step)
            self._keep(lambda other: _without_guesses(other.last_step) != failed)
        else:
            failed = _without_guesses(self.ways[0].start)
            self._keep(lambda other: _without_guesses(other.start) != failed)

    def drop_guesses(self) -> None:
        """Once the innermost condition has gone the other way, only an input can turn it."""
        self._keep(lambda one: bool(_without_guesses(one.last_step)))

    def _keep(self, is_kept: Callable[[Approach], bool]) -> None:
        self.ways = list(filter(is_kept, self.ways or ()))


def _without_guesses(way: Way) -> Way:
    return tuple(need for need in way if need[0].source is not Source.GUESS)
