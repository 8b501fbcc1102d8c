"""A role that a native role includes. Its tasks share one test, and stop at their first failure."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pytest_applier.checks.ledger import Check
from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced
from pytest_applier.work import StepBudget

if TYPE_CHECKING:
    from pytest_applier.playbook.world import World


class Step:
    def __init__(self, world: World, name: str, check: Check) -> None:
        self.name = name
        self.check = check
        self.budget = StepBudget(world.project.work)
        # False if the role could not be found or read.
        self.readable = True
        self.writes = False
        # Each name that was set, with the task that set it; also when its value is unknown.
        self.facts_set: dict[str, Location] = {}
        self.objects: list[Traced] = []
