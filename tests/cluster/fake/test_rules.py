"""Each cause leads to the value at fault, and no input breaks the rules."""

from contextlib import suppress
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_applier.cluster.backend import Refusal
from pytest_applier.cluster.fake.backend import FakeBackend
from pytest_applier.cluster.patches.apply import apply_patch
from pytest_applier.cluster.rules.cron import schedule
from pytest_applier.cluster.schema.quantity import parse_quantity
from pytest_applier.cluster.selectors import parse_fields, parse_labels

from support.fake import DRY_RUN, create, deployment, manifest, own_objects, refusal, resource_of
from support.mutations import FAULTS, mutated

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=60)
CONTAINER = ("spec", "template", "spec", "containers", 0)


@pytest.mark.parametrize(
    ("body", "path", "expected"),
    [
        (manifest("v1", "ConfigMap", metadata={"labels": {"a.b/c": "x y"}}), ("metadata", "labels", "a.b/c"), ""),
        (manifest("v1", "ConfigMap", metadata={"annotations": {"a": True}}), ("metadata", "annotations", "a"), "text"),
        (manifest("v1", "ConfigMap", metadata={"namespace": "other"}), ("metadata", "namespace"), ""),
        (manifest("v1", "ConfigMap", data={"a/b": ""}), ("data", "a/b"), ""),
        (manifest("v1", "ConfigMap", data=["a"]), ("data",), "a mapping"),
        (manifest("v1", "Secret", data={"k": "plain!"}), ("data", "k"), ""),
        (
            manifest("v1", "Service", spec={"ports": [{"port": 1, "targetPort": "80"}]}),
            ("spec", "ports", 0, "targetPort"),
            "an integer",
        ),
        (
            deployment(strategy={"rollingUpdate": {"maxSurge": "1"}}),
            ("spec", "strategy", "rollingUpdate", "maxSurge"),
            "an integer",
        ),
        (
            deployment(strategy={"rollingUpdate": {"maxSurge": "x"}}),
            ("spec", "strategy", "rollingUpdate", "maxSurge"),
            "",
        ),
        (deployment(paused="True"), ("spec", "paused"), "a boolean"),
        (
            deployment({"livenessProbe": {"tcpSocket": {"port": "80"}}}),
            (*CONTAINER, "livenessProbe", "tcpSocket", "port"),
            "an integer",
        ),
        (deployment({"resources": {"limits": {"memory": "1GB"}}}), (*CONTAINER, "resources", "limits", "memory"), ""),
        (
            deployment({"resources": {"limits": {"cpu": 1}, "requests": {"cpu": 2}}}),
            (*CONTAINER, "resources", "requests", "cpu"),
            "",
        ),
        (deployment({"args": ["a", 1]}), (*CONTAINER, "args", 1), "text"),
    ],
)
def test_causes(body, path, expected):
    assert [(cause.path, cause.expected) for cause in refusal(create, FakeBackend(), body).causes] == [(path, expected)]


def test_our_own_objects_are_accepted_and_apply_again_without_a_change():
    backend = FakeBackend()
    for body in own_objects():
        live, unknown_fields, _, _ = create(backend, body)
        resource = resource_of(backend, body)
        again = backend.patch(resource, live["metadata"]["name"], *apply_patch(resource, body, body, live), "default")
        assert (unknown_fields, again.object) == ((), live)


def test_what_the_server_drops_is_not_checked():
    spec = {"ports": [{"port": 80}], "sessionAffinityConfig": {"clientIP": {"timeoutSeconds": 0}}}
    assert "sessionAffinityConfig" not in create(FakeBackend(), manifest("v1", "Service", spec=spec)).object["spec"]


@pytest.mark.parametrize(
    "pod",
    [
        {"containers": [{"name": "a", "image": "a", "restartPolicy": "any"}]},
        {"initContainers": [{"name": "b", "image": "b", "lifecycle": {"stopSignal": "any"}}]},
        {"volumes": [{"name": "v", "projected": {"sources": [{"secret": {"name": "a"}, "podCertificate": {}}]}}]},
    ],
)
def test_fields_behind_a_feature_gate_are_not_checked(pod):
    assert create(
        FakeBackend(), manifest("v1", "Pod", spec={"containers": [{"name": "a", "image": "a"}], **pod})
    ).created


@pytest.mark.parametrize(
    ("policy", "images"),
    [("Always", ["a", "a:latest", "host:5000/a"]), ("IfNotPresent", ["a:1", "a@sha256:0", "A", "a-", "a" * 64])],
)
def test_default_pull_policy(policy, images):
    for image in images:
        spec = create(FakeBackend(), deployment({"image": image})).object["spec"]["template"]["spec"]
        assert spec["containers"][0]["imagePullPolicy"] == policy, image


def test_a_limit_range_needs_no_name():
    metadata = create(FakeBackend(), manifest("v1", "LimitRange", "")).object["metadata"]
    assert metadata["name"] == metadata["uid"]


def test_any_mutation_is_stored_or_refused_with_a_cause():
    random, backend, empty = Random(1), FakeBackend(), FakeBackend()
    create(empty, own_objects()[-2])
    for body in own_objects():
        live, resource = create(backend, body).object, resource_of(backend, body)
        name = live["metadata"]["name"]
        for fault in FAULTS:
            if not (found := mutated(body, fault, random)):
                continue
            causes = None
            try:
                empty.create(resource, found[0], "default", DRY_RUN)
            except Refusal as refused:
                causes = refused.causes if refused.reason != "AlreadyExists" else None
            assert causes != (), found[1]
            with suppress(Refusal):
                backend.patch(resource, name, *apply_patch(resource, body, found[0], live), "default", DRY_RUN)
            seeded = FakeBackend()
            with suppress(Refusal):
                seeded.seed(found[0])
                seeded.select(resource, None, "app=shop")
                seeded.replace(resource, name, body, "default")
                seeded.delete(resource, name, "default")


@pytest.mark.parametrize("text", ["* * * * *", "*/5 0-6,23 ? JAN-mar sun", "5/15 * * * *", "@daily", "@every 1h30m"])
def test_good_schedules(text):
    assert schedule(text) == []


@pytest.mark.parametrize(
    "text", ["60 * * * *", "* * 0 * *", "* * * * 7", "*/0 * * * *", "5-1 * * * *", "@often", "TZ=UTC * * * * *"]
)
def test_bad_schedules(text):
    assert schedule(text)


@SEEDED
@given(st.lists(st.text("0159*?-/,a@ ", max_size=5), min_size=4, max_size=5))
def test_any_schedule_gives_at_most_one_fault(fields):
    assert len(schedule(" ".join(fields))) <= 1


@SEEDED
@given(st.text("0129.+-eEimKMG", max_size=14))
def test_a_quantity_reads_back_from_its_canonical_spelling(text):
    try:
        quantity = parse_quantity(text)
    except ValueError:
        return
    if abs(quantity.billionths) < 10**30:
        assert parse_quantity(str(quantity)).billionths == quantity.billionths


@SEEDED
@given(st.lists(st.sampled_from([*"ab1 ,!=<>()\\/é", " in ", " notin "]), max_size=10).map("".join))
def test_any_selector_is_read_or_refused(text):
    for parse in (parse_labels, parse_fields):
        with suppress(Refusal):
            assert all(requirement.holds({"a": "1"}) in (True, False) for requirement in parse(text))
