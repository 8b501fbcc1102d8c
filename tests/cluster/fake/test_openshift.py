import pytest

from pytest_applier.cluster.backend import Refusal
from pytest_applier.cluster.fake.backend import FakeBackend

from support.fake import answer, corpus_objects, create, deployment, dry_create, manifest, refusal, resource_of

PROJECT, AUTHORIZATION, RBAC = (
    "project.openshift.io/v1",
    "authorization.openshift.io/v1",
    "rbac.authorization.k8s.io/v1",
)
TAG = {"kind": "ImageStreamTag", "name": "a:1"}


@pytest.fixture
def backend():
    return FakeBackend()


def get(backend, api_version, kind, name, namespace=""):
    return backend.get(backend.resource(api_version, kind), name, namespace)


def test_a_request_makes_a_project_its_namespace_and_an_admin_binding(backend):
    request = manifest(PROJECT, "ProjectRequest", "shop", displayName="Shop")
    assert create(backend, request).object["kind"] == "Project"
    assert get(backend, "v1", "Namespace", "shop")["metadata"]["annotations"]["openshift.io/display-name"] == "Shop"
    assert get(backend, RBAC, "RoleBinding", "admin", "shop")["roleRef"]["name"] == "admin"
    # `oc apply` looks first, finds nothing, and creates again.
    assert refusal(get, backend, PROJECT, "ProjectRequest", "shop").status == 404
    assert refusal(create, backend, request).message == 'project.project.openshift.io "shop" already exists'


@pytest.mark.parametrize(("name", "status"), [("openshift-shop", 403), ("kube", 403), ("a", 422), ("Shop", 422)])
def test_names_that_cannot_be_requested(backend, name, status):
    refused = refusal(create, backend, manifest(PROJECT, "ProjectRequest", name))
    assert (refused.status, refused.causes[0].path) == (status, ("metadata", "name"))


def test_projects_are_namespaces(backend):
    projects = backend.resource(PROJECT, "Project")
    create(backend, manifest("v1", "Namespace", "shop"))
    assert refusal(create, backend, manifest(PROJECT, "Project", "shop")).reason == "AlreadyExists"
    revision = backend.revision
    backend.delete(projects, "shop", "")
    assert {event.object["kind"] for event in backend.events_since(revision, 0)} == {"Namespace", "Project"}


def test_user_and_group_names_override_subjects(backend):
    names = {"userNames": ["ann", "system:serviceaccount:ci:bot"], "groupNames": ["ops"]}
    body = manifest(
        AUTHORIZATION, "RoleBinding", roleRef={"name": "edit"}, subjects=[{"kind": "User", "name": "x"}], **names
    )
    written = create(backend, body)
    assert ({key: written.object[key] for key in names}, written.unknown_fields) == (names, ())
    stored = get(backend, RBAC, "RoleBinding", "a", "default")
    assert stored["roleRef"]["kind"] == "ClusterRole"
    assert [(s["kind"], s["name"]) for s in stored["subjects"]] == [
        ("User", "ann"),
        ("ServiceAccount", "bot"),
        ("Group", "ops"),
    ]
    change = {"roleRef": {"name": "view"}}
    assert (
        "cannot change" in refusal(backend.patch, resource_of(backend, body), "a", change, "merge", "default").message
    )


def test_a_role_without_groups_is_for_the_core_group(backend):
    create(backend, manifest(AUTHORIZATION, "Role", rules=[{"verbs": ["get"], "resources": ["pods"]}]))
    assert get(backend, RBAC, "Role", "a", "default")["rules"][0]["apiGroups"] == [""]


def test_a_template_holds_any_objects_and_a_groupless_one_can_be_seeded(backend):
    objects = [{"kind": "Service", "spec": {"ports": "${{PORTS}}", "none": None}}]
    create(backend, manifest("template.openshift.io/v1", "Template", objects=objects))
    backend.seed(manifest("v1", "Template", objects=objects), "openshift")
    for namespace in ("default", "openshift"):
        assert get(backend, "template.openshift.io/v1", "Template", "a", namespace)["objects"] == objects


def config(container=None, **spec):
    return manifest(
        "apps.openshift.io/v1", "DeploymentConfig", spec={"template": deployment(container)["spec"]["template"], **spec}
    )


def route(**spec):
    return manifest("route.openshift.io/v1", "Route", spec={"to": {"name": "a"}, **spec})


def build(**spec):
    return manifest(
        "build.openshift.io/v1", "BuildConfig", spec={"strategy": {"sourceStrategy": {"from": TAG}}, **spec}
    )


@pytest.mark.parametrize(
    "body",
    [
        config({"image": " "}),
        config(
            {"image": ""},
            triggers=[{"type": "ImageChange", "imageChangeParams": {"containerNames": ["a"], "from": TAG}}],
        ),
        route(host="", port={"targetPort": "8080"}, tls={"termination": "Edge"}),
        build(output={"to": {"kind": "ImageStream", "name": "a"}}, resources={"limits": {"any": "1"}}),
        manifest("user.openshift.io/v1", "User", "Ann@example.com"),
    ],
)
def test_accepted(backend, body):
    assert create(backend, body).created


@pytest.mark.parametrize(
    ("body", "field"),
    [
        (config({"image": ""}), "spec.template.spec.containers[0].image"),
        (
            config({"volumeMounts": [{"name": "v", "mountPath": "/v"}]}),
            "spec.template.spec.containers[0].volumeMounts[0].name",
        ),
        (config(selector={"app": "b"}), "spec.template.metadata.labels"),
        (config(replicas="2"), "spec.replicas"),
        (config(strategy={"type": "RollingUpdate"}), "spec.strategy.type"),
        (config(strategy={"rollingParams": {"maxSurge": "1"}}), "spec.strategy.rollingParams.maxSurge"),
        (route(host="Shop_1.example.com"), "spec.host"),
        (route(path="/a", tls={"termination": "passthrough"}), "spec.path"),
        (route(to={"name": ""}), "spec.to.name"),
        (build(output={"to": {"kind": "ImageStreamTag", "name": "a"}}), "spec.output.to.name"),
        (manifest("image.openshift.io/v1", "ImageStream", "Shop"), "metadata.name"),
        (manifest("template.openshift.io/v1", "Template", parameters=[{"name": "A-B"}]), "parameters[0].name"),
        (
            manifest(AUTHORIZATION, "RoleBinding", roleRef={"name": "a"}, subjects=[{"kind": "user"}]),
            "subjects[0].kind",
        ),
        (manifest(AUTHORIZATION, "RoleBinding", roleRef={"name": "a", "namespace": "other"}), "roleRef.namespace"),
    ],
)
def test_refused(backend, body, field):
    assert [cause.field for cause in refusal(create, backend, body).causes] == [field]


@pytest.mark.oracle
def test_every_openshift_object_of_the_corpus_is_accepted(backend):
    objects = [body for body in corpus_objects() if "openshift" in body["apiVersion"] and resource_of(backend, body)]
    answers = [answer(dry_create, backend, body) for body in objects]
    assert len(objects) > 200
    causes = [cause for found in answers if isinstance(found, Refusal) for cause in found.causes or [found]]
    # That word stands in for a parameter, and is no image stream tag.
    assert [cause.message for cause in causes if 'Invalid value: "example"' not in cause.message] == []
