"""JSON, JUnit, SARIF, annotations, rendered manifests and recordings."""

import base64
import json
import os
from xml.etree import ElementTree

import pytest
import yaml

from support.inventories import SECRET_TEMPLATE, TEMPLATE, config_map, entry, inventory, of_items, role, setting

FLAG = "--applier-inventory=inventory"
ALL_OUTPUTS = ["--applier-report=out.sarif", "--junitxml=junit.xml", "-rA", "-vv", "--showlocals"]


def test_json_report(gate):
    gate.write(of_items(setting("1.10"))).run(FLAG)
    report = json.loads((gate.path / "report.json").read_text())
    (finding,) = report["items"][0].pop("findings")
    assert report == {
        "version": 1,
        "items": [
            {
                "id": "inventory::localhost::app::settings",
                "kind": "content",
                "outcome": "failed",
                "objects": [
                    {
                        "apiVersion": "v1",
                        "kind": "ConfigMap",
                        "metadata": {"name": "settings", "namespace": "default"},
                        "data": {"value": "1.1"},
                    }
                ],
            }
        ],
    }
    assert [finding[key] for key in ("code", "severity", "file", "line")] == [
        "value-changed",
        "error",
        "inventory/group_vars/all.yml",
        4,
    ]


def test_junit_failure_carries_the_whole_explanation(gate):
    gate.write(of_items(setting("1.10"))).run(FLAG, "--junitxml=junit.xml")
    failure = ElementTree.parse(gate.path / "junit.xml").find(".//failure")
    assert failure.text == gate.items[0]["findings"][0]["explanation"]


def test_sarif_and_annotations_name_the_line_from_the_top_of_the_repository(gate, monkeypatch):
    gate.write(
        of_items(setting("'{{ v }}'", "a"), setting("true", "b"), variables="v: 1.10") | {"pytest.ini": ""}, "my app"
    )
    (gate.path / ".git").mkdir()
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    result = gate.run("my app", "--applier-inventory", "--applier-report=out.sarif")
    first, second = json.loads((gate.path / "out.sarif").read_text())["runs"][0]["results"]
    assert (first["ruleId"], first["level"], second["level"]) == ("value-changed", "error", "warning")
    assert first["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20app/inventory/group_vars/all.yml"},
        "region": {"startLine": 1, "startColumn": 4, "endLine": 1, "endColumn": 8},
    }
    result.stdout.fnmatch_lines(
        ["::error file=my app/inventory/group_vars/all.yml,line=1,col=4,title=value-changed::*%0A*help*"]
    )


def test_users_text_stays_text(gate, monkeypatch):
    hostile = r'"a\n::error::x \e[31m ##[group]g \0 ]]><b>%0A"'
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    gate.write(
        of_items(
            f"{{name: {hostile}, template: t.yml, params_from_vars: {{NAME: a\u202eb}},"
            f" {hostile}: 1, namespace: {hostile}}}"
        )
    )
    result = gate.run(FLAG, *ALL_OUTPUTS)
    commands = [line for line in result.outlines if line.lstrip().startswith("::")]
    assert [line.partition(" file=")[0] for line in commands] == ["::error", "::warning"]
    assert not any(text in result.stdout.str() for text in ("\x1b", "##[", "\0", "\u202e"))
    assert "%250A" in commands[0]
    assert "]]><b>" in ElementTree.parse(gate.path / "junit.xml").find(".//failure").text


