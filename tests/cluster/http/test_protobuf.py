"""Protobuf bodies. A real server's answers in protobuf are Go's own encoding, so they serve as requests."""

from contextlib import suppress
from random import Random

import pytest

from pytest_applier.cluster.backend import Refusal
from pytest_applier.cluster.http import protobuf
from pytest_applier.cluster.http.protobuf_wire import BadProtobuf
from pytest_applier.cluster.real.discovery import object_path
from pytest_applier.cluster.rules.checks import _without_zeros
from pytest_applier.cluster.schema.table import entry_of

from support.clusters import DEPLOYMENTS, MAPS, ROUTES, Http, deployment, names, run_client
from support.fake import create, own_objects, resource_of

PROTOBUF = "application/vnd.kubernetes.protobuf"


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, *parts):
    if len(parts) == 1 and isinstance(parts[0], int):
        return varint(number << 3) + varint(parts[0])
    data = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return varint(number << 3 | 2) + varint(len(data)) + data


def envelope(api_version, kind, *fields):
    return b"k8s\0" + field(1, field(1, api_version), field(2, kind)) + field(2, *fields)


def entry(number, key, *value):
    return field(number, field(1, key), field(2, *value))


MAP = envelope("v1", "ConfigMap", field(1, field(1, "a"), field(2, "")), entry(2, "k", "é"), entry(3, "b", b"\xff"))
PROBE = field(10, field(1, field(3, field(1, field(1, 1), field(3, "http")))), field(2, 0))
CONTAINER = field(2, field(1, "a"), field(2, "a:1"), field(8, entry(1, "cpu", field(1, "500m"))), PROBE)
POD = field(3, field(1, entry(11, "app", "web")), field(2, CONTAINER, field(4, -1), field(14, field(4, b"\x01\x02"))))
WEB = envelope(
    "apps/v1",
    "Deployment",
    field(1, field(1, "web"), field(8, field(1, 86400))),
    field(2, field(1, 0), field(2, entry(1, "app", "web")), POD),
    field(99, "from a later release"),
)


def test_text_and_bytes(http):
    created = http.ok("POST", MAPS, MAP, PROTOBUF)
    assert (created["data"], created["binaryData"]) == ({"k": "é"}, {"b": "/w=="})
    assert "generateName" not in created["metadata"]


def test_zero_counts_only_where_go_holds_a_pointer(http):
    spec = http.ok("POST", DEPLOYMENTS, WEB, PROTOBUF)["spec"]
    pod = spec["template"]["spec"]
    assert (spec["replicas"], pod["terminationGracePeriodSeconds"]) == (0, -1)
    assert pod["securityContext"] == {"supplementalGroups": [1, 2]}
    [container] = pod["containers"]
    assert container["resources"] == {"limits": {"cpu": "500m"}}
    assert container["livenessProbe"]["tcpSocket"] == {"port": "http"}
    assert "initialDelaySeconds" not in container["livenessProbe"]


def test_scale_and_the_options_of_a_deletion(http):
    http.ok("POST", DEPLOYMENTS, deployment())
    scale = envelope("autoscaling/v1", "Scale", field(1, field(1, "web")), field(2, field(1, 4)))
    assert http.ok("PUT", f"{DEPLOYMENTS}/web/scale", scale, PROTOBUF)["spec"] == {"replicas": 4}
    http.ok("DELETE", f"{DEPLOYMENTS}/web", envelope("apps/v1", "DeleteOptions", field(5, "All")), PROTOBUF)
    assert names(http.ok("GET", DEPLOYMENTS)) == ["web"]


@pytest.mark.parametrize(
    "body",
    [
        MAP[1:],
        MAP[:-1],
        b"k8s\0\xff",
        WEB,
        envelope("v1", "ConfigMap", field(1, 7)),
        envelope("v1", "ConfigMap", b"\x0f"),
    ],
    ids=["no prefix", "cut off", "endless number", "another kind", "a number for a message", "no such wire type"],
)
def test_malformed_protobuf_is_a_bad_request(http, body):
    assert http.refused("POST", MAPS, body, PROTOBUF) == (400, "BadRequest")


def test_a_kind_without_field_numbers_needs_json(http):
    assert http.refused("POST", ROUTES, MAP, PROTOBUF) == (415, "UnsupportedMediaType")


def test_deep_nesting_is_refused():
    schema = b""
    for _ in range(2000):
        schema = field(28, schema)
    with pytest.raises(BadProtobuf, match="nested too deeply"):
        protobuf.read_object(envelope("", "", schema), "apiextensions.v1.JSONSchemaProps")


def damaged(data, random):
    changed = bytearray(data)
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(changed))
        changed[at : at + random.choice((0, 1, 1, 1, 1, 4))] = random.randbytes(random.choice((0, 1, 1, 1, 1, 4)))
    return bytes(changed)


def test_damaged_bodies_never_get_a_server_error(fake):
    random, http = Random(13), Http(fake.url)
    with http.session:
        statuses = {
            http.send("POST", f"{DEPLOYMENTS}?dryRun=All", damaged(WEB, random), PROTOBUF).status for _ in range(200)
        }
    assert statuses == {201, 400, 422}


@pytest.mark.oracle
def test_every_kind_reads_as_its_json_does_and_survives_damage(real):
    backend, http, random, kinds = real.backend, Http(real.url), Random(13), set()
    for body in own_objects():
        resource = resource_of(backend, body)
        if not resource or resource.custom or "openshift" in resource.group or "Webhook" in resource.kind:
            continue
        with suppress(Refusal):
            name, root = create(backend, body).object["metadata"]["name"], entry_of(resource).root
            path = object_path(resource, "default", name)
            data, as_json = http.ok("GET", path, Accept=PROTOBUF), http.ok("GET", path)
            read = protobuf.read_object(data, root)
            for claim in as_json.get("spec", {}).get("volumeClaimTemplates", ()):
                del claim["apiVersion"], claim["kind"]  # protobuf has these only in its envelope
            if read["metadata"]["resourceVersion"] == as_json["metadata"]["resourceVersion"]:
                assert _without_zeros(read) == _without_zeros(as_json)
                kinds.add(resource.kind)
            for _ in range(100):
                with suppress(BadProtobuf):
                    protobuf.read_object(damaged(data, random), root)
    http.session.close()
    assert len(kinds) > 25
    assert "CustomResourceDefinition" in kinds


@pytest.mark.oracle
def test_kubectls_typed_commands(cluster):
    run_client("kubectl", cluster, "create", "secret", "generic", "s", "--from-literal=k=v")
    run_client("kubectl", cluster, "create", "deployment", "web", "--image=a:1", "--port=80", "--replicas=0")
    assert cluster.get("secret", "s")["data"] == {"k": "dg=="}
    spec = cluster.get("deploy", "web")["spec"]
    assert (spec["replicas"], spec["strategy"]["type"]) == (0, "RollingUpdate")
    assert spec["template"]["spec"]["containers"][0]["ports"] == [{"containerPort": 80, "protocol": "TCP"}]
