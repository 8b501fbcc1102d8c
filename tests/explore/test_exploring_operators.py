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
