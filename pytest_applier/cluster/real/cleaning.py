"""Removes objects from a disposable cluster without waiting for controllers, of which there may be none."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from functools import partial

from pytest_applier.cluster.backend import Manifest, Refusal, Resource
from pytest_applier.cluster.real.backend import (
    DEFINITIONS,
    NAMESPACES,
    RealBackend,
    absent_as_none,
    is_kind,
    wait_until,
)
from pytest_applier.cluster.real.definitions import STAND_IN
from pytest_applier.cluster.real.discovery import object_path
from pytest_applier.cluster.real.workspace import cannot_use

Key = tuple[str, str, str, str]  # group, plural, namespace, name

# The cluster's own programs come and go here. Nothing else that a test leaves in such a namespace is spared.
_SYSTEM_NAMESPACES = ("kube-system", "kube-node-lease", "local-path-storage")
_SYSTEM_CHURN = ("Pod", "Event", "Lease", "Endpoints", "EndpointSlice", "ReplicaSet", "ControllerRevision")
# Only the cluster itself has any business changing those of these that it started with.
_SELF_MANAGED = (*_SYSTEM_CHURN, "Node", "CSINode", "IPAddress", "CertificateSigningRequest", "APIService")
# These could refuse the rest of the cleaning.
_GATEKEEPERS = "admissionregistration.k8s.io"
_BOOKKEEPING = ("uid", "resourceVersion", "generation", "managedFields", "creationTimestamp")


class Cleaner:
    def __init__(self, server: RealBackend) -> None:
        self._server = server
        self._baseline: dict[Key, tuple[Resource, Manifest]] = {}

    def take_baseline(self) -> None:
        self._baseline = {
            _key(resource, item): (resource, item) for resource in self._stored() for item in self._select(resource)
        }

    def wipe(self) -> None:
        """Removes what has appeared since the baseline, and puts back what has changed or gone."""
        seen: dict[Key, Manifest] = {}

        def sweep() -> bool:
            seen.clear()
            strays = 0
            for resource in self._stored():
                items = self._select(resource)
                seen.update((_key(resource, item), item) for item in items)
                strays += self._remove_each(resource, [item for item in items if self._is_stray(resource, item)])
            return not strays

        _insist(sweep, "what earlier tests left on the cluster")
        for key, (resource, original) in sorted(self._baseline.items(), key=lambda pair: pair[1][0].namespaced):
            if resource.kind not in _SELF_MANAGED and _content(original) != _content(seen.get(key)):
                self._restore(resource, original, seen.get(key))

    def finish_namespace(self, name: str) -> None:
        """Does the namespace controller's work, for a namespace that is being deleted."""
        for resource in self._stored():
            if resource.namespaced:
                self._remove_each(resource, self._select(resource, name))
        _insist(lambda: self._remove(NAMESPACES, {"metadata": {"name": name}}), f"the namespace `{name}`")

    def remove_definition(self, name: str) -> None:
        _insist(lambda: self._remove(DEFINITIONS, {"metadata": {"name": name}}), f"the definition `{name}`")

    def _stored(self) -> list[Resource]:
        """One version of each kind that holds objects, in the order in which to remove them."""
        found: dict[tuple[str, str], Resource] = {}
        for resource, verbs in self._server.discovery.verbs().items():
            if "list" in verbs and "delete" in verbs and resource.group != "events.k8s.io":
                found.setdefault((resource.group, resource.plural), resource)
        return sorted(
            found.values(),
            key=lambda each: (each.group != _GATEKEEPERS, is_kind(each, DEFINITIONS), not each.namespaced),
        )

    def _select(self, resource: Resource, namespace: str | None = None) -> list[Manifest]:
        try:
            if is_kind(resource, DEFINITIONS):
                return self._server.select(resource, None, f"{STAND_IN}!=openshift")
            return self._server.select(resource, namespace)
        except Refusal:
            if not resource.custom:
                raise
            return []  # its definition is going, or names a converter that does not run

    def _is_stray(self, resource: Resource, item: Manifest) -> bool:
        metadata = item["metadata"]
        if _key(resource, item) in self._baseline:
            return "deletionTimestamp" in metadata
        if resource.kind in _SYSTEM_CHURN and metadata.get("namespace") in _SYSTEM_NAMESPACES:
            return False
        if resource.kind == "Event" and item.get("involvedObject", {}).get("kind") == "Node":
            return False
        # The server makes some objects for itself, such as an APIService for each custom group.
        return "kube-aggregator.kubernetes.io/automanaged" not in (metadata.get("labels") or {}) and not _is_systems(
            item
        )

    def _remove_each(self, resource: Resource, items: list[Manifest]) -> int:
        """Returns how many are not known to be gone."""
        return sum(not self._remove(resource, item) for item in items)

    def _remove(self, resource: Resource, item: Manifest) -> bool:
        name, namespace = item["metadata"]["name"], item["metadata"].get("namespace", "")
        call, path = self._server.connection.call, object_path(resource, namespace, name)
        answer = call("DELETE", path, {"gracePeriodSeconds": 0, "propagationPolicy": "Background"})
        if answer.status == 404 or (answer.status == 200 and answer.json()["kind"] == "Status"):
            return True
        read = partial(self._server.get, resource, name, namespace)
        if (left := absent_as_none(read)) is None:
            return True
        if is_kind(resource, DEFINITIONS) and _is_established(left):
            # The server's own finalizer removes the objects first, or they would return with the next definition.
            return wait_until(lambda: absent_as_none(read) is None and not self._is_listed(left), seconds=2)
        if left["metadata"].get("finalizers"):
            call("PATCH", path, {"metadata": {"finalizers": None}}, "application/merge-patch+json")
        if is_kind(resource, NAMESPACES):
            call(
                "PUT",
                f"{path}/finalize",
                {**left, "spec": {}, "metadata": _without(left["metadata"], "finalizers", "resourceVersion")},
            )
        return absent_as_none(read) is None

    def _is_listed(self, definition: Manifest) -> bool:
        spec = definition["spec"]
        versions = (f"{spec['group']}/{version['name']}" for version in spec["versions"])
        return any(self._server.resource(version, spec["names"]["kind"]) for version in versions)

    def _restore(self, resource: Resource, original: Manifest, current: Manifest | None) -> None:
        name, namespace = original["metadata"]["name"], original["metadata"].get("namespace", "")
        body = {**original, "metadata": _without(original["metadata"], *_BOOKKEEPING)}
        with contextlib.suppress(Refusal):  # the cluster has put it back itself, or keeps it as it likes
            if current is None:
                self._server.create(resource, body, namespace)
            else:
                body["metadata"]["resourceVersion"] = current["metadata"]["resourceVersion"]
                self._server.replace(resource, name, body, namespace)


