"""A template runs no code, changes no shared value, reads only inside the project, and is stopped at the limits."""

import itertools
import re

import pytest

from pytest_applier import limits
from pytest_applier.values.findings import ApplierError, Reason
from pytest_applier.values.unknown import is_unknown, reasons

from support import templating_questions
from support.templating import evaluate, evaluator, traced


def refusal(template, variables=None, toolchain="2.18", **settings):
    with pytest.raises(ApplierError) as raised:
        evaluate(template, variables, toolchain, **settings)
    return raised.value.finding


@pytest.mark.parametrize(
    "expression",
    [
        "''.__class__.__mro__",
        "''['__class__']",
        "'' | attr('__class__')",
        "lookup.__globals__",
        "range.call",
        "hostvars.run",
        "vars.take",
        "namespace().fields",
        "'{0.__class__}'.format('')",
        "[''] | map(attribute='__class__') | first",
        "[range] | join(attribute='call')",
        "[''] | join(attribute='__class__')",
        "'!!python/object/apply:os.getcwd []' | from_yaml | first",
        "'!!python/name:os.getcwd' | from_yaml",
    ],
)
def test_python_is_out_of_reach(expression):
    assert is_unknown(evaluator().evaluate_partly(traced(f"{{{{ {expression} }}}}")).value)


@pytest.mark.parametrize("toolchain", ["2.9-py3", "2.18", "2.21"])
@pytest.mark.parametrize(
    "target",
    ["shared.list", "alias.list", "lookup('vars', 'shared').list", "vars.shared.list", "(shared | combine({})).list"],
)
def test_a_template_changes_only_its_own_copy(target, toolchain):
    model = evaluator({"shared": {"list": [1]}, "alias": "{{ shared }}"}, toolchain)
    changed = model.evaluate(traced(f"{{% set mine = {target} %}}{{% set _ = mine.append(2) %}}{{{{ mine }}}}"))
    assert [member.value for member in changed.members()] == [1, 2]
    assert model.variable("shared").value == model.variable("alias").value == {"list": [1]}


@pytest.mark.parametrize(
    "template",
    [
        "{{ lookup('file', '../outside.txt') }}",
        "{{ lookup('file', 'link.txt') }}",
        "{{ lookup('file', outside, errors='ignore') }}",
        "{{ lookup('template', outside) }}",
        "{{ lookup('first_found', outside) }}",
        "{{ query('fileglob', outside) }}",
        "{{ outside is exists }}",
        "{% include 'link.txt' %}",
    ],
)
def test_nothing_outside_the_project_is_read(template, tmp_path):
    project, outside = tmp_path / "project", tmp_path / "outside.txt"
    project.mkdir()
    outside.write_text("private")
    (project / "link.txt").symlink_to(outside)
    [reason] = reasons(evaluate(template, {"outside": str(outside)}, folder=project))
    assert "outside the project" in reason.message


@pytest.mark.parametrize("toolchain", ["2.9-py3", "2.18", "2.21"])
def test_a_cycle_is_named(toolchain):
    finding = refusal("{{ start }}", {"start": "{{ a }}", "a": "x{{ b }}", "b": "y{{ a }}"}, toolchain)
    assert (finding.message, finding.line) == ("`a` refers to itself: `a` -> `b` -> `a`", 2)


def test_no_filter_changes_its_input():
    [group] = templating_questions.catalogue("2.18")
    names = set(re.findall(r"\| (\w+)", " ".join(question.get("template", "") for question in group["questions"])))
    model = evaluator({"a": [[2], [1]], "b": {"k": [1]}})
    for name, call in itertools.product(sorted(names), ("a | @", "b | @", "a | @(a)", "b | @(b)")):
        model.evaluate_partly(traced("{{ " + call.replace("@", name) + " }}"))
        assert (model.variables["a"].value, model.variables["b"].value) == ([[2], [1]], {"k": [1]}), name


