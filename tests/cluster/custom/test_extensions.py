"""Kinds that a cluster is taken to serve, on the fake and on a real server."""

import json

import pytest
import yaml

from pytest_applier.cluster.backend import Refusal, WriteOptions
from pytest_applier.cluster.custom.bundled import bundled_definition, bundled_resources
from pytest_applier.cluster.real.backend import DEFINITIONS, wait_until
from pytest_applier.cluster.real.discovery import Discovery
from pytest_applier.cluster.writer import Command
from pytest_applier.values.traced import Traced

from support.clusters import Http, manifest, route, widget, widget_definition

SCHEMA = "schemas/example.com/widget_v1.json"
HELD = {"name": "a", "finalizers": ["example.com/held"]}


def said(client, body, action="apply"):
    return [f"{finding.severity} {finding.code}" for finding in client.run(Command(action), Traced(body)).findings]


def closed(**properties):
    return {"type": "object", "properties": properties, "additionalProperties": False}


def groups(cluster):
    return {group["name"] for group in Http(cluster.url).ok("GET", "/apis")["groups"]}


def test_a_projects_definition_validates_defaults_and_prunes(cluster, write, client_of):
    write("deploy/crd.yaml", widget_definition(colour={"type": "string", "default": "red"}))
    client = client_of(cluster)
    assert "example.com" in groups(cluster)
    assert said(client, widget(size="1")) == ["error type-mismatch"]
    assert said(client, widget(size=1, shape="round")) == ["warning unknown-field"]
    assert cluster.get("wd", "w")["spec"] == {"size": 1, "colour": "red"}


def test_a_run_can_still_create_the_projects_definition(cluster, write, client_of):
    write("deploy/crd.yaml", widget_definition())
    client, backend = client_of(cluster), cluster.backend
    assert backend.select(backend.resource("example.com/v1", "Widget"), None) == []
    definitions = backend.resource("apiextensions.k8s.io/v1", "CustomResourceDefinition")
    assert backend.select(definitions, None) == []
    assert backend.create(definitions, widget_definition(shape={"type": "string"}), "").created
    assert said(client, widget(shape="round")) == []
    backend.delete(definitions, "widgets.example.com", "")
    assert (backend.resource("example.com/v1", "Widget"), "example.com" in groups(cluster)) == (None, False)


def test_an_object_before_its_definition_would_fail_a_first_run(cluster, write, client_of):
    write("crd.yaml", widget_definition())
    client = client_of(cluster)
    steps = [widget(size=1), widget_definition(), widget_definition(), widget(size=2)]
    assert [said(client, body) for body in steps] == [[], ["warning rejected"], [], []]


def test_a_short_name_means_the_built_in_kind_first(cluster):
    assert cluster.get("Project", "default")["apiVersion"] == "project.openshift.io/v1"
    listed = [group["name"] for group in Http(cluster.url).ok("GET", "/apis")["groups"]]
    assert listed.index("config.openshift.io") > listed.index("project.openshift.io")


def test_a_version_that_the_projects_copy_lacks_is_not_verified(cluster, write, client_of):
    write("crd.yaml", widget_definition())
    assert said(client_of(cluster), {**widget(), "apiVersion": "example.com/v2"}) == ["unverified not-verified"]


def test_a_definition_in_the_beta_shape_is_used(fake, write, client_of):
    schema = widget_definition()["spec"]["versions"][0]["schema"]
    spec = {"group": "example.com", "version": "v1", "names": {"kind": "Widget", "plural": "widgets"}}
    old = manifest("apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", "widgets.example.com")
    write("crd.yaml", {**old, "spec": {**spec, "validation": schema}})
    client = client_of(fake)
    assert (said(client, widget(size="1")), said(client, widget(other=1))) == (["error type-mismatch"], [])


