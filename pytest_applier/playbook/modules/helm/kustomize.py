"""The `kustomize` lookup."""

from __future__ import annotations

from typing import Any

from pytest_applier.playbook.modules.commands.client.kustomize import built
from pytest_applier.playbook.world import World
from pytest_applier.values.findings import ApplierError, Location, unverified
from pytest_applier.values.traced import Traced


def look_up(world: World, terms: list[Any], options: dict[str, Any], location: Location | None) -> Traced:
    """Ansible's own working folder, where a relative path starts, is taken to be the playbook's."""
    folder = Traced(str(options.get("dir", ".")), location)
    try:
        return Traced.sequence([built(world.project, folder, world.library.playbook_dir)], location)
    except ApplierError as failure:
        if not options.get("enable_helm") or failure.finding.code != "bad-template":
            raise
        help = "install the chart with the `helm` module"
        raise ApplierError(unverified("Kustomize is not run with `enable_helm` here", location, help)) from None
