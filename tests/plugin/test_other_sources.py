"""Whole runs on a context, with a recording and its replay, and with Helm and Kustomize."""

import contextlib
import json
import os

import pytest
import yaml

from pytest_applier.cluster.backend import Refusal
from pytest_applier.cluster.fake.backend import FakeBackend
from pytest_applier.cluster.handle import Cluster
from pytest_applier.cluster.http.front import Front
from pytest_applier.cluster.http.server import Server

from support.charts import CHART, CONFIG_MAP
from support.inventories import TEMPLATE, entry, inventory, of_items, role, setting
from support.oracles import program

DISCOVER = """\
- k8s_info: {kind: ConfigMap, name: facts, namespace: team}
  register: found
- set_fact: {zone: "{{ found.resources[0].data.zone }}"}
"""
READS_THE_CLUSTER = inventory(
    entry(
        "{name: a, template: openshift//settings, namespace: team, params_from_vars: {VALUE: '{{ zone }}'}}",
        more="pre_steps: [{role: discover}]",
    ),
    variables="zone: placeholder",
    files=role("discover", DISCOVER),
)
ON_CONTEXT = "--applier-inventory", "--applier-cluster=context:mine"


class UsersCluster:
    """A server of the test's own, behind the context `mine`."""

    def __init__(self):
        backend = FakeBackend()
        facts = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "facts"}, "data": {"zone": "east"}}
        self.cluster = Cluster(backend, None, "team")
        self.cluster.seed([facts, yaml.safe_load(TEMPLATE)])
        self.front = Front(backend)
        self.writes = []
        self.forbidden = ()

    def __call__(self, request):
        if request.target.partition("?")[0] in self.forbidden:
            raise Refusal(403, "Forbidden", "this user may not read it")
        if request.method != "GET":
            self.writes.append((request.method, "dryRun=All" in request.target))
        return self.front(request)

    def config_maps(self):
        backend = self.cluster.backend
        return [one["metadata"]["name"] for one in backend.select(backend.resource("v1", "ConfigMap"), "team")]


@pytest.fixture
def users(gate, tmp_path, monkeypatch):
    cluster = UsersCluster()
    with contextlib.closing(Server(cluster)) as server:
        content = {
            "clusters": [{"name": "c", "cluster": {"server": server.url}}],
            "users": [{"name": "u", "user": {}}],
            "contexts": [{"name": "mine", "context": {"cluster": "c", "user": "u"}}],
        }
        (tmp_path / "kubeconfig").write_text(json.dumps(content))
        monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
        yield cluster


@pytest.mark.parametrize(
    ("flags", "writes"), [((), [("POST", True)]), (["--applier-allow-writes"], [("POST", False), ("DELETE", False)])]
)
@pytest.mark.slow
def test_a_run_on_a_context_is_recorded_and_replayed(gate, users, monkeypatch, flags, writes):
    gate.write(READS_THE_CLUSTER).run(*ON_CONTEXT, "--applier-record=saved", *flags).assert_outcomes(passed=1)
    recorded = gate.items
    assert recorded[0]["objects"][0]["data"] == {"value": "east"}
    assert (users.writes, users.config_maps()) == (writes, ["facts"])
    monkeypatch.setenv("KUBECONFIG", os.devnull)
    gate.run("--applier-inventory").assert_outcomes(skipped=1)
    gate.run("--applier-inventory", "--applier-replay=saved").assert_outcomes(passed=1)
    assert gate.items == recorded


def test_on_a_context_what_is_absent_fails_and_what_is_unreadable_does_not(gate, users):
    users.forbidden = ["/api/v1/namespaces/team"]
    items = (
        setting("x", more=", namespace: team"),
        setting("x", "elsewhere", ", namespace: absent"),
        "{template: openshift//absent, namespace: team}",
    )
    gate.write(of_items(*items)).run(*ON_CONTEXT)
    assert [[one["code"] for one in item["findings"]] for item in gate.items] == [[], ["rejected"], ["bad-source"]]


RENDERED = {**CHART, "base/kustomization.yaml": "resources: [map.yml]\nnamePrefix: dev-\n", "base/map.yml": CONFIG_MAP}
KUSTOMIZE = "{name: k, kustomize: base, namespace: team}"


def helm(level):
    return f"{{name: h, namespace: team, helm: {{name: web, chart: ./chart, set_param: [level={level}]}}}}"


@pytest.fixture
def programs(tmp_path, monkeypatch):
    for name in ("helm", "kustomize"):
        os.symlink(program(name), tmp_path / name)
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.oracle
def test_charts_and_kustomizations_are_checked_like_the_rest(gate, programs):
    gate.write(of_items(helm("debug"), KUSTOMIZE, files=RENDERED)).run("--applier-inventory").assert_outcomes(passed=2)
    sent = [(one["metadata"]["name"], one["data"]["level"]) for item in gate.items for one in item["objects"]]
    assert sent == [("web", "debug"), ("dev-settings", "info")]


@pytest.mark.oracle
def test_a_charts_line_is_told_to_quote(gate, programs):
    gate.write(of_items(helm(3), files=RENDERED)).run("--applier-inventory").stdout.fnmatch_lines("*help: *`| quote`")
    (finding,) = gate.items[0]["findings"]
    assert (finding["code"], finding["file"], finding["line"]) == ("type-mismatch", "chart/templates/settings.yaml", 8)
    gate.write({finding["file"]: CHART[finding["file"]].replace(".Values.level", ".Values.level | quote")})
    gate.run("--applier-inventory").assert_outcomes(passed=1)


def test_without_the_programs_they_are_not_verified(gate, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    gate.write(of_items(helm("debug"), KUSTOMIZE, files=RENDERED)).run("--applier-inventory").assert_outcomes(skipped=2)
