"""The assertions. Each raises AssertionError with the explanation that an item would give."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from pytest_applier.api.run import Run, RunObject
from pytest_applier.api.values import EvaluatedVariables, Resolved
from pytest_applier.checks.ledger import Check
from pytest_applier.checks.results import Publisher
from pytest_applier.checks.secrets import Secrets
from pytest_applier.project import Project
from pytest_applier.values.explanation import explain, explain_all
from pytest_applier.values.findings import ApplierError, Finding, nearest
from pytest_applier.values.kinds import type_name, with_article
from pytest_applier.values.traced import Traced
from pytest_applier.values.type_advice import type_mismatch
from pytest_applier.values.unknown import has_unknown, is_unknown, reasons

__tracebackhide__ = True


def assert_clean(run: Run, allow_warnings: bool = False) -> None:
    """The run has items, and no finding of any severity. Even with `allow_warnings`, nothing may be unverified."""
    if not run.items:
        raise AssertionError("the run has no items, so nothing was checked")
    explanations = []
    for item in run.items:
        if findings := [each for each in item.findings if not (allow_warnings and each.severity == "warning")]:
            explanations.append(f"{item.id}\n{explain_all(findings)}")
    if explanations:
        raise AssertionError("\n\n".join(explanations))


def assert_evaluated_late(run: Run, name: str) -> None:
    """Every item that reads the name gets what its step set. Fails if no step sets it, or no item reads it."""
    findings: list[Finding] = []
    is_set = is_read = False
    for execution in run._executions:
        for check in execution.checks:
            early = (one for one in check.findings if one.code == "early-evaluation" and one.variable == name)
            findings += (execution.publisher.finding(one, check) for one in early)
        for timeline in execution.timelines:
            is_set = is_set or name in timeline.assignments
            readers = [use.check for use in timeline.uses if any(reading.name == name for reading in use.readings)]
            is_read = is_read or bool(readers)
            if readers and name not in timeline.assignments and len(execution.timelines) > 1:
                raise AssertionError(f"no step sets `{name}` on the host of {readers[0].id}, which reads it")
    if findings:
        raise AssertionError(explain_all(list(dict.fromkeys(findings))))
    if not is_set or not is_read:
        problem = f"no item reads `{name}`" if is_set else f"no step sets `{name}`"
        blocking = [finding for finding in run.findings if finding.severity != "warning"]
        raise AssertionError(f"{problem}\n\n{explain_all(blocking)}".strip())


def assert_type_preserved(subject: Mapping[str, Any], path: str, type: type) -> None:
    """The value at a path such as `spec.ports[0].port` has exactly this type. Fails with the value's trail."""
    keys = re.findall(r"""\[["']([^"']*)["']\]|([^.\[\]]+)""", path)
    remaining = [quoted or bare for quoted, bare in keys]
    node, publisher, check = _start(subject, remaining)
    key: Any = None
    while remaining and not is_unknown(node.value):
        key = _next_key(node.value, remaining, path)
        node = node.child(key)
    if is_unknown(node.value) or (has_unknown(node.value) and not isinstance(node.value, type)):
        raise AssertionError(explain(publisher.finding(reasons(node)[0], check)))
    if isinstance(node.value, type) and (type is bool or not isinstance(node.value, bool)):
        return
    expected = type_name(type()) if type in (bool, int, float, str, list, dict) else with_article(type.__name__)
    finding = type_mismatch(f"`{path}` should be {expected}", expected, node, key)
    raise AssertionError(explain(publisher.finding(finding, check)))


def assert_resolves(source: Resolved, kind: str) -> None:
    """It is of that kind and can be read. A cluster Template must be on `applier_cluster`."""
    if source.kind != kind:
        raise AssertionError(f"`{source.location}` resolves to a {source.kind}, not to a {kind}")
    try:
        source._read()
    except ApplierError as failure:
        raise AssertionError(explain(failure.finding)) from None


def _start(subject: Mapping[str, Any], remaining: list[str]) -> tuple[Traced, Publisher, Check | None]:
    if isinstance(subject, RunObject):
        return subject._trace, subject._publisher, subject._check
    if not isinstance(subject, EvaluatedVariables):
        return Traced(dict(subject)), Publisher(Project([], "."), Secrets()), None
    try:
        return subject._evaluator.variable(remaining.pop(0)), subject._publisher, None
    except ApplierError as failure:
        raise AssertionError(explain(subject._publisher.finding(failure.finding))) from None


def _next_key(value: Any, remaining: list[str], path: str) -> Any:
    """Takes the next key from `remaining`. A key may hold dots, as a label's does."""
    if isinstance(value, list) and remaining[0].isdigit() and int(remaining[0]) < len(value):
        return int(remaining.pop(0))
    keys = {str(key): key for key in value} if isinstance(value, dict) else {}
    for length in range(1, len(remaining) + 1):
        if (joined := ".".join(remaining[:length])) in keys:
            del remaining[:length]
            return keys[joined]
    similar = nearest(remaining[0], keys)
    hint = f"; did you mean `{similar}`?" if similar else ""
    raise AssertionError(f"`{path}` does not exist: {type_name(value)} has no `{remaining[0]}`{hint}")
