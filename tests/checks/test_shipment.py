"""Placeholders, `omit`, namespaces and definitions that the client and the server pass over."""

import pytest
import yaml

from pytest_applier import assert_clean

from support.clusters import widget, widget_definition
from support.inventories import TEMPLATE, as_template, codes, config_map, deployment, of_items, setting, value_of

ERROR, WARNING = [("layer-collision", "error")], [("layer-collision", "warning")]
SCRIPT = "command: [sh, -c, 'echo %s']"
VARIABLE = "env: [{name: OTHER, value: a}, {name: A, value: 'x-%s'}]"


def processed(applier, manifest, *parameters, given="{TAG: '1'}", more=""):
    item = f"{{template: f.yml, params_from_vars: {given}{more}}}"
    return applier.run(files=of_items(item, files={"f.yml": as_template(manifest, "TAG", *parameters)}))


def image(text):
    return deployment().replace("web:1", text)


@pytest.mark.parametrize(
    ("manifest", "expected", "help"),
    [
        (image("web:${VERSION}"), ERROR, "- name: VERSION"),
        (image("web:${tag}"), ERROR, "`${TAG}`"),
        (image("web:$TAG"), ERROR, "`${TAG}`"),
        (image("web:${TAG"), ERROR, "`${TAG}`"),
        (config_map('"${APP}"'), ERROR, "- name: APP"),
        (deployment("${{COUNT}}"), ERROR, "- name: COUNT"),
        (config_map(value="a-${COLUOR}"), ERROR, "`${COLOUR}`"),
        (config_map(value="${SIZE}"), WARNING, "- name: SIZE"),
        (deployment(container=VARIABLE % "${LEVEL}"), WARNING, "- name: LEVEL"),
        (deployment(container=VARIABLE % "${OTHER}"), WARNING, "`$(OTHER)`"),
        (deployment(container=SCRIPT % "${COLUOR}"), ERROR, "`${COLOUR}`"),
        (deployment(container=SCRIPT % "${HOME} ${colour} $TAG"), [], ""),
        (deployment(container=SCRIPT % "${COLOUR} ${COLOURS}"), [], ""),
        (config_map(value="|\n    cd ${DIRECTORY}\n    ls"), [], ""),
        (config_map(value="${user.home}/${LOG_DIR}"), [], ""),
    ],
)
def test_placeholder_of_a_template(applier, manifest, expected, help):
    run = processed(applier, manifest, "COLOUR")
    assert codes(run) == expected
    assert all(help in finding.help and finding.file == "f.yml" for finding in run.findings)


def test_placeholder_is_marked_exactly(applier):
    (finding,) = processed(applier, image('"web:${tag}"')).findings
    assert finding.excerpt[finding.location.column - 1 : finding.location.end_column - 1] == "${tag}"
    assert finding.wanted == "TAG"


def test_placeholder_in_the_value_of_a_parameter(applier):
    (finding,) = processed(applier, image("web:${TAG}"), "COLOUR", given="{TAG: '${COLOUR}'}").findings
    assert (finding.severity, finding.file) == ("error", "inventory/group_vars/all.yml")


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        (image("web:${TAG}"), ERROR),
        (config_map(value="${SIZE}"), []),
        (as_template(image("web:${TAG}"), "TAG") + "metadata: {name: t}\n", []),
    ],
)
def test_placeholder_of_a_plain_file(applier, manifest, expected):
    assert codes(applier.run(files=of_items("{file: f.yml}", files={"f.yml": manifest}))) == expected


@pytest.mark.parametrize(("more", "expected"), [(", params: p", [("bad-item", "error")]), ("", [])])
def test_template_under_file(applier, more, expected):
    assert codes(applier.run(files=of_items(f"{{file: t.yml{more}}}", files={"p": "VALUE=a"}))) == expected


@pytest.mark.parametrize(("namespace", "expected"), [("shop", []), ("other", [("value-changed", "warning")])])
def test_fixed_namespace_of_a_template(applier, namespace, expected):
    run = processed(applier, config_map("a, namespace: shop"), more=f", namespace: {namespace}")
    assert codes(run) == expected


