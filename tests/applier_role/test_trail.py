"""Each `type-mismatch` and `value-changed` has a trail and a fix, and applying that fix makes the item pass."""

import pytest

from pytest_applier import assert_clean
from pytest_applier.values.explanation import explain

from support.inventories import VARIABLES, as_template, codes, config_map, deployment, of_items, setting, value_of

PORTS = "service: {port: 8080}\nports:\n- containerPort: '{{ service.port | int }}'"
IN_STRUCTURE = of_items(
    "{file: f.j2}", variables=PORTS, files={"f.j2": deployment(container="ports: {{ ports | to_json }}")}
)


def through(manifest, value, variables=""):
    item = f"{{template: f.yml, params_from_vars: {{P: {value}}}}}"
    return of_items(item, variables=variables, files={"f.yml": as_template(manifest, "P")})


def plain(manifest, name="f.yml", variables=""):
    return of_items(f"{{file: {name}}}", variables=variables, files={name: manifest})


def from_file(line):
    return of_items("{template: t.yml, params: p}", files={"p": line})


def printed(expression, value):
    return plain(config_map(value=expression), "f.j2", f"m: {value}")


def native(value):
    files = {"ansible.cfg": "[defaults]\njinja2_native = true\n"}
    return of_items(setting("'{{ m }}'"), variables=f"m: {value}", files=files)


TO_JSON = "m }}", "m | to_json }}"
UNQUOTED_TO_JSON = '"{{ m }}"', "{{ m | to_json }}"

# files, code, what the help says, and that edit, made on the line that the finding points at
FIXES = {
    "text-reference": (through(deployment("${P}"), 2), "type-mismatch", "`${{P}}`", ("${P}", "${{P}}")),
    "typed-reference": (through(config_map(value="${{P}}"), 2), "type-mismatch", "`${P}`", ("${{P}}", "${P}")),
    "boolean": (through(deployment(container="tty: ${{P}}"), "true"), "type-mismatch", '`"true"`', ("true", '"true"')),
    "computed-boolean": (
        through(deployment(container="tty: ${{P}}"), "'{{ t }}'", "t: true"),
        "type-mismatch",
        "`| lower`",
        ("{{ t }}", "{{ t | lower }}"),
    ),
    "list": (
        through(deployment(container="args: ${{P}}"), "'{{ a }}'", "a: [x, y]"),
        "type-mismatch",
        "to_json",
        ("{{ a }}", "{{ a | to_json }}"),
    ),
    "quoted-number": (plain(deployment('"2"')), "type-mismatch", "remove the quotes", ('"2"', "2")),
    "bare-number": (plain(config_map(value="1.10")), "type-mismatch", '`"1.10"`', ("1.10", '"1.10"')),
    "go-boolean": (plain(config_map(value="y")), "type-mismatch", '`"y"`', ("y\n", '"y"\n')),
    "quoted-expression": (
        plain(deployment('"{{ n }}"'), "f.j2", "n: 2"),
        "type-mismatch",
        "remove the quotes",
        ('"{{ n }}"', "{{ n }}"),
    ),
    "bare-expression": (
        plain(config_map(value="{{ v }}"), "f.j2", "v: '1.10'"),
        "type-mismatch",
        "in quotes",
        ("{{ v }}", '"{{ v }}"'),
    ),
    "quoted-variable": (
        plain(deployment("{{ n | to_json }}"), "f.j2", "n: '2'"),
        "type-mismatch",
        "remove the quotes",
        ("'2'", "2"),
    ),
    "version": (of_items(setting("'v{{ v }}'"), variables="v: 1.10"), "value-changed", '`"1.10"`', ("1.10", '"1.10"')),
    "sexagesimal": (of_items(setting("'{{ v }}'"), variables="v: 1:30"), "value-changed", '"1:30"', ("1:30", '"1:30"')),
    "norway": (of_items(setting("NO")), "value-changed", '`"NO"`', ("NO}", '"NO"}')),
    "in-jinja-file": (
        plain(config_map(value='"{{ v }}"'), "f.j2", "v: 0755"),
        "value-changed",
        '"0755"',
        ("0755", '"0755"'),
    ),
    "structure": (
        of_items(setting("'{{ m }}'"), variables="m: {a: b}"),
        "value-changed",
        "| to_json",
        ("m }}", "m | to_json }}"),
    ),
    "json-text": (
        of_items(setting("'{{ m }}'"), variables="""m: '{"a": "b"}'"""),
        "value-changed",
        "| string",
        ("m }}", "m | string }}"),
    ),
    "structure-in-jinja-file": (
        plain(config_map(value="|\n    {{ m }}"), "f.j2", "m: {a: b}"),
        "value-changed",
        "| to_json",
        ("m }}", "m | to_json }}"),
    ),
    "json-text-through-a-variable": (
        of_items(setting("'{{ m | from_json }}'"), variables="""m: ' {"a": "b"}'"""),
        "value-changed",
        "| to_json",
        ("from_json", "from_json | to_json"),
    ),
    "boolean-in-a-list": (of_items(setting("'{{ m }}'"), variables="m: [true]"), "value-changed", "to_json", TO_JSON),
    "printed-hash": (printed("{{ m }}", "'a #b'"), "value-changed", "| to_json", TO_JSON),
    "printed-colour": (printed("{{ m }}", "'#fff'"), "value-changed", "| to_json", TO_JSON),
    "printed-lines": (printed('"{{ m }}"', '"a\\nb"'), "value-changed", "no quotes", UNQUOTED_TO_JSON),
    "printed-backslash": (printed('"{{ m }}"', "'C:\\temp'"), "value-changed", "no quotes", UNQUOTED_TO_JSON),
    "native-number": (native("'1.10'"), "value-changed", "| string", ("m }}", "m | string }}")),
    "native-commas": (native("'80,443'"), "value-changed", "| string", ("m }}", "m | string }}")),
    "apostrophes": (of_items(setting("\"a='b'\"")), "value-changed", r"`'\''`", ("'", r"'\\''")),
    "hash": (from_file("VALUE=a#b\n"), "value-changed", "double quotes", ("a#b", '"a#b"')),
    "backslash": (from_file("VALUE='\\d'\n"), "value-changed", "`\\\\`", ("\\", "\\\\")),
}


