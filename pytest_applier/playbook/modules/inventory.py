"""`add_host` and `group_by`, which change the inventory for the rest of the run."""

from __future__ import annotations

from pytest_applier.inventory.host_choice import add_stand_in
from pytest_applier.inventory.host_names import split_port
from pytest_applier.playbook.call import Call
from pytest_applier.playbook.outcome import Outcome
from pytest_applier.playbook.syntax import listed
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown

_NAMES = ("name", "hostname", "host")
_GROUPS = ("groupname", "groups", "group")


def add_host(call: Call) -> Outcome:
    given, site = call.given_arguments(), call.host.roster.site
    name = next((given[key] for key in _NAMES if key in given), None)
    if name is None:
        raise call.fault("`add_host` needs `name`")
    typed = next((given[key] for key in _GROUPS if key in given), None)
    groups = [word.strip() for member in listed(typed) for word in str(member.value).split(",") if word.strip()]
    groups = [group for group in groups if not has_unknown(group)] or ["all"]
    host, port = (add_stand_in(site, groups[0]), None) if has_unknown(name.value) else split_port(str(name.value))
    variables = {key: value for key, value in given.items() if key not in (*_NAMES, *_GROUPS, "")}
    for group in groups:
        site.hosts.add_group(group, call.location)
        site.hosts.add_host(host, group, call.location, variables, port)
    call.host.roster.regroup(host)
    return Outcome({"changed": True, "add_host": {"host_name": host, "groups": groups, "host_vars": variables}})


def group_by(call: Call) -> Outcome:
    arguments, site = call.arguments({"key": "str", "parents": "list"}), call.host.roster.site
    if "key" not in arguments:
        raise call.fault("`group_by` needs `key`")
    if has_unknown(arguments["key"].value):
        site.has_unknown_groups = True
        return Outcome(unknown=arguments["key"])
    group = arguments["key"].value.replace(" ", "-")
    site.hosts.add_group(group, call.location)
    for parent in listed(arguments.get("parents") or Traced("all")):
        site.hosts.add_group(str(parent.value), call.location)
        site.hosts.add_child(str(parent.value), group)
    site.hosts.add_host(call.host.name, group, call.location, {})
    call.host.roster.regroup(call.host.name)
    return Outcome({"changed": True, "add_group": group})
