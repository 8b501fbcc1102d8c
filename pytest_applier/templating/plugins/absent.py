"""What to say of a filter, test or lookup that is not at hand."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from pytest_applier.templating import cache
from pytest_applier.templating.diagnostics import not_modelled
from pytest_applier.templating.plugins import names
from pytest_applier.templating.plugins.project_plugins import ProjectPlugins
from pytest_applier.templating.syntax import Span
from pytest_applier.values.findings import Finding, Reason, nearest, unverified

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations


def absent_plugin(run: Operations, kind: str, name: str) -> Finding:
    """Why its result is unknown. Raises if the real run cannot have it either."""
    own = names.own_names(kind)
    short = name.removeprefix("ansible.builtin.")
    if short != name and run.ansible.collections and short not in own:
        similar = nearest(short, own)
        raise run.failure(f"Ansible has no {kind} `{name}`", f"did you mean `{similar}`?" if similar else "")
    registration = "" if kind == "test" else f'add_{kind}("{name}", function)'
    finding = not_modelled(f"the {kind} `{name}`", run.place, registration)
    plugins = _project_plugins(run)
    if path := plugins.file_of(kind, name, certainly=False):
        if kind == "lookup" or plugins.load:
            return finding
        message = f"the {kind} `{name}` is the project's own code, in `{plugins.project.show(path)}`, and is not run"
        return unverified(message, run.place, "pass `--applier-load-plugins` to run it")
    if kind == "filter" and name in names.own_names("test") and name not in own and not run.ansible.tests_as_filters:
        raise run.failure(f"`{name}` is a test, and since Ansible 2.9 no filter", f"write `is {name}` for `| {name}`")
    if similar := names.meant(kind, name):
        raise run.failure(f"Ansible has no {kind} `{name}`", f"did you mean `{similar}`?")
    return finding if "." in name or name in own or kind == "lookup" else finding._replace(reason=Reason.ABSENT_PLUGIN)


def refuse_misspelt(run: Operations, uses: Mapping[tuple[str, str], Span]) -> None:
    """Without data tagging, Ansible looks for each plugin that a template names, even in a branch that is not taken."""
    for (kind, name), span in uses.items():
        resolved = names.resolve(kind, name, run.ansible)
        known = names.find(kind, resolved) or (run.ansible.tests_as_filters and names.find("test", resolved))
        if not known and name not in run.scope.surroundings.filters:
            run.scope.watch(cache.SURROUNDINGS)
            run.span = span
            absent_plugin(run, kind, name)
        run.scope.shared.plugins_met.add((kind, name))


def _project_plugins(run: Operations) -> ProjectPlugins:
    surroundings = run.scope.surroundings
    if surroundings.plugins:
        return surroundings.plugins
    nearby = ProjectPlugins(surroundings.project)
    nearby.add_beside(*surroundings.search_path)
    return nearby
