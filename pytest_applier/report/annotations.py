"""GitHub Actions workflow commands, which put each finding on the user's line."""

from __future__ import annotations

from collections.abc import Iterator

from pytest_applier.report.content import Report, by_finding
from pytest_applier.report.places import Places
from pytest_applier.values.explanation import explain
from pytest_applier.values.plain import plain

_COMMANDS = {"error": "error", "warning": "warning", "unverified": "notice"}


def workflow_commands(report: Report) -> Iterator[str]:
    places = Places(report)
    failing = {item.id for item in report.items if item.outcome == "failed" and item.verdict != "fail"}
    for finding, ids in by_finding(report.items).items():
        place = places.nearest(finding, ids)
        properties = {"file": plain(place.file), "line": place.line, "col": place.column}
        properties["title"] = finding.code
        listed = ",".join(f"{name}={_property(str(value))}" for name, value in properties.items() if value)
        command = _COMMANDS[finding.severity] if failing.isdisjoint(ids) else "error"
        yield f"::{command} {listed}::{_data(explain(finding))}"


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
