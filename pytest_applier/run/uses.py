"""What each use of the applier role is given, without applying anything."""

from __future__ import annotations

from pytest_applier.playbook.runner import Runner
from pytest_applier.playbook.scopes import Scope
from pytest_applier.run.job import Job
from pytest_applier.run.plan import private_venue
from pytest_applier.run.stage import Stage
from pytest_applier.values.findings import Location


class _Watcher:
    def __init__(self) -> None:
        self.uses: list[tuple[str, Scope]] = []

    def run(self, runner: Runner, scope: Scope, location: Location | None) -> None:
        self.uses.append((runner.host.name, scope))


def uses_of_role(job: Job) -> list[tuple[str, Scope]]:
    """The host and the scope of each, in the order of the run. Their facts are those at its end."""
    watcher = _Watcher()
    with private_venue(job) as venue:
        stage = Stage(job, venue)
        stage.world.native = watcher
        stage.play()
    return watcher.uses
