"""`context:NAME`, where the user's cluster is a server that these tests start."""

import contextlib
import json
import os
import sys
from pathlib import Path

import pytest
import yaml

from pytest_applier.cluster.backend import Refusal
from pytest_applier.cluster.client import Client
from pytest_applier.cluster.fake.backend import FakeBackend
from pytest_applier.cluster.handle import Cluster
from pytest_applier.cluster.http.front import Front
from pytest_applier.cluster.http.messages import reply
from pytest_applier.cluster.http.server import Server
from pytest_applier.cluster.provider import ClusterProvider
from pytest_applier.cluster.real.apiserver import LocalServer
from pytest_applier.cluster.real.backend import RealBackend
from pytest_applier.cluster.real.connection import Connection
from pytest_applier.cluster.real.disposable import DisposableBackend
from pytest_applier.cluster.workspace import Workspace
from pytest_applier.cluster.writer import Command
from pytest_applier.toolchain import parse_toolchain
from pytest_applier.values.findings import ApplierError
from pytest_applier.values.traced import Traced

from support.clusters import (
    MERGE,
    Http,
    config_map,
    deployment,
    direct_kubeconfig,
    manifest,
    names,
    namespace,
    route,
    run_client,
    template,
    widget,
    widget_definition,
)
from support.oracles import TOOLS, program

TEAM_MAPS = "/api/v1/namespaces/team/configmaps"


@pytest.fixture(scope="module")
def _users_server(tmp_path_factory):
    program("kube-apiserver")
    path = tmp_path_factory.mktemp("home") / "kubeconfig"
    with Workspace() as workspace, pytest.MonkeyPatch.context() as patch:
        patch.setenv("KUBEBUILDER_ASSETS", str(TOOLS))
        server = LocalServer(workspace)
        endpoint = server.start()
        direct_kubeconfig(path, endpoint.url, server.certificate, server.token, "mine", "team")
        with contextlib.closing(Connection(endpoint)) as connection:
            yield DisposableBackend(RealBackend(connection), has_controllers=True), path


@pytest.fixture
def users(_users_server, monkeypatch):
    """The user's cluster, reached behind the provider's back."""
    backend, path = _users_server
    monkeypatch.setenv("KUBECONFIG", str(path))
    backend.clean()
    cluster = Cluster(backend, None, "team")
    cluster.seed([config_map("theirs", k="1"), template("stored")])
    return cluster


@pytest.fixture
def context(users):
    """Read-only, and checked for it afterwards."""

    def versions():
        kinds = [
            ("v1", "ConfigMap"),
            ("v1", "Namespace"),
            ("v1", "Pod"),
            ("v1", "ServiceAccount"),
            ("apps/v1", "Deployment"),
        ]
        kinds += [("apiextensions.k8s.io/v1", "CustomResourceDefinition"), ("template.openshift.io/v1", "Template")]
        return [users.backend.select(users.backend.resource(*kind), None) for kind in kinds]

    before = versions()
    with contextlib.closing(ClusterProvider("context:mine")) as provider:
        yield provider
    assert versions() == before


def maps(cluster, where):
    return names(cluster.backend.select(cluster.backend.resource("v1", "ConfigMap"), where))


@pytest.mark.oracle
def test_it_reads_the_real_cluster(context):
    cluster = context.fresh()
    assert (cluster.backend.authoritative, cluster.default_namespace) == (True, "team")
    assert cluster.get("cm", "theirs")["data"] == {"k": "1"}
    assert cluster.get("Template", "stored", "openshift")["objects"]
    with pytest.raises(ApplierError, match="the cluster has no kind `Widget`"):
        cluster.apply(widget())


