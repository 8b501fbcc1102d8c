from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_applier.cluster.backend import Refusal, WriteOptions
from pytest_applier.cluster.fake.backend import FakeBackend
from pytest_applier.cluster.patches.apply import apply_patch
from pytest_applier.cluster.patches.json_patch import json_patch
from pytest_applier.cluster.patches.strategic import strategic_patch
from pytest_applier.cluster.schema.table import parse_type
from pytest_applier.cluster.schema.values import copied

from support.fake import DRY_RUN, create, deployment, manifest, refusal

DEPLOYMENTS, SERVICES = FakeBackend().resource("apps/v1", "Deployment"), FakeBackend().resource("v1", "Service")


def env(names):
    return [{"name": name} for name in names]


@pytest.mark.parametrize(
    ("patch", "wanted"),
    [
        ({"env": env("d")}, "dabc"),
        ({"env": env("bd")}, "abdc"),
        ({"env": [{"name": "b", "$patch": "delete"}]}, "ac"),
        ({"env": [*env("d"), {"$patch": "replace"}]}, "d"),
        ({"$setElementOrder/env": env("cba")}, "cba"),
        ({"$setElementOrder/env": env("abcd"), "env": env("d")}, "abcd"),
        ({"$patch": "replace", "env": env("d")}, "d"),
        ({"$retainKeys": ["image"]}, ""),
        ({"env": None}, ""),
    ],
)
def test_strategic_directives(patch, wanted):
    merged = strategic_patch({"env": env("abc")}, patch, parse_type("core.v1.Container"))
    assert merged.get("env", []) == env(wanted)


def test_strategic_merge_of_plain_lists():
    patch = {"finalizers": ["c"], "$deleteFromPrimitiveList/finalizers": ["a"]}
    assert strategic_patch({"finalizers": ["a", "b"]}, patch, parse_type("meta.v1.ObjectMeta")) == {
        "finalizers": ["c", "b"]
    }


def test_json_patch():
    operations = [
        {"op": "test", "path": "/a~1b", "value": [1, 2]},
        {"op": "add", "path": "/a~1b/-", "value": 3},
        {"op": "copy", "from": "/a~1b", "path": "/c"},
        {"op": "move", "from": "/c/0", "path": "/c/1"},
        {"op": "remove", "path": "/a~1b"},
    ]
    assert json_patch({"a/b": [1, 2]}, operations) == {"c": [2, 1, 3]}


@pytest.mark.parametrize(
    "operations",
    [
        [{"op": "test", "path": "/a/0", "value": True}],
        [{"op": "remove", "path": "/b"}],
        [{"op": "add", "path": "/a/3", "value": 1}],
        [{"op": "add", "path": "/b/c", "value": 1}],
        [{"op": "copy", "from": "/a", "path": "/a/-"}] * 40,
    ],
)
def test_json_patches_that_fail(operations):
    assert refusal(json_patch, {"a": [1, "x" * 1000]}, operations).status == 422


def applied(first, second, live_change=None):
    backend = FakeBackend()
    resource = backend.resource(first["apiVersion"], first["kind"])
    create(backend, first)
    live = backend.patch(resource, "a", live_change or {}, "strategic", "default").object
    return backend.patch(resource, "a", *apply_patch(resource, first, second, live), "default").object


def test_apply_removes_only_what_it_applied_before():
    theirs = {"spec": {"replicas": 4, "template": {"spec": {"containers": [{"name": "a", "env": env("T")}]}}}}
    spec = applied(deployment({"env": env("AB")}, paused=True), deployment({"env": env("CB")}), theirs)["spec"]
    assert (spec["replicas"], "paused" in spec) == (4, False)
    assert spec["template"]["spec"]["containers"][0]["env"] == env("CTB")


def test_apply_drops_the_defaults_of_a_former_strategy():
    assert applied(deployment(), deployment(strategy={"type": "Recreate"}))["spec"]["strategy"] == {"type": "Recreate"}


def test_apply_keeps_ports_that_differ_only_in_protocol():
    def service(*protocols):
        return manifest(
            "v1", "Service", spec={"ports": [{"name": p.lower(), "port": 53, "protocol": p} for p in protocols]}
        )

    for first in (service("TCP"), service("TCP", "UDP")):
        assert [port["protocol"] for port in applied(first, service("TCP", "UDP"))["spec"]["ports"]] == ["TCP", "UDP"]


@pytest.mark.parametrize("bad", [{"name": "B", "value": 1}, {"name": "B", "value": "x", "valueFrom": {}}])
def test_a_cause_is_numbered_as_in_the_applied_document(bad):
    theirs = {"spec": {"template": {"spec": {"containers": [{"name": "sidecar", "image": "s"}]}}}}
    refused = refusal(applied, deployment({"env": env("AB")}), deployment({"env": [*env("A"), bad]}), theirs)
    assert refused.causes[0].path[:7] == ("spec", "template", "spec", "containers", 0, "env", 1)


def test_server_side_apply_creates_then_merges_by_all_keys():
    backend = FakeBackend()
    for protocol, created in (("TCP", True), ("UDP", False), ("UDP", False)):
        body = manifest("v1", "Service", spec={"ports": [{"name": protocol.lower(), "port": 53, "protocol": protocol}]})
        written = backend.patch(SERVICES, "a", body, "apply", "default", WriteOptions(field_manager=protocol))
        assert written.created == created
    assert [port["name"] for port in written.object["spec"]["ports"]] == ["tcp", "udp"]


WORDS = st.sampled_from(
    [
        *("spec", "metadata", "template", "containers", "finalizers", "name", "a", "$patch", "delete", "replace"),
        *("$retainKeys", "$setElementOrder/containers", "$deleteFromPrimitiveList/finalizers", "apiVersion", "kind"),
        *("op", "path", "from", "value", "add", "move", "remove", "", "/spec", "/metadata/name"),
    ]
)
VALUES = st.recursive(
    WORDS | st.none() | st.integers(0, 2),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(VALUES)
def test_any_patch_is_applied_or_refused(value):
    backend, before = FakeBackend(), copied(value)
    live = create(backend, deployment()).object
    for patch in (value, [value], {"metadata": value}, {"spec": {"template": {"spec": {"containers": [value]}}}}):
        for patch_type in ("json", "merge", "strategic", "apply"):
            with suppress(Refusal):
                backend.patch(DEPLOYMENTS, "a", patch, patch_type, "default", DRY_RUN)
    assert (value, backend.get(DEPLOYMENTS, "a", "default")) == (before, live)
