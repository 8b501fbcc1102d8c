"""The hooks of a run that checks inventories: plan, collect, execute on first use, and report."""

from __future__ import annotations

import os
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pytest

from pytest_applier.checks.ledger import Check
from pytest_applier.checks.results import Item
from pytest_applier.plugin.clusters import provider_for
from pytest_applier.plugin.configuration import read_settings, typed_arguments, usage_errors
from pytest_applier.plugin.garbage import few_collections, keep_until_exit
from pytest_applier.plugin.items import InventoryCollector, InventoryItem
from pytest_applier.plugin.running import Executed, SessionRunner
from pytest_applier.plugin.selection import ChosenJobs, PastedId, choose_jobs, take_pasted_ids
from pytest_applier.plugin.terminal import Terminal
from pytest_applier.report.content import Report
from pytest_applier.report.header import header_lines
from pytest_applier.run.crashes import crash_finding
from pytest_applier.run.job import Job
from pytest_applier.run.plan import Plan
from pytest_applier.run.publishing import load_failures, plan_or_crash
from pytest_applier.settings import Settings, mistake

if TYPE_CHECKING:
    from pytest_applier.fixes.mending import Mending

_SHARED = "applier_shared_directory"
_NOTHING = Executed({}, frozenset())
_ORDERLY_ENDS = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)


