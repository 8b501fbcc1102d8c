"""An item's `helm`, as the role passes it on."""

from __future__ import annotations

from pytest_applier.cluster.writer import Command
from pytest_applier.render.helm import installed_namespace, render_helm
from pytest_applier.run.job import Job
from pytest_applier.toolchain import first_role
from pytest_applier.values.findings import ApplierError, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown, reasons


def chart_objects(helm: Traced, job: Job, workdir: str, offline: bool) -> tuple[list[Traced], Command | None]:
    """Also gives what stands for Helm's own install. None where the objects are piped to the client."""
    if is_unknown(helm.value):
        raise ApplierError(reasons(helm)[0])
    for key in ("name", "chart"):
        if not str(helm.value.get(key) or "").strip():
            message = f"`helm` has no `{key}`, so the role passes over it"
            raise ApplierError(error("bad-item", message, helm.key_location or helm.location))
    action, role = helm.get("action"), job.toolchain.role
    if action and action.value != "template" and not role.helm_actions:
        first = first_role(lambda other: other.helm_actions)
        message = f"role {role.release} ignores `helm.action`"
        raise ApplierError(error("bad-item", message, action.location, f"use role {first} or later"))
    objects = render_helm(helm, job.project, workdir, offline)
    namespace = installed_namespace(helm)
    if namespace is None:
        return objects, None
    if not objects:
        message = "this Helm action depends on the releases that the cluster holds"
        raise ApplierError(unverified(message, helm.at(["action"]).location))
    # Helm takes each object's own namespace first, as `merge` does.
    return objects, Command("merge", Traced(namespace, helm.at(["namespace"]).location) if namespace else None)