@pytest.mark.parametrize(("files", "code", "help", "edit"), FIXES.values(), ids=FIXES)
def test_the_suggested_fix_works(applier, files, code, help, edit):
    (finding,) = applier.run(files=files).findings
    assert (finding.code, finding.severity, bool(finding.trail)) == (code, "error", True)
    assert help in finding.help
    lines = files[finding.file].splitlines(keepends=True)
    assert edit[0] in lines[finding.line - 1]
    lines[finding.line - 1] = lines[finding.line - 1].replace(*edit)
    assert_clean(applier.run(files={**files, finding.file: "".join(lines)}))


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("{{ m }} # a comment", "a"),
        ('"{{ m }}"', "'a #b'"),
        ("|\n    {{ m | indent(4) }}", '"a #b\\nc\\\\d"'),
        ('"{{ m }}"', "'a\\nb'"),
        ("'{{ m }}'", "'C:\\temp'"),
        ("'{{ m | to_nice_json | indent(4) }}'", "{a: b}"),
    ],
)
def test_printed_text_that_arrives_as_meant(applier, expression, value):
    assert_clean(applier.run(files=printed(expression, value)))


def test_json_that_is_read_back_on_the_way_is_not_encoded_twice(applier):
    def run(value):
        files = of_items(setting(value), variables="m: {a: b}\ntext: '{{ m | to_json }}'")
        return applier.run(files=files, toolchain="role=v2.1.2,ansible=2.9")

    assert [(one.line, one.help) for one in run("'{{ text }}'").findings] == [(6, "end the expression with `| string`")]
    assert value_of(run("'{{ text | string }}'")) == '{"a": "b"}'


def test_trail_through_a_jinja_file(applier):
    assert explain(applier.run(files=IN_STRUCTURE).findings[0]) == (
        'type-mismatch: Deployment/web needs an integer for `containerPort`, and gets the text "8080"\n'
        "  --> inventory/group_vars/all.yml:3:18\n"
        "   3 | - containerPort: '{{ service.port | int }}'\n"
        "     |                  ^^^^^^^^^^^^^^^^^^^^^^^^^^\n"
        "  8080    integer  inventory/group_vars/all.yml:1  service.port\n"
        '  "8080"  text     inventory/group_vars/all.yml:3  Ansible 2.18 renders this expression as text\n'
        '  "8080"  text     f.j2:13                         to_json\n'
        "  help: convert it in `f.j2`, or keep it in a variable of its own and write only `{{ name }}` here"
    )


