"""The warnings of a server that accepts an object."""

import pytest
import yaml

from pytest_applier.cluster.backend import Refusal
from pytest_applier.cluster.fake.backend import FakeBackend
from pytest_applier.cluster.server_warnings import explain_warnings
from pytest_applier.render import go_yaml

from support.clusters import DEPLOYMENTS
from support.fake import create, deployment, kubernetes_objects, manifest, own_objects, resource_of, trials
from support.inventories import of_items
from support.oracles import CHECKOUT

WARNED = yaml.load((CHECKOUT / "tests" / "cluster" / "fake" / "warned.yml").read_bytes(), yaml.CSafeLoader)
HALF_A_BYTE = {"resources": {"limits": {"memory": "512m"}}}


def warnings_in_turn(backend):
    """For each object, those of creating it and those of labelling it."""
    found = {}
    for body in WARNED:
        name, label = body["metadata"]["name"], {"metadata": {"labels": {"x": "y"}}}
        written = create(backend, body), backend.patch(resource_of(backend, body), name, label, "merge", "default")
        found[body["kind"], name] = [sorted(each.warnings) for each in written]
    return found


def test_only_the_quiet_objects_draw_none():
    for (kind, name), (created, _) in warnings_in_turn(FakeBackend()).items():
        assert bool(created) == (name != "quiet" and kind != "CustomResourceDefinition"), (kind, name)


@pytest.mark.oracle
def test_they_are_the_real_servers(real):
    assert warnings_in_turn(FakeBackend()) == warnings_in_turn(real.backend)


@pytest.mark.oracle
def test_other_objects_draw_the_same_from_both(real):
    fake = FakeBackend()
    objects = [body for body in (*own_objects(), *kubernetes_objects()) if resource_of(fake, body)]
    for trial in trials(real.backend, fake, objects, seed=0, rounds=0):
        if not isinstance(trial.real, Refusal):
            assert sorted(trial.fake.warnings) == sorted(trial.real.warnings), trial.body


def test_they_come_as_headers(http):
    header = http.send("POST", DEPLOYMENTS, deployment(HALF_A_BYTE)).headers["Warning"]
    field = "spec.template.spec.containers[0].resources.limits[memory]"
    assert header == rf'299 - "{field}: fractional byte value \"512m\" is invalid, must be an integer"'


def lines_warned_of(body, platform="any", patch=None):
    backend, text = FakeBackend(), yaml.safe_dump(patch or body)
    [document] = go_yaml.read(text, "/a.yml")
    resource, written, before = resource_of(backend, body), create(backend, body), None
    if patch:
        before, written = written.object, backend.patch(resource, "a", patch, "strategic", "default")
    findings = explain_warnings("a", document, resource, written, before, platform)
    assert all((finding.code, finding.severity) == ("rejected", "warning") for finding in findings)
    return [text.splitlines()[finding.location.line - 1].strip() for finding in findings]


def test_a_finding_is_on_the_value_and_not_on_the_default_made_from_it():
    pod = manifest("v1", "Pod", spec={"containers": [{"name": "a", "image": "a", **HALF_A_BYTE}]})
    assert lines_warned_of(pod) == ["memory: 512m"]


def test_a_warning_that_names_no_field_is_placed_too():
    hints = {"annotations": {"service.kubernetes.io/topology-aware-hints": "auto"}}
    service = manifest("v1", "Service", metadata=hints, spec={"ports": [{"port": 80}]})
    assert lines_warned_of(service) == ["service.kubernetes.io/topology-aware-hints: auto"]
    assert lines_warned_of(manifest("v1", "Endpoints")) == ["kind: Endpoints"]


def test_openshift_3_is_older_than_the_deprecations():
    body = deployment(HALF_A_BYTE)
    body["spec"]["template"]["spec"]["nodeSelector"] = {"beta.kubernetes.io/os": "linux"}
    assert len(lines_warned_of(body)) == 2
    assert lines_warned_of(body, "openshift-3") == ["memory: 512m"]


def test_a_patch_hears_only_of_what_it_brings():
    body = deployment(HALF_A_BYTE)
    body["spec"]["template"]["spec"]["containers"].append({"name": "b", "image": "b"})
    assert lines_warned_of(body, patch={"spec": {"replicas": 2}}) == []
    second = {"name": "b", "resources": {"requests": {"memory": "100m"}}}
    assert lines_warned_of(body, patch={"spec": {"template": {"spec": {"containers": [second]}}}}) == ["memory: 100m"]


def test_a_certificate_that_is_not_known_draws_none(applier):
    secret = manifest("v1", "Secret", type="kubernetes.io/tls", stringData={"tls.crt": "{{ text }}", "tls.key": "a"})
    files = {"t.yml.j2": yaml.safe_dump(secret), **of_items("{name: a, file: t.yml.j2}")}
    for text, warned in (("a", True), ("{{ lookup('pipe', 'true') }}", False)):
        run = applier.run(files=files, vars={"text": text})
        assert any("PEM" in finding.message for finding in run.findings) == warned, run.findings
