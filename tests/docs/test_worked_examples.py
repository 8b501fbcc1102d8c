"""The four problems of fixtures/examples, broken and mended, as a user's own tests would check them."""

import json

import pytest

from pytest_applier import (
    assert_clean,
    assert_evaluated_late,
    assert_resolves,
    assert_survives,
    assert_type_preserved,
    layers,
)

from support.inventories import codes
from support.oracles import FIXTURES

EXAMPLES = FIXTURES / "examples"
UTILIZATION = "spec.metrics[0].resource.target.averageUtilization"


@pytest.mark.applier_toolchain("role=v2.1.2,ansible=2.9")
def test_time(applier, applier_cluster):
    def machine_set():
        held = applier_cluster.get("MachineAutoscaler", "zone-a", namespace="openshift-machine-api")
        return held["spec"]["scaleTargetRef"]["name"]

    applier_cluster.seed(EXAMPLES / "time" / "cluster.yml")
    broken = applier.run(EXAMPLES / "time" / "broken")
    assert (codes(broken), machine_set()) == ([("early-evaluation", "error")], "placeholder-worker-a")
    mended = applier.run(EXAMPLES / "time" / "mended")
    assert_clean(mended)
    assert_evaluated_late(mended, "infraid")
    assert_type_preserved(mended.object("MachineAutoscaler/zone-a"), "spec.maxReplicas", int)
    assert machine_set() == "shop-k2x9p-worker-a"


@pytest.mark.applier_toolchain("ansible=2.9,python=2.7", "ansible=2.18", "ansible=2.21")
def test_type(applier, applier_toolchain):
    keeps_types = applier_toolchain == "ansible=2.21"
    assert codes(applier.run(EXAMPLES / "type" / "broken")) == ([] if keeps_types else [("type-mismatch", "error")])
    mended = applier.run(EXAMPLES / "type" / "mended")
    assert_clean(mended)
    assert_type_preserved(mended.object("HorizontalPodAutoscaler/web"), UTILIZATION, int)


@pytest.mark.parametrize("python", ["2.7", "3"])
@pytest.mark.parametrize("role", ["v2.0.6", "v2.0.7", "v2.0.8"])
def test_place(applier, applier_cluster, role, python):
    applier_cluster.seed(EXAMPLES / "place" / "cluster.yml")
    run = applier.run(EXAMPLES / "place" / "broken", toolchain=f"role={role},python={python}")
    assert codes(run) == ([("bad-source", "error")] if (role, python) == ("v2.0.7", "2.7") else [])


def test_place_mended(applier, applier_cluster):
    applier_cluster.seed(EXAMPLES / "place" / "cluster.yml")
    assert_clean(applier.run(EXAMPLES / "place" / "mended", toolchain="python=2.7"))
    assert_resolves(applier.resolve("openshift//postgresql-ephemeral"), "cluster")


def test_layers(applier):
    assert codes(applier.run(EXAMPLES / "layers" / "broken")) == [("layer-collision", "error")]
    group = applier.run(EXAMPLES / "layers" / "mended").object("ConfigMap/workers")["data"]["group.json"]
    commit, provision = layers.infrakit({}, multipass=True), layers.infrakit({"/self/instId": "instance-1"})
    assert_survives(group, through=[commit])
    assert json.loads(layers.render(group, [commit, provision]))["Properties"]["Instance"]["Properties"] == {
        "hostname": "instance-1"
    }
    with pytest.raises(AssertionError, match="<no value>"):
        assert_survives("{{.InstanceID}}", through=[commit])
