"""The same requests, over HTTP, to the fake and to a real API server."""

import json
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import islice
from urllib.parse import urlsplit

import pytest

from support.clusters import (
    APPLY,
    DEFINITIONS,
    DEPLOYMENTS,
    JSON_PATCH,
    MAPS,
    MERGE,
    STRATEGIC,
    WIDGETS,
    config_map,
    deployment,
    manifest,
    names,
    namespace,
    widget,
    widget_definition,
)
from support.oracles import FIXTURES

TABLE = "application/json;as=Table;v=v1;g=meta.k8s.io,application/json"


def follow(value, keys):
    if isinstance(value, list) and keys:
        return [follow(member, keys) for member in value]
    return follow(value.get(keys[0]), keys[1:]) if keys and value is not None else value


def test_recorded_requests_get_the_recorded_answers(http):
    lines = (FIXTURES / "recorded" / "api-answers.jsonl").read_text().splitlines()
    expected, got = {}, {}
    for case in map(json.loads, lines):
        reply = http.send(case["method"], case["path"], case.get("body"), case.get("content_type", "application/json"))
        # One message quotes the whole object, with its uid and its times.
        wording = [
            text.partition('Invalid value: "{\\')[0]
            for text in (case.get("message", ""), reply.body.get("message", ""))
        ]
        answer = {path: follow(reply.body, path.split(".")) for path in case.get("answer", {})}
        expected[case["name"]] = (
            case["status"],
            case.get("reason"),
            wording[0],
            case.get("warning"),
            case.get("answer", {}),
        )
        got[case["name"]] = reply.status, reply.body.get("reason"), wording[1], reply.headers.get("Warning"), answer
    assert len(got) == 66
    assert got == expected


def test_version_and_health(http):
    assert http.ok("GET", "/version")["major"] == "1"
    assert http.ok("GET", "/readyz") == b"ok"


def test_discovery(http):
    assert http.ok("GET", "/api")["versions"] == ["v1"]
    groups = {group["name"]: group["preferredVersion"]["version"] for group in http.ok("GET", "/apis")["groups"]}
    assert groups.items() >= {"apps": "v1", "autoscaling": "v2", "route.openshift.io": "v1"}.items()
    assert [each["version"] for each in http.ok("GET", "/apis/autoscaling")["versions"]] == ["v2", "v1"]
    apps = {each["name"]: each for each in http.ok("GET", "/apis/apps/v1")["resources"]}
    wanted = {"kind": "Deployment", "namespaced": True, "shortNames": ["deploy"], "categories": ["all"]}
    assert apps["deployments"].items() >= wanted.items()
    assert (apps["deployments/scale"]["kind"], apps["deployments/scale"]["group"]) == ("Scale", "autoscaling")
    assert http.send("GET", "/apis/nothing.example.com/v1").status == 404


def test_openapi_describes_fields_and_patches(http):
    document = http.ok("GET", http.ok("GET", "/openapi/v3")["paths"]["apis/apps/v1"]["serverRelativeURL"])
    patch = document["paths"]["/apis/apps/v1/namespaces/{namespace}/deployments/{name}"]["patch"]
    assert "fieldValidation" in [parameter["name"] for parameter in patch["parameters"]]
    assert STRATEGIC in patch["requestBody"]["content"]
    containers = document["components"]["schemas"]["io.k8s.api.core.v1.PodSpec"]["properties"]["containers"]
    assert containers["x-kubernetes-patch-merge-key"] == "name"
    definitions = http.ok("GET", "/openapi/v2")["definitions"]
    assert definitions["io.k8s.api.apps.v1.DeploymentSpec"]["properties"]["replicas"]["type"] == "integer"


def test_create_get_and_delete(http):
    created = http.ok("POST", MAPS, config_map("a", k="é"))
    assert http.ok("GET", f"{MAPS}/a") == created
    deleted = http.ok("DELETE", f"{MAPS}/a")
    assert (deleted["status"], deleted["details"]["uid"]) == ("Success", created["metadata"]["uid"])
    missing = http.send("GET", f"{MAPS}/a").body
    assert (missing["code"], missing["details"]) == (404, {"name": "a", "kind": "configmaps"})


