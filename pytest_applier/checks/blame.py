"""One cause gives one message, and an item is not blamed for what a step did or may have done."""

from __future__ import annotations

from pytest_applier.checks.ledger import Check
from pytest_applier.values.findings import Finding, Reason, Related, unverified


class Blame:
    def __init__(self) -> None:
        self._step_errors: dict[Finding, Check] = {}
        # A task of a pre-step that was not interpreted, and may have made the file that an item lacks.
        self.file_maker: Finding | None = None

    def step_ran(self, check: Check) -> None:
        self._step_errors.update((one, check.owner or check) for one in check.findings if one.severity == "error")

    def unless_a_task_makes_it(self, finding: Finding) -> Finding:
        if not (self.file_maker and finding.reason is Reason.MISSING_FILE):
            return finding
        message = f"{finding.message}, but a task that is not run here may make it"
        related = (Related(self.file_maker.location, "not run"),) if self.file_maker.location else ()
        help = "make the file before the check, or ignore this item"
        return unverified(message, finding.location, help)._replace(related=related)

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
