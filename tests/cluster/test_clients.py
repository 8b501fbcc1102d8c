"""Real clients, unchanged, against the fake and against a real API server."""

import json

import pytest

from support.clusters import (
    config_map,
    deployment,
    manifest,
    names,
    route,
    run_client,
    template,
    widget,
    widget_definition,
)


@pytest.mark.slow
def test_the_typed_python_client(cluster, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:1")
    from kubernetes import client, watch

    core, apps = client.CoreV1Api(cluster.api_client), client.AppsV1Api(cluster.api_client)
    core.create_namespace(client.V1Namespace(metadata=client.V1ObjectMeta(name="shop")))
    assert apps.create_namespaced_deployment("shop", deployment()).spec.replicas == 1
    assert apps.patch_namespaced_deployment_scale("web", "shop", {"spec": {"replicas": 3}}).spec.replicas == 3
    assert [each.spec.replicas for each in apps.list_deployment_for_all_namespaces().items] == [3]
    for event in watch.Watch().stream(apps.list_namespaced_deployment, "shop"):
        assert (event["type"], event["object"].metadata.name) == ("ADDED", "web")
        break
    with pytest.raises(client.ApiException) as raised:
        apps.create_namespaced_deployment("shop", deployment("other", replicas=-1))
    assert raised.value.status == 422
    apps.delete_namespaced_deployment("web", "shop")
    assert apps.list_namespaced_deployment("shop").items == []
    assert client.VersionApi(cluster.api_client).get_code().major == "1"


def test_the_dynamic_python_client_through_the_kubeconfig(cluster, tmp_path):
    from kubernetes import config, dynamic

    with config.new_client_from_config(cluster.kubeconfig) as api_client:
        client = dynamic.DynamicClient(api_client, cache_file=str(tmp_path / "cache.json"))
        routes = client.resources.get(api_version="route.openshift.io/v1", kind="Route")
        routes.create(route(), namespace="default")
        assert routes.patch({"spec": {"path": "/a"}}, name="web", namespace="default").spec.path == "/a"
        assert names(routes.get(namespace="default").to_dict()) == ["web"]
        routes.delete(name="web", namespace="default")
        with pytest.raises(dynamic.exceptions.NotFoundError):
            routes.get(name="web", namespace="default")
        assert client.resources.get(api_version="template.openshift.io/v1", kind="Template").name == "templates"
        maps = client.resources.get(api_version="v1", kind="ConfigMap")
        assert maps.server_side_apply(config_map("a", k="v"), namespace="default", field_manager="test").data.k == "v"


@pytest.mark.oracle
@pytest.mark.parametrize("client", ["kubectl", "oc"])
def test_command_line_clients(cluster, client):
    def run(*arguments, **options):
        return run_client(client, cluster, *arguments, **options)

    first = [deployment(env=[{"name": "OLD", "value": "1"}]), route(path="/old"), widget_definition()]
    applied = run("apply", "-f", "-", stdin={"apiVersion": "v1", "kind": "List", "items": first})
    assert (applied.stdout.count(" created"), applied.stderr) == (3, "")
    second = [deployment(env=[{"name": "NEW", "value": "2"}]), route(), widget(size=2)]
    applied = run("apply", "-f", "-", stdin="\n".join(map(json.dumps, second)))
    assert (applied.stdout.split()[1::2], applied.stderr) == (["configured", "configured", "created"], "")
    assert cluster.get("deploy", "web")["spec"]["template"]["spec"]["containers"][0]["env"] == [
        {"name": "NEW", "value": "2"}
    ]
    assert "path" not in cluster.get("route", "web")["spec"]

    run("create", "-f", "-", stdin=config_map("a", k="v"))
    assert (
        "cannot unmarshal string" in run("create", "-f", "-", stdin=deployment("b", replicas="2"), check=False).stderr
    )
    run("patch", "route", "web", "-p", '{"spec": {"path": "/new"}}')
    run("scale", "deployment/web", "--replicas=4")
    rows = [line.split() for line in run("get", "deploy,cm,wd,route").stdout.splitlines()]
    assert [row[:2] for row in rows if row and row[0] != "NAME"] == [
        ["deployment.apps/web", "0/4"],
        ["configmap/a", "1"],
        ["widget.example.com/w", "2"],
        ["route.route.openshift.io/web", "web.example.com"],
    ]
    assert run("get", "route", "web", "-o", "jsonpath={.spec.path}").stdout == "/new"
    run("delete", "deployment/web", "route/web", "configmap/a")
    assert "NotFound" in run("get", "route", "web", check=False).stderr


@pytest.mark.oracle
def test_kubectl_leaves_validation_to_the_server(cluster):
    refused = run_client("kubectl", cluster, "apply", "-f", "-", stdin=route(hots="a"), check=False)
    assert 'strict decoding error: unknown field "spec.hots"' in refused.stderr
    run_client("kubectl", cluster, "apply", "--server-side", "-f", "-", stdin=deployment())
    assert "<integer>" in run_client("kubectl", cluster, "explain", "deployment.spec.replicas").stdout


@pytest.mark.oracle
def test_oc_makes_a_project_and_processes_a_stored_template(cluster):
    cluster.seed(template())
    run_client("oc", cluster, "new-project", "shop", "--display-name=Shop")
    processed = run_client("oc", cluster, "process", "openshift//settings", "-p", "VALUE=1").stdout
    run_client("oc", cluster, "apply", "-f", "-", stdin=processed)
    assert cluster.get("cm", "made", namespace="shop")["data"] == {"value": "1"}
    assert "VALUE" in run_client("oc", cluster, "process", "openshift//settings", check=False).stderr
    assert "settings" in run_client("oc", cluster, "get", "templates", "-n", "openshift").stdout
    run_client("oc", cluster, "apply", "-f", "-", stdin=template())
    assert cluster.get("Template", "settings", namespace="shop")["objects"]
    assert "Shop" in run_client("oc", cluster, "get", "projects").stdout
    run_client("oc", cluster, "delete", "project", "shop")
    assert "shop" not in names(cluster.backend.select(cluster.backend.resource("v1", "Namespace"), None))


@pytest.mark.oracle
def test_a_real_server_takes_protobuf_and_websockets(real):
    import websocket

    run_client("kubectl", real, "create", "namespace", "shop")
    link = websocket.create_connection(f"ws{real.url[4:]}/api/v1/namespaces/shop/secrets?watch=true", timeout=30)
    real.apply(manifest("v1", "Secret", "s", "shop"))
    assert json.loads(link.recv())["object"]["metadata"]["name"] == "s"
    link.close()
