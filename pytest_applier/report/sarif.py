"""The SARIF report, as GitHub's code scanning takes it."""

from __future__ import annotations

import json
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from pytest_applier.report.content import Report, Suggestion, by_finding
from pytest_applier.report.places import Places
from pytest_applier.values.explanation import explain
from pytest_applier.values.findings import Finding, Location

_LEVELS = {"error": "error", "warning": "warning", "unverified": "note"}
_RULES = {
    "early-evaluation": "A name is read before the step that sets it",
    "undefined-variable": "Nothing defines a variable",
    "type-mismatch": "A field gets the wrong type",
    "value-changed": "A value arrives spelt otherwise than it was typed",
    "layer-collision": "A placeholder is taken by the wrong engine, or by none",
    "bad-source": "A file or URL cannot be resolved, or the role would misjudge it",
    "bad-item": "The inventory, an entry, an item or a step is malformed",
    "bad-parameter": "A Template's parameter is refused, missing or lost",
    "bad-template": "A Template or manifest does not load",
    "rejected": "The client or the server refuses an object",
    "unknown-field": "The server would drop a field",
    "legacy-api": "An API version has been removed",
    "overwritten": "Something written is lost to something later",
    "dangling-reference": "A name, key, port or selector leads to nothing",
    "not-idempotent": "A second run fails, or changes the cluster",
    "not-verified": "Something could not be checked",
}


def sarif_report(report: Report) -> str:
    places = Places(report)
    results = [
        _result(finding, ids, places) | _fixes(finding, report, places)
        for finding, ids in by_finding(report.items).items()
    ]
    rules = [{"id": code, "shortDescription": {"text": meaning}} for code, meaning in _RULES.items()]
    driver = {"name": "pytest-applier", "version": version("pytest-applier"), "rules": rules}
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=1) + "\n"


def _result(finding: Finding, ids: list[str], places: Places) -> dict[str, Any]:
    related = [(place, one.note) for one in finding.related if (place := places.in_repository(one.location))]
    return {
        "ruleId": finding.code,
        "level": _LEVELS[finding.severity],
        "message": {"text": _text(explain(finding))},
        "locations": [_location(places.nearest(finding, ids))],
        "relatedLocations": [
            {"id": number, **_location(place), "message": {"text": _text(note)}}
            for number, (place, note) in enumerate(related)
        ],
        "properties": {"tests": ids},
    }


def _fixes(finding: Finding, report: Report, places: Places) -> dict[str, Any]:
    place = finding.location
    suggestion = report.suggestions.get((finding.code, place.file, place.line, place.column)) if place else None
    changes = _artifact_changes(suggestion, places) if suggestion else []
    return (
        {"fixes": [{"description": {"text": suggestion.title}, "artifactChanges": changes}]}
        if suggestion and changes
        else {}
    )


def _artifact_changes(suggestion: Suggestion, places: Places) -> list[dict[str, Any]]:
    """None at all, if one of the files is not in the repository."""
    by_uri: dict[str, list[dict[str, Any]]] = {}
    for place, text in suggestion.replacements:
        if (in_repository := places.in_repository(place)) is None:
            return []
        physical = _location(in_repository)["physicalLocation"]
        replacement = {"deletedRegion": physical["region"], "insertedContent": {"text": text}}
        by_uri.setdefault(physical["artifactLocation"]["uri"], []).append(replacement)
    return [{"artifactLocation": {"uri": uri}, "replacements": own} for uri, own in by_uri.items()]


def _location(location: Location) -> dict[str, Any]:
    names = ("startLine", "startColumn", "endLine", "endColumn")
    region = {name: number for name, number in zip(names, location[1:], strict=True) if number and location.line}
    uri = quote(location.file, errors="replace")
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region or {"startLine": 1}}}


def _text(text: str) -> str:
    """In SARIF, `[text](target)` is a link. Braces are placeholders only in a message that has arguments."""
    return text.replace("](", "\\](")
