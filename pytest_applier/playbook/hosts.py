"""One host's state through a run, and what the hosts of one play share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from pytest_applier import limits
from pytest_applier.checks.task_timeline import TaskTimeline
from pytest_applier.inventory.roster import Roster
from pytest_applier.playbook.failures import Aborted
from pytest_applier.playbook.handlers import Handlers
from pytest_applier.playbook.inputs import Inputs
from pytest_applier.playbook.roles import Role
from pytest_applier.playbook.scopes import Position, Scope
from pytest_applier.playbook.world import World
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import Finding, Location
from pytest_applier.values.traced import Traced
from pytest_applier.values.variables import Level
from pytest_applier.work import StepBudget


class Definition(NamedTuple):
    name: str
    value: Traced
    location: Location
    # Set by `include_vars`, and so below the facts.
    included: bool = False


class Batch:
    """The hosts that go through a play together."""

    def __init__(self, members: Sequence[HostRun]) -> None:
        self.members = members
        self.handlers = Handlers()
        # The variables of the public roles: those that are loaded with the play, and those that it has included so far.
        self.loaded: dict[Level, dict[str, Traced]] = {Level.ROLE_DEFAULTS: {}, Level.ROLE_VARS: {}}
        self.included: dict[Level, dict[str, Traced]] = {Level.ROLE_DEFAULTS: {}, Level.ROLE_VARS: {}}
        self.ended = False
        self.ends_play = False
        self._done: set[Position] = set()
        self._ranks: dict[object, int] = {}

    def load(self, role: Role) -> None:
        self.loaded[Level.ROLE_DEFAULTS].update(role.defaults)
        self.loaded[Level.ROLE_VARS].update(role.vars)

    def publish(self, role: Role) -> None:
        for level, definitions in ((Level.ROLE_DEFAULTS, role.defaults), (Level.ROLE_VARS, role.vars)):
            for name, raw in definitions.items():
                # One that is in force already may have been merged with others of its name.
                if self.included[level].get(name, self.loaded[level].get(name)) is not raw:
                    self.included[level][name] = raw

    def is_first_at(self, position: Position) -> bool:
        """For a task that runs once for all hosts."""
        is_first = position not in self._done
        self._done.add(position)
        return is_first

    def rank(self, inclusion: object) -> int:
        """Included files run in the order in which any host first asked for them."""
        return self._ranks.setdefault(inclusion, len(self._ranks))


class _Provisional(NamedTuple):
    """A fact that was set under unknown conditions. It holds for the tasks under the same ones."""

    assumed: frozenset[str]
    value: Traced
    elsewhere: Traced


class HostRun:
    def __init__(self, world: World, roster: Roster, name: str, label: str) -> None:
        """`label` stands for the host in the ids of tests."""
        self.world = world
        self.roster = roster
        self.name = name
        self.label = label
        self.state = roster.state(name)
        self.timeline = TaskTimeline()
        lacks_inventory = roster.site.is_undecided or name in roster.site.stand_in_hosts
        self.inputs = Inputs(world, self.state, takes_any=world.lone_role or world.lacks_spec or lacks_inventory)
        self.stopped = False
        self.tasks_started = self.definitions_made = 0
        self.provisional: dict[str, _Provisional] = {}
        self.join(Batch([self]))

    def join(self, batch: Batch) -> None:
        self.batch = batch
        # By name or topic, with the unknown on which it depends whether the notification was sent.
        self.notified: dict[str, Traced | None] = {}
        # Roles that do not run twice: the path, and how the role was named.
        self.roles_run: set[tuple[str, str]] = set()
        self.renew_budget()

    def renew_budget(self) -> None:
        self._budget = StepBudget(self.world.project.work)

    def count(self, scope: Scope, location: Location, tasks: int = 1) -> None:
        if scope.depth > limits.NESTING_DEPTH:
            message = f"blocks and includes are nested deeper than the limit of {limits.NESTING_DEPTH} levels"
            raise Aborted(limits.refusal(message, location))
        if excess := (scope.step.budget if scope.step else self._budget).count(tasks):
            raise Aborted(limits.refusal(excess, location, limits.RAISE_THEM))

    def define(self, scope: Scope, definition: Definition) -> None:
        name, value, location, included = definition
        held = self.state.included if included else self.state.facts
        if name in scope.given_facts:
            value = scope.given_facts[name]
        elif scope.doubt and not _same(held.get(name), value):
            elsewhere = Traced(scope.doubt.value, value.location, sources=(scope.doubt,), unsafe=True)
            self.provisional[name] = _Provisional(scope.assumed, value, elsewhere)
            value = elsewhere
        held[name] = value
        self.definitions_made += 1
        if scope.step:
            scope.step.facts_set[name] = location

    def doubting(self, scope: Scope, doubt: Traced, assumption: str) -> Scope:
        """The scope of tasks that may not run. They see the facts that were set under the same assumptions."""
        if assumption in scope.assumed:
            return scope
        assumed = scope.assumed | {assumption}
        scope = scope.seeing(Level.FACTS, _FactsAssuming(self, assumed))
        return scope._replace(doubt=scope.doubt or doubt, assumed=assumed)

    def lose_sight(self, reason: Finding) -> None:
        """Names may have been set that we do not know of."""
        self.state.blind_spot = self.state.blind_spot or reason


def _same(earlier: Traced | None, value: Traced) -> bool:
    return earlier is not None and type(earlier.value) is type(value.value) and earlier.value == value.value


class _FactsAssuming(Mapping[str, Traced]):
    """The facts that hold if these unknown conditions do."""

    def __init__(self, host: HostRun, assumed: frozenset[str]) -> None:
        self._host = host
        self._assumed = assumed

    @property
    def revision(self) -> int:
        return self._host.definitions_made

    def __contains__(self, name: object) -> bool:
        fact = self._host.provisional.get(str(name))
        if fact is None or not fact.assumed <= self._assumed:
            return False
        state = self._host.state
        return (state.facts.get(str(name)) or state.included.get(str(name))) is fact.elsewhere

    def __getitem__(self, name: str) -> Traced:
        if name not in self:
            raise KeyError(name)
        return self._host.provisional[name].value

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._host.provisional if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)
