"""The JSON report."""

from __future__ import annotations

import json
from typing import Any

from pytest_applier.checks.results import Result
from pytest_applier.report.content import Report
from pytest_applier.values.explanation import explain
from pytest_applier.values.findings import Finding


def json_report(report: Report) -> str:
    content: dict[str, Any] = {"version": 1, "items": list(map(_item, report.results))}
    if any(report.coverage):
        content["coverage"] = report.coverage.counts()
    if report.diff is not None:
        content["changes"] = [
            change._asdict() | ({"target": comparison.target} if len(report.diff) > 1 else {})
            for comparison in report.diff
            for change in comparison.changes
        ]
    if report.toolchains:
        content["toolchain_changes"] = [
            change._asdict() | {"target": comparison.target, "toolchains": [comparison.before, comparison.after]}
            for comparison in report.toolchains
            for change in comparison.changes
        ]
    return json.dumps(content, indent=1, default=str) + "\n"


def _item(result: Result) -> dict[str, Any]:
    item = result.item
    fields: dict[str, Any] = {"id": item.id, "kind": item.kind, "outcome": item.outcome}
    if item.file:
        fields |= {"file": item.file, "line": item.line}
    fields["findings"] = list(map(_finding, item.findings))
    if item.accepted:
        fields["accepted"] = list(map(_finding, item.accepted))
    return fields | {"objects": item.objects}


def _finding(finding: Finding) -> dict[str, Any]:
    fields = {name: getattr(finding, name) for name in ("code", "severity", "message", "file", "line", "help")}
    if finding.inputs:
        fields |= {"inputs": json.loads(finding.inputs), "command": finding.repeat_command}
    return {**fields, "explanation": explain(finding)}