@pytest.mark.parametrize(
    ("plural", "kind", "content", "answer"),
    [
        ("secrets", "Secret", {}, "Status"),
        ("serviceaccounts", "ServiceAccount", {}, "ServiceAccount"),
        ("services", "Service", {"spec": {"ports": [{"port": 80}]}}, "Service"),
        ("pods", "Pod", {"spec": {"containers": [{"name": "a", "image": "a"}]}}, "Pod"),
        ("resourcequotas", "ResourceQuota", {}, "ResourceQuota"),
    ],
)
def test_what_a_deletion_answers(http, plural, kind, content, answer):
    path = f"/api/v1/namespaces/default/{plural}"
    http.ok("POST", path, manifest("v1", kind, "a", **content))
    assert http.ok("DELETE", f"{path}/a")["kind"] == answer
    assert http.refused("GET", f"{path}/a") == (404, "NotFound")


def test_a_body_may_be_yaml_or_come_in_chunks(http):
    assert http.ok("POST", MAPS, b"metadata: {name: a}\ndata: {k: v}\n", "application/yaml")["data"] == {"k": "v"}
    pieces = iter([b'{"metadata":', b'{"name":"b"}}'])
    assert (
        http.session.post(http.url + MAPS, data=pieces, headers={"Content-Type": "application/json"}).status_code == 201
    )


