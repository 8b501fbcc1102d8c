"""What lasts through one run of a target."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from pytest_applier.playbook.cluster_view import ClusterView
from pytest_applier.playbook.roles import Library
from pytest_applier.playbook.secrets import Secrets
from pytest_applier.playbook.tools import Tools
from pytest_applier.project import Project
from pytest_applier.settings import Settings
from pytest_applier.sources.fetch import Fetcher
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.findings import Finding
from pytest_applier.values.traced import Traced
from pytest_applier.values.variables import HostState

if TYPE_CHECKING:
    from pytest_applier.cluster.client import Sent
    from pytest_applier.cluster.writer import Command

Send = Callable[["Command", Traced], "Sent"]


class World:
    def __init__(
        self,
        toolchain: Toolchain,
        project: Project,
        library: Library,
        cluster: ClusterView,
        send: Send,
        stand_ins: Mapping[str, Mapping[str, Any]],
        settings: Settings,
        fetcher: Fetcher,
    ) -> None:
        self.toolchain = toolchain
        self.project = project
        self.library = library
        self.cluster = cluster
        self.secrets: Secrets = cluster.secrets
        self.send = send
        self.stand_ins = stand_ins
        self.settings = settings
        self.fetcher = fetcher
        self.tools = Tools()
        # Roles that do not run twice: the host, the role's path, and how it was named.
        self.roles_run: set[tuple[HostState, str, str]] = set()
        # The latest task that was not interpreted and may have written files.
        self.file_writer: Finding | None = None
