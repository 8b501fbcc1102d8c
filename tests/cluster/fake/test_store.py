"""State: versions, subresources, deletion, selectors, events and seeds."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_applier.cluster.backend import WriteOptions
from pytest_applier.cluster.fake.backend import FakeBackend
from pytest_applier.cluster.schema.values import copied

from support.fake import DRY_RUN, create, deployment, manifest, refusal

MAPS, NAMESPACES, SERVICES = (FakeBackend().resource("v1", kind) for kind in ("ConfigMap", "Namespace", "Service"))
DEPLOYMENTS = FakeBackend().resource("apps/v1", "Deployment")


@pytest.fixture
def backend():
    return FakeBackend()


def names(objects):
    return [body["metadata"]["name"] for body in objects]


def test_arguments_and_answers_are_not_shared_with_the_store(backend):
    body = deployment()
    before = copied(body)
    create(backend, body).object["spec"]["replicas"] = 7
    assert body == before
    body["spec"]["selector"]["matchLabels"]["app"] = "changed"
    backend.get(DEPLOYMENTS, "a", "default")["spec"]["replicas"] = 8
    spec = backend.get(DEPLOYMENTS, "a", "default")["spec"]
    assert (spec["replicas"], spec["selector"]) == (1, before["spec"]["selector"])


def test_a_uid_is_the_same_on_every_run_and_new_for_each_object(backend):
    def uid(cluster, name):
        return create(cluster, manifest("v1", "ConfigMap", name=name)).object["metadata"]["uid"]

    first, other = uid(backend, "a"), uid(backend, "b")
    backend.delete(MAPS, "a", "default")
    assert len({first, other, uid(backend, "a")}) == 3
    assert uid(FakeBackend(), "b") == other


def test_generation_follows_the_spec_and_version_follows_any_change(backend):
    def counters(patch):
        metadata = backend.patch(DEPLOYMENTS, "a", patch, "merge", "default").object["metadata"]
        return metadata["generation"], int(metadata["resourceVersion"]) - start

    start = int(create(backend, deployment()).object["metadata"]["resourceVersion"])
    assert counters({"spec": {"replicas": 1}, "metadata": {"creationTimestamp": None}}) == (1, 0)
    assert counters({"metadata": {"labels": {"a": "b"}}}) == (1, 1)
    assert counters({"spec": {"replicas": 2}}) == (2, 2)


def test_generated_names_differ_and_repeat_from_run_to_run():
    def generated():
        backend, body = FakeBackend(), manifest("v1", "ConfigMap", "", metadata={"generateName": "a-"})
        return names(create(backend, body).object for _ in range(50))

    assert generated() == generated()
    assert len(set(generated())) == 50


def test_a_resource_version_may_not_be_sent_on_creation(backend):
    body = manifest("v1", "ConfigMap", metadata={"resourceVersion": "5"})
    assert refusal(create, backend, body).causes[0].path == ("metadata", "resourceVersion")


def test_status_is_written_only_through_its_subresource(backend):
    assert create(backend, {**deployment(), "status": {"replicas": 3}}).object["status"] == {}
    change = {"spec": {"replicas": 5}, "status": {"replicas": 3}}
    through = backend.patch(DEPLOYMENTS, "a", change, "merge", "default", WriteOptions(subresource="status")).object
    assert (through["spec"]["replicas"], through["status"]) == (1, {"replicas": 3})
    direct = backend.patch(DEPLOYMENTS, "a", {**change, "status": {"replicas": 9}}, "merge", "default").object
    assert (direct["spec"]["replicas"], direct["status"]) == (5, {"replicas": 3})
    assert refusal(backend.get, MAPS, "a", "default", "status").status == 404


def test_scale(backend):
    create(backend, deployment(replicas=2))
    scale, through = backend.get(DEPLOYMENTS, "a", "default", "scale"), WriteOptions(subresource="scale")
    assert (scale["spec"], scale["status"]) == ({"replicas": 2}, {"replicas": 0, "selector": "app=a"})
    backend.patch(DEPLOYMENTS, "a", {"spec": {"replicas": 0}}, "merge", "default", through)
    assert backend.get(DEPLOYMENTS, "a", "default")["spec"]["replicas"] == 0
    assert refusal(backend.replace, DEPLOYMENTS, "a", scale, "default", through).reason == "Conflict"
    assert (
        refusal(backend.patch, DEPLOYMENTS, "a", {"spec": {"replicas": -1}}, "merge", "default", through).status == 422
    )


def test_a_dry_run_changes_nothing(backend):
    create(backend, manifest("v1", "ConfigMap"))
    revision = backend.revision
    assert backend.patch(MAPS, "a", {"data": {"k": "v"}}, "merge", "default", DRY_RUN).object["data"] == {"k": "v"}
    backend.delete(MAPS, "a", "default", dry_run=True)
    create(backend, manifest("project.openshift.io/v1", "ProjectRequest", "shop"), dry_run=True)
    assert backend.revision == revision


def test_a_namespace_starts_empty_and_takes_its_contents_along(backend):
    create(backend, manifest("v1", "Namespace", "shop"))
    assert not [r for r in backend.resources() if r.namespaced and backend.select(r, "shop")]
    for namespace in ("shop", "default"):
        create(backend, manifest("v1", "ConfigMap"), namespace)
    backend.delete(NAMESPACES, "shop", "")
    assert [body["metadata"]["namespace"] for body in backend.select(MAPS, None)] == ["default"]
    assert refusal(backend.delete, NAMESPACES, "default", "").reason == "Forbidden"


def test_finalizers_hold_an_object_until_they_are_removed(backend):
    create(backend, manifest("v1", "ConfigMap", metadata={"finalizers": ["example.com/keep"]}))
    backend.delete(MAPS, "a", "default")
    assert backend.get(MAPS, "a", "default")["metadata"]["deletionTimestamp"]
    more = {"metadata": {"finalizers": ["example.com/more"]}}
    assert "no new finalizers" in refusal(backend.patch, MAPS, "a", more, "strategic", "default").message
    backend.patch(MAPS, "a", {"metadata": {"finalizers": None}}, "merge", "default")
    assert not backend.select(MAPS, "default")


@pytest.mark.parametrize(
    ("labels", "fields", "wanted"),
    [
        ("tier=web", "", "a"),
        ("tier==web,size>1", "", "a"),
        ("tier!=web", "", "bc"),
        (" tier in ( web , db ) ", "", "ab"),
        ("tier notin (web),tier", "", "b"),
        ("!tier", "", "c"),
        ("size<2", "", ""),
        ("", "metadata.name!=a,metadata.namespace==default", "bc"),
    ],
)
def test_selectors(backend, labels, fields, wanted):
    for name, own in (("c", {}), ("b", {"tier": "db"}), ("a", {"tier": "web", "size": "2"})):
        create(backend, manifest("v1", "ConfigMap", name, metadata={"labels": own}))
    assert "".join(names(backend.select(MAPS, "default", labels, fields))) == wanted


@pytest.mark.parametrize(
    ("labels", "fields"),
    [("a=b,", ""), ("a in b", ""), ("a b", ""), ("a>b", ""), ("a=$", ""), ("", "a"), ("", "data.k=v")],
)
def test_malformed_selectors(backend, labels, fields):
    assert refusal(backend.select, MAPS, "default", labels, fields).status == 400


def test_events_follow_a_snapshot(backend):
    _, revision = backend.snapshot(MAPS, None)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(backend.events_since, revision, 5)
        create(backend, manifest("v1", "ConfigMap"))
        assert waiting.result()[0].type == "ADDED"
    backend.patch(MAPS, "a", {"data": {"k": "v"}}, "merge", "default")
    backend.delete(MAPS, "a", "default")
    events = backend.events_since(revision, 0)
    assert [(event.type, "data" in event.object) for event in events] == [
        ("ADDED", False),
        ("MODIFIED", True),
        ("DELETED", True),
    ]
    assert events[1].previous == events[0].object
    backend.reset()
    assert refusal(backend.events_since, revision, 0).status == 410


def test_threads_lose_nothing(backend):
    create(backend, manifest("v1", "ConfigMap", "shared"))

    def write(number):
        create(backend, manifest("v1", "ConfigMap", f"own-{number}"))
        backend.patch(MAPS, "shared", {"data": {str(number): ""}}, "merge", "default")

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(write, range(100)))
    assert len(backend.select(MAPS, "default")) == 101
    assert len(backend.get(MAPS, "shared", "default")["data"]) == 100


def service(name, **port):
    return manifest("v1", "Service", name, spec={"type": "NodePort", "ports": [{"port": 80, **port}]})


def test_a_service_keeps_its_address_and_holds_its_node_port(backend):
    spec = create(backend, service("a")).object["spec"]
    assert backend.replace(SERVICES, "a", service("a"), "default").object["spec"] == spec
    moved = {"spec": {"clusterIP": "10.9.9.9"}}
    assert "may not change" in refusal(backend.patch, SERVICES, "a", moved, "merge", "default").message
    rival = service("b", nodePort=spec["ports"][0]["nodePort"])
    assert "already allocated" in refusal(create, backend, rival).message
    assert "valid range" in refusal(create, backend, service("b", nodePort=80)).message
    backend.patch(SERVICES, "a", {"spec": {"type": "ClusterIP"}}, "merge", "default")
    assert create(backend, rival).object["spec"]["clusterIP"] != spec["clusterIP"]


def test_autoscaler_versions_show_one_object(backend):
    old, new = (backend.resource(f"autoscaling/{version}", "HorizontalPodAutoscaler") for version in ("v1", "v2"))
    target = {"apiVersion": "v1", "kind": "DeploymentConfig", "name": "a"}
    backend.create(old, {"metadata": {"name": "a"}, "spec": {"scaleTargetRef": target, "maxReplicas": 2}}, "default")
    backend.patch(old, "a", {"spec": {"targetCPUUtilizationPercentage": 50}}, "merge", "default")
    [metric] = backend.get(new, "a", "default")["spec"]["metrics"]
    assert metric["resource"]["target"]["averageUtilization"] == 50


def test_a_seed_keeps_status_and_unknown_fields_and_gets_its_namespace(backend):
    backend.seed({**deployment(novel=1, replicas=-1), "status": {"replicas": 2}}, "shop")
    body = backend.get(DEPLOYMENTS, "a", "shop")
    assert (body["spec"]["novel"], body["spec"]["replicas"], body["status"]) == (1, -1, {"replicas": 2})
    assert backend.get(NAMESPACES, "shop", "")["status"]["phase"] == "Active"
    written = backend.patch(DEPLOYMENTS, "a", {"spec": {"replicas": 1, "typo": 1}}, "merge", "shop")
    assert written.unknown_fields == (("spec", "typo"),)


def test_an_update_is_not_blamed_for_a_seeds_faults(backend):
    body = {**deployment(), "apiVersion": "extensions/v1beta1"}
    del body["spec"]["selector"]
    backend.seed(body)
    assert (
        backend.patch(DEPLOYMENTS, "a", {"spec": {"replicas": 2}}, "merge", "default").object["spec"]["replicas"] == 2
    )
    refused = refusal(backend.patch, DEPLOYMENTS, "a", {"spec": {"replicas": -1}}, "merge", "default")
    assert [cause.field for cause in refused.causes] == ["spec.replicas"]


def test_a_seed_with_wrong_types_can_be_written_over(backend):
    backend.seed(manifest("apps/v1", "Deployment", spec={"selector": "x", "replicas": "2"}))
    assert backend.replace(DEPLOYMENTS, "a", deployment(), "default").object["spec"]["replicas"] == 1


def test_a_seed_of_an_unknown_kind_is_adopted(backend):
    backend.seed(manifest("example.com/v1", "Policy", "a:b", metadata={"namespace": "shop"}, anything=[1]))
    resource = backend.resource("example.com/v1", "Policy")
    assert (resource.plural, resource.namespaced, resource.has_schema) == ("policies", True, False)
    assert backend.get(resource, "a:b", "shop")["anything"] == [1]
    assert refusal(backend.seed, {"apiVersion": "v1", "kind": "ConfigMap"}).causes[0].path == ("metadata", "name")


def test_what_is_not_implemented_is_refused_by_name(backend):
    assert "TokenReview" in refusal(create, backend, manifest("authentication.k8s.io/v1", "TokenReview")).message
    assert create(backend, manifest("authorization.k8s.io/v1", "SelfSubjectAccessReview")).object["status"]["allowed"]