def _is_systems(item: Manifest) -> bool:
    """Whether nobody but the cluster's own programs has written this object, which belongs to no test's namespace."""
    managers = {entry.get("manager") for entry in item["metadata"].get("managedFields") or ()}
    outside_tests = item["metadata"].get("namespace", "kube-system") == "kube-system" and item["kind"] != "IPAddress"
    return outside_tests and managers == {"kube-apiserver"} and item["kind"] != "Namespace"


def _is_established(definition: Manifest) -> bool:
    conditions = definition.get("status", {}).get("conditions") or ()
    own_only = set(definition["metadata"].get("finalizers") or ()) <= {"customresourcecleanup.apiextensions.k8s.io"}
    return own_only and any((each["type"], each["status"]) == ("Established", "True") for each in conditions)


def _insist(attempt: Callable[[], bool], what: str) -> None:
    if not wait_until(attempt):
        raise cannot_use(f"cannot remove {what}")


def _key(resource: Resource, item: Manifest) -> Key:
    return resource.group, resource.plural, item["metadata"].get("namespace", ""), item["metadata"]["name"]


def _without(mapping: Manifest, *keys: str) -> Manifest:
    return {key: value for key, value in mapping.items() if key not in keys}


def _content(item: Manifest | None) -> Manifest | None:
    return item and {**_without(item, "status"), "metadata": _without(item["metadata"], *_BOOKKEEPING)}
