"""The test of each task: one for a task and a host, however often the run comes to it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from pytest_applier.checks.ledger import Check, Ledger
from pytest_applier.playbook.syntax import Task
from pytest_applier.values.findings import Finding, Location


class TaskTests:
    def __init__(self, ledger: Ledger, native_uses: Mapping[str, int] | None = None, part: str = "") -> None:
        """`native_uses` says how often each host uses a native role. Its tasks before each use share one test.

        `part` tells apart the jobs of one target.
        """
        self.ledger = ledger
        self._part = part
        self.uses_so_far: Counter[str] = Counter()
        # The writing tasks that the run has reached.
        self.reached: set[Location] = set()
        # The failures that a `rescue` may have caught.
        self.rescued: list[tuple[Check, Finding]] = []
        self._native_uses = native_uses
        self._checks: dict[tuple[str, str, Location | None], Check] = {}
        self._on_target: set[Finding] = set()
        self._shared: dict[str, Check] = {}

    def of_task(self, host: str, role: str, task: Task) -> Check:
        name = task.keywords.get("name")
        typed = name.value if name and name.value not in (None, "") else task.action or "task"
        return self.named(host, role, str(typed), task.location)

    def named(self, host: str, role: str, name: str, location: Location | None) -> Check:
        if self._native_uses is not None and self.uses_so_far[host] < self._native_uses[host]:
            if host not in self._shared:
                self._shared[host] = self.ledger.open("inventory", [host, "playbook"], location)
            return self._shared[host]
        key = host, f"{role}::{name}", location
        if key not in self._checks:
            self._checks[key] = self.ledger.open("inventory", filter(None, (host, role, name)), location)
        return self._checks[key]

    def report_on_target(self, finding: Finding) -> None:
        """For a file of variables or plays that cannot be read, whichever hosts and plays meet it."""
        if finding not in self._on_target:
            self._on_target.add(finding)
            self.ledger.open("inventory", filter(None, (self._part, "inventory")), finding.location).add([finding])

    def note_write(self, host: str, check: Check, task: Task) -> None:
        self.reached.add(task.location)
        if self._shared.get(host) is check:
            check.is_test = True
        else:
            check.kind = "task"

    def native_role_starts(self, host: str) -> None:
        self.uses_so_far[host] += 1
        self._shared.pop(host, None)

    @property
    def awaits_native_role(self) -> bool:
        """Whether tasks have run that no use of the role has followed."""
        return bool(self._shared)
