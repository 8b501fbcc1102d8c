"""An unknown value flows where it can, and is never mistaken for a real one."""

import re

import pytest

from pytest_applier.values.findings import ApplierError, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, is_unknown, reasons, unknown

from support import templating_questions
from support.templating import evaluate, evaluator, traced

REASON = unverified("it is in a vault")
U = unknown(REASON)
VARIABLES = {"u": U, "part": "a-{{ u }}", "d": {"known": 1, "u": U}, "no": False}


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("x-{{ u }}", f"x-{U.value}"),
        ("{{ 'x' ~ u }}", f"x{U.value}"),
        ("{{ 'x' + u }}", f"x{U.value}"),
        ("{{ ['a', u] | join(',') }}", f"a,{U.value}"),
        ("{{ d | combine({'b': 2}) }}", {"known": 1, "u": U.value, "b": 2}),
        ("{{ d | to_json | from_json }}", {"known": 1, "u": U.value}),
        ("{{ d | to_nice_yaml | from_yaml }}", {"known": 1, "u": U.value}),
        ("{{ d | dict2items | map(attribute='value') | list }}", [1, U.value]),
        ("{{ [u, 1] | map('int') | list }}", [U.value, 1]),
    ],
)
def test_it_flows(template, expected):
    result = evaluate(template, VARIABLES)
    assert (result.value, reasons(result)) == (expected, [REASON])


@pytest.mark.parametrize(
    "expression",
    [
        *("u.a", "u[0]", "u == 1", "u + 1", "not u", "1 if u else 2", "u is defined", "u is string", "'a' in part"),
        *("part.split('-')", "d[u]", "u or 1", "lookup('file', u)", "range(u)", "part[1:]", "u | length"),
        *("part | length", "part | b64encode", "part | upper", "u | int", "u | default(1)", "[u] | sort"),
        *("[u, 1] | select | list", "[u, 1] | flatten", "d | combine(u)", "u | ternary(1, 2)", "part | from_json"),
    ],
)
def test_inspecting_it_gives_unknown(expression):
    result = evaluate(f"{{{{ {expression} }}}}", VARIABLES)
    assert is_unknown(result.value)
    assert reasons(result) == [REASON]


@pytest.mark.parametrize("template", ["{% if u %}a{% endif %}b", "{% for x in u %}a{% endfor %}", "{% include u %}"])
def test_a_template_that_branches_on_it_is_unknown(template):
    assert is_unknown(evaluate(template, VARIABLES).value)
    rendered = evaluator(VARIABLES).render_file(template, "/project/a.j2")
    assert is_unknown(rendered.text)
    assert reasons(rendered.traced) == [REASON]


def test_known_members_beside_it_have_no_reason():
    result = evaluate("{{ d | combine({'b': 2}) }}", VARIABLES)
    assert reasons(result.child("known")) == reasons(evaluate("{{ d.known }}", VARIABLES)) == []


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("no and u", False),
        ("u and no", False),
        ("u or not no", True),
        (["u", "no"], False),
        ("d | length == 2", True),
        ("part", None),
        ("u and not no", None),
        ("u is defined and nope.a", None),
        (["u", "nope"], None),
        ("{{ u }} == 1", None),
    ],
)
def test_conditions_have_three_outcomes(condition, expected):
    value = evaluator(VARIABLES, "2.9-py3").condition(traced(condition)).value
    assert is_unknown(value) if expected is None else value is expected


@pytest.mark.parametrize("name", ["n", "word", "ports", "one", "on"])
def test_a_known_answer_is_the_answer_for_the_real_value(name):
    groups = templating_questions.catalogue("2.18") + templating_questions.generated(seed=7, groups=8)
    compared = 0
    for group in groups:
        real, blind = evaluator(group["vars"]), evaluator({**group["vars"], name: U})
        for question in group["questions"]:
            if re.search(rf"\b{name}\b", question.get("template", "")):
                raw = traced(question["template"])
                truth, guess = real.evaluate_partly(raw).value, blind.evaluate_partly(raw)
                failed = any(reason.severity == "error" for reason in reasons(guess))
                if not has_unknown(truth):
                    assert not failed, question
                    assert has_unknown(guess.value) or guess.value == truth, question
                    assert not has_unknown(guess.value) or REASON in reasons(guess), question
                    compared += 1
    assert compared > 10


@pytest.mark.parametrize(
    ("expression", "name", "remedy"),
    [
        ("lookup('pipe', 'touch x')", "the lookup `pipe`", 'add_lookup("pipe"'),
        ("lookup('dig', 'x')", "the lookup `dig`", "add_lookup"),
        ("{} | other.one.json_query('a')", "the filter `other.one.json_query`", 'add_filter("other.one.json_query"'),
        ("lipsum()", "the function `lipsum`", "--applier-var"),
        ("1 is my_test", "the test `my_test`", "--applier-var"),
    ],
)
def test_what_is_not_modelled_is_named(expression, name, remedy, tmp_path):
    [reason] = reasons(evaluate(f"{{{{ {expression} }}}}", folder=tmp_path))
    assert (reason.code, reason.message, reason.line) == ("not-verified", f"{name} is not modelled", 99)
    assert remedy in reason.help
    assert not list(tmp_path.iterdir())


def test_registered_plugins_fill_the_gap_and_get_copies():
    def grow(members, extra=0):
        members.append(extra)
        return members

    plugins = {"filters": {"grow": grow}, "lookups": {"pipe": lambda *terms: ["ran " + terms[0]]}}
    template = "{{ [a | grow(extra=2), a, lookup('pipe', 'x')] }}"
    assert evaluate(template, {"a": [1]}, **plugins).value == [[1, 2], [1], "ran x"]


def test_traced_lookups_keep_their_history():
    found = Traced.sequence([Traced.mapping({"name": Traced("web", note="seeded"), "status": U})])
    result = evaluate("{{ lookup('k8s', kind='Pod').name }}", traced_lookups={"k8s": lambda *_: found})
    assert (result.value, reasons(result)) == ("web", [])
    assert "seeded" in [node.note for node in result.history()]


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ token }}", None),
        ("{{ token | default('d') }}", None),
        ("{{ token | default('d', true) }}", "d"),
        ("{{ token or 'd' }}", "d"),
    ],
)
def test_an_unset_environment_variable(template, expected, monkeypatch):
    monkeypatch.delenv("APPLIER_TOKEN", raising=False)
    result = evaluate(template, {"token": "{{ lookup('env', 'APPLIER_TOKEN') }}"})
    assert [reason.message for reason in reasons(result)] == (
        [] if expected else ["the environment variable `APPLIER_TOKEN` is not set here"]
    )
    assert result.value == expected or (expected is None and is_unknown(result.value))


def test_after_a_step_that_cannot_be_read_an_undefined_name_is_unknown():
    model = evaluator({"a": "{{ late }}", "b": 1})
    with pytest.raises(ApplierError):
        model.variable("a")
    model.variables.state.blind_spot = unverified("the role `discover` was not found")
    [reason] = reasons(model.variable("a"))
    assert reason.message == "`late` is not defined, but may have been set: the role `discover` was not found"
    assert model.variable("b").value == 1
