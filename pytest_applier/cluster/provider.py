"""Hands out clean clusters of the kind that was asked for. Nothing starts, or is imported, until it is needed."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from pytest_applier.cluster.handle import Cluster
from pytest_applier.values.findings import ApplierError, error, nearest

if TYPE_CHECKING:
    from pytest_applier.cluster.http.messages import Handler
    from pytest_applier.cluster.real.running import RunningCluster

_SPEC = r"fake|apiserver|kind|kind:[a-z0-9][a-z0-9.-]*|context:.+"


class ClusterProvider:
    def __init__(
        self,
        spec: str,
        allow_writes: bool = False,
        progress: Callable[[str], None] = lambda line: None,
        keep: bool = False,
        settle: bool = False,
    ) -> None:
        """`keep` leaves a kind cluster that we created running, and what we wrote to a context in place."""
        if not re.fullmatch(_SPEC, spec):
            guess = nearest(spec, ("fake", "apiserver", "kind"))
            help = f"use `{guess}`" if guess else "use `fake`, `apiserver`, `kind`, `kind:NAME` or `context:NAME`"
            raise ApplierError(error("bad-item", f"`{spec}` does not name a cluster", help=help))
        self.is_fake = spec == "fake"
        self._spec = spec
        self._allow_writes = allow_writes
        self._progress = progress
        self._keep = keep
        self._settle = settle
        self._running: RunningCluster | None = None
        self._failure: ApplierError | None = None

    def fresh(self) -> Cluster:
        cluster = self._clean_cluster()
        if self._settle:
            cluster.settle(always=True)
        return cluster

    def _clean_cluster(self) -> Cluster:
        if self.is_fake:
            return _fake_cluster()
        if self._failure:
            # One slow failure is enough for a run.
            raise ApplierError(self._failure.finding)
        if self._running is None:
            from pytest_applier.cluster.real.running import RunningCluster

            try:
                self._running = RunningCluster(self._spec, self._allow_writes, self._progress, self._keep)
            except ApplierError as failure:
                self._failure = failure
                raise
        return self._running.fresh()

    def close(self) -> None:
        running, self._running = self._running, None
        if running:
            running.close()


def _fake_cluster() -> Cluster:
    from pytest_applier.cluster.fake.backend import FakeBackend

    backend = FakeBackend()

    def front() -> Handler:
        from pytest_applier.cluster.http.front import Front

        return Front(backend)

    return Cluster(backend, front)
