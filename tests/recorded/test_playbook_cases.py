"""What real Ansible did with each recorded playbook, on the fake and on a real API server."""

import os

import pytest

from support.oracles import TOOLS, program
from support.playbook_cases import RUNS, assert_case_holds, assert_second_run_holds, check_case
from support.servers import real_provider


def needs_programs(files):
    return any(word in files["site.yml"] for word in ("helm", "kustomize"))


WITHOUT_PROGRAMS = [run for run in RUNS if not needs_programs(run.values[0])]
WITH_PROGRAMS = [run for run in RUNS if needs_programs(run.values[0])]


@pytest.fixture
def _programs(monkeypatch):
    program("helm")
    monkeypatch.setenv("PATH", str(TOOLS), prepend=os.pathsep)


@pytest.mark.parametrize(("files", "recorded"), WITHOUT_PROGRAMS)
def test_it_holds(applier, applier_cluster, files, recorded):
    assert_case_holds(applier, applier_cluster, files, recorded)


@pytest.mark.oracle
@pytest.mark.usefixtures("_programs")
@pytest.mark.parametrize(("files", "recorded"), WITH_PROGRAMS)
def test_it_holds_with_helm_and_kustomize(applier, applier_cluster, files, recorded):
    assert_case_holds(applier, applier_cluster, files, recorded)


@pytest.mark.oracle
@pytest.mark.usefixtures("_programs")
@pytest.mark.parametrize(("files", "recorded"), [run for run in WITH_PROGRAMS if "second_run" in run.values[1]])
def test_the_second_run_holds_with_helm_and_kustomize(applier, applier_cluster, files, recorded):
    assert_second_run_holds(check_case(applier, applier_cluster, files, recorded, twice=True), recorded)


@pytest.mark.oracle
@pytest.mark.usefixtures("_programs")
class TestOnARealServer:
    @pytest.fixture
    def applier_cluster(self):
        cluster = real_provider().fresh()
        yield cluster
        cluster.close()

    @pytest.mark.parametrize(("files", "recorded"), RUNS)
    def test_it_holds(self, applier, applier_cluster, files, recorded):
        assert_case_holds(applier, applier_cluster, files, recorded)


@pytest.mark.parametrize(("files", "recorded"), [run for run in WITHOUT_PROGRAMS if "second_run" in run.values[1]])
def test_the_second_run_holds(applier, applier_cluster, files, recorded):
    assert_second_run_holds(check_case(applier, applier_cluster, files, recorded, twice=True), recorded)
