"""One cause gives one message, and an item is not blamed for what a step did or may have done."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pytest_applier.checks.ledger import Check
from pytest_applier.values.findings import Finding, unverified

if TYPE_CHECKING:
    from pytest_applier.playbook.interpreter import StepResult

_WRITES_FILES = "assemble blockinfile copy fetch file get_url git lineinfile template unarchive"
_RUNS_PROGRAMS = "command raw script shell"


class Blame:
    def __init__(self) -> None:
        self._step_errors: dict[Finding, Check] = {}
        # A module that was not interpreted, and may have made the file that an item lacks.
        self._file_maker = ""

    def tasks_ran(self, check: Check, result: StepResult) -> None:
        self._step_errors.update((one, check.owner or check) for one in result.findings if one.severity == "error")
        for module, _ in result.opaque:
            if module in _WRITES_FILES.split() or (module in _RUNS_PROGRAMS.split() and check.precedes_items):
                self._file_maker = module

    def unless_a_task_makes_it(self, finding: Finding) -> Finding:
        if not (self._file_maker and finding.code == "bad-source" and finding.message.startswith("no such")):
            return finding
        message = f"{finding.message}, but a `{self._file_maker}` task, which is not run here, may make it"
        return unverified(message, finding.location, "make the file before the check, or ignore this item")

    def keep_causes_only(self, check: Check) -> None:
        for finding in [one for one in check.findings if self._step_errors.get(one, check) is not check]:
            del check.findings[finding]
            check.add([unverified("this item reads a fact of a step that failed", finding.location)])
        # What an undefined or erased variable leaves behind is not blamed again for being refused.
        causes = [one for one in check.findings if one.code in ("undefined-variable", "value-changed")]
        places = {one.location for one in causes if one.code == "undefined-variable"}
        places.update(lost.location for one in causes for lost in one.related)
        for finding in [one for one in check.findings if one.code == "rejected" and one.location in places]:
            del check.findings[finding]