def test_converting_it_in_the_jinja_file_works(applier):
    converted = deployment(container="ports: [{containerPort: {{ ports[0].containerPort | int }} }]")
    assert_clean(applier.run(files={**IN_STRUCTURE, "f.j2": converted}))


def test_a_variable_of_its_own_works(applier):
    variables = "port: 8080\n" + IN_STRUCTURE[VARIABLES].replace("service.port | int", "port")
    assert_clean(applier.run(files={**IN_STRUCTURE, VARIABLES: variables}))


@pytest.mark.parametrize(
    ("toolchain", "expected"), [("ansible=2.9", []), ("ansible=2.18", [("type-mismatch", "error")])]
)
def test_jinja2_native_reaches_a_jinja_file_only_before_ansible_core(applier, toolchain, expected):
    files = {**IN_STRUCTURE, "ansible.cfg": "[defaults]\njinja2_native = true\n"}
    assert codes(applier.run(files=files, toolchain=toolchain)) == expected


def test_true_as_capital_true_only_warns(applier):
    run = applier.run(files=of_items(setting("true")))
    assert (codes(run), value_of(run)) == ([("value-changed", "warning")], "True")


@pytest.mark.parametrize(
    "files",
    [
        of_items("{template: t.yml, params_from_vars: {UNRELATED: 1.10}}"),
        of_items(setting("'{{ v * 2 }}'"), variables="v: 1.50"),
        of_items(setting("'{{ v | lower }}'"), variables="v: yes"),
        of_items(setting("\"{{ 'True' if v else 'no' }} it is\""), variables="v: yes"),
        of_items(setting("'{{ m.b }}'"), variables="m: {a: 1.10, b: '1.1'}"),
        of_items(setting("[1, 2]")),
        through(deployment("${{P}}"), "02"),
        through(deployment(container="resources: {limits: {cpu: '${P}'}}"), "0.50"),
        plain("{% if v %}\n" + config_map(value='"True"') + "{% endif %}\n", "f.j2", "v: yes"),
        from_file("VALUE=a # a comment\n"),
        from_file("UNRELATED=a#b\n"),
    ],
    ids=lambda files: " ".join(files[VARIABLES].split())[-60:],
)
def test_change_that_reaches_no_text_field_is_no_finding(applier, files):
    assert_clean(applier.run(files=files))


@pytest.mark.parametrize(
    ("manifest", "value"), [(deployment("{{ m | to_json }}"), "2"), (config_map(value='"{{ m }}"'), "'yes'")]
)
def test_what_the_role_does_to_jinja_vars_is_avoided_by_an_inventory_variable(applier, manifest, value):
    files = of_items(f"{{file: f.j2, jinja_vars: {{m: {value}}}}}", files={"f.j2": manifest})
    (finding,) = applier.run(files=files).findings
    assert "make it an inventory variable" in finding.help
    assert_clean(applier.run(files=plain(manifest, "f.j2", f"m: {value}")))


def test_a_respelt_value_that_is_refused_is_one_finding(applier):
    (finding,) = applier.run(files=plain(config_map("a-{{ v }}"), "f.j2", "v: yes")).findings
    assert (finding.code, finding.help) == ("rejected", 'put it in quotes: `"yes"`')
    assert "`yes` arrives as `True`" in finding.notes[0]


@pytest.mark.parametrize(
    ("name", "lines", "value", "expected"),
    [
        ("a.yml", "a: 1|b: {{ m }}", "{k: [x, true]}", []),
        ("a.py", "A = 1|B = {{ m }}", "{k: null}", []),
        ("a.ini", "[a]|b = {{ m }}", "true", []),
        ("a.yml", "a: 1|b: {{ m }}", "{k: null}", [("value-changed", "error")]),
        ("a.yml", "a: 1|b: x{{ m }}", "{k: x}", [("value-changed", "error")]),
        ("a", '{|"b": {{ m }}|}', "{k: x}", [("value-changed", "error")]),
        ("a", '{|"b": {{ m }}|}', "true", [("value-changed", "warning")]),
    ],
)
def test_pythons_spelling_in_a_file_that_a_config_map_holds(applier, name, lines, value, expected):
    block = "".join(f"    {line}\n" for line in lines.split("|"))
    manifest = f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n  {name}: |\n{block}"
    assert codes(applier.run(files=plain(manifest, "f.j2", f"m: {value}"))) == expected
