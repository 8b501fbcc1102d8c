"""Each caller's way of writing, on the fake and on a real API server."""

import pytest

from pytest_applier.cluster.callers import COMMAND_LINE, HELM, MODULE, ROLE
from pytest_applier.cluster.client import Client
from pytest_applier.cluster.writer import Command
from pytest_applier.toolchain import parse_toolchain
from pytest_applier.values.findings import Reason
from pytest_applier.values.traced import Traced


def settings(**data):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "namespace": "default"}, "data": data}


def send(cluster, command, body):
    """With a new client each time, as in a new run."""
    return Client(cluster.backend, parse_toolchain("")).run(command, Traced(body))


@pytest.mark.parametrize("caller", [ROLE, COMMAND_LINE, MODULE])
def test_apply_removes_a_key_whoever_applied_it(cluster, caller):
    cluster.apply(settings(a="1", b="2", c="3"))
    answers = [
        send(cluster, Command("apply", caller=caller), settings(**dict.fromkeys(keys, "1")))
        for keys in ("ab", "a", "a")
    ]
    assert [(list(sent.stored["data"]), sent.changed) for sent in answers] == [
        (["a", "b"], True),
        (["a"], True),
        (["a"], False),
    ]


def test_only_a_command_line_fails_on_what_exists(cluster):
    cluster.apply(settings())
    role, line, module = (
        send(cluster, Command("create", caller=one), settings()) for one in (ROLE, COMMAND_LINE, MODULE)
    )
    assert (role.findings, role.already_exists, module.findings) == ([], True, [])
    assert (line.failure.reason, line.refusal.status) == (Reason.CLUSTER_STATE, 409)


def test_helm_upgrades_only_its_own(cluster):
    install = Command("install", caller=HELM, release="shop")
    first = send(cluster, install, settings(a="1", b="2"))
    assert first.stored["metadata"]["annotations"]["meta.helm.sh/release-name"] == "shop"
    assert send(cluster, install._replace(previous=first.object), settings(a="1")).stored["data"] == {"a": "1"}
    assert send(cluster, install._replace(release="other"), settings()).failure.reason is Reason.CLUSTER_STATE


def test_a_strict_client_stores_nothing_with_an_unknown_field(cluster):
    strict = Command("create", caller=COMMAND_LINE, refuses_unknown_fields=True)
    assert "`date`" in send(cluster, strict, {**settings(), "date": {}}).failure.message
    assert send(cluster, strict, settings()).findings == []
