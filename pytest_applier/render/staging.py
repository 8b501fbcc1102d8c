"""Files for Helm or Kustomize that are not on disk, since a task wrote them. They go into the program's own folder."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from pytest_applier.project import Project
from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown

_MIRROR = "mirror"


class StagedFiles:
    def __init__(self) -> None:
        # By path from the program's working folder.
        self.files: dict[str, bytes] = {}
        # The texts that are unknown in part.
        self.unknown: list[Traced] = []

    def path_for(self, project: Project, top: str, paths: Iterable[str], asked_at: Location | None) -> str:
        """`paths` is all that the program reads for `top`. If tasks changed any of it, the program gets a copy."""
        files, paths = project.files, [top, *paths]
        overlaid = [path for path in paths if project.overlay and project.overlay.get(path)]
        if not (project.host or overlaid or any(map(files.is_touched, paths))):
            return top
        for path in filter(files.is_file, paths):
            self.files[self.name_of(path)] = project.read_bytes(path, asked_at)
            self.unknown += [text for text in project.history(path) if has_unknown(text.value)]
        return self.name_of(top)

    @staticmethod
    def name_of(path: str) -> str:
        return os.path.join(os.curdir, _MIRROR, os.path.normpath(path).lstrip(os.sep))

    @staticmethod
    def unstaged(complaint: str) -> str:
        """A program's message, with the paths that the user knows."""
        return re.sub(rf"(?:/[^\s'\"]*/applier-\w+/|\./){_MIRROR}/", "/", complaint)
