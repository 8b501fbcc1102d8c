"""Puts as many goals into one run as do not stand in each other's way."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from pytest_applier.explore.aims import Goal
from pytest_applier.explore.assignment import Assigner, InputSetting, InputSettings, emptied, filled
from pytest_applier.explore.wants import DEFINED, TRUE, Input, Need, Source, Way

_PROVEN = 5


class Lessons:
    """What earlier runs have shown about inputs."""

    def __init__(self) -> None:
        # The forms of each input that have failed, as text.
        self.failed_forms: dict[Input, set[str]] = {}
        # Settings that fail together.
        self.bans: list[dict[Input, Any]] = []
        # For each `fail` that has stopped a run, the ways past it. One of them is taken.
        self.detours: list[list[Way]] = []
        # What runs have missed, and is given wherever no goal says otherwise.
        self.supplies: list[Way] = []
        self._successes: Counter[tuple[Input, str]] = Counter()

    def note_success(self, settings: InputSettings) -> None:
        self._successes.update((at, repr(setting.value)) for at, setting in settings.items())

    def rule_out(self, at: Input, value: Any) -> bool:
        """False for a value that many runs have done well with, and that more will need."""
        if self._successes[at, repr(value)] >= _PROVEN:
            return False
        self.failed_forms.setdefault(at, set()).add(repr(value))
        return True


@lru_cache(maxsize=20_000)
def _history(way: Way) -> tuple[bool, bool]:
    """Whether it needs objects to exist, and whether it needs a status."""
    finds = any(at.source is Source.OBJECT and want == TRUE for at, want in way)
    return finds, any(at.source is Source.STATUS and want != ~DEFINED for at, want in way)


@lru_cache(maxsize=20_000)
def choices_in(way: Way) -> object:
    """The needs that most often keep two ways apart."""
    return _history(way), frozenset(need for need in way if need[1].names_a_value)


class Pack:
    def __init__(self, assigner: Assigner, lessons: Lessons, sample: int) -> None:
        self.sample = sample
        self.goals: dict[Goal, Way] = {}
        self.settings: InputSettings = {}
        self._history = False, False
        # What is set for no goal.
        self.precautions: list[Input] = []
        self._assigner, self._lessons = assigner, lessons
        self._needs: dict[Input, tuple[Need, ...]] = {}
        # Needs that are known not to go with what is here, which turn most ways down at a glance.
        self._refused: set[Need] = set()
        self._emptied: set[Input] = set()
        self._filled: set[Input] = set()
        self._detours = [(ways, {assigner.unit(at) for way in ways for at, _ in way}) for ways in lessons.detours]

    def take(self, goal: Goal, way: Way) -> bool:
        # A made-up past would get in the way of goals that need none: what is found has unknown content.
        history = _history(way)
        if self.goals and (history != self._history or not self._refused.isdisjoint(way)):
            return False
        changes = self._changes(way)
        if changes is None:
            self._refused.update(need for need in way if need[1].names_a_value and self._changes((need,)) is None)
            return False
        touched = changes.keys()
        for ways, units in self._detours:
            if not units.isdisjoint(touched) and all(self._changes(way + other) is None for other in ways):
                return False
        self._add(way)
        self.goals[goal] = way
        self._history = history
        return True

    def close(self, extras: Iterable[Way]) -> None:
        """`extras` are for no goal, and are taken where they fit."""
        for way in extras:
            if self._changes(way) is not None:
                self._add(way)
        before = set(self.settings)
        supplies = (way for way in self._lessons.supplies if self._history[1] or not _history(way)[1])
        for ways in (*self._lessons.detours, *([way] for way in supplies)):
            for way in sorted(ways, key=self._added_by):
                if self._changes(way) is not None:
                    self._add(way)
                    break
        self.precautions = [at for at in self.settings if at not in before]

    def settings_for(self, ways: Iterable[Way], more: Sequence[Input] = ()) -> InputSettings:
        units = {unit for way in ways for unit in self._assigner.by_unit(way)}.union(more)
        return {at: setting for at, setting in self.settings.items() if at in units}

    def precautions_for(self, own: Iterable[Input]) -> list[Input]:
        """Those that get a run with just these settings past a `fail`."""
        near = [units for _, units in self._detours if not units.isdisjoint(own)]
        return [
            at
            for at in self.settings
            if any(at in units for units in near) and (at in self.precautions or at.source is Source.ENVIRONMENT)
        ]

    def follows(self, way: Way) -> bool:
        """Whether the settings meet its needs."""
        return all(
            self._assigner.holds(unit, needs, self.settings.get(unit), self.sample)
            for unit, needs in self._assigner.by_unit(way).items()
        )

    def _added_by(self, way: Way) -> int:
        return sum(
            at not in self.settings and setting is not None for at, (_, setting) in (self._changes(way) or {}).items()
        )

    def _add(self, way: Way) -> None:
        for unit, (needs, setting) in (self._changes(way) or {}).items():
            self._needs[unit] = needs
            if setting:
                self.settings[unit] = setting
        self._emptied |= emptied(way)
        self._filled |= filled(way)

    def _changes(self, way: Way) -> dict[Input, tuple[tuple[Need, ...], InputSetting | None]] | None:
        """None if the way does not go with what is here."""
        changes: dict[Input, tuple[tuple[Need, ...], InputSetting | None]] = {}
        for unit, more in self._assigner.by_unit(way).items():
            held = self._needs.get(unit, ())
            needs = tuple(dict.fromkeys(held + more))
            if len(needs) == len(held):
                continue
            forms = self._assigner.forms_for(unit, needs, self.sample)
            failed = self._lessons.failed_forms.get(unit)
            usable = tuple(form for form in forms if repr(form) not in failed) if forms and failed else forms
            if forms is None or (forms and not usable):
                return None
            changes[unit] = (
                needs,
                InputSetting(usable, self._assigner.is_invented(unit, needs, usable[0])) if usable else None,
            )
        empty, full = emptied(way), filled(way)
        if not (empty.isdisjoint(self._filled) and empty.isdisjoint(full) and full.isdisjoint(self._emptied)):
            return None
        new = {at: setting for at, (_, setting) in changes.items() if setting}
        for ban in self._lessons.bans if new else ():
            if not new.keys().isdisjoint(ban) and all(
                (setting := new.get(at) or self.settings.get(at)) and setting.value == value
                for at, value in ban.items()
            ):
                return None
        return changes
