"""A real server's refusals lead to the same fields as the fake's."""

import random

import pytest

from pytest_applier.cluster.backend import Refusal
from pytest_applier.cluster.real.refusals import locate
from pytest_applier.values.findings import ApplierError

from support.clusters import config_map, deployment, manifest, route, widget, widget_definition

CONTAINER = ("spec", "template", "spec", "containers", 0)


def create(cluster, body):
    return cluster.backend.create(cluster.backend.resource(body["apiVersion"], body["kind"]), body, "default")


@pytest.mark.parametrize(
    ("body", "status", "causes"),
    [
        (
            deployment(replicas="2", env=[{"name": "A", "value": "a"}, {"name": "B", "value": 1}]),
            400,
            {(("spec", "replicas"), "an integer"), ((*CONTAINER, "env", 1, "value"), "text")},
        ),
        (deployment(ports=[{"containerPort": 70000}]), 422, {((*CONTAINER, "ports", 0, "containerPort"), "")}),
        (config_map("a", **{"a.b/c": ""}), 422, {(("data", "a.b/c"), "")}),
        (widget(size="2"), 422, {(("spec", "size"), "an integer")}),
        (route(to={"kind": "Service", "name": "a", "weight": "1"}), 400, {(("spec", "to", "weight"), "an integer")}),
    ],
)
def test_causes(cluster, body, status, causes):
    if body["kind"] == "Widget":
        create(cluster, widget_definition())
    with pytest.raises(Refusal) as raised:
        create(cluster, body)
    assert (raised.value.status, {(cause.path, cause.expected) for cause in raised.value.causes}) == (status, causes)


@pytest.mark.parametrize("patch_type", ["merge", "strategic"])
def test_a_wrong_type_in_a_patch(cluster, patch_type):
    create(cluster, deployment())
    deployments = cluster.backend.resource("apps/v1", "Deployment")
    with pytest.raises(Refusal) as raised:
        cluster.backend.patch(deployments, "web", {"spec": {"replicas": "2"}}, patch_type, "default")
    assert [(cause.path, cause.expected) for cause in raised.value.causes] == [(("spec", "replicas"), "an integer")]


def test_unknown_fields(cluster):
    written = create(cluster, {**deployment(imag="a"), "a.b": 1, "é": 1})
    assert set(written.unknown_fields) == {(*CONTAINER, "imag"), ("a.b",), ("é",)}
    assert create(cluster, route(hots="a")).unknown_fields == (("spec", "hots"),)


def test_resources_are_described_alike(cluster):
    create(cluster, widget_definition())
    found = [
        cluster.backend.resource(*key)
        for key in [("apps/v1", "Deployment"), ("example.com/v1", "Widget"), ("route.openshift.io/v1", "Route")]
    ]
    assert [(each.plural, each.custom, each.subresources) for each in found] == [
        ("deployments", False, ("scale", "status")),
        ("widgets", True, ("scale", "status")),
        ("routes", False, ("status",)),
    ]
    assert set(found) <= set(cluster.backend.resources())
    assert [cluster.backend.resource(version, "Deployment") for version in ("apps/v2", "a b/?", "../v1", "")] == [
        None
    ] * 4


def test_deleting_without_a_name_deletes_nothing(cluster):
    create(cluster, config_map("a"))
    for name in ("", ".", "/"):
        with pytest.raises(Refusal):
            cluster.backend.delete(cluster.backend.resource("v1", "ConfigMap"), name, "default")
    assert cluster.get("cm", "a")


def test_a_pod_needs_no_service_account(cluster):
    spec = {**deployment()["spec"]["template"]["spec"], "serviceAccountName": "absent"}
    assert create(cluster, manifest("v1", "Pod", "p", spec=spec)).created


@pytest.mark.oracle
@pytest.mark.parametrize("api_version", ["networking.k8s.io/v1", "nodots/v1"])
def test_a_kind_that_cannot_be_adopted_is_not_verified(real, api_version):
    with pytest.raises(ApplierError, match="not-verified: a real API server cannot be taught `Gizmo`"):
        real.backend.adopt_kind(api_version, "Gizmo", True)


def test_any_field_name_gives_a_path():
    generator = random.Random(1)
    sent = {"a": [{"a.a": {"[": 1}}, None], "": {"0": []}}
    for _ in range(2000):
        field = "".join(generator.choices("a.[]0{}", k=generator.randrange(10)))
        assert all(isinstance(key, str | int) for key in locate(field, sent))
    assert locate("a[0].a.a[[]", sent) == ("a", 0, "a.a", "[")
