"""The variables that Ansible sets itself. Each is made when it is first read."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pytest_applier.inventory.hosts import Host, HostList, of_the_machine
from pytest_applier.inventory.site import Site
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.findings import error
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import KnownInPart, unknown

_FACTS = r"""(?x)ansible_(
    facts | env | local | date_time | hostname | nodename | fqdn | domain | dns | machine(_id)? | architecture
  | system(_\w+)? | kernel(_version)? | os_family | distribution(_\w+)? | lsb | pkg_mgr | service_mgr | selinux(_\w+)?
  | apparmor | fips | user_(id|uid|gid|dir|shell|gecos) | (real|effective)_(user|group)_id | userspace_\w+
  | python(_version)? | playbook_python | (default_ipv|all_ipv)[46](_addresses)? | interfaces | lo
  | processor(_\w+)? | mem(total|free|ory)_mb | swap(total|free)_mb | mounts | devices | device_links | lvm | loadavg
  | uptime_seconds | (proc_)?cmdline | virtualization_\w+ | (product|bios|board|chassis)_\w+ | form_factor | is_chroot
  | ssh_host_key_\w+ | (eth|en|wl|bond)\w*\d
) | role_path"""

_WITHOUT_GATHERING = ("ansible_facts", "ansible_local", "ansible_playbook_python", "role_path")
# Ansible sets these for each task, and they are not modelled.
_OF_THE_TASK = ("ansible_search_path", "ansible_dependent_role_names", "role_uuid")


class Lazy(Mapping[str, Traced]):
    def __init__(self, makers: Mapping[str, Callable[[], Any]]) -> None:
        self._makers = makers
        self._made: dict[str, Traced] = {}
        self.revision = 0  # tells evaluators that a value may have changed

    def __contains__(self, name: object) -> bool:
        return name in self._makers

    def __getitem__(self, name: str) -> Traced:
        if name not in self._made:
            self._made[name] = Traced(self._makers[name]())
        return self._made[name]

    def forget(self, name: str) -> None:
        self._made.pop(name, None)
        self.revision += 1

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)


class MachineFacts(Mapping[str, Traced]):
    """What depends on the machine that Ansible runs on. The names are defined, but not listed."""

    def __init__(self, known: Mapping[str, Traced] | None) -> None:
        """`known` is named as in `ansible_facts`. It is None if nothing gathers facts."""
        self._known = known or {}
        self._is_gathered = known is not None

    def __contains__(self, name: object) -> bool:
        if name in _OF_THE_TASK:
            return True
        if not self._is_gathered:
            return name in _WITHOUT_GATHERING
        is_candidate = isinstance(name, str) and name.startswith(("ansible_", "role_path"))
        return is_candidate and re.fullmatch(_FACTS, str(name)) is not None

    def __getitem__(self, name: str) -> Traced:
        if name not in self:
            raise KeyError(name)
        if known := self._known.get(name.removeprefix("ansible_")):
            return known
        return (
            KnownInPart(of_the_machine(name), self._known) if name == "ansible_facts" else unknown(of_the_machine(name))
        )

    def __iter__(self) -> Iterator[str]:
        return iter(())

    def __len__(self) -> int:
        return 0


def of_host(hosts: HostList, host: Host) -> Lazy:
    is_ip_address = re.fullmatch(r"[0-9.]+|.*:.*", host.name)
    return Lazy(
        {
            "inventory_hostname": lambda: host.name,
            "inventory_hostname_short": lambda: host.name if is_ip_address else host.name.partition(".")[0],
            "group_names": lambda: sorted(group.name for group in hosts.groups_of(host)),
        }
    )


def of_run(site: Site, toolchain: Toolchain) -> Lazy:
    hosts = site.hosts
    return Lazy(
        {
            "groups": lambda: {name: hosts.members(name) for name in hosts.groups},
            "ansible_version": lambda: _version(toolchain),
            "ansible_inventory_sources": lambda: [site.path] if site.path else [],
            "ansible_config_file": lambda: site.config.file,
            "ansible_check_mode": lambda: False,
            "ansible_diff_mode": lambda: False,
            "ansible_verbosity": lambda: 0,
            "ansible_forks": lambda: 5,
            "ansible_run_tags": lambda: ["all"],
            "ansible_skip_tags": list,
        }
    )


class OfPlay(Lazy):
    def __init__(self, name: str, hosts: list[str], batch: list[str], roles: list[str], failed: set[str]) -> None:
        """`hosts` are in the inventory's order, whatever the play's, and include those that `failed` earlier."""
        self._gone = failed
        super().__init__(
            {
                "ansible_play_name": lambda: name,
                "ansible_play_hosts_all": lambda: hosts,
                "ansible_play_hosts": lambda: self._remaining(hosts),
                **dict.fromkeys(("ansible_play_batch", "play_hosts"), lambda: self._remaining(batch)),
                **dict.fromkeys(("role_names", "ansible_role_names", "ansible_play_role_names"), lambda: roles),
            }
        )

    def drop(self, host: str) -> None:
        """It has failed or ended its play."""
        self._gone.add(host)
        for name in ("ansible_play_hosts", "ansible_play_batch", "play_hosts"):
            self.forget(name)

    def _remaining(self, hosts: list[str]) -> list[str]:
        return [host for host in hosts if host not in self._gone]


def hiding_environment(definition: Traced) -> dict[str, Traced]:
    """In a task, Ansible's keyword takes the place of a variable of that name, even of an extra variable."""
    message = "a task reads Ansible's own `environment`, a list, in place of this variable"
    place = definition.key_location or definition.location
    finding = error("value-changed", message, place, "give the variable another name")
    return {"environment": Traced([], place, finding=finding)}


def of_tags(run: frozenset[str], skip: frozenset[str]) -> dict[str, Traced]:
    return {"ansible_run_tags": Traced(sorted(run)), "ansible_skip_tags": Traced(sorted(skip))}


def _version(toolchain: Toolchain) -> dict[str, Any]:
    full = toolchain.ansible.full
    major, minor, revision = map(int, full.split("."))
    return {"string": full, "full": full, "major": major, "minor": minor, "revision": revision}
