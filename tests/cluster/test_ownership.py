"""Server-side apply and owners, with the same requests to the fake and to a real API server."""

import pytest

from pytest_applier.cluster.backend import Refusal, WriteOptions

from support.clusters import (
    APPLY,
    DEFINITIONS,
    DEPLOYMENTS,
    MAPS,
    MERGE,
    ROUTES,
    STRATEGIC,
    WIDGETS,
    Http,
    config_map,
    deployment,
    manifest,
    names,
    route,
    widget,
    widget_definition,
)

WEB = f"{DEPLOYMENTS}/web"


def apply(http, path, manager, body, options=""):
    return http.send("PATCH", f"{path}?fieldManager={manager}{options}", body, APPLY)


def applied(*arguments):
    status, body, _ = apply(*arguments)
    assert status < 300, body
    return body


def owned(body):
    return {(entry["manager"], entry["operation"]): entry["fieldsV1"] for entry in body["metadata"]["managedFields"]}


def only(**spec):
    return manifest("apps/v1", "Deployment", "web", spec=spec)


def containers(*listed):
    return only(template={"spec": {"containers": list(listed)}})


def env(*keys):
    return [{"name": key, "value": "1"} for key in keys]


def container_of(body):
    return body["spec"]["template"]["spec"]["containers"][0]


def test_a_manager_owns_what_it_sets(http):
    body = applied(http, WEB, "one", deployment(ports=[{"containerPort": 80}], args=["-v"]))
    port = {'k:{"containerPort":80,"protocol":"TCP"}': {".": {}, "f:containerPort": {}}}
    container = {".": {}, "f:args": {}, "f:image": {}, "f:name": {}, "f:ports": port}
    template = {"f:metadata": {"f:labels": {"f:app": {}}}, "f:spec": {"f:containers": {'k:{"name":"a"}': container}}}
    assert owned(body) == {("one", "Apply"): {"f:spec": {"f:replicas": {}, "f:selector": {}, "f:template": template}}}


def test_what_a_manager_leaves_out_goes_or_gets_its_default(http):
    applied(http, WEB, "one", deployment(replicas=3, env=env("A", "B"), livenessProbe={"tcpSocket": {"port": 1}}))
    second = deployment(env=env("B"))
    del second["spec"]["replicas"]
    body = applied(http, WEB, "one", second)
    assert (body["spec"]["replicas"], container_of(body)["env"]) == (1, env("B"))
    assert "livenessProbe" not in container_of(body)


def test_a_shared_field_stays_until_its_last_manager_leaves_it_out(http):
    path = f"{MAPS}/a"
    applied(http, path, "one", config_map("a", shared="1", own="1"))
    applied(http, path, "two", config_map("a", shared="1"))
    assert applied(http, path, "one", manifest("v1", "ConfigMap", "a"))["data"] == {"shared": "1"}
    assert "data" not in applied(http, path, "two", manifest("v1", "ConfigMap", "a"))


def test_a_struct_that_loses_its_fields_goes_too(http):
    applied(http, WEB, "one", deployment(securityContext={"runAsUser": 1}))
    assert "securityContext" not in container_of(applied(http, WEB, "one", deployment(securityContext={})))


def test_the_same_apply_again_changes_nothing(http):
    first = applied(http, WEB, "one", deployment())
    assert applied(http, WEB, "one", deployment()) == first


def test_a_conflict_names_the_manager_and_force_takes_the_field(http):
    applied(http, WEB, "one", deployment())
    status, refusal, _ = apply(http, WEB, "two", only(replicas=2))
    assert (status, refusal["message"]) == (409, 'Apply failed with 1 conflict: conflict with "one": .spec.replicas')
    cause = {"reason": "FieldManagerConflict", "message": 'conflict with "one"', "field": ".spec.replicas"}
    assert refusal["details"]["causes"] == [cause]
    assert applied(http, WEB, "two", only(replicas=2), "&force=true&dryRun=All")["spec"]["replicas"] == 2
    assert apply(http, WEB, "two", only(replicas=2)).status == 409
    managers = owned(applied(http, WEB, "two", only(replicas=2), "&force=true"))
    assert managers["two", "Apply"] == {"f:spec": {"f:replicas": {}}}
    assert "f:replicas" not in managers["one", "Apply"]["f:spec"]


