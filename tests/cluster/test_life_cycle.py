"""Starting a real server, and leaving nothing behind."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_applier.cluster.provider import ClusterProvider
from pytest_applier.values.findings import ApplierError

from support.clusters import eventually, is_running, write_script
from support.oracles import TOOLS, program

CHILD = """
import signal, sys
from pytest_applier.cluster.provider import ClusterProvider
signal.signal(signal.SIGINT, signal.default_int_handler)
print(ClusterProvider(sys.argv[1]).fresh().kubeconfig, flush=True)
sys.stdin.read()
raise SystemExit(1)
"""
# Listens where it is told to, which is all that is asked of etcd before the server starts.
LISTENER = """
import socket, sys, time
url = next(flag for flag in sys.argv if flag.startswith("--listen-client-urls"))
with socket.create_server(("127.0.0.1", int(url.rpartition(":")[2]))):
    time.sleep(600)
"""


@pytest.fixture
def temporary(tmp_path):
    (tmp_path / "temporary").mkdir()
    return tmp_path / "temporary"


def start_child(spec, temporary, assets):
    environment = {**os.environ, "TMPDIR": str(temporary), "KUBEBUILDER_ASSETS": str(assets)}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", CHILD, spec], env=environment, start_new_session=True, **pipes)


def children_of(pid):
    rows = map(
        str.split, subprocess.run(["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True).stdout.splitlines()
    )
    return [int(child) for child, parent in rows if int(parent) == pid]


def end_and_check(child, number, temporary, at_least):
    started = children_of(child.pid)
    assert len(started) >= at_least
    assert os.listdir(temporary)
    if number:
        os.killpg(child.pid, number)  # as a terminal or a CI runner does
    child.communicate(timeout=60)
    assert child.returncode == (-number if number else 1)

    def clean():
        return not any(map(is_running, started)) and not os.listdir(temporary)

    # Only after SIGKILL is it left to the keeper, a moment later.
    eventually(clean, seconds=20 if number == signal.SIGKILL else 0)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda each: each.name)
@pytest.mark.slow
def test_a_signal_while_starting_leaves_nothing(tmp_path, temporary, number):
    write_script(tmp_path / "bin" / "etcd", f'echo > "{tmp_path}/started"; exec sleep 600')
    write_script(tmp_path / "bin" / "kube-apiserver", "")
    with start_child("apiserver", temporary, tmp_path / "bin") as child:
        eventually((tmp_path / "started").exists)
        end_and_check(child, number, temporary, at_least=2)


@pytest.mark.parametrize(
    ("spec", "number"),
    [
        ("fake", signal.SIGTERM),
        *(
            pytest.param("apiserver", each, marks=pytest.mark.oracle)
            for each in (0, signal.SIGINT, signal.SIGTERM, signal.SIGKILL)
        ),
    ],
)
def test_failure_or_a_signal_while_running_leaves_nothing(temporary, spec, number):
    if spec == "apiserver":
        program("kube-apiserver")
    with start_child(spec, temporary, TOOLS) as child:
        assert child.stdout.readline().endswith(b"kubeconfig\n")
        end_and_check(child, number, temporary, at_least=1 if spec == "fake" else 3)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=lambda each: each.name)
@pytest.mark.slow
def test_a_signal_while_kind_is_creating_deletes_the_cluster(tmp_path, temporary, monkeypatch, number):
    write_script(tmp_path / "bin" / "kind", f'echo "$4" > "{tmp_path}/$1"; [ "$1" = delete ] || exec sleep 600')
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    with start_child("kind", temporary, "") as child:
        eventually((tmp_path / "create").exists)
        end_and_check(child, number, temporary, at_least=2)
    assert (tmp_path / "delete").read_text() == (tmp_path / "create").read_text()


def test_a_missing_program_says_how_to_install_it(monkeypatch, tmp_path):
    write_script(tmp_path / "kube-apiserver", "")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("KUBEBUILDER_ASSETS", raising=False)
    with pytest.raises(
        ApplierError, match=r"`etcd` is not installed\n *help: install it with `conda install"
    ) as raised:
        ClusterProvider("apiserver").fresh()
    assert raised.value.finding.severity == "error"


@pytest.fixture
def programs(tmp_path, temporary, monkeypatch):
    (tmp_path / "listener.py").write_text(LISTENER)
    write_script(
        tmp_path / "etcd", f'echo $$ >> "{tmp_path}/pids"; exec "{sys.executable}" -S "{tmp_path}/listener.py" "$@"'
    )
    monkeypatch.setenv("KUBEBUILDER_ASSETS", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    return tmp_path


def test_an_early_crash_shows_the_last_lines_and_is_not_tried_again(programs, temporary):
    write_script(programs / "kube-apiserver", "seq 100; echo 'Error: unknown flag' >&2; exit 3")
    lines = []
    provider = ClusterProvider("apiserver", progress=lines.append)
    for _ in range(2):
        with pytest.raises(ApplierError, match=r"`kube-apiserver` stopped with status 3 while starting") as raised:
            provider.fresh()
    assert raised.value.finding.notes == (*map(str, range(90, 101)), "Error: unknown flag")
    assert lines == ["starting kube-apiserver and etcd"]
    assert not is_running(int((programs / "pids").read_text()))
    assert not os.listdir(temporary)


def test_a_port_that_was_taken_is_tried_again(programs):
    write_script(programs / "kube-apiserver", "echo 'bind: address already in use'; exit 1")
    with pytest.raises(ApplierError, match="address already in use"):
        ClusterProvider("apiserver").fresh()
    assert [is_running(int(pid)) for pid in (programs / "pids").read_text().split()] == [False] * 3


@pytest.mark.oracle
@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="reads Linux's table of sockets")
def test_the_server_listens_on_and_advertises_only_loopback(real):
    links = [
        os.readlink(each)
        for pid in children_of(os.getpid())
        for each in Path(f"/proc/{pid}/fd").glob("*")
        if each.exists()
    ]
    inodes = set(re.findall(r"socket:\[(\d+)]", " ".join(links)))
    rows = [line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()[1:]]
    listening = [row[1].partition(":")[0] for row in rows if row[3] == "0A" and row[9] in inodes]
    assert len(listening) >= 3
    assert set(listening) == {"0100007F"}
    advertised = real.backend.server.connection.call("GET", "/api").json()["serverAddressByClientCIDRs"]
    assert [each["serverAddress"].partition(":")[0] for each in advertised] == ["127.0.0.1"]
