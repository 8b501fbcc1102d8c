"""A cluster of the user's own. Unless writes are allowed, it only ever sees dry runs.

What a dry run would have done, and every seed, is kept in an overlay, so that later requests find it. The server
cannot judge what depends on those, so the fake's validator does. It also judges kinds that may ignore a dry run.
"""

from __future__ import annotations

import contextlib
import re
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from pytest_applier.cluster.applying import metadata_text
from pytest_applier.cluster.backend import DEFAULT_WRITE, Manifest, PatchType, Refusal, Resource, WriteOptions, Written
from pytest_applier.cluster.custom.extensions import Extensions
from pytest_applier.cluster.fake.backend import FakeBackend
from pytest_applier.cluster.http.messages import Handler
from pytest_applier.cluster.real.backend import (
    DEFINITIONS,
    NAMESPACES,
    RealBackend,
    absent_as_none,
    is_kind,
    namespace_and_name,
)
from pytest_applier.cluster.real.definitions import definition_name
from pytest_applier.cluster.real.dry_runs import DryRuns
from pytest_applier.cluster.real.guard import CreatedObjects, guarded
from pytest_applier.values.findings import ApplierError, unverified

_Key = tuple[str, str, str, str]  # group, plural, namespace, name
_Store = RealBackend | FakeBackend
_Result = TypeVar("_Result", Written, Manifest)
_DOWN = (502, 503, 504)
_PROJECTS = "project.openshift.io"


