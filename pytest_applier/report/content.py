"""What a run has to say. Every format, the terminal's too, is made from this alone."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pytest_applier.checks.results import Item, Result
from pytest_applier.values.findings import Finding


class Report(NamedTuple):
    results: Sequence[Result]
    root: str  # what the findings' files are relative to
    # Those of `results` that fail the run though pytest ran no test for them.
    unselected: Sequence[Result] = ()
    unreached_tasks: int = 0
    # Sentences for the end of the summary.
    remarks: Sequence[str] = ()
    # Why the run fails, whatever its tests say.
    failures: Sequence[str] = ()

    @property
    def items(self) -> list[Item]:
        return [result.item for result in self.results]

    def with_remarks(self, remarks: Iterable[str]) -> Report:
        return self._replace(remarks=[*self.remarks, *remarks])

    def with_failures(self, failures: Iterable[str]) -> Report:
        return self._replace(failures=[*self.failures, *failures])

    def verified_share(self) -> tuple[int, int]:
        counted = [result for result in self.results if result.item.kind != "inventory"]
        return sum(result.verified for result in counted), len(counted)


def by_finding(items: Iterable[Item]) -> dict[Finding, list[str]]:
    """The ids of the tests that have each finding. One line can be at fault for many, and is then reported once."""
    ids: dict[Finding, list[str]] = {}
    for item in items:
        for finding in item.findings:
            ids.setdefault(finding, []).append(item.id)
    return ids