@pytest.mark.parametrize(
    ("field", "words"),
    [
        ("{$ref: '#'}", "uses `$ref`"),
        ("&a {properties: {a: *a}}", "no anchor"),
        ("{maxLength: many}", "`maxLength` must be an integer"),
        ("{items: " * 120 + "{}" + "}" * 120, "nested deeper"),
    ],
)
def test_a_definition_that_cannot_be_used_is_named(fake, write, client_of, field, words):
    text = yaml.safe_dump(widget_definition(odd="FIELD"))
    path = write("crd.yaml", text.replace("FIELD", field))
    [finding] = client_of(fake).run(Command("apply"), Traced(widget(odd="x"))).findings
    assert (finding.code, words in finding.message) == ("not-verified", True)
    assert finding.location[:2] == (path, text.count("\n", 0, text.index("FIELD")) + 1)


def test_a_catalogue_describes_a_kind(cluster, write, client_of, tmp_path):
    port = {"oneOf": [{"type": "string"}, {"type": "integer"}]}
    spec = closed(size={"$ref": "#/$defs/count"}, port=port, note={"type": ["string", "null"]}, free={"type": "object"})
    write(SCHEMA, {"properties": {"spec": spec}, "$defs": {"count": {"type": "integer", "exclusiveMinimum": 0}}})
    client = client_of(cluster, [str(tmp_path / "empty"), str(tmp_path / "schemas")])
    assert said(client, widget(size=1, port="http", note=None, free={"a": 1})) == []
    assert said(client, widget(size=0)) == ["error rejected"]
    assert said(client, widget(size="1")) == ["error type-mismatch"]
    assert said(client, widget(sise=1)) == ["warning unknown-field"]
    [finding] = client.run(Command("apply"), Traced(manifest("example.com/v1", "Gadget", "g"))).findings
    assert "has no `example.com/gadget_v1.json`" in finding.help


def test_a_catalogue_at_a_url_is_recorded_and_replayed(provider, client_of, applier_http, tmp_path):
    schema = json.dumps({"properties": {"spec": closed(size={"type": "integer"})}})
    base = applier_http.serve(SCHEMA, schema).removesuffix("/example.com/widget_v1.json")
    recording = str(tmp_path / "recording")
    for fetching in ({"record_dir": recording}, {"replay_dir": recording, "offline": True}):
        client = client_of(provider.fresh(), [base], **fetching)
        assert said(client, widget(size="1")) == ["error type-mismatch"]
        [finding] = client.run(Command("apply"), Traced(manifest("example.com/v1", "Gadget", "g"))).findings
        assert "no schema describes" in finding.message
    [finding] = client_of(provider.fresh(), [base], offline=True).run(Command("apply"), Traced(widget())).findings
    assert (finding.code, "offline" in finding.message) == ("not-verified", True)


def test_the_skip_names_the_flag_and_the_public_catalogue(fake, client_of):
    [finding] = client_of(fake).run(Command("apply"), Traced(widget())).findings
    assert "--applier-schemas" in finding.help
    assert "datreeio/CRDs-catalog" in finding.help


_DOUBLING = {f"d{n}": closed(a={"$ref": f"#/$defs/d{n + 1}"}, b={"$ref": f"#/$defs/d{n + 1}"}) for n in range(40)}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ({"properties": {"spec": {"$ref": "#"}}}, "is recursive"),
        ({"properties": {"spec": {"$ref": "other.json"}}}, "is not in this file"),
        ({"properties": {"spec": {"required": [1]}}}, "`required` has the wrong type"),
        ({"properties": {"spec": 3}}, "must be a mapping"),
        ({"$ref": "#/$defs/d0", "$defs": {**_DOUBLING, "d40": {}}}, "more than the limit"),
        ("<html>", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
    ],
    ids=range(7),
)
def test_a_broken_schema_in_a_catalogue_is_located(fake, write, client_of, tmp_path, content, words):
    path = write(SCHEMA, content)
    [finding] = client_of(fake, [str(tmp_path / "schemas")]).run(Command("apply"), Traced(widget())).findings
    assert (finding.code, words in finding.message, finding.location.file) == ("bad-source", True, path)
    assert finding.location.line


