"""A hosts file in Ansible's YAML format."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pytest_applier.inventory.host_names import expand_hosts
from pytest_applier.inventory.hosts import HostList
from pytest_applier.values.findings import ApplierError, Location, error
from pytest_applier.values.traced import Traced


def read_yaml(document: Traced, file: str, hosts: HostList) -> None:
    if not isinstance(document.value, dict):
        message = "a YAML hosts file must be a mapping of groups"
        raise ApplierError(error("bad-item", message, document.location, "start it with `all:`"))
    for name, group in document.items():
        _read_group(name, group, file, hosts)


def _read_group(name: Any, body: Traced, file: str, hosts: HostList) -> bool:
    """Ansible passes over what is no group, and over a group's unknown keys."""
    if body.value is not None and not isinstance(body.value, dict):
        return False
    group = hosts.add_group(_name(name, body, "group"), _place(body, file))
    for key, section in body.items():
        if key not in ("vars", "hosts", "children"):
            continue
        for member_name, member in _members(key, section):
            if key == "vars":
                group.set_variable(str(member_name), member)
            elif key == "hosts":
                _read_host(_name(member_name, member, "host"), member, group.name, _place(member, file), hosts)
            elif _read_group(member_name, member, file, hosts):
                hosts.add_child(group.name, member_name)
    return True


def _members(key: str, section: Traced) -> Iterator[tuple[Any, Traced]]:
    if isinstance(section.value, str):
        return iter([(section.value, Traced(None, section.location))])
    if section.value is not None and not isinstance(section.value, dict):
        help = "write each member as `name:`, with no `-` before it"
        raise ApplierError(error("bad-item", f"`{key}` must be a mapping", section.location, help))
    return section.items()


def _read_host(entry: str, body: Traced, group: str, place: Location, hosts: HostList) -> None:
    if body.value and not isinstance(body.value, dict):
        raise ApplierError(error("bad-item", f"the variables of `{entry}` must be a mapping", body.location))
    names, port = expand_hosts(entry, place)
    variables = {str(name): value for name, value in body.items()}
    for name in names:
        hosts.add_host(name, group, place, variables, port)


def _name(name: Any, body: Traced, kind: str) -> str:
    if not name or not isinstance(name, str):
        raise ApplierError(
            error("bad-item", f"a {kind}'s name must be text", body.key_location or body.location, "quote it")
        )
    return name


def _place(body: Traced, file: str) -> Location:
    return body.key_location or body.location or Location(file)
