"""Hosts and groups, whichever kind of file declared them."""

from __future__ import annotations

import os
from copy import copy
from typing import TypeVar

from pytest_applier import limits
from pytest_applier.values.findings import ApplierError, Finding, Location, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import unknown

LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")
_INTERPRETER = "ansible_python_interpreter"


class Host:
    def __init__(self, name: str, location: Location | None) -> None:
        self.name = name
        self.location = location
        self.groups: set[str] = set()
        self.variables: dict[str, Traced] = {}
        if location:
            self.variables["inventory_file"] = Traced(location.file)
            self.variables["inventory_dir"] = Traced(os.path.dirname(location.file))


class Group:
    def __init__(self, name: str, location: Location | None) -> None:
        self.name = name
        self.location = location
        # Dictionaries as ordered sets.
        self.hosts: dict[str, None] = {}
        self.children: dict[str, None] = {}
        self.parents: set[str] = set()
        self.variables: dict[str, Traced] = {}
        self.priority = 1
        self.depth = 0

    def set_variable(self, name: str, value: Traced) -> None:
        if name != "ansible_group_priority":
            self.variables[name] = value
            return
        try:
            self.priority = int(value.value)
        except (TypeError, ValueError, OverflowError):
            raise ApplierError(error("bad-item", f"`{name}` must be a whole number", value.location)) from None


class HostList:
    def __init__(self) -> None:
        self.hosts: dict[str, Host] = {}
        self.groups = {name: Group(name, None) for name in ("all", "ungrouped")}
        self._implicit: Host | None = None
        self._mentions = 0
        self.add_child("all", "ungrouped")

    def copy(self) -> HostList:
        other = copy(self)
        other.hosts = {name: _with_own_containers(host) for name, host in self.hosts.items()}
        other.groups = {name: _with_own_containers(group) for name, group in self.groups.items()}
        other._implicit = None
        return other

    def add_group(self, name: str, location: Location | None) -> Group:
        if name not in self.groups:
            self.groups[name] = Group(name, location)
        group = self.groups[name]
        group.location = group.location or location  # `all` and `ungrouped` start with none
        return group

    def add_child(self, parent: str, child: str) -> None:
        self.groups[parent].children[child] = None
        self.groups[child].parents.add(parent)

    def add_host(
        self, name: str, group: str, location: Location, variables: dict[str, Traced], port: int | None = None
    ) -> None:
        # Ranges multiply what a line says, so the work is bounded as well as the hosts.
        self._mentions += 1 + len(variables) + len(name) // 64
        if self._mentions > limits.YAML_VALUES:
            message = f"the hosts expand to more than the limit of {limits.YAML_VALUES:,} values"
            raise ApplierError(limits.refusal(message, location))
        if name not in self.hosts:
            if len(self.hosts) >= limits.HOSTS:
                raise too_many_hosts(location)
            self.hosts[name] = Host(name, location)
            if port:
                self.hosts[name].variables["ansible_port"] = Traced(port, location)
        self.hosts[name].variables.update(variables)
        self.hosts[name].groups.add(group)
        self.groups[group].hosts[name] = None

    def settle(self) -> None:
        """Once every file is read: fills `all` and `ungrouped`, and works out each group's depth."""
        for group in self.groups.values():
            if not group.parents and group.name != "all":
                self.add_child("all", group.name)
        ungrouped = self.groups["ungrouped"].hosts
        for host in self.hosts.values():
            if host.groups <= {"all", "ungrouped"}:
                host.groups.add("ungrouped")
                ungrouped[host.name] = None
            else:
                host.groups.discard("ungrouped")
                ungrouped.pop(host.name, None)
        self._measure_depths()

    def _measure_depths(self) -> None:
        waiting = {name: len(group.parents) for name, group in self.groups.items()}
        ready = [group for group in self.groups.values() if not group.parents]
        for group in ready:
            if group.depth > limits.NESTING_DEPTH:
                message = f"groups are nested deeper than the limit of {limits.NESTING_DEPTH} levels"
                raise ApplierError(limits.refusal(message, group.location))
            for name in group.children:
                child = self.groups[name]
                child.depth = max(child.depth, group.depth + 1)
                waiting[name] -= 1
                if not waiting[name]:
                    ready.append(child)
        if stuck := next((name for name, count in waiting.items() if count), None):
            passed = set()
            while stuck not in passed:
                passed.add(stuck)
                stuck = min(parent for parent in self.groups[stuck].parents if waiting[parent])
            message = f"the group `{stuck}` is among its own children"
            raise ApplierError(error("bad-item", message, self.groups[stuck].location))

    def members(self, *groups: str) -> list[str]:
        """The hosts of each group, then those of its children, level by level."""
        found: dict[str, None] = {}
        seen: set[str] = set()
        for top in groups:
            names = [top]
            for name in names:
                if name not in seen:
                    seen.add(name)
                    found.update(self.groups[name].hosts)
                    names.extend(self.groups[name].children)
        return list(found)

    def groups_of(self, host: Host) -> list[Group]:
        """Every group that it is in but `all`. The variables of a later one win."""
        names, pending = set(host.groups), list(host.groups)
        while pending:
            new = self.groups[pending.pop()].parents - names
            names |= new
            pending += new
        groups = (self.groups[name] for name in names if name != "all")
        return sorted(groups, key=lambda group: (group.depth, group.priority, group.name))

    def find(self, name: str) -> Host | None:
        """A listed host. The local machine exists even if it is not listed, but is then in no group."""
        if name in self.hosts or name not in LOCAL_NAMES:
            return self.hosts.get(name)
        if not self._implicit:
            self._implicit = next((host for host in self.hosts.values() if host.name in LOCAL_NAMES), None)
        if not self._implicit:
            self._implicit = Host(name, None)
            self._implicit.variables["ansible_connection"] = Traced("local")
            self._implicit.variables[_INTERPRETER] = unknown(of_the_machine(_INTERPRETER))
        return self._implicit


_Member = TypeVar("_Member", Host, Group)


def _with_own_containers(member: _Member) -> _Member:
    other = copy(member)
    vars(other).update((name, value.copy()) for name, value in vars(member).items() if isinstance(value, dict | set))
    return other


def too_many_hosts(location: Location) -> ApplierError:
    return ApplierError(limits.refusal(f"there are more hosts than the limit of {limits.HOSTS:,}", location))


def of_the_machine(name: str) -> Finding:
    message = f"`{name}` depends on the machine that Ansible runs on, so it is not known"
    return unverified(message, help=f"give `{name}` a stand-in value with `--applier-var`")
