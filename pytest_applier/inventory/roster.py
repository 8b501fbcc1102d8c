"""The hosts during one pass through the plays. Each keeps its facts from play to play."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

from pytest_applier.inventory import magic
from pytest_applier.inventory.site import Site
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.findings import Finding
from pytest_applier.values.traced import Traced
from pytest_applier.values.variables import HostState, Level, Variables

Layer = tuple[Level, Mapping[str, Traced]]


class Roster:
    def __init__(self, site: Site, toolchain: Toolchain, machine: Mapping[str, Traced] | None = {}) -> None:
        """`machine` has the gathered facts that are known, and is None if nothing gathers any."""
        self.site = site
        self._magic = magic.of_run(site, toolchain)
        self._machine = magic.MachineFacts(machine)
        self._states: dict[str, HostState] = {}
        self._hostvars: dict[str, _HostVariables] = {}
        # What `add_host` and `group_by` have changed, by host and playbook folder. Views that exist already see it.
        self._regrouped: dict[str, dict[str, dict[str, Traced]]] = {}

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
            variables = variables.overlaid(Level.ROLE_DEFAULTS, self._machine)
            variables = variables.overlaid(Level.INVENTORY, magic.of_host(site.hosts, host))
            from_inventory.append((Level.INVENTORY, loaded.variables))
        for level, definitions in sorted([*from_inventory, *layers, (Level.EXTRA, site.extra_vars)], key=_level):
            if definitions:
                variables = variables.overlaid(level, site.files.over(variables, definitions))
        if not host:
            return variables
        regrouped = self._regrouped.setdefault(host.name, {}).setdefault(playbook_dir, {})
        return variables.overlaid(Level.INVENTORY, regrouped)

    def regroup(self, name: str) -> None:
        """After a task has added this host, or changed its groups or variables."""
        hosts = self.site.hosts
        hosts.settle()
        self._magic.forget("groups")
        for playbook_dir, definitions in self._regrouped.get(name, {}).items():
            definitions.update(magic.of_host(hosts, hosts.hosts[name]))
            definitions.update(self.site.inventory_variables(hosts.hosts[name], playbook_dir).variables)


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