@pytest.mark.oracle
def test_dry_runs_build_on_each_other_and_are_forgotten(context):
    cluster = context.fresh()
    cluster.apply(config_map("theirs", k="2"))
    cluster.apply(config_map("new", k="1"))
    cluster.apply(config_map("new", k="2"))
    assert [cluster.get("cm", name)["data"] for name in ("theirs", "new")] == [{"k": "2"}] * 2
    cluster.apply(namespace("shop"))
    cluster.apply(config_map("inside", "shop"))
    cluster.apply(widget_definition())
    cluster.apply(widget(size=1))
    cluster.apply(template("mine", "shop"))
    cluster.apply(manifest("scheduling.k8s.io/v1", "PriorityClass", "high", value=5))
    cluster.apply(
        manifest("v1", "Pod", "p", spec={**deployment()["spec"]["template"]["spec"], "priorityClassName": "high"})
    )
    assert (maps(cluster, "team"), maps(cluster, "shop")) == (["new", "theirs"], ["inside"])
    assert cluster.get("Template", "mine", "shop")["parameters"]
    assert cluster.get("wd", "w")["spec"] == {"size": 1}
    cluster = context.fresh()
    assert (maps(cluster, "team"), maps(cluster, "shop")) == (["theirs"], [])
    assert cluster.backend.resource("example.com/v1", "Widget") is None


@pytest.mark.oracle
def test_what_is_wrong_is_still_refused(context):
    cluster = context.fresh()
    cluster.apply(namespace("shop"))
    cluster.apply(widget_definition())
    pod = manifest("v1", "Pod", "p", spec={**deployment()["spec"]["template"]["spec"], "priorityClassName": "absent"})
    for body, words in [
        (config_map("a", "absent"), 'namespaces "absent" not found'),
        (config_map("a", "shop", k=1), "needs text"),
        (widget(size="1"), "needs an integer"),
        (pod, "no PriorityClass"),
    ]:
        with pytest.raises(ApplierError, match=words):
            cluster.apply(body)


@pytest.mark.oracle
def test_deletions_are_remembered(context):
    cluster = context.fresh()
    backend = cluster.backend
    config_maps, namespaces = backend.resource("v1", "ConfigMap"), backend.resource("v1", "Namespace")
    backend.delete(config_maps, "theirs", "team")
    assert maps(cluster, "team") == []
    assert backend.create(config_maps, config_map("theirs"), "team").created
    backend.delete(namespaces, "team", "")
    assert maps(cluster, "team") == []
    with pytest.raises(Refusal, match='namespaces "team" not found'):
        backend.create(config_maps, config_map("a"), "team")


@pytest.mark.oracle
def test_seeds_stay_in_the_overlay(context):
    cluster = context.fresh()
    infrastructure = manifest(
        "config.openshift.io/v1", "Infrastructure", "cluster", status={"infrastructureName": "east"}
    )
    cluster.seed([infrastructure, template(), config_map("a", "elsewhere"), widget(size=1)])
    assert cluster.get("Infrastructure", "cluster")["status"]["infrastructureName"] == "east"
    assert names(
        cluster.backend.select(cluster.backend.resource("template.openshift.io/v1", "Template"), "openshift")
    ) == ["settings", "stored"]
    cluster.apply(config_map("b", "elsewhere"))
    assert maps(cluster, "elsewhere") == ["a", "b"]
    assert cluster.get("Widget", "w")["spec"] == {"size": 1}


@pytest.mark.oracle
def test_clients_can_read_and_cannot_write(context):
    cluster = context.fresh()
    assert run_client("kubectl", cluster, "get", "cm", "-o", "name").stdout == "configmap/theirs\n"
    assert "--applier-allow-writes" in run_client("kubectl", cluster, "delete", "cm", "theirs", check=False).stderr
    http = Http(cluster.url)
    for method, path, body in [
        ("POST", TEAM_MAPS, config_map("a")),
        ("PUT", f"{TEAM_MAPS}/theirs", config_map("theirs")),
        ("DELETE", f"{TEAM_MAPS}/theirs?dryRun=All", {}),
        ("GET", "/api/v1/namespaces/team/pods/p/exec", None),
    ]:
        assert http.refused(method, path, body) == (403, "Forbidden")
    assert http.refused("PATCH", f"{TEAM_MAPS}/theirs", {"data": None}, MERGE) == (403, "Forbidden")
    assert Http(cluster.url.rpartition("/")[0]).refused("GET", TEAM_MAPS) == (404, "NotFound")


