"""The baseline of a pytest run: which of its tests the run answers for, and writing it."""

from __future__ import annotations

import os
from collections.abc import Sequence

import pytest

from pytest_applier.checks.baseline import NOT_A_TEST, Baseline, baseline_of, format_baseline, read_baseline
from pytest_applier.checks.results import Item, Result
from pytest_applier.plugin.configuration import typed_arguments
from pytest_applier.report.files import replace_file
from pytest_applier.run.plan import Plan
from pytest_applier.values.findings import ApplierError, Location, error
from pytest_applier.values.plain import id_part


class BaselineFile:
    def __init__(self, path: str, config: pytest.Config, plans: Sequence[Plan], updates: bool) -> None:
        self.name = os.path.relpath(path, config.rootpath)
        self._path = path
        self._plans = plans
        self._targets = {plan.job.name for plan in plans}
        self._root = str(config.rootpath)
        # A command that names paths or profiles does not answer for the tests of the others.
        flags = [value for name in ("check", "inventory") for value in config.getoption(f"applier_{name}") or ()]
        typed = [*typed_arguments(config), *filter(None, flags)]
        if not flags and (playbook := config.getoption("applier_playbook")):
            typed.append(playbook)
        if "" in flags and not typed_arguments(config) and not any("::" in value for value in flags):
            typed.append(os.curdir)
        self._paths = [self._as_in_ids(config.invocation_params.dir / one.partition("::")[0]) for one in typed]
        self._profiles = [id_part(name) for name in config.getoption("applier_profile") or ()]
        try:
            self.entries: Baseline = read_baseline(path, self.name)
        except ApplierError:
            if not updates:
                raise
            self.entries = {}

    def vanished(self) -> list[Result]:
        """A failed result for the listed tests that are no longer collected."""
        planned = {check.id.rstrip() for plan in self._plans for check in plan.checks}
        gone = [
            id for id in self.entries if id not in planned and not id.endswith(NOT_A_TEST) and self._answers_for(id)
        ]
        if not gone:
            return []
        message = f"the baseline lists tests that are no longer collected: {len(gone)}"
        help = "if they are meant to be gone, run with `--applier-update-baseline`"
        finding = error("bad-item", message, Location(self.name), help)._replace(notes=tuple(gone))
        item = Item(f"{id_part(self.name)}::tests", "inventory", "failed", [finding], [], "fail")
        return [Result(item, location=finding.location, not_started=True)]

    def update(self, results: Sequence[Result]) -> Baseline:
        kept = {id: entries for id, entries in self.entries.items() if not self._answers_for(id)}
        self.entries = kept | baseline_of(results)
        replace_file(self._path, format_baseline(self.entries))
        return self.entries

    def _answers_for(self, id: str) -> bool:
        target = id.partition("::")[0]
        is_named = any(path == "./" or f"{target}/".startswith(path) for path in self._paths)
        in_paths = not self._paths or is_named or target in self._targets
        return in_paths and (not self._profiles or any(_has_profile(id, name) for name in self._profiles))

    def _as_in_ids(self, path: os.PathLike[str]) -> str:
        return id_part(os.path.relpath(path, self._root).replace(os.sep, "/")) + "/"


def _has_profile(id: str, name: str) -> bool:
    """The brackets hold the profile, and in a matrix a dash and the toolchain."""
    label = id.removesuffix(NOT_A_TEST).rpartition("[")[2].removesuffix("]")
    key, is_matrix, _ = label.partition("=")
    return (key.rpartition("-")[0] if is_matrix else label) == name
