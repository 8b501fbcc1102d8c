"""What every play shares: the hosts, their variable files, the settings and the extra variables."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy

from pytest_applier.inventory.config import Config
from pytest_applier.inventory.host_files import HostFiles
from pytest_applier.inventory.hosts import Host
from pytest_applier.inventory.variable_files import Loaded, VariableFiles
from pytest_applier.project import Project
from pytest_applier.values.traced import Traced


class Site:
    def __init__(
        self,
        project: Project,
        path: str,
        directory: str,
        config: Config,
        extra_vars: Mapping[str, Traced],
        native_group: str = "",
    ) -> None:
        """`path` is a folder or a hosts file, or empty where there is no inventory."""
        self.project = project
        self.path = path
        self.directory = directory
        self.config = config
        self.extra_vars = extra_vars
        # The group that a native role runs on. Projects often leave it empty, and fill it as they provision.
        self.native_group = native_group
        self.host_files = HostFiles(project, path, config)
        self.hosts = self.host_files.hosts
        self.files = VariableFiles(project, directory, config.merge_mappings)
        # Hosts that are not in the inventory, and stand for those of a group that is filled elsewhere.
        self.stand_in_hosts: set[str] = set()
        # Whether the playbook has several inventories, and none is chosen.
        self.is_undecided = False
        # Set once a task has put a host into a group whose name is unknown.
        self.has_unknown_groups = False

    def fork(self) -> Site:
        """A copy to which a run may add hosts."""
        other = copy(self)
        other.hosts, other.stand_in_hosts = self.hosts.copy(), set(self.stand_in_hosts)
        return other

    def inventory_variables(self, host: Host, playbook_dir: str) -> Loaded:
        variables, unread = self.files.of_host(self.hosts, host, playbook_dir)
        return Loaded(variables, (*unread, *self.host_files.unread))
