"""What an evaluation may reach besides variables."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from pytest_applier.project import Project
from pytest_applier.records import NamedTuple
from pytest_applier.templating.branches import Observer
from pytest_applier.templating.plugins.project_plugins import ProjectPlugins
from pytest_applier.values.findings import Location
from pytest_applier.values.stand_ins import StandIns
from pytest_applier.values.traced import Traced


class Surroundings(NamedTuple):
    project: Project
    # Folders for lookups and includes, nearest first.
    search_path: tuple[str, ...] = ()
    # The user's own, from conftest.py. They take and give plain values.
    filters: Mapping[str, Callable[..., Any]] = {}
    lookups: Mapping[str, Callable[..., Any]] = {}
    # Ours: (terms, options, where it is called) -> a list.
    traced_lookups: Mapping[str, Callable[[list[Any], dict[str, Any], Location | None], Traced]] = {}
    # Ansible's setting of that name: from 2.19, a condition may then be empty, or give something else than a boolean.
    allow_broken_conditionals: bool = False
    # Those of this run. With None, the evaluator has its own.
    stand_ins: StandIns | None = None
    # The whole environment of the real run, where that is known. With None, a name that is not set here is unknown.
    environment: Mapping[str, Traced] | None = None
    # The project's own filter and test plugins.
    plugins: ProjectPlugins | None = None
    # Hears which way templates and conditions go.
    observer: Observer | None = None
    # These outrank the environment.
    given_environment: Mapping[str, Traced] = {}

    def stamp(self) -> object:
        """Compares unequal once a lookup could find something else, as after a task has written a file."""
        return self, self.project.files, self.project.files.revision, self.plugins and self.plugins.revision