PASSWORD = "tr0ub4dor"
IN_A_SECRET = "{template: s.yml, params_from_vars: {VALUE: %s}}"
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n%s\n"
LEAKS = {
    "parameter": of_items(IN_A_SECRET % PASSWORD),
    "cut-in-file": of_items("{template: s.yml, params: p}", files={"p": f"VALUE={PASSWORD}#1\n"}),
    "broken-file": of_items("{template: s.yml, params: p}", files={"p": f"VALUE=a\n{PASSWORD}\n"}),
    "apostrophe": of_items(IN_A_SECRET % f'"{PASSWORD}\'s"'),
    "apostrophes": of_items(IN_A_SECRET % "'{{ p }}'", variables=f"p: a'{PASSWORD}'"),
    "same-line": of_items(f"{{template: s.yml, params_from_vars: {{NAME: Bad_Name, VALUE: {PASSWORD}}}}}"),
    "other-object": of_items(setting("'x{{ p }}'"), IN_A_SECRET % "'{{ p }}'", variables=f"p: {PASSWORD}"),
    "not-base64": of_items("{file: f.yml}", files={"f.yml": SECRET % f"data: {{a: {PASSWORD}!}}"}),
    "wrong-type": of_items("{file: f.yml}", files={"f.yml": SECRET % f"stringData: {{a: [{PASSWORD}]}}"}),
    "broken-yaml": of_items("{file: f.yml}", files={"f.yml": SECRET % f"stringData:\n  a: {PASSWORD}: x"}),
    "jinja": of_items(
        "{file: f.j2}", variables=f"p: {PASSWORD}", files={"f.j2": SECRET % "data: {a: '{{ p | b64encode }}', b: 1}"}
    ),
    "jinja-fails": of_items(
        "{file: f.j2}", files={"f.j2": SECRET % f"stringData: {{a: {PASSWORD}, b: '{{{{ nope }}}}'}}"}
    ),
    "stored-template": of_items("{file: f.yml}", files={"f.yml": SECRET_TEMPLATE.replace("unset", PASSWORD)}),
    "patch": of_items(
        "{file: f.yml}",
        "{file: f.yml, action: patch, params: p.yml}",
        files={"f.yml": SECRET % "", "p.yml": f"data: {{a: {PASSWORD}!}}"},
    ),
    "no-log": of_items(setting(PASSWORD, more=", no_log: true")),
    "no-log-entry": inventory(entry(setting(f"\"a'{PASSWORD}'\""), more="no_log: yes")),
    "no-log-name": of_items(f"{{template: t.yml, no_log: true, params_from_vars: {{NAME: {PASSWORD}_}}}}"),
    "no-log-file": of_items("{file: f.yml, no_log: true}", files={"f.yml": config_map(value=f"[{PASSWORD}]")}),
    "no-log-removed": of_items(
        f"{{template: t.yml, no_log: true, template_action: a, params_from_vars: {{VALUE: {PASSWORD}}}}}",
        setting("x", more=", tags: [a]"),
        variables="include_tags: a",
    ),
    "lookup": of_items(
        "{file: f.yml}",
        "{file: f.j2}",
        variables="s: \"{{ lookup('k8s', kind='Secret', namespace='default', resource_name='s') }}\"",
        files={"f.yml": SECRET % f"stringData: {{a: {PASSWORD}}}", "f.j2": config_map(value="{{ s.data.a }}")},
    ),
    "url": of_items(f"{{file: 'https://me:{PASSWORD}@example.invalid/f.yml'}}"),
    "step": inventory(
        entry(setting("'{{ p }}'"), more="pre_steps: [{role: r}]"),
        variables="p: ''",
        files=role("r", f"- set_fact: {{p: {PASSWORD}}}\n  no_log: true\n"),
    ),
}


@pytest.mark.parametrize("files", LEAKS.values(), ids=LEAKS)
def test_secret_appears_in_no_output(gate, monkeypatch, files):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    result = gate.write(files | {"s.yml": SECRET_TEMPLATE}).run(FLAG, "--applier-offline", *ALL_OUTPUTS)
    reports = [(gate.path / name).read_text() for name in ("report.json", "out.sarif", "junit.xml")]
    everything = "\n".join([result.stdout.str(), result.stderr.str(), *reports])
    assert "Traceback" not in everything
    assert "***" in everything or "example.invalid" in everything
    for spelling in (PASSWORD, base64.b64encode(PASSWORD.encode()).decode()):
        assert [line for line in everything.splitlines() if spelling in line] == []