def test_other_writes_own_what_they_change(http):
    http.ok("POST", f"{DEPLOYMENTS}?fieldManager=maker", deployment())
    http.ok("PATCH", WEB, containers({"name": "a", "image": "a:2"}), STRATEGIC, **{"User-Agent": "editor/1.0"})
    http.ok("PATCH", f"{WEB}/scale?fieldManager=scaler", {"spec": {"replicas": 5}}, MERGE)
    wanted = deployment(imagePullPolicy="Never")
    wanted["spec"]["revisionHistoryLimit"] = 1
    assert apply(http, WEB, "one", wanted).body["message"].splitlines() == [
        'Apply failed with 4 conflicts: conflicts with "editor" using apps/v1:',
        '- .spec.template.spec.containers[name="a"].image',
        'conflicts with "maker" using apps/v1:',
        "- .spec.revisionHistoryLimit",
        '- .spec.template.spec.containers[name="a"].imagePullPolicy',
        'conflicts with "scaler" with subresource "scale" using apps/v1:',
        "- .spec.replicas",
    ]


def test_an_update_after_an_apply_takes_its_fields(http):
    applied(http, f"{MAPS}/a", "one", config_map("a", k="1", gone="1"))
    body = http.ok("PATCH", f"{MAPS}/a?fieldManager=editor", {"data": {"k": "2", "gone": None}}, MERGE)
    assert owned(body) == {("editor", "Update"): {"f:data": {"f:k": {}}}}


def test_nobody_owns_what_the_server_allocates(http):
    path = "/api/v1/namespaces/default/services"
    http.ok("POST", path, manifest("v1", "Service", "s", spec={"type": "NodePort", "ports": [{"port": 80}]}))
    wanted = manifest("v1", "Service", "s", spec={"ports": [{"port": 80, "nodePort": 30080}]})
    assert applied(http, f"{path}/s", "one", wanted)["spec"]["ports"][0]["nodePort"] == 30080


def test_nobody_owns_the_fields_of_a_seed(cluster, http):
    cluster.seed([config_map("a", k="1", other="1"), route()])
    assert applied(http, f"{MAPS}/a", "one", config_map("a", k="2"))["data"] == {"k": "2", "other": "1"}
    assert applied(http, f"{ROUTES}/web", "one", route(host="b.example.com"))["spec"]["host"] == "b.example.com"


def test_elements_of_several_managers_keep_their_order(http):
    applied(http, WEB, "one", deployment(env=env("A", "B", "C")))
    body = applied(http, WEB, "two", containers({"name": "a", "env": env("X", "B", "Y")}))
    assert container_of(body)["env"] == env("A", "X", "B", "C", "Y")
    assert container_of(applied(http, WEB, "one", deployment(env=env("C", "A"))))["env"] == env("X", "B", "C", "Y", "A")


def test_status_has_managers_of_its_own(http):
    applied(http, WEB, "one", {**deployment(), "status": {"replicas": 9}})
    body = applied(http, f"{WEB}/status", "controller", {**only(replicas=7), "status": {"replicas": 2}})
    assert (body["spec"]["replicas"], body["status"]) == (1, {"replicas": 2})
    assert owned(body)["controller", "Apply"] == {"f:status": {"f:replicas": {}}}


@pytest.mark.parametrize(
    ("container", "fault"),
    [
        ({"imag": "a"}, '.spec.template.spec.containers[name="a"].imag: field not declared in schema'),
        ({"env": env("A", "A")}, '.spec.template.spec.containers[name="a"].env: duplicate entries for key [name="A"]'),
    ],
)
def test_an_apply_refuses_what_other_writes_warn_of(http, container, fault):
    status, refusal, _ = apply(http, WEB, "one", deployment(**container), "&fieldValidation=Ignore")
    assert (status, refusal["message"].partition("): ")[2]) == (500, fault)


def test_options_and_entries_that_do_not_go_with_a_write(http):
    body = applied(http, f"{MAPS}/a", "one", config_map("a", k="1"))
    assert http.refused("PATCH", f"{MAPS}/a?force=true", {}, MERGE) == (422, "Invalid")
    assert http.refused("PATCH", f"{MAPS}/a?fieldManager=one", body, APPLY) == (400, "BadRequest")


def test_a_client_may_rename_or_clear_the_managers(http):
    [entry] = applied(http, f"{MAPS}/a", "one", config_map("a", k="1"))["metadata"]["managedFields"]
    renamed = http.ok("PATCH", f"{MAPS}/a", {"metadata": {"managedFields": [{**entry, "manager": "two"}]}}, MERGE)
    assert list(owned(renamed)) == [("two", "Apply")]
    assert (
        "managedFields" not in http.ok("PATCH", f"{MAPS}/a", {"metadata": {"managedFields": [{}]}}, MERGE)["metadata"]
    )


