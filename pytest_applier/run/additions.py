"""What exploring adds to the tests of a plan."""

from __future__ import annotations

import json
from enum import Enum
from typing import Any

from pytest_applier.checks.coverage import united
from pytest_applier.checks.ledger import Check
from pytest_applier.checks.secrets import Secrets
from pytest_applier.explore.explorer import Discovered
from pytest_applier.explore.trials import key_of
from pytest_applier.run.inputs import RESOURCE
from pytest_applier.run.plan import Explored, Plan
from pytest_applier.run.repeating import command_for
from pytest_applier.values.findings import Finding, Location, unverified


class _Cause(Enum):
    INPUTS_FAIL = "a task was reached only with inputs on which it fails"


class Additions:
    """To one plan."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._checks: dict[str, Check] = {}
        self._secrets = Secrets()
        self.coverage = united([])
        self.remarks: list[str] = []

    def own_test(self, name: str) -> Check:
        job = self._plan.job
        return self._like(job.new_ledger().open("inventory", filter(None, (job.part, name)), Location(job.directory)))

    def add_task(self, found: Discovered, known: set[Any]) -> None:
        made, check = found.check, self._adopted(found)
        check.add(one for one in made.findings if one.severity == "unverified" or key_of(one, made) in known)
        if made.failed and not check.failed:
            help = "give inputs that lead here, with `--applier-resource` or `--applier-var`"
            check.add(
                [
                    unverified("this task fails with the inputs that were tried", made.location, help)._replace(
                        reason=_Cause.INPUTS_FAIL
                    )
                ]
            )
        else:
            check.objects, check.traces = made.objects, made.traces

    def add_finding(self, found: Discovered, finding: Finding, names_resource: bool = False) -> None:
        job, check = self._plan.job, self._adopted(found)
        if found.inputs:
            inputs = {**({RESOURCE: job.part} if names_resource else {}), **found.inputs}
            if "@finds" in inputs:
                inputs["@finds"] = list(map(job.project.show, inputs["@finds"]))
            if "@holds" in inputs:
                inputs["@holds"] = {job.project.show(place): content for place, content in inputs["@holds"].items()}
            finding = finding._replace(inputs=json.dumps(inputs, default=str), command=command_for(job))
        if finding.severity == "error":
            check.findings = {one: None for one in check.findings if one.reason is not _Cause.INPUTS_FAIL}
        check.add([finding])

    def plan(self) -> Plan:
        planned = {check.id for check in self._plan.checks}
        checks = list(self._checks.values())
        return self._plan._replace(
            checks=[*self._plan.checks, *(check for check in checks if check.id not in planned)],
            explored=Explored(checks, self._secrets, self.coverage, self.remarks),
        )

    def _adopted(self, found: Discovered) -> Check:
        check = self._like(found.check)
        self._secrets.absorb(found.secrets)
        self._secrets.by_owner[check] |= found.secrets.by_owner[found.check]
        return check

    def _like(self, made: Check) -> Check:
        """The test of the same task. Runs number tasks of one name as they come to them, so an id may be taken."""
        others = [*self._plan.checks, *self._checks.values()]
        twin = next((one for one in others if one.location == made.location and one.kind == made.kind), None)
        id, row = (twin.id, twin.row) if twin else (made.id, made.row)
        job = self._plan.job
        while twin is None and any(one.id == id for one in others):
            stem = id.removesuffix(job.id_suffix()) + "+"
            id, row = stem + job.id_suffix(), stem + job.id_suffix(with_variant=False)
        check = self._checks.setdefault(id, Check(id, row, made.kind, made.location))
        check.no_log, check.tags = made.no_log, made.tags
        return check
