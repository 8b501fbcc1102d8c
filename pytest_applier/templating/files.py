"""Finds and renders the files that templates name."""

from __future__ import annotations

import os
from collections.abc import Iterable

from pytest_applier.file_names import joined
from pytest_applier.templating import cache
from pytest_applier.templating.diagnostics import Source, file_source
from pytest_applier.templating.operations import Operations
from pytest_applier.templating.pieces import Printer
from pytest_applier.templating.values import scalars
from pytest_applier.values.findings import ApplierError, Finding, Reason, error
from pytest_applier.values.traced import Traced

_STEPS_PER_FILE = 100


def candidates(run: Operations, name: str, subfolder: str, first: Iterable[str] = ()) -> list[str]:
    """Where Ansible looks for `name`, in order."""
    run.scope.watch(cache.SURROUNDINGS)
    if name.startswith("~") or os.path.isabs(name):
        return [run.scope.surroundings.project.located(os.path.expanduser(joined(name)))]
    surroundings = run.scope.surroundings
    folders = surroundings.search_path or (surroundings.project.base,)
    searched = [*first, *(path for folder in folders for path in (os.path.join(folder, subfolder), folder))]
    return [os.path.normpath(joined(folder, name)) for folder in searched]


def find(run: Operations, paths: list[str]) -> str | None:
    """The first that exists. What lies outside the project is not even looked at."""
    project = run.scope.surroundings.project
    run.budget.step(_STEPS_PER_FILE + len(paths))
    outside = []
    for path in paths:
        if "\0" in path or not project.contains(path):
            outside.append(path)
        elif project.files.exists(path):
            return path
    if outside:
        project.require_inside(outside[0], run.place)
    return None


def not_found(run: Operations, what: str, paths: list[str]) -> Finding:
    shown = [run.scope.surroundings.project.show(path) for path in dict.fromkeys(paths)]
    finding = error(
        "bad-source", f"{what} finds no file `{shown[-1]}`" if shown else f"{what} finds no file", run.place
    )
    notes = tuple(f"it also looks for `{path}`" for path in shown[:-1][:5])
    return finding._replace(notes=notes, reason=Reason.MISSING_FILE)


def included_source(run: Printer, names: Traced, optional: bool) -> Source | None:
    run.require_defined(names)
    beside = [os.path.dirname(file) for file in (run.root_file,) if os.path.isabs(file) and not run.is_copy]
    # Jinja's loader refuses `..`, and reads an absolute path as a relative one.
    wanted = [name.lstrip("/") for name in map(str, scalars(names.value)) if ".." not in name.split("/")]
    first, last = (beside, []) if run.looked_up_as else ([], beside)
    paths: list[str] = []
    for name in wanted:
        paths += candidates(run, "./" + name, "templates", first) + [joined(folder, name) for folder in last]
    path = find(run, paths)
    if path is None and optional:
        return None
    if path is None:
        help = "give its path from `playbook_dir`: the role renders a copy of this file" if run.is_copy else ""
        raise ApplierError(not_found(run, "this tag", paths)._replace(help=help))
    return file_source(run.scope.surroundings.project.read_text(path, run.place), path)