def test_kubectl_takes_over_from_client_side_apply(cluster, http):
    cluster.apply(config_map("a", k="1"))
    assert apply(http, f"{MAPS}/a", "other", config_map("a", k="2")).status == 409
    [copy] = applied(http, f"{MAPS}/a", "kubectl", config_map("a", k="2"))["metadata"]["annotations"].values()
    assert '"data":{"k":"2"}' in copy


def test_a_definition_says_how_its_lists_merge(http):
    named = {"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}}
    words = {"type": "array", "items": {"type": "string"}}
    parts = {"type": "array", "items": named, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]}
    http.ok(
        "POST", DEFINITIONS, widget_definition(parts=parts, tags={**words, "x-kubernetes-list-type": "set"}, args=words)
    )
    applied(http, f"{WIDGETS}/w", "one", widget(parts=[{"name": "a"}], tags=["a"], args=["a"]))
    spec = applied(http, f"{WIDGETS}/w", "two", widget(parts=[{"name": "b"}], tags=["b"]))["spec"]
    assert spec == {"parts": [{"name": "a"}, {"name": "b"}], "tags": ["a", "b"], "args": ["a"]}
    assert apply(http, f"{WIDGETS}/w", "two", widget(args=["b"])).body["message"].endswith('"one": .spec.args')


def test_openshift_kinds_have_owners_too(cluster):
    backend = cluster.backend
    routes = backend.resource("route.openshift.io/v1", "Route")
    one, two = (WriteOptions(field_manager=name, force=False) for name in ("one", "two"))
    backend.patch(routes, "web", route(path="/a"), "apply", "default", one)
    with pytest.raises(Refusal, match=r'conflict with "one": .spec.path') as raised:
        backend.patch(routes, "web", route(path="/b"), "apply", "default", two)
    assert raised.value.causes[0].path == ("spec", "path")
    assert "path" not in backend.patch(routes, "web", route(), "apply", "default", one).object["spec"]


def test_a_patch_of_scale_may_name_the_workloads_kind(http):
    http.ok("POST", DEPLOYMENTS, deployment())
    patch = {"kind": "Deployment", "metadata": {"name": "web", "namespace": "default"}, "spec": {"replicas": 3}}
    assert http.ok("PATCH", f"{WEB}/scale", patch, STRATEGIC)["spec"] == {"replicas": 3}


@pytest.fixture
def family(fake):
    """A real API server would need a garbage collector."""
    http = Http(fake.url)

    def make(name, *owners, **metadata):
        references = [{"apiVersion": "v1", "kind": "ConfigMap", "name": "x", "uid": uid} for uid in owners]
        body = {"metadata": {"name": name, "ownerReferences": references, **metadata}}
        return http.ok("POST", MAPS, body)["metadata"]["uid"]

    parent, other = make("parent"), make("other")
    make("grandchild", make("child", parent))
    make("shared", parent, other)
    make("held", parent, finalizers=["example.com/hold"])
    with http.session:
        yield http


def test_dependants_go_with_their_last_owner(family):
    family.ok("DELETE", f"{MAPS}/parent?dryRun=All")
    assert len(names(family.ok("GET", MAPS))) == 6
    family.ok("DELETE", f"{MAPS}/parent")
    assert names(family.ok("GET", MAPS)) == ["held", "other", "shared"]
    assert "deletionTimestamp" in family.ok("GET", f"{MAPS}/held")["metadata"]
    family.ok("DELETE", f"{MAPS}/other")
    assert names(family.ok("GET", MAPS)) == ["held"]


def test_orphans_stay(family):
    family.ok("DELETE", f"{MAPS}/parent", {"propagationPolicy": "Orphan"})
    assert names(family.ok("GET", MAPS)) == ["child", "grandchild", "held", "other", "shared"]
    assert "ownerReferences" not in family.ok("GET", f"{MAPS}/child")["metadata"]


def test_a_long_line_of_owners_goes_at_once(fake):
    def link(number):
        owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": f"m{number - 1}", "uid": f"u{number - 1}"}
        return {**config_map(""), "metadata": {"name": f"m{number}", "uid": f"u{number}", "ownerReferences": [owner]}}

    fake.seed(map(link, range(1100)))
    fake.delete("cm", "m0")
    assert fake.list("cm") == []
