"""Whether Helm or Kustomize may fetch what it is asked to."""

from __future__ import annotations

from enum import Enum

from pytest_applier.sources.redact import without_credentials
from pytest_applier.values.findings import ApplierError, Location, unverified


class Network(Enum):
    OPEN = "the program fetches it"
    OFFLINE = "the user has asked for no requests"
    CLOSED = "a task never has a program contact a host"

    def require(self, url: str, place: Location | None, help: str = "keep a copy in the project") -> None:
        shown = without_credentials(url)
        if self is Network.OFFLINE:
            raise ApplierError(
                unverified(f"`{shown}` is not fetched offline", place, f"run without `--applier-offline`, or {help}")
            )
        if self is Network.CLOSED:
            raise ApplierError(unverified(f"`{shown}` is not fetched for a task", place, help))

    @staticmethod
    def of_item(offline: bool) -> Network:
        return Network.OFFLINE if offline else Network.OPEN
