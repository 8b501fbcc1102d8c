"""The results of several commands, one after another."""

from __future__ import annotations

from pytest_applier.file_tree import Content
from pytest_applier.playbook.call import Call
from pytest_applier.playbook.modules.commands.invocation import Exit
from pytest_applier.playbook.modules.files.texts import joined
from pytest_applier.values.findings import Finding, Reason
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown


class Transcript:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._printed: list[Content] = []
        self._complaints: list[Content] = []
        self.status: int | Traced = 0
        self.failures: tuple[Finding, ...] = ()

    def add(self, result: Exit, handled: bool = False) -> None:
        """The last command's status is now lost. What it failed on is still a finding, unless the script expects it."""
        for finding in self.failures:
            expected = finding.rests_on_cluster or (handled and finding.reason is Reason.MISSING_FILE)
            if not expected and finding not in result.failures:
                self._call.report(self._call.excuse(finding) or finding)
        self.status, self.failures = result.status, result.failures
        self._printed.append(result.stdout)
        self._complaints.append(as_stream(result.stderr))

    def result(self) -> Exit:
        stderr = joined(self._complaints).text
        return Exit(
            self.status, joined(self._printed), stderr if has_unknown(stderr.value) else stderr.value, self.failures
        )


def as_stream(stderr: str | Traced) -> Content:
    return Content(stderr if isinstance(stderr, Traced) else Traced(stderr, unsafe=True))
