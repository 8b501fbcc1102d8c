"""Real Ansible, with kubectl and Helm 3, leaves on the fake what it left on a real API server."""

import warnings
from fnmatch import fnmatchcase

import pytest

from pytest_applier.cluster.schema.values import dig

from support.cases import cases_in, narrowed
from support.clusters import namespace
from support.real_ansible import write_files

pytestmark = pytest.mark.oracle

RUNS = [
    pytest.param(case["files"], run, id=f"{name}[{run['toolchain']}]")
    for name, case in cases_in("playbook-cases").items()
    for run in case["runs"]
    if run["toolchain"].startswith("ansible=2.18") and run["observed"] == "succeeds"
]


def matching(cluster, key, part=None):
    kind, _, pattern = key.partition("/")
    listed = cluster.list(kind, dig(part, "metadata", "namespace") or "demo")
    return [body for body in listed if fnmatchcase(body["metadata"]["name"], pattern)]


def with_wildcards(found, recorded):
    """Text that the recording ends with `*` has a random end."""
    if isinstance(found, dict) and isinstance(recorded, dict):
        return {key: with_wildcards(value, recorded.get(key)) for key, value in found.items()}
    if isinstance(found, list) and isinstance(recorded, list) and len(found) == len(recorded):
        return list(map(with_wildcards, found, recorded))
    is_pattern = isinstance(found, str) and isinstance(recorded, str) and "*" in recorded
    return recorded if is_pattern and fnmatchcase(found, recorded.replace("[", "[[]")) else found


@pytest.mark.parametrize(("files", "recorded"), RUNS)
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
    for key, part in recorded["objects"].items():
        [body] = matching(applier_cluster, key, part)
        assert with_wildcards(narrowed(body, part), part) == part
    for key in recorded.get("absent", ()):
        assert matching(applier_cluster, key) == []
    for key, paths in recorded.get("absent_fields", {}).items():
        assert [dig(matching(applier_cluster, key)[0], *path) for path in paths] == [None] * len(paths)
    for comparison, distinct in (("same", 1), ("differ", 2)):
        if places := recorded.get(comparison):
            values = {dig(matching(applier_cluster, key)[0], *path) for key, *path in places}
            assert (len(values), None in values) == (distinct, False)
