"""What a test holds of a cluster, whichever one is behind it."""

from __future__ import annotations

import builtins
import contextlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Protocol

from pytest_applier.cluster.backend import Backend, Manifest, Refusal, Resource
from pytest_applier.values.findings import ApplierError, error, nearest

if TYPE_CHECKING:
    from pytest_applier.cluster.http.messages import Handler
    from pytest_applier.cluster.http.observed import ClientWrite
    from pytest_applier.cluster.settling.controllers import Controllers


class Model(Protocol):
    """An object of the official client, such as `V1ConfigMap`."""

    def to_dict(self) -> Any: ...


Manifests = str | os.PathLike[str] | Mapping[str, Any] | Model | Iterable[Mapping[str, Any] | Model]


class Cluster:
    def __init__(
        self,
        backend: Backend,
        handler: Callable[[], Handler],
        default_namespace: str = "default",
        url_path: str = "",
        has_controllers: bool = False,
    ) -> None:
        """`handler` gives what answers over HTTP, below `url_path`. It is not called until a client needs it."""
        self.backend = backend
        self.default_namespace = default_namespace
        self._handler = handler
        self._url_path = url_path
        self._has_controllers = has_controllers
        self._controllers: Controllers | None = None
        self._is_settling = False
        self._observers: builtins.list[Callable[[ClientWrite], None]] = []
        self._lock = threading.RLock()
        self._opened: dict[Callable[..., Any], Any] = {}
        self._closing = contextlib.ExitStack()

    @property
    def url(self) -> str:
        """The API's address, on loopback. It needs no credentials."""
        return str(self._once(self._serve))

    @property
    def kubeconfig(self) -> str:
        """The path of a kubeconfig that knows this cluster and no other."""
        return str(self._once(self._write_kubeconfig))

    @property
    def api_client(self) -> Any:
        """A `kubernetes.client.ApiClient`."""
        return self._once(self._connect)

    def get(self, kind: str, name: str, namespace: str | None = None) -> Manifest:
        """`kind` is read as kubectl reads it: `ConfigMap`, `cm` or `deployments.apps`."""
        from pytest_applier.cluster.applying import refused

        place = namespace or self.default_namespace
        try:
            resource = self._find(kind)
            return self.backend.get(resource, name, place)
        except Refusal as refusal:
            raise refused(f"cannot get {kind}/{name}", refusal) from None

    def apply(self, object: Mapping[str, Any] | Model) -> Manifest:
        """Creates the object or updates it, as `kubectl apply` does, and returns it as the cluster holds it."""
        from pytest_applier.cluster.applying import apply

        return apply(self.backend, object, self.default_namespace)

    def seed(self, path: Manifests) -> None:
        """Makes the cluster hold objects, `status` included: those of a file, a folder or a URL, or those given."""
        from pytest_applier.cluster.seeding import read, seed

        seed(self.backend, read(path), self.default_namespace)
        if self._is_settling:
            self.settle()

    def delete(self, kind: str, name: str, namespace: str | None = None) -> None:
        """Fails if there is no such object."""
        from pytest_applier.cluster.applying import refused

        try:
            self.backend.delete(self._find(kind), name, namespace or self.default_namespace)
        except Refusal as refusal:
            raise refused(f"cannot delete {kind}/{name}", refusal) from None

    def list(
        self, kind: str, namespace: str | None = None, labels: str | Mapping[str, str] = ""
    ) -> builtins.list[Manifest]:
        """Those of one namespace, or of all. `labels` is a selector such as `app=web,tier!=db`, or a mapping."""
        from pytest_applier.cluster.applying import refused

        selector = labels if isinstance(labels, str) else ",".join(f"{key}={value}" for key, value in labels.items())
        try:
            resource = self._find(kind)
            return self.backend.select(resource, namespace if resource.namespaced else None, selector)
        except Refusal as refusal:
            raise refused(f"cannot list {kind}", refusal) from None

    def settle(self, always: bool = False) -> None:
        """Does what controllers would: now, and with `always` after every later write. A real cluster has its own."""
        from pytest_applier.cluster.settling.controllers import Controllers

        if self._has_controllers:
            return
        with self._lock:
            controllers = self._controllers = self._controllers or Controllers(self.backend)
            if always and not self._is_settling:
                self._is_settling = True
                self.backend = controllers.following()
                self._observers.append(lambda write: controllers.after_write(write.plural, write.namespace))
        controllers.settle_all()

    @contextlib.contextmanager
    def observing(self, observe: Callable[[ClientWrite], None]) -> Iterator[None]:
        """For this package: hears of what clients write over HTTP meanwhile."""
        self._observers.append(observe)
        try:
            yield
        finally:
            self._observers.remove(observe)

    def close(self) -> None:
        with self._lock:
            self._opened.clear()
            self._closing.close()

    def _find(self, kind: str) -> Resource:
        from pytest_applier.cluster.names import find_resource

        resources = self.backend.resources()
        if resource := find_resource(resources, kind):
            return resource
        guess = nearest(kind, (each.kind for each in resources))
        help = f"use `{guess}`" if guess else "seed or apply an object of that kind, or its definition"
        raise ApplierError(error("rejected", f"the cluster has no kind named `{kind}`", help=help))

    def _once(self, open: Callable[[], Any]) -> Any:
        with self._lock:
            if open not in self._opened:
                self._opened[open] = open()
            return self._opened[open]

    def _serve(self) -> str:
        from pytest_applier.cluster.http.observed import observed
        from pytest_applier.cluster.http.server import Server

        handler = observed(self._handler(), self._url_path, self._tell_observers)
        return self._closing.enter_context(contextlib.closing(Server(handler))).url + self._url_path

    def _tell_observers(self, write: ClientWrite) -> None:
        for observe in tuple(self._observers):
            observe(write)

    def _write_kubeconfig(self) -> str:
        import json

        from pytest_applier.cluster.workspace import Workspace

        context = {"cluster": "applier", "user": "applier", "namespace": self.default_namespace}
        content = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "applier", "cluster": {"server": self.url}}],
            "users": [{"name": "applier", "user": {"token": "unused"}}],
            "contexts": [{"name": "applier", "context": context}],
            "current-context": "applier",
        }
        return self._closing.enter_context(Workspace()).write("kubeconfig", json.dumps(content, indent=2))

    def _connect(self) -> Any:
        from kubernetes import client

        configuration = client.Configuration(host=self.url)
        configuration.proxy = None
        api_client = self._closing.enter_context(client.ApiClient(configuration))
        self._closing.callback(api_client.rest_client.pool_manager.clear)
        return api_client
