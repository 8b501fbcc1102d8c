"""The tests of a job, by id, and what has been found for each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal

from pytest_applier.values.findings import Finding, Location, unverified
from pytest_applier.values.plain import id_part
from pytest_applier.values.traced import Traced

if TYPE_CHECKING:
    from pytest_applier.checks.writes import Write

Kind = Literal["content", "task", "inventory"]


class Check:
    __slots__ = (
        "deletes",
        "findings",
        "id",
        "is_explored",
        "is_test",
        "kind",
        "location",
        "no_log",
        "objects",
        "owner",
        "row",
        "tags",
        "traces",
        "writes",
    )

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
        # For a step: the item that answers for it, unless it is a test itself.
        self.owner: Check | None = None
        self.is_explored = False  # only other inputs than those given lead to it
        self.is_test = False  # even if planning finds nothing
        self.traces: list[Traced] = []  # of `objects`, where the caller asked to keep them

    def add(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self.findings[finding] = None

    @property
    def failed(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)


class Ledger:
    def __init__(self, target: str, suffix: str = "", row_suffix: str = "") -> None:
        """Each id starts with `target` and ends in `suffix`. `row_suffix` is that without the toolchain."""
        self._target, self._suffix, self._row_suffix = target, suffix, row_suffix
        self._uses: Counter[str] = Counter()
        self.checks: list[Check] = []
        self._by_id: dict[str, Check] = {}

    def open(self, kind: Kind, parts: Iterable[str], location: Location | None) -> Check:
        """Takes the next id for these parts. One of kind `inventory` becomes a test only if it is needed."""
        path = "::".join([self._target, *map(id_part, parts)]).replace("::()", ":: ()")  # pytest refuses that
        self._uses[path] += 1
        if self._uses[path] > 1:
            path = f"{path}#{self._uses[path]}"
            while path in self._uses:  # somebody typed that very name
                path += "+"
            self._uses[path] += 1
        check = Check(path + self._suffix, path + self._row_suffix, kind, location)
        return self._add(check)

    def _add(self, check: Check) -> Check:
        self.checks.append(check)
        self._by_id.setdefault(check.id, check)
        return check

    def counterpart(self, other: Check) -> Check:
        """This ledger's check with the id of one from another run of the job, made if there is none."""
        own = self._by_id.get(other.id) or self._add(Check(other.id, other.row, other.kind, other.location))
        if other.kind == "task":
            own.kind, own.no_log = "task", own.no_log or other.no_log
        return own

    def adopt(self, others: Sequence[Check]) -> None:
        """Takes checks from another run of the job, in place of any that have their ids."""
        ids = {check.id for check in others}
        self.checks = [*(check for check in self.checks if check.id not in ids), *others]
        self._by_id = {check.id: check for check in reversed(self.checks)}

    def tests(self) -> list[Check]:
        return [check for check in self.checks if check.kind != "inventory" or check.is_test or check.findings]

    def settle(self, planned: Collection[Check]) -> list[Check]:
        """One check for each planned test, and after them those that planning could not foresee."""
        wanted = {check.id for check in planned}
        for check in self.checks:
            if check.id not in wanted and check.owner:
                check.owner.add(check.findings)
        made = {check.id: check for check in self.checks}
        unforeseen = [check for check in self.tests() if check.id not in wanted and not check.owner]
        return [*(_as_run(check, made.get(check.id)) for check in planned), *unforeseen]


def _as_run(planned: Check, made: Check | None) -> Check:
    if made and (planned.kind != "task" or made.kind == "task" or made.findings):
        return made
    check = Check(planned.id, planned.row, planned.kind, planned.location)
    if planned.kind == "content":
        check.add([unverified("what the steps set leaves this item out of the run", check.location)])
    elif planned.kind == "task":
        check.add([unverified("with this cluster and these sources, the run does not reach this task", check.location)])
    return check