@pytest.mark.oracle
def test_with_writes_allowed_only_what_we_created_is_removed(users):
    with contextlib.closing(ClusterProvider("context:mine", allow_writes=True)) as provider:
        cluster = provider.fresh()
        cluster.seed(config_map("seeded"))
        for name in ("applied", "replaced", "theirs"):
            cluster.apply(config_map(name, k="2"))
        run_client("kubectl", cluster, "create", "configmap", "by-client")
        assert maps(users, "team") == ["applied", "by-client", "replaced", "theirs"]
        users.backend.delete(users.backend.resource("v1", "ConfigMap"), "replaced", "team")
        users.seed([config_map("replaced"), config_map("meanwhile")])
        provider.fresh().apply(config_map("last"))
        assert maps(users, "team") == ["last", "meanwhile", "replaced", "theirs"]
    assert maps(users, "team") == ["meanwhile", "replaced", "theirs"]
    assert users.get("cm", "theirs")["data"] == {"k": "2"}


@pytest.fixture
def pretend(tmp_path, monkeypatch):
    """Makes the context `mine` lead to a fake, as a given user. Returns the requests that reach it."""
    with contextlib.ExitStack() as closing:

        def start(user=None, version="v1.34.3", down=lambda request: False):
            front, seen = Front(FakeBackend()), []

            def answer(request):
                seen.append(request)
                if request.headers.get("authorization") == "Bearer expired":
                    raise Refusal(401, "Unauthorized", "Unauthorized")
                if down(request):
                    raise Refusal(503, "ServiceUnavailable", "the server is currently unable to handle the request")
                response = reply({"gitVersion": version}) if request.target == "/version" else front(request)
                return response._replace(body=response.body.replace(b"ProcessedTemplate", b"Template"))  # as OpenShift

            url = closing.enter_context(contextlib.closing(Server(answer))).url
            content = {
                "clusters": [{"name": "c", "cluster": {"server": url}}],
                "users": [{"name": "u", "user": user or {}}],
                "contexts": [{"name": "mine", "context": {"cluster": "c", "user": "u"}}],
            }
            (tmp_path / "kubeconfig").write_text(json.dumps(content))
            monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
            return closing.enter_context(contextlib.closing(ClusterProvider("context:mine"))), seen

        yield start


def writes(seen):
    return [request.target for request in seen if request.method != "GET"]


def test_a_project_request_is_never_sent_as_a_dry_run(pretend):
    provider, seen = pretend()
    cluster = provider.fresh()
    cluster.apply(manifest("project.openshift.io/v1", "ProjectRequest", "shop"))
    cluster.apply(config_map("a", "shop"))
    assert (cluster.get("Project", "shop")["kind"], writes(seen)) == ("Project", [])
    cluster.apply(config_map("a"))
    assert ["dryRun=All" in target for target in writes(seen)] == [True]
    with pytest.raises(ApplierError, match="already exists"):
        cluster.apply(manifest("project.openshift.io/v1", "ProjectRequest", "default"))


def test_templates_are_not_mistaken_for_processed_templates(pretend):
    provider, seen = pretend()
    cluster = provider.fresh()
    cluster.apply(template())
    assert [target.partition("?")[0].rpartition("/")[2] for target in writes(seen)] == ["templates"]
    assert [each.plural for each in cluster.backend.resources() if each.kind == "Template"] == ["templates"]


def test_a_server_from_before_dry_runs_is_sent_no_write(pretend):
    provider, seen = pretend(version="v1.11.0+d4cacc0")
    cluster = provider.fresh()
    cluster.apply(config_map("a", k="v"))
    assert (cluster.get("cm", "a")["data"], writes(seen)) == ({"k": "v"}, [])


def test_a_credential_plugin_is_used(pretend):
    api_version = "client.authentication.k8s.io/v1"
    credential = json.dumps({"apiVersion": api_version, "kind": "ExecCredential", "status": {"token": "from-plugin"}})
    provider, seen = pretend(
        {"exec": {"apiVersion": api_version, "command": sys.executable, "args": ["-c", f"print({credential!r})"]}}
    )
    Http(provider.fresh().url).ok("GET", "/api", Authorization="Bearer unused")
    assert {request.headers["authorization"] for request in seen} == {"Bearer from-plugin"}


