"""The lookups that would run a command or contact a host. None does."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pytest_applier.templating.diagnostics import not_modelled
from pytest_applier.templating.plugins.clock import date_output
from pytest_applier.templating.plugins.registry import Lookups, Options, Terms
from pytest_applier.values.findings import ApplierError

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations

LOOKUPS = Lookups()


def _never_run(run: Operations, name: str) -> ApplierError:
    return ApplierError(not_modelled(f"the lookup `{name}`", run.place, f'add_lookup("{name}", function)'))


@LOOKUPS.add("pipe")
def pipe(run: Operations, terms: Terms, options: Options) -> Terms:
    found: Terms = []
    for term in terms:
        printed = date_output(run, str(term.value))
        if printed is None:
            raise _never_run(run, "pipe")
        printed.sources = (term,)
        found.append(printed)
    return found


@LOOKUPS.add("lines")
def lines(run: Operations, terms: Terms, options: Options) -> Terms:
    raise _never_run(run, "lines")


@LOOKUPS.add("url")
def url(run: Operations, terms: Terms, options: Options) -> Terms:
    raise _never_run(run, "url")
