"""Early evaluation among the tasks of a playbook or role."""

from __future__ import annotations

import re
from collections.abc import Mapping

from pytest_applier.checks.marks import marks_of
from pytest_applier.checks.timeline import Assignment, Reading, Timeline, Use
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import Finding, Location, Reason, Related
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown

_PLACEHOLDER = r"(?i)\W*(placeholder|tbd|todo|dummy|(change|replace)[-_ ]?me)\W*"
_NO_VALUE_YET = r"(?i)\W*(|unset|unknown|none|pending)\W*"
_UNDEFINED = Traced(None)


class Setter(NamedTuple):
    task: Location
    registers: str
    is_handler: bool


class TaskTimeline(Timeline):
    """Setting a name again is everyday practice, so only what can hardly be meant is reported."""

    def __init__(self) -> None:
        super().__init__()
        self._setters: dict[int, Setter] = {}
        # The definition that each name's first assignment replaced.
        self._replaced: dict[str, Traced] = {}
        self._first_notified: dict[Location, int] = {}

    def task_finished(self, setter: Setter, facts: dict[str, Traced], earlier: Mapping[str, Traced]) -> None:
        self._replaced.update((name, earlier.get(name, _UNDEFINED)) for name in facts if name not in self.assignments)
        self.step_finished(Traced(""), dict.fromkeys(facts, setter.task), facts, {})
        self._setters[self.now] = setter

    def notified(self, handler: Location) -> None:
        self._first_notified.setdefault(handler, len(self.uses))

    def _too_early(self, reading: Reading, use: Use) -> Finding | None:
        name = reading.name
        assignment = self.assignments[name][0] if name in self._replaced else None
        if assignment is None or assignment.time <= reading.time or not self._changes_it(name, assignment):
            return None
        setter = self._setters[assignment.time]
        if setter.is_handler and use in self.uses[self._first_notified.get(setter.task, len(self.uses)) :]:
            message = f"`{name}` is read before the notified handler sets it, so the earlier value ships"
            help = "put `- ansible.builtin.meta: flush_handlers` before the task that reads it"
            return _finding(message, name, reading.location, assignment, help)._replace(severity="warning")
        if setter.registers == name:
            return None
        if assignment.time > use.applied:
            if not re.fullmatch(_PLACEHOLDER, str(self._replaced[name].value)):
                return None
            message = f"`{name}` ships as a placeholder, and only a later task sets it"
            help = "move the task that sets it before this one"
            return _finding(message, name, reading.location, assignment, help)._replace(severity="warning")
        if not self._is_stale(name, assignment):
            return None
        message = f"`{name}` is read into a fact before a later task sets it, so the earlier value ships"
        return _finding(message, name, reading.location, assignment, "move the task that sets it before this one")

    def _changes_it(self, name: str, assignment: Assignment) -> bool:
        """Whether it gives another value, which is not built on the earlier one."""
        if assignment.value is None or has_unknown(assignment.value.value):
            return False
        builds_on_it = any(read == name for read, _ in marks_of(assignment.value).reads)
        return not builds_on_it and bool(assignment.value.value != self._replaced[name].value)

    def _is_stale(self, name: str, assignment: Assignment) -> bool:
        """Keeping a previous value may be meant, unless it is a placeholder or the new one never ships."""
        earlier = self._replaced[name].value
        is_blank = any(re.fullmatch(pattern, str(earlier)) for pattern in (_PLACEHOLDER, _NO_VALUE_YET))
        if self._replaced[name] is _UNDEFINED:
            if assignment.value is None or not assignment.value.value:  # it is only reset for the next use
                return False
        elif is_blank:
            return True
        return not any(one.name == name and one.time >= assignment.time for use in self.uses for one in use.readings)

    def _blame_order(self, finding: Finding, use: Use | None) -> Finding:
        if finding.reason is not Reason.UNDEFINED_NAME or finding.variable not in self.assignments:
            return finding
        assignment = self.assignments[finding.variable][0]
        message = f"`{finding.variable}` is read before the task that sets it, and is undefined then"
        return _finding(message, finding.variable, finding.location, assignment, "move that task before this one")


def _finding(message: str, name: str, location: Location | None, assignment: Assignment, help: str) -> Finding:
    related = (Related(assignment.task, "the task that sets it"),)
    return Finding("early-evaluation", "error", message, location, help, related=related, variable=name)