@pytest.mark.parametrize(
    ("method", "path", "body", "content_type", "refusal"),
    [
        ("POST", MAPS, b"{", "application/json", (400, "BadRequest")),
        ("POST", MAPS, b"[]", "application/json", (400, "BadRequest")),
        ("POST", MAPS, b'{"data": NaN}', "application/json", (400, "BadRequest")),
        ("POST", MAPS, b"a=b", "text/plain", (415, "UnsupportedMediaType")),
        ("POST", f"{MAPS}?dryRun=yes", config_map("a"), "application/json", (422, "Invalid")),
        ("POST", f"{MAPS}?fieldValidation=strict", config_map("a"), "application/json", (422, "Invalid")),
        ("POST", MAPS, config_map("a", k="x" * 3_200_000), "application/json", (413, "RequestEntityTooLarge")),
        ("PATCH", f"{MAPS}/a", config_map("a"), APPLY, (422, "Invalid")),
        ("PUT", MAPS, config_map("a"), "application/json", (405, "MethodNotAllowed")),
        ("DELETE", "/api/v1/namespaces", None, "application/json", (405, "MethodNotAllowed")),
        ("GET", "/api/v1/nothings", None, "application/json", (404, "NotFound")),
        ("GET", f"{MAPS}/a/scale", None, "application/json", (404, "NotFound")),
        ("GET", f"{MAPS}?labelSelector=a%20in", None, "application/json", (400, "BadRequest")),
        ("GET", f"{MAPS}?fieldSelector=data.k%3Dv", None, "application/json", (400, "BadRequest")),
        ("GET", f"{MAPS}?limit=many", None, "application/json", (400, "BadRequest")),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_malformed_requests(http, method, path, body, content_type, refusal):
    assert http.refused(method, path, body, content_type) == refusal


def test_an_invalid_object_lists_its_causes(http):
    details = http.send("POST", DEPLOYMENTS, deployment(replicas=-1)).body["details"]
    cause = {
        "reason": "FieldValueInvalid",
        "field": "spec.replicas",
        "message": "Invalid value: -1: must be greater than or equal to 0",
    }
    assert details == {"name": "web", "group": "apps", "kind": "Deployment", "causes": [cause]}


def test_selectors_in_one_namespace_and_in_all(http):
    http.ok("POST", "/api/v1/namespaces", namespace("other"))
    http.ok("POST", MAPS, config_map("a", labels={"tier": "web"}))
    http.ok("POST", MAPS, config_map("b", labels={"tier": "db"}))
    http.ok("POST", "/api/v1/namespaces/other/configmaps", config_map("c", labels={"tier": "web"}))
    assert names(http.ok("GET", f"{MAPS}?labelSelector=tier!%3Dweb")) == ["b"]
    assert names(http.ok("GET", "/api/v1/configmaps?labelSelector=tier%3Dweb")) == ["a", "c"]
    listed = http.ok("GET", "/api/v1/configmaps?fieldSelector=metadata.namespace%3Dother")
    assert (listed["kind"], names(listed)) == ("ConfigMapList", ["c"])
    assert "kind" not in listed["items"][0]


def test_pages_show_one_moment(http):
    for name in "abcde":
        http.ok("POST", MAPS, config_map(name))
    page = http.ok("GET", f"{MAPS}?limit=2")
    assert page["metadata"]["remainingItemCount"] == 3
    http.ok("DELETE", f"{MAPS}/c")
    pages = [names(page)]
    while token := page["metadata"].get("continue"):
        page = http.ok("GET", f"{MAPS}?limit=2&continue={token}")
        pages.append(names(page))
    assert pages == [["a", "b"], ["c", "d"], ["e"]]


def changes(events, count):
    return [(event["type"], event["object"]["metadata"]["name"]) for event in islice(events, count)]


def test_a_watch_starts_with_what_exists(http):
    http.ok("POST", MAPS, config_map("a"))
    with http.watch(f"{MAPS}?watch=true") as events:
        assert changes(events, 1) == [("ADDED", "a")]
        http.ok("POST", "/api/v1/namespaces/kube-public/configmaps", config_map("elsewhere"))
        http.ok("POST", DEPLOYMENTS, deployment())
        http.ok("PATCH", f"{MAPS}/a", {"data": {"k": "v"}}, MERGE)
        http.ok("DELETE", f"{MAPS}/a")
        assert changes(events, 2) == [("MODIFIED", "a"), ("DELETED", "a")]


def test_a_watch_resumes_from_a_list_and_follows_its_selector(http):
    http.ok("POST", MAPS, config_map("old", labels={"on": "yes"}))
    version = http.ok("GET", MAPS)["metadata"]["resourceVersion"]
    http.ok("POST", MAPS, config_map("a"))
    for value in ("yes", "no"):
        http.ok("PATCH", f"{MAPS}/a", {"metadata": {"labels": {"on": value}}}, MERGE)
    with http.watch(f"{MAPS}?watch=1&resourceVersion={version}&labelSelector=on%3Dyes") as events:
        assert changes(events, 2) == [("ADDED", "a"), ("DELETED", "a")]


@pytest.mark.slow
def test_a_watch_ends_at_its_timeout(http):
    with http.watch(f"{MAPS}?watch=true&timeoutSeconds=1") as events:
        assert list(events) == []


def test_replace_needs_the_current_resource_version(http):
    first = http.ok("POST", MAPS, config_map("a", k="1"))
    assert http.ok("PUT", f"{MAPS}/a", {**first, "data": {"k": "2"}})["data"] == {"k": "2"}
    assert http.refused("PUT", f"{MAPS}/a", {**first, "data": {"k": "3"}}) == (409, "Conflict")
    assert http.refused("PUT", f"{MAPS}/b", config_map("b")) == (404, "NotFound")


def test_delete_options(http):
    uid = http.ok("POST", MAPS, config_map("a"))["metadata"]["uid"]
    http.ok("DELETE", f"{MAPS}/a?dryRun=All")
    http.ok("DELETE", f"{MAPS}/a", {"dryRun": ["All"]})
    assert http.refused("DELETE", f"{MAPS}/a", {"preconditions": {"uid": "other"}}) == (409, "Conflict")
    http.ok("DELETE", f"{MAPS}/a", {"preconditions": {"uid": uid}})
    assert names(http.ok("GET", MAPS)) == []


def test_delete_a_collection(http):
    http.ok("POST", MAPS, config_map("a", labels={"old": "yes"}))
    http.ok("POST", MAPS, config_map("b"))
    assert names(http.ok("DELETE", f"{MAPS}?labelSelector=old")) == ["a"]
    assert names(http.ok("GET", MAPS)) == ["b"]


def test_a_namespace_takes_its_contents_along(http):
    path = "/api/v1/namespaces/doomed"
    http.ok("POST", "/api/v1/namespaces", namespace("doomed"))
    http.ok("POST", f"{path}/configmaps", config_map("a"))
    http.ok("DELETE", f"{path}?dryRun=All")
    assert names(http.ok("GET", f"{path}/configmaps")) == ["a"]
    http.ok("DELETE", path)
    assert http.refused("GET", path) == (404, "NotFound")
    http.ok("POST", "/api/v1/namespaces", namespace("doomed"))
    assert names(http.ok("GET", f"{path}/configmaps")) == []


def test_a_finalizer_holds_an_object(http):
    http.ok("POST", MAPS, {"metadata": {"name": "a", "finalizers": ["example.com/hold"]}})
    assert "deletionTimestamp" in http.ok("DELETE", f"{MAPS}/a")["metadata"]
    http.ok("PATCH", f"{MAPS}/a", [{"op": "remove", "path": "/metadata/finalizers"}], JSON_PATCH)
    assert http.refused("GET", f"{MAPS}/a") == (404, "NotFound")


def test_a_json_patch_passes_over_what_stands_before_the_first_slash(http):
    http.ok("POST", MAPS, {"metadata": {"name": "a"}, "data": {"a": "1"}})
    patch = [{"op": "add", "path": path, "value": "2"} for path in ("data/lost", "x/data/kept")]
    assert http.ok("PATCH", f"{MAPS}/a", patch, JSON_PATCH)["data"] == {"a": "1", "kept": "2"}
    assert http.send("PATCH", f"{MAPS}/a", [{"op": "remove", "path": "data"}], JSON_PATCH).status == 422


def test_server_side_apply_creates_and_then_merges(http):
    path = f"{DEPLOYMENTS}/web?fieldManager=test"
    assert http.send("PATCH", path, deployment(), APPLY).status == 201
    change = b"apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {replicas: 3}\n"
    status, applied, _ = http.send("PATCH", f"{DEPLOYMENTS}/web?fieldManager=other&force=true", change, APPLY)
    assert (status, applied["spec"]["replicas"], applied["spec"]["selector"]) == (
        200,
        3,
        {"matchLabels": {"app": "web"}},
    )


def test_status_is_written_only_through_its_subresource(http):
    http.ok("POST", DEPLOYMENTS, deployment())
    patch = {"spec": {"replicas": 5}, "status": {"replicas": 2}}
    through_status = http.ok("PATCH", f"{DEPLOYMENTS}/web/status", patch, MERGE)
    assert (through_status["spec"]["replicas"], through_status["status"]) == (1, {"replicas": 2})
    direct = http.ok("PATCH", f"{DEPLOYMENTS}/web", {**patch, "status": {"replicas": 9}}, MERGE)
    assert (direct["spec"]["replicas"], direct["status"]) == (5, {"replicas": 2})


def test_scale(http):
    http.ok("POST", DEPLOYMENTS, deployment())
    scale = http.ok("GET", f"{DEPLOYMENTS}/web/scale")
    assert (scale["kind"], scale["spec"], scale["status"]["selector"]) == ("Scale", {"replicas": 1}, "app=web")
    http.ok("PUT", f"{DEPLOYMENTS}/web/scale", {**scale, "spec": {"replicas": 4}})
    assert http.ok("GET", f"{DEPLOYMENTS}/web")["spec"]["replicas"] == 4
    assert http.refused("PATCH", f"{DEPLOYMENTS}/web/scale", {"spec": {"replicas": -1}}, MERGE) == (422, "Invalid")


def test_dry_runs_and_field_validation_of_updates(http):
    http.ok("POST", MAPS, config_map("a", k="1"))
    assert http.ok("PATCH", f"{MAPS}/a?dryRun=All", {"data": {"k": "2"}}, MERGE)["data"] == {"k": "2"}
    assert http.ok("GET", f"{MAPS}/a")["data"] == {"k": "1"}
    misspelt = {**config_map("a"), "dat": {}}
    assert http.send("PUT", f"{MAPS}/a", misspelt).headers["Warning"] == '299 - "unknown field \\"dat\\""'
    assert "Warning" not in http.send("PUT", f"{MAPS}/a?fieldValidation=Ignore", misspelt).headers
    assert http.refused("PUT", f"{MAPS}/a?fieldValidation=Strict", misspelt) == (400, "BadRequest")


def row(http, path):
    """The columns that `get` shows without `-o wide`, but for those that differ from one run to the next."""
    table = http.ok("GET", path, Accept=TABLE)
    assert table["rows"][0]["object"]["kind"] == "PartialObjectMetadata"
    cells = zip(table["columnDefinitions"], table["rows"][0]["cells"], strict=True)
    return {
        column["name"]: cell
        for column, cell in cells
        if not column["priority"] and column["name"] not in ("Age", "Cluster-IP")
    }


def test_tables(http):
    core = "/api/v1/namespaces/default"
    http.ok("POST", MAPS, config_map("a", k="v"))
    http.ok("POST", DEPLOYMENTS, deployment(replicas=2))
    http.ok("POST", f"{core}/services", manifest("v1", "Service", "s", spec={"ports": [{"port": 80}]}))
    http.ok("POST", f"{core}/pods", manifest("v1", "Pod", "p", spec=deployment()["spec"]["template"]["spec"]))
    assert row(http, MAPS) == {"Name": "a", "Data": 1}
    assert row(http, core) == {"Name": "default", "Status": "Active"}
    assert row(http, DEPLOYMENTS) == {"Name": "web", "Ready": "0/2", "Up-to-date": 0, "Available": 0}
    assert row(http, f"{core}/services/s") == {
        "Name": "s",
        "Type": "ClusterIP",
        "External-IP": "<none>",
        "Port(s)": "80/TCP",
    }
    assert row(http, f"{core}/pods") == {"Name": "p", "Ready": "0/1", "Status": "Pending", "Restarts": "0"}


def test_custom_resources_come_and_go_with_their_definition(http):
    http.ok("POST", DEFINITIONS, widget_definition())
    listed = {each["name"]: each for each in http.ok("GET", "/apis/example.com/v1")["resources"]}
    assert (sorted(listed), listed["widgets"]["shortNames"]) == (["widgets", "widgets/scale", "widgets/status"], ["wd"])
    http.ok("POST", WIDGETS, widget(size=2))
    assert row(http, WIDGETS) == {"Name": "w", "Size": 2}
    http.ok("PATCH", f"{WIDGETS}/w/scale", {"spec": {"replicas": 3}}, MERGE)
    assert [(item["kind"], item["spec"]) for item in http.ok("GET", WIDGETS)["items"]] == [("Widget", {"size": 3})]
    http.ok("DELETE", f"{DEFINITIONS}/widgets.example.com")
    assert http.send("GET", WIDGETS).status == 404
    http.ok("POST", DEFINITIONS, widget_definition())
    assert names(http.ok("GET", WIDGETS)) == []


@pytest.mark.slow
def test_sixteen_threads_writing_a_thousand_objects_lose_none(http):
    def write(first):
        link = HTTPConnection(urlsplit(http.url).netloc, timeout=60)
        for number in range(first, 1000, 16):
            link.request(
                "POST", MAPS, json.dumps(config_map(f"m{number}", n=str(number))), {"Content-Type": "application/json"}
            )
            assert link.getresponse().read()
        link.close()

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(write, range(16)))
    items = http.ok("GET", MAPS)["items"]
    assert {item["metadata"]["name"]: item["data"]["n"] for item in items} == {f"m{n}": str(n) for n in range(1000)}
    assert len({item["metadata"]["resourceVersion"] for item in items}) == 1000
