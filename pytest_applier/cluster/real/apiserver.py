"""Starts etcd and kube-apiserver on loopback, with no container engine."""

from __future__ import annotations

import contextlib
import os
import secrets
import socket
import ssl
import subprocess
import time
from collections.abc import Callable

from pytest_applier.cluster.fake.requests import USER
from pytest_applier.cluster.real.connection import Connection, Endpoint
from pytest_applier.cluster.workspace import Workspace, cannot_use, find_program, last_lines
from pytest_applier.values.findings import ApplierError

_LOOPBACK = "127.0.0.1"
_START_SECONDS = 60
_PORT_ATTEMPTS = 3
_INSTALL = (
    "install it with `conda install -c conda-forge kubernetes-server etcd`, "
    "or set `KUBEBUILDER_ASSETS` to a folder that holds `kube-apiserver` and `etcd`"
)


class LocalServer:
    """Both programs run until the workspace closes."""

    def __init__(self, workspace: Workspace) -> None:
        assets = os.environ.get("KUBEBUILDER_ASSETS")
        self._programs = {name: find_program(name, _INSTALL, assets) for name in ("kube-apiserver", "etcd")}
        self._workspace = workspace
        self._running: dict[str, subprocess.Popen[bytes]] = {}
        self.token = secrets.token_hex(16)
        self.certificate = workspace.path("apiserver.crt")

    def start(self) -> Endpoint:
        for attempt in range(1, _PORT_ATTEMPTS):
            try:
                return self._start(attempt)
            except ApplierError as failure:
                # Another program can take a free port before ours binds it.
                if not any("address already in use" in line for line in failure.finding.notes):
                    raise
                while self._running:
                    self._workspace.stop(self._running.popitem()[1])
        return self._start(_PORT_ATTEMPTS)

    def _start(self, attempt: int) -> Endpoint:
        client_port, peer_port, port = _free_ports(3)
        etcd = f"http://{_LOOPBACK}:{client_port}"
        self._launch("etcd", self._etcd_flags(etcd, f"http://{_LOOPBACK}:{peer_port}", attempt))
        # The server backs off for a second if its first call to etcd is refused.
        self._wait("etcd", lambda: _listens(client_port))
        self._launch("kube-apiserver", self._server_flags(etcd, port))
        self._wait("kube-apiserver", lambda: _listens(port) and os.path.exists(self._workspace.path("apiserver.key")))
        tls = ssl.create_default_context(cafile=self.certificate)
        tls.verify_flags &= ~ssl.VERIFY_X509_STRICT  # the server's own certificate has no key identifiers
        endpoint = Endpoint(f"https://{_LOOPBACK}:{port}", tls, lambda: f"Bearer {self.token}")
        with contextlib.closing(Connection(endpoint)) as connection:
            self._wait("kube-apiserver", lambda: _is_ready(connection))
        return endpoint

    def _etcd_flags(self, client_url: str, peer_url: str, attempt: int) -> list[str]:
        return [
            f"--data-dir={self._workspace.path(f'etcd-{attempt}')}",
            f"--listen-client-urls={client_url}",
            f"--advertise-client-urls={client_url}",
            f"--listen-peer-urls={peer_url}",
            f"--initial-advertise-peer-urls={peer_url}",
            f"--initial-cluster=default={peer_url}",
            # A lone member need not wait for others before it elects itself.
            "--heartbeat-interval=20",
            "--election-timeout=100",
        ]

    def _server_flags(self, etcd: str, port: int) -> list[str]:
        tokens = self._workspace.write("tokens.csv", f"{self.token},{USER},{USER},system:masters\n")
        # The server makes this key for its certificate before it looks for one to sign tokens with.
        key = self._workspace.path("apiserver.key")
        return [
            f"--etcd-servers={etcd}",
            f"--bind-address={_LOOPBACK}",
            f"--advertise-address={_LOOPBACK}",
            "--endpoint-reconciler-type=none",  # the others refuse to advertise loopback
            f"--secure-port={port}",
            f"--cert-dir={self._workspace.folder}",
            f"--token-auth-file={tokens}",
            "--anonymous-auth=false",
            "--authorization-mode=AlwaysAllow",
            f"--service-account-issuer=https://{_LOOPBACK}:{port}",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            "--service-cluster-ip-range=172.30.0.0/16",  # OpenShift's
            "--allow-privileged=true",
            # Each of these would wait for a controller, and none runs.
            "--disable-admission-plugins=ServiceAccount,StorageObjectInUseProtection,ResourceQuota",
            "--enable-garbage-collector=false",
            "--enable-priority-and-fairness=false",
            "--watch-cache=false",
        ]

    def _launch(self, name: str, flags: list[str]) -> None:
        # Nothing is inherited: `ETCD_*` would add flags, and a proxy has no business on loopback.
        environment = {
            "PATH": os.environ.get("PATH", ""),
            "TMPDIR": self._workspace.folder,
            "ETCD_UNSAFE_NO_FSYNC": "true",
            "GOGC": "400",  # collecting garbage less often saves a quarter of the start
        }
        self._running[name] = self._workspace.start([self._programs[name], *flags], f"{name}.log", environment)

    def _wait(self, awaited: str, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while True:
            for name, process in self._running.items():
                if process.poll() is not None:
                    raise self._failure(name, f"stopped with status {process.returncode} while starting")
            if ready():
                return
            if time.monotonic() > deadline:
                raise self._failure(awaited, f"was not ready after {_START_SECONDS} s")
            time.sleep(0.03)

    def _failure(self, name: str, problem: str) -> ApplierError:
        return cannot_use(f"`{name}` {problem}", notes=last_lines(self._workspace.read(f"{name}.log")))


def _free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server((_LOOPBACK, 0))).getsockname()[1] for _ in range(count)]


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_LOOPBACK, port)) == 0


def _is_ready(connection: Connection) -> bool:
    namespaces = (f"/api/v1/namespaces/{name}" for name in ("default", "kube-system", "kube-public", "kube-node-lease"))
    try:
        return all(connection.call("GET", path).status == 200 for path in ("/readyz", *namespaces))
    except ApplierError:
        return False
