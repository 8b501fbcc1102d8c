"""Finds and renders the files that templates name."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from pytest_applier.file_names import joined
from pytest_applier.templating import cache
from pytest_applier.templating.diagnostics import Source, file_source, not_modelled
from pytest_applier.templating.values import scalars
from pytest_applier.values.findings import ApplierError, Finding, Reason, error
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import unknown

if TYPE_CHECKING:
    from pytest_applier.templating.expressions import Expressions
    from pytest_applier.templating.statements import Renderer

_SWITCH_THAT_IS_NO_BOOLEAN = r"#jinja2:.{0,999}(trim|lstrip)_blocks *: *['\"\d]"
_STEPS_PER_PATH = 5
_OF_THE_REAL_RUN = ("template_host", "template_uid", "template_mtime", "template_run_date", "template_destpath")


def candidates(run: Expressions, name: str, subfolder: str, first: Iterable[str] = ()) -> list[str]:
    """Where Ansible looks for `name`, in order."""
    run.scope.watch(cache.SURROUNDINGS)
    if name.startswith("~") or os.path.isabs(name):
        return [os.path.expanduser(joined(name))]
    surroundings = run.scope.surroundings
    folders = surroundings.search_path or (surroundings.project.base,)
    searched = [*first, *(path for folder in folders for path in (os.path.join(folder, subfolder), folder))]
    return [os.path.normpath(joined(folder, name)) for folder in searched]


def find(run: Expressions, paths: list[str]) -> str | None:
    """The first that exists. What lies outside the project is not even looked at."""
    project = run.scope.surroundings.project
    run.budget.step(_STEPS_PER_PATH * len(paths))
    outside = []
    for path in paths:
        if "\0" in path or not project.contains(path):
            outside.append(path)
        elif project.files.exists(path):
            return path
    if outside:
        project.require_inside(outside[0], run.place)
    return None


def not_found(run: Expressions, what: str, paths: list[str]) -> Finding:
    shown = [run.scope.surroundings.project.show(path) for path in dict.fromkeys(paths)]
    finding = error(
        "bad-source", f"{what} finds no file `{shown[-1]}`" if shown else f"{what} finds no file", run.place
    )
    notes = tuple(f"it also looks for `{path}`" for path in shown[:-1][:5])
    return finding._replace(notes=notes, reason=Reason.MISSING_FILE)


def included_source(run: Renderer, names: Traced, optional: bool) -> Source | None:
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


def render(run: Renderer) -> str:
    """Runs the run's file, and gives the line end that it writes."""
    source = run.source
    names = run.frame.names
    if run.scope.definition("ansible_managed") is None or not run.ansible.data_tagging:
        names["ansible_managed"] = Traced("Ansible managed")
    names["template_path"] = names["template_fullpath"] = Traced(source.file)
    if run.looked_up_as and run.ansible.core_plugins:
        names["template_path"] = Traced(run.looked_up_as)
    for name in _OF_THE_REAL_RUN:
        if name in source.text:
            names[name] = unknown(not_modelled(f"`{name}`", source.location))
    if run.ansible.data_tagging and re.match(_SWITCH_THAT_IS_NO_BOOLEAN, source.text):
        message = f"the `#jinja2:` header takes only `True` or `False` for a switch on Ansible {run.ansible.release}"
        raise run.failure(message, "write it without quotes")
    template = run.load(source)
    run.render(template)
    return template.newline
