"""Each mistake gets its own code, place and help."""

import pytest

from pytest_applier.values.findings import ApplierError, Location
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown, reasons

from support.templating import evaluate, evaluator, traced

GO = [
    "{{ .InstanceID }}",
    "{{.Values.x | quote}}",
    "{{ $labels.instance }}",
    '{{ var "/self/instId" }}',
    "{{ var `n` }}",
    "{{- range .Alerts }}x{{ end }}",
    "{{ if eq .A 1 }}x{{ end }}",
    '{{ template "x" . }}',
    "{{ toYaml .Values }}",
    "{{/* note */}}",
    "{{ humanize $value }}",
]


def failure(template, variables=None, toolchain="2.18"):
    with pytest.raises(ApplierError) as raised:
        evaluate(template, variables, toolchain)
    return raised.value.finding


def file_failure(text, variables=None):
    with pytest.raises(ApplierError) as raised:
        evaluator(variables).render_file(text, "/project/a.j2")
    return raised.value.finding


def latent(value):
    return [node.finding for node in value.history() if node.finding]


def test_an_undefined_name_is_blamed_where_it_is_read():
    finding = failure("{{ outer }}", {"release_name": "a", "outer": "{{ relase_name }}"})
    assert (finding.code, finding.variable, finding.line) == ("undefined-variable", "relase_name", 2)
    assert finding.help == "did you mean `release_name`?"


def test_a_missing_key_is_named_but_a_computed_one_is_not():
    variables = {"sizes": {"staging": 1}, "key": "hunter2"}
    assert failure("{{ sizes.stagin }}", variables).help == "did you mean `staging`?"
    assert failure("{{ sizes[key] }}", variables).message == "`sizes` has no key named by `key`"


@pytest.mark.parametrize("placeholder", [*GO, "${{REPLICAS}}", "${#list}"])
def test_a_later_layers_placeholder_and_its_remedies(placeholder):
    in_variable, in_file = failure(f"a {placeholder}"), file_failure(f"x: 1\ny: a {placeholder}\n")
    assert (in_variable.code, in_file.code, in_file.line) == ("layer-collision", "layer-collision", 2)
    assert "!unsafe" in in_variable.help
    assert evaluate(Traced(placeholder, unsafe=True)).value == placeholder
    assert ("{{ '${{REPLICAS}}' }}" if "REPLICAS" in placeholder else "{% raw %}") in in_file.help
    assert evaluator().render_file(f"{{% raw %}}{placeholder}{{% endraw %}}", "/project/a.j2").text == placeholder


def test_a_parameter_that_jinja_can_fill_is_eaten_silently():
    result = evaluate("${{COUNT}}", {"COUNT": 2})
    assert (result.value, [finding.code for finding in latent(result)]) == ("$2", ["layer-collision"])
    assert not latent(evaluate("costs ${{ price }}", {"price": 2}))


@pytest.mark.parametrize("template", ["{{ a b }}", "{{ a", "{% if a %}", "{{ 'x }}", "{{ 1 / 0 }}", "{{ [] + 1 }}"])
def test_other_mistakes_are_bad_items_or_bad_templates(template):
    assert failure(template).code == "bad-item"
    finding = file_failure(f"a: 1\r\nb: {template}")
    assert (finding.code, finding.location[:2]) == ("bad-template", ("/project/a.j2", 2))


def test_a_place_in_a_file_covers_the_tag():
    assert file_failure("é: 1\nb: x {{ nope | int }} y\n").location == Location("/project/a.j2", 2, 6, 2, 22)


def test_arithmetic_on_a_lost_type_and_its_remedy():
    variables = {"size": {"n": 1}, "count": "{{ size.n }}"}
    finding = failure("{{ count + 1 }}", variables)
    assert (finding.code, finding.help) == ("type-mismatch", "convert it here with `| int`")
    assert evaluate("{{ count | int + 1 }}", variables).value == "2"


def test_jinjas_global_answers_for_an_undefined_namespace():
    result = evaluate("{{ namespace }}")
    assert result.value == "<class 'jinja2.utils.Namespace'>"
    assert [(finding.code, finding.variable) for finding in latent(result)] == [("undefined-variable", "namespace")]
    assert failure("{{ namespace }}", toolchain="2.21").code == "undefined-variable"
    assert not latent(evaluate("{% set n = namespace(a=1) %}{{ n.a }}"))


