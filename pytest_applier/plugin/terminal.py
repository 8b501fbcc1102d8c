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

# For each failure that it shows, pytest goes through all its reports.
_MOST_FAILURES = 100
_STYLES = {"": {}, "heading": {"bold": True}, "caution": {"yellow": True}, "alarm": {"red": True, "bold": True}}


class Terminal:
    def __init__(self, report: Report, verbose: bool) -> None:
        self._report = report
        self._verbose = verbose
        self._not_shown = 0
        self._failures: list[pytest.TestReport] = []

    @pytest.hookimpl(hookwrapper=True, tryfirst=True, specname="pytest_terminal_summary")
    def pytest_terminal_summary_begins(self, terminalreporter: Any) -> Generator[None, Any, None]:
        """pytest's section of failures gets each cause once. Its counts, its short summary and JUnit keep them all."""
        if "failed" in terminalreporter.stats and is_condensed(self._report, self._verbose):
            self._failures = terminalreporter.stats["failed"]
            shown, self._not_shown = self._condensed()
            terminalreporter.stats["failed"] = shown
        yield

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._failures:
            terminalreporter.stats["failed"] = self._failures
        if self._not_shown:
            terminalreporter.write_line(f"\n{self._not_shown} more tests fail for other causes; `-v` explains them all")
        terminalreporter.write_sep("=", "applier summary")
        for text, style in summary_lines(self._report, self._verbose):
            terminalreporter.write_line(in_locale(text), **_STYLES[style])
        if os.environ.get("GITHUB_ACTIONS") == "true":
            from pytest_applier.report.annotations import workflow_commands

            for line in workflow_commands(self._report):
                terminalreporter.write_line(line)

    def _condensed(self) -> tuple[list[pytest.TestReport], int]:
        """The failures to show, and how many with a cause of their own are past the most."""
        findings = first_of_each_cause(self._report)
        shown = [failure for failure in self._failures if failure.nodeid not in findings]
        ours = [copy.copy(failure) for failure in self._failures if findings.get(failure.nodeid)]
        for failure in ours[:_MOST_FAILURES]:
            failure.longrepr = in_locale(explain_all(findings[failure.nodeid]))
        return shown + ours[:_MOST_FAILURES], len(ours[_MOST_FAILURES:])
