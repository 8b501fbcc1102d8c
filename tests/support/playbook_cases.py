"""The recorded playbooks, and what the cluster must hold after one."""

from fnmatch import fnmatchcase

import pytest

from pytest_applier.cluster.schema.values import dig

from support.cases import assert_verdict, cases_in, narrowed
from support.clusters import namespace

RUNS = [
    pytest.param(case["files"], run, id=f"{name}[{run['toolchain']}]")
    for name, case in cases_in("playbook-cases").items()
    for run in case["runs"]
]


def check_case(applier, cluster, files, recorded, **options):
    cluster.apply(namespace("demo"))
    seed = "seed" if any(name.startswith("seed/") for name in files) else None
    options.update(vars=recorded.get("vars"), toolchain=recorded["toolchain"], seed=seed, empty_cluster=True)
    return applier.check("site.yml", files=files, **options)


def assert_case_holds(applier, cluster, files, recorded):
    run = check_case(applier, cluster, files, recorded)
    if recorded.get("may_pass"):
        assert {finding.severity for finding in run.findings} <= {"warning"}, run.findings
    else:
        assert_verdict(run, recorded)
    if recorded["observed"] == "succeeds":
        assert_cluster_holds(cluster, recorded)


def assert_second_run_holds(run, recorded):
    second = recorded["second_run"]
    changed = [*second.get("changed", ()), *second.get("made", ())]
    severities = {finding.severity for finding in run.findings if finding.code == "not-idempotent"}
    if second["observed"] == "fails" or any(name.startswith("Secret/") for name in changed):
        assert "error" in severities, run.findings
    else:
        assert severities == ({"warning"} if changed else set()), run.findings


def assert_cluster_holds(cluster, recorded):
    for key, part in recorded["objects"].items():
        [body] = matching(cluster, key, part)
        assert with_wildcards(narrowed(body, part), part) == part
    for key in recorded.get("absent", ()):
        assert matching(cluster, key) == []
    for key, paths in recorded.get("absent_fields", {}).items():
        assert [dig(matching(cluster, key)[0], *path) for path in paths] == [None] * len(paths)
    for comparison, distinct in (("same", 1), ("differ", 2)):
        if places := recorded.get(comparison):
            values = {dig(matching(cluster, key)[0], *path) for key, *path in places}
            assert (len(values), None in values) == (distinct, False)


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
