"""Runs the plans of a session once, and concludes from them what is reported and whether the run fails."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

import pytest

from pytest_applier.checks.coverage import Coverage, united
from pytest_applier.checks.results import Result
from pytest_applier.checks.verdicts import does_not_load
from pytest_applier.plugin.clusters import provider_for
from pytest_applier.plugin.configuration import invoker_of
from pytest_applier.plugin.selection import PastedId
from pytest_applier.records import NamedTuple
from pytest_applier.report.content import Cell, Comparison, Report
from pytest_applier.run.crashes import crash_finding
from pytest_applier.run.execute import execute
from pytest_applier.run.job import Job
from pytest_applier.run.plan import Plan
from pytest_applier.run.publishing import Execution, publish_unselected
from pytest_applier.settings import Settings
from pytest_applier.values.findings import ApplierError
from pytest_applier.values.plain import counted

if TYPE_CHECKING:
    from pytest_applier.checks.baseline import Baseline
    from pytest_applier.plugin.baseline_file import BaselineFile


class Executed(NamedTuple):
    """What pytest-xdist's workers share."""

    results: dict[str, Result]  # of every test of the plans that ran
    selected: frozenset[str]
    coverage: Coverage = Coverage()
    remarks: Sequence[str] = ()
    failures: Sequence[str] = ()
    toolchains: Sequence[Comparison] = ()
    diff: Sequence[Comparison] | None = None
    fixable: Sequence[str] = ()  # a remark, if any finding looks so


class SessionRunner:
    def __init__(
        self, config: pytest.Config, settings: Settings, plans: Sequence[Plan], pasted: list[PastedId]
    ) -> None:
        """Raises ApplierError for a baseline or a revision that cannot be used."""
        self._pasted = pasted
        self._config = config
        self._settings = settings
        self._plans = plans
        self._baseline: BaselineFile | None = None
        if settings.baseline:
            from pytest_applier.plugin.baseline_file import BaselineFile

            self._baseline = BaselineFile(settings.baseline, config, plans, settings.update_baseline)
        self._revision = None
        if settings.diff:
            from pytest_applier.run.revision import find_revision

            self._revision = find_revision(settings.diff, plans[0].job.directory if plans else str(config.rootpath))

    def execute(self, selected: frozenset[str]) -> Executed:
        """Runs each target that has a selected test, whole."""
        updates = self._settings.update_baseline
        plans = [
            plan for plan in self._plans if self._runs_anyway(plan) or any(one.id in selected for one in plan.checks)
        ]
        executions = execute(
            plans, lambda job: closing(provider_for(self._config, job.settings).fresh()), baseline=self._accepted()
        )
        results = [result for execution in executions for result in execution.results]
        if updates:
            from pytest_applier.checks.baseline import accept, baseline_of

            everything = baseline_of(results)
            results = [accept(result, everything) for result in results]
        remarks = [remark for execution in executions for remark in execution.remarks]
        coverage = united(execution.coverage for execution in executions)
        executed = Executed({result.item.id: result for result in results}, selected, coverage, remarks)
        runs = [(plan.job, one) for plan, one in zip(plans, executions, strict=True)]
        try:
            if any(result.item.findings or result.item.accepted for result in results):
                from pytest_applier.fixes.estimate import fixable_remarks

                executed = executed._replace(fixable=list(fixable_remarks(runs)))
            return self._compared(executed, runs)
        except ApplierError as failure:
            return executed._replace(failures=[failure.finding.message])
        except Exception as crash:
            if not invoker_of(self._config).survives_crashes:
                raise
            finding = crash_finding(crash, "")
            return executed._replace(failures=[f"comparing the objects: {finding.message}; {finding.help}"])

    def _runs_anyway(self, plan: Plan) -> bool:
        """A baseline or an export must not lose a target to a selection, and a target may have no planned test."""
        settings = plan.job.settings
        is_harmless = not (settings.allow_writes and settings.cluster.startswith("context:"))
        return self._settings.update_baseline or (is_harmless and bool(settings.export or not plan.checks))

    def _compared(self, executed: Executed, runs: Sequence[tuple[Job, Execution]]) -> Executed:
        if any(job.variant for job, _ in runs):
            from pytest_applier.run.comparing import compare_toolchains

            executed = executed._replace(toolchains=list(compare_toolchains(runs)))
        if self._revision:
            from pytest_applier.plugin.diffing import diff_against

            return executed._replace(diff=diff_against(self._revision, self._config, self._pasted, self._plans, runs))
        return executed

    def conclude(self, executed: Executed) -> Report:
        ran = list(executed.results.values())
        idle = [plan for plan in self._plans if plan.checks and plan.checks[0].id not in executed.results]
        others = [result for plan in idle for result in publish_unselected(plan, self._accepted())]
        if self._baseline and not self._settings.update_baseline:
            others += self._baseline.vanished()
        shown = [one for one in (*ran, *others) if one.item.id in executed.selected or one.survives_selection]
        report = Report(
            shown,
            str(self._config.rootpath),
            [result for result in shown if result.item.id not in executed.selected and result.item.outcome == "failed"],
            executed.coverage,
            [*executed.remarks, *(() if idle else self._idle_ignores(ran))],
            executed.failures,
            {
                check.id: Cell(check.row, plan.job.variant)
                for plan in self._plans
                if plan.job.variant
                for check in plan.checks
            },
            executed.toolchains,
            self._settings.diff or "",
            executed.diff,
        )
        report = report.with_remarks(remark for plan in self._plans for remark in plan.job.remarks)
        report = report._replace(is_explored=any(plan.explored for plan in self._plans))
        report = report.with_remarks(one for plan in self._plans if plan.explored for one in plan.explored.remarks)
        if self._baseline and self._settings.update_baseline:
            return _update(self._baseline, ran, report)
        if self._baseline:
            report = report.with_remarks(_compare(self._baseline, ran, shown))
        return report.with_failures(self._below_threshold(report))

    def _accepted(self) -> Baseline | None:
        return self._baseline.entries if self._baseline and not self._settings.update_baseline else None

    def _idle_ignores(self, results: Sequence[Result]) -> Iterator[str]:
        used = {ignore for result in results for ignore in result.ignores_used}
        left = {finding.code for result in results for finding in result.item.findings if does_not_load(finding)}
        for ignore in dict.fromkeys(ignore for plan in self._plans for ignore in plan.job.settings.ignore):
            if ignore.code in left:
                yield f"note: `--applier-ignore={ignore}` does not drop the error of a file that does not load"
            elif ignore not in used and not any(result.not_started for result in results):
                yield f"note: `--applier-ignore={ignore}` no longer matches any finding"

    def _below_threshold(self, report: Report) -> Iterator[str]:
        least = self._settings.fail_under
        verified, total = report.verified_share()
        if least is not None and not total:
            yield "`--applier-fail-under` has nothing to measure: no item or task is selected"
        elif least and 100 * verified < least * total:
            yield f"fewer than the {least:g}% of items that `--applier-fail-under` asks for are verified"


