"""An item's `kustomize`, as the role passes it to the client."""

from __future__ import annotations

from pytest_applier.applier_role.shell_words import unquoted_path
from pytest_applier.project import Project
from pytest_applier.render.kustomize import build
from pytest_applier.render.network import Network
from pytest_applier.values.findings import ApplierError, error
from pytest_applier.values.kinds import type_name
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, why_unknown


def render_kustomize(directory: Traced, project: Project, workdir: str, offline: bool) -> list[Traced]:
    """The objects that the client gets from `-k`. A relative path starts at `workdir`."""
    place = directory.location
    if has_unknown(directory.value):
        raise ApplierError(why_unknown(directory))
    if not isinstance(directory.value, str):
        message = f"`kustomize` must be the path of a folder, and this is {type_name(directory.value)}"
        raise ApplierError(error("bad-item", message, place))
    folder = directory.becomes(unquoted_path(directory, project, workdir))
    return build(folder, project, workdir, Network.of_item(offline))[1]
