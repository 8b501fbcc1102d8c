"""The rounds of exploring: pack goals into a run, learn from what fails, and go on with what is left."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from pytest_applier.checks.ledger import Check
from pytest_applier.checks.secrets import Secrets
from pytest_applier.explore.assignment import Assigner
from pytest_applier.explore.blame import InputBlame
from pytest_applier.explore.goals import Goal, Goals
from pytest_applier.explore.lost_text import add_later_mismatches, as_warning, lost_in
from pytest_applier.explore.outline import Outline
from pytest_applier.explore.packing import Lessons, Pack, choices_in
from pytest_applier.explore.shrinking import Shrinker
from pytest_applier.explore.space import Space
from pytest_applier.explore.trials import Case, FaultKey, Performer, RunBudget, Trial, Trials, key_of, place_in_code
from pytest_applier.explore.wants import DEFINED, Input, Source, Way
from pytest_applier.templating.branches import Branch
from pytest_applier.values.findings import Finding, Location, Reason

_MOST_RETRIES = 4
_MANY_CAUSES = 10
_MOST_FRUITLESS = 2
# How often one finding is looked into before it is put up with.
_MOST_INQUIRIES = 3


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
        self._blame = InputBlame(self._goals, self._assigner)
        self._shrinker = Shrinker(self._trials, self._blame, self._assigner)
        self._lessons = Lessons()
        self._samples = range(len(bases))
        self.marks: set[Hashable] = {mark for base in bases for mark in base.marks}
        self._run_twice = set(self.marks)
        self.known = {key_of(finding, check) for base in bases for check, finding in base.faults()}
        self._pending = [goal for goal in self._goals.to_reach() if goal.mark not in self.marks]
        self._lossy = list(self._goals.to_lose_text())
        self._fruitless = 0
        self._put_off: set[FaultKey] = set()
        self._suspects: list[Input] = []
        self._inquiries: Counter[FaultKey] = Counter()
        self._stops: set[Location | None] = set()
        self._tasks: dict[Location, Discovered] = {}
        self._first_tasks = {mark for mark in self.marks if isinstance(mark, Location)}
        self._cases: dict[FaultKey, Case] = {}
        self._warnings: dict[FaultKey, Case] = {}
        self._losses: dict[FaultKey, Case] = {}
        # What was cut short.
        self.unjudged: list[Case] = []

    def cover(self) -> bool:
        """One round. False if nothing is left to try. Like the next methods, it raises OutOfRuns."""
        pack = self._pack(self._pending)
        if pack is None:
            return False
        if self._trials.has_run(pack.sample, pack.settings):
            for goal in pack.goals:
                del self._goals.ways(goal)[:1]
            return True
        trial = self._trials.run(pack.sample, pack.settings, partial(self._goes_again, pack))
        is_news = not trial.marks <= self.marks
        self._note(pack, trial)
        errors = self._new_cases(pack, trial)
        # Conditions come last. Those that are left by then mostly cannot be met, and guard no writing task.
        if all(goal.is_condition for goal in pack.goals):
            self._fruitless += not is_news
            if self._fruitless >= _MOST_FRUITLESS:
                self._pending.clear()
        # One failure may only follow from another.
        self._suspects = [at for case in errors for at in self._blame.involved(case.finding, case.check, case.settings)]
        troubled = {case.check.location for case in errors}
        others = [case for case in errors if not self._learn_cheaply(case)]
        lessons = len(errors) - len(others)
        # They may go with the values that have just been ruled out, which one more run tells sooner than shrinking.
        if lessons and len(others) > 1 and not self._put_off.issuperset(case.key for case in others):
            self._put_off.update(case.key for case in others)
            return True
        lessons += sum([self._learn(case) for case in others])
        # One that a `rescue` expects is no finding, but it has kept the run from the rest of its block.
        rescued = (Case(pack, pack.settings, check, finding, trial.secrets, None) for check, finding in trial.rescued)
        lessons += sum([self._learn_cheaply(case) for case in rescued])
        # The goals that were reached leave, and with them any input that has led the run away from the others.
        may_be_diverted = any(goal.mark in trial.marks for goal in pack.goals)
        for goal in pack.goals:
            is_reached = goal.mark in trial.marks if goal.mark else not any(map(_is_stop, errors))
            is_hopeless = bool(trial.rescued) and not (lessons or is_news)
            if (is_reached and goal.task not in troubled) or is_hopeless:
                goal.ways = []
            elif goal.retries < (_MOST_RETRIES if lessons else may_be_diverted and not goal.is_condition):
                goal.retries += 1
            else:
                del self._goals.ways(goal)[: None if is_reached else 1]
        for goal in self._pending:
            if goal not in pack.goals and goal.mark in trial.marks and goal.task not in troubled:
                goal.ways = []
        return True

    def lose_text(self) -> bool:
        """One round with text that YAML reads as a number."""
        pack = self._pack(self._lossy)
        if pack is None:
            return False
        trial = self._trials.run(pack.sample, pack.settings)
        add_later_mismatches(trial)
        faults = list(Case.all_in(pack, trial, self.known))
        for case in faults:
            if (goal := lost_in(case, self._blame)) is not None:
                self._losses.setdefault(case.key, case).settings = pack.settings_for(
                    [pack.goals[goal]], pack.precautions_for(pack.goals[goal])
                )
                goal.ways = []
        # Only so many causes are given for one object, and one failure hides what comes after it.
        again = {case.check.location for case in faults if len(case.check.findings) >= _MANY_CAUSES}
        others = (case for case in faults if case.key not in self._losses and case.finding.severity == "error")
        again.update(case.check.location for case in others if self._learn_cheaply(case))
        for goal in pack.goals:
            goal.retries += 1
            if goal.retries > 2 or goal.task not in again:
                goal.ways = []
        return True

    def conclude(self) -> bool:
        """Spends what runs are left on making inputs smaller, and on the warnings."""
        self._suspects = []
        for case in list(self.unjudged):
            self.unjudged.remove(case)
            self._inquire(case)
        while self._warnings:
            self._inquire(self._warnings.pop(next(iter(self._warnings))))
        for case in self._losses.values():
            if any(at in case.settings for at in case.pack.precautions):
                self._shrinker.shrink(case)
        return False

    def discoveries(self) -> list[Discovered]:
        found = [(case, self._worded(case)) for case in self._cases.values()]
        found += [(case, as_warning(case)) for case in self._losses.values() if case.key not in self._cases]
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
        return [case for case in self.unjudged if case.finding.severity == "error"]

    def _worded(self, case: Case) -> Finding:
        finding = case.finding._replace(location=place_in_code(case.finding, case.check))
        if self._assigner.space.facts.watch and any(at.source is Source.VARIABLE for at in case.settings):
            note = "it takes a change to the role's defaults, which no resource can make"
            return finding._replace(severity="warning", notes=(*finding.notes, note))
        return finding

    def _pack(self, goals: list[Goal]) -> Pack | None:
        pack = None
        for goal in (*self._largest_family(goals), *goals):
            ways = self._goals.ways(goal)
            while pack is None and ways:
                sample = min(self._samples, key=lambda sample: self._distance(ways[0], sample))
                first = Pack(self._assigner, self._lessons, sample)
                if first.take(goal, ways[0]) and first.settings:
                    pack = first
                else:
                    del ways[0]
            if pack and ways and goal not in pack.goals:
                pack.take(goal, ways[0])
        goals[:] = [goal for goal in goals if goal.ways]
        if pack:
            pack.close()
        return pack

    def _distance(self, way: Way, sample: int) -> tuple[float, float]:
        """A sample that makes the same choices has what goes with them."""
        choices = tuple(need for need in way if need[1].names_a_value)
        return self._assigner.cost(choices, sample), self._assigner.cost(way, sample)

    def _largest_family(self, goals: list[Goal]) -> list[Goal]:
        """Of the tasks and branches that need the same values, so that few runs reach much."""
        families: dict[object, list[Goal]] = {}
        for goal in goals:
            if goal.mark and not goal.is_condition and (ways := self._goals.ways(goal)):
                families.setdefault(choices_in(ways[0]), []).append(goal)
        return max(
            families.values(),
            key=lambda family: sum(1 + 3 * isinstance(one.mark, Location) for one in family),
            default=[],
        )

    def _goes_again(self, pack: Pack, first: Trial) -> bool:
        # The first run may only fill in the rest of a status, as it does for a real resource.
        has_status = any(at.source is Source.STATUS for at in pack.settings)
        if has_status and not any(goal.mark in first.marks for goal in pack.goals if not goal.is_condition):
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

    def _new_cases(self, pack: Pack, trial: Trial) -> list[Case]:
        """The errors. Warnings stand in no goal's way, so they wait."""
        errors: dict[object, Case] = {}
        for case in Case.all_in(pack, trial, self.known):
            check, finding = case.check, case.finding
            if finding.severity == "error":
                errors.setdefault((case.key, finding.location), case)
            elif trial.rescued and finding.code == "undefined-variable":
                continue  # it follows from the failure that was rescued
            elif not case.is_refusal and not self._blame.is_circumstantial(finding, {}) and case.key not in self._cases:
                content = self._blame.of_content(finding, check, pack.settings)
                if not content or self._may_be_indent(case, content):
                    self._warnings.setdefault(case.key, case)
        # Where a `rescue` meets the failure again, what else fails on its way is put off until that is out of the way.
        rescued = {key_of(finding, check) for check, finding in trial.rescued}
        if any(case.key in rescued for case in errors.values()):
            return [case for case in errors.values() if case.finding.reason is not Reason.UNDEFINED_MEMBER]
        return list(errors.values())

    def _learn(self, case: Case) -> bool:
        """Whether the next run will differ for it."""
        if case.finding.reason is Reason.NOT_OPENSHIFT or (
            case.finding.code == "not-idempotent" and case.key in self._cases
        ):
            return False
        self._inquiries[case.key] += 1
        if self._inquiries[case.key] > _MOST_INQUIRIES:
            return False
        self._inquire(case)
        return True

    def _learn_cheaply(self, case: Case) -> bool:
        """Without another run."""
        finding, lessons = case.finding, self._lessons
        if _is_stop(case):
            stops = [stop for stop in self._goals.stops_like(finding.location) if stop not in self._stops]
            self._stops.update(stops)
            if detours := list(filter(None, map(self._goals.avoiding, stops))):
                lessons.detours += detours
                return True
        content = self._blame.of_content(finding, case.check, case.settings)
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
            for at in content:
                lessons.rule_out(at, case.settings[at].value)
            return True
        return False

    def _supply(self, case: Case, nested: bool) -> bool:
        """Gives later runs what this one missed."""
        used = self._goals.used_at(case.finding.location)
        missed = [at for at in used if (len(at.path) > 1) == nested and self._assigner.unit(at) not in case.settings]
        ways = [((at, DEFINED),) for at in missed if not self._assigner.is_met((at, DEFINED), case.pack.sample)]
        new = [way for way in ways if way not in self._lessons.supplies]
        self._lessons.supplies += new
        return bool(new)

    def _may_be_indent(self, case: Case, content: list[Input]) -> bool:
        is_misplaced = case.finding.reason is Reason.UNKNOWN_FIELD and case.key not in self._inquiries
        return is_misplaced and len(content) == 1 and self._assigner.forms.has_example(content[0])

    def _inquire(self, case: Case) -> None:
        shrinker, blame, lessons = self._shrinker, self._blame, self._lessons
        is_reported = case.key in self._cases
        self._inquiries.setdefault(case.key, 0)
        self.unjudged += [] if is_reported or case.is_refusal or blame.is_circumstantial(case.finding, {}) else [case]
        shrinker.shrink(case, self._suspects)
        self._suspects[:0] = case.settings
        content = blame.of_content(case.finding, case.check, case.settings)
        counts = not is_reported and not case.is_refusal and not blame.is_circumstantial(case.finding, case.settings)
        working = None
        if content:
            counts = counts and case.finding.reason is Reason.UNKNOWN_FIELD and shrinker.is_of_indent(case, content[0])
        elif counts or _is_stop(case):
            working = shrinker.working_forms(case)
        with suppress(ValueError):
            self.unjudged.remove(case)
        if counts and not working:
            self._cases[case.key] = case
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


def _is_stop(case: Case) -> bool:
    return case.finding.reason is Reason.DELIBERATE_STOP


def _standing(check: Check) -> tuple[bool, bool]:
    return not check.failed, all(finding.severity != "unverified" for finding in check.findings)
