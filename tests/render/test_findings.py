"""What is reported, where, and that the help mends it."""

import pytest

from pytest_applier.render import go_yaml
from pytest_applier.render.manifests import read_manifests
from pytest_applier.render.parameter_file import read_parameter_file
from pytest_applier.render.process import process
from pytest_applier.render.template import as_template, load_template
from pytest_applier.values.findings import ApplierError, Location, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown, reasons, unknown

from support.errors import finding_of
from support.render import HEAD, ITEM, Command, all_findings, ours, processed, template

VAULT = unverified("a vault value is not read", Location("/vault.yml", 2))


def summary(findings):
    return [(finding.code, finding.severity, finding.file, finding.line) for finding in findings]


def reported(command):
    return summary(all_findings(processed(command)))


def run(loaded, **parameters):
    return process(loaded, parameters=parameters, ignore_unknown=True, seed="", asked_at=ITEM)


@pytest.mark.parametrize(
    ("line", "help", "mended", "value"),
    [
        ("A=https://h/r.git#dev", "double quotes", 'A="https://h/r.git#dev"', "https://h/r.git#dev"),
        ("A=#fff", "double quotes", 'A="#fff"', "#fff"),
        ("A=\\d#1", "double each `\\`", 'A="\\\\d#1"', "\\d#1"),
        ('A={"a":"x#y","b":"z"}', "between", 'A=\'{"a":"x#y","b":"z"}\'', '{"a":"x#y","b":"z"}'),
        ("A='^\\d+$'", "`\\\\`", "A='^\\\\d+$'", "^\\d+$"),
        ('A="x" # it\'s', "line of its own", '# it\'s\nA="x"', "x"),
        ("A=it's # c", "line of its own", "# c\nA=it's", "it's"),
        ("A=x\t# c", "line of its own", "# c\nA=x", "x"),
        ('A="x\ny=z"', "one line", 'A="x\\ny=z"', "x\ny=z"),
    ],
)
def test_a_parameter_file_alters_a_value(line, help, mended, value):
    command = Command(template(), file=f"# settings\n{line}\n", ignore_unknown=True)
    [finding] = all_findings(processed(command))
    assert summary([finding]) == [("value-changed", "error", "/params", 2)]
    assert help in finding.help
    assert reported(command._replace(template=template("v: x"))) == []
    assert reported(command._replace(file=mended)) == []
    assert ours(command._replace(file=mended))[0]["v"] == value


@pytest.mark.parametrize(
    "line",
    ["A=x # c", "A= # c", 'A="x"# c', 'A="a # b"', "A=say 'a # b'", r'A="\n\"\\"', r"A=\d", 'A="x'],
)
def test_a_parameter_file_gives_what_was_meant(line):
    assert reported(Command(template(), file=line)) == []


def test_a_value_in_a_parameter_file_is_located():
    value = read_parameter_file("\nexport PORT = 80 # c\n", "/params")["PORT"]
    assert (value.key_location[1:], value.location[1:]) == ((2, 8, 2, 12), (2, 15, 2, 17))


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("\ufeffA=1", 1, "byte order mark"),
        ('A="x\nhunter2"', 2, "one line"),
        ("\n\tA=1", 2, "remove the tab"),
        ("# c\rA=1\r", 1, "line ends"),
    ],
)
def test_a_parameter_file_is_refused(text, line, words):
    finding = finding_of(read_parameter_file, text, "/params")
    assert (finding.code, finding.line) == ("bad-parameter", line)
    assert words in finding.message + finding.help
    assert "hunter2" not in repr(finding)


@pytest.mark.parametrize(
    ("params", "line", "help"),
    [
        ({"OTHER": "x", "VAULE": "x"}, 11, "rename `VAULE` to `VALUE`"),
        ({"value": "x"}, 10, "rename `value` to `VALUE`"),
        ({"OTHER": "x"}, 1, "set `VALUE`"),
        ({"VALUE": ""}, 10, "not empty"),
    ],
)
def test_a_missing_parameter_is_blamed_on_the_line_to_change(params, line, help):
    command = Command(template(parameters="{name: VALUE, required: true}"), params, ignore_unknown=True)
    finding = finding_of(processed, command)
    assert summary([finding]) == [("bad-parameter", "error", ITEM.file, line)]
    assert help in finding.help
    assert [related.location[:2] for related in finding.related] == [("/template.yml", 3)]


def test_missing_parameters_are_named_together():
    command = Command(template(parameters="{name: A, required: true}, {name: B, required: true}"))
    assert finding_of(processed, command).message == "required parameters `A`, `B` have no value"


def test_a_required_value_that_was_cut_away_says_so():
    command = Command(template(parameters="{name: A, required: true}"), file="A=#fff")
    assert "double quotes" in finding_of(processed, command).help