def test_omit_inside_a_parameter(applier):
    files = of_items(setting('"a-{{ zone | default(omit) }}"'))
    assert codes(applier.run(files=files)) == [("value-changed", "error")]
    assert value_of(applier.run(files=files, toolchain="ansible=2.21")) == "a-"


@pytest.mark.parametrize(("action", "severity"), [("apply", "error"), ("create", "warning")])
def test_definition_and_resource_in_one_command(applier, action, severity):
    files = {"f.yml": yaml.safe_dump_all([widget_definition(), widget()])}
    assert codes(applier.run(files=of_items(f"{{file: f.yml, action: {action}}}", files=files))) == [
        ("rejected", severity)
    ]


def test_definition_in_an_earlier_item(applier):
    files = {"a.yml": yaml.safe_dump(widget_definition()), "f.yml": yaml.safe_dump_all([widget_definition(), widget()])}
    assert_clean(applier.run(files=of_items("{file: a.yml}", "{file: f.yml}", files=files)))


@pytest.mark.parametrize(
    ("value", "is_reported"), [("", False), ("{}", False), ("{a: []}", False), ("0", True), ("false", True)]
)
def test_unknown_field_that_holds_nothing(applier, value, is_reported):
    run = applier.run(files=of_items("{file: f.yml}", files={"f.yml": config_map() + f"extra: {value}\n"}))
    assert codes(run) == [("unknown-field", "warning")] * is_reported


RAW = '"{%% raw %%}%s{%% endraw %%}"'


@pytest.mark.parametrize("placeholder", ["{{ pod }}", "{{ pod | upper }}", "{{ absent.x }}"])
def test_valid_placeholder_in_raw_survives_the_role(applier, placeholder):
    items = setting(RAW % placeholder), f"{{file: c.j2, jinja_vars: {{v: {RAW % placeholder}}}}}"
    run = applier.run(files=of_items(*items, variables="pod: other", files={"c.j2": config_map("c", '"{{ v }}"')}))
    assert_clean(run)
    assert value_of(run) == value_of(run, "c") == placeholder


def test_placeholder_in_raw_that_fails_stops_the_role(applier):
    run = applier.run(files=of_items(setting(RAW % "{{ pod + 1 }}"), variables="pod: other"))
    assert [finding.severity for finding in run.findings] == ["error"]


@pytest.mark.parametrize(
    ("module", "meant"), [("set_fatc", "set_fact"), ("kuberntes.core.k8s", "kubernetes.core.k8s"), ("mail", "")]
)
def test_misspelt_module(applier, module, meant):
    run = applier.check("site.yml", files={"site.yml": f"- hosts: localhost\n  tasks:\n  - {module}: {{a: b}}\n"})
    helps = [finding.help for finding in run.findings if finding.severity == "warning"]
    assert helps == ([f"did you mean `{meant}`?"] if meant else [])


@pytest.mark.parametrize(
    ("old", "new", "help"),
    [
        ("parameters:", "lables: {a: b}\nparameters:", "rename `lables` to `labels`"),
        ("  data:", "data:", "indent it under its object"),
        ("value: unset", "generate: expression, form: '[a-z]{3}'", "rename `form` to `from`"),
        ("value: unset", "generate: expression", "add the pattern"),
        ("value: unset", "value: a, requierd: true", "rename `requierd` to `required`"),
    ],
)
def test_key_that_oc_process_ignores(applier, old, new, help):
    (finding,) = applier.run(files=of_items("{template: t.yml}", files={"t.yml": TEMPLATE.replace(old, new)})).findings
    assert (finding.code, finding.severity) == ("unknown-field", "warning")
    assert finding.help.startswith(help)


def test_misspelt_override_of_a_parameter_file(applier):
    run = applier.run(
        files=of_items("{template: t.yml, params: p, params_from_vars: {VALU: b}}", files={"p": "VALUE=a"})
    )
    assert codes(run) == [("bad-parameter", "warning")]
