"""Conditions as Ansible 2.19 and later have them. The outcomes are those of a playbook on 2.21."""

import pytest

from pytest_applier.values.findings import ApplierError, Reason

from support.templating import evaluator, traced

VARIABLES = {
    "word": "true",
    "expression": "n > 1",
    "alias": "{{ expression }}",
    "joined": "{{ n }} > 1",
    "empty": "",
    "nothing": None,
    "n": 2,
    "peers": ["a"],
}


def holds(condition, toolchain="2.21", **surroundings):
    return evaluator(VARIABLES, toolchain, **surroundings).condition(traced(condition)).value


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (None, True),
        ([], True),
        ("{{ word }}", True),
        ("{{ alias }}", True),
        ("{{ word | default('x') | string }}", True),
        ("{{ n > 1 }}\n", True),
        ("'{{ n }}' == '2'", False),
        ("'{{ n }}' == 2", True),
        ("'x{{ n }}' == 'x2'", True),
        ("'{{ missing }}' is defined", False),
        ("n < 1 and peers", False),
    ],
)
def test_what_is_accepted(condition, expected):
    assert holds(condition) is expected


@pytest.mark.parametrize(
    ("condition", "mended", "can_be_allowed"),
    [
        ("peers", "peers | length > 0", True),
        ("word", "word | bool", True),
        ("n", "n != 0", True),
        ("nothing", "nothing is truthy", True),
        ("n > 1 and peers", "(n > 1 and peers) is truthy", True),
        ("{{ peers }}", "peers | length > 0", True),
        (1, "true", True),
        ("{{ n }} > 1", "n > 1", False),
        ("{{ n + 1 }} == {{ n }}", "(n + 1) == n", False),
        ("{{ word | lower }}", "(word | lower) | bool", False),
        ("{{ missing | default('true') }}", "(missing | default('true')) | bool", False),
    ],
)
def test_what_is_refused_has_a_help_that_works(condition, mended, can_be_allowed):
    with pytest.raises(ApplierError) as refusal:
        holds(condition)
    assert (refusal.value.finding.reason, refusal.value.finding.help) == (Reason.BROKEN_CONDITION, f"write `{mended}`")
    assert holds(mended) is holds(condition, "2.18")
    if can_be_allowed:
        assert holds(condition, allow_broken_conditionals=True) is holds(mended)
    else:
        with pytest.raises(ApplierError):
            holds(condition, allow_broken_conditionals=True)


@pytest.mark.parametrize("condition", ["", "  ", "{{ empty }}", "{{ nothing }}"])
def test_an_empty_condition(condition):
    with pytest.raises(ApplierError, match="empty condition"):
        holds(condition)
    assert holds(condition, allow_broken_conditionals=True) is True


def test_text_that_spells_false_is_a_warning_before_2_19():
    verdict = evaluator({"debug": "false"}, "2.18").condition(traced("debug"))
    assert (verdict.value, verdict.finding.severity, verdict.finding.help) == (True, "warning", "write `debug | bool`")


def test_a_failure_and_a_verdict_hold_what_was_read():
    model = evaluator(VARIABLES, "2.21")
    with pytest.raises(ApplierError) as failure:
        model.condition(traced("peers[n].name == 'a'"))
    assert {"peers", "n"} <= {node.variable for node in failure.value.evidence.history()}
    assert "absent" in {node.variable for node in model.condition(traced("absent is defined")).history()}
