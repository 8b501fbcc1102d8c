"""A `type-mismatch` points at the line to change, and making the change that its help asks for mends it."""

import pytest

from pytest_applier import assert_clean
from pytest_applier.values.explanation import explain

from support.inventories import config_map, deployment, of_items

TASKS = "roles/r/tasks/main.yml"


def in_file(manifest, variables=""):
    return of_items("{file: f.j2}", variables=variables, files={"f.j2": manifest})


def in_task(definition, variables="", files=None):
    indented = "".join(f"      {line}\n" for line in definition.splitlines())
    tasks = f"- kubernetes.core.k8s:\n    namespace: demo\n    definition:\n{indented}"
    files = {TASKS: tasks, "f.yml": config_map("other"), **(files or {})}
    return of_items("{file: f.yml, pre_steps: [{role: r}]}", variables=variables, files=files)


def looked_up(manifest, variables=""):
    return in_task(
        "\"{{ lookup('template', 'm.yaml') | from_yaml }}\"", variables, {"roles/r/templates/m.yaml": manifest}
    )


def data(value):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n  value: {value}\n"


def ports(value):
    return deployment(container=f"ports: {value}")


LABELS = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  labels:\n    {{ m | to_nice_yaml | indent(4) }}\n"
PORT_AS_ONE = "[{containerPort: '{{ n + 1 }}'}]", "[\"{{ {'containerPort': (n + 1) | int} }}\"]"
# Ansible's release, the files, what the help says, and that edit, made on the line that the finding points at.
CASES = {
    "quotes in a file": ("2.18", in_file(deployment('"{{ n }}"'), "n: 2"), "quotes round", ('"', "")),
    "quotes in a file, round text": ("2.18", in_file(deployment('"{{ n }}"'), "n: '2'"), "quotes round", ('"', "")),
    "quoted boolean": ("2.18", in_file(deployment(container='tty: "{{ t }}"'), "t: true"), "quotes round", ('"', "")),
    "quoted list": ("2.18", in_file(deployment(container='args: "{{ a }}"'), "a: [x]"), "quotes round", ('"', "")),
    "no quotes in a file": ("2.18", in_file(data("{{ n }}"), "n: 2"), "in quotes", ("{{ n }}", '"{{ n }}"')),
    "two pieces": ("2.18", in_file(data("{{ n }}.5"), "n: 2"), "whole value", ("{{ n }}.5", '"{{ n }}.5"')),
    "number as JSON": (
        "2.18",
        in_file(data("{{ n | to_json }}"), "n: 2"),
        "`| string` before",
        ("n |", "n | string |"),
    ),
    "JSON for text": ("2.18", in_file(data("{{ m | to_json }}"), "m: {a: b}"), "second", ("json", "json | to_json")),
    "mapping for text": (
        "2.18",
        in_file(data("{{ m }}"), "m: {a: b}"),
        "to_json | to_json",
        ("m }", "m | to_json | to_json }"),
    ),
    "member of a dump": ("2.18", in_file(LABELS, "m:\n  a: b\n  tier: 1"), "in quotes", ("1", '"1"')),
    "looked up": ("2.18", looked_up(deployment('"{{ n }}"'), "n: 2"), "quotes round", ('"', "")),
    "looked up, typed": ("2.21", looked_up(data("1")), "in quotes", ("1", '"1"')),
    "typed text": ("2.18", in_task(deployment("'{{ n }}'"), "n: '2'"), "remove the quotes", ("'2'", "2")),
    "member": ("2.18", in_task(deployment("'{{ m.n }}'"), "m: {n: 2}\nn: 2"), "of its own", ("m.n", "n")),
    "computed": ("2.18", in_task(ports(PORT_AS_ONE[0]), "n: 2"), "as one expression", PORT_AS_ONE),
    "split": ("2.21", in_task(deployment("'{{ s.split()[0] }}'"), "s: 2 x"), "with `| int`", ("]", "] | int")),
    "sum": ("2.21", in_task(data("'{{ n + 1 }}'"), "n: 2"), "parentheses", ("n + 1", "(n + 1) | string")),
    "converted": ("2.21", in_task(data("'{{ n | int }}'"), "n: '2'"), "with `| string`", ("int", "int | string")),
    "structure": ("2.21", in_task(data("'{{ m }}'"), "m: {a: b}"), "with `| to_json`", ("m }", "m | to_json }")),
    "read back": ("2.18", in_task(data("'{{ j }}'"), "j: '{\"a\": 1}'"), "with `| string`", ("j }", "j | string }")),
    "looked-up JSON": (
        "2.18",
        in_task(data("\"{{ lookup('template', 'a.j2') }}\""), "n: 2", {"roles/r/templates/a.j2": '{"a": {{ n }} }'}),
        "`convert_data=false`",
        ("')", "', convert_data=false)"),
    ),
    "JSON with a hole": (
        "2.18",
        in_task(data("""'{"a": {{ n }} }'"""), "n: 2"),
        "as one expression",
        ("""'{"a": {{ n }} }'""", "\"{{ {'a': n} | to_json }}\""),
    ),
    "text for a list": (
        "2.21",
        in_task(deployment(container="args: '{{ a }}'"), "a: \"['{{ x }}']\"\nx: y"),
        "with `| from_yaml`",
        ("a }", "a | from_yaml }"),
    ),
    "text for a boolean": (
        "2.18",
        in_task(deployment(container="tty: '{{ t | lower }}'"), "t: true"),
        "with `| bool`",
        ("lower", "lower | bool"),
    ),
}


@pytest.mark.parametrize(("release", "files", "help", "edit"), CASES.values(), ids=CASES)
def test_the_help_works(applier, release, files, help, edit):
    (finding,) = applier.run(files=files, toolchain=f"ansible={release}").findings
    assert finding.code == "type-mismatch"
    assert help in finding.help, explain(finding)
    lines = files[finding.file].splitlines(keepends=True)
    assert edit[0] in lines[finding.line - 1]
    lines[finding.line - 1] = lines[finding.line - 1].replace(*edit)
    assert_clean(applier.run(files={**files, finding.file: "".join(lines)}, toolchain=f"ansible={release}"))


def test_the_help_for_a_number_on_the_command_line(applier):
    files = in_task(deployment("'{{ n }}'"))
    (finding,) = applier.run(files=files, vars=["n=2"]).findings
    assert "as JSON" in finding.help
    assert_clean(applier.run(files=files, vars=['{"n": 2}']))
