"""What to say of a filter, test or lookup that is not at hand."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pytest_applier.templating.diagnostics import not_modelled
from pytest_applier.templating.plugins import names
from pytest_applier.values.findings import Finding, nearest

if TYPE_CHECKING:
    from pytest_applier.templating.expressions import Expressions


def absent_plugin(run: Expressions, kind: str, name: str) -> Finding:
    """Why its result is unknown. Raises if the real run cannot have it either."""
    own = names.own_names(kind)
    short = name.removeprefix("ansible.builtin.")
    if short != name and run.ansible.collections and short not in own:
        similar = nearest(short, own)
        raise run.failure(f"Ansible has no {kind} `{name}`", f"did you mean `{similar}`?" if similar else "")
    if similar := names.meant(kind, name):
        raise run.failure(f"Ansible has no {kind} `{name}`", f"did you mean `{similar}`?")
    registration = "" if kind == "test" else f'add_{kind}("{name}", function)'
    return not_modelled(f"the {kind} `{name}`", run.place, registration)
