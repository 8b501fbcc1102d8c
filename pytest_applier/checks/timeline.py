"""Knows which step sets each fact, and who read it before then."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from pytest_applier.checks.ledger import Check
from pytest_applier.checks.marks import Read, marks_of
from pytest_applier.toolchain import Toolchain, first_role
from pytest_applier.values.findings import Finding, Location, Reason, Related
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown


class Setting(NamedTuple):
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


class Timeline:
    """One host's. Time is the number of steps that have finished."""

    def __init__(self, toolchain: Toolchain) -> None:
        self._toolchain = toolchain
        self.now = 0
        self.settings: dict[str, list[Setting]] = {}
        self.uses: list[Use] = []
        # What fails in the role's opening checks, and no longer does when its item's turn comes.
        self.failed_at_opening: set[Finding] = set()
        self._checks: list[Check] = []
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
            self.settings.setdefault(name, []).append(
                Setting(self.now + 1, str(role.value), task, role.location, facts.get(name))
            )
        self.now += 1

    def watch(self, check: Check) -> None:
        """Its undefined variables may turn out to be facts that are read too early."""
        self._checks.append(check)

    def item_applied(self, check: Check, reads: Iterable[Read], given: dict[Read, int]) -> None:
        self.uses.append(Use(check, self._readings(reads, given), self.now))

    def report(self) -> None:
        if not self.settings:
            return
        uses = {use.check: use for use in self.uses}
        for check in self._checks:
            check.findings = dict.fromkeys(self._blame_order(one, uses.get(check)) for one in check.findings)
        for use in self.uses:
            blamed = {finding.variable for finding in use.check.findings if finding.code == "early-evaluation"}
            for reading in use.readings:
                if reading.name not in blamed and (finding := self.too_early(reading, use.applied)):
                    blamed.add(reading.name)
                    use.check.add([finding])
                    if finding.severity == "error":
                        _drop_consequences(use.check, reading)

    def too_early(self, reading: Reading, applied: int) -> Finding | None:
        settings = self.settings.get(reading.name, [])
        missed = bisect_right(settings, reading.time, key=lambda setting: setting.time)
        if missed == len(settings):
            return None
        setting = settings[missed]
        if missed and (setting.time > applied or _same_value(settings[missed - 1], setting)):
            return None
        message = f"`{reading.name}` is read before step `{setting.role}` sets it"
        if setting.time <= applied:
            return self._finding(f"{message}, so the earlier value ships", reading.name, reading.location, setting)
        finding = self._finding(
            f"{message}, which is after this item is applied", reading.name, reading.location, setting
        )
        return finding._replace(severity="warning")

    def _readings(self, reads: Iterable[Read], given: dict[Read, int]) -> list[Reading]:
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

    def _blame_order(self, finding: Finding, use: Use | None) -> Finding:
        if finding.reason is not Reason.UNDEFINED_NAME or finding.variable not in self.settings:
            return self._blame_placeholder(finding, use) if use and finding in self.failed_at_opening else finding
        setting = self.settings[finding.variable][0]
        message = f"`{finding.variable}` is read before step `{setting.role}` sets it, and is undefined then"
        blamed = self._finding(message, finding.variable, finding.location, setting)
        if self._toolchain.ansible.data_tagging:
            return blamed
        note = self._opening_note()
        placeholder = f'give it a placeholder in the inventory, `{finding.variable}: ""`'
        readings = [one for one in use.readings if one.name == finding.variable] if use else []
        if readings and all(reading.time >= setting.time for reading in readings):
            return blamed._replace(notes=(note,), help=placeholder)
        return blamed._replace(notes=(note, *blamed.notes), help=f"{placeholder}, and {blamed.help}")

    def _blame_placeholder(self, finding: Finding, use: Use) -> Finding:
        """The step comes in time for the item, but the opening checks fail on what the name holds until then."""
        readings = (one for one in use.readings if one.name in self.settings and one.location == finding.location)
        if (reading := next(readings, None)) is None:
            return finding
        setting = self.settings[reading.name][0]
        message = f"`{reading.name}` is read before step `{setting.role}` sets it, and then {finding.message}"
        help = "give its placeholder the shape of the real value, or give a fallback with `| default(...)`"
        blamed = self._finding(message, reading.name, finding.location, setting)
        return blamed._replace(notes=(self._opening_note(),), help=help)

    def _opening_note(self) -> str:
        return f"on Ansible {self._toolchain.ansible.release}, the role's opening checks evaluate the whole content"

    def _finding(self, message: str, name: str, location: Location | None, setting: Setting) -> Finding:
        role = self._toolchain.role
        if role.evaluates_per_entry:
            note = f"role {role.release} evaluates all the items of an entry together, after the entry's own pre-steps"
            help = "run the step in this entry's `pre_steps` or in an earlier entry"
        else:
            first = first_role(lambda other: other.evaluates_per_entry)
            note = f"role {role.release} evaluates every item before any step runs"
            help = f"use role {first} or later, with the step in this entry's `pre_steps` or in an earlier entry"
        places = ((setting.task, "the task that sets it"), (setting.step, "the step"))
        related = tuple(Related(place, what) for place, what in places if place)
        return Finding("early-evaluation", "error", message, location, help, (note,), related, variable=name)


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


def _same_value(one: Setting, other: Setting) -> bool:
    if one.value is None or other.value is None:
        return False
    # Two unknown results of one task are taken for the same answer to the same question.
    return bool(one.value.value == other.value.value) and (one.task == other.task or not has_unknown(one.value.value))
