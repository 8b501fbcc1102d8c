"""`not-idempotent`: what a second run on the same cluster fails at, changes or adds."""

import textwrap

import pytest

from pytest_applier.checks.ledger import Ledger

PASSWORD = "{{ lookup('password', '/dev/null') }}"
TEMPLATE = """\
apiVersion: template.openshift.io/v1
kind: Template
metadata: {name: shop}
objects:
- apiVersion: v1
  kind: Secret
  metadata: {name: login}
  stringData: {password: "${PASSWORD}"}
parameters:
- name: PASSWORD
  generate: expression
  from: "[a-z]{12}"
"""


def write(kind, field, value, metadata="name: login"):
    body = f'apiVersion: v1, kind: {kind}, metadata: {{{metadata}, namespace: default}}, {field}: {{a: "{value}"}}'
    return f"- k8s:\n    definition: {{{body}}}\n"


@pytest.fixture
def twice(applier):
    def run(tasks, **options):
        site = "- hosts: localhost\n  tasks:\n" + textwrap.indent(tasks, "  ")
        return applier.check("site.yml", files={"site.yml": site}, **{"twice": True, **options})

    return run


def found(run):
    return [(finding.severity, finding.message) for finding in run.findings if finding.code == "not-idempotent"]


def test_a_steady_run_has_no_finding(twice):
    assert twice(write("Secret", "stringData", "fixed") + write("ConfigMap", "data", "fixed")).findings == []


def test_a_secret_that_changes_is_an_error_at_the_expression(twice):
    run = twice(write("Secret", "stringData", PASSWORD))
    assert found(run) == [("error", "a second run changes `data.a` of Secret/login")]
    assert run.findings[0].line == 4


def test_another_change_is_a_warning_that_can_be_accepted(twice):
    tasks = write("ConfigMap", "data", "at {{ now() }}")
    assert found(twice(tasks)) == [("warning", "a second run changes `data.a` of ConfigMap/login")]
    assert twice(tasks, ignore=["not-idempotent"]).findings == []


def test_there_is_no_second_run_unless_it_is_asked_for(twice):
    assert twice(write("Secret", "stringData", PASSWORD), twice=False).findings == []


def test_an_object_that_is_added_is_a_warning(twice):
    ((severity, message),) = found(twice(write("ConfigMap", "data", "x", "generateName: note-")))
    assert (severity, message.startswith("a second run adds ConfigMap")) == ("warning", True)


def test_a_failure_is_an_error(twice):
    ((severity, message),) = found(twice("- command: kubectl create namespace shop\n"))
    assert (severity, message.startswith("a second run fails")) == ("error", True)


def test_a_password_that_is_kept_once_it_exists_is_steady(twice):
    look = "- k8s_info: {kind: Secret, name: login, namespace: default}\n  register: held\n"
    assert (
        twice(look + write("Secret", "stringData", PASSWORD) + "  when: held.resources | length == 0\n").findings == []
    )


def test_an_object_that_is_made_anew_is_steady(twice):
    delete = "- k8s: {kind: ConfigMap, name: login, namespace: default, state: absent}\n"
    assert twice(delete + write("ConfigMap", "data", "x")).findings == []


@pytest.mark.parametrize(
    ("more", "severities"), [("", ["error"]), (", action: create", []), (", params_from_vars: {PASSWORD: fixed}", [])]
)
def test_oc_process_generates_another_password(applier, more, severities):
    item = f'{{name: login, template: "{{{{ inventory_dir }}}}/shop.yml", namespace: default{more}}}'
    files = {
        "inventory/hosts": "[seed-hosts]\nlocalhost\n",
        "inventory/group_vars/all.yml": f"openshift_cluster_content:\n- object: shop\n  content:\n  - {item}\n",
        "inventory/shop.yml": TEMPLATE,
    }
    run = applier.run("inventory", files=files, twice=True)
    assert [(finding.code, finding.severity) for finding in run.findings] == [("not-idempotent", s) for s in severities]


def test_a_job_that_is_made_anew_is_no_change(twice):
    job = "kind: Job, api_version: batch/v1, name: migrate, namespace: default"
    spec = "{spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}"
    run = twice(f"- k8s: {{{job}, state: absent}}\n- k8s: {{{job}, definition: {spec}}}\n")
    assert (found(run), run.object("Job/migrate")["kind"]) == ([], "Job")


def test_a_counterpart_is_the_check_that_now_has_its_id():
    first, second = Ledger("site.yml"), Ledger("site.yml")
    kept, _ = (first.open("task", [name], None) for name in "ab")
    again, adopted, new = (second.open("task", [name], None) for name in "abc")
    first.adopt([adopted])
    assert (first.counterpart(again), first.counterpart(adopted)) == (kept, adopted)
    assert first.counterpart(new) is first.counterpart(new) is first.checks[-1]
