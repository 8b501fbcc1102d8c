"""The names that nothing defines, as a file for their owner to fill in."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from pytest_applier.report.causes import SharedCause
from pytest_applier.values.explanation import columns, place
from pytest_applier.values.findings import Reason
from pytest_applier.values.plain import counted, plain

ADVICE = "names that nothing defines; fill them in, save them as vars.yml, and pass `--applier-var=@vars.yml`"
# So many names are still few enough to explain each in its test's failure.
_MOST_EXPLAINED = 3


def replaces_explanations(names: Mapping[str, SharedCause]) -> bool:
    return len(names) > _MOST_EXPLAINED


def is_worth_a_file(names: Mapping[str, SharedCause]) -> bool:
    return len(names) > 1 or any(cause.first.reason is Reason.INPUT for cause in names.values())


def variables_file(names: Mapping[str, SharedCause]) -> Iterator[str]:
    """Valid YAML. An optional name is listed in a comment, as is one of the environment, which starts with `$`."""
    yield from columns([_row(name, cause) for name, cause in names.items() if not name.startswith("$")])
    for name, cause in names.items():
        if name.startswith("$"):
            yield f"# set {plain(name[1:])} in the environment: {_uses(cause)}"


def _row(name: str, cause: SharedCause) -> tuple[str, str]:
    if all(finding.reason is Reason.OPTIONAL_INPUT for finding in cause.findings):
        return f"# {plain(name)}:", f"# optional, for the tasks behind {place(cause.first.location)}"
    return f"{plain(name)}:", f"# {_uses(cause)}"


def _uses(cause: SharedCause) -> str:
    first = cause.first
    guess = f"; {plain(first.help)}" if first.similar else ""
    return f"{place(first.location)}, {counted(len(cause.tests()), 'test')}{guess}"
