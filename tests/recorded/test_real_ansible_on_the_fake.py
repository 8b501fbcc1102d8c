"""Real Ansible, with kubectl and Helm 3, leaves on the fake what it left on a real API server."""

import warnings

import pytest

from support.clusters import namespace
from support.files import write_files
from support.playbook_cases import RUNS, assert_cluster_holds

pytestmark = pytest.mark.oracle

SUCCEEDING = [
    run
    for run in RUNS
    if run.values[1]["toolchain"].startswith("ansible=2.18") and run.values[1]["observed"] == "succeeds"
]


@pytest.mark.parametrize(("files", "recorded"), SUCCEEDING)
def test_it_leaves_the_recorded_objects(applier, applier_cluster, project, monkeypatch, files, recorded):
    write_files(project, files)
    applier_cluster.apply(namespace("demo"))
    if (project / "seed").exists():
        applier_cluster.seed(project / "seed")
    monkeypatch.setenv("ANSIBLE_JINJA2_NATIVE", str("native=true" in recorded["toolchain"]))
    inventory = "inventory" if (project / "inventory").exists() else None
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        applier.playbook("site.yml", vars=recorded.get("vars"), inventory=inventory, timeout=120)

    assert any("unknown-field" in str(each.message) for each in warned) == (recorded.get("finding") == "unknown-field")
    assert_cluster_holds(applier_cluster, recorded)
