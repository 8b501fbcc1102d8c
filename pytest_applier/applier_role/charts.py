"""An item's `helm`, as the role passes it on."""

from __future__ import annotations

from pytest_applier.applier_role.helm_command import installed_namespace, render_item
from pytest_applier.cluster.backend import Backend
from pytest_applier.cluster.capabilities import KUBE_VERSION, api_versions
from pytest_applier.cluster.writer import Command
from pytest_applier.playbook.world import World
from pytest_applier.records import NamedTuple
from pytest_applier.releases.role import first_role
from pytest_applier.render.helm_release import HelmSetup
from pytest_applier.render.network import Network
from pytest_applier.values.findings import ApplierError, Finding, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown, reasons


class Chart(NamedTuple):
    objects: list[Traced]
    # What stands for Helm's own install. None where the objects are piped to the client.
    installing: Command | None
    doubts: list[Finding]


def render_chart(helm: Traced, world: World, backend: Backend, workdir: str, offline: bool) -> Chart:
    if is_unknown(helm.value):
        raise ApplierError(reasons(helm)[0])
    for key in ("name", "chart"):
        if not str(helm.value.get(key) or "").strip():
            message = f"`helm` has no `{key}`, so the role passes over it"
            raise ApplierError(error("bad-item", message, helm.key_location or helm.location))
    action, role = helm.get("action"), world.toolchain.role
    if action and action.value != "template" and not role.helm_actions:
        first = first_role(lambda other: other.helm_actions)
        message = f"role {role.release} ignores `helm.action`"
        raise ApplierError(error("bad-item", message, action.location, f"use role {first} or later"))
    setup = HelmSetup(
        world.project, workdir, Network.of_item(offline), world.settings.url_map, api_versions(backend), KUBE_VERSION
    )
    _, objects, doubts = render_item(helm, setup)
    namespace = installed_namespace(helm)
    if namespace is None:
        return Chart(objects, None, doubts)
    if not objects:
        message = "this Helm action depends on the releases that the cluster holds"
        raise ApplierError(unverified(message, helm.at(["action"]).location))
    # Helm takes each object's own namespace first, as `merge` does.
    given = Traced(namespace, helm.at(["namespace"]).location) if namespace else None
    return Chart(objects, Command("merge", given), doubts)
