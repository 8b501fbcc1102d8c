"""Runs of a target with chosen inputs, within a budget."""

from __future__ import annotations

import json
from collections.abc import Callable, Container, Hashable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

from pytest_applier.checks.ledger import Check
from pytest_applier.checks.secrets import Secrets
from pytest_applier.explore.assignment import InputSettings, as_inputs
from pytest_applier.explore.packing import Pack
from pytest_applier.explore.space import Space
from pytest_applier.explore.wants import Input
from pytest_applier.playbook.syntax import Task
from pytest_applier.values.findings import Finding, Location, Reason

# What makes two findings the same: the code, the file and the line.
FaultKey = tuple[str, str, int]
_DEPENDED_ON: frozenset[object] = frozenset(("Secret", "ConfigMap", "Namespace", "Project", "CustomResourceDefinition"))


class Focus(NamedTuple):
    """What a run may leave out where only one task's finding matters."""

    # The run ends at the first of these. With None, it ends once an operator's resource is accepted.
    later: Container[Location] | None
    # Writing tasks whose objects nothing depends on.
    idle: Container[Location]
    needs_second_run: bool
    # If given, the run ends early only while it has reported no more than this.
    only_within: Set[Hashable] | None = None


class Trial(NamedTuple):
    checks: list[Check]
    secrets: Secrets
    # The writing tasks that were reached, the branches that were taken, and the outcomes of conditions.
    marks: frozenset[Hashable]
    # Each task as the run came to it.
    order: Sequence[Task] = ()
    in_first_run: int = 0
    rescued: Sequence[tuple[Check, Finding]] = ()
    # The names of the objects that were read, and that nothing had seeded or made.
    missed: frozenset[str] = frozenset()

    def faults(self) -> Iterator[tuple[Check, Finding]]:
        return ((check, one) for check in self.checks for one in check.findings if one.severity != "unverified")

    def focus_on(self, check: Check, finding: Finding) -> Focus | None:
        places = [task.location for task in self.order]
        if not places:
            return Focus(None, (), False)
        if check.location not in places or finding.code == "early-evaluation":
            return None
        is_early = check.location in places[: self.in_first_run]
        end = max(
            turn
            for turn, place in enumerate(places[: self.in_first_run if is_early else None], 1)
            if place == check.location
        )
        needed = _DEPENDED_ON.union(one.get("kind") for one in check.objects)
        idle = {
            one.location
            for one in self.checks
            if one.location and one.objects and all(sent.get("kind") not in needed for sent in one.objects)
        }
        kept = {check.location, *(task.location for task in self.order if task.register or "notify" in task.keywords)}
        idle = {place for place in idle if place not in kept}
        if finding.code == "not-idempotent":
            return Focus((), idle, True)
        return Focus(set(places[end:]) - set(places[:end]), idle, not is_early)


@dataclass(eq=False)
class Case:
    """A finding, with the smallest inputs that are known to cause it."""

    pack: Pack
    settings: InputSettings
    check: Check
    finding: Finding
    secrets: Secrets
    focus: Focus | None
    # The operator's definition turns the resource down, so that no task runs.
    is_refusal: bool = False
    missed: frozenset[str] = frozenset()
    is_smallest: bool = False

    @classmethod
    def all_in(cls, pack: Pack, trial: Trial, known: Container[FaultKey]) -> Iterator[Case]:
        for check, finding in trial.faults():
            if key_of(finding, check) not in known:
                yield cls(
                    pack,
                    pack.settings,
                    check,
                    finding,
                    trial.secrets,
                    trial.focus_on(check, finding),
                    not trial.order,
                    trial.missed,
                )

    @property
    def sample(self) -> int:
        return self.pack.sample

    @property
    def names_a_missing_object(self) -> bool:
        """A user who gives such a name has made the object first."""
        return any(self.settings[at].value in list(self.missed) for at in self.invented)

    @property
    def is_stop(self) -> bool:
        return self.finding.reason is Reason.DELIBERATE_STOP

    @property
    def key(self) -> FaultKey:
        return key_of(self.finding, self.check)

    @property
    def invented(self) -> list[Input]:
        return [at for at, setting in self.settings.items() if setting.is_invented]


class Performer(Protocol):
    def __call__(
        self, sample: int, inputs: Mapping[str, Any], goes_again: Callable[[Trial], bool], focus: Focus | None
    ) -> Trial:
        """`goes_again` decides on a second run, for a target that has one."""


class OutOfRuns(Exception):
    pass


class RunBudget:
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
    def __init__(self, perform: Performer, space: Space, budget: RunBudget) -> None:
        self._perform, self._space, self.budget = perform, space, budget
        self._tried: set[str] = set()
        self._probes: dict[tuple[str, FaultKey], Case | None] = {}

    def inputs(self, sample: int, settings: InputSettings) -> dict[str, Any]:
        return as_inputs(settings, self._space, sample)

    def run(
        self,
        sample: int,
        settings: InputSettings,
        goes_again: Callable[[Trial], bool] = lambda _: False,
        focus: Focus | None = None,
    ) -> Trial:
        self.budget.spend()
        trial = self._perform(sample, self.inputs(sample, settings), goes_again, focus)
        self._tried.add(self._identity(sample, settings))
        return trial

    def has_run(self, sample: int, settings: InputSettings) -> bool:
        return self._identity(sample, settings) in self._tried

    def _identity(self, sample: int, settings: InputSettings) -> str:
        return f"{sample} {json.dumps(self.inputs(sample, settings), sort_keys=True, default=str)}"

    def probe(self, case: Case, settings: InputSettings) -> Case | None:
        """The same finding with other inputs, or else any other that its task has nearby."""
        sample, key = case.sample, case.key
        known = self._identity(sample, settings), key
        if known not in self._probes:
            if not case.is_refusal:
                self.budget.spend()
            is_repeat = case.focus.needs_second_run if case.focus else case.finding.code == "not-idempotent"
            trial = self._perform(sample, self.inputs(sample, settings), lambda _: is_repeat, case.focus)
            found = (
                replace(case, settings=settings, check=check, finding=one, secrets=trial.secrets)
                for check, one in trial.faults()
            )
            near = [
                one
                for one in found
                if one.key == key or (one.check.location == case.check.location and _is_near(one.key, key))
            ]
            self._probes[known] = min(near, key=lambda one: one.key != key, default=None)
        return self._probes[known]


def place_in_code(finding: Finding, check: Check) -> Location:
    """One about a value may be placed where that was typed, which for an input is no file."""
    places = (finding.location, *(hop.location for hop in reversed(finding.whole_trail)), check.location)
    return next((place for place in places if place and not place.file.startswith("<")), Location(""))


def key_of(finding: Finding, check: Check) -> FaultKey:
    place = place_in_code(finding, check)
    return finding.code, place.file, place.line


def _is_near(one: FaultKey, other: FaultKey) -> bool:
    return one[1] == other[1] and abs(one[2] - other[2]) <= 3
