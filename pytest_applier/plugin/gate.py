"""The hooks of a run that checks inventories: plan, collect, execute on first use, and report."""

from __future__ import annotations

import gc
import os
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, cast

import pytest

from pytest_applier.checks.ledger import Check
from pytest_applier.checks.results import Item, Result
from pytest_applier.plugin.clusters import provider_for
from pytest_applier.plugin.configuration import read_settings, usage_errors
from pytest_applier.plugin.items import InventoryCollector, InventoryItem
from pytest_applier.plugin.selection import PastedId, choose_jobs, take_pasted_ids
from pytest_applier.report.summary import Cell, Line, summary_lines, verified_share
from pytest_applier.run.execute import execute
from pytest_applier.run.plan import Plan, make_plan
from pytest_applier.settings import Ignore, Settings, mistake
from pytest_applier.values.plain import plain

_STYLES = {"": {}, "heading": {"bold": True}, "caution": {"yellow": True}, "alarm": {"red": True, "bold": True}}
_SHARED = "applier_shared_directory"


class Outcome(NamedTuple):
    results: dict[str, Result]  # of the selected tests
    unused_ignores: list[Ignore]


@contextmanager
def _few_collections() -> Iterator[None]:
    """A run makes many small objects that live long and seldom form cycles, so collecting often only costs time."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class Gate:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._pasted = take_pasted_ids(config)
        self._settings = Settings()
        self._plans: list[Plan] = []
        self._selected: set[str] = set()
        self._outcome: Outcome | None = None
        self._is_worker = hasattr(config, "workerinput")
        self._shared_directory: str | None = getattr(config, "workerinput", {}).get(_SHARED)
        self._closing_lines: list[Line] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        with usage_errors(), _few_collections():
            self._settings = read_settings(self._config)
            jobs = choose_jobs(self._config, self._pasted)
            for job in jobs:
                provider_for(self._config, job.settings)
            self._plans = [make_plan(job) for job in jobs]
            for pasted in self._pasted:
                if not any(_named_by(pasted, plan) for plan in self._plans):
                    help = "give the same `--applier-...` options as the run that printed it"
                    raise mistake(f"no test has the id `{os.path.basename(pasted.directory)}::{pasted.rest}`", help)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        if self._shared_directory is None:
            import tempfile

            directory = tempfile.TemporaryDirectory(prefix="pytest-applier-")
            self._config.add_cleanup(directory.cleanup)
            self._shared_directory = directory.name
        node.workerinput[_SHARED] = self._shared_directory

    def pytest_report_header(self) -> list[str]:
        by_inventory: dict[str, dict[str, None]] = {}
        for plan in self._plans:
            title, *details = plan.header()
            by_inventory.setdefault(title, {}).update(dict.fromkeys(details))
        lines = [
            line
            for title, details in by_inventory.items()
            for line in (f"applier {title}", *(f"  {one}" for one in details))
        ]
        return list(map(plain, lines))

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
        self._selected = {item.nodeid for item in session.items if isinstance(item, InventoryItem)}

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._is_worker or self._config.option.collectonly:
            return
        if self._shared_directory:
            from pytest_applier.plugin.sharing import shared_results

            self._outcome = cast("Outcome | None", shared_results(self._shared_directory))
        stopped_early = session.exitstatus == pytest.ExitCode.TESTS_FAILED and self._selected
        if self._outcome is None and stopped_early and all(plan.job.settings.cluster == "fake" for plan in self._plans):
            # `-x` stopped at another test. On the fake it costs nothing to complete the reports.
            self._outcome = self._execute() if self._settings.report else None
        results = list(self._outcome.results.values()) if self._outcome else []
        self._write_reports([result.item for result in results], session)
        verified, total = verified_share(results)
        least = self._settings.fail_under
        if least and (self._outcome or self._has_no_items()) and 100 * verified < least * max(total, 1):
            self._fail(
                session, f"FAILED: fewer than the {least:g}% of items that `--applier-fail-under` asks for are verified"
            )

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        lines = list(self._closing_lines)
        if self._outcome:
            results = list(self._outcome.results.values())
            cells = {
                check.id: Cell(check.row, plan.job.variant)
                for plan in self._plans
                if plan.job.variant
                for check in plan.checks
            }
            lines[:0] = summary_lines(results, cells, self._outcome.unused_ignores, self._config.option.verbose > 0)
        elif not self._config.option.collectonly and self._has_no_items():
            lines.insert(0, Line("NOTHING WAS VERIFIED: tags or conditions leave no item", "alarm"))
        if lines:
            terminalreporter.write_sep("=", "applier summary")
        for text, style in lines:
            terminalreporter.write_line(text, **_STYLES[style])
        if self._outcome and os.environ.get("GITHUB_ACTIONS") == "true":
            from pytest_applier.report.annotations import workflow_commands

            for line in workflow_commands(
                [result.item for result in self._outcome.results.values()], str(self._config.rootpath)
            ):
                terminalreporter.write_line(line)

    def _has_no_items(self) -> bool:
        return bool(self._plans) and not any(plan.checks for plan in self._plans)

    def _asked_for(self, plan: Plan) -> list[Check]:
        pasted = [one for one in self._pasted if one.directory == plan.job.directory]
        if not pasted:
            return plan.checks
        wanted = {check.id for one in pasted for check in _named_by(one, plan)}
        return [check for check in plan.checks if check.id in wanted]

    def _item(self, id: str) -> Item:
        if self._outcome is None and self._shared_directory:
            from pytest_applier.plugin.sharing import once_among_workers

            self._outcome = once_among_workers(self._shared_directory, self._execute)
        elif self._outcome is None:
            # Set first, so that a crash of ours is not followed by applying everything again for the next test.
            self._outcome = Outcome({}, [])
            self._outcome = self._execute()
        if id not in self._outcome.results:
            pytest.fail("the run stopped with an internal error, which the first failure shows", pytrace=False)
        return self._outcome.results[id].item

    @_few_collections()
    def _execute(self) -> Outcome:
        """Runs each inventory that has a selected test, whole."""
        plans = [plan for plan in self._plans if any(check.id in self._selected for check in plan.checks)]
        executions = execute(plans, lambda job: closing(provider_for(self._config, job.settings).fresh()))
        results = [result for execution in executions for result in execution.results]
        used = {ignore for result in results for ignore in result.ignores_used}
        ignores = dict.fromkeys(ignore for plan in plans for ignore in plan.job.settings.ignore)
        unused = [ignore for ignore in ignores if ignore not in used] if len(plans) == len(self._plans) else []
        return Outcome({result.item.id: result for result in results if result.item.id in self._selected}, unused)

    def _write_reports(self, items: list[Item], session: pytest.Session) -> None:
        for path in self._settings.report:
            from pytest_applier.report.files import write_report

            try:
                write_report(path, items, str(self._config.rootpath))
            except OSError as failure:
                self._fail(session, f"FAILED: cannot write {plain(path)}: {failure.strerror}")
            else:
                self._closing_lines.append(Line(f"report: {plain(path)}"))

    def _fail(self, session: pytest.Session, reason: str) -> None:
        self._closing_lines.append(Line(reason, "alarm"))
        if session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED


def _named_by(pasted: PastedId, plan: Plan) -> list[Check]:
    """An id names one test; without its brackets, one in each toolchain; and the start of one, all below it."""
    if pasted.directory != plan.job.directory:
        return []
    id = f"{plan.job.name}::{pasted.rest}"
    exact = [check for check in plan.checks if id in (check.id, check.id.removesuffix(plan.job.id_suffix()))]
    return exact or [check for check in plan.checks if check.id.startswith(id.removesuffix("::") + "::")]
