"""What a test's findings amount to: its verdict, its outcome in pytest, and whether it counts as verified."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Any, Literal

from pytest_applier.settings import Ignore, Settings
from pytest_applier.values.findings import Finding, Reason
from pytest_applier.values.unknown import has_unknown

Outcome = Literal["passed", "failed", "skipped"]
Verdict = Literal["fail", "skip", "warn", "pass"]
# The most severe first.
_VERDICTS: dict[str, Verdict] = {"error": "fail", "unverified": "skip", "warning": "warn"}
_SEVERITIES = list(_VERDICTS)
# An error of these codes loses a source's objects, even where the item's other sources gave some.
_LOSES_OBJECTS = ("bad-source", "bad-template", "bad-parameter")


def by_severity(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: _SEVERITIES.index(finding.severity))


def verdict_of(findings: Sequence[Finding]) -> Verdict:
    """`findings` are in order of severity."""
    return _VERDICTS[findings[0].severity] if findings else "pass"


def outcome_of(id: str, findings: Sequence[Finding], settings: Settings) -> Outcome:
    verdict = verdict_of(findings)
    made_fatal = any(matches(rule, finding, id) for rule in settings.error for finding in findings)
    if verdict == "fail" or made_fatal or (settings.strict and findings):
        return "failed"
    return "skipped" if verdict == "skip" else "passed"


def is_verified(findings: Sequence[Finding], objects: list[dict[str, Any]]) -> bool:
    """Whether all its objects were made and judged. `findings` include those that are ignored."""
    if any(finding.severity == "unverified" for finding in findings):
        return False
    errors = [finding for finding in findings if finding.severity == "error"]
    if not errors:
        return True
    stopped = any(one.code in _LOSES_OBJECTS or one.reason in (Reason.LIMIT, Reason.NOT_STARTED) for one in errors)
    return bool(objects) and not stopped and not has_unknown(objects)


def does_not_load(finding: Finding) -> bool:
    return finding.severity == "error" and finding.is_unreadable_file


def matches(rule: Ignore, finding: Finding, id: str) -> bool:
    if rule.code != finding.code:
        return False
    # An id may end in brackets, which a glob would read as a set of characters.
    return not rule.glob or any(fnmatchcase(id, glob) for glob in (rule.glob, rule.glob.replace("[", "[[]")))
