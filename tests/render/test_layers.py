import json
import textwrap

import pytest

from pytest_applier import layers
from pytest_applier.render.survival import assert_survives

from support.errors import finding_of
from support.oracles import CHECKOUT
from support.render import run_tool

CONTEXT = {"Name": "web", "Port": 8080.0, "Big": 1234567.0, "On": True, "Spec": {"b": [1.5, "x", None], "a": {"c": ""}}}
GO = {
    "plain } text }} {": "plain } text }} {",
    "{{.Name}}:{{ .Port }} {{ .Big }} {{ .On }}": "web:8080 1.234567e+06 true",
    "{{ .Spec }}|{{ .Spec.a.c }}|{{ (.Spec).b }}": "map[a:map[c:] b:[1.5 x <nil>]]||[1.5 x <nil>]",
    "{{ 1 }} {{ -3 }} {{ 0x10 }} {{ 017 }}": "1 -3 16 15",
    "{{ 1.0 }} {{ 1e6 }} {{ .5 }} {{ 'a' }} {{ false }}": "1 1e+06 0.5 97 false",
    r'{{ "a\"\n\u00e9\xc3\xa9\101}}" }}{{ `\n{{` }}': 'a"\nééA}}\\n{{',
    "a \n{{- .Name -}} \t\nb {{-3}} c": "awebb -3 c",
    "a {{/* }} */}} b {{- /* c\nd */ -}} e": "a  be",
    "{{\n.Name\n}}{{ ((.Name)) }}": "webweb",
}
INVALID = ["{{", "{{ }}", "{{ .Name", '{{ "a }}', "{{ /* c */ }}", "{{ (.Name }}", "{{ .Name) }}", "{{ | .Name }}"]
INVALID += [
    "{{ .Name .Port }}",
    "{{ 1 | .Name }}",
    "{{ .Name.x }}",
    "{{ nil }}",
    '{{ "\\d" }}',
    "{{ 'ab' }}",
    "{{ .a-b }}",
]
INSTANCE = '{{ var "/self/instId" }}'
COMMIT = layers.infrakit({}, multipass=True)


@pytest.mark.parametrize("text", GO)
def test_go(text):
    assert layers.render(text, [layers.go(CONTEXT)]) == GO[text]


@pytest.mark.parametrize("text", INVALID)
def test_invalid_go(text):
    finding = finding_of(layers.render, f"\n{text}", [layers.go(CONTEXT)])
    assert (finding.code, finding.line) == ("bad-template", 2)


@pytest.mark.oracle
def test_go_against_helm(tmp_path):
    (tmp_path / "chart/templates").mkdir(parents=True)
    (tmp_path / "chart/Chart.yaml").write_text("{apiVersion: v2, name: chart, version: 1.0.0}")
    (tmp_path / "chart/templates/t.yaml").write_text(
        "results:{{ range .Values.texts }}\n- {{ tpl . $.Values.context | toJson }}{{ end }}"
    )

    def real(texts):
        (tmp_path / "chart/values.yaml").write_text(json.dumps({"texts": texts, "context": CONTEXT}))
        result = run_tool("helm", ["template", "chart"], tmp_path)
        return [json.loads(line[2:]) for line in result.stdout.decode().splitlines() if line.startswith("- ")]

    assert real(list(GO)) == list(GO.values())
    assert [text for text in INVALID if real([text])] == []


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("{{ if .A }}{{ end }}", "action `if`"),
        ("{{ .A | quote }}", "function `quote`"),
        ("{{ $a := 1 }}", "variable `$a`"),
    ],
)
def test_other_go_is_named_as_unsupported(text, name):
    finding = finding_of(layers.render, text, [layers.go({})])
    assert finding.code == "not-verified"
    assert f"{name} is unsupported" in finding.message


def test_a_missing_field():
    assert layers.render("{{ .A }} {{ .A.B }} {{ .N }}", [layers.go({"N": None})]) == " ".join(["<no value>"] * 3)


@pytest.mark.parametrize(
    ("text", "single", "multiple"),
    [
        ('{{ var "empty" }}|{{ var "zero" }}|{{ var `no` }}', "|0|false", "|0|false"),
        ('{{ var "n" }}', "<no value>", "{{ var `n` }}"),
        ('{{ "n" | var }}', "<no value>", "{{ var `n` }}"),
        ('{{ var "zero" 1 }}{{ var "zero" }}', "1", "1"),
        ('{{ 1 | var "n" }}[{{ var "n" }}]', "[1]", "[1]"),
        ("{{.Field}}", "<no value>", "<no value>"),
    ],
)
def test_infrakit(text, single, multiple):
    variables = {"empty": "", "zero": 0, "no": False}
    assert layers.render(text, [layers.infrakit(variables)]) == single
    assert layers.render(text, [layers.infrakit(variables, multipass=True)]) == multiple


