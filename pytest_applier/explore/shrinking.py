"""From a finding in a run with many inputs to the fewest that cause it, and to whether it counts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import yaml

from pytest_applier.explore.aims import Goal
from pytest_applier.explore.assignment import Assigner, InputSettings
from pytest_applier.explore.blame import InputBlame
from pytest_applier.explore.goals import Goals
from pytest_applier.explore.trials import Case, Trials, place_in_code
from pytest_applier.explore.wants import Input
from pytest_applier.values.findings import Reason

_FEW = 4
# Past so many, the failure depends on how the inputs mask each other, and halving would only use the runs up.
_MOST_CAUSES, _MOST_RUNS = 6, 14


class Shrinker:
    """Its methods raise OutOfRuns, and leave the case as far as they got."""

    def __init__(self, trials: Trials, blame: InputBlame, assigner: Assigner, goals: Goals) -> None:
        self._trials, self._blame, self._assigner, self._goals = trials, blame, assigner, goals

    def shrink(self, case: Case, suspects: Sequence[Input] = ()) -> None:
        """Until no one setting can be left out. The likeliest causes are put first, and the list is cut by halving."""
        if case.is_smallest:
            return
        guess = self._guess(case)
        if not (0 < len(guess) < len(case.settings) and self._adopts(case, guess)):
            suspects = [*guess, *suspects]
        everything = case.settings
        pool = [at for at in dict.fromkeys((*suspects, *self._by_nearness(case), *everything)) if at in everything]
        # What it takes to get there at all needs no run to tell.
        places = place_in_code(case.finding, case.check), case.check.location
        required = {at for place in places for at in self._goals.required_for(place, case.sample)}
        needed = [at for at in pool if at in required]
        pool = [at for at in pool if at not in needed]

        def suffices(count: int) -> bool:
            kept = {*needed, *pool[:count]}
            return bool(kept) and self._adopts(case, {at: one for at, one in everything.items() if at in kept})

        last_run = self._trials.budget.used + _MOST_RUNS
        while pool and self._trials.budget.used < last_run and len(needed) < _MOST_CAUSES and not suffices(0):
            too_few, enough, step = 0, len(pool), 1 if len(pool) > _FEW else len(pool)
            while enough - too_few > 1:
                count = min(too_few + step, (too_few + enough + 1) // 2 if len(pool) > _FEW else enough - 1)
                too_few, enough = (too_few, count) if suffices(count) else (count, enough)
                step *= 4
            needed.append(pool[enough - 1])
            del pool[enough - 1 :]
        case.is_smallest = True

    def working_forms(self, case: Case) -> InputSettings | None:
        """Other forms of the invented values with which the finding is the values' fault, or is gone. None if none."""
        involved = self._blame.involved(case.finding, case.check, case.settings)
        varied = [at for at in case.invented if at in involved] or case.invented
        if case.finding.reason is Reason.UNDEFINED_NAME or case.finding.code == "not-idempotent":
            return None
        # What is not at the place of the finding is tried in one other form only.
        most = None if any(at in involved for at in varied) else 2
        # Where nothing tells the shape of a value, any form that loads clears the template.
        is_known = not case.finding.is_unreadable_file or all(map(self._assigner.forms.has_example, varied))
        for turn in range(1, max((len(case.settings[at].forms[:most]) for at in varied), default=0)):
            other = dict(case.settings)
            for at in varied:
                other[at] = other[at]._replace(forms=other[at].forms[turn:] or other[at].forms)
            found = self._trials.probe(case, other)
            if found is None or not (is_known or found.finding.code == case.finding.code):
                return other
        return None

    def is_of_indent(self, case: Case, at: Input) -> bool:
        """Whether each member of a mapping does alone, where two do not."""
        setting = case.settings[at]
        value = _loaded(setting.value)
        if not isinstance(value, dict) or len(value) < 2:
            return False
        for key in islice(reversed(value), 2):
            alone = {key: value[key]}
            form = yaml.safe_dump(alone) if isinstance(setting.value, str) else alone
            if self._trials.probe(case, case.settings | {at: setting._replace(forms=(form,))}):
                return False
        return True

    def _adopts(self, case: Case, settings: InputSettings) -> bool:
        found = self._trials.probe(case, settings)
        if found is None or found.key != case.key:
            return False
        case.settings = settings
        case.check, case.finding, case.secrets = found.check, found.finding, found.secrets
        return True

    def _guess(self, case: Case) -> InputSettings:
        """What it takes to get to the lines of the finding, and what is printed there."""
        finding, pack = case.finding, case.pack
        involved = self._blame.involved(finding, case.check, case.settings)
        places = [place_in_code(finding, case.check), *(one.location for one in finding.related), case.check.location]
        places += (hop.location for hop in finding.whole_trail[-1:])
        choices = [self._goals.leading_to(place) for place in places]
        ways = [way for ways in choices for way in islice(filter(pack.follows, ways), 1)]
        # A value may be at fault where it is printed, and the finding placed where it was typed.
        if not choices[0]:
            printing = [way for way in pack.goals.values() if any(at in involved for at in pack.settings_for([way]))]
            ways += sorted(printing, key=len)[-1:]
        own = pack.settings_for(ways, involved)
        kept = pack.settings_for(ways, [*involved, *pack.precautions_for(own)])
        return {at: one for at, one in case.settings.items() if at in kept}

    def _by_nearness(self, case: Case) -> Iterator[Input]:
        pack, place = case.pack, place_in_code(case.finding, case.check)

        def distance(goal: Goal) -> tuple[int, int]:
            if goal.location.file == place.file:
                return 0, abs(goal.location.line - place.line)
            return 1 if goal.task == case.check.location else 2 if goal.task and goal.task.file == place.file else 3, 0

        yield from self._blame.involved(case.finding, case.check, case.settings)
        for goal in sorted(pack.goals, key=distance):
            yield from pack.settings_for([pack.goals[goal]])


def _loaded(value: Any) -> Any:
    try:
        return yaml.safe_load(value) if isinstance(value, str) else value
    except yaml.YAMLError:
        return None