def subscription(**spec):
    spec = {"name": "logs", "source": "catalog", "sourceNamespace": "market", **spec}
    return manifest("operators.coreos.com/v1alpha1", "Subscription", "logs", spec=spec)


def test_bundled_kinds_are_judged_as_custom_resources(cluster, client_of):
    client = client_of(cluster)
    assert said(client, subscription(channel="4.6")) == []
    assert said(client, subscription(channel=4.6)) == ["error type-mismatch"]
    assert said(client, subscription(source=None)) == ["error rejected"]
    resource = cluster.backend.resource("operators.coreos.com/v1alpha1", "Subscription")
    with pytest.raises(Refusal) as raised:
        cluster.backend.patch(resource, "logs", {}, "strategic", "default")
    assert raised.value.status == 415
    listed = Http(cluster.url).ok("GET", "/apis/machine.openshift.io/v1beta1/machinesets")
    assert listed["items"] == []


@pytest.mark.oracle
def test_a_real_server_accepts_every_bundled_definition(real):
    definitions = real.backend.resource("apiextensions.k8s.io/v1", "CustomResourceDefinition")
    for each in bundled_resources():
        body = bundled_definition(each.api_version, each.kind)
        assert real.backend.create(definitions, body, "", WriteOptions(dry_run=True)).unknown_fields == ()


@pytest.mark.oracle
def test_a_bundled_kind_seen_while_its_definition_is_deleted_is_not_remembered_as_built_in(real, client_of):
    client_of(real, platform="kubernetes")
    server = real.backend.server
    name = server.create(DEFINITIONS, _route_definition(), "").object["metadata"]["name"]
    routes = server.resource("route.openshift.io/v1", "Route")
    server.create(routes, {**manifest(routes.api_version, "Route", "a"), "metadata": HELD}, "default")
    server.delete(DEFINITIONS, name, "")
    assert wait_until(lambda: not Discovery(server.connection).is_from_definition(routes))
    assert server.resource(routes.api_version, "Route").custom
    server.patch(routes, "a", {"metadata": {"finalizers": None}}, "merge", "default")
    assert wait_until(lambda: server.resource(routes.api_version, "Route") is None)


def test_plain_kubernetes_lacks_openshifts_kinds(provider, write, client_of):
    provider.fresh().apply(route())
    write("tests/crds/route.yaml", _route_definition())
    cluster = provider.fresh()
    client = client_of(cluster, platform="kubernetes")
    assert [name for name in groups(cluster) if name.endswith(("openshift.io", "coreos.com"))] == []
    assert Http(cluster.url).refused("GET", "/api/v1/namespaces/openshift")[0] == 404
    for body in (route(), {**route(), "apiVersion": "v1"}, manifest("console.openshift.io/v1", "ConsoleLink", "a")):
        [finding] = client.run(Command("apply"), Traced(body)).findings
        assert (finding.code, "only OpenShift serves" in finding.message) == ("rejected", True)
    assert said(client, subscription(channel=4.6)) == ["error type-mismatch"]
    assert said(client, manifest("hive.openshift.io/v1", "MachinePool", "a")) == ["unverified not-verified"]
    assert said(client, _route_definition()) == []
    assert said(client, manifest("route.openshift.io/v1", "Route", "a", spec={"size": 1})) == []
    cluster = provider.fresh()
    assert cluster.apply(route())["spec"]["wildcardPolicy"] == "None"
    assert cluster.get("Namespace", "openshift")


def _route_definition():
    spec = {
        **widget_definition()["spec"],
        "group": "route.openshift.io",
        "names": {"kind": "Route", "plural": "routes"},
    }
    return manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "routes.route.openshift.io", spec=spec)
