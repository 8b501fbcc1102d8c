"""What a module gives back."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import Finding, Location, Related
from pytest_applier.values.traced import Traced


class Outcome(NamedTuple):
    # The registered result, as plain values or Traced ones.
    fields: Mapping[str, Any] = {}
    failure: Finding | None = None
    facts: Mapping[str, Traced] = {}
    # Set in place of `fields` where nothing is known of the result, not even whether the task failed.
    unknown: Traced | None = None
    # Whether another try could give another result.
    live: bool = False
    # For a deliberate failure: the verdict that led to it.
    evidence: Traced | None = None
    # Beyond the first: of a loop's later turns, or of further objects and fields.
    other_failures: tuple[Finding, ...] = ()


def placed(finding: Finding, task: Location) -> Finding:
    """The finding, naming the task's file and line if it does not already point into that file."""
    if finding.location is None or not finding.location.line:
        return finding._replace(location=task)
    if finding.location.file == task.file or any(related.location == task for related in finding.related):
        return finding
    return finding._replace(related=(*finding.related, Related(task, "in this task")))


def any_changed(changes: Iterable[Any]) -> Any:
    changes = list(changes)
    return True in changes or next((change for change in changes if isinstance(change, Traced)), False)
