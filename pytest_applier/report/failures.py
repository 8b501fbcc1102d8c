"""Which findings the terminal explains under each failed test, when many tests fail."""

from __future__ import annotations

from collections.abc import Hashable

from pytest_applier.report.causes import cause_of, is_missing_name, missing_names
from pytest_applier.report.content import Report, by_finding
from pytest_applier.report.variables_file import replaces_explanations
from pytest_applier.values.findings import Finding

_MOST_FAILURES_IN_FULL = 5


def is_condensed(report: Report, verbose: bool) -> bool:
    if verbose:
        return False
    failed = [item for item in report.items if item.outcome == "failed"]
    return len(failed) > _MOST_FAILURES_IN_FULL or replaces_explanations(missing_names(by_finding(failed)))


def first_of_each_cause(report: Report) -> dict[str, list[Finding]]:
    """For each failed test, what no earlier one explains. Warnings beside an error are left to the summary."""
    in_variables_file = replaces_explanations(missing_names(by_finding(report.items)))
    explained: set[Hashable] = set()
    chosen: dict[str, list[Finding]] = {}
    for item in report.items:
        if item.outcome != "failed":
            continue
        causes = {}
        for finding in item.findings:
            is_listed = in_variables_file and is_missing_name(finding) and not finding.similar
            if not is_listed and (finding.severity == "error" or item.verdict != "fail"):
                causes[finding] = cause_of(finding)
        chosen[item.id] = [finding for finding, cause in causes.items() if cause not in explained]
        explained.update(causes.values())
    return chosen
