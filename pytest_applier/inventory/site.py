"""What every play shares: the hosts, their variable files, the settings and the extra variables."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from pytest_applier import limits
from pytest_applier.inventory import magic
from pytest_applier.inventory.config import Config
from pytest_applier.inventory.host_files import HostFiles
from pytest_applier.inventory.hosts import Host
from pytest_applier.inventory.variable_files import Loaded, VariableFiles
from pytest_applier.project import Project
from pytest_applier.toolchain import Toolchain, parse_toolchain
from pytest_applier.values.findings import ApplierError, Finding, Location, error
from pytest_applier.values.traced import Traced
from pytest_applier.values.variables import HostState, Level, Variables

if TYPE_CHECKING:
    from pytest_applier.templating.evaluator import Evaluator

Layer = tuple[Level, Mapping[str, Traced]]

# Plays and tasks, counted once for each host, since includes and loops multiply them.
_MOST_STEPS = 10 * limits.TASKS_PER_STEP
_SECONDS_PER_HOST = 0.001


class Site:
    def __init__(
        self, project: Project, path: str, directory: str, config: Config, extra_vars: Mapping[str, Traced]
    ) -> None:
        self.project = project
        self.path = path
        self.directory = directory
        self.config = config
        self.extra_vars = extra_vars
        self.host_files = HostFiles(project, path, config)
        self.hosts = self.host_files.hosts
        self.files = VariableFiles(project, self.hosts, directory, config.merge_mappings)
        self._steps = 0
        self._deadline = time.process_time() + limits.EVALUATION_SECONDS + _SECONDS_PER_HOST * len(self.hosts.hosts)

    def count_step(self, location: Location | None) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            message = f"the playbook expands to more than the limit of {_MOST_STEPS:,} plays and tasks"
            raise ApplierError(error("bad-item", message, location))
        if time.process_time() > self._deadline + self.files.loading_seconds:
            message = f"following the playbook takes longer than the limit of {limits.EVALUATION_SECONDS:g} s"
            raise ApplierError(error("bad-item", message, location))

    def inventory_variables(self, host: Host, playbook_dir: str) -> Loaded:
        variables, unread = self.files.of_host(host, playbook_dir)
        return Loaded(variables, (*unread, *self.host_files.unread))


class Run:
    """One pass through the plays. Each host keeps its facts from play to play."""

    def __init__(self, site: Site, toolchain: Toolchain | None = None) -> None:
        """Host patterns and file names come out alike on every toolchain, so planning needs none in particular."""
        self.site = site
        self._toolchain = toolchain or parse_toolchain("")
        self._magic = magic.of_run(site.hosts, site.path, site.config.file, self._toolchain)
        self._states: dict[str, HostState] = {}
        self._hostvars: dict[str, _HostVariables] = {}
        self._evaluator: Evaluator | None = None

    def state(self, host: str) -> HostState:
        return self._states.setdefault(host, HostState())

    def blind(self, host: str, reasons: tuple[Finding, ...]) -> None:
        if reasons and not self.state(host).blind_spot:
            self.state(host).blind_spot = reasons[0]

    def variables(self, name: str | None, playbook_dir: str, layers: tuple[Layer, ...] = ()) -> Variables:
        """What a host sees, or with no name what a play sees before it has hosts. Of one level, a later layer wins."""
        site = self.site
        if playbook_dir not in self._hostvars:
            self._hostvars[playbook_dir] = _HostVariables(site, lambda other: self.variables(other, playbook_dir))
        host = site.hosts.find(name) if name else None
        state = self.state(host.name) if host else None
        variables = Variables({Level.MAGIC: self._magic}, state, self._hostvars[playbook_dir])
        variables = variables.overlaid(Level.MAGIC, {"playbook_dir": Traced(playbook_dir)})
        from_inventory: list[Layer] = []
        if host:
            loaded = site.inventory_variables(host, playbook_dir)
            self.blind(host.name, loaded.unread)
            variables = variables.overlaid(Level.ROLE_DEFAULTS, magic.MachineFacts())
            variables = variables.overlaid(Level.INVENTORY, magic.of_host(site.hosts, host))
            from_inventory.append((Level.INVENTORY, loaded.variables))
        for level, definitions in sorted([*from_inventory, *layers, (Level.EXTRA, site.extra_vars)], key=_level):
            if definitions:
                variables = variables.overlaid(level, site.files.over(variables, definitions))
        return variables

    def evaluator(self, variables: Variables, playbook_dir: str) -> Evaluator:
        from pytest_applier.templating.evaluator import Evaluator, Surroundings

        surroundings = Surroundings(self.site.project, (playbook_dir,))
        self._evaluator = self._evaluator or Evaluator(self._toolchain, variables, surroundings)
        return self._evaluator.scoped(variables, surroundings)


def _level(layer: Layer) -> Level:
    return layer[0]


class _HostVariables(Mapping[str, Variables]):
    """`hostvars`: no host's files are read until it is asked for."""

    def __init__(self, site: Site, make: Callable[[str], Variables]) -> None:
        self._hosts = site.hosts
        self._make = make
        self._made: dict[str, Variables] = {}

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._hosts.find(name) is not None

    def __getitem__(self, name: str) -> Variables:
        if name not in self:
            raise KeyError(name)
        if name not in self._made:
            self._made[name] = self._make(name)
        return self._made[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._hosts.hosts)

    def __len__(self) -> int:
        return len(self._hosts.hosts)