def test_a_chain_of_variables_may_be_long_but_not_endless():
    chain = {f"v{index}": f"{{{{ v{index + 1} | default(0) | lower }}}}" for index in range(200)}
    assert evaluate("{{ v155 }}", chain).value == "0"
    assert "limit of 50 variables" in refusal("{{ v0 }}", chain).message


@pytest.mark.parametrize(
    "expression",
    [
        "'a' * 10**10",
        "[0] * 10**9",
        "[['a' * 10**6] * 10**4]",
        "10**(10**10)",
        "range(10**12) | list",
        "'a' | center(10**10)",
        "'a'.ljust(10**10)",
        "'a' | indent(10**10, true)",
        "'%9999999999d' % 1",
        "'%*d' | format(10**10, 1)",
        "'{:{}}'.format(1, 10**10)",
        "('a' * 10**5) | replace('a', 'b' * 10**5)",
        "('a' * 10**5).replace('', 'b' * 10**5)",
        "('a' * 10**4) | regex_replace('', 'b' * 10**5)",
        "range(10**5) | join('b' * 10**5)",
        "[1] | batch(10**10, 0) | list",
        "range(99) | permutations | list",
        "range(99) | product(repeat=99) | list",
        "[[1]] | to_json(indent=10**10)",
        "'a' | comment(prefix_count=10**10)",
        "query('sequence', 'end=9999999999')",
        "query('nested', *([range(99) | list] * 9))",
        "1 | round(10**9, 'ceil')",
        "(" * 500 + "1" + ")" * 500,
        "1" + " + 1" * 500,
    ],
)
def test_a_value_past_the_limits_is_refused_before_it_is_made(expression):
    assert "limit" in refusal(f"{{{{ {expression} }}}}").message


@pytest.mark.parametrize("double", ["{{ @ }}{{ @ }}", ["{{ @ }}", "{{ @ }}"], "{{ [@, @] }}"])
def test_doubling_variables_are_refused(double):
    def step(name):
        return double.replace("@", name) if isinstance(double, str) else [part.replace("@", name) for part in double]

    variables = {"v0": "x" * 9999, **{f"v{index + 1}": step(f"v{index}") for index in range(40)}}
    assert "limit of 16 MiB" in refusal("{{ v40 }}", variables).message


@pytest.mark.parametrize(
    "template",
    [
        "{% for a in range(999) %}" * 3 + "{% endfor %}" * 3,
        "{{ ('a' * 99 ~ '!') is match('(a+)+$') }}",
        "{{ ('a' * 99 ~ '!') | regex_replace('(a|aa)+$', '') }}",
    ],
)
def test_endless_work_is_refused(template, monkeypatch):
    monkeypatch.setattr(limits, "PATTERN_SECONDS", 0.03)
    monkeypatch.setattr(limits, "TEMPLATE_STEPS", 10_000)
    assert refusal(template).reason is Reason.LIMIT


def test_many_quick_templates_do_not_add_up_to_a_refusal(monkeypatch):
    monkeypatch.setattr(limits, "TEMPLATE_STEPS", 100)
    content = [f"{{{{ n }}}}-{index}" for index in range(200)]
    assert len(evaluate("{{ content }}", {"n": 1, "content": content}).value) == 200


def test_a_template_that_calls_itself_is_stopped(tmp_path):
    (tmp_path / "self.j2").write_text("{% include 'self.j2' %}")
    (tmp_path / "lookup.j2").write_text("{{ lookup('template', 'lookup.j2') }}")
    for template in (
        "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
        "{% include 'self.j2' %}",
        "{% include 'lookup.j2' %}",
    ):
        assert "calls itself" in refusal(template, folder=tmp_path).message


def test_plain_regular_expressions_are_counted_and_not_timed(monkeypatch):
    monkeypatch.setattr(limits, "PATTERN_SECONDS", 0)
    assert evaluate("{{ ['web-1', 'db'] | select('match', '^web-.*$') | list }}").value == ["web-1"]
    assert refusal("{{ 'web' is match('(w+)+') }}").reason is Reason.LIMIT
