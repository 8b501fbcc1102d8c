"""OpenShift's kinds behave alike on the fake and on a real API server, which has none of its own."""

from concurrent.futures import ThreadPoolExecutor

from pytest_applier.cluster.schema.table import builtin_resources

from support.clusters import MERGE, ROUTES, STRATEGIC, config_map, deployment, manifest, names, route, template

PROJECTS = "/apis/project.openshift.io/v1/projects"
REQUESTS = "/apis/project.openshift.io/v1/projectrequests"
PROCESS = "/apis/template.openshift.io/v1/namespaces/default/processedtemplates"


def test_a_project_request_makes_a_namespace_with_an_admin(http):
    request = manifest("project.openshift.io/v1", "ProjectRequest", "shop", displayName="Shop")
    http.ok("POST", f"{REQUESTS}?dryRun=All", request)
    assert "shop" not in names(http.ok("GET", PROJECTS))
    assert http.ok("POST", REQUESTS, request)["kind"] == "Project"
    assert http.ok("GET", "/api/v1/namespaces/shop")["metadata"]["annotations"]["openshift.io/display-name"] == "Shop"
    assert names(http.ok("GET", "/apis/rbac.authorization.k8s.io/v1/namespaces/shop/rolebindings")) == ["admin"]
    assert {"shop", "openshift"} <= set(names(http.ok("GET", PROJECTS)))
    assert http.refused("POST", REQUESTS, request) == (409, "AlreadyExists")
    http.ok("DELETE", f"{PROJECTS}/shop")
    assert http.refused("GET", "/api/v1/namespaces/shop") == (404, "NotFound")


def test_processed_templates(http):
    assert http.refused("POST", PROCESS, template()) == (422, "Invalid")
    given = {**template(), "parameters": [{"name": "NAME", "value": "a"}, {"name": "VALUE", "value": "1"}]}
    assert http.ok("POST", PROCESS, given)["objects"] == [config_map("a", value="1")]
    assert http.refused("POST", PROCESS, {**given, "parameters": 3}) == (400, "BadRequest")
    assert names(http.ok("GET", PROCESS.replace("processed", ""))) == []


def test_a_template_is_stored_with_its_objects(http):
    path = "/apis/template.openshift.io/v1/namespaces/openshift/templates"
    http.ok("POST", path, template())
    assert http.ok("GET", f"{path}/settings")["objects"] == template()["objects"]


def test_refusals(http):
    assert http.refused("GET", f"{ROUTES}/web") == (404, "NotFound")
    assert http.refused("POST", ROUTES, route(host=1)) == (400, "BadRequest")
    assert http.refused("POST", ROUTES.replace("default", "absent"), route()) == (404, "NotFound")
    first = http.ok("POST", ROUTES, route())
    assert http.refused("POST", ROUTES, route()) == (409, "AlreadyExists")
    http.ok("PUT", f"{ROUTES}/web", {**first, "spec": {**first["spec"], "path": "/a"}})
    assert http.refused("PUT", f"{ROUTES}/web", first) == (409, "Conflict")


def test_strategic_merge_status_and_scale(http):
    path = "/apis/apps.openshift.io/v1/namespaces/default/deploymentconfigs"
    spec = {**deployment()["spec"], "selector": {"app": "web"}}
    created = http.ok("POST", path, manifest("apps.openshift.io/v1", "DeploymentConfig", "web", spec=spec))
    assert http.ok("GET", f"{path}/web")["metadata"]["uid"] == created["metadata"]["uid"]
    patch = {"spec": {"template": {"spec": {"containers": [{"name": "b", "image": "b:1"}]}}}}
    http.ok("PATCH", f"{path}/web", patch, STRATEGIC)
    http.ok("PATCH", f"{path}/web/status", {"status": {"latestVersion": 7}}, MERGE)
    http.ok("PUT", f"{path}/web/scale", {**http.ok("GET", f"{path}/web/scale"), "spec": {"replicas": 3}})
    stored = http.ok("GET", f"{path}/web")
    assert [each["name"] for each in stored["spec"]["template"]["spec"]["containers"]] == ["b", "a"]
    assert (stored["spec"]["replicas"], stored["status"]["latestVersion"]) == (3, 7)


def test_names_that_no_custom_resource_could_have(http):
    path = "/apis/user.openshift.io/v1/groups"
    http.ok("POST", path, manifest("user.openshift.io/v1", "Group", "Web_Admins", users=["a"]))
    assert names(http.ok("GET", f"{path}?fieldSelector=metadata.name%3DWeb_Admins")) == ["Web_Admins"]
    patched = http.ok("PATCH", f"{path}/Web_Admins", {"users": ["b"]}, MERGE)
    assert (patched["users"], patched["metadata"].get("annotations")) == (["b"], None)
    http.ok("DELETE", f"{path}/Web_Admins")
    assert names(http.ok("GET", path)) == []


def test_a_role_binding_is_also_kubernetes_own(http):
    binding = manifest(
        "authorization.openshift.io/v1", "RoleBinding", "system:viewers", roleRef={"name": "view"}, userNames=["a"]
    )
    http.ok("POST", "/apis/authorization.openshift.io/v1/namespaces/default/rolebindings", binding)
    stored = http.ok("GET", "/apis/rbac.authorization.k8s.io/v1/namespaces/default/rolebindings/system:viewers")
    assert [(each["kind"], each["name"]) for each in stored["subjects"]] == [("User", "a")]


def test_watch(http):
    with http.watch(f"{ROUTES}?watch=true") as events:
        http.ok("POST", ROUTES, route())
        assert next(events)["object"]["spec"]["host"] == "web.example.com"


def test_every_kind_can_be_seeded_and_read(cluster):
    kinds = [
        each for each in builtin_resources() if each.group.endswith(".openshift.io") and each.kind != "ProjectRequest"
    ]
    for resource in kinds:
        content = {"roleRef": {"name": "view"}} if "Binding" in resource.kind else {}
        cluster.seed(manifest(resource.api_version, resource.kind, "one", **content))
        found = cluster.backend.get(resource, "one", "openshift" if resource.kind == "Template" else "default")
        assert (found["apiVersion"], found["kind"]) == (resource.api_version, resource.kind)
    assert len(kinds) >= 17


def test_patches_from_several_threads_all_land(cluster):
    cluster.apply(route())
    routes = cluster.backend.resource("route.openshift.io/v1", "Route")

    def label(key):
        cluster.backend.patch(routes, "web", {"metadata": {"labels": {key: "x"}}}, "merge", "default")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(label, "abcdefgh"))
    assert sorted(cluster.get("route", "web")["metadata"]["labels"]) == list("abcdefgh")