@pytest.mark.parametrize(
    ("command", "words"), [("no-such-login-program", "is not installed"), (sys.executable, "gave no credentials")]
)
def test_a_credential_plugin_that_fails_stops_every_request(pretend, command, words):
    plugin = {"apiVersion": "client.authentication.k8s.io/v1", "command": command, "args": ["-c", "1/0"]}
    provider, seen = pretend({"exec": plugin})
    with pytest.raises(ApplierError, match=words):
        provider.fresh()
    assert seen == []


def test_impersonation_is_sent_and_a_client_cannot_change_it(pretend):
    provider, seen = pretend({"token": "t", "as": "ann", "as-groups": ["ops"], "as-user-extra": {"a/b": ["c"]}})
    Http(provider.fresh().url).ok("GET", "/api", **{"Impersonate-User": "root"})
    names = ("impersonate-user", "impersonate-group", "impersonate-extra-a%2fb")
    assert {tuple(request.headers[name] for name in names) for request in seen} == {("ann", "ops", "c")}


@pytest.mark.oracle
def test_a_real_server_sees_every_impersonated_group(users, tmp_path, monkeypatch):
    content = yaml.safe_load(Path(os.environ["KUBECONFIG"]).read_text())
    content["users"][0]["user"] |= {"as": "zoë", "as-groups": ["ops", "qa"]}
    (tmp_path / "kubeconfig").write_text(json.dumps(content))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
    with contextlib.closing(ClusterProvider("context:mine")) as provider:
        answer = Http(provider.fresh().url).ok("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", review)
    assert answer["status"]["userInfo"] == {"username": "zoë", "groups": ["ops", "qa", "system:authenticated"]}


def findings_of(cluster, body, platform="any"):
    sent = Client(cluster.backend, parse_toolchain(f"platform={platform}")).run(Command("apply"), Traced(body))
    return [(finding.code, finding.severity) for finding in sent.findings]


@pytest.mark.parametrize("part", ["/apis/route.openshift.io", "/routes"])
def test_a_group_that_is_down_is_not_blamed_on_the_manifest(pretend, part):
    cluster = pretend(down=lambda request: part in request.target)[0].fresh()
    assert findings_of(cluster, route()) == [("not-verified", "unverified")]
    assert findings_of(cluster, config_map("a")) == []


@pytest.mark.parametrize(
    ("platform", "expected", "requests"),
    [("openshift-3", [], 1), ("any", [("legacy-api", "warning")], 1), ("openshift-4", [("legacy-api", "error")], 0)],
)
def test_the_platform_says_whether_the_client_gives_an_object_its_group(pretend, platform, expected, requests):
    provider, seen = pretend()
    assert findings_of(provider.fresh(), {**route(), "apiVersion": "v1"}, platform) == expected
    assert ["/apis/route.openshift.io/v1/" in target for target in writes(seen)] == [True] * requests


def test_expired_credentials(pretend):
    with pytest.raises(ApplierError, match=r"answers 401: Unauthorized\n *help: log in again"):
        pretend({"token": "expired"})[0].fresh()


def test_a_misspelt_context(pretend):
    pretend()
    with pytest.raises(ApplierError, match=r"has no context named `mnie`\n *help: use `context:mine`"):
        ClusterProvider("context:mnie").fresh()


@pytest.mark.parametrize(
    "text",
    [
        None,
        "",
        "[]",
        "token: 'hunter2",
        "contexts: 3",
        "contexts: [{name: mine, context: {}}]",
        "{contexts: [{name: mine, context: {cluster: c}}], clusters: [{name: c, cluster: {}}]}",
    ],
)
def test_a_broken_kubeconfig(tmp_path, monkeypatch, text):
    if text is not None:
        (tmp_path / "kubeconfig").write_text(text)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
    with pytest.raises(ApplierError, match="kubeconfig") as raised:
        ClusterProvider("context:mine").fresh()
    assert "hunter2" not in str(raised.value)
