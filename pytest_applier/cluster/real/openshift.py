"""OpenShift's kinds on a plain API server.

The server has no idea what they mean. So each write is first done on a fake that holds only the object concerned,
and what changed there is stored for real: in a custom resource, or in the Kubernetes kind behind a Project or a role.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from typing import Any

from pytest_applier.cluster.backend import Manifest, Refusal, Resource, Written
from pytest_applier.cluster.fake import refusals, views
from pytest_applier.cluster.fake.backend import FakeBackend
from pytest_applier.cluster.fake.store import Event
from pytest_applier.cluster.real.backend import (
    NAMESPACES,
    RealBackend,
    absent_as_none,
    is_addressable,
    namespace_and_name,
)
from pytest_applier.cluster.rules import formats
from pytest_applier.cluster.schema import table
from pytest_applier.cluster.schema.values import copied, dig
from pytest_applier.cluster.selectors import matcher

# A custom resource cannot be named `app:latest` or `Jane Doe`, and OpenShift's own kinds can.
_TRUE_NAME = "pytest-applier/name"
_SERVERS_OWN = ("uid", "resourceVersion", "creationTimestamp", "generation")
_ATTEMPTS = 20


def is_openshift(resource: Resource) -> bool:
    """One of the table's. On plain Kubernetes, a user's definition may have the same group and kind."""
    return not resource.custom and resource.group.endswith(".openshift.io") and table.entry_of(resource) is not None


def openshift_resources() -> list[Resource]:
    return list(filter(is_openshift, table.builtin_resources()))


class OpenShiftKinds:
    def __init__(self, server: RealBackend, install: Callable[[Resource], Resource]) -> None:
        """`install` has the server serve a kind, and gives it as served."""
        self._server = server
        self._install = install
        # By uid: a resourceVersion, and the `managedFields` that the model had then. The server's own name us alone.
        self._owners: dict[str, tuple[str, list[Manifest]]] = {}
        # By uid. The server would count a change of `status` too.
        self._generations: dict[str, int] = {}

    def get(self, resource: Resource, name: str, namespace: str, subresource: str) -> Manifest:
        if "get" not in table.entries()[resource.api_version, resource.kind].verbs:
            raise refusals.no_such_address()
        live = self._live(resource, name, namespace)
        if live is None:
            raise refusals.not_found(views.stored_resource(resource), name)
        if subresource:
            return _as_stored(self._model(live, namespace).get(resource, name, namespace, subresource), live)
        return views.from_stored(resource, live)

    def snapshot(
        self, resource: Resource, namespace: str | None, labels: str, fields: str
    ) -> tuple[list[Manifest], int]:
        selected, stored_as = matcher(resource, labels, fields), views.stored_resource(resource)
        if self._server.resource(stored_as.api_version, stored_as.kind) is None:
            return [], self._server.snapshot(NAMESPACES, None)[1]
        items, revision = self._server.snapshot(stored_as, namespace)
        shown = [views.from_stored(resource, self._as_modelled(item)) for item in items]
        shown.sort(key=namespace_and_name)
        return list(filter(selected, shown)), revision

    def address(self, resource: Resource, name: str) -> tuple[Resource, str]:
        """The kind and the name under which the server holds an object."""
        stored_as = NAMESPACES if resource.kind == "ProjectRequest" else views.stored_resource(resource)
        if is_openshift(stored_as) and formats.dns_subdomain(name):
            name = f"named-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:32]}"
        return stored_as, name

    def write(
        self, resource: Resource, name: str, namespace: str, sent: Any, send: Callable[[FakeBackend, Any], Written]
    ) -> Written:
        for _ in range(_ATTEMPTS):
            live = self._live(resource, name, namespace) if name else None
            model = self._model(live, namespace if resource.namespaced else "")
            revision = model.revision
            written = send(model, _renumbered(sent, live, revision))
            try:
                stored = self._store_changes(model, revision, live)
            except Refusal as refusal:
                if refusal.reason != "Conflict":
                    raise
            else:
                if stored:
                    self._keep_owners(stored, model.managed_fields(resource, name, namespace))
                return written._replace(object=_as_stored(written.object, stored or live))
        raise refusals.conflict(resource, name, "others keep changing the object")

    def seed(self, resource: Resource, body: Manifest, namespace: str) -> None:
        live = self._live(resource, body["metadata"]["name"], namespace)
        model = self._model(live, namespace if resource.namespaced else "")
        revision = model.revision
        model.seed(body, namespace)
        if stored := self._store_changes(model, revision, live):
            self._keep_owners(stored, body["metadata"].get("managedFields") or [])

    def _keep_owners(self, stored: Manifest, managed_fields: list[Manifest]) -> None:
        self._owners[stored["metadata"]["uid"]] = stored["metadata"]["resourceVersion"], managed_fields

    def _as_modelled(self, stored: Manifest) -> Manifest:
        """Takes the object over."""
        metadata = stored["metadata"]
        version, managed_fields = self._owners.get(metadata["uid"], ("", []))
        if version == metadata["resourceVersion"]:
            metadata.pop("managedFields", None)
            if managed_fields:
                metadata["managedFields"] = copied(managed_fields)
        if metadata["uid"] in self._generations:
            metadata["generation"] = self._generations[metadata["uid"]]
        return _unescaped(stored)

    def _live(self, resource: Resource, name: str, namespace: str) -> Manifest | None:
        stored_as, stored_name = self.address(resource, name)
        if not is_addressable(name):
            return None
        live = absent_as_none(lambda: self._server.get(stored_as, stored_name, namespace))
        return live and self._as_modelled(live)

    def _model(self, live: Manifest | None, namespace: str) -> FakeBackend:
        """The object is seeded last, so its resourceVersion there is the model's revision."""
        model = FakeBackend()
        if live:
            model.seed(live)
        elif namespace and (found := absent_as_none(lambda: self._server.get(NAMESPACES, namespace, ""))):
            model.seed(found)
        return model

    def _store_changes(self, model: FakeBackend, revision: int, live: Manifest | None) -> Manifest | None:
        events = [
            each for each in model.events_since(revision) if views.stored_resource(each.resource) == each.resource
        ]
        stored = [self._store(event, live) for event in events]
        for event, each in zip(events, stored, strict=True):
            if is_openshift(event.resource) and (generation := event.object["metadata"].get("generation")):
                each["metadata"]["generation"] = self._generations[each["metadata"]["uid"]] = generation
        return stored[0] if stored else None

    def _store(self, event: Event, live: Manifest | None) -> Manifest:
        resource = self._install(event.resource) if is_openshift(event.resource) else event.resource
        metadata = {k: v for k, v in event.object["metadata"].items() if k not in (*_SERVERS_OWN, "managedFields")}
        name, namespace = self.address(event.resource, metadata["name"])[1], metadata.get("namespace", "")
        if name != metadata["name"]:
            metadata |= {"name": name, "annotations": {**metadata.get("annotations", {}), _TRUE_NAME: metadata["name"]}}
        body = {**event.object, "metadata": metadata}
        if event.type == "ADDED" or live is None:
            return self._server.create(resource, body, namespace).object
        # Also for one that the model has deleted: its last finalizer has gone, and the server will see that too.
        metadata["resourceVersion"] = live["metadata"]["resourceVersion"]
        return self._server.replace(resource, name, body, namespace).object


def _unescaped(stored: Manifest) -> Manifest:
    """Takes the object over."""
    metadata = stored["metadata"]
    if name := metadata.get("annotations", {}).pop(_TRUE_NAME, None):
        metadata["name"] = name
        if not metadata["annotations"]:
            del metadata["annotations"]
    return stored


def _renumbered(sent: Any, live: Manifest | None, in_model: int) -> Any:
    """A resourceVersion that is current on the server becomes current in the model, and any other stale."""
    version = dig(sent, "metadata", "resourceVersion")
    if live is None or not isinstance(version, str) or version in ("", "0"):
        return sent
    current = version == live["metadata"]["resourceVersion"]
    return {**sent, "metadata": {**sent["metadata"], "resourceVersion": str(in_model if current else in_model + 1)}}


def _as_stored(modelled: Manifest, stored: Manifest | None) -> Manifest:
    own = {key: value for key, value in (stored or modelled)["metadata"].items() if key in _SERVERS_OWN}
    return {**modelled, "metadata": {key: own.get(key, value) for key, value in modelled["metadata"].items()}}