class Gate:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        typed_arguments(config)
        self._pasted = take_pasted_ids(config)
        self._settings = Settings()
        self._plans: list[Plan] = []
        self._runner: SessionRunner | None = None
        self._selected: frozenset[str] = frozenset()
        self._has_other_tests = False
        self._executed: Executed | None = None
        self._mending: Mending | None = None
        self._fixing_failures: list[str] = []
        self._is_worker = hasattr(config, "workerinput")
        self._shared_directory: str | None = getattr(config, "workerinput", {}).get(_SHARED)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        with usage_errors(), few_collections():
            self._settings = read_settings(self._config)
            chosen = choose_jobs(self._config, self._pasted)
            for job in chosen.asked_for:
                provider_for(self._config, job.settings)
            # pytest-xdist starts its workers after this, so they read the mended files.
            is_fixing = self._settings.fix and not (self._is_worker or self._config.option.collectonly)
            chosen, plans = self._mended(chosen) if is_fixing else (chosen, [])
            self._plans = plans or self._planned(chosen.asked_for)
            broken = list(filter(load_failures, map(plan_or_crash, chosen.passed_over)))
            self._runner = SessionRunner(self._config, self._settings, [*self._plans, *broken], self._pasted)
            for pasted in self._pasted:
                if not any(_named_by(pasted, plan) or load_failures(plan) for plan in self._plans):
                    help = "give the same `--applier-...` options as the run that printed it"
                    raise mistake(f"no test has the id `{os.path.basename(pasted.directory)}::{pasted.rest}`", help)
            keep_until_exit(self._config)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        if self._shared_directory is None:
            import tempfile

            directory = tempfile.TemporaryDirectory(prefix="pytest-applier-")
            self._config.add_cleanup(directory.cleanup)
            self._shared_directory = directory.name
        node.workerinput[_SHARED] = self._shared_directory

    def pytest_report_header(self) -> list[str]:
        return header_lines((plan.header() for plan in self._plans), self._config.option.verbose > 0)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if not isinstance(collector, pytest.Session) or not report.passed:
            return
        inventories: dict[tuple[str, str], list[Check]] = {}
        for plan in self._plans:
            inventories.setdefault((plan.job.name, plan.job.directory), []).extend(self._asked_for(plan))
        report.result = [
            *report.result,
            *(
                InventoryCollector.from_parent(
                    collector, name=name, nodeid=name, path=Path(directory), checks=checks, lookup=self._item
                )
                for (name, directory), checks in inventories.items()
            ),
        ]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._selected = frozenset(item.nodeid for item in session.items if isinstance(item, InventoryItem))
        self._has_other_tests = len(self._selected) < len(session.items)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._is_worker or self._config.option.collectonly or self._runner is None:
            return
        if self._shared_directory:
            from pytest_applier.plugin.sharing import shared_results

            self._executed = cast("Executed | None", shared_results(self._shared_directory))
        if self._executed is None:
            self._executed = self._execute() if self._completes(session) else _NOTHING
        if self._executed is _NOTHING and self._settings.update_baseline:
            return
        report = self._write_reports(self._with_fixes(self._runner.conclude(self._executed)))
        if self._plans or report.failures or report.results:
            self._config.pluginmanager.register(Terminal(report, self._config.option.verbose > 0), "applier-terminal")
        is_green = session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
        if is_green and (report.failures or report.unselected):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _planned(self, jobs: list[Job]) -> list[Plan]:
        plans = [plan_or_crash(job) for job in jobs]
        if not any(job.settings.explore for job in jobs):
            return plans
        from pytest_applier.plugin.progress import progress_line
        from pytest_applier.run.exploring import explored

        with progress_line(self._config) as progress:
            return explored(plans, progress)

    def _mended(self, chosen: ChosenJobs) -> tuple[ChosenJobs, list[Plan]]:
        """The jobs as the files are afterwards, and their plans if those were made and still hold.

        What exploring finds is mended on a run with its input.
        """
        jobs = chosen.asked_for
        plans = self._planned(jobs) if any(job.settings.explore for job in jobs) else []
        self._mending = self._find_fixes([*jobs, *(job for plan in plans for job in plan.repeating_jobs())])
        if self._mending:
            self._mending.save()
            if self._mending.has_edits:
                return choose_jobs(self._config, self._pasted), []
        return chosen, plans

    def _find_fixes(self, jobs: list[Job]) -> Mending | None:
        from pytest_applier.plugin.fixing import find_fixes

        try:
            return find_fixes(jobs, str(self._config.rootpath), self._pasted)
        except Exception as crash:
            if self._config.option.fulltrace:
                raise
            finding = crash_finding(crash, "")
            self._fixing_failures = [f"looking for fixes: {finding.message}; {finding.help}"]
            return None

    def _with_fixes(self, report: Report) -> Report:
        assert self._executed
        if not self._settings.fix and self._settings.reports_fixes and self._executed.fixable:
            with few_collections():
                self._mending = self._find_fixes(
                    [job for plan in self._plans for job in (plan.job, *plan.repeating_jobs())]
                )
        if self._mending:
            return self._mending.add_to(report, self._config.option.verbose > 0)
        return report.with_remarks(self._executed.fixable).with_failures(self._fixing_failures)

    def _completes(self, session: pytest.Session) -> bool:
        """Whether to run the targets though no test asked: `-x` stopped at another test, or none is selected."""
        if session.exitstatus not in _ORDERLY_ENDS:
            return False
        if not self._selected:
            return True  # which runs only the targets that run whatever is selected
        on_the_fake = all(plan.job.settings.cluster == "fake" for plan in self._plans)
        return self._settings.update_baseline or (on_the_fake and bool(self._settings.report))

    def _asked_for(self, plan: Plan) -> list[Check]:
        pasted = [one for one in self._pasted if one.directory == plan.job.directory]
        if not pasted:
            return plan.checks
        wanted = {check.id for one in pasted for check in _named_by(one, plan)}
        return [check for check in plan.checks if check.id in wanted]

    @few_collections()
    def _execute(self) -> Executed:
        assert self._runner
        executed = self._runner.execute(self._selected)
        # What other tests have left must still be collected, for pytest to warn of it.
        if not self._has_other_tests:
            keep_until_exit(self._config)
        return executed

    def _item(self, id: str) -> Item:
        if self._executed is None and self._shared_directory:
            from pytest_applier.plugin.sharing import once_among_workers

            self._executed = once_among_workers(self._shared_directory, self._execute)
        elif self._executed is None:
            # Set first, so that a crash of ours is not followed by applying everything again for the next test.
            self._executed = _NOTHING
            self._executed = self._execute()
        if id not in self._executed.results:
            pytest.fail("the run stopped with an internal error, which the first failure shows", pytrace=False)
        return self._executed.results[id].item

    def _write_reports(self, report: Report) -> Report:
        remarks, failures = [], []
        for path in self._settings.report:
            try:
                from pytest_applier.report.files import write_report

                write_report(path, report)
            except OSError as failure:
                failures.append(f"cannot write {path}: {failure.strerror}")
            else:
                remarks.append(f"report: {path}")
        return report.with_remarks(remarks).with_failures(failures)


def _named_by(pasted: PastedId, plan: Plan) -> list[Check]:
    """An id names one test; without its brackets, one in each toolchain; and the start of one, all below it."""
    if pasted.directory != plan.job.directory:
        return []
    id = f"{plan.job.name}::{pasted.rest}"
    exact = [check for check in plan.checks if id in (check.id, check.id.removesuffix(plan.job.id_suffix()))]
    return exact or [check for check in plan.checks if check.id.startswith(id.removesuffix("::") + "::")]
