"""kind, through a stand-in executable; and the real one where APPLIER_REAL_KIND is set, as in its CI job."""

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_applier.cluster.provider import ClusterProvider
from pytest_applier.values.findings import ApplierError

from support.clusters import Http, config_map, deployment, eventually, manifest, names, route, run_client, write_script
from support.oracles import CHECKOUT, TOOLS, program


@pytest.fixture
def state(tmp_path, monkeypatch):
    """Puts the stand-in first on PATH, and gives the user a kubeconfig that cannot be read without failing."""
    folder = tmp_path / "state"
    folder.mkdir()
    command = shlex.join([sys.executable, str(Path(__file__).with_name("stand_in_kind.py"))])
    write_script(tmp_path / "bin" / "kind", f'exec {command} "$@"')
    (tmp_path / "users").write_text("{ not a kubeconfig")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("STAND_IN_KIND_STATE", str(folder))
    monkeypatch.setenv("KUBEBUILDER_ASSETS", str(TOOLS))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "users"))
    monkeypatch.setenv("K8S_AUTH_KUBECONFIG", str(tmp_path / "users"))
    yield folder
    shutil.rmtree(folder)  # which stops any cluster that is left


def calls(state):
    return [json.loads(line) for line in (state / "calls").read_text().splitlines()]


def clusters(state):
    return [each.name for each in state.iterdir() if each.is_dir()]


def listed(cluster, api_version, kind, namespace):
    return names(cluster.backend.select(cluster.backend.resource(api_version, kind), namespace))


def use_and_find_clean(provider):
    cluster = provider.fresh()
    cluster.apply(manifest("project.openshift.io/v1", "ProjectRequest", "shop"))
    run_client("kubectl", cluster, "apply", "-n", "shop", "-f", "-", stdin=route())
    assert cluster.get("route", "web", "shop")["spec"]["host"] == "web.example.com"
    cluster.apply(deployment(replicas=2))
    eventually(lambda: len(listed(cluster, "v1", "Pod", "default")) == 2, seconds=90)
    # The cluster makes this one again whenever it is removed, and may make it only after we first look.
    eventually(lambda: listed(cluster, "v1", "ServiceAccount", "openshift") == ["default"])
    assert Http(cluster.url).ok("GET", "/version")
    assert Http(cluster.url.rpartition("/")[0]).refused("GET", "/version") == (404, "NotFound")
    cluster = provider.fresh()
    assert "shop" not in listed(cluster, "v1", "Namespace", None)
    assert (
        listed(cluster, "v1", "ServiceAccount", "shop") == listed(cluster, "route.openshift.io/v1", "Route", None) == []
    )
    assert listed(cluster, "apps/v1", "ReplicaSet", "default") == listed(cluster, "v1", "Pod", "default") == []


@pytest.mark.oracle
def test_a_cluster_is_created_used_and_deleted(state):
    program("kube-controller-manager")
    (state / "somebody-elses").mkdir()
    lines = []
    with contextlib.closing(ClusterProvider("kind", progress=lines.append)) as provider:
        use_and_find_clean(provider)
    create, delete = calls(state)
    assert (create["verb"], delete["verb"], delete["name"]) == ("create", "delete", create["name"])
    assert lines == [f"creating the kind cluster {create['name']}"]
    assert clusters(state) == ["somebody-elses"]
    assert create["environment"] == delete["environment"] == {"KUBECONFIG": create["kubeconfig"]}
    assert delete["kubeconfig"] == create["kubeconfig"] != os.environ["KUBECONFIG"]
    assert not os.path.exists(create["kubeconfig"])


@pytest.mark.oracle
def test_a_kept_cluster_is_reused_and_never_deleted(state):
    program("kube-controller-manager")
    lines = []
    with contextlib.closing(ClusterProvider("kind", progress=lines.append, keep=True)) as provider:
        provider.fresh().apply(config_map("left"))
    [name] = clusters(state)
    assert lines[0].endswith(f"--applier-cluster=kind:{name}")
    with contextlib.closing(ClusterProvider(f"kind:{name}")) as provider:
        assert listed(provider.fresh(), "v1", "ConfigMap", "default") == []
    assert [call["verb"] for call in calls(state)] == ["create", "get", "export"]
    assert clusters(state) == [name]


def test_reusing_a_cluster_that_is_not_there(state):
    with pytest.raises(ApplierError, match="there is no kind cluster named `absent`"):
        ClusterProvider("kind:absent").fresh()
    assert [call["verb"] for call in calls(state)] == ["get"]


def test_a_failed_creation_shows_why_and_is_cleaned_up(state, tmp_path):
    write_script(tmp_path / "bin" / "kind", f'echo "$1 $4" >> "{state}/log"; echo "ERROR: no engine" >&2; exit 1')
    for _ in range(2):
        with pytest.raises(ApplierError, match=r"`kind create cluster` stopped with status 1\n.*ERROR: no engine"):
            ClusterProvider("kind").fresh()
    verbs, named = zip(*map(str.split, (state / "log").read_text().splitlines()), strict=True)
    assert verbs == ("create", "delete") * 2
    assert named[0] == named[1] != named[2] == named[3]


def test_a_missing_kind_says_how_to_install_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ApplierError, match=r"`kind` is not installed\n *help: install it"):
        ClusterProvider("kind").fresh()


@pytest.mark.oracle
def test_the_workflow_is_valid():
    workflow = CHECKOUT / ".github" / "workflows" / "kind.yml"
    checked = subprocess.run([program("actionlint"), workflow], capture_output=True, text=True)
    assert (checked.returncode, checked.stdout) == (0, "")


@pytest.mark.skipif(not os.environ.get("APPLIER_REAL_KIND"), reason="needs a container engine: set APPLIER_REAL_KIND")
def test_the_real_kind():
    def existing():
        return subprocess.run(["kind", "get", "clusters"], capture_output=True, text=True, check=True).stdout

    before = existing()
    with contextlib.closing(ClusterProvider("kind")) as provider:
        use_and_find_clean(provider)
        assert existing() != before
    assert existing() == before