def test_a_name_that_starts_with_export():
    command = Command(template("v: '${exportDir}'", "{name: exportDir, required: true}"), ignore_unknown=True)
    assert "`export exportDir=`" in finding_of(processed, command._replace(file="exportDir=x")).help
    assert ours(command._replace(file="export exportDir=x"))[0]["v"] == "x"


@pytest.mark.parametrize(
    ("declared", "given", "warns"),
    [
        ("NAME", ["NAEM"], True),
        ("APP_NAME", ["appname"], True),
        ("MEMORY_LIMIT", ["MEMORY_LIMITS"], True),
        ("NAME", ["NAME", "NAEM"], False),
        ("DATABASE_HOST", ["DATABASE_PORT"], False),
        ("MIN_REPLICAS", ["MAX_REPLICAS"], False),
        ("HOST1", ["HOST2"], False),
        ("NAMESPACE", ["NAMESPACE_DEV"], False),
        ("A", ["B"], False),
    ],
)
def test_an_undeclared_parameter_warns_only_as_a_near_miss(declared, given, warns):
    command = Command(template("v: x", f"{{name: {declared}}}"), dict.fromkeys(given, "x"), ignore_unknown=True)
    assert reported(command) == [("bad-parameter", "warning", ITEM.file, 10)] * warns


@pytest.mark.parametrize(
    ("fields", "kind", "fails"),
    [
        ("v: 'x@${HOST}'", "ConfigMap", True),
        ("v: '${{HOST}}'", "ConfigMap", True),
        ("'${HOST}': x", "ConfigMap", True),
        ("env: [{name: HOST, value: '${HOST}'}]", "Pod", True),
        ("v: '${HOME}'", "ConfigMap", False),
        ("env: [{name: HOST, value: db}], args: ['ping ${HOST}']", "Pod", False),
        ("parameters: [{name: HOST}], objects: [{v: '${HOST}'}]", "Template", False),
    ],
)
def test_given_and_referred_to_but_not_declared(fields, kind, fails):
    command = Command(template(fields, kind=kind), {"HOST": "db"}, ignore_unknown=True)
    assert reported(command) == [("bad-parameter", "error", "/template.yml", 4)] * fails


@pytest.mark.parametrize(
    ("written", "mended"), [("${{A}}Gi", "${A}"), ("${{ A }}", "${{A}}"), ("${A} ${{A}}", "${A}"), ("${A-B}", "A_B")]
)
def test_a_reference_that_nothing_takes(written, mended):
    [finding] = processed(Command(template(f"v: '{written}'", "{name: A}, {name: A-B}"))).findings
    assert (finding.code, finding.severity, finding.line) == ("layer-collision", "error", 4)
    assert f"`{mended}`" in finding.help


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (template("v: '${{ github.sha }} ${A:-d} $(A) {{ .A }}'"), None),
        (template("metadata: {namespace: fixed}"), None),
        (template("metadata: {namespace: '${{A}}'}"), ("layer-collision", "warning", 4)),
        (template("parameters: [{name: A}], objects: ['${A}']", kind="Template"), ("layer-collision", "warning", 4)),
        (template("metadata: {labels: {a: 1}}", rest="labels: {b: c}"), ("value-changed", "error", 4)),
        (template("metadata: {labels: {b: 1}}", rest="labels: {b: c}"), None),
        (template(parameters="{name: A, generate: expression, from: '[a-z]+'}"), ("value-changed", "error", 3)),
        (template("v: x", "{name: A, generate: expression, from: '[a-z]+'}"), None),
        (template(parameters="{name: A, generate: expression, from: 'admin[\\A]{40}'}"), None),
        (template(parameters="{name: A, default: x}"), ("unknown-field", "warning", 3)),
        (template(parameters="{name: A, from: '[a-z]{4}'}"), ("unknown-field", "warning", 3)),
        (template("data: {y: '${A}'}"), ("value-changed", "error", 4)),
        (template("data: {True: x, 8080: x}"), ("value-changed", "warning", 4)),
        (template("items: []", kind="List"), ("bad-template", "error", 4)),
        (template().replace("objects", "object"), ("bad-template", "error", 4)),
        (template(rest="...\nlabels: {a: b}"), ("bad-template", "error", 6)),
    ],
)
def test_silent_faults_of_a_template(text, expected):
    found = [(code, severity, line) for code, severity, _, line in reported(Command(text))]
    assert found == ([expected] if expected else [])


def test_a_second_declaration_swallows_the_given_value():
    command = Command(template(parameters="{name: A},\n  {name: A, value: last}"))
    assert reported(command) == []
    assert reported(command._replace(params={"A": "x"})) == [("bad-parameter", "error", "/template.yml", 4)]


