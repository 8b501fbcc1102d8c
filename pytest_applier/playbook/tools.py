"""What `oc`, `kubectl` and Helm remember from one task to the next."""

from __future__ import annotations

from typing import Any

from pytest_applier.records import NamedTuple
from pytest_applier.values.traced import Traced


class Installed(NamedTuple):
    """A Helm release. `objects` is None if its chart could not be rendered."""

    status: dict[str, Any]
    objects: list[Traced] | None
    # What the module was asked for, by which it tells that nothing has changed.
    request: object = None


class Tools:
    def __init__(self) -> None:
        # The kubeconfig's, once a command has changed it.
        self.namespace: Traced | None = None
        # Helm's, by name.
        self.repositories: dict[str, Traced] = {}
        # By namespace and name. None once it is uninstalled.
        self.releases: dict[tuple[str, str], Installed | None] = {}
