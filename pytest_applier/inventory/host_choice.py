"""The hosts to check, where Ansible alone would not give any or nobody has named them."""

from __future__ import annotations

import os

from pytest_applier.inventory.patterns import select_hosts, split_pattern, without_subscript
from pytest_applier.inventory.site import Site
from pytest_applier.values.findings import ApplierError, Finding, Location, error, nearest, warning
from pytest_applier.values.near_misses import near_miss, slip_of

STAND_IN = "stand-in"


def hosts_for(site: Site, terms: list[str], location: Location | None, notes: list[str]) -> list[str]:
    """As Ansible selects them, but with a stand-in host in a group that is filled elsewhere."""
    if not site.path and not select_hosts(site.hosts, terms, location):
        # One host for the whole play, in each group that it names.
        groups = [name for term in terms if _is_name(name := without_subscript(term.lstrip("&"))[0])] or ["all"]
        name = add_stand_in(site, groups[0])
        for group in groups[1:]:
            site.hosts.add_host(name, site.hosts.add_group(group, None).name, Location(site.directory), {})
        site.hosts.settle()
        return [name]
    for term in terms if site.path else ():
        group = without_subscript(term)[0]
        if _is_filled_elsewhere(site, group) and not select_hosts(site.hosts, [group]):
            notes.append(f"`{group}` has no host here, so `{add_stand_in(site, group)}` stands in for one")
    return select_hosts(site.hosts, terms, location)


def add_stand_in(site: Site, group: str) -> str:
    name = STAND_IN if group in (site.native_group, "all") else f"{STAND_IN}-{group}"
    place = site.hosts.add_group(group, Location(os.path.join(site.directory, "hosts"))).location
    site.hosts.add_host(name, group, place or Location(site.path), {})
    site.hosts.settle()
    if group != site.native_group:
        site.stand_in_hosts.add(name)
    return name


def _is_filled_elsewhere(site: Site, group: str) -> bool:
    if not (site.host_files.unread or site.has_unknown_groups) or group in ("all", "ungrouped"):
        return group == site.native_group and group in site.hosts.groups
    return group in site.hosts.groups or _is_name(group)


def _is_name(term: str) -> bool:
    return bool(term) and term[0] != "~" and not any(sign in term for sign in "&!*?[")


def idle_play(site: Site, terms: list[str], location: Location | None) -> Finding:
    """Ansible only warns of a play that matches no host, and goes on."""
    message = f"`{','.join(terms)}` matches no host, so this play does not run"
    names = (without_subscript(term.lstrip("&!"))[0] for term in terms)
    for name in (name for name in names if name not in site.hosts.groups):
        known = (*site.hosts.groups, *site.hosts.hosts)
        if similar := near_miss(name, known) or slip_of(name, known):
            return error("bad-item", message, location, f"change `{name}` to `{similar}`")
    return warning("bad-item", message, location, "add a host to the inventory, or remove the play")


def named_hosts(site: Site, pattern: str, notes: list[str]) -> list[str]:
    """For `--applier-hosts`, where a name that matches nothing is a mistake."""
    terms = split_pattern(pattern)
    hosts = hosts_for(site, terms, None, notes) if terms else []
    unmatched = [term for term in terms if term[0] not in "&!" and not select_hosts(site.hosts, [term])]
    unknown = [term for term in unmatched if term not in site.hosts.groups]
    if unknown or not hosts:
        raise no_match(site, unknown[0] if unknown else pattern, "`--applier-hosts`", None)
    return hosts


def no_match(site: Site, pattern: str, owner: str, location: Location | None) -> ApplierError:
    names = [name for name in (*site.hosts.groups, *site.hosts.hosts) if name != pattern]
    similar = nearest(pattern, names)
    help = f"did you mean `{similar}`?" if similar else f"its hosts are {listing(list(site.hosts.hosts))}"
    message = f"`{pattern}`, from {owner}, matches no host of `{site.project.show(site.path)}`"
    return ApplierError(error("bad-item", message, location or hosts_file(site), help if site.hosts.hosts else ""))


def hosts_file(site: Site) -> Location:
    return Location(site.host_files.intended[0], 1) if site.host_files.intended else Location(site.path)


def listing(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")
