"""The real `ansible-playbook`, with `kubernetes.core`."""

import json
import os

import pytest

from pytest_applier.api.ansible_playbook import run_playbook
from pytest_applier.values.findings import ApplierError

from support.clusters import config_map, is_running, manifest, write_script
from support.oracles import ansible

PLAY = "- hosts: localhost\n  gather_facts: false\n  tasks:\n"
KUBERNETES = """\
  - kubernetes.core.k8s_info: {api_version: config.openshift.io/v1, kind: Infrastructure, name: cluster}
    register: found
  - kubernetes.core.k8s:
      definition:
      - {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
      - apiVersion: route.openshift.io/v1
        kind: Route
        metadata: {name: web, namespace: shop}
        spec: {host: "{{ found.resources[0].status.infrastructureName }}.{{ domain }}", to: {kind: Service, name: web}}
  - kubernetes.core.k8s:
      definition: {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
  - kubernetes.core.k8s: {state: absent, kind: Secret, name: old, namespace: default}
"""
FAILING = """\
  - fail: {msg: ignored}
    ignore_errors: true
  - block: [fail: {msg: rescued}]
    rescue: [debug: {}]
  - name: count [twice]
    fail: {msg: "too many: {{ item }}"}
    when: item > 1
    loop: [1, 2]
"""


@pytest.fixture
def play(tmp_path, monkeypatch):
    def write(text, release="2.18"):
        monkeypatch.setenv("PATH", str(ansible(release)), prepend=os.pathsep)
        (tmp_path / "my site.yml").write_text(text)
        return tmp_path / "my site.yml"

    return write


def failure(*arguments, **keywords):
    with pytest.raises(ApplierError) as raised:
        run_playbook(*arguments, **keywords)
    return raised.value.finding


@pytest.mark.oracle
def test_the_k8s_modules_work(cluster, play):
    cluster.seed(manifest("config.openshift.io/v1", "Infrastructure", "cluster", status={"infrastructureName": "east"}))
    cluster.seed(manifest("v1", "Secret", "old"))
    result = run_playbook(play(PLAY + KUBERNETES), cluster, {"domain": "example.com"})
    assert cluster.get("Route", "web", "shop")["spec"]["host"] == "east.example.com"
    assert (result.ok, result.changed) == (4, 2)
    with pytest.raises(ApplierError, match="not found"):
        cluster.get("Secret", "old")


@pytest.mark.oracle
def test_a_refusal_shows_the_task(fake, play):
    definition = json.dumps(config_map("a", "default", k=1))
    task = f"  - name: settings\n    kubernetes.core.k8s:\n      definition: {definition}\n"
    finding = failure(play(PLAY + task), fake)
    assert finding.message.startswith("the task `settings` failed on localhost: ")
    assert "cannot unmarshal number" in finding.message


@pytest.mark.oracle
@pytest.mark.parametrize("release", ["2.9", "2.18", "2.21"])
def test_the_failure_that_counts_is_located(fake, play, release):
    path = play(PLAY + FAILING, release)
    finding = failure(path, fake)
    assert (finding.message, finding.file, finding.line) == (
        "the task `count [twice]` failed on localhost: too many: 2",
        str(path),
        8,
    )


@pytest.mark.oracle
@pytest.mark.parametrize("release", ["2.18", "2.21"])
def test_a_playbook_that_does_not_load_is_located(fake, play, release):
    finding = failure(play(PLAY + "  - no_such_module: {}\n", release), fake)
    assert (finding.code, finding.line) == ("bad-item", 4)
    assert "no_such_module" in finding.message


@pytest.mark.oracle
def test_a_playbook_that_runs_nothing_does_not_pass(fake, play):
    assert "no play matched a host" in failure(play(PLAY.replace("localhost", "web") + "  - debug:\n"), fake).message


@pytest.fixture
def pretend(tmp_path, monkeypatch):
    def write(script):
        write_script(tmp_path / "bin" / "ansible-playbook", script)
        monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
        (tmp_path / "site.yml").touch()
        return tmp_path / "site.yml"

    return write


def test_no_way_to_another_cluster_is_inherited(fake, pretend, monkeypatch):
    for name in (
        "KUBECONFIG",
        "K8S_AUTH_KUBECONFIG",
        "K8S_AUTH_HOST",
        "K8S_AUTH_CONTEXT",
        "KUBERNETES_SERVICE_HOST",
        "HELM_KUBECONTEXT",
    ):
        monkeypatch.setenv(name, "the-users")
    output = run_playbook(pretend("env"), fake).output
    assert "the-users" not in output
    assert {f"KUBECONFIG={fake.kubeconfig}", f"K8S_AUTH_KUBECONFIG={fake.kubeconfig}"} <= set(output.splitlines())


def test_variables_keep_their_types_and_stay_off_the_command_line(fake, pretend, tmp_path):
    output = run_playbook(pretend('cat "${4#@}"'), fake, {"n": 1, "where": tmp_path}).output
    assert json.loads(output) == {"n": 1, "where": str(tmp_path)}
    assert "cannot be written as JSON" in failure(pretend(""), fake, {"a": object()}).message


def test_a_timeout_names_the_task_and_ends_what_was_started(fake, pretend, tmp_path):
    script = f'echo "TASK [wait] ***"; sleep 600 & echo $! > "{tmp_path}/pid"; trap "wait; exit" TERM; wait'
    assert failure(pretend(script), fake, timeout=0.5).message.endswith("was at the task `wait`")
    assert not is_running(int((tmp_path / "pid").read_text()))


def test_what_is_missing_is_named(fake, tmp_path, monkeypatch):
    (tmp_path / "site.yml").touch()
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "`site.yml` is beside it" in failure(tmp_path / "sight.yml", fake).message
    assert failure(tmp_path / "site.yml", fake).help.startswith("install it with `pip install ansible")
