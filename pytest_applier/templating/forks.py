"""What a running template does at an `if` or `for` that depends on an unknown value."""

from __future__ import annotations

from pytest_applier.templating import cache
from pytest_applier.templating.expressions import Expressions
from pytest_applier.templating.run import Undecidable
from pytest_applier.templating.syntax import Node
from pytest_applier.templating.ways import Way, span_of
from pytest_applier.values.findings import ApplierError, Reason, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown, unknown


def chosen_truth(run: Expressions, tag: Node, expression: Node, value: Traced) -> bool:
    """Raises Undecidable, unless a way is being tried."""
    # What is being evaluated holds for this way alone.
    run.scope.watch(cache.OUTSIDE)
    way, cause = run.scope.shared.way, run.unknown_from(value)
    truth = way.choose(tag, expression, cause) if way and is_unknown(cause.value) else None
    if way is None or truth is None:
        raise Undecidable(cause)
    arm = tag.body if truth else tag.else_
    way.note_arm(run.source.place(span_of(arm)) if arm else None)
    return truth


def value_in_arm(run: Expressions, way: Way, expression: Node) -> Traced:
    """An expression may fail on just what the arm's condition rules out, so the rest is still rendered."""
    frame, source, control, pieces = run.frame, run.source, run.control, run.pieces
    try:
        value = run.value(expression)
        if not getattr(value.value, "prints_empty", False):
            run.require_defined(value)
    except ApplierError as failure:
        finding = failure.finding
        if finding.severity != "error" or finding.reason is Reason.LIMIT:
            raise
        run.frame, run.source, run.control, run.pieces = frame, source, control, pieces
        explain = run.scope.variables.state.explain_undefined
        is_name = finding.reason is Reason.UNDEFINED_NAME
        if explain and is_name and (excuse := explain(finding.variable, finding.location)):
            return unknown(excuse)
        way.failures.append(ApplierError(finding, Traced(None, sources=tuple(run.reads))))
        return unknown(unverified("this expression fails", finding.location)._replace(reason=Reason.IF_REACHED))
    return value
