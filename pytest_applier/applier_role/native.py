"""The applier role, as the engine runs it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pytest_applier.applier_role.item import Items
    from pytest_applier.applier_role.step_timeline import StepTimeline
    from pytest_applier.playbook.runner import Runner
    from pytest_applier.playbook.scopes import Scope
    from pytest_applier.values.findings import Location
    from pytest_applier.values.traced import Traced


class ApplierRole:
    def __init__(self, workdir: str, seeds: Sequence[Traced] = (), applies_items: bool = True) -> None:
        """Planning goes without `applies_items`, and touches neither the items' sources nor their objects."""
        self.timelines: dict[str, StepTimeline] = {}
        self._workdir = workdir
        self._seeds = seeds
        self._applies_items = applies_items
        self._items: Items | None = None

    def run(self, runner: Runner, scope: Scope, location: Location | None) -> None:
        from pytest_applier.applier_role.item import Items
        from pytest_applier.applier_role.order import RoleRun
        from pytest_applier.applier_role.step_timeline import StepTimeline

        if self._applies_items and self._items is None:
            self._items = Items(runner.world, self._workdir)
            for seed in self._seeds:
                self._items.templates.note_written(seed)
        timeline = self.timelines.setdefault(runner.host.name, StepTimeline(runner.world.toolchain))
        RoleRun(runner, scope, location, timeline, self._items).run()

    def anew(self) -> ApplierRole:
        return ApplierRole(self._workdir, self._seeds, self._applies_items)

    def finish(self) -> None:
        for timeline in self.timelines.values():
            timeline.report()