def _compare(baseline: BaselineFile, ran: Sequence[Result], shown: Sequence[Result]) -> Iterator[str]:
    from pytest_applier.checks.baseline import count_mended

    accepted = sum(len(result.item.accepted) for result in shown)
    new = sum(len(result.item.findings) for result in shown if not result.not_started)
    yield f"baseline {baseline.name}: {counted(accepted, 'finding')} accepted, {new} new"
    if new:
        yield "  every new finding fails, warnings and skips too; `--applier-update-baseline` accepts them"
    if not any(result.not_started for result in ran) and (mended := count_mended(ran, baseline.entries)):
        entries = "1 entry no longer occurs" if mended == 1 else f"{mended} entries no longer occur"
        yield f"  {entries}; `--applier-update-baseline` removes them"


def _update(baseline: BaselineFile, ran: Sequence[Result], report: Report) -> Report:
    if any(result.not_started for result in ran):
        remedy = "mend the error above, or leave its target out with `--ignore=PATH`"
        return report.with_failures([f"the baseline is not written, since the run is incomplete: {remedy}"])
    try:
        entries = baseline.update(ran)
    except OSError as failure:
        return report.with_failures([f"cannot write {baseline.name}: {failure.strerror}"])
    findings = counted(sum(found.total() for found in entries.values()), "finding")
    written = f"wrote the baseline {baseline.name}: {findings} accepted in {counted(len(entries), 'test')}"
    return report.with_remarks([f"{written}; commit it, and check against it with `--applier-baseline`"])
