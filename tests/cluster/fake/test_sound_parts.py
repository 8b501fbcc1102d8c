"""A part that the fake has admitted before gives the answer that it would give anew."""

from random import Random

import pytest

from pytest_applier.cluster.backend import Refusal
from pytest_applier.cluster.fake import admission, sound_parts
from pytest_applier.cluster.fake.backend import FakeBackend
from pytest_applier.cluster.schema.decode import Decoder
from pytest_applier.cluster.schema.table import entries
from pytest_applier.cluster.schema.values import copied

from support.fake import create, deployment, manifest, own_objects, refusal, resource_of
from support.mutations import FAULTS, mutated

SHARING = [
    body
    for body in own_objects()
    if (entry := entries().get((body["apiVersion"], body["kind"]))) and entry.root in sound_parts._PARTS_OF_NEW
]


def answers(bodies):
    """To each as a new object, and as an update of the first."""
    backend, name, found = FakeBackend(), bodies[0]["metadata"]["name"], []
    resource = resource_of(backend, bodies[0])
    for number, body in enumerate(bodies * 2):
        namespace = f"n{number}" if number else "default"
        backend.seed(manifest("v1", "Namespace", namespace))
        for verb, arguments in (("create", (body, namespace)), ("replace", (name, body, "default"))):
            try:
                found.append(getattr(backend, verb)(resource, *arguments))
            except Refusal as refused:
                found.append((refused.message, refused.causes))
    return found, backend.select(resource, None)


def test_each_listed_type_is_tried():
    assert len({body["kind"] for body in SHARING}) == len(sound_parts._PARTS_OF_NEW)


@pytest.mark.parametrize("original", SHARING, ids=lambda body: body["kind"])
def test_sharing_changes_no_answer(original, monkeypatch):
    monkeypatch.setattr(admission, "now", lambda: "2020-01-01T00:00:00Z")
    monkeypatch.setattr(admission, "new_uid", lambda *_: "1")
    random = Random(1)
    changes = (mutated(original, fault, random) for fault in FAULTS for _ in range(3))
    bodies = [original, *(change[0] for change in changes if change)]
    shared = answers(bodies)
    monkeypatch.setattr(admission, "decoder_for", lambda *_: Decoder())
    assert shared == answers(bodies)


def test_a_part_is_known_by_its_content_and_types():
    backend, body = FakeBackend(), deployment(replicas=1)
    create(backend, body)
    body["metadata"]["name"], body["spec"]["replicas"] = "b", True
    assert refusal(create, backend, body).causes[0].expected == "an integer"


def test_a_caller_cannot_change_a_shared_part():
    backend = FakeBackend()
    first = create(backend, deployment()).object
    spec = copied(first["spec"])
    first["spec"]["template"]["spec"]["containers"].clear()
    assert create(backend, deployment(name="b")).object["spec"] == spec


def test_services_of_one_spec_get_their_own_addresses():
    backend, spec = FakeBackend(), {"type": "NodePort", "ports": [{"port": 80}]}
    one, other = (create(backend, manifest("v1", "Service", name, spec=spec)).object["spec"] for name in "ab")
    assert one["clusterIP"] != other["clusterIP"]
    assert one["ports"][0]["nodePort"] != other["ports"][0]["nodePort"]


def test_the_warnings_of_a_pod_name_its_own_place():
    backend, twice = FakeBackend(), deployment({"env": [{"name": "A"}, {"name": "A"}]})
    template = twice["spec"]["template"]
    answers = create(backend, twice), create(backend, manifest("v1", "PodTemplate", template=template))
    assert [answer.warnings[0].partition(".containers")[0] for answer in answers] == [
        "spec.template.spec",
        "template.spec",
    ]
