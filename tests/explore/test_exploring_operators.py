"""Exploring an operator."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

OPERATOR = Path(__file__).parents[2] / "fixtures" / "operator"
CHECK = "--applier-check=watches.yaml"
SECRET = """\
- kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: Secret
      metadata: {name: login, namespace: default}
      stringData: {password: "{{ lookup('password', '/dev/null') }}"}
  when: size == 7
"""
PLAIN = "- kubernetes.core.k8s: {definition: {apiVersion: v1, kind: Namespace, metadata: {name: a}}}\n"


@pytest.fixture
def operator(gate):
    shutil.copytree(OPERATOR, gate.path, dirs_exist_ok=True)
    return gate


def faults(gate):
    return [one for item in gate.items for one in item["findings"] if one["severity"] != "unverified"]


def test_the_fault_behind_an_option_is_found_and_repeated(operator):
    operator.run(CHECK).assert_outcomes(passed=1)
    result = operator.run(CHECK, "--applier-explore")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*2 of 2 template branches (100%) ran", "verified 1 of 1 *"])
    (finding,) = faults(operator)
    assert list(finding["inputs"]["spec"]) == ["nodeSelector"]
    operator.run(*shlex.split(finding["command"])[1:]).assert_outcomes(failed=1)
    assert [one["message"] for one in faults(operator)] == [finding["message"]]


def test_an_explored_input_gets_a_second_run(operator):
    operator.write({"roles/cache/tasks/main.yml": SECRET}).run(CHECK, "--applier-explore")
    assert [(one["code"], one["inputs"]) for one in faults(operator)] == [("not-idempotent", {"spec": {"size": 7}})]


def test_a_resource_that_the_definition_refuses_is_no_finding(operator):
    definition = operator.path / "config/crd/caches.yaml"
    rule = "              x-kubernetes-validations: [{rule: self.size < 5}]\n"
    definition.write_text(definition.read_text() + rule)
    operator.write({"roles/cache/tasks/main.yml": SECRET}).run(CHECK, "--applier-explore")
    assert faults(operator) == []


@pytest.mark.slow
def test_every_process_gives_the_same_report(operator, monkeypatch):
    reports = []
    for seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        operator.run(CHECK, "--applier-explore", process=True)
        reports.append(json.loads((operator.path / "report.json").read_text()))
    assert reports[0] == reports[1]


def test_a_fix_is_made_for_what_only_exploring_finds(operator):
    task = SECRET.replace("""{password: "{{ lookup('password', '/dev/null') }}"}""", "{port: 80}")
    operator.write({"roles/cache/tasks/main.yml": task})
    operator.run(CHECK, "--applier-explore").stdout.fnmatch_lines(["*type-mismatch*"])
    result = operator.run(CHECK, "--applier-explore", "--applier-fix")
    result.stdout.fnmatch_lines(["fixed 1 finding in 1 file:"])
    assert (result.ret, faults(operator)) == (0, [])
    assert '{port: "80"}' in (operator.path / "roles/cache/tasks/main.yml").read_text()


def test_a_sample_is_not_blamed_for_what_the_definition_refuses_in_an_invented_spec(operator):
    """The sample has a fault of its own too, which is reported once and with no input."""
    definition = operator.path / "config/crd/caches.yaml"
    rules = "              x-kubernetes-validations: [{rule: self.size < 5}]\n              required: [tier]\n"
    text = definition.read_text().replace(
        "                size:", "                tier: {type: string}\n                size:"
    )
    definition.write_text(text + rules)
    operator.write({"roles/cache/tasks/main.yml": SECRET}).run(CHECK, "--applier-explore")
    assert [(one["message"].rpartition("spec.")[2], one.get("inputs")) for one in faults(operator)] == [
        ("tier: Required value", None)
    ]


def test_a_skipped_fact_that_the_resource_outranks_excuses_nothing(operator):
    tasks = """\
- kubernetes.core.k8s_info: {kind: ConfigMap, name: base, namespace: "{{ ansible_operator_meta.namespace }}"}
  register: base
- set_fact: {size: 2}
  when: base.resources
- set_fact: {tier: small}
  when: size != 7
- debug: {msg: "{{ tier }}"}
"""
    operator.write({"roles/cache/tasks/main.yml": tasks + SECRET.replace("== 7", "== 0")})
    operator.run(CHECK, "--applier-explore")
    assert ("undefined-variable", {"spec": {"size": 7}}) in [(one["code"], one["inputs"]) for one in faults(operator)]


def test_a_field_with_a_default_in_the_role_is_left_out_of_the_resource(operator):
    sample = operator.path / "config/samples/small.yaml"
    sample.write_text(sample.read_text().partition("spec:")[0] + "spec: {nodeSelector: {a: b}}\n")
    tasks = SECRET.replace("size == 7", "_example_com_cache.spec.nodeSelector is not defined")
    operator.write({"roles/cache/tasks/main.yml": tasks, "roles/cache/defaults/main.yml": "node_selector: {}"})
    operator.run(CHECK, "--applier-explore")
    assert [one["inputs"] for one in faults(operator)] == [{"spec": {"nodeSelector": None}}]


def test_with_no_sample_and_a_free_spec_an_undefined_name_stays_an_input(operator):
    (operator.path / "config/samples/small.yaml").unlink()
    definition = operator.path / "config/crd/caches.yaml"
    definition.write_text(definition.read_text() + "              x-kubernetes-preserve-unknown-fields: true\n")
    operator.write({"roles/cache/tasks/main.yml": "- set_fact: {a: '{{ flavour }}'}\n  when: size == 7\n" + PLAIN})
    operator.run(CHECK, "--applier-explore").stdout.fnmatch_lines(["explored * in [1-9] run*"])
    assert faults(operator) == []


def test_a_patch_under_an_unknown_name_leaves_no_stub_for_the_second_run(operator):
    tasks = """\
- kubernetes.core.k8s_info: {kind: ConfigMap, namespace: "{{ ansible_operator_meta.namespace }}"}
  register: all
- set_fact: {first: "{{ all.resources[0] }}"}
- debug: {msg: "{{ first.data.a }}"}
- kubernetes.core.k8s:
    definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ first.metadata.name }}", namespace: default}}
  when: size == 7
"""
    operator.write({"roles/cache/tasks/main.yml": tasks}).run(CHECK, "--applier-explore")
    assert faults(operator) == []
