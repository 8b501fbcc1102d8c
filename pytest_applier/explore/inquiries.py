"""Looks into what fails in a run: whether it counts, and what later runs should do otherwise."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress

from pytest_applier.explore.assignment import Assigner
from pytest_applier.explore.blame import InputBlame
from pytest_applier.explore.goals import Goals
from pytest_applier.explore.packing import Lessons, Pack
from pytest_applier.explore.shrinking import Shrinker
from pytest_applier.explore.trials import Case, FaultKey, Trial, Trials, key_of
from pytest_applier.explore.wants import DEFINED, Input, Source
from pytest_applier.values.findings import Location, Reason

# How often one finding is looked into before it is put up with.
_MOST_INQUIRIES = 3


class Inquiries:
    """What takes a run raises OutOfRuns."""

    def __init__(self, goals: Goals, assigner: Assigner, trials: Trials, known: set[FaultKey]) -> None:
        """`known` is what the target's own runs have found."""
        self._goals, self._assigner, self.known = goals, assigner, known
        self.blame = InputBlame(goals, assigner)
        self.shrinker = Shrinker(trials, self.blame, assigner, goals)
        self.lessons = Lessons()
        # The findings that count, and those whose inquiry was cut short.
        self.cases: dict[FaultKey, Case] = {}
        self.unjudged: list[Case] = []
        self.suspects: list[Input] = []
        self._warnings: dict[FaultKey, Case] = {}
        self._inquiries: Counter[FaultKey] = Counter()
        self._stops: set[Location | None] = set()

    def conclude(self) -> None:
        self.suspects = []
        for case in list(self.unjudged):
            self.unjudged.remove(case)
            self._inquire(case)
        while self._warnings:
            self._inquire(self._warnings.pop(next(iter(self._warnings))))

    def new_cases(self, pack: Pack, trial: Trial) -> list[Case]:
        """The errors. Warnings stand in no goal's way, so they wait."""
        errors: dict[object, Case] = {}
        cases = list(Case.all_in(pack, trial, self.known))
        has_failed = any(case.finding.severity == "error" and case.finding.code != "not-idempotent" for case in cases)
        for case in cases:
            check, finding = case.check, case.finding
            if finding.severity == "error":
                errors.setdefault((case.key, finding.location), case)
            elif trial.rescued and finding.code == "undefined-variable":
                continue  # it follows from the failure that was rescued
            elif (has_failed or trial.rescued) and finding.code == "not-idempotent":
                continue  # likewise, and a run without the failure is yet to go twice
            elif not case.is_refusal and not self.blame.is_circumstantial(finding, {}) and case.key not in self.cases:
                content = self.blame.of_content(finding, check, pack.settings)
                earlier = self._warnings.get(case.key)
                is_simplest = earlier is None or len(case.settings) < len(earlier.settings)
                if is_simplest and (not content or self._may_be_indent(case, content)):
                    self._warnings[case.key] = case
        # Where a `rescue` meets the failure again, what else fails on its way is put off until that is out of the way.
        rescued = {key_of(finding, check) for check, finding in trial.rescued}
        if any(case.key in rescued for case in errors.values()):
            return [case for case in errors.values() if case.finding.reason is not Reason.UNDEFINED_MEMBER]
        return list(errors.values())

    def learn(self, case: Case) -> bool:
        """Whether the next run will differ for it."""
        if case.finding.reason is Reason.NOT_OPENSHIFT or (
            case.finding.code == "not-idempotent" and case.key in self.cases
        ):
            return False
        content = self.blame.of_content(case.finding, case.check, case.settings)
        if content and not self._may_be_indent(case, content):
            # The values have done well elsewhere, so they are kept only from the choices of this run.
            ban = {at: one.value for at, one in case.settings.items() if at in content or not one.is_invented}
            is_new = ban not in self.lessons.bans
            self.lessons.bans.append(ban)
            return is_new
        self._inquiries[case.key] += 1
        if self._inquiries[case.key] > _MOST_INQUIRIES:
            return False
        self._inquire(case)
        return True

    def learn_cheaply(self, case: Case) -> bool:
        """Without another run."""
        finding, lessons = case.finding, self.lessons
        if case.is_stop:
            stops = [stop for stop in self._goals.stops_like(finding.location) if stop not in self._stops]
            self._stops.update(stops)
            if detours := list(filter(None, map(self._goals.avoiding, stops))):
                lessons.detours += detours
                return True
        content = self.blame.of_content(finding, case.check, case.settings)
        if finding.reason is Reason.UNDEFINED_MEMBER and self._supply(case, nested=True):
            return True
        if finding.reason is Reason.UNDEFINED_NAME and any(at.source is Source.STATUS for at in case.settings):
            # A real status holds more than the one field that a condition asks for.
            ways = [
                way
                for way in self._goals.defining(finding.variable)
                if any(at.source is Source.STATUS for at, _ in way)
            ]
            if ways and ways[0] not in lessons.supplies:
                lessons.supplies.append(ways[0])
                return True
        if content and not self._may_be_indent(case, content):
            return sum(lessons.rule_out(at, case.settings[at].value) for at in content) > 0
        return False

    def _supply(self, case: Case, nested: bool) -> bool:
        """Gives later runs what this one missed."""
        used = [at for at in self._goals.used_at(case.finding.location) if at.source is not Source.CONTENT]
        missed = [at for at in used if (len(at.path) > 1) == nested and self._assigner.unit(at) not in case.settings]
        ways = [((at, DEFINED),) for at in missed if not self._assigner.is_met((at, DEFINED), case.pack.sample)]
        new = [way for way in ways if way not in self.lessons.supplies]
        self.lessons.supplies += new
        return bool(new)

    def _may_be_indent(self, case: Case, content: list[Input]) -> bool:
        is_misplaced = case.finding.reason is Reason.UNKNOWN_FIELD and case.key not in self._inquiries
        return is_misplaced and len(content) == 1 and self._assigner.forms.has_example(content[0])

    def _inquire(self, case: Case) -> None:
        shrinker, blame, lessons = self.shrinker, self.blame, self.lessons
        is_reported = case.key in self.cases
        self._inquiries.setdefault(case.key, 0)
        self.unjudged += [] if is_reported or case.is_refusal or blame.is_circumstantial(case.finding, {}) else [case]
        shrinker.shrink(case, self.suspects)
        self.suspects[:0] = case.settings
        content = blame.of_content(case.finding, case.check, case.settings)
        counts = not is_reported and not case.is_refusal and not blame.is_circumstantial(case.finding, case.settings)
        counts = counts and not (
            case.finding.code in ("not-idempotent", "early-evaluation") and case.names_a_missing_object
        )
        working = None
        if content:
            counts = counts and case.finding.reason is Reason.UNKNOWN_FIELD and shrinker.is_of_indent(case, content[0])
        elif counts or case.is_stop:
            working = shrinker.working_forms(case)
        with suppress(ValueError):
            self.unjudged.remove(case)
        if counts and not working:
            self.cases[case.key] = case
        if case.finding.severity != "error" or case.finding.code == "not-idempotent":
            return
        for at, setting in working.items() if working else ():
            for form in case.settings[at].forms[: len(case.settings[at].forms) - len(setting.forms)]:
                lessons.rule_out(at, form)
        for at in content:
            lessons.rule_out(at, case.settings[at].value)
        is_mended = case.finding.reason is Reason.UNDEFINED_NAME and self._supply(case, nested=False)
        if not (working or content or is_mended):
            lessons.bans.append({at: setting.value for at, setting in case.settings.items()})
