"""What a test does with `applier_cluster`, on the fake and on a real API server."""

import contextlib
import datetime
import json
import os
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
import yaml

from pytest_applier.cluster.provider import ClusterProvider
from pytest_applier.portable.fixtures import applier_http  # noqa: F401
from pytest_applier.values.findings import ApplierError

from support.clusters import (
    MAPS,
    MERGE,
    Http,
    config_map,
    deployment,
    manifest,
    names,
    namespace,
    route,
    template,
    widget,
    widget_definition,
)
from support.errors import finding_of


@pytest.mark.parametrize("spec", ["", "Fake", "minikube", "context", "context:", "kind:", "kind:--help", "fake:a"])
def test_a_bad_spec_is_refused(spec):
    finding = finding_of(ClusterProvider, spec)
    assert (finding.message, finding.help[:4]) == (f"`{spec}` does not name a cluster", "use ")


def test_the_fake_imports_and_starts_nothing_until_a_client_needs_it():
    code = (
        "import sys, threading; from pytest_applier.cluster.provider import ClusterProvider;"
        "ClusterProvider('fake').fresh().close();"
        "print(threading.active_count(), {'socket', 'ssl', 'kubernetes', 'subprocess'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "1 set()\n"


def test_closing_ends_watches_and_removes_the_kubeconfig(cluster, http):
    address, kubeconfig = urlsplit(cluster.url), cluster.kubeconfig
    assert address.hostname == "127.0.0.1"
    with open(kubeconfig) as file:
        assert [each["cluster"]["server"] for each in json.load(file)["clusters"]] == [cluster.url]
    with http.watch(f"{MAPS}?watch=true") as events:
        cluster.close()
        with contextlib.suppress(OSError):
            assert list(events) == []
    assert not os.path.exists(os.path.dirname(kubeconfig))
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((address.hostname, address.port))


def test_apply_creates_updates_and_takes_out(cluster):
    given = config_map("a", old="1", kept="2")
    assert cluster.apply(given)["metadata"]["namespace"] == "default"
    assert given == config_map("a", old="1", kept="2")
    cluster.apply(config_map("a", kept="3"))
    assert cluster.get("ConfigMap", "a")["data"] == cluster.get("cm", "a", namespace="default")["data"] == {"kept": "3"}


@pytest.mark.parametrize("exists", [False, True])
def test_apply_names_a_wrong_type(cluster, exists):
    if exists:
        cluster.apply(deployment())
    finding = finding_of(cluster.apply, deployment(ports=[{"containerPort": "80"}]))
    field = "spec.template.spec.containers[0].ports[0].containerPort"
    assert (finding.code, finding.message) == (
        "type-mismatch",
        f"Deployment/web needs an integer for `{field}`, and gets text",
    )


def test_apply_names_a_wrong_type_in_other_kinds(cluster):
    cluster.apply(widget_definition())
    assert (
        finding_of(cluster.apply, widget(size="2")).message
        == "Widget/w needs an integer for `spec.size`, and gets text"
    )
    assert finding_of(cluster.apply, route(host=1)).message.startswith("Route/web needs text for `spec.host`")


@pytest.mark.parametrize(
    ("given", "code", "words"),
    [
        (config_map("A_b"), "rejected", "metadata.name: Invalid value"),
        (config_map("a", "absent"), "rejected", 'namespaces "absent" not found'),
        (config_map(""), "rejected", "name or generateName is required"),
        (manifest("v1", "ConfigMapp", "a"), "rejected", "no kind `ConfigMapp`"),
        (manifest("extensions/v1beta1", "Ingress", "a"), "legacy-api", "was removed"),
        ({"kind": "ConfigMap"}, "bad-template", "no `apiVersion`"),
        ({"apiVersion": "v1", "kind": "ConfigMap", "metadata": 1}, "type-mismatch", "`metadata`"),
        ("a.yml", "bad-template", "must be a mapping"),
        (config_map("a", k=datetime.date(2020, 1, 1)), "bad-template", "of type `date`"),
    ],
)
def test_apply_refuses(cluster, given, code, words):
    finding = finding_of(cluster.apply, given)
    assert finding.code == code
    assert words in finding.message


def test_apply_warns_of_a_dropped_field(cluster):
    with pytest.warns(UserWarning, match=r"drops `spec.template.spec.containers\[0\].imag` from Deployment/web"):
        cluster.apply(deployment(imag="x"))


def test_get_says_what_is_missing(cluster):
    assert finding_of(cluster.get, "ConfigMap", "a").message == 'cannot get ConfigMap/a: configmaps "a" not found'
    assert finding_of(cluster.get, "ConfigMapp", "a").help == "use `ConfigMap`"
    assert finding_of(cluster.get, "ConfigMap", "").code == "rejected"


def test_an_unknown_kind_is_adopted_and_outlives_its_definition_arriving(cluster):
    cluster.apply(widget(size=1, colour="red"))
    assert not cluster.backend.resource("example.com/v1", "Widget").has_schema
    assert finding_of(cluster.get, "crd", "widgets.example.com").code == "rejected"
    cluster.apply(widget_definition())
    assert cluster.backend.resource("example.com/v1", "Widget").has_schema
    assert cluster.get("Widget", "w")["spec"]["size"] == 1


def test_an_unknown_kind_in_two_versions_and_below_k8s_io(cluster):
    for version in ("v1", "v1beta1"):
        cluster.apply(manifest(f"gateway.networking.k8s.io/{version}", "Gateway", version, spec={"a": 1}))
    assert names(cluster.backend.select(cluster.backend.resource("gateway.networking.k8s.io/v1", "Gateway"), None)) == [
        "v1",
        "v1beta1",
    ]


def test_seeding_a_folder(cluster, tmp_path):
    infrastructure = manifest(
        "config.openshift.io/v1", "Infrastructure", "cluster", status={"infrastructureName": "east"}
    )
    exported = {**deployment(), "status": {"replicas": 3}}
    exported["metadata"] |= {"namespace": "shop", "resourceVersion": "99", "uid": "e7b1"}
    (tmp_path / "deep").mkdir()
    (tmp_path / "a.yml").write_text(yaml.safe_dump_all([{**widget(size=1), "status": {"size": 2}}, infrastructure]))
    (tmp_path / "deep" / "b.json").write_text(
        json.dumps({"apiVersion": "v1", "kind": "List", "items": [exported, template()]})
    )
    (tmp_path / "z.yaml").write_text(yaml.safe_dump(widget_definition()))
    (tmp_path / "notes.txt").write_text("{")
    for _ in range(2):
        cluster.seed(tmp_path)
    assert cluster.get("Infrastructure", "cluster")["status"]["infrastructureName"] == "east"
    assert cluster.get("deployments.apps", "web", namespace="shop")["status"]["replicas"] == 3
    assert cluster.get("wd", "w")["status"] == {"size": 2}
    assert cluster.get("Template", "settings", namespace="openshift")["objects"]


def test_seeding_from_an_old_cluster(cluster):
    spec = {"group": "example.com", "version": "v1", "names": {"kind": "Widget", "plural": "widgets"}}
    old = manifest("apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", "widgets.example.com", spec=spec)
    cluster.seed([widget(anything=1), old, {**template(), "apiVersion": "v1"}])
    assert cluster.get("Widget", "w")["spec"] == {"anything": 1}
    assert not cluster.backend.resource("example.com/v1", "Widget").has_schema
    assert cluster.get("Template", "settings", "openshift")["apiVersion"] == "template.openshift.io/v1"


def test_seeding_a_url(fake, applier_http):  # noqa: F811
    fake.seed(applier_http.serve("seed.yml", json.dumps(config_map("a", k="v"))))
    assert fake.get("cm", "a")["data"] == {"k": "v"}


def test_a_bad_seed_is_located(fake, tmp_path):
    assert "has no `.json`" in finding_of(fake.seed, tmp_path).message
    (tmp_path / "seed.yml").write_text("---\napiVersion: v1\nkind: ConfigMap\n")
    finding = finding_of(fake.seed, str(tmp_path / "seed.yml"))
    assert (finding.file, finding.line) == (str(tmp_path / "seed.yml"), 2)
    assert "`seed.yml` is beside it" in finding_of(fake.seed, tmp_path / "sead.yml").message
    assert finding_of(fake.seed, 3).code == "bad-template"


def everything(cluster):
    kinds = [each for each in cluster.backend.resources() if not each.kind.endswith(("Review", "Request"))]
    kinds = [each for each in kinds if each.kind not in ("Binding", "ComponentStatus", "APIService", "Event")]
    return {
        (each.api_version, each.kind): [
            (item["metadata"]["name"], item["metadata"].get("labels")) for item in cluster.backend.select(each, None)
        ]
        for each in kinds
    }


def test_each_cluster_starts_clean(provider):
    first = provider.fresh()
    before = everything(first)
    held = {"name": "held", "namespace": "shop", "finalizers": ["example.com/hold"]}
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    for body in (
        {**namespace("shop"), "metadata": {"name": "shop", "finalizers": ["example.com/hold"]}},
        widget_definition(),
        {**widget(), "metadata": held},
        manifest("other.example.com/v1", "Gadget", "g"),
        manifest("v1", "Service", "s", spec={"type": "NodePort", "ports": [{"port": 80}]}),
        manifest("v1", "PersistentVolumeClaim", "p", spec=claim),
        manifest("rbac.authorization.k8s.io/v1", "ClusterRole", "r"),
        manifest("project.openshift.io/v1", "ProjectRequest", "asked"),
        route(),
        *(config_map(f"m{number}") for number in range(12)),
    ):
        first.apply(body)
    client = Http(first.url)
    client.ok("PATCH", "/api/v1/namespaces/default", {"metadata": {"labels": {"a": "b"}}}, MERGE)
    client.ok("DELETE", "/api/v1/namespaces/openshift")
    client.session.close()
    first.close()
    second = provider.fresh()
    assert everything(second) == before
    second.apply(widget_definition())
    assert second.backend.select(second.backend.resource("example.com/v1", "Widget"), None) == []


def test_list_and_delete(cluster):
    cluster.seed([config_map("a", labels={"on": "1"}), config_map("b"), config_map("c", "shop", labels={"on": "1"})])
    assert names(cluster.list("cm", "default")) == ["a", "b"]
    assert names(cluster.list("ConfigMap", labels={"on": "1"})) == ["a", "c"]
    assert names(cluster.list("cm", namespace="default", labels="!on")) == ["b"]
    cluster.delete("cm", "c", "shop")
    assert cluster.list("cm", "shop") == []
    with pytest.raises(ApplierError, match='cannot delete cm/c: configmaps "c" not found'):
        cluster.delete("cm", "c", "shop")
    with pytest.raises(ApplierError, match="cannot list cm"):
        cluster.list("cm", labels="a in")


def test_the_official_clients_models(fake):
    from kubernetes import client, dynamic

    made = client.V1ConfigMap(metadata=client.V1ObjectMeta(name="a"), binary_data={"k": "dg=="})
    assert fake.apply(made)["binaryData"] == {"k": "dg=="}
    core = client.CoreV1Api(fake.api_client)
    read, listed = core.read_namespaced_config_map("a", "default"), core.list_namespaced_config_map("default")
    loose = dynamic.ResourceInstance(None, fake.get("cm", "a"))
    for given in (read, [read], listed, loose):
        fake.delete("cm", "a")
        fake.seed(given)
        assert fake.get("cm", "a")["binaryData"] == {"k": "dg=="}
    fake.seed(client.EventsV1Event(metadata={"name": "e"}, event_time=datetime.datetime.now(datetime.timezone.utc)))
    assert names(fake.list("events.events.k8s.io")) == ["e"]


def test_apply_passes_on_the_servers_warnings(cluster):
    with pytest.warns(UserWarning, match="rejected: Deployment/web is accepted with a warning: .* fractional byte"):
        cluster.apply(deployment(resources={"limits": {"memory": "512m"}}))
