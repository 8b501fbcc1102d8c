"""Secrets that no accepted object reveals, and ordinary text that must stay."""

import json

import pytest

from pytest_applier.values.explanation import explain

from support.inventories import SECRET_TEMPLATE, entry, inventory, of_items, role, setting

PASSWORD = "tr0ub4dor"
FROM_P = "{template: s.yml, params_from_vars: {VALUE: '{{ p }}'}}"


def secret(body, kind="Secret"):
    return of_items("{file: f.yml}", files={"f.yml": f"apiVersion: v1\nkind: {kind}\nmetadata: {{name: s}}\n{body}\n"})


def step(task):
    return inventory(entry(setting("a"), more="pre_steps: [{role: r}]"), files=role("r", f"- {task}\n  no_log: true\n"))


LEAKS = {
    "no-template": of_items(f"{{template: nope.yml, params_from_vars: {{PASSWORD: {PASSWORD}}}}}"),
    "unseeded": of_items(f'{{template: openshift//pg, params_from_vars: {{DB_PASSWORD: "a\'{PASSWORD}"}}}}'),
    "jinja-tag": of_items(FROM_P, variables=f"p: 'a{{%{PASSWORD}%}}'"),
    "alias": secret(f"stringData:\n  a: *{PASSWORD}"),
    "yaml-tag": of_items(FROM_P, variables=f"password: !{PASSWORD}"),
    "broken-variables": of_items(FROM_P, variables=f"db_pwd: @{PASSWORD}"),
    "broken-hosts": of_items(FROM_P, files={"inventory/hosts": f"[seed-hosts]\nlocalhost password={PASSWORD}'1\n"}),
    "one-line-of-many": of_items(FROM_P, setting("'{{ p | indent(2) }}'"), variables=f"p: |\n  a\n  {PASSWORD}\n"),
    "misspelt-field": secret(f"stringdata: {{a: {PASSWORD}}}"),
    "not-indented": secret(f"stringData:\na: {PASSWORD}"),
    "lower-case-kind": secret(f"stringData: {{a: {PASSWORD}}}", "secret"),
    "list-in-template": secret(f"objects: [{{items: [{{kind: Secret, data: {{a: {PASSWORD}}}}}]}}]", "Template"),
    "misspelt-parameter": of_items("{template: s.yml, params: p}", files={"p": f"VALU={PASSWORD}\n"}),
    "params-inline": of_items(f"{{template: s.yml, no_log: true, params: VALUE={PASSWORD}}}"),
    "helm-flags": of_items(f"{{no_log: true, helm: {{name: a, chart: nope, flags: '--foo={PASSWORD}'}}}}"),
    "step-vars": inventory(
        entry(setting("a"), more=f"no_log: true\n  pre_steps: [{{role: r, vars: {{a: {PASSWORD}}}}}]")
    ),
    "task": step(f"command: oc login -p {PASSWORD} {{{{ nope }}}}"),
    "assertion": step(f"assert: {{that: \"'{PASSWORD}' == 'b'\"}}"),
}


@pytest.mark.parametrize("files", LEAKS.values(), ids=LEAKS)
def test_secret_is_masked(applier, files):
    run = applier.run(files=files | {"s.yml": SECRET_TEMPLATE}, offline=True)
    everything = "\n".join([*map(explain, run.findings), json.dumps(run.objects)])
    assert "***" in everything
    assert PASSWORD not in everything


@pytest.mark.parametrize("choice", ["passwords[env]", "passwords.production if env == 'production' else 'x'"])
def test_what_only_chooses_a_secret_stays(applier, choice):
    variables = f'env: production\npasswords: {{production: {PASSWORD}}}\np: "{{{{ {choice} }}}}"'
    files = of_items(FROM_P, setting("'{{ env }} {{ p }}'"), variables=variables) | {"s.yml": SECRET_TEMPLATE}
    assert applier.run(files=files).object("ConfigMap/settings")["data"] == {"value": "production ***"}


@pytest.mark.parametrize(
    "line",
    [
        "    template: '{{ playbook_dir }}/nope.yml'\n    no_log: true",
        "    file: nope.yml\n  - {template: t.yml, no_log: true}",
        "    params_from_vars: {PASSWORD: '{{ nope }}', SECRET_NAME: web, bypass: a}\n    template: t.yml",
    ],
)
def test_ordinary_line_stays(applier, line):
    run = applier.run(files=of_items(f"name: a\n{line}"))
    assert run.findings[0].excerpt == line.splitlines()[0]


def test_secret_of_one_inventory_is_masked_in_another(gate):
    gate.write(of_items(setting("'{{ p }}'")), "a").write(of_items(FROM_P) | {"s.yml": SECRET_TEMPLATE}, "b")
    gate.run("--applier-inventory", f"--applier-var=p={PASSWORD}")
    assert gate.items[0]["objects"][0]["data"] == {"value": "***"}


def test_start_of_an_objects_name_stays(applier):
    files = of_items(FROM_P, setting("web-shop-db", "web-shop-amq"), variables="p: web-shop")
    run = applier.run(files=files | {"s.yml": SECRET_TEMPLATE})
    assert run.object("ConfigMap/web-shop-amq")["data"] == {"value": "web-shop-db"}
    assert run.object("Secret/settings")["stringData"] == {"value": "***"}
