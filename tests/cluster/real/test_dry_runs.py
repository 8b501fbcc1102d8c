"""`context:` against a loopback server that ignores `dryRun`, as some aggregated API servers do."""

import contextlib
import json

import pytest

from pytest_applier.cluster.backend import Refusal, WriteOptions
from pytest_applier.cluster.client import Client
from pytest_applier.cluster.fake.backend import FakeBackend
from pytest_applier.cluster.http.front import Front
from pytest_applier.cluster.http.messages import reply
from pytest_applier.cluster.http.server import Server
from pytest_applier.cluster.provider import ClusterProvider
from pytest_applier.cluster.writer import Command
from pytest_applier.toolchain import parse_toolchain
from pytest_applier.values.findings import ApplierError
from pytest_applier.values.traced import Traced

from support.clusters import config_map, manifest

SORTED = ["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"]
OF_A_DEFINITION = ["delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"]
IGNORING = [
    ("image.openshift.io/v1", "ImageStreamTag"),
    ("image.openshift.io/v1", "ImageTag"),
    ("image.openshift.io/v1", "ImageStreamImport"),
    ("image.openshift.io/v1", "ImageStreamMapping"),
    ("image.openshift.io/v1", "ImageSignature"),
    ("user.openshift.io/v1", "UserIdentityMapping"),
    ("authorization.openshift.io/v1", "RoleBinding"),
    ("aggregated.example.com/v1", "Gadget"),
    ("metrics.k8s.io/v1beta1", "PodMetrics"),
]


class Careless:
    """Carries out every write that it is sent."""

    def __init__(self):
        self.backend, self.writes, self.verbs, self.refusal = FakeBackend(), [], SORTED, None
        self._front = Front(self.backend)

    def __call__(self, request):
        if request.method != "GET":
            if self.refusal:
                raise self.refusal
            self.writes.append(request.target.partition("?")[0])
            body = b"{}" if request.method == "DELETE" else request.body
            return self._front(request._replace(target=self.writes[-1], body=body))
        response = self._front(request)
        content = json.loads(response.body)
        if content.get("kind") != "APIResourceList":
            return response
        return reply({**content, "resources": [{**each, "verbs": self.verbs} for each in content["resources"]]})

    def aggregate(self, name):
        spec = {"service": {"name": "api", "namespace": "default"}}
        self.backend.seed(manifest("apiregistration.k8s.io/v1", "APIService", name, spec=spec))


@pytest.fixture
def careless(tmp_path, monkeypatch):
    handler = Careless()
    with contextlib.closing(Server(handler)) as server:
        content = {
            "clusters": [{"name": "c", "cluster": {"server": server.url}}],
            "contexts": [{"name": "mine", "context": {"cluster": "c"}}],
        }
        (tmp_path / "kubeconfig").write_text(json.dumps(content))
        monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
        yield handler


@contextlib.contextmanager
def connected(allow_writes=False):
    with contextlib.closing(ClusterProvider("context:mine", allow_writes)) as provider:
        yield provider.fresh()


@pytest.mark.parametrize("allow_writes", [False, True])
def test_no_verb_reaches_a_kind_that_may_ignore_a_dry_run(careless, allow_writes):
    options = WriteOptions(dry_run=allow_writes)
    for api_version, kind in IGNORING:
        careless.backend.adopt_kind(api_version, kind, namespaced=True)
        careless.backend.seed(manifest(api_version, kind, "web:live"))
    before = careless.backend.revision
    with connected(allow_writes) as cluster:
        backend = cluster.backend
        for api_version, kind in IGNORING:
            resource, body = backend.resource(api_version, kind), manifest(api_version, kind, "web:live")
            with contextlib.suppress(Refusal):
                backend.create(resource, manifest(api_version, kind, "web:new"), "default", options)
            with contextlib.suppress(Refusal):
                backend.replace(resource, "web:live", body, "default", options)
            with contextlib.suppress(Refusal):
                backend.patch(resource, "web:live", {"metadata": {"labels": {"a": "b"}}}, "merge", "default", options)
            backend.delete(resource, "web:live", "default", options.dry_run)
    assert (careless.writes, careless.backend.revision) == ([], before)


def test_what_is_not_sent_is_judged_by_the_fake_or_not_verified(careless):
    careless.backend.adopt_kind("aggregated.example.com/v1", "Gadget", namespaced=True)
    with connected() as cluster:
        with pytest.raises(ApplierError, match="needs an integer"):
            cluster.apply(manifest("image.openshift.io/v1", "ImageStreamTag", "web:live", generation="1"))
        client = Client(cluster.backend, parse_toolchain(""))
        findings = client.run(Command("apply"), Traced(manifest("aggregated.example.com/v1", "Gadget", "g"))).findings
    assert ([finding.code for finding in findings], careless.writes) == (["not-verified"], [])


@pytest.mark.parametrize("aggregated", [False, True])
def test_a_custom_or_built_in_kind_is_sent_unless_another_server_has_its_group(careless, aggregated):
    careless.verbs = OF_A_DEFINITION
    careless.backend.adopt_kind("example.com/v1", "Widget", namespaced=True)
    for name in ("v1.example.com", "v1.scheduling.k8s.io") if aggregated else ():
        careless.aggregate(name)
    with connected() as cluster:
        cluster.apply(manifest("example.com/v1", "Widget", "w"))
        cluster.apply(manifest("scheduling.k8s.io/v1", "PriorityClass", "high", value=5))
    assert len(careless.writes) == (0 if aggregated else 2)


def test_a_webhook_that_forbids_dry_runs_is_not_blamed_on_the_object(careless):
    careless.refusal = Refusal(400, "BadRequest", 'admission webhook "audit.example.com" does not support dry run')
    with connected() as cluster:
        assert cluster.apply(config_map("a", k="v"))["data"] == {"k": "v"}
