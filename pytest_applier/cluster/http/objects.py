"""The verbs on objects and collections, but for watch."""

from __future__ import annotations

import contextlib
import os
import threading
from typing import Protocol

from pytest_applier.cluster.backend import Backend, Manifest, Refusal, Resource, Written
from pytest_applier.cluster.fake.requests import USER
from pytest_applier.cluster.http import bodies, tables
from pytest_applier.cluster.http.messages import (
    Address,
    Request,
    Response,
    method_not_allowed,
    no_such_path,
    not_implemented,
    reply,
)
from pytest_applier.cluster.schema import table
from pytest_applier.cluster.schema.values import field_name

_OPEN_LISTS = 100
_SUCCESS: Manifest = {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success"}
# Deleting any other kind is answered with a Status. Typed clients expect one or the other.
_ANSWERED_WITH_OBJECT = (
    "CSIDriver CSINode CustomResourceDefinition DeviceClass Namespace PersistentVolume PersistentVolumeClaim "
    "Pod PodTemplate ResourceClaim ResourceClaimTemplate ResourceQuota ResourceSlice Service ServiceAccount "
    "StorageClass VolumeAttachment VolumeAttributesClass"
)
# These need a node or a controller.
_MISSING_SUBRESOURCES = (
    "approval attach binding clone details ephemeralcontainers eviction exec finalize instantiate "
    "instantiatebinary layers log portforward proxy resize rollback secrets token webhooks"
)


class Served(Backend, Protocol):
    def get(self, resource: Resource, name: str, namespace: str, subresource: str = "") -> Manifest: ...

    def delete(
        self, resource: Resource, name: str, namespace: str, dry_run: bool = False, orphan: bool = False
    ) -> Manifest:
        """With `orphan`, what the object owns stays."""

    def snapshot(
        self, resource: Resource, namespace: str | None, labels: str, fields: str
    ) -> tuple[list[Manifest], int]: ...


def verbs_of(resource: Resource) -> tuple[str, ...]:
    entry = table.entry_of(resource)
    return entry.verbs if entry else table.ALL_VERBS


def find_resource(resources: list[Resource], address: Address) -> Resource:
    wanted = (address.plural, address.api_version)
    resource = next((each for each in resources if (each.plural, each.api_version) == wanted), None)
    if resource is None or (address.namespace is not None and not resource.namespaced):
        raise no_such_path()
    if resource.namespaced and address.name and address.namespace is None:
        raise no_such_path()
    if address.subresource and address.subresource not in resource.subresources:
        name = address.subresource.partition("/")[0]
        if name in _MISSING_SUBRESOURCES.split() and not resource.custom:
            raise not_implemented(f"`{resource.plural}/{name}`")
        raise no_such_path()
    return resource


class Objects:
    def __init__(self, backend: Served) -> None:
        self._backend = backend
        # What is left of each paged list, by continue token, so that its pages show one moment.
        self._unread: dict[str, tuple[list[Manifest], int]] = {}
        self._lock = threading.Lock()

    def answer(self, request: Request, resource: Resource, address: Address) -> Response:
        backend, name, namespace = self._backend, address.name, address.namespace or ""
        verb = _verb(request, resource, address)
        if verb == "list":
            return reply(self._list(request, resource, address))
        if verb == "get" and (resource.group, resource.kind, name) == ("user.openshift.io", "User", "~"):
            # How `oc` asks who it is.
            return reply({"apiVersion": resource.api_version, "kind": "User", "metadata": {"name": USER}, "groups": []})
        if verb == "get":
            found = backend.get(resource, name, namespace, address.subresource)
            return reply(found if address.subresource else tables.Presentation(request, resource, backend).one(found))
        if verb == "delete":
            return reply(self._delete(request, resource, name, namespace))
        if verb == "deletecollection":
            return reply(self._delete_all(request, resource, address))
        options = bodies.write_options(request, address.subresource)
        if verb == "patch":
            patch, patch_type = bodies.read_patch(request, resource)
            return _written(backend.patch(resource, name, patch, patch_type, namespace, options))
        body = bodies.read_object(request, bodies.expected_type(resource, address.subresource))
        if verb == "create":
            return _written(backend.create(resource, body, namespace, options), created=True)
        return _written(backend.replace(resource, name, body, namespace, options))

    def _select(self, request: Request, resource: Resource, address: Address) -> tuple[list[Manifest], int]:
        selectors = (request.query.get(name, "") for name in ("labelSelector", "fieldSelector"))
        return self._backend.snapshot(resource, address.namespace, *selectors)

    def _list(self, request: Request, resource: Resource, address: Address) -> Manifest:
        if resource.kind == "ProjectRequest" and not resource.custom:
            # How OpenShift says that this user may ask for projects.
            return _SUCCESS
        if request.query.get("resourceVersionMatch") == "Exact":
            raise not_implemented("`resourceVersionMatch=Exact`")
        limit, token = request.number("limit"), request.query.get("continue")
        items, revision = self._resume(token) if token else self._select(request, resource, address)
        metadata: Manifest = {"resourceVersion": str(revision)}
        if 0 < limit < len(items):
            metadata |= {"continue": self._suspend(items[limit:], revision), "remainingItemCount": len(items) - limit}
            items = items[:limit]
        return tables.Presentation(request, resource, self._backend).many(items, metadata)

    def _suspend(self, items: list[Manifest], revision: int) -> str:
        token = os.urandom(12).hex()
        with self._lock:
            self._unread[token] = (items, revision)
            if len(self._unread) > _OPEN_LISTS:
                del self._unread[next(iter(self._unread))]
        return token

    def _resume(self, token: str) -> tuple[list[Manifest], int]:
        if (unread := self._unread.get(token)) is None:
            raise Refusal(410, "Expired", "the provided continue parameter is too old; start a new list without it")
        return unread

    def _delete(self, request: Request, resource: Resource, name: str, namespace: str) -> Manifest:
        dry_run, preconditions, orphan = bodies.delete_options(request, resource)
        for key, title in (("uid", "UID"), ("resourceVersion", "ResourceVersion")):
            wanted = preconditions.get(key)
            if wanted is not None and wanted != (live := self._backend.get(resource, name, namespace)["metadata"][key]):
                message = (
                    f'Operation cannot be fulfilled on {resource.kind} "{name}": '
                    f"the {title} in the precondition ({wanted}) does not match the {title} in record ({live})"
                )
                raise Refusal(409, "Conflict", message, details={"name": name, "kind": resource.kind})
        last = self._backend.delete(resource, name, namespace, dry_run, orphan)
        metadata = last.get("metadata", {})
        if metadata.get("finalizers") or (resource.kind in _ANSWERED_WITH_OBJECT.split() and not resource.custom):
            return last
        details = {"name": name, "group": resource.group, "kind": resource.plural, "uid": metadata.get("uid")}
        return {**_SUCCESS, "details": {key: value for key, value in details.items() if value}}

    def _delete_all(self, request: Request, resource: Resource, address: Address) -> Manifest:
        dry_run, _, orphan = bodies.delete_options(request, resource)
        items, revision = self._select(request, resource, address)
        for item in items:
            with contextlib.suppress(Refusal):  # somebody else was quicker
                self._backend.delete(resource, item["metadata"]["name"], address.namespace or "", dry_run, orphan)
        return tables.plain_list(resource, items, {"resourceVersion": str(revision)})


def _verb(request: Request, resource: Resource, address: Address) -> str:
    if address.name:
        verbs = {"GET": "get", "PUT": "update", "PATCH": "patch", "DELETE": "" if address.subresource else "delete"}
    elif resource.namespaced and address.namespace is None:
        verbs = {"GET": "list"}
    else:
        verbs = {
            "GET": "list",
            "POST": "create",
            "DELETE": "" if resource.plural == "namespaces" else "deletecollection",
        }
    if verbs.get(request.method) not in verbs_of(resource):
        raise method_not_allowed()
    return verbs[request.method]


def _written(written: Written, created: bool = False) -> Response:
    warnings = [f'unknown field "{field_name(path)}"' for path in written.unknown_fields]
    warnings += written.warnings
    return reply(written.object, 201 if created or written.created else 200, warnings)
