"""The state of one run of tasks, and what each task is given and gives back."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from pytest_applier import limits
from pytest_applier.cluster.client import Sent
from pytest_applier.cluster.writer import Command
from pytest_applier.playbook.roles import Role
from pytest_applier.playbook.syntax import Node
from pytest_applier.playbook.world import World
from pytest_applier.templating.evaluator import Evaluator
from pytest_applier.values.findings import Finding, Location, Related, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import reasons
from pytest_applier.values.variables import HostState, Level
from pytest_applier.work import StepBudget


class StepResult:
    def __init__(self) -> None:
        self.findings: list[Finding] = []
        # False if the role could not be found or read.
        self.readable = True
        self.writes = False
        # Each name that was set, with the task that set it; also when its value is unknown.
        self.facts_set: dict[str, Location] = {}
        # What `k8s` tasks sent.
        self.objects: list[Traced] = []
        # Values read from Secrets or handled under `no_log`, and facts made from them.
        self.secret: list[Traced] = []
        # The module and place of each task that was not interpreted.
        self.opaque: list[tuple[str, Location]] = []


class Scope(NamedTuple):
    """What a task inherits from the blocks, includes and roles round it."""

    evaluator: Evaluator
    role: Role | None = None
    # As the user named the outermost role, for the remedy.
    step_name: str = ""
    stand_ins: Mapping[str, Traced] = {}
    conditions: tuple[Traced, ...] = ()
    inherited: Mapping[str, Traced] = {}
    collections: tuple[str, ...] = ()
    environment: tuple[Traced, ...] = ()
    module_defaults: tuple[Traced, ...] = ()
    # The unknown on which it depends whether these tasks run at all, and the files entered since.
    doubt: Traced | None = None
    doubted_files: tuple[str, ...] = ()
    # Whether a `rescue` would catch a failure.
    guarded: bool = False
    depth: int = 0

    def defining(self, level: Level, definitions: Mapping[str, Traced]) -> Scope:
        if not definitions:
            return self
        return self._replace(evaluator=self.evaluator.scoped(self.evaluator.variables.overlaid(level, definitions)))


class TaskFailure(Exception):
    """Unwinds to a `rescue`, gathering the tasks that are left out on the way."""

    def __init__(self, finding: Finding) -> None:
        self.finding = finding
        self.left_out: list[tuple[tuple[Node, ...], Role | None]] = []


class Aborted(TaskFailure):
    """A file that does not load, or a limit. Neither `rescue` nor `ignore_errors` catches it."""


class Step:
    def __init__(self, world: World, state: HostState) -> None:
        self.world = world
        self.state = state
        self.result = StepResult()
        self.tasks_started = 0
        self.published_defaults: dict[str, Traced] = {}
        self.published_vars: dict[str, Traced] = {}
        self._budget = StepBudget(world.project.work)
        self._reported: set[Finding] = set()

    def count(self, scope: Scope, location: Location, tasks: int = 1) -> None:
        if scope.depth > limits.NESTING_DEPTH:
            message = f"blocks and includes are nested deeper than the limit of {limits.NESTING_DEPTH} levels"
            raise Aborted(limits.refusal(message, location))
        if excess := self._budget.count(tasks):
            raise Aborted(limits.refusal(excess, location, limits.RAISE_THEM))

    def send(self, command: Command, document: Traced) -> Sent:
        return self.world.send(command, document)

    def report(self, finding: Finding) -> None:
        if finding not in self._reported:
            self._reported.add(finding)
            self.result.findings.append(finding)

    def report_unverified(self, what: str, location: Location, cause: Traced) -> None:
        """Says that a task depends on an unknown, unless that only stands for a failure that is already reported."""
        causes = [finding for finding in reasons(cause) if finding.severity != "error"]
        if causes:
            first = causes[0]
            related = (Related(first.location, "unknown from here"),) if first.location else ()
            self.report(unverified(f"{what}: {first.message}", location, first.help)._replace(related=related))

    def define(self, scope: Scope, name: str, value: Traced, location: Location, included: bool = False) -> None:
        (self.state.included if included else self.state.facts)[name] = scope.stand_ins.get(name, value)
        self.result.facts_set[name] = location

    def lose_sight(self, reason: Finding) -> None:
        """Names may have been set that we do not know of."""
        self.state.blind_spot = self.state.blind_spot or reason
