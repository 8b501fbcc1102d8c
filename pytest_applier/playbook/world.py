"""What lasts through one run of a target."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from typing import Any

from pytest_applier.checks.delivery import Delivery
from pytest_applier.checks.secrets import Secrets
from pytest_applier.playbook.cluster_view import ClusterView
from pytest_applier.playbook.identity import TaskTests
from pytest_applier.playbook.native import NativeRunner
from pytest_applier.playbook.roles import Library
from pytest_applier.playbook.syntax import Task
from pytest_applier.playbook.tags import Tags
from pytest_applier.playbook.tools import Tools
from pytest_applier.project import Project
from pytest_applier.settings import Settings
from pytest_applier.sources.fetch import Fetcher
from pytest_applier.templating.plugins.project_plugins import ProjectPlugins
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.findings import Finding


@dataclass
class World:
    toolchain: Toolchain
    project: Project
    settings: Settings
    fetcher: Fetcher
    library: Library
    cluster: ClusterView
    delivery: Delivery
    secrets: Secrets
    tests: TaskTests
    plugins: ProjectPlugins
    # By role: what `conftest.py` gives in place of the facts that it sets.
    step_facts: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    tags: Tags = Tags()  # noqa: RUF009
    tools: Tools = field(default_factory=Tools)
    native: NativeRunner | None = None
    # Whether a role is checked with no playbook round it, so that what it leaves undefined is its caller's to set.
    lone_role: bool = False
    # The words of its README. One that nearly matches a defined name is no slip.
    documented: Container[str] = ()
    # Whether an operator has no sample and no list of its fields, so that a real spec might set any name.
    lacks_spec: bool = False
    # The names that the target's tasks register. No caller gives those.
    registered: frozenset[str] = frozenset()
    # Those, and the facts and variables that they set.
    set_by_tasks: Container[str] = ()
    # The names that a playbook's caller is likely to give, where nothing is given here.
    likely_inputs: Container[str] = ()
    # False where the tests after a `fail` were promised whatever becomes of it.
    stops_hosts: bool = True
    # Whether a template that branches on an unknown is validated arm by arm. If not, it is unknown as a whole.
    tries_arms: bool = False
    # Tells a second run's generated values from those of the first.
    rerun_mark: str = ""
    # Asked before each task that is no include.
    passes_over: Callable[[Task], bool] | None = None
    # The latest task that was not interpreted and may have written files.
    file_writer: Finding | None = None
