"""The JSON and SARIF reports."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from pytest_applier.checks.results import Item
from pytest_applier.project import git_work_tree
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


def write_report(path: str, items: Sequence[Item], root: str) -> None:
    """`root` is what the findings' files are relative to."""
    report = sarif_report(items, root) if path.endswith(".sarif") else json_report(items)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    if os.path.islink(path):  # a pull request can add one, to have another file overwritten
        os.remove(path)
    with open(path, "w", encoding="utf-8") as file:
        file.write(json.dumps(report, indent=1, default=str) + "\n")


def json_report(items: Sequence[Item]) -> dict[str, Any]:
    def finding(found: Finding) -> dict[str, Any]:
        fields = {name: getattr(found, name) for name in ("code", "severity", "message", "file", "line", "help")}
        return {**fields, "explanation": explain(found)}

    return {
        "version": 1,
        "items": [
            {"id": item.id, "kind": item.kind, "outcome": item.outcome}
            | {"findings": list(map(finding, item.findings)), "objects": item.objects}
            for item in items
        ],
    }


def sarif_report(items: Sequence[Item], root: str) -> dict[str, Any]:
    from importlib.metadata import version

    results = [
        {
            "ruleId": finding.code,
            "level": _LEVELS[finding.severity],
            "message": {"text": _sarif_text(explain(finding))},
            "locations": [_sarif_location(finding.location, root)] if finding.location else [],
            "relatedLocations": [
                {
                    "id": number,
                    **_sarif_location(related.location, root),
                    "message": {"text": _sarif_text(related.note)},
                }
                for number, related in enumerate(finding.related)
            ],
            "properties": {"tests": ids},
        }
        for finding, ids in by_finding(items).items()
    ]
    rules = [{"id": code, "shortDescription": {"text": meaning}} for code, meaning in _RULES.items()]
    driver = {"name": "pytest-applier", "version": version("pytest-applier"), "rules": rules}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
    }


def by_finding(items: Sequence[Item]) -> dict[Finding, list[str]]:
    """One line can be at fault for many items, and is then reported once."""
    ids: dict[Finding, list[str]] = {}
    for item in items:
        for finding in item.findings:
            ids.setdefault(finding, []).append(item.id)
    return ids


def repository_path(file: str, root: str) -> str:
    """Code hosts want paths from the top of the repository, which may be above pytest's root."""
    if "://" in file:
        return file
    top = os.environ.get("GITHUB_WORKSPACE") or git_work_tree(root) or root
    if os.path.relpath(root, top).startswith(os.pardir):
        top = git_work_tree(root) or root
    return os.path.relpath(os.path.join(root, file), top).replace(os.sep, "/")


def _sarif_location(location: Location, root: str) -> dict[str, Any]:
    file = repository_path(location.file, root)
    uri = quote(file, safe="/:%?=&" if "://" in file else "/", errors="replace")
    physical: dict[str, Any] = {"artifactLocation": {"uri": uri}}
    if location.line:
        names = ("startLine", "startColumn", "endLine", "endColumn")
        physical["region"] = {name: number for name, number in zip(names, location[1:], strict=True) if number}
    return {"physicalLocation": physical}


def _sarif_text(text: str) -> str:
    """In SARIF, `[text](target)` is a link. Braces are placeholders only in a message that has arguments."""
    return text.replace("](", "\\](")
