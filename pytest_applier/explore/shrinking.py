"""From a finding in a run with many inputs to the fewest that cause it, and to whether it counts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import yaml

from pytest_applier.explore.assignment import Assigner, Settings
from pytest_applier.explore.blame import Blame
from pytest_applier.explore.trials import Case, Trials, place_in_code
from pytest_applier.explore.wants import Input
from pytest_applier.values.findings import Reason

_FEW = 5


class Shrinker:
    """Its methods raise OutOfRuns, and leave the case as far as they got."""

    def __init__(self, trials: Trials, blame: Blame, assigner: Assigner) -> None:
        self._trials, self._blame, self._assigner = trials, blame, assigner

    def narrow(self, case: Case, others: Iterable[Case] = ()) -> None:
        """Tries what the code suggests, which mostly saves halving."""
        earlier = [
            one.settings for one in others if one.pack is case.pack and one.check.location != case.check.location
        ]
        first, *rest = self._guesses(case)
        for guess in (first, *earlier[-1:], *rest):
            if guess and len(guess) < len(case.settings) and self._adopts(case, guess):
                return

    def shrink(self, case: Case) -> None:
        """Until no one setting can be left out."""
        size = len(case.settings) // 2 if len(case.settings) > _FEW else 1
        while len(case.settings) > 1:
            units = list(case.settings)
            for start in range(0, len(units), size):
                rest = {at: one for at, one in case.settings.items() if at not in units[start : start + size]}
                if rest and len(rest) < len(case.settings):
                    self._adopts(case, rest)
            if size == 1:
                return
            size = max(min(size, len(case.settings)) // 2, 1) if len(case.settings) > _FEW else 1

    def working_forms(self, case: Case) -> Settings | None:
        """Other forms of the invented values with which the finding is the values' fault, or is gone. None if none."""
        involved = self._blame.involved(case.finding, case.check, case.settings)
        varied = [at for at in case.invented if at in involved] or case.invented
        if case.finding.reason is Reason.UNDEFINED_NAME or case.finding.code == "not-idempotent":
            return None
        # What is not at the place of the finding is tried in one other form only.
        most = None if any(at in involved for at in varied) else 2
        is_known = all(map(self._assigner.forms.has_example, varied))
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

    def _adopts(self, case: Case, settings: Settings) -> bool:
        found = self._trials.probe(case, settings)
        if found is None or found.key != case.key:
            return False
        case.settings = settings
        case.check, case.finding, case.secrets = found.check, found.finding, found.secrets
        return True

    def _guesses(self, case: Case) -> Iterator[Settings]:
        pack, place = case.pack, place_in_code(case.finding, case.check)
        involved = self._blame.involved(case.finding, case.check, case.settings)
        own = [goal for goal in pack.goals if goal.task == case.check.location or goal.location.file == place.file]
        above = [goal for goal in own if goal.location.file == place.file and goal.location.line <= place.line]
        nearest = max((goal.location.line for goal in above), default=0)
        ways = [pack.goals[goal] for goal in above if goal.location.line == nearest]
        ways = ways or [pack.goals[goal] for goal in own if goal.mark == case.check.location]
        if not above:
            printing = [way for way in pack.goals.values() if any(at in involved for at in pack.settings_for([way]))]
            ways += sorted(printing, key=len)[-1:]
        yield pack.settings_for(ways, involved)
        yield pack.settings_for(ways, [*involved, *pack.precautions])
        yield pack.settings_for((pack.goals[goal] for goal in own), [*involved, *pack.precautions])


def _loaded(value: Any) -> Any:
    try:
        return yaml.safe_load(value) if isinstance(value, str) else value
    except yaml.YAMLError:
        return None
