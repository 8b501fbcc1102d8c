"""A role whose behaviour is modelled as a whole, so that its tasks are not needed."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Protocol

from pytest_applier.records import NamedTuple

if TYPE_CHECKING:
    from pytest_applier.playbook.runner import Runner
    from pytest_applier.playbook.scopes import Scope
    from pytest_applier.values.findings import Location


class NativeRole(NamedTuple):
    name: str
    # A regular expression for the ways in which a playbook names it.
    spellings: str
    # The playbook that comes with it, and the group on whose first host that runs.
    playbook: str
    group: str

    @property
    def hosts(self) -> str:
        return f"{self.group}[0]"

    def is_named(self, name: object) -> bool:
        return isinstance(name, str) and re.search(self.spellings, name.strip()) is not None


class NativeRunner(Protocol):
    def run(self, runner: Runner, scope: Scope, location: Location | None) -> None:
        """One use of the role. `scope.conditions` are still to be evaluated."""