class ContextBackend:
    authoritative = True

    def __init__(self, server: RealBackend, allow_writes: bool) -> None:
        self._server = server
        self._allow_writes = allow_writes
        self._created_objects = CreatedObjects(server)
        self._lock = threading.RLock()
        self._dry_runs = DryRuns(server)
        server.resource("v1", "Namespace")  # bad credentials are best reported now
        self._forget()

    def _forget(self) -> None:
        self._overlay = FakeBackend()
        # For these the overlay has the last word. One that it lacks has been deleted.
        self._held: set[_Key] = set()
        self._looked_up: set[Resource] = set()
        self._own_namespaces: set[str] = set()
        self._own_kinds: set[tuple[str, str]] = set()

    def clean(self, wait: bool = True) -> None:
        self._forget()
        self._created_objects.undo(wait)

    @property
    def extensions(self) -> Extensions:
        return self._overlay.extensions

    def extend(self, extensions: Extensions) -> None:
        """The server says what is served. These only describe a kind whose definition we may not read."""
        self._overlay.extend(extensions.on_openshift())

    def handler(self) -> Handler:
        return guarded(self._server.connection, self._created_objects if self._allow_writes else None)

    def resources(self) -> list[Resource]:
        own = [each for each in self._overlay.resources() if self._is_own_kind(each)]
        return [each for each in self._server.resources() if not self._is_own_kind(each)] + own

    def resource(self, api_version: str, kind: str) -> Resource | None:
        own = self._overlay.resource(api_version, kind)
        if own and self._is_own_kind(own):
            return own
        served = self._server.resource(api_version, kind)
        if served is None and (refusal := self._server.discovery.unavailable.get(api_version)):
            raise _unanswered(api_version, refusal)
        if served is None or self._is_own_kind(served):
            return None
        if self._allow_writes or self._dry_runs.honoured(served):
            return served
        with self._lock:
            return served._replace(has_schema=self._twin(served).has_schema)

    def adopt_kind(self, api_version: str, kind: str, namespaced: bool) -> Resource:
        adopted = self._overlay.resource(api_version, kind) or self._overlay.adopt_kind(api_version, kind, namespaced)
        self._own_kinds.add((adopted.group, adopted.plural))
        return adopted

    def get(self, resource: Resource, name: str, namespace: str) -> Manifest:
        if self._in_overlay(resource, name, namespace):
            return self._overlay.get(self._twin(resource), name, namespace)
        with _unless_down(resource):
            return self._server.get(resource, name, namespace)

    def select(self, resource: Resource, namespace: str | None, labels: str = "", fields: str = "") -> list[Manifest]:
        def in_overlay(item: Manifest) -> bool:
            return self._in_overlay(resource, item["metadata"]["name"], item["metadata"].get("namespace", ""))

        found = []
        if namespace not in self._own_namespaces and self._server.resource(resource.api_version, resource.kind):
            with _unless_down(resource):
                listed = self._server.select(resource, namespace, labels, fields)
            found = [item for item in listed if not in_overlay(item)]
        if self._held:
            found += filter(in_overlay, self._overlay.select(self._twin(resource), namespace, labels, fields))
        return sorted(found, key=namespace_and_name)

    def create(
        self, resource: Resource, body: Manifest, namespace: str, options: WriteOptions = DEFAULT_WRITE
    ) -> Written:
        def create(store: _Store, served: Resource, dry_run: bool) -> Written:
            return store.create(served, body, namespace, options._replace(dry_run=dry_run))

        return self._write(resource, metadata_text(body, "name"), namespace, options, create)

    def replace(
        self, resource: Resource, name: str, body: Manifest, namespace: str, options: WriteOptions = DEFAULT_WRITE
    ) -> Written:
        seen = metadata_text(body, "resourceVersion")
        current = seen and not self._in_overlay(resource, name, namespace)

        def replace(store: _Store, served: Resource, dry_run: bool) -> Written:
            sent = body
            if current and store is self._overlay:  # which numbers its copy in its own way
                version = store.get(served, name, namespace)["metadata"]["resourceVersion"]
                sent = {**body, "metadata": {**body["metadata"], "resourceVersion": version}}
            return store.replace(served, name, sent, namespace, options._replace(dry_run=dry_run))

        return self._write(resource, name, namespace, options, replace)

    def patch(
        self,
        resource: Resource,
        name: str,
        patch: Any,
        patch_type: PatchType,
        namespace: str,
        options: WriteOptions = DEFAULT_WRITE,
    ) -> Written:
        def send(store: _Store, served: Resource, dry_run: bool) -> Written:
            return store.patch(served, name, patch, patch_type, namespace, options._replace(dry_run=dry_run))

        return self._write(resource, name, namespace, options, send)

    def delete(self, resource: Resource, name: str, namespace: str, dry_run: bool = False) -> Manifest:
        def delete(store: _Store, served: Resource, dry_run: bool) -> Manifest:
            return store.delete(served, name, namespace, dry_run)

        return self._write(resource, name, namespace, WriteOptions(dry_run), delete)

    def seed(self, body: Manifest, namespace: str = "default") -> None:
        namespace = metadata_text(body, "namespace") or namespace
        with self._lock:
            served = self.resource(body["apiVersion"], body["kind"])
            if served:
                self._twin(served)
            self._overlay.seed(body, namespace)
            resource = served or self.adopt_kind(body["apiVersion"], body["kind"], namespaced=True)
            if resource.namespaced and not self._namespace_exists(namespace):
                self._hold(NAMESPACES, namespace, "")
            self._hold(resource, metadata_text(body, "name"), namespace)

    def _write(
        self,
        resource: Resource,
        name: str,
        namespace: str,
        options: WriteOptions,
        send: Callable[[_Store, Resource, bool], _Result],
    ) -> _Result:
        dry_run = options.dry_run
        only_asking = dry_run or not self._allow_writes
        safe = not only_asking or self._dry_runs.honoured(resource, options.subresource)
        with self._lock:
            if safe and not self._in_overlay(resource, name, namespace) and not self._is_own_kind(resource):
                try:
                    with _unless_down(resource):
                        result = send(self._server, resource, only_asking)
                except Refusal as refusal:
                    if not (self._misses_what_is_held(refusal) or _webhook_has_side_effects(refusal)):
                        raise
                else:
                    if not dry_run:
                        self._record(resource, name, namespace, result)
                    return result
            self._copy_in(resource, name, namespace)
            result = send(self._overlay, self._twin(resource), dry_run)
            if not dry_run:
                self._hold(
                    resource, result.object["metadata"]["name"] if isinstance(result, Written) else name, namespace
                )
            return result

    def _record(self, resource: Resource, name: str, namespace: str, result: Written | Manifest) -> None:
        if self._allow_writes:
            if isinstance(result, Written) and result.created:
                self._created_objects.add(result.object)
        elif isinstance(result, Written):
            self._twin(resource)
            if result.object["kind"] == resource.kind:
                self._overlay.seed(result.object, namespace or "default")
                self._hold(resource, result.object["metadata"]["name"], namespace)
        else:
            self._copy_in(resource, name, namespace)
            with contextlib.suppress(Refusal):
                self._overlay.delete(self._twin(resource), name, namespace)
            self._hold(resource, name, namespace)

    def _hold(self, resource: Resource, name: str, namespace: str) -> None:
        key = _key(resource, name, namespace)
        self._held.add(key)
        if is_kind(resource, DEFINITIONS):
            plural, _, group = name.partition(".")
            self._own_kinds.add((group, plural))
        elif key == _key(NAMESPACES, name, ""):
            deleted = absent_as_none(lambda: self._overlay.get(self._twin(NAMESPACES), name, "")) is None
            if deleted or not self._namespace_exists(name):
                self._own_namespaces.add(name)

    def _copy_in(self, resource: Resource, name: str, namespace: str) -> None:
        """Gives the overlay what the server has of an object and its namespace, where it has not got its own."""
        if (
            resource.namespaced
            and not self._in_overlay(NAMESPACES, namespace, "")
            and self._namespace_exists(namespace)
        ):
            self._overlay.seed({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})
        if name and not self._in_overlay(resource, name, namespace):
            stored = NAMESPACES if resource.group == _PROJECTS else resource
            if live := self._readable(stored, name, namespace):
                self._twin(stored)
                self._overlay.seed(live, namespace or "default")

    def _twin(self, resource: Resource) -> Resource:
        """The same kind in the overlay, with the server's definition of it if we may read that."""
        twin = self._overlay.resource(resource.api_version, resource.kind)
        if twin and (not twin.assumed or twin in self._looked_up):
            return twin
        if not self._is_own_kind(resource) and (found := self._readable(DEFINITIONS, definition_name(resource), "")):
            with contextlib.suppress(Refusal):
                self._overlay.seed(found)
        twin = self._overlay.resource(resource.api_version, resource.kind)
        twin = twin or self._overlay.adopt_kind(resource.api_version, resource.kind, resource.namespaced)
        self._looked_up.add(twin)
        return twin

    def _readable(self, resource: Resource, name: str, namespace: str) -> Manifest | None:
        try:
            return self._server.get(resource, name, namespace)
        except Refusal:
            return None

    def _namespace_exists(self, name: str) -> bool:
        try:
            return bool(self._server.get(NAMESPACES, name, ""))
        except Refusal as refusal:
            # OpenShift forbids reading a namespace that is absent, but lets a member read any that is there.
            return refusal.status == 403 and self._server.resource(f"{_PROJECTS}/v1", "Project") is None

    def _in_overlay(self, resource: Resource, name: str, namespace: str) -> bool:
        if _key(resource, name, namespace) in self._held or (resource.namespaced and namespace in self._own_namespaces):
            return True
        return self._is_own_kind(resource) and not (
            self._overlay.resource(resource.api_version, resource.kind)
            and self._server.resource(resource.api_version, resource.kind)
        )

    def _is_own_kind(self, resource: Resource) -> bool:
        return (resource.group, resource.plural) in self._own_kinds

    def _misses_what_is_held(self, refusal: Refusal) -> bool:
        """As when a Pod names a service account that only a dry run has made."""
        missing = re.findall(r'"([^"]+)" not found|no \w+ with name (\S+) was found', refusal.message)
        names = {quoted or bare for quoted, bare in missing}
        return bool(names) and any(key[3] in names for key in self._held)


@contextlib.contextmanager
def _unless_down(resource: Resource) -> Iterator[None]:
    """An API server or a webhook that does not answer says nothing about the object."""
    try:
        yield
    except Refusal as refusal:
        if refusal.status in _DOWN or (refusal.status == 500 and "failed calling webhook" in refusal.message):
            raise _unanswered(resource.api_version, refusal) from None
        raise


def _unanswered(api_version: str, refusal: Refusal) -> ApplierError:
    message = f"the cluster answers {refusal.status} for `{api_version}`: {refusal.message}"
    help = "`kubectl get apiservices` shows what is unavailable; run again when it is back"
    return ApplierError(unverified(message, help=help if refusal.status in _DOWN else ""))


def _webhook_has_side_effects(refusal: Refusal) -> bool:
    return refusal.status == 400 and refusal.message.endswith("does not support dry run")


def _key(resource: Resource, name: str, namespace: str) -> _Key:
    if resource.group == _PROJECTS:
        return "", "namespaces", "", name
    return resource.group, resource.plural, namespace if resource.namespaced else "", name
