"""Removes objects from a disposable cluster without waiting for controllers, of which there may be none."""

from __future__ import annotations

import contextlib
from collections import Counter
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
from pytest_applier.cluster.workspace import cannot_use

_Key = tuple[str, str, str, str]  # group, plural, namespace, name

# The cluster keeps changing those of these that it started with, so they are not put back.
_SELF_MANAGED = ("Pod", "ReplicaSet", "Event", "Lease", "Endpoints", "EndpointSlice", "Node", "CSINode", "APIService")
_SYSTEM_NAMESPACES = ("kube-system", "kube-node-lease")
# These could refuse the rest of the cleaning.
_GATEKEEPERS = "admissionregistration.k8s.io"
_BOOKKEEPING = ("uid", "resourceVersion", "generation", "managedFields", "creationTimestamp")
_AT_ONCE = {"gracePeriodSeconds": 0, "propagationPolicy": "Background"}
_AUTOMANAGED = "kube-aggregator.kubernetes.io/automanaged"
_MANY = 10


class Cleaner:
    def __init__(self, server: RealBackend, has_controllers: bool) -> None:
        """Without controllers we are the only writer, so only the kinds that we wrote to need a look."""
        self._server = server
        self._has_controllers = has_controllers
        self._written = server.connection.written
        self._baseline: dict[_Key, tuple[Resource, Manifest]] = {}
        self._baseline_uids: set[str] = set()

    def take_baseline(self) -> None:
        self._baseline = {_key(each, item): (each, item) for each in self._stored() for item in self._select(each)}
        self._baseline_uids = {item["metadata"]["uid"] for _, item in self._baseline.values()}
        self._written.clear()

    def wipe(self) -> None:
        """Removes what has appeared since the baseline, and puts back what has changed or gone."""
        seen: dict[_Key, Manifest] = {}
        first_uids: dict[_Key, str] = {}

        def is_provided(resource: Resource, item: Manifest) -> bool:
            """It came back by itself in a namespace that stays, as the service account `default` does."""
            metadata = item["metadata"]
            returned = first_uids.setdefault(_key(resource, item), metadata["uid"]) != metadata["uid"]
            stays = not resource.namespaced or ("", "namespaces", "", metadata["namespace"]) in self._baseline
            return returned and stays and not metadata.get("ownerReferences")

        def sweep() -> bool:
            seen.clear()
            settled = True
            for resource in self._suspects():
                items = self._select(resource)
                seen.update((_key(resource, item), item) for item in items)
                strays = [item for item in items if self._is_stray(resource, item) and not is_provided(resource, item)]
                # A controller may have made them again, or made others, in the meantime.
                contested = self._has_controllers and bool(strays) and resource.kind != "Event"
                settled &= self._remove_all(resource, strays, items) and not contested
            return settled

        _insist(sweep, "what earlier tests left on the cluster")
        for key, (resource, original) in sorted(self._baseline.items(), key=lambda pair: pair[1][0].namespaced):
            current = seen.get(key)
            if (
                self._is_suspect(resource)
                and resource.kind not in _SELF_MANAGED
                and _content(original) != _content(current)
            ):
                self._restore(resource, original, current)
        self._written.clear()

    def finish_namespace(self, name: str) -> None:
        """Does the namespace controller's work, for a namespace that is being deleted."""
        self._written.update(plural for _, plural, namespace, _ in self._baseline if namespace == name)

        def empty() -> bool:
            contents = [(each, self._select(each, name)) for each in self._suspects() if each.namespaced]
            left = [each for each, items in contents if not self._remove_all(each, items, items)]
            return not left and self._remove(NAMESPACES, name, "")

        _insist(empty, f"the namespace `{name}`")

    def remove_definition(self, definition: Manifest) -> None:
        """Its objects go too, whatever finalizers they have."""
        if resource := self.defined_by(definition):
            items = self._select(resource)
            self._remove_all(resource, items, items)
        name = definition["metadata"]["name"]
        _insist(
            lambda: self._remove(DEFINITIONS, name, "") and not self.defined_by(definition), f"the definition `{name}`"
        )

    def remove_openshift_stand_ins(self) -> None:
        """They outlast a wipe, since installing them is slow."""
        for definition in self._server.select(DEFINITIONS, None, f"{STAND_IN}=openshift"):
            self.remove_definition(definition)

    def defined_by(self, definition: Manifest) -> Resource | None:
        spec = definition["spec"]
        found = (
            self._server.resource(f"{spec['group']}/{each['name']}", spec["names"]["kind"]) for each in spec["versions"]
        )
        return next((each for each in found if each and each.plural == spec["names"]["plural"]), None)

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

    def _is_suspect(self, resource: Resource) -> bool:
        return self._has_controllers or resource.plural in self._written

    def _suspects(self) -> list[Resource]:
        return list(filter(self._is_suspect, self._stored())) if self._has_controllers or self._written else []

    def _select(self, resource: Resource, namespace: str | None = None) -> list[Manifest]:
        labels = f"{STAND_IN}!=openshift" if is_kind(resource, DEFINITIONS) else ""
        try:
            return self._server.select(resource, namespace, labels)
        except Refusal:
            if not resource.custom:
                raise
            return []  # its definition is going, or names a converter that does not run

    def _is_stray(self, resource: Resource, item: Manifest) -> bool:
        metadata = item["metadata"]
        if _key(resource, item) in self._baseline:
            return "deletionTimestamp" in metadata
        if resource.kind in _SELF_MANAGED and self._has_controllers:
            owners = {owner["uid"] for owner in metadata.get("ownerReferences") or ()}
            if metadata.get("namespace") in _SYSTEM_NAMESPACES or owners & self._baseline_uids:
                return False
        # The server makes some objects for itself, such as an APIService for each custom group.
        managers = {entry.get("manager") for entry in metadata.get("managedFields") or ()}
        return managers != {"kube-apiserver"} and _AUTOMANAGED not in metadata.get("labels", ())

    def _remove_all(self, resource: Resource, doomed: list[Manifest], listed: list[Manifest]) -> bool:
        """Whether they are known to be gone. `listed` includes their neighbours."""
        everything = Counter(map(_namespace, listed))
        crowded = {
            place for place, count in Counter(map(_namespace, doomed)).items() if _MANY <= count == everything[place]
        }
        if crowded and resource.namespaced:
            for namespace in crowded:
                self._server.connection.call("DELETE", object_path(resource, namespace), _AT_ONCE)
            left = [item for namespace in crowded for item in self._select(resource, namespace)]
            doomed = left + [item for item in doomed if _namespace(item) not in crowded]
        return not [item for item in doomed if not self._remove(resource, item["metadata"]["name"], _namespace(item))]

    def _remove(self, resource: Resource, name: str, namespace: str) -> bool:
        call, path = self._server.connection.call, object_path(resource, namespace, name)
        answer = call("DELETE", path, _AT_ONCE)
        if answer.status == 404 or (answer.status == 200 and answer.json()["kind"] == "Status"):
            return True
        read = partial(self._server.get, resource, name, namespace)
        if (left := absent_as_none(read)) is None:
            return True
        if is_kind(resource, DEFINITIONS) and _empties_itself(left):
            return wait_until(lambda: absent_as_none(read) is None and not self.defined_by(left), seconds=2)
        if left["metadata"].get("finalizers"):
            call("PATCH", path, {"metadata": {"finalizers": None}}, "application/merge-patch+json")
        if is_kind(resource, NAMESPACES):
            metadata = _without(left["metadata"], "finalizers", "resourceVersion")
            call("PUT", f"{path}/finalize", {**left, "spec": {}, "metadata": metadata})
        return absent_as_none(read) is None

    def _restore(self, resource: Resource, original: Manifest, current: Manifest | None) -> None:
        body = {**original, "metadata": _without(original["metadata"], *_BOOKKEEPING)}
        with contextlib.suppress(Refusal):  # the cluster has put it back itself
            if current is None or "deletionTimestamp" in current["metadata"]:
                self._server.create(resource, body, _namespace(original))
            else:
                body["metadata"]["resourceVersion"] = current["metadata"]["resourceVersion"]
                self._server.replace(resource, body["metadata"]["name"], body, _namespace(original))


def _empties_itself(definition: Manifest) -> bool:
    """The server's own finalizer must be left to remove the objects, or they would return with the next definition."""
    conditions = definition.get("status", {}).get("conditions") or ()
    own_only = set(definition["metadata"].get("finalizers") or ()) <= {"customresourcecleanup.apiextensions.k8s.io"}
    return own_only and any((each["type"], each["status"]) == ("Established", "True") for each in conditions)


def _insist(attempt: Callable[[], bool], what: str) -> None:
    if not wait_until(attempt):
        raise cannot_use(f"cannot remove {what}")


def _namespace(item: Manifest) -> str:
    return str(item["metadata"].get("namespace", ""))


def _key(resource: Resource, item: Manifest) -> _Key:
    return resource.group, resource.plural, _namespace(item), item["metadata"]["name"]


def _without(mapping: Manifest, *keys: str) -> Manifest:
    return {key: value for key, value in mapping.items() if key not in keys}


def _content(item: Manifest | None) -> Manifest | None:
    return item and {**_without(item, "status"), "metadata": _without(item["metadata"], *_BOOKKEEPING)}
