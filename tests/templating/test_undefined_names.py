"""What an undefined name's finding says, and the host's say in whether it is unknown instead."""

import pytest

from pytest_applier.values.findings import ApplierError, Reason, unverified
from pytest_applier.values.unknown import has_unknown, reasons

from support.templating import evaluator, traced

VARIABLES = {"through": "{{ given }}", "app": {"db": {}}}
pytestmark = pytest.mark.parametrize("toolchain", ["2.18", "2.21"])


def with_inputs(toolchain, asked):
    def explain(name, location):
        asked.append(name)
        return None if name == "misspelt" else unverified(f"`{name}` is an input", location)

    model = evaluator(VARIABLES, toolchain)
    model.variables.state.explain_undefined = explain
    return model


@pytest.mark.parametrize(
    ("template", "reason", "variable"),
    [("{{ through }}", Reason.UNDEFINED_NAME, "given"), ("{{ app.db.host }}", Reason.UNDEFINED_MEMBER, "app")],
)
def test_a_finding_says_what_is_missing(toolchain, template, reason, variable):
    with pytest.raises(ApplierError) as failure:
        evaluator(VARIABLES, toolchain).evaluate(traced(template))
    assert (failure.value.finding.reason, failure.value.finding.variable) == (reason, variable)


def test_every_name_that_is_used_is_asked_about(toolchain):
    asked = []
    text = "a: {{ through }}\nb: {{ other.key }}\n{% if other is defined %}c: {{ namespace }}{% endif %}"
    rendered = with_inputs(toolchain, asked).render_file(text, "/project/a.j2")
    assert asked == ["given", "other", "namespace"]
    assert [has_unknown(line) for line in rendered.text.splitlines()] == [True] * 3
    assert len(reasons(rendered.traced)) == 3


def test_a_name_with_a_fallback_is_not_asked_about_even_after_a_use(toolchain):
    asked = []
    model = with_inputs(toolchain, asked)
    assert has_unknown(model.evaluate(traced("{{ through }}")).value)
    assert model.evaluate(traced("{{ through | default('x') }} {{ given is defined }}")).value == "x False"
    assert asked == ["given"]


def test_without_an_explanation_the_error_stands(toolchain):
    with pytest.raises(ApplierError, match="`misspelt` is not defined"):
        with_inputs(toolchain, []).evaluate(traced(["{{ given }}", "{{ misspelt }}"]))
