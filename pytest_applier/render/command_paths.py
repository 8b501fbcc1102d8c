"""Paths on the command line of Helm or Kustomize."""

from __future__ import annotations

import os

from pytest_applier.file_tree import anchored
from pytest_applier.project import Project
from pytest_applier.values.findings import ApplierError, Location, Reason, error, nearest
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, why_unknown


def existing_path(text: str, place: Location | None, project: Project, workdir: str) -> str:
    """The real path of a file or folder inside the project."""
    path = anchored(workdir, text)
    project.require_inside(path, place)
    if not project.files.exists(path):
        folder, name = os.path.split(os.path.realpath(path))
        beside = nearest(name, project.files.names_in(folder)) if project.files.kind(folder) == "folder" else None
        help = f"`{beside}` is beside it" if beside else ""
        missing = error("bad-source", f"`{project.show(path)}` does not exist", place, help)
        raise ApplierError(missing._replace(reason=Reason.MISSING_FILE))
    return os.path.normpath(path) if project.host else os.path.realpath(path)


def require_known(path: Traced, project: Project, workdir: str) -> None:
    """A path with an unknown part will do only if a task wrote to that very path."""
    if has_unknown(path.value) and project.files.kind(anchored(workdir, path.value)) == "unknown":
        raise ApplierError(why_unknown(path))