@pytest.mark.parametrize("pin", ["0123", "1.10"])
def test_short_secret_is_masked_in_its_own_finding(gate, pin):
    gate.write(of_items(IN_A_SECRET % "'{{ pin }}'", variables=f"pin: {pin}") | {"s.yml": SECRET_TEMPLATE}).run(FLAG)
    (finding,) = gate.items[0]["findings"]
    assert finding["message"] == "`***` arrives as `***` in `value` of Secret/settings"
    assert not any(text in finding["explanation"] for text in (pin, "83", "1.1"))


def test_keys_and_names_stay(gate):
    gate.write(of_items(IN_A_SECRET % "a", setting("b", "hidden", ", no_log: true")) | {"s.yml": SECRET_TEMPLATE}).run(
        FLAG
    )
    secret, hidden = (item["objects"][0] for item in gate.items)
    assert (secret["metadata"]["name"], secret["stringData"]) == ("settings", {"value": "***"})
    assert (hidden["kind"], hidden["metadata"]["name"], hidden["data"]) == ("ConfigMap", "hidden", {"value": "***"})


def rendered(gate):
    return {str(path.relative_to(gate.path / "out")): path for path in sorted((gate.path / "out").rglob("*.yml"))}


def test_render_writes_real_values_that_go_reads_back(gate):
    gate.write(
        of_items(IN_A_SECRET % PASSWORD, setting("'1e3'"), "{file: t.yml, action: delete}") | {"s.yml": SECRET_TEMPLATE}
    )
    gate.run(FLAG, "--applier-render=out")
    files = rendered(gate)
    assert list(files) == ["inventory/0001-localhost-app-1.yml", "inventory/0002-localhost-app-settings.yml"]
    secret, plain = files.values()
    assert (yaml.safe_load(secret.read_text())["stringData"], secret.stat().st_mode & 0o777) == (
        {"value": PASSWORD},
        0o600,
    )
    assert 'value: "1e3"' in plain.read_text()
    gate.write(of_items(setting("x"))).run(FLAG, "--applier-render=out")
    assert list(rendered(gate)) == ["inventory/0001-localhost-app-settings.yml"]


def test_render_stays_in_its_folder(gate):
    gate.write(of_items("{name: ../../../escaped, file: t.yml}")).run(FLAG, "--applier-render=out")
    assert list(rendered(gate)) == ["inventory/0001-localhost-app-escaped.yml"]
    os.rename(gate.path / "out" / "inventory", gate.path / "elsewhere")
    (gate.path / "elsewhere" / "0001-localhost-app-escaped.yml").write_text("mine")
    (gate.path / "out" / "inventory").symlink_to(gate.path / "elsewhere")
    assert gate.run(FLAG, "--applier-render=out").ret == pytest.ExitCode.TESTS_FAILED
    assert (gate.path / "elsewhere" / "0001-localhost-app-escaped.yml").read_text() == "mine"


def test_replay_needs_neither_network_nor_seeds(gate, applier_http):
    url = applier_http.serve("f.yml", config_map("remote"))
    seed = f"{TEMPLATE}---\n{SECRET % f'stringData: {{a: {PASSWORD}}}'}---\n{config_map('unread')}"
    tasks = role(
        "r",
        "- {k8s_info: {kind: Secret, name: s, namespace: default}, register: r}\n"
        "- assert:\n    that: r.resources[0].data.a\n",
    )
    gate.write(
        of_items(
            f"{{file: '{url}'}}",
            "{template: openshift//settings, pre_steps: [{role: r}]}",
            files=tasks | {"seed.yml": seed},
        )
    )
    gate.run(FLAG, "--applier-seed=seed.yml", "--applier-record=recording").assert_outcomes(passed=2)
    recorded, requests = gate.items, len(applier_http.requests)
    saved = (gate.path / "recording" / "cluster.yml").read_text()
    assert not any(text in saved for text in ("unread", PASSWORD, base64.b64encode(PASSWORD.encode()).decode()))
    gate.run(FLAG, "--applier-replay=recording", "-p", "no:cacheprovider", "--applier-cluster=context:absent")
    assert (gate.items, len(applier_http.requests)) == (recorded, requests)
