"""Which writing tasks and template branches ran."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeVar

from pytest_applier.templating.branches import Branch
from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced

_Part = TypeVar("_Part")


class Coverage(NamedTuple):
    """All that there are, each with whether it ran."""

    tasks: Mapping[Location, bool] = {}
    branches: Mapping[Branch, bool] = {}

    def counts(self) -> dict[str, tuple[int, int]]:
        return {name: (sum(parts.values()), len(parts)) for name, parts in self._asdict().items()}


def united(coverages: Iterable[Coverage]) -> Coverage:
    """What several targets share counts once, and has run if any of them ran it."""
    listed = list(coverages)
    return Coverage(_united(one.tasks for one in listed), _united(one.branches for one in listed))


def _united(mappings: Iterable[Mapping[_Part, bool]]) -> dict[_Part, bool]:
    union: dict[_Part, bool] = {}
    for mapping in mappings:
        for part, ran in mapping.items():
            union[part] = ran or union.get(part, False)
    return union


class Listener:
    """The observer of one job's evaluations."""

    def __init__(self) -> None:
        self.branches: set[Branch] = set()
        self.conditions: set[tuple[Location | None, bool | None]] = set()

    def branch(self, branch: Branch, causes: tuple[Traced, ...]) -> None:
        self.branches.add(branch)

    def condition(self, raw: Traced, outcome: bool | None) -> None:
        # A task whose condition is unknown is checked, and so is what follows if it does not run.
        self.conditions.update((raw.location, way) for way in (True, False) if outcome in (way, None))
