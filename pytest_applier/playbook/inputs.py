"""Why a name may be undefined or empty here, and not in the real run."""

from __future__ import annotations

import re
from collections.abc import Iterable

from pytest_applier.playbook.world import World
from pytest_applier.templating.evaluator import OMIT, Evaluator
from pytest_applier.values.assumed import assumption_in
from pytest_applier.values.findings import Finding, Location, Reason, unverified
from pytest_applier.values.near_misses import near_miss
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import unknown
from pytest_applier.values.variables import HostState, Level


class Inputs:
    def __init__(self, world: World, state: HostState, takes_any: bool) -> None:
        """`takes_any`: the caller or the inventory is missing, and might set any name."""
        self.takes_any = takes_any
        # The inputs that the run has asked for.
        self.wanted: dict[str, Finding] = {}
        # Those without which it only leaves out tasks that may write.
        self.optional: dict[str, Finding] = {}
        # For the names that a skipped task would have set: the false condition.
        self.skipped: dict[str, Traced] = {}
        # The names of `vars_prompt`, which hold their defaults here.
        self.prompted: set[str] = set()
        # Of the task that is running.
        self.evaluator: Evaluator | None = None
        self.conditions: Iterable[Traced] = ()
        self._world = world
        self._state = state
        state.explain_undefined = self._explain_undefined

    def _explain_undefined(self, name: str, location: Location | None) -> Finding | None:
        if absence := self.skipped_for_absence(name):
            return absence
        if name in self.wanted:
            return self.wanted[name]
        if not self._may_be_given(name) or name in self._world.registered or self._is_tested_first(name):
            return None
        may_be_a_slip = self.evaluator and near_miss(name, self.evaluator.variables)
        is_meant = name in self._world.set_by_tasks or name in self._world.documented
        return None if may_be_a_slip and not is_meant else self.ask_for(name, location)

    def _is_tested_first(self, name: str) -> bool:
        """A loop is evaluated before the condition, which then skips the task if the name is undefined."""
        guard = rf"\s*{re.escape(name)} is defined(\s+and\b(?!.*\bor\b).*)?\s*"
        return any(re.fullmatch(guard, str(condition.value), re.DOTALL) for condition in self.conditions)

    def _may_be_given(self, name: str) -> bool:
        # `ansible-playbook -u` sets that one.
        is_of_login = name == "ansible_user" and self._world.stops_hosts
        return self.takes_any or is_of_login or name in self._world.likely_inputs

    def passed_a_guard(self) -> None:
        """The run goes on where the real one would be turned down, so its caller's other inputs are missing too."""
        self.takes_any = self.takes_any or self._world.stops_hosts

    def ask_for(self, name: str, location: Location | None) -> Finding:
        finding = unverified(f"the input `{name}` is not given", location, f"pass `--applier-var={name}=VALUE`")
        return self.wanted.setdefault(name, finding._replace(reason=Reason.INPUT, variable=name))

    def note_optional(self, false_condition: Traced, evaluator: Evaluator) -> None:
        for reading in readings_in([false_condition]) if self.takes_any else ():
            name = reading.variable
            if name.isidentifier() and name not in evaluator.variables and name not in self._world.registered:
                message = f"the input `{name}` is not given, so tasks are left out"
                finding = unverified(message, reading.location, f"pass `--applier-var={name}=VALUE`")
                self.optional.setdefault(name, finding._replace(reason=Reason.OPTIONAL_INPUT, variable=name))

    def skipped_for_absence(self, name: str) -> Finding | None:
        """The task that would have set it may have been skipped for a name that another skipped task would have set."""
        names = [name]
        for verdict in (self.skipped[one] for one in names if one in self.skipped and not self._outranks_facts(one)):
            if absence := assumed_absence([verdict]):
                return absence
            names += dict.fromkeys(one.variable for one in readings_in([verdict]) if one.variable not in names)
        return None

    def _outranks_facts(self, name: str) -> bool:
        return self.evaluator is not None and self.evaluator.variables.level_of(name) is Level.EXTRA

    def left_blank(self, readings: Iterable[Traced], evaluator: Evaluator) -> Finding | None:
        """Takes those that are undefined, or defaults that hold nothing, for inputs. They are unknown from now on."""
        found = []
        for reading in (reading for reading in readings if self._may_be_given(reading.variable)):
            name = reading.variable
            level = evaluator.variables.level_of(name)
            if level is None:
                is_input = name not in self._world.registered and name.isidentifier()
            elif level is Level.INCLUDED:  # as it is taken for unknown
                is_input = name in self.wanted and _is_blank(reading)
            elif level is Level.EXTRA:
                is_input = _is_not_filled_in(evaluator.variables[name])
            else:
                is_input = level is Level.ROLE_DEFAULTS and _is_blank(
                    evaluator.evaluate_partly(evaluator.variables[name])
                )
            if is_input:
                found.append(self.ask_for(name, reading.location))
        return self._take_for_unknown(found)

    def left_unanswered(self, readings: Iterable[Traced], evaluator: Evaluator) -> Finding | None:
        """Takes the prompts among them for inputs."""
        asked = (one for one in readings if one.variable in self.prompted)
        unanswered = (one for one in asked if evaluator.variables.level_of(one.variable) is Level.PLAY)
        return self._take_for_unknown([self.ask_for(one.variable, one.location) for one in unanswered])

    def required_at(self, place: Location, evaluator: Evaluator) -> Finding | None:
        """Takes the variable whose definition calls `undef()` there for an input."""
        variables = evaluator.variables
        names = (name for name in variables if _is_at(variables[name].location, place) and self._may_be_given(name))
        return self._take_for_unknown([self.ask_for(name, place) for name in names])

    def _take_for_unknown(self, wanted: list[Finding]) -> Finding | None:
        for finding in wanted:
            self._state.included[finding.variable] = unknown(finding)
        return next(iter(wanted), None)


def _is_at(definition: Location | None, place: Location) -> bool:
    if definition is None or definition.file != place.file:
        return False
    return definition.line <= place.line <= max(definition.line, definition.end_line)


def _is_blank(default: Traced) -> bool:
    return all(leaf.value in (None, "", OMIT) for _, leaf in default.leaves())


def _is_not_filled_in(given: Traced) -> bool:
    """As in the summary's file of variables, saved with nothing after a name."""
    return given.value is None and given.spelling == ""


def readings_in(values: Iterable[Traced]) -> list[Traced]:
    return [node for value in values for node in value.history() if node.variable]


def assumed_absence(values: Iterable[Traced]) -> Finding | None:
    return next(filter(None, map(assumption_in, values)), None)