def test_a_substituted_value_leads_back_to_its_parameter():
    loaded = load_template(template("text: 'v${A}', typed: '${{A}}', fixed: {a: b}"), "/template.yml")
    given = Traced("1.10", ITEM)
    [first], [second] = run(loaded, A=given).objects, run(loaded).objects
    text, typed = first.child("text"), first.child("typed")
    assert (text.value, text.note, text.sources) == ("v1.10", "`${A}` always gives text", (given,))
    assert (typed.value, typed.note, typed.sources) == (1.1, "`${{A}}` reads it as JSON", (given,))
    assert (typed.spelling, typed.location[:2]) == ("1.10", ("/template.yml", 4))
    assert first.child("fixed") is second.child("fixed")
    assert loaded.document.value["objects"][0]["text"] == "v${A}"


def test_generated_values_follow_the_seed_and_the_name():
    declarations = ", ".join(f"{{name: {name}, generate: expression, from: '[a-z]{{16}}'}}" for name in "AB")
    command = Command(template("v: ['${A}', '${B}']", declarations))
    first, again, other = (processed(command, seed).objects[0].value["v"] for seed in ("one", "one", "two"))
    assert first == again
    assert len({*first, *other}) == 4


@pytest.mark.parametrize(("form", "wholly"), [("{}", True), ("[{}]", True), ("v-{}", False)])
def test_an_unknown_value_passes_through(form, wholly):
    secret = unknown(VAULT)
    loaded = load_template(template("v: '${{A}}'", "{name: A, required: true}"), "/template.yml")
    result = run(loaded, A=secret.becomes(form.format(secret.value)))
    leaf = result.objects[0].child("v")
    assert (is_unknown(leaf.value), reasons(leaf), result.findings) == (wholly, [VAULT], [])


@pytest.mark.parametrize("form", ["kind: A\n{}\nb: c\n", "{}\n", "{}: x\n"])
def test_a_shape_that_depends_on_an_unknown_value_is_not_blamed(form):
    secret = unknown(VAULT)
    assert finding_of(read_manifests, form.format(secret.value), "/a.j2", lambda *_: (ITEM, (secret,))) == VAULT


def test_a_stored_template_may_be_groupless_and_have_a_namespace():
    text = template(rest="metadata: {namespace: openshift}").replace(HEAD, "apiVersion: v1\nkind: Template\n")
    stored = as_template(Traced(go_yaml.read(text, "/seed.yml")[0].value))
    result = run(stored, A=Traced("x"))
    assert [node.value["v"] for node in result.objects] == ["x"]


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("é: é\n---\né: é\nv: [é, here]\n", (4, 8)),
        ("a: b\r\n---\r\n\r\nv: [a, here]\r\n", (4, 8)),
        ('{"a": 1}\n{"é": 1,\n\t"v": [1, "here"]}', (3, 11)),
        ("a: \"\\'\\'\"\nv: [a, here]", (2, 8)),
    ],
)
def test_values_are_located_in_any_document(text, place):
    assert go_yaml.read(text, "/file")[-1].at(("v", 1)).location[1:3] == place


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("a: b\n---\na: b\nc: \x07\n", 4, "invalid YAML"),
        ("a: b\n---\na: {{ x }}\n", 3, "quote a value"),
        ('{\n"a": 1\n"b": 2}', 3, "invalid JSON: expected `,` or `}`"),
        ("<html>\n<a href='x'>a: b: c</a>", 1, "web page"),
        ("apiVersion: v1\nKind: Pod\n", 2, "rename `Kind` to `kind`"),
        ("kind: Pod\n", 1, "no `apiVersion`"),
        ("```yaml\nkind: Pod\n```\n", 1, "Markdown"),
        ("kind:\xa0Pod\nspec: {}\n", 2, "no-break"),
        ('{\n  // c\n  "kind": "Pod"}', 2, "`//`"),
        ("kind: Pod\r---\rapiVersion: v1\r", 1, "line ends"),
    ],
)
def test_a_file_that_does_not_load(text, line, words):
    finding = finding_of(read_manifests, text, "/file")
    assert (finding.code, finding.line) == ("bad-template", line)
    assert words in finding.message + finding.help


@pytest.mark.parametrize(
    "command",
    [
        Command('{"a":' * 5000),
        Command(template(), file="\n" * 60_000),
        Command("a: " + "[" * 5000 + "\\'"),
        Command(template("v: '${{A}}'"), {"A": "[" * 200 + "]" * 200}),
        Command(template("v: '${{A}}'"), {"A": "[" * 20_000 + "]" * 20_000}),
        Command(template(f"v: '{'${A}' * 2000}'"), {"A": "x" * 10_000}),
    ],
)
def test_input_past_a_limit_is_refused(command):
    with pytest.raises(ApplierError, match=r"limit|maximum nesting"):
        processed(command)
