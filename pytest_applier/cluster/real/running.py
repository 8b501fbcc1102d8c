"""One real cluster, from its first use to the end of the run."""

from __future__ import annotations

import contextlib
import secrets
from collections.abc import Callable

from pytest_applier.cluster.backend import Refusal
from pytest_applier.cluster.handle import Cluster
from pytest_applier.cluster.http.messages import Handler
from pytest_applier.cluster.real import gateway
from pytest_applier.cluster.real.apiserver import LocalServer
from pytest_applier.cluster.real.backend import RealBackend
from pytest_applier.cluster.real.completion import Completion
from pytest_applier.cluster.real.connection import Connection, Endpoint
from pytest_applier.cluster.real.context import ContextBackend
from pytest_applier.cluster.real.disposable import DisposableBackend
from pytest_applier.cluster.real.kind import KindProgram
from pytest_applier.cluster.real.kubeconfig import read_context, users_kubeconfig
from pytest_applier.cluster.workspace import Workspace, cannot_use
from pytest_applier.values.findings import ApplierError


class RunningCluster:
    def __init__(self, spec: str, allow_writes: bool, progress: Callable[[str], None], keep: bool) -> None:
        mode, _, name = spec.partition(":")
        self._spec = spec
        self._namespace = "default"
        self._latest: Cluster | None = None
        # Other users of this machine can reach loopback too, and these two clusters are worth something.
        self._url_path = "" if mode == "apiserver" else f"/{secrets.token_hex(16)}"
        self._clean_at_end = (not keep) if mode == "context" else bool(name or (keep and mode == "kind"))
        with contextlib.ExitStack() as closing:
            workspace = closing.enter_context(Workspace())
            endpoint = self._start(mode, name, workspace, progress, keep)
            server = RealBackend(closing.enter_context(contextlib.closing(Connection(endpoint))))
            try:
                self._backend = (
                    ContextBackend(server, allow_writes)
                    if mode == "context"
                    else DisposableBackend(server, mode == "kind")
                )
            except Refusal as refusal:
                raise self._unusable(refusal) from None
            self._closing = closing.pop_all()

    def _start(
        self, mode: str, name: str, workspace: Workspace, progress: Callable[[str], None], keep: bool
    ) -> Endpoint:
        if mode == "kind":
            kind = KindProgram(workspace, progress)
            return kind.reuse(name) if name else kind.create(keep)
        if mode == "context":
            progress(f"connecting to the context {name}")
            endpoint, self._namespace = read_context(users_kubeconfig(), name, workspace)
            return endpoint
        server = LocalServer(workspace)
        progress("starting kube-apiserver and etcd")
        return server.start()

    def fresh(self) -> Cluster:
        if self._latest:
            self._latest.close()
            try:
                self._backend.clean()
            except Refusal as refusal:
                raise self._unusable(refusal) from None
        self._latest = Cluster(self._backend, self._handler, self._namespace, self._url_path, self._spec != "apiserver")
        return self._latest

    def close(self) -> None:
        with self._closing:
            if self._latest:
                self._latest.close()
            if self._clean_at_end:
                # A cluster that has gone away has been reported by whatever used it.
                with contextlib.suppress(Refusal, ApplierError):
                    self._backend.clean(wait=False)

    def _handler(self) -> Handler:
        backend = self._backend
        return gateway.below(
            self._url_path, backend.handler() if isinstance(backend, ContextBackend) else Completion(backend)
        )

    def _unusable(self, refusal: Refusal) -> ApplierError:
        help = "log in again" if refusal.status == 401 else ""
        return cannot_use(f"the cluster `{self._spec}` answers {refusal.status}: {refusal.message}", help)
