"""Whatever stands in the content or in a manifest, the result is findings that can be reported, never a traceback."""

import json
import os
import random

import pytest
import yaml

from pytest_applier.checks.results import Result
from pytest_applier.report.annotations import workflow_commands
from pytest_applier.report.content import Report
from pytest_applier.report.json_file import json_report
from pytest_applier.report.markdown import markdown_report
from pytest_applier.report.sarif import sarif_report
from pytest_applier.report.summary import summary_lines

from support.inventories import SECRET_TEMPLATE, VARIABLES, deployment, inventory, role

ROUNDS = int(os.environ.get("APPLIER_FUZZ_ROUNDS", "4"))
ODD = yaml.safe_load(
    r"""
    [null, "", " ", 0, -1, 1.5, .nan, true, [], {}, [null], [[]], [{}], {1: 2}, {null: null}, [a, {b: c}], 2020-01-01,
     "a b", "a\nb", "\0", "é", "'", "-x", "a/b", "a::b[", "{{ nope }}", "{{ omit }}", "{{ lookup('pipe', 'x') }}",
     "x{{ lookup('pipe', 'x') }}", "{{ [1] }}", "{{", "${VALUE}", "${{VALUE}}", delete, patch, replace, Secret,
     Template, List, Namespace, f.yml, t.yml, f.j2, p, ".", "openshift//a", !!binary aGk=, !!set {a}]
    """
)
CONTENT = yaml.safe_load(
    """
    - object: app
      no_log: false
      pre_steps: [{role: r, vars: {a: b}}]
      content:
      - {name: a, template: t.yml, params: p, params_from_vars: {VALUE: x}, namespace: n, tags: [t], flags: ""}
      - {name: b, file: f.yml, action: apply, no_log: true, post_steps: [{role: r}], ignore_unknown_parameters: true}
      - {name: c, file: f.j2, jinja_vars: {v: w}}
      - {name: d, file: f.yml, action: patch, params: patch.yml, helm: {}, kustomize: ""}
    """
)
TOOLCHAINS = ["", "ansible=2.21", "role=v2.0.8", "native=true,platform=openshift-4"]


def mutated(value, chance):
    """With one member, anywhere in it, replaced or removed."""
    if not isinstance(value, dict | list) or not value or chance.random() < 0.08:
        return chance.choice(ODD)
    copy = value.copy()
    key = chance.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    if chance.random() < 0.05:
        del copy[key]
    else:
        copy[key] = mutated(copy[key], chance)
    return copy


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
@pytest.mark.parametrize("target", [VARIABLES, "t.yml", "f.yml", "f.j2", "patch.yml"])
def test_no_traceback(applier, target, toolchain):
    documents = {
        VARIABLES: {"openshift_cluster_content": CONTENT, "include_tags": "", "provision": True, "client": "oc"},
        "t.yml": yaml.safe_load(SECRET_TEMPLATE),
        "f.yml": yaml.safe_load(deployment()),
        "f.j2": {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "n", "labels": {"a": "{{ v }}"}}},
        "patch.yml": {"spec": {"replicas": 2}, "metadata": {"labels": {"a": "b"}}},
    }
    chance = random.Random(f"{target} {toolchain}")
    for _ in range(ROUNDS):
        changed = {**documents, target: mutated(mutated(documents[target], chance), chance)}
        files = {name: yaml.dump(document, Dumper=yaml.CSafeDumper) for name, document in changed.items()}
        run = applier.run(
            "inventory",
            files=inventory(files={**files, "p": "A=1", **role("r", "- set_fact: {z: 1}")}),
            toolchain=toolchain,
        )
        assert all(finding.file or item.id == "inventory" for item in run.items for finding in item.findings), files[
            target
        ]
        report = Report([Result(item) for item in run.items], ".")
        json.dumps(
            [
                *(json.loads(write(report)) for write in (json_report, sarif_report)),
                markdown_report(report),
                list(workflow_commands(report)),
                list(summary_lines(report, verbose=False)),
            ],
            allow_nan=False,
        )
