"""What the gate prints when the tests are over."""

from __future__ import annotations

import copy
import os
from collections.abc import Generator
from typing import Any

import pytest

from pytest_applier.report.content import Report
from pytest_applier.report.failures import first_of_each_cause, is_condensed
from pytest_applier.report.summary import summary_lines
from pytest_applier.values.explanation import explain_all
from pytest_applier.values.plain import in_locale

_STYLES = {"": {}, "heading": {"bold": True}, "caution": {"yellow": True}, "alarm": {"red": True, "bold": True}}


class Terminal:
    def __init__(self, report: Report, verbose: bool) -> None:
        self._report = report
        self._verbose = verbose
        self._failures: list[pytest.TestReport] = []

    @pytest.hookimpl(hookwrapper=True, tryfirst=True, specname="pytest_terminal_summary")
    def pytest_terminal_summary_begins(self, terminalreporter: Any) -> Generator[None, Any, None]:
        """pytest's section of failures gets each cause once. Its counts, its short summary and JUnit keep them all."""
        if "failed" in terminalreporter.stats and is_condensed(self._report, self._verbose):
            self._failures = terminalreporter.stats["failed"]
            terminalreporter.stats["failed"] = list(self._condensed())
        yield

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._failures:
            terminalreporter.stats["failed"] = self._failures
        terminalreporter.write_sep("=", "applier summary")
        for text, style in summary_lines(self._report, self._verbose):
            terminalreporter.write_line(in_locale(text), **_STYLES[style])
        if os.environ.get("GITHUB_ACTIONS") == "true":
            from pytest_applier.report.annotations import workflow_commands

            for line in workflow_commands(self._report):
                terminalreporter.write_line(line)

    def _condensed(self) -> Generator[pytest.TestReport, None, None]:
        findings = first_of_each_cause(self._report)
        for failure in self._failures:
            if failure.nodeid not in findings:
                yield failure
            elif findings[failure.nodeid]:
                shorter = copy.copy(failure)
                shorter.longrepr = in_locale(explain_all(findings[failure.nodeid]))
                yield shorter
