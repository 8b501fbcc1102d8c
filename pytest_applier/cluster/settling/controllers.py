"""Runs the controllers: once, or after every write."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, cast

from pytest_applier.cluster.backend import Backend, Manifest, PatchType, Resource
from pytest_applier.cluster.schema.table import entries
from pytest_applier.cluster.schema.values import dig
from pytest_applier.cluster.settling import resources, workloads
from pytest_applier.cluster.settling.namespace import RESOURCES, Namespace, controller_of, name_of

# Each comes after those that make its objects, so one pass is enough.
_CONTROLLERS: dict[str, Callable[[Namespace, Manifest], None]] = {
    "Deployment": workloads.deployment,
    "DeploymentConfig": workloads.deployment_config,
    "ReplicaSet": workloads.replica_set,
    "ReplicationController": workloads.replica_set,
    "StatefulSet": workloads.stateful_set,
    "DaemonSet": workloads.daemon_set,
    "Job": workloads.job,
    "Pod": resources.pod,
    "PersistentVolumeClaim": resources.claim,
    "Service": resources.service,
    "Ingress": resources.ingress,
    "Route": resources.route,
}
_MADE_BY_US = ("ReplicaSet", "ReplicationController", "Pod", "Endpoints")
_WATCHED_PLURALS = frozenset(RESOURCES[kind].plural for kind in _CONTROLLERS)


class Controllers:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._lock = threading.Lock()
        # The uids of the owners that have been here. A seed may name an owner that never was, and is left alone.
        self._seen: set[str] = set()

    def settle_all(self) -> None:
        for namespace in self._backend.select(entries()["v1", "Namespace"].resource, None):
            self._settle(name_of(namespace))

    def after_write(self, plural: str, namespace: str | None) -> None:
        if namespace and plural in _WATCHED_PLURALS:
            self._settle(namespace)

    def _settle(self, name: str) -> None:
        with self._lock:
            namespace = Namespace(self._backend, name)
            for kind in _MADE_BY_US:
                self._collect_garbage(namespace, kind)
            for kind, control in _CONTROLLERS.items():
                for body in namespace.every(kind):
                    self._seen.add(body["metadata"]["uid"])
                    control(namespace, body)

    def _collect_garbage(self, namespace: Namespace, kind: str) -> None:
        """The fake has done this already. A bare API server has not."""
        for body in namespace.every(kind):
            owner = controller_of(body)
            if owner.get("uid") in self._seen and owner.get("kind") in _CONTROLLERS:
                present = namespace.find(owner["kind"], owner.get("name", ""))
                if dig(present, "metadata", "uid") != owner["uid"]:
                    namespace.delete(body)

    def following(self) -> Backend:
        """The backend, with a pass after each of its writes."""
        return cast(Backend, _Followed(self._backend, self))


class _Followed:
    def __init__(self, backend: Backend, controllers: Controllers) -> None:
        self._backend = backend
        self._controllers = controllers

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)

    def create(self, resource: Resource, body: Manifest, namespace: str, *options: Any, **named: Any) -> Any:
        return self._after(self._backend.create(resource, body, namespace, *options, **named), resource, namespace)

    def replace(
        self, resource: Resource, name: str, body: Manifest, namespace: str, *options: Any, **named: Any
    ) -> Any:
        return self._after(
            self._backend.replace(resource, name, body, namespace, *options, **named), resource, namespace
        )

    def patch(
        self,
        resource: Resource,
        name: str,
        patch: Any,
        patch_type: PatchType,
        namespace: str,
        *options: Any,
        **named: Any,
    ) -> Any:
        written = self._backend.patch(resource, name, patch, patch_type, namespace, *options, **named)
        return self._after(written, resource, namespace)

    def delete(self, resource: Resource, name: str, namespace: str, *options: Any, **named: Any) -> Any:
        return self._after(self._backend.delete(resource, name, namespace, *options, **named), resource, namespace)

    def _after(self, answer: Any, resource: Resource, namespace: str) -> Any:
        self._controllers.after_write(resource.plural, namespace)
        return answer
