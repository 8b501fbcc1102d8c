"""Which findings the terminal explains under each failed test, when many tests fail."""

from __future__ import annotations

from pytest_applier.checks.results import Item
from pytest_applier.report.causes import by_cause, is_missing_name, missing_names
from pytest_applier.report.content import Report, by_finding
from pytest_applier.report.variables_file import replaces_explanations
from pytest_applier.values.findings import Finding

_MOST_FAILURES_IN_FULL = 5
_PLACES_SHOWN = 4


def is_condensed(report: Report, verbose: bool) -> bool:
    if verbose:
        return False
    failed = [item for item in report.items if item.outcome == "failed"]
    return len(failed) > _MOST_FAILURES_IN_FULL or replaces_explanations(missing_names(by_finding(failed)))


def first_of_each_cause(report: Report) -> dict[str, list[Finding]]:
    """For each failed test, what no earlier one explains. Warnings beside an error are left to the summary."""
    failed = [item for item in report.items if item.outcome == "failed"]
    in_variables_file = replaces_explanations(missing_names(by_finding(report.items)))

    def is_explained(finding: Finding, item: Item) -> bool:
        is_listed = in_variables_file and is_missing_name(finding) and not finding.similar
        return not is_listed and (finding.severity == "error" or item.verdict != "fail")

    reasons = (item._replace(findings=[one for one in item.findings if is_explained(one, item)]) for item in failed)
    chosen: dict[str, list[Finding]] = {item.id: [] for item in failed}
    for cause in by_cause(by_finding(reasons)):
        first, tests = cause.first, cause.tests()
        if tests[1:] or len(cause.findings) > 1:
            note = f"the same cause is at {cause.where(_PLACES_SHOWN)}; `-v` explains each"
            first = first._replace(notes=(*first.notes, note))
        chosen[tests[0]].append(first)
    return chosen
