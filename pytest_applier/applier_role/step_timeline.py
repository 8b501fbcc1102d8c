"""Early evaluation between the role's steps and its items."""

from __future__ import annotations

from bisect import bisect_right

from pytest_applier.checks.timeline import Assignment, Reading, Timeline, Use
from pytest_applier.releases.role import first_role
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.findings import Finding, Location, Reason, Related
from pytest_applier.values.unknown import has_unknown


class StepTimeline(Timeline):
    def __init__(self, toolchain: Toolchain) -> None:
        super().__init__()
        self._toolchain = toolchain
        # What fails in the role's opening checks, and no longer does when its item's turn comes.
        self.failed_at_opening: set[Finding] = set()

    def _too_early(self, reading: Reading, use: Use) -> Finding | None:
        assignments = self.assignments.get(reading.name, [])
        missed = bisect_right(assignments, reading.time, key=lambda assignment: assignment.time)
        if missed == len(assignments):
            return None
        assignment = assignments[missed]
        if missed and (assignment.time > use.applied or _same_value(assignments[missed - 1], assignment)):
            return None
        message = f"`{reading.name}` is read before step `{assignment.role}` sets it"
        if assignment.time <= use.applied:
            return self._finding(f"{message}, so the earlier value ships", reading.name, reading.location, assignment)
        finding = self._finding(
            f"{message}, which is after this item is applied", reading.name, reading.location, assignment
        )
        return finding._replace(severity="warning")

    def _blame_order(self, finding: Finding, use: Use | None) -> Finding:
        if finding.reason is not Reason.UNDEFINED_NAME or finding.variable not in self.assignments:
            return self._blame_placeholder(finding, use) if use and finding in self.failed_at_opening else finding
        assignment = self.assignments[finding.variable][0]
        message = f"`{finding.variable}` is read before step `{assignment.role}` sets it, and is undefined then"
        blamed = self._finding(message, finding.variable, finding.location, assignment)
        if self._toolchain.ansible.data_tagging:
            return blamed
        note = self._opening_note()
        placeholder = f'give it a placeholder in the inventory, `{finding.variable}: ""`'
        readings = [one for one in use.readings if one.name == finding.variable] if use else []
        if readings and all(reading.time >= assignment.time for reading in readings):
            return blamed._replace(notes=(note,), help=placeholder)
        return blamed._replace(notes=(note, *blamed.notes), help=f"{placeholder}, and {blamed.help}")

    def _blame_placeholder(self, finding: Finding, use: Use) -> Finding:
        """The step comes in time for the item, but the opening checks fail on what the name holds until then."""
        readings = (one for one in use.readings if one.name in self.assignments and one.location == finding.location)
        if (reading := next(readings, None)) is None:
            return finding
        assignment = self.assignments[reading.name][0]
        message = f"`{reading.name}` is read before step `{assignment.role}` sets it, and then {finding.message}"
        help = "give its placeholder the shape of the real value, or give a fallback with `| default(...)`"
        blamed = self._finding(message, reading.name, finding.location, assignment)
        return blamed._replace(notes=(self._opening_note(),), help=help)

    def _opening_note(self) -> str:
        return f"on Ansible {self._toolchain.ansible.release}, the role's opening checks evaluate the whole content"

    def _finding(self, message: str, name: str, location: Location | None, assignment: Assignment) -> Finding:
        role = self._toolchain.role
        if role.evaluates_per_entry:
            note = f"role {role.release} evaluates all the items of an entry together, after the entry's own pre-steps"
            help = "run the step in this entry's `pre_steps` or in an earlier entry"
        else:
            first = first_role(lambda other: other.evaluates_per_entry)
            note = f"role {role.release} evaluates every item before any step runs"
            help = f"use role {first} or later, with the step in this entry's `pre_steps` or in an earlier entry"
        places = ((assignment.task, "the task that sets it"), (assignment.step, "the step"))
        related = tuple(Related(place, what) for place, what in places if place)
        return Finding("early-evaluation", "error", message, location, help, (note,), related, variable=name)


def _same_value(one: Assignment, other: Assignment) -> bool:
    if one.value is None or other.value is None:
        return False
    # Two unknown results of one task are taken for the same answer to the same question.
    return bool(one.value.value == other.value.value) and (one.task == other.task or not has_unknown(one.value.value))
