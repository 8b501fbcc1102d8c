"""The names that nothing defines, as a file for their owner to fill in."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from pytest_applier.report.causes import Cause
from pytest_applier.values.explanation import columns, place
from pytest_applier.values.findings import Reason
from pytest_applier.values.plain import counted, plain

ADVICE = "names that nothing defines; fill them in, save them as vars.yml, and pass `--applier-var=@vars.yml`"
# So many names are still few enough to explain each in its test's failure.
_MOST_EXPLAINED = 3


def replaces_explanations(names: Mapping[str, Cause]) -> bool:
    return len(names) > _MOST_EXPLAINED


def is_worth_a_file(names: Mapping[str, Cause]) -> bool:
    return len(names) > 1 or any(cause.first.reason is Reason.INPUT for cause in names.values())


def variables_file(names: Mapping[str, Cause]) -> Iterator[str]:
    """Valid YAML. A name of the environment starts with `$`, and is listed in a comment."""
    rows = [(f"{plain(name)}:", f"# {_uses(cause)}") for name, cause in names.items() if not name.startswith("$")]
    yield from columns(rows)
    for name, cause in names.items():
        if name.startswith("$"):
            yield f"# set {plain(name[1:])} in the environment: {_uses(cause)}"


def _uses(cause: Cause) -> str:
    first = cause.first
    guess = f"; {plain(first.help)}" if first.similar else ""
    return f"{place(first.location)}, {counted(len(cause.tests()), 'test')}{guess}"
