"""Real Ansible, given the variables that we derive, leaves on a real API server the objects that we predict."""

import shutil

import pytest

from support.oracles import FIXTURES
from support.real_ansible import project  # noqa: F401
from support.real_operator import content, predict, reconcile
from support.servers import real  # noqa: F401

ZONED = "{apiVersion: example.com/v1, kind: Cache, metadata: {name: zoned}, spec: {nodeSelector: {diskType: fast}}}"


@pytest.mark.oracle
@pytest.mark.parametrize(("name", "resources"), [("small", []), ("zoned", ["zoned.yml"])])
def test_the_fixture_operator(project, applier, applier_cluster, real, monkeypatch, name, resources):  # noqa: F811
    operator = shutil.copytree(FIXTURES / "operator", project / "operator")
    (project / "zoned.yml").write_text(ZONED)
    files = [project / file for file in resources]
    run, variables, _ = predict(applier, monkeypatch, operator / "watches.yaml", resource=files)
    reconcile(real, operator / "roles" / "cache", variables, project)
    assert run.findings == []
    assert content(real.get("Deployment", name)) == content(applier_cluster.get("Deployment", name))
