"""The hosts of an applier inventory, where neither a playbook nor an option names them."""

from __future__ import annotations

from pytest_applier.applier_role.names import CONTENT, SEED_GROUP
from pytest_applier.inventory.host_choice import hosts_file, hosts_for
from pytest_applier.inventory.site import Site
from pytest_applier.values.findings import ApplierError, error


def default_hosts(site: Site, playbook_dir: str, notes: list[str]) -> tuple[list[str], str]:
    """The hosts, and why they were chosen."""
    if SEED_GROUP in site.hosts.groups or (site.host_files.unread and not site.hosts.hosts):
        return hosts_for(site, [f"{SEED_GROUP}[0]"], None, notes), f"the first of `{SEED_GROUP}`"
    listed = _intended_hosts(site)
    if not listed:
        message = f"`{site.project.show(site.path)}` lists no hosts"
        help = f"put the lines `[{SEED_GROUP}]` and `localhost` in a file `hosts` there"
        raise ApplierError(error("bad-item", message, hosts_file(site), help))
    if with_content := hosts_with_content(site, playbook_dir):
        return with_content, "every host that has content"
    unread = [name for name in listed if site.inventory_variables(site.hosts.hosts[name], playbook_dir).unread]
    return unread or listed, "every host that may have content"


def _intended_hosts(site: Site) -> list[str]:
    """Without the lines of other files that Ansible mistakes for hosts."""
    files = set(site.host_files.intended)
    # A byte order mark before a comment is a host to Ansible.
    hosts = [host for host in site.hosts.hosts.values() if host.name != "\ufeff"]
    return [host.name for host in hosts if not files or (host.location and host.location.file in files)]


def hosts_with_content(site: Site, playbook_dir: str) -> list[str]:
    return [
        name
        for name in _intended_hosts(site)
        if CONTENT in site.inventory_variables(site.hosts.hosts[name], playbook_dir).variables
    ]
