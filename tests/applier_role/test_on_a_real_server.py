"""Inventories give the same verdicts on a real API server as on the fake."""

import os

import pytest

from support.cases import assert_holds, recorded_runs, run_case
from support.oracles import FIXTURES, TOOLS, program
from support.servers import real_provider

pytestmark = pytest.mark.oracle


@pytest.fixture
def applier_cluster():
    cluster = real_provider().fresh()
    yield cluster
    cluster.close()


@pytest.mark.parametrize(("files", "recorded"), list(recorded_runs()))
def test_recorded_run_holds(applier, applier_http, files, recorded):
    run = run_case(applier, applier_http, files, recorded)
    assert_holds(run, recorded)
    assert all(len(item.findings) <= 1 for item in run.items)


@pytest.mark.parametrize("workers", ["0", "2"])
def test_the_server_starts_once_for_a_run(pytester, tmp_path, monkeypatch, workers):
    monkeypatch.setenv("PATH", str(TOOLS), prepend=os.pathsep)
    counting = tmp_path / "kube-apiserver"
    counting.write_text(f'#!/bin/sh\necho >> {tmp_path}/starts\nexec {program("kube-apiserver")} "$@"\n')
    counting.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    matrix = ["--applier-toolchain=ansible=2.9", "--applier-toolchain=ansible=2.21"]
    inventory = [f"--applier-inventory={FIXTURES / 'quickstart'}", "--applier-cluster=apiserver"]
    pytester.runpytest_subprocess(*inventory, *matrix, "-n", workers).assert_outcomes(passed=10)
    assert (tmp_path / "starts").read_text() == "\n"
