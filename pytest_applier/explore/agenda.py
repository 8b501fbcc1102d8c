"""Chooses the goals of the next run."""

from __future__ import annotations

from collections.abc import Container, Hashable

from pytest_applier.explore.aims import Goal
from pytest_applier.explore.assignment import Assigner
from pytest_applier.explore.goals import Goals
from pytest_applier.explore.packing import Lessons, Pack, choices_in
from pytest_applier.explore.wants import Way
from pytest_applier.values.findings import Location


class Agenda:
    def __init__(self, goals: Goals, assigner: Assigner, lessons: Lessons, marks: Container[Hashable]) -> None:
        """`marks` is what the runs have reported so far."""
        self._goals, self._assigner, self._lessons, self._marks = goals, assigner, lessons, marks
        self._samples = range(len(assigner.space.facts.samples))

    def pack(self, goals: list[Goal]) -> Pack | None:
        """It takes those for which nothing is left to try out of the list."""
        for goal in goals:
            if goal.mark not in self._marks and self._goals.ways(goal) and goal.went_otherwise(self._marks):
                goal.drop_guesses()
        pack = None
        for goal in (*self._largest_family(goals), *goals):
            if pack is None:
                pack = self._begun_with(goal)
            elif goal not in pack.goals and (way := self._goals.next_way(goal)) is not None:
                pack.take(goal, way)
        goals[:] = [goal for goal in goals if goal.ways]
        if pack:
            # What reads the cluster may count on a write that this run leaves out.
            skips = any(map(self._goals.skips_a_write, pack.goals))
            pack.close(self._goals.to_readers if skips else ())
        return pack

    def _begun_with(self, goal: Goal) -> Pack | None:
        while (way := self._goals.next_way(goal)) is not None:
            pack = Pack(self._assigner, self._lessons, self._nearest_sample(way))
            if pack.take(goal, way) and pack.settings:
                return pack
            del self._goals.ways(goal)[0]
        return None

    def _nearest_sample(self, way: Way) -> int:
        """A sample that makes the same choices has what goes with them."""
        choices, cost = tuple(need for need in way if need[1].names_a_value), self._assigner.cost
        return min(self._samples, key=lambda sample: (cost(choices, sample), cost(way, sample)))

    def _largest_family(self, goals: list[Goal]) -> list[Goal]:
        """Of the tasks and branches that need the same values, so that few runs reach much."""
        families: dict[object, list[Goal]] = {}
        for goal in goals:
            if goal.mark and not goal.is_condition and (way := self._goals.next_way(goal)) is not None:
                families.setdefault(choices_in(way), []).append(goal)
        return max(
            families.values(),
            key=lambda family: sum(1 + 3 * isinstance(one.mark, Location) for one in family),
            default=[],
        )
