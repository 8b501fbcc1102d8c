"""What a controller works with: one namespace's objects, and the few writes that it needs."""

from __future__ import annotations

import contextlib
from typing import Any

from pytest_applier.cluster.backend import Backend, Manifest, Refusal, WriteOptions
from pytest_applier.cluster.patches.json_patch import merge_patch
from pytest_applier.cluster.schema.check import check_types
from pytest_applier.cluster.schema.table import entries
from pytest_applier.cluster.schema.values import dig

API_VERSIONS = {
    **dict.fromkeys(("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"), "apps/v1"),
    **dict.fromkeys(("ReplicationController", "Pod", "PersistentVolumeClaim", "PersistentVolume"), "v1"),
    **dict.fromkeys(("Service", "Endpoints"), "v1"),
    "DeploymentConfig": "apps.openshift.io/v1",
    "Ingress": "networking.k8s.io/v1",
    "Job": "batch/v1",
    "Route": "route.openshift.io/v1",
}
RESOURCES = {kind: entries()[api_version, kind].resource for kind, api_version in API_VERSIONS.items()}
_AS_CONTROLLER = WriteOptions(field_manager="kube-controller-manager")


def name_of(body: Manifest) -> str:
    return str(body["metadata"]["name"])


def controller_of(body: Manifest) -> Manifest:
    references = body["metadata"].get("ownerReferences") or ()
    return next((reference for reference in references if reference.get("controller")), {})


def condition(owner: Manifest, name: str, **more: str) -> Manifest:
    """It has held since the object was made, so that settling again changes nothing."""
    return {"type": name, "status": "True", "lastTransitionTime": owner["metadata"]["creationTimestamp"], **more}


class Namespace:
    """A write that the server refuses is left undone, as a controller would have to leave it."""

    def __init__(self, backend: Backend, name: str) -> None:
        self.name = name
        self._backend = backend
        self._objects: dict[str, dict[str, Manifest]] = {}

    def _of_kind(self, kind: str) -> dict[str, Manifest]:
        if kind not in self._objects:
            is_served = self._backend.resource(API_VERSIONS[kind], kind) is not None
            bodies = self._backend.select(RESOURCES[kind], self.name) if is_served else []
            self._objects[kind] = {name_of(body): body for body in bodies}
        return self._objects[kind]

    def every(self, kind: str) -> list[Manifest]:
        """But for those that are being deleted, and seeds whose field types are wrong."""
        bodies = self._of_kind(kind).values()
        return [body for body in bodies if "deletionTimestamp" not in body["metadata"] and not check_types(body)[0]]

    def find(self, kind: str, name: str) -> Manifest | None:
        return self._of_kind(kind).get(name)

    def find_all(self, kind: str, labels: dict[str, str]) -> list[Manifest]:
        bodies = self._of_kind(kind).values()
        return [body for body in bodies if all(dig(body, "metadata", "labels", key) == labels[key] for key in labels)]

    def owned_by(self, owner: Manifest, kind: str) -> list[Manifest]:
        uid = owner["metadata"]["uid"]
        return [
            body
            for body in self._of_kind(kind).values()
            if dig(body, "metadata", "ownerReferences", 0, "uid") == uid and "deletionTimestamp" not in body["metadata"]
        ]

    def create(self, kind: str, metadata: Manifest, owner: Manifest | None = None, **content: Any) -> Manifest | None:
        if owner:
            reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name_of(owner)}
            reference |= {"uid": owner["metadata"]["uid"], "controller": True, "blockOwnerDeletion": True}
            metadata = {**metadata, "ownerReferences": [reference]}
        body = {"apiVersion": API_VERSIONS[kind], "kind": kind, "metadata": metadata, **content}
        try:
            created = self._backend.create(RESOURCES[kind], body, self.name, _AS_CONTROLLER).object
        except Refusal:
            return None
        self._of_kind(kind)[name_of(created)] = created
        return created

    def change(self, body: Manifest, patch: Manifest, subresource: str = "") -> None:
        """Sends a merge patch if it would change anything, and brings `body` up to date."""
        if merge_patch(body, patch) != body:
            resource, options = RESOURCES[body["kind"]], _AS_CONTROLLER._replace(subresource=subresource)
            with contextlib.suppress(Refusal):
                body.update(self._backend.patch(resource, name_of(body), patch, "merge", self.name, options).object)

    def report(self, body: Manifest, **status: Any) -> None:
        self.change(body, {"status": status}, "status")

    def delete(self, body: Manifest) -> None:
        self._of_kind(body["kind"]).pop(name_of(body), None)
        with contextlib.suppress(Refusal):
            self._backend.delete(RESOURCES[body["kind"]], name_of(body), self.name)
