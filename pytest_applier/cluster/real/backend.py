"""The verbs of `Backend`, on a real API server."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from pytest_applier.cluster.backend import DEFAULT_WRITE, Manifest, PatchType, Refusal, Resource, WriteOptions, Written
from pytest_applier.cluster.http.bodies import PATCH_MEDIA
from pytest_applier.cluster.http.messages import JSON, bad_request
from pytest_applier.cluster.real.connection import Connection
from pytest_applier.cluster.real.discovery import Discovery, object_path
from pytest_applier.cluster.real.refusals import other_warnings, refusal_of, unknown_fields

NAMESPACES = Resource("", "v1", "Namespace", "namespaces", namespaced=False)
DEFINITIONS = Resource("apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions", False)
_SETTLE_SECONDS = 30


class RealBackend:
    """Adopting kinds and seeding depend on whose cluster it is: see `DisposableBackend` and `ContextBackend`."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.discovery = Discovery(connection)

    def resources(self) -> list[Resource]:
        return list(self.discovery.verbs())

    def resource(self, api_version: str, kind: str) -> Resource | None:
        return self.discovery.find(api_version, kind)

    def get(self, resource: Resource, name: str, namespace: str, subresource: str = "") -> Manifest:
        return self._ask("GET", _named_path(resource, namespace, name, subresource))

    def snapshot(
        self, resource: Resource, namespace: str | None, labels: str = "", fields: str = ""
    ) -> tuple[list[Manifest], int]:
        query = urlencode({"labelSelector": labels, "fieldSelector": fields})
        listed = self._ask("GET", f"{object_path(resource, namespace)}?{query}")
        items = [
            {"apiVersion": resource.api_version, "kind": resource.kind, **each} for each in listed.get("items") or ()
        ]
        return items, int(listed["metadata"].get("resourceVersion") or 0)

    def select(self, resource: Resource, namespace: str | None, labels: str = "", fields: str = "") -> list[Manifest]:
        return self.snapshot(resource, namespace, labels, fields)[0]

    def create(
        self, resource: Resource, body: Manifest, namespace: str, options: WriteOptions = DEFAULT_WRITE
    ) -> Written:
        return self._write("POST", object_path(resource, namespace), resource, body, options)

    def replace(
        self, resource: Resource, name: str, body: Manifest, namespace: str, options: WriteOptions = DEFAULT_WRITE
    ) -> Written:
        return self._write("PUT", _named_path(resource, namespace, name, options.subresource), resource, body, options)

    def patch(
        self,
        resource: Resource,
        name: str,
        patch: Any,
        patch_type: PatchType,
        namespace: str,
        options: WriteOptions = DEFAULT_WRITE,
    ) -> Written:
        path = _named_path(resource, namespace, name, options.subresource)
        return self._write("PATCH", path, resource, patch, options, PATCH_MEDIA[patch_type])

    def delete(self, resource: Resource, name: str, namespace: str, dry_run: bool = False) -> Manifest:
        options = {"propagationPolicy": "Background", "dryRun": ["All"] if dry_run else []}
        return self._ask("DELETE", _named_path(resource, namespace, name), options)

    def _ask(self, method: str, target: str, body: Manifest | None = None) -> Manifest:
        answer = self.connection.call(method, target, body)
        found = answer.json()
        if answer.status >= 300 or not isinstance(found, dict):
            raise refusal_of(answer)
        return found

    def _write(
        self, method: str, path: str, resource: Resource, body: Any, options: WriteOptions, media: str = JSON
    ) -> Written:
        query = {"fieldManager": options.field_manager, "fieldValidation": options.field_validation}
        if options.dry_run:
            query["dryRun"] = "All"
        if media == PATCH_MEDIA["apply"]:
            query["force"] = "true" if options.force else "false"
        answer = self.connection.call(method, f"{path}?{urlencode(query)}", body, media)
        stored = answer.json()
        if answer.status >= 300 or not isinstance(stored, dict):
            raise refusal_of(answer, resource, body)
        if is_kind(resource, DEFINITIONS) and not options.dry_run and not options.subresource:
            self.await_definition(stored["metadata"]["name"])
        return Written(stored, unknown_fields(answer, body), answer.status == 201, other_warnings(answer))

    def await_definition(self, name: str) -> None:
        """Returns once its kind is served, or is known not to be."""
        wait_until(lambda: self._has_settled(name))

    def _has_settled(self, name: str) -> bool:
        definition = absent_as_none(lambda: self.get(DEFINITIONS, name, ""))
        if definition is None or "deletionTimestamp" in definition["metadata"]:
            return True
        conditions = {each["type"]: each["status"] for each in definition.get("status", {}).get("conditions") or ()}
        if conditions.get("NamesAccepted") == "False":
            return True
        spec = definition["spec"]
        versions = [f"{spec['group']}/{version['name']}" for version in spec["versions"] if version["served"]]
        return conditions.get("Established") == "True" and all(
            self.discovery.find(version, spec["names"]["kind"]) for version in versions
        )


def is_addressable(name: str) -> bool:
    return name not in ("", ".", "..") and "/" not in name


def _named_path(resource: Resource, namespace: str, name: str, subresource: str = "") -> str:
    """Without a name the path would be the whole collection's, and deleting that deletes everything in it."""
    if not is_addressable(name):
        raise bad_request(f'invalid resource name "{name}"' if name else "resource name may not be empty")
    return object_path(resource, namespace, name, subresource)


def is_kind(resource: Resource, other: Resource) -> bool:
    return (resource.group, resource.kind) == (other.group, other.kind)


def namespace_and_name(item: Manifest) -> tuple[str, str]:
    return item["metadata"].get("namespace", ""), item["metadata"]["name"]


def absent_as_none(read: Callable[[], Manifest]) -> Manifest | None:
    try:
        return read()
    except Refusal as refusal:
        if refusal.status != 404:
            raise
        return None


def wait_until(condition: Callable[[], bool], seconds: float = _SETTLE_SECONDS) -> bool:
    deadline, pause = time.monotonic() + seconds, 0.002
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return True
