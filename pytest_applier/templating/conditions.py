"""Evaluates `when` and its like."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pytest_applier.templating import output
from pytest_applier.templating.diagnostics import Source
from pytest_applier.templating.provenance import depending
from pytest_applier.templating.syntax import is_template
from pytest_applier.templating.values import UNDEFINED, first_undefined
from pytest_applier.values.findings import ApplierError
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown

if TYPE_CHECKING:
    from pytest_applier.templating.statements import Renderer


def verdict(run: Renderer, raw: Traced) -> Traced:
    """A boolean or an unknown value. A list holds when all of its members do."""
    outcomes: list[Traced] = []
    for condition in raw.members() if isinstance(raw.value, list) else [raw]:
        undecided = [outcome for outcome in outcomes if run.truth(outcome) is None]
        try:
            outcome = _outcome(run, condition)
            truth = run.truth(outcome)
        except ApplierError:
            if not undecided:
                raise
            break  # an earlier condition may well be there to prevent this failure
        if truth is False:
            return Traced(False, condition.location, sources=(outcome, *(o for o in outcomes if o not in undecided)))
        outcomes.append(outcome)
    if any(run.truth(outcome) is None for outcome in outcomes):
        return run.unknown_from(*outcomes)
    return Traced(True, raw.location, sources=tuple(outcomes))


def _as_test(expression: str, raw: Traced) -> Source:
    return Source(f"{{% if {expression} %}}{{% endif %}}", raw.location)


def _outcome(run: Renderer, raw: Traced) -> Traced:
    if raw.value is None or raw.value == "":
        return Traced(True, raw.location)
    if not isinstance(raw.value, str):
        return raw
    run.source = Source(raw.value, raw.location)
    condition = raw
    if run.ansible.bare_conditionals and raw.value.isidentifier() and run.scope.definition(raw.value):
        condition = run.name(raw.value, [])
    elif is_template(raw.value):
        if run.ansible.data_tagging and not raw.value.strip().endswith(("}}", "%}")):
            run.load(_as_test(raw.value, raw))  # here `{{ }}` may only stand inside quotes
            run.source = Source(raw.value, raw.location)
        run.pieces = []
        condition = output.value_of(run, raw.value)
    text = condition.value
    if not isinstance(text, str) or not text:
        return condition
    if has_unknown(text):
        return run.unknown_from(condition)
    template = run.load(_as_test(text, raw))
    run.preload(template.names)
    outcome = run.test(template.body[0].test)
    if run.ansible.data_tagging:
        # The result is worked out in full before its truth is taken.
        if run.survey(outcome.value).holds & UNDEFINED and isinstance(outcome.value, dict | list):
            first_undefined(outcome.value).fail()
        for failure in run.holes_in(outcome.value).values():
            raise ApplierError(failure)
    return depending(outcome, condition)
