"""Where a code host is told that a finding is. It takes only files of the repository, named from its top."""

from __future__ import annotations

import os
from collections.abc import Sequence

from pytest_applier.project import git_work_tree
from pytest_applier.report.content import Report
from pytest_applier.values.findings import Finding, Location


class Places:
    def __init__(self, report: Report) -> None:
        self._root = report.root
        self._tests = {result.item.id: result.location for result in report.results}
        workspace = os.environ.get("GITHUB_WORKSPACE")
        is_in_workspace = workspace and _is_inside(os.path.relpath(report.root, workspace))
        self._top = (is_in_workspace and workspace) or git_work_tree(report.root) or report.root

    def nearest(self, finding: Finding, ids: Sequence[str]) -> Location:
        """A finding in a URL, on the command line or outside the repository is placed at its item."""
        candidates = [finding.location, *(self._tests[id] for id in ids), Location(ids[0].partition("::")[0])]
        return next(filter(None, map(self.in_repository, candidates)), Location("."))

    def in_repository(self, location: Location | None) -> Location | None:
        if location is None or not os.path.exists(path := os.path.join(self._root, location.file)):
            return None
        relative = os.path.relpath(path, self._top)
        return location._replace(file=relative.replace(os.sep, "/")) if _is_inside(relative) else None


def _is_inside(relative: str) -> bool:
    return relative.split(os.sep)[0] != os.pardir
