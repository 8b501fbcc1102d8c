"""The rounds of exploring: pack goals into a run, learn from what fails, and go on with what is left."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

from pytest_applier.checks.ledger import Check
from pytest_applier.checks.secrets import Secrets
from pytest_applier.explore.agenda import Agenda
from pytest_applier.explore.assignment import Assigner
from pytest_applier.explore.goals import Goals
from pytest_applier.explore.inquiries import Inquiries
from pytest_applier.explore.lost_text import add_later_mismatches, as_warning, lost_in
from pytest_applier.explore.outline import Outline
from pytest_applier.explore.packing import Pack
from pytest_applier.explore.space import Space
from pytest_applier.explore.trials import (
    Case,
    FaultKey,
    Focus,
    Performer,
    RunBudget,
    Trial,
    Trials,
    key_of,
    place_in_code,
)
from pytest_applier.explore.wants import Source
from pytest_applier.templating.branches import Branch
from pytest_applier.values.findings import Finding, Location

_MOST_RETRIES = 4
_MANY_CAUSES = 10
# Runs that reach nothing new: in a row, and in all where only conditions are sought.
_MOST_FRUITLESS, _MOST_IDLE_CONDITIONS = 12, 2


class Discovered(NamedTuple):
    sample: int
    check: Check
    secrets: Secrets
    # None for a task that only exploring reaches.
    finding: Finding | None = None
    inputs: dict[str, Any] = {}  # noqa: RUF012


class Explorer:
    """Of one playbook or role, or of one kind that an operator watches."""

    def __init__(
        self, outline: Outline, space: Space, perform: Performer, budget: RunBudget, bases: Sequence[Trial]
    ) -> None:
        self._assigner = Assigner(space)
        self._goals = Goals(outline, self._assigner, bases[0].marks)
        self._trials = Trials(perform, space, budget)
        self._outline = outline
        self.marks: set[Hashable] = {mark for base in bases for mark in base.marks}
        self.known = {key_of(finding, check) for base in bases for check, finding in base.faults()}
        self._inquiries = Inquiries(self._goals, self._assigner, self._trials, self.known)
        self._agenda = Agenda(self._goals, self._assigner, self._inquiries.lessons, self.marks)
        self._run_twice = set(self.marks)
        self._pending = [goal for goal in self._goals.to_reach() if goal.mark not in self.marks]
        self._lossy = list(self._goals.to_lose_text())
        self._fruitless = self._idle_conditions = 0
        self._put_off: set[FaultKey] = set()
        self._tasks: dict[Location, Discovered] = {}
        self._first_tasks = {mark for mark in self.marks if isinstance(mark, Location)}
        self._losses: dict[FaultKey, Case] = {}

    def cover(self) -> bool:
        """One round. False if nothing is left to try. Like the next methods, it raises OutOfRuns."""
        pack = self._agenda.pack(self._pending)
        if pack is None:
            return False
        if self._trials.has_run(pack.sample, pack.settings):
            for goal in pack.goals:
                goal.miss(self.marks)
            return True
        trial = self._trials.run(pack.sample, pack.settings, partial(self._goes_again, pack), self._cutting_short(pack))
        is_news = not trial.marks <= self.marks
        self._note(pack, trial)
        errors = self._inquiries.new_cases(pack, trial)
        if not errors and not trial.rescued:
            self._inquiries.lessons.note_success(pack.settings)
        self._tire(pack, is_news)
        # One failure may only follow from another.
        self._inquiries.suspects = [
            at for case in errors for at in self._inquiries.blame.involved(case.finding, case.check, case.settings)
        ]
        others = [case for case in errors if not self._inquiries.learn_cheaply(case)]
        lessons = len(errors) - len(others)
        # They may go with the values that have just been ruled out, which one more run tells sooner than shrinking.
        if lessons and len(others) > 1 and not self._put_off.issuperset(case.key for case in others):
            self._put_off.update(case.key for case in others)
            return True
        lessons += sum([self._inquiries.learn(case) for case in others])
        # One that a `rescue` expects is no finding, but it has kept the run from the rest of its block.
        rescued = (Case(pack, pack.settings, check, finding, trial.secrets, None) for check, finding in trial.rescued)
        lessons += sum([self._inquiries.learn_cheaply(case) for case in rescued])
        self._review(pack, trial, errors, bool(lessons), is_news)
        return True

    def _tire(self, pack: Pack, is_news: bool) -> None:
        """The goals that are left when runs keep bringing nothing mostly cannot be met."""
        has_new_value = any(goal.mark is None and not goal.retries for goal in pack.goals)
        self._fruitless = 0 if is_news else self._fruitless + (not has_new_value)
        # Conditions come last, and by then they guard no writing task.
        self._idle_conditions += not is_news and all(goal.is_condition for goal in pack.goals)
        if self._fruitless >= _MOST_FRUITLESS or self._idle_conditions >= _MOST_IDLE_CONDITIONS:
            self._pending.clear()

    def _review(self, pack: Pack, trial: Trial, errors: list[Case], has_learnt: bool, is_news: bool) -> None:
        """Settles for each goal whether it is done, gets the same way again, or gets the next."""
        troubled = {case.check.location for case in errors}
        broken = {check.location for check, _ in trial.rescued}
        has_culprit = any(goal.task in broken for goal in pack.goals)
        is_stuck = bool(broken) and not (has_learnt or is_news)
        # The goals that are done leave, and with them any input that has led the run away from the others.
        may_be_diverted = has_culprit or any(goal.mark in trial.marks for goal in pack.goals)
        faulty_lines = {key[1:] for key in self._inquiries.cases}
        for goal in self._pending:
            is_answered = goal.location[:2] in faulty_lines and (goal.mark is None or goal.mark in trial.marks)
            if is_answered or (goal.mark in trial.marks and goal.task not in troubled):
                goal.ways = []
        for goal in (goal for goal in pack.goals if goal.ways):
            is_reached = goal.mark in trial.marks if goal.mark else not any(case.is_stop for case in errors)
            is_hopeless = is_stuck and (goal.task in broken or not has_culprit)
            if (is_reached and goal.task not in troubled) or is_hopeless:
                goal.ways = []
            elif not is_reached and goal.went_otherwise(trial.marks) and (goal.retries or not may_be_diverted):
                goal.miss(trial.marks)
            elif goal.retries < (_MOST_RETRIES if has_learnt else may_be_diverted and not goal.is_condition):
                goal.retries += 1
            elif is_reached:
                goal.ways = []
            else:
                goal.miss(trial.marks)

    def lose_text(self) -> bool:
        """One round with text that YAML reads as a number."""
        pack = self._agenda.pack(self._lossy)
        if pack is None:
            return False
        trial = self._trials.run(pack.sample, pack.settings)
        add_later_mismatches(trial)
        faults = list(Case.all_in(pack, trial, self.known))
        for case in faults:
            if (goal := lost_in(case, self._inquiries.blame)) is not None:
                self._losses.setdefault(case.key, case).settings = pack.settings_for(
                    [pack.goals[goal]], pack.precautions_for(pack.settings_for([pack.goals[goal]]))
                )
                goal.ways = []
        # Only so many causes are given for one object, and one failure hides what comes after it.
        again = {case.check.location for case in faults if len(case.check.findings) >= _MANY_CAUSES}
        others = (case for case in faults if case.key not in self._losses and case.finding.severity == "error")
        again.update(case.check.location for case in others if self._inquiries.learn_cheaply(case))
        for goal in pack.goals:
            goal.retries += 1
            if goal.retries > 2 or goal.task not in again:
                goal.ways = []
        return True

    def conclude(self) -> bool:
        """Spends what runs are left on making inputs smaller, and on the warnings."""
        self._inquiries.conclude()
        for case in self._losses.values():
            if any(at in case.settings for at in case.pack.precautions):
                self._inquiries.shrinker.shrink(case)
        return False

    def discoveries(self) -> list[Discovered]:
        found = [(case, self._worded(case)) for case in self._inquiries.cases.values()]
        found += [(case, as_warning(case)) for case in self._losses.values() if case.key not in self._inquiries.cases]
        return [
            *self._tasks.values(),
            *(
                Discovered(
                    case.pack.sample,
                    case.check,
                    case.secrets,
                    finding,
                    self._trials.inputs(case.pack.sample, case.settings),
                )
                for case, finding in found
            ),
        ]

    @property
    def doubts(self) -> list[Case]:
        """The errors that there were no runs left to judge."""
        return [case for case in self._inquiries.unjudged if case.finding.severity == "error"]

    def _worded(self, case: Case) -> Finding:
        finding = case.finding._replace(location=place_in_code(case.finding, case.check))
        if self._assigner.space.facts.watch and any(at.source is Source.VARIABLE for at in case.settings):
            note = "it takes a change to the role's defaults, which no resource can make"
            return finding._replace(severity="warning", notes=(*finding.notes, note))
        return finding

    def _cutting_short(self, pack: Pack) -> Focus | None:
        """A run that has passed its goals, and met nothing new, would only repeat earlier work."""
        has_status = any(at.source is Source.STATUS for at in pack.settings)
        if has_status or any(goal.mark is None or goal.mark in self.marks for goal in pack.goals):
            return None
        later = self._outline.tasks_after(site.task for goal in pack.goals for site in goal.sites)
        return Focus(later, (), False, only_within=self.marks)

    def _goes_again(self, pack: Pack, first: Trial) -> bool:
        # The first run may only fill in the rest of a status, as it does for a real resource.
        has_status = any(at.source is Source.STATUS for at in pack.settings)
        sought = [goal.mark for goal in pack.goals if goal.mark and not goal.is_condition]
        if has_status and sought and first.marks.isdisjoint(sought):
            return True
        new = first.marks - self._run_twice
        is_clean = all(one.severity != "error" or key_of(one, check) in self.known for check, one in first.faults())
        if not any(isinstance(mark, Location) or (is_clean and isinstance(mark, Branch)) for mark in new):
            return False
        self._run_twice |= first.marks if is_clean else {check.location for check in first.checks if not check.failed}
        return True

    def _note(self, pack: Pack, trial: Trial) -> None:
        self.marks |= trial.marks
        for check in trial.checks:
            if check.kind == "task" and check.location and check.location not in self._first_tasks:
                kept = self._tasks.get(check.location)
                if kept is None or _standing(check) > _standing(kept.check):
                    self._tasks[check.location] = Discovered(pack.sample, check, trial.secrets)


def _standing(check: Check) -> tuple[bool, bool]:
    return not check.failed, all(finding.severity != "unverified" for finding in check.findings)
