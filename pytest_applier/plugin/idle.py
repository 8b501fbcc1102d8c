"""Options of the gate that were given with nothing to check. Every pytest run loads this, so it imports little."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

# A run that is asked to judge, and judges nothing, must not be green.
_JUDGING = ("strict", "error", "baseline", "update_baseline")
_WRITING = ("report", "render", "export", "diff", "record", "fix")
_REACHES_THE_FIXTURE = ("strict", "error")


def warn_of_idle_options(config: pytest.Config) -> None:
    """Only flags that were typed count: `addopts` and ini keys also serve the runs that do name a target."""
    typed = {str(argument).partition("=")[0] for argument in config.invocation_params.args}
    names = [name for name in (*_JUDGING, *_WRITING) if _flag(name) in typed]
    if names and not config.option.collectonly:
        config.pluginmanager.register(_IdleOptions(names), "applier-idle-options")


def _flag(name: str) -> str:
    return "--applier-" + name.replace("_", "-")


class _IdleOptions:
    def __init__(self, names: list[str]) -> None:
        self._names = names

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        # The report is what pytest-xdist passes on to its controller.
        (yield).get_result().uses_applier = "applier" in getattr(item, "fixturenames", ())

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if getattr(report, "uses_applier", False):
            self._names = [name for name in self._names if name not in _REACHES_THE_FIXTURE]

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.exitstatus == pytest.ExitCode.OK and any(name in _JUDGING for name in self._names):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._names:
            flags = ", ".join(f"`{_flag(name)}`" for name in self._names)
            line = f"NOTHING WAS CHECKED for {flags}: name a target with `--applier-check` or `--applier-inventory`"
            terminalreporter.write_line(line, red=True, bold=True)