@pytest.mark.parametrize(
    ("template", "toolchain"),
    [
        ("{{ a | map('int') }}", "2.9-py3"),
        ("{{ d.items }}", "2.18"),
        ("is {{ d }}", "2.18"),
        ("{{ d.keys() }}", "2.9-py3"),
    ],
)
def test_printing_what_was_not_meant_is_a_changed_value(template, toolchain):
    result = evaluate(template, {"a": [1], "d": {"items": "x"}}, toolchain)
    assert [finding.code for finding in latent(result)] == ["value-changed"]


@pytest.mark.parametrize(
    "template",
    [
        "{{ secret | from_json }}",
        "{{ secret | b64decode }}",
        "{{ secret | to_datetime }}",
        "{{ '%d' % secret }}",
        "{{ {}[secret] }}",
        "{{ ('[' ~ secret) | from_yaml }}",
    ],
)
def test_no_message_quotes_a_value(template):
    assert "hunter2" not in repr(failure(template, {"secret": "hunter2ab"}))


@pytest.mark.parametrize("toolchain", ["2.9-py3", "2.18", "2.21"])
def test_partial_evaluation_leaves_each_failure_in_its_place(toolchain):
    variables = {"a": [{"ok": "{{ n }}", "bad": "{{ nope }}"}], "b": [{"bad": "{{ 1 / 0 }}"}], "n": 1}
    result = evaluator(variables, toolchain).evaluate_partly(traced("{{ a + b }}"))
    assert (result.value[0]["ok"], result.finding) == (1, None)
    codes = [[reason.code for reason in reasons(entry)] for entry in result.members()]
    assert codes == [["undefined-variable"], ["bad-item"]]
    assert "nope" in {node.variable for node in result.at([0, "bad"]).history()}


@pytest.mark.parametrize(("toolchain", "code"), [("2.18", "undefined-variable"), ("2.21", None)])
def test_a_failure_that_is_not_in_the_result_only_matters_without_laziness(toolchain, code):
    model = evaluator({"all": {"used": [1], "unused": "{{ nope }}"}}, toolchain)
    result = model.evaluate_partly(traced("{{ all.used }}"))
    assert (result.value, result.finding and result.finding.code) == ([1], code)


def test_a_failed_text_is_unknown_as_a_whole():
    assert is_unknown(evaluator().evaluate_partly(traced({"a": "x{{ nope }}"})).value["a"])


@pytest.mark.parametrize(
    ("toolchain", "text"),
    [("2.9-py3", "[AnsibleUndefined]"), ("2.18", "[AnsibleUndefined(hint=None, obj=missing, name='absent')]")],
)
def test_a_filter_that_prints_an_undefined_member_only_warns(toolchain, text):
    result = evaluate("{{ [absent] | string }}", toolchain=toolchain)
    assert (result.value, [(one.code, one.severity) for one in latent(result)]) == (
        text,
        [("undefined-variable", "warning")],
    )


@pytest.mark.parametrize("use", ["{{ hosts | join(' ') }}", "{% for host in hosts %}{{ host }}{% endfor %}"])
def test_text_that_looks_like_a_list_is_taken_apart_with_a_finding(use):
    variables = {"hosts": "['{{ 1 }}', 'b']"}
    assert [one.help for one in latent(evaluate(use, variables, "2.21"))] == ["put `| from_yaml` after it"]
    assert not latent(evaluate(use.replace("hosts", "hosts | from_yaml"), variables, "2.21"))
    assert not latent(evaluate(use, variables, "2.18"))


def test_a_bare_range_is_refused_from_2_19():
    assert failure("{{ range(2) }}", toolchain="2.21").help == "end it with `| list`"
    assert evaluate("{{ range(2) | list }}", toolchain="2.21").value == evaluate("{{ range(2) }}").value == [0, 1]


def test_the_remedy_for_a_placeholder_that_ends_its_line_keeps_the_line_break():
    assert "on the next line" in file_failure("a: {{ .Go }}\nb: 1\n").help
    assert "between" in file_failure("a: '{{ .Go }}'\nb: 1\n").help
    mended = "a: {% raw %}{{ .Go }}\n{% endraw %}\nb: 1\n"
    assert evaluator().render_file(mended, "/project/a.j2").text == "a: {{ .Go }}\nb: 1\n"
