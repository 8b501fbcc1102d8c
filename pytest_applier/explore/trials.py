"""Runs of a target with chosen inputs, within a budget."""

from __future__ import annotations

import json
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

from pytest_applier.checks.ledger import Check
from pytest_applier.checks.secrets import Secrets
from pytest_applier.explore.assignment import Settings, as_inputs
from pytest_applier.explore.space import Space
from pytest_applier.values.findings import Finding, Location

# What makes two findings the same: the code, the file and the line.
Key = tuple[str, str, int]


class Trial(NamedTuple):
    checks: list[Check]
    secrets: Secrets
    # The writing tasks that were reached, the branches that were taken, and the outcomes of conditions.
    marks: frozenset[Hashable]

    def faults(self) -> Iterator[tuple[Check, Finding]]:
        return ((check, one) for check in self.checks for one in check.findings if one.severity != "unverified")


class Performer(Protocol):
    def __call__(
        self,
        sample: int,
        inputs: Mapping[str, Any],
        goes_again: Callable[[Trial], bool],
        is_enough: Callable[[Check], bool] | None,
    ) -> Trial:
        """`goes_again` decides on a second run. The run ends after a task whose test `is_enough`."""


class OutOfRuns(Exception):
    pass


class Budget:
    """Shared by the kinds that one operator watches."""

    def __init__(self, runs: int, on_run: Callable[[int], None]) -> None:
        self.used = 0
        self.limit = self.total = runs
        self._on_run = on_run

    def spend(self) -> None:
        if self.used >= self.limit:
            raise OutOfRuns
        self.used += 1
        self._on_run(self.used)


class Trials:
    def __init__(self, perform: Performer, space: Space, budget: Budget) -> None:
        self._perform, self._space, self.budget = perform, space, budget
        self._tried: set[str] = set()
        self._probes: dict[tuple[str, Key], tuple[Check, Finding, Secrets] | None] = {}

    def inputs(self, sample: int, settings: Settings) -> dict[str, Any]:
        return as_inputs(settings, self._space, sample)

    def run(self, sample: int, settings: Settings, goes_again: Callable[[Trial], bool] = lambda _: False) -> Trial:
        self.budget.spend()
        trial = self._perform(sample, self.inputs(sample, settings), goes_again, None)
        self._tried.add(self._identity(sample, settings))
        return trial

    def has_run(self, sample: int, settings: Settings) -> bool:
        return self._identity(sample, settings) in self._tried

    def _identity(self, sample: int, settings: Settings) -> str:
        return f"{sample} {json.dumps(self.inputs(sample, settings), sort_keys=True, default=str)}"

    def probe(
        self, sample: int, settings: Settings, check: Check, finding: Finding
    ) -> tuple[Check, Finding, Secrets] | None:
        """The same finding with other inputs, or else any other that its task has nearby."""
        inputs, key = self.inputs(sample, settings), key_of(finding, check)
        known = self._identity(sample, settings), key
        if known not in self._probes:
            self.budget.spend()
            is_repeat = finding.code == "not-idempotent"

            def shows_it(one: Check) -> bool:
                return any(key_of(other, one) == key for other in one.findings)

            trial = self._perform(sample, inputs, lambda _: is_repeat, None if is_repeat else shows_it)
            own = [
                (one, other)
                for one, other in trial.faults()
                if one.location == check.location or key_of(other, one) == key
            ]
            own = [pair for pair in own if _is_near(key_of(pair[1], pair[0]), key)]
            own.sort(key=lambda pair: key_of(pair[1], pair[0]) != key)
            self._probes[known] = (*own[0], trial.secrets) if own else None
        return self._probes[known]


def place_in_code(finding: Finding, check: Check) -> Location:
    """One about a value may be placed where that was typed, which for an input is no file."""
    places = (finding.location, *(hop.location for hop in reversed(finding.trail)), check.location)
    return next((place for place in places if place and not place.file.startswith("<")), Location(""))


def key_of(finding: Finding, check: Check) -> Key:
    place = place_in_code(finding, check)
    return finding.code, place.file, place.line


def _is_near(one: Key, other: Key) -> bool:
    return one[1] == other[1] and abs(one[2] - other[2]) <= 3
