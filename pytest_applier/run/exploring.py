"""Explores planned targets on private fakes, and adds what that finds to their plans."""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from pytest_applier.checks.secrets import Secrets
from pytest_applier.cluster.custom.extensions import openshift_groups
from pytest_applier.explore.explorer import Discovered, Explorer
from pytest_applier.explore.outline import Outline
from pytest_applier.explore.space import Space, TargetFacts
from pytest_applier.explore.trials import Focus, OutOfRuns, RunBudget, Trial, key_of, place_in_code
from pytest_applier.explore.wants import LOSSY_TEXT
from pytest_applier.playbook.syntax import Task
from pytest_applier.run.additions import Additions
from pytest_applier.run.crashes import crash_finding
from pytest_applier.run.inputs import defaults_of, with_inputs
from pytest_applier.run.job import Job
from pytest_applier.run.newest_release import upgrade_warnings
from pytest_applier.run.plan import Plan, private_venue
from pytest_applier.run.stage import Stage, Venue
from pytest_applier.templating.branches import Branch
from pytest_applier.values.findings import ApplierError, Location, unverified
from pytest_applier.values.plain import counted
from pytest_applier.values.traced import Traced

Progress = Callable[[str], None]
# The share of the runs after which each stage ends, so that the later ones get some.
_COVERING, _LOSING_TEXT = 0.85, 0.95
_NOTICEABLE_SECONDS = 5


def explored(plans: Sequence[Plan], progress: Progress = lambda text: None, keep_traces: bool = False) -> list[Plan]:
    """An operator's samples are explored together."""
    targets: dict[object, list[Plan]] = {}
    for plan in plans:
        job = plan.job
        if job.settings.explore and job.target and job.kind != "inventory" and plan.performance:
            targets.setdefault((job.name, job.profile, job.variant), []).append(plan)
    done = {
        id(plan): new
        for own in targets.values()
        for plan, new in zip(own, _survived(own, progress, keep_traces), strict=True)
    }
    return [done.get(id(plan), plan) for plan in plans]


def _survived(plans: list[Plan], progress: Progress, keep_traces: bool) -> list[Plan]:
    try:
        return _Exploration(plans, progress, keep_traces).plans()
    except ApplierError:
        return plans  # the seeds cannot be read, which executing reports
    except Exception as crash:
        if not plans[0].job.invoker.survives_crashes:
            raise
        additions = Additions(plans[0])
        additions.own_test("exploring").add([crash_finding(crash, plans[0].job.directory)])
        return [additions.plan(), *plans[1:]]


class _Enough(Exception):
    pass


class _TrialStage(Stage):
    def __init__(self, job: Job, venue: Venue, goes_again: Callable[[Trial], bool], focus: Focus | None) -> None:
        super().__init__(job, venue)
        self._goes_again, self._focus = goes_again, focus
        self._order: list[Task] = []
        self._in_first_run = 0
        self.world.passes_over = self._passes_over

    def play(self) -> None:
        super().play()
        self._in_first_run = len(self._order)
        self.repeats = self.repeats and self._goes_again(self.trial())

    def trial(self) -> Trial:
        world, secrets = self.world, Secrets()
        secrets.absorb(world.secrets)  # without the run's values, which would stay in memory
        return Trial(
            self.ledger.tests(),
            secrets,
            self._marks(),
            self._order,
            self._in_first_run,
            world.tests.rescued,
            frozenset(key.name for key in self.client.knowledge.guesses if key.name),
        )

    def _marks(self) -> frozenset[Hashable]:
        return frozenset((*self.world.tests.reached, *self.listener.branches, *self.listener.conditions))

    def _passes_over(self, task: Task) -> bool:
        self._order.append(task)
        if self._focus and (self._focus.later is None or task.location in self._focus.later):
            if self._focus.only_within is None or self._marks() <= self._focus.only_within:
                raise _Enough
            self._focus = None
        return self._focus is not None and task.location in self._focus.idle


