"""The ways in which a list of tasks ends early."""

from __future__ import annotations

from pytest_applier.playbook.roles import Role
from pytest_applier.playbook.syntax import Node
from pytest_applier.values.findings import Finding


class TaskFailure(Exception):
    """Unwinds to a `rescue`, gathering the tasks that are left out on the way."""

    def __init__(self, finding: Finding) -> None:
        self.finding = finding
        self.left_out: list[tuple[tuple[Node, ...], Role | None]] = []


class Stopped(TaskFailure):
    """The author meant the host to stop here, and no `rescue` is round it. It has been reported."""


class Aborted(TaskFailure):
    """A file that does not load, or a limit. Neither `rescue` nor `ignore_errors` catches it."""


class RoleEnded(Exception):
    """`meta: end_role`."""


class HostEnded(Exception):
    """A `meta` task ends the play for this host."""
