"""The way in: run a role or a list of tasks against a host's variables and a cluster."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from pytest_applier.cluster.backend import Backend
from pytest_applier.cluster.knowledge import Knowledge
from pytest_applier.playbook.call import first_unknown
from pytest_applier.playbook.cluster_view import ClusterView
from pytest_applier.playbook.modules.module import load
from pytest_applier.playbook.modules.table import LOOKUPS
from pytest_applier.playbook.roles import Library, TaskFile
from pytest_applier.playbook.runner import Ended, Runner
from pytest_applier.playbook.settable import Survey
from pytest_applier.playbook.step import Scope, Step, StepResult, TaskFailure
from pytest_applier.playbook.syntax import parse_tasks
from pytest_applier.playbook.world import Send, World
from pytest_applier.project import Project
from pytest_applier.settings import Settings
from pytest_applier.sources.fetch import Fetcher
from pytest_applier.templating.evaluator import Evaluator
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.findings import ApplierError, Location, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, reasons, unknown
from pytest_applier.values.variables import Level

__all__ = ["Interpreter", "StepResult"]


class Interpreter:
    def __init__(
        self,
        toolchain: Toolchain,
        project: Project,
        backend: Callable[[], Backend],
        *,
        send: Send,
        roles_path: Sequence[str],
        playbook_dir: str,
        default_namespace: str = "default",
        stand_ins: Mapping[str, Mapping[str, Any]] = {},
        settings: Settings = Settings(),  # noqa: B008
        fetcher: Fetcher | None = None,
        knowledge: Knowledge | None = None,
    ) -> None:
        library = Library(project, toolchain.ansible, roles_path, playbook_dir)
        self._world = World(
            toolchain,
            project,
            library,
            ClusterView(backend, default_namespace, knowledge),
            send,
            stand_ins,
            settings,
            fetcher or Fetcher(project, offline=True),
        )
        self._settable: dict[str, dict[str, Location]] = {}
        self.traced_lookups = {name: partial(self._look_up, handler) for name, handler in LOOKUPS.items()}
        # Everything secret so far, with what the `k8s` lookup read outside any step.
        self.secret: Sequence[Traced] = self._world.secrets.values

    def run_role(self, name: Traced, evaluator: Evaluator) -> StepResult:
        """As `include_role` with that name, which is already evaluated. Never raises."""
        if has_unknown(name.value):
            step = Step(self._world, evaluator.variables.state)
            cause = first_unknown(name)
            what = "cannot tell which role this step runs"
            step.report_unverified(what, name.location or Location(""), cause)
            step.lose_sight(unverified(f"{what}: {reasons(cause)[0].message}", name.location))
            step.result.readable = False
            return step.result
        return self._run(lambda runner, scope: runner.run_role(name, scope), evaluator, name.location)

    def run_tasks(self, tasks: Sequence[Traced], evaluator: Evaluator) -> StepResult:
        """As tasks of a play. Never raises."""
        if not tasks:
            return StepResult()
        place = tasks[0].location
        file = TaskFile.of(place.file if place else "", parse_tasks(tasks, self._world.toolchain.ansible))
        return self._run(lambda runner, scope: runner.run_file(file, scope), evaluator, place)

    def settable_names(self, name: Traced) -> dict[str, Location]:
        """The names that the role would set, with the task that sets each. Empty if it cannot be read."""
        key = str(name.value)
        if key not in self._settable:
            survey = Survey(self._world.library)
            with suppress(ApplierError):
                survey.add_role(self._world.library.role(name))
            self._settable[key] = survey.names
        stand_ins = self._world.stand_ins.get(key, self._world.stand_ins.get(os.path.basename(key), {}))
        return {**dict.fromkeys(stand_ins, name.location or Location("")), **self._settable[key]}

    def _run(
        self, start: Callable[[Runner, Scope], object], evaluator: Evaluator, place: Location | None
    ) -> StepResult:
        step = Step(self._world, evaluator.variables.state)
        secrets_before = len(self.secret)
        variables = evaluator.variables.overlaid(Level.ROLE_DEFAULTS, step.published_defaults)
        try:
            start(Runner(step), Scope(evaluator.scoped(variables.overlaid(Level.ROLE_VARS, step.published_vars))))
        except TaskFailure as failure:
            self._give_up(step, failure)
        except RecursionError:
            too_deep = error("bad-item", "these tasks and their variables are nested too deeply to check", place)
            step.report(too_deep)
            step.lose_sight(too_deep)
        except Ended:
            pass
        step.result.secret = list(self.secret[secrets_before:])
        return step.result

    def _give_up(self, step: Step, failure: TaskFailure) -> None:
        """What the tasks after a failure would have set is unknown, so that nothing is blamed a second time."""
        step.report(failure.finding)
        survey = Survey(self._world.library)
        for nodes, role in failure.left_out:
            survey.add_tasks(nodes, role)
        for name, location in survey.names.items():
            earlier = step.state.facts.get(name)
            if earlier is None or earlier.note != "stand-in fact":
                step.state.facts[name] = unknown(failure.finding)
            step.result.facts_set[name] = location
        if not survey.complete:
            step.lose_sight(failure.finding)

    def _look_up(self, handler: str, terms: list[Any], options: dict[str, Any], location: Location | None) -> Traced:
        found: Traced = load(handler)(self._world, terms, options, location)
        return found