class _Kind:
    """The jobs of one watch, or the one job of a playbook or role."""

    def __init__(self, plans: list[Plan], budget: RunBudget, keep_traces: bool) -> None:
        self.plans, self._keep_traces = plans, keep_traces
        self._jobs = [plan.job._replace(settings=plan.job.settings._replace(offline=True)) for plan in plans]
        job, extent = self._jobs[0], self._jobs[0].extent()
        job.project.forget_writes()
        arguments = {
            name: option
            for role in extent.survey.roles.values()
            for spec in role.argument_specs.values()
            for name, option in (spec.get("options") or Traced(None)).items()
        }
        outline = Outline(extent.survey, extent.templates, [visit.play for visit in job.visits()])
        bases = list(map(_base, plans))
        outline.add_files(
            sorted({mark.location.file for base in bases for mark in base.marks if isinstance(mark, Branch)})
        )
        self.explorer = Explorer(outline, Space(self._facts(), arguments), self._perform, budget, bases)

    def _facts(self) -> TargetFacts:
        job = self._jobs[0]
        assert job.target
        with private_venue(job, seeded=True) as venue:
            groups = frozenset(resource.group for resource in venue.backend.resources())
        facts = TargetFacts(
            defaults=defaults_of(job),
            by_role={path: role.defaults for path, role in job.extent().survey.roles.items()},
            fixed=job.target.site.extra_vars,
            groups=groups,
            openshift_groups=openshift_groups(),
            varies_platform=job.toolchain.platform.name == "any",
            takes_any=job.kind == "role",
        )
        if job.reconciliation is None:
            return facts
        watch, schema = job.reconciliation.watch, job.reconciliation.schema
        return facts._replace(
            samples=[one.reconciliation.resource.value for one in self._jobs if one.reconciliation],
            watch=watch,
            schema=schema.value if schema else None,
            fixed={**watch.action.variables, **facts.fixed},
            environment=job.reconciliation.environment,
            derived=frozenset(watch.finalizer.variables if watch.finalizer else ()),
        )

    def _perform(
        self,
        sample: int,
        inputs: Mapping[str, Any],
        goes_again: Callable[[Trial], bool],
        focus: Focus | None,
    ) -> Trial:
        job = with_inputs(self._jobs[sample], inputs)
        with private_venue(job, seeded=True) as venue:
            stage = _TrialStage(
                job, venue._replace(keep_traces=self._keep_traces or LOSSY_TEXT in repr(inputs)), goes_again, focus
            )
            with suppress(_Enough):
                stage.perform()
        return stage.trial()


def _base(plan: Plan) -> Trial:
    assert plan.performance
    coverage = plan.performance.coverage
    ran = [part for parts in coverage for part, has_run in parts.items() if has_run]
    return Trial(plan.checks, plan.performance.secrets, frozenset((*ran, *plan.performance.conditions)))


class _Exploration:
    def __init__(self, plans: list[Plan], progress: Progress, keep_traces: bool) -> None:
        self._plans, job = plans, plans[0].job
        self._started = time.monotonic()
        self._name = job.name + job.id_suffix()
        total = job.settings.explore
        self._budget = RunBudget(total, lambda used: progress(f"exploring {self._name}: run {used} of at most {total}"))
        by_watch: dict[object, list[Plan]] = {}
        for plan in plans:
            by_watch.setdefault(plan.job.reconciliation and plan.job.reconciliation.watch.location, []).append(plan)
        self._kinds = [_Kind(own, self._budget, keep_traces) for own in by_watch.values()]
        stages = [(_COVERING, Explorer.cover), (_LOSING_TEXT, Explorer.lose_text)]
        stages += [(1, Explorer.conclude), (1, Explorer.cover), (1, Explorer.lose_text), (1, Explorer.conclude)]
        self._is_complete = all([self._in_turns(share, step) for share, step in stages][-3:])

    def _in_turns(self, share: float, step: Callable[[Explorer], bool]) -> bool:
        """False if the runs are used up first."""
        self._budget.limit = round(self._budget.total * share)
        active = [kind.explorer for kind in self._kinds]
        try:
            while active:
                active = [explorer for explorer in active if step(explorer)]
        except OutOfRuns:
            return False
        return True

    def plans(self) -> list[Plan]:
        additions = {id(plan): Additions(plan) for plan in self._plans}
        reported = {key for kind in self._kinds for key in kind.explorer.known}
        tested = {check.location for plan in self._plans for check in plan.checks if check.kind == "task"}
        for kind in self._kinds:
            explorer = kind.explorer
            for found in explorer.discoveries():
                own = additions[id(kind.plans[found.sample])]
                if found.finding is None and found.check.location not in tested:
                    tested.add(found.check.location)
                    own.add_task(found, explorer.known)
                elif found.finding and (key := key_of(found.finding, found.check)) not in reported:
                    reported.add(key)
                    own.add_finding(found, found.finding, len(self._plans) > 1)
            for case in explorer.doubts:
                message = f"the runs were used up before it was clear whose fault this is: {case.finding.message}"
                doubt = unverified(message, place_in_code(case.finding, case.check), self._more_runs())
                additions[id(kind.plans[case.pack.sample])].add_finding(Discovered(0, case.check, case.secrets), doubt)
            tasks = {mark for mark in explorer.marks if isinstance(mark, Location)}
            branches = {mark for mark in explorer.marks if isinstance(mark, Branch)}
            additions[id(kind.plans[0])].coverage = kind.plans[0].job.extent().coverage(tasks, branches)
        for check, secrets, warning in upgrade_warnings(self._plans[0].job):
            if (key := key_of(warning, check)) not in reported:
                reported.add(key)
                additions[id(self._plans[0])].add_finding(Discovered(0, check, secrets), warning)
        runs = counted(self._budget.used, "run")
        ending = "" if self._is_complete else f", which used them up with more left to try: {self._more_runs()}"
        additions[id(self._plans[0])].remarks.append(f"explored {self._name} in {runs}{ending}")
        # pytest's own clock starts later.
        if (seconds := time.monotonic() - self._started) > _NOTICEABLE_SECONDS:
            additions[id(self._plans[0])].remarks.append(f"  that took {seconds:.0f} s, before the tests")
        return [one.plan() for one in additions.values()]

    def _more_runs(self) -> str:
        return f"pass `--applier-explore={self._budget.total * 2}`"
