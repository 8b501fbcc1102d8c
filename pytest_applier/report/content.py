"""What a run has to say. Every format, the terminal's too, is made from this alone."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pytest_applier.checks.coverage import Coverage
from pytest_applier.checks.results import Item, Result
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import Finding, Location
from pytest_applier.values.plain import counted


class ShownChange(NamedTuple):
    """The fields are the JSON report's. `path` is empty for a whole object, and an absent side is None."""

    object: str
    namespace: str
    path: str
    before: Any
    after: Any


class Comparison(NamedTuple):
    """One target at two revisions, or on two toolchains."""

    target: str
    before: str
    after: str
    changes: Sequence[ShownChange]
    caveats: Sequence[str] = ()


class Cell(NamedTuple):
    """Where a test stands in the matrix."""

    row: str
    toolchain: str


class EditedFile(NamedTuple):
    path: str  # absolute, and through no link
    before: str
    after: str
    edits: Sequence[tuple[int, int, str]]  # offsets in `before`, and the text that goes between them
    secret_lines: frozenset[str]  # near an edit, and without the space round them


class Replacement(NamedTuple):
    place: Location
    text: str


class Suggestion(NamedTuple):
    """A fix that is verified and not made."""

    title: str
    replacements: Sequence[Replacement]


Target = tuple[str, str, int, int]  # the code, file, line and column of a finding


class Report(NamedTuple):
    results: Sequence[Result]
    root: str  # what the findings' files are relative to
    # Those of `results` that fail the run though pytest ran no test for them.
    unselected: Sequence[Result] = ()
    coverage: Coverage = Coverage()
    # Sentences for the end of the summary.
    remarks: Sequence[str] = ()
    # Why the run fails, whatever its tests say.
    failures: Sequence[str] = ()
    cells: Mapping[str, Cell] = {}  # by test
    toolchains: Sequence[Comparison] = ()
    revision: str = ""
    diff: Sequence[Comparison] | None = None
    is_explored: bool = False
    edited_files: Sequence[EditedFile] = ()
    suggestions: Mapping[Target, Suggestion] = {}

    @property
    def items(self) -> list[Item]:
        return [result.item for result in self.results]

    def with_remarks(self, remarks: Iterable[str]) -> Report:
        return self._replace(remarks=[*self.remarks, *remarks])

    def with_failures(self, failures: Iterable[str]) -> Report:
        return self._replace(failures=[*self.failures, *failures])

    def verified_share(self) -> tuple[int, int]:
        items = [result for result in self.results if result.item.kind != "inventory"]
        return sum(result.verified for result in items), len(items)

    def verified_sentence(self) -> str:
        verified, total = self.verified_share()
        left = sum(not ran for ran in self.coverage.tasks.values())
        unreached = f"; {counted(left, 'writing task')} not reached" if left else ""
        if verified:
            return f"verified {verified} of {total} items ({100 * verified // total}%){unreached}"
        reason = f"0 of {total} items could be checked" if total else "no item or task is selected and reached"
        return f"NOTHING WAS VERIFIED: {reason}{unreached}"


def by_finding(items: Iterable[Item]) -> dict[Finding, list[str]]:
    """The ids of the tests that have each finding. One line can be at fault for many, and is then reported once."""
    ids: dict[Finding, list[str]] = {}
    for item in items:
        for finding in item.findings:
            ids.setdefault(finding, []).append(item.id)
    return ids
