"""Knows which step or task sets each fact, and who read it before then."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable

from pytest_applier.checks.ledger import Check
from pytest_applier.checks.marks import Read, marks_of
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import Finding, Location
from pytest_applier.values.traced import Traced


class Assignment(NamedTuple):
    time: int
    role: str
    task: Location
    step: Location | None
    value: Traced | None


class Reading(NamedTuple):
    name: str
    location: Location | None
    time: int


class Use(NamedTuple):
    """The readings that reach an item's objects."""

    check: Check
    readings: list[Reading]
    applied: int


class Timeline(ABC):
    """One host's. Time is the number of steps that have finished."""

    def __init__(self) -> None:
        self.now = 0
        self.assignments: dict[str, list[Assignment]] = {}
        self.uses: list[Use] = []
        self._checks: dict[Check, None] = {}
        self._within_steps: set[Read] = set()
        # For each fact, the readings that it was made from, by the time it was set.
        self._made_from: dict[str, list[tuple[int, list[Reading]]]] = {}

    def step_finished(
        self, role: Traced, tasks: dict[str, Location], facts: dict[str, Traced], given: dict[Read, int]
    ) -> None:
        """`given` has the times of readings that were made before the step began."""
        for name, task in tasks.items():
            reads = marks_of(facts[name]).reads if name in facts else {}
            # A step that builds on its own facts, or on a default for them, is in order.
            self._within_steps.update(read for read in reads if read[0] in tasks and read not in given)
            inputs = self._readings((read for read in reads if read[0] not in tasks), given)
            self._made_from.setdefault(name, []).append((self.now + 1, inputs))
            self.assignments.setdefault(name, []).append(
                Assignment(self.now + 1, str(role.value), task, role.location, facts.get(name))
            )
        self.now += 1

    def watch(self, check: Check) -> None:
        """Its undefined variables may turn out to be facts that are read too early."""
        self._checks[check] = None

    def item_applied(self, check: Check, reads: Iterable[Read], given: dict[Read, int]) -> None:
        self.uses.append(Use(check, self._readings(reads, given), self.now))

    def report(self) -> None:
        if not self.assignments:
            return
        uses = {use.check: use for use in self.uses}
        for check in self._checks:
            check.findings = dict.fromkeys(self._blame_order(one, uses.get(check)) for one in check.findings)
        for use in self.uses:
            blamed = {finding.variable for finding in use.check.findings if finding.code == "early-evaluation"}
            for reading in use.readings:
                if reading.name not in blamed and (finding := self._too_early(reading, use)):
                    blamed.add(reading.name)
                    use.check.add([finding])
                    if finding.severity == "error":
                        _drop_consequences(use.check, reading)

    @abstractmethod
    def _too_early(self, reading: Reading, use: Use) -> Finding | None: ...

    @abstractmethod
    def _blame_order(self, finding: Finding, use: Use | None) -> Finding:
        """The finding, or one that blames the order in its place."""

    def _readings(self, reads: Iterable[Read], given: dict[Read, int]) -> list[Reading]:
        reads = dict.fromkeys(reads)
        if not self._made_from:  # no step has set a fact yet
            return [Reading(*read, given.get(read, self.now)) for read in reads]
        readings: dict[Reading, None] = {}
        for read in (read for read in reads if read not in self._within_steps):
            time = given.get(read, self.now)
            readings[Reading(*read, time)] = None
            inputs = next((inputs for at, inputs in reversed(self._made_from.get(read[0], ())) if at <= time), ())
            readings.update(dict.fromkeys(inputs))
        # A fact's history holds the readings that it was made from, and they were made when it was.
        earliest: dict[Read, Reading] = {}
        for reading in readings:
            if reading[:2] not in earliest or reading.time < earliest[reading[:2]].time:
                earliest[reading[:2]] = reading
        return list(earliest.values())


def _drop_consequences(check: Check, reading: Reading) -> None:
    """Whatever refuses the value that was read too early would only send the user to the wrong line."""
    for finding in [one for one in check.findings if one.severity == "error" and one.code != "early-evaluation"]:
        if _is_at(finding.location, reading.location) or (finding.trail and finding.trail[0].variable == reading.name):
            del check.findings[finding]


def _is_at(place: Location | None, value: Location | None) -> bool:
    """Whether it is that value, or the key just before it."""
    if place is None or value is None or place[:2] != value[:2]:
        return False
    return place == value or value.column - place.end_column == len(": ")
