"""The tests of a job, by id, and what has been found for each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any, Literal

from pytest_applier.run.job import Job
from pytest_applier.values.findings import Finding, Location, unverified
from pytest_applier.values.plain import id_part
from pytest_applier.values.traced import Traced

if TYPE_CHECKING:
    from pytest_applier.checks.writes import Write

Kind = Literal["content", "task", "inventory"]


class Check:
    def __init__(self, id: str, row: str, kind: Kind, location: Location | None) -> None:
        self.id = id
        self.row = row  # the id without its toolchain: a row of the matrix
        self.kind = kind
        self.location = location
        self.tags: tuple[str, ...] = ()
        self.no_log = False
        self.findings: dict[Finding, None] = {}
        self.objects: list[dict[str, Any]] = []
        self.writes: list[Write] = []  # of `objects`, where a diff, a matrix or an output needs them
        self.deletes = False
        # For a step: the item that it belongs to, or else whether it runs before its entry's items.
        self.owner: Check | None = None
        self.precedes_items = False
        self.is_test = False  # even if planning finds nothing
        self.traces: list[Traced] = []  # of `objects`, where the caller asked to keep them

    def add(self, findings: Iterable[Finding]) -> None:
        self.findings.update(dict.fromkeys(findings))

    @property
    def failed(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)


class Ledger:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._uses: Counter[str] = Counter()
        self._checks: list[Check] = []

    def open(self, kind: Kind, parts: Iterable[str], location: Location | None) -> Check:
        """Takes the next id for these parts. One of kind `inventory` becomes a test only if it is needed."""
        path = "::".join([self._job.name, *map(id_part, parts)]).replace("::()", ":: ()")  # pytest refuses that
        self._uses[path] += 1
        if self._uses[path] > 1:
            path = f"{path}#{self._uses[path]}"
            while path in self._uses:  # somebody typed that very name
                path += "+"
            self._uses[path] += 1
        check = Check(path + self._job.id_suffix(), path + self._job.id_suffix(False), kind, location)
        self._checks.append(check)
        return check

    def tests(self) -> list[Check]:
        return [check for check in self._checks if check.kind == "content" or check.is_test or check.findings]

    def settle(self, planned: Collection[Check]) -> list[Check]:
        """One check for each planned test. What planning could not foresee goes to the nearest of them."""
        wanted = {check.id for check in planned}
        settled: dict[str, Check] = {}
        homeless: list[Finding] = []
        latest = None
        for check in self._checks:
            if check.id in wanted:
                settled[check.id] = latest = check
                check.add(homeless)
                homeless = []
            elif check.owner and check.owner.id in wanted:
                check.owner.add(check.findings)
            elif latest and not check.precedes_items:
                latest.add(check.findings)
            else:
                homeless += check.findings
        for check in planned:
            if check.id not in settled:
                settled[check.id] = latest = Check(check.id, check.row, check.kind, check.location)
                latest.add([unverified("what the steps set leaves this item out of the run", check.location)])
        if latest:
            latest.add(homeless)
        return [settled[check.id] for check in planned]