def test_a_layer_keeps_nothing_between_texts():
    layers.render('{{ var "n" 1 }}', [COMMIT])
    assert layers.render('{{ var "n" }}', [COMMIT]) == "{{ var `n` }}"


def test_stages():
    passes = [COMMIT, layers.infrakit({"/self/instId": "instance-1"})]
    assert layers.stages(INSTANCE, passes) == ["{{ var `/self/instId` }}", "instance-1"]
    assert layers.render(INSTANCE, []) == INSTANCE


def test_three_engines_each_take_their_own():
    passes = [layers.jinja({"a": "{{ b }}", "b": 1}), layers.openshift({"B": 2}), layers.go({"C": 3})]
    assert layers.stages("{{ a }} ${B} {% raw %}{{ .C }}{% endraw %}", passes) == [
        "1 ${B} {{ .C }}",
        "1 2 {{ .C }}",
        "1 2 3",
    ]


@pytest.mark.parametrize(("text", "result"), [("${{A}}", "3"), ("x${{A}}", "x${{A}}"), ("${A}${Z}", "3${Z}")])
def test_openshift(text, result):
    assert layers.render(text, [layers.openshift({"A": 3})]) == result


@pytest.mark.parametrize(
    ("text", "code"),
    [("{{ a }}", "undefined-variable"), ("{{ .A }}", "layer-collision"), ("${{A}}", "layer-collision")],
)
def test_jinja_fails(text, code):
    assert finding_of(layers.render, text, [layers.jinja({})]).code == code


@pytest.mark.parametrize(
    ("text", "through"),
    [
        (f'{{"id": "{INSTANCE}"}}', [COMMIT, COMMIT]),
        ('{{- var  "a" -}} ${A}', [COMMIT, layers.openshift({"B": 1})]),
        ("{{ .A }} x${{B}}", [layers.openshift({"A": 1, "B": 1})]),
        ("{{`{{ .A }}`}}{{/* {{ .B }} */}}", [layers.go({})]),
    ],
)
def test_survives(text, through):
    assert assert_survives(text, through=through) is None


@pytest.mark.parametrize(
    ("text", "through", "words"),
    [
        (
            "id: {{.InstanceID}}",
            [COMMIT],
            ["`{{.InstanceID}}`", "layer 1, infrakit (multipass)", "becomes `<no value>`"],
        ),
        (INSTANCE, [COMMIT, layers.infrakit({})], ["layer 2, infrakit", "`multipass=True`"]),
        ("${A} ${B}", [layers.openshift({"B": ""})], ["`${B}` does not", "openshift", "becomes empty"]),
        (INSTANCE, [layers.go({})], ["layer-collision", "stops the layer"]),
        ("{{ .A | quote }}", [layers.go({})], ["not-verified", "`quote`"]),
        ("no placeholder", [COMMIT], ["nothing can be checked"]),
        (INSTANCE, [], ["nothing can be checked"]),
    ],
)
def test_does_not_survive(text, through, words):
    with pytest.raises(AssertionError) as raised:
        assert_survives(text, through=through)
    assert [word for word in words if word not in str(raised.value)] == []


@pytest.mark.parametrize("placeholder", ["{{ .A }}", "${{A}}", INSTANCE])
@pytest.mark.parametrize("make", [layers.jinja, layers.go])
def test_the_help_protects_a_placeholder(make, placeholder):
    layer = make({"A": 1})
    with pytest.raises(AssertionError) as raised:
        assert_survives(placeholder, through=[layer])
    protected = str(raised.value).rpartition("help: write ")[2].strip("`")
    assert layers.render(protected, [layer]) == placeholder
    assert_survives(protected, through=[layer])


def test_the_manual():
    page = (CHECKOUT / "docs/layers.md").read_text(encoding="utf-8")
    example = {}
    exec(page.partition("```python")[2].partition("```")[0], example)
    example["test_instance_id"]()
    with pytest.raises(AssertionError) as raised:
        assert_survives("${A} ${B}", through=[layers.openshift({"B": 2})])
    assert textwrap.indent(str(raised.value), "    ") in page
