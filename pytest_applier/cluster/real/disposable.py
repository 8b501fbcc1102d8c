"""A real API server that is ours to change: it learns OpenShift's kinds, adopts others, and can be wiped."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

from pytest_applier.cluster.applying import metadata_text
from pytest_applier.cluster.backend import DEFAULT_WRITE, Manifest, PatchType, Refusal, Resource, WriteOptions, Written
from pytest_applier.cluster.current_version import in_current_version
from pytest_applier.cluster.custom.extensions import Extensions
from pytest_applier.cluster.fake import refusals
from pytest_applier.cluster.names import guess_plural
from pytest_applier.cluster.real.backend import DEFINITIONS, NAMESPACES, RealBackend, absent_as_none, is_kind
from pytest_applier.cluster.real.cleaning import Cleaner
from pytest_applier.cluster.real.definitions import as_accepted, definition_name, stand_in_role
from pytest_applier.cluster.real.openshift import OpenShiftKinds, is_openshift, openshift_resources
from pytest_applier.cluster.real.stand_ins import StandInDefinitions
from pytest_applier.cluster.schema import table

_FROM_ANOTHER_CLUSTER = ("uid", "resourceVersion", "managedFields", "selfLink", "deletionTimestamp")
# With no entry at all, the server would give every field to a manager named `before-first-apply`.
_NOBODY = {"manager": "seed", "operation": "Update", "fieldsType": "FieldsV1", "fieldsV1": {"f:nothing": {}}}


class DisposableBackend:
    authoritative = False

    def __init__(self, server: RealBackend, has_controllers: bool) -> None:
        self.server = server
        self._cleaner = Cleaner(server, has_controllers)
        self.stand_ins = StandInDefinitions(server, self._cleaner)
        self._openshift = OpenShiftKinds(server, self.stand_ins.install)
        self._lock = threading.RLock()
        self.extensions = Extensions()
        # The names of the definitions that the user has written. Nothing is assumed of their kinds any more.
        self._defined: set[str] = set()
        self._ensure_namespace("openshift")
        self._cleaner.take_baseline()

    def clean(self, wait: bool = True) -> None:
        self._cleaner.wipe()
        self.stand_ins.schemaless.clear()
        self.stand_ins.assumed.clear()
        self._defined.clear()
        self.extensions = Extensions()

    def extend(self, extensions: Extensions) -> None:
        self.extensions = extensions
        if not extensions.serves_openshift:
            self._cleaner.remove_openshift_stand_ins()
            with contextlib.suppress(Refusal):  # it has gone already; cleaning puts it back
                self.delete(NAMESPACES, "openshift", "")

    def resources(self) -> list[Resource]:
        openshift = openshift_resources() if self.extensions.serves_openshift else []
        served = [each for each in self.server.resources() if not (openshift and _stores_openshift_kind(each))]
        present = {(each.group, each.kind) for each in served}
        listed = [each for each in self.extensions.listed() if (each.group, each.kind) not in present]
        listed = [each for each in listed if definition_name(each) not in self._defined]
        found = [*map(self.stand_ins.described, served), *openshift, *listed]
        return sorted(found, key=lambda resource: (resource.custom, resource.assumed))

    def resource(self, api_version: str, kind: str) -> Resource | None:
        entry = table.entries().get((api_version, kind))
        if entry and is_openshift(entry.resource) and self.extensions.serves_openshift:
            return entry.resource
        served = self.server.resource(api_version, kind)
        if served is None and self._assume(self.extensions.definition(api_version, kind)):
            served = self.server.resource(api_version, kind)
        return served and self.stand_ins.described(served)

    def adopt_kind(self, api_version: str, kind: str, namespaced: bool) -> Resource:
        if served := self.resource(api_version, kind):
            return served
        group, _, version = api_version.rpartition("/")
        wanted = Resource(group, version, kind, guess_plural(kind), namespaced)
        self._assume(self.extensions.definition_to_adopt(wanted))
        return self.resource(api_version, kind) or self.stand_ins.adopt(wanted)

    def install(self, resource: Resource) -> None:
        """Discovery lists an assumed kind before the server has been taught it."""
        if resource.assumed:
            self.adopt_kind(resource.api_version, resource.kind, resource.namespaced)

    def _assume(self, definition: Manifest | None) -> bool:
        if definition is None or definition["metadata"]["name"] in self._defined:
            return False
        self.stand_ins.assume(definition)
        return True

    def get(self, resource: Resource, name: str, namespace: str, subresource: str = "") -> Manifest:
        if is_openshift(resource):
            return self._openshift.get(resource, name, namespace, subresource)
        found = self.server.get(resource, name, namespace, subresource)
        if is_kind(resource, DEFINITIONS) and stand_in_role(found):
            raise refusals.not_found(resource, name)
        return found

    def snapshot(
        self, resource: Resource, namespace: str | None, labels: str = "", fields: str = ""
    ) -> tuple[list[Manifest], int]:
        if is_openshift(resource):
            return self._openshift.snapshot(resource, namespace, labels, fields)
        if resource.assumed and self.server.resource(resource.api_version, resource.kind) is None:
            return [], self.server.snapshot(NAMESPACES, None)[1]
        items, revision = self.server.snapshot(resource, namespace, labels, fields)
        return [item for item in items if not (is_kind(resource, DEFINITIONS) and stand_in_role(item))], revision

    def select(self, resource: Resource, namespace: str | None, labels: str = "", fields: str = "") -> list[Manifest]:
        return self.snapshot(resource, namespace, labels, fields)[0]

    def create(
        self, resource: Resource, body: Manifest, namespace: str, options: WriteOptions = DEFAULT_WRITE
    ) -> Written:
        name = metadata_text(body, "name")
        if is_openshift(resource):
            return self._openshift.write(
                resource, name, namespace, body, lambda model, sent: model.create(resource, sent, namespace, options)
            )
        with self.writing(resource, name, options.dry_run):
            return self.server.create(resource, body, namespace, options)

    def replace(
        self, resource: Resource, name: str, body: Manifest, namespace: str, options: WriteOptions = DEFAULT_WRITE
    ) -> Written:
        if is_openshift(resource):
            return self._openshift.write(
                resource,
                name,
                namespace,
                body,
                lambda model, sent: model.replace(resource, name, sent, namespace, options),
            )
        with self.writing(resource, name, options.dry_run):
            return self.server.replace(resource, name, body, namespace, options)

    def patch(
        self,
        resource: Resource,
        name: str,
        patch: Any,
        patch_type: PatchType,
        namespace: str,
        options: WriteOptions = DEFAULT_WRITE,
    ) -> Written:
        if is_openshift(resource):
            return self._openshift.write(
                resource,
                name,
                namespace,
                patch,
                lambda model, sent: model.patch(resource, name, sent, patch_type, namespace, options),
            )
        with self.writing(resource, name, options.dry_run):
            return self.server.patch(resource, name, patch, patch_type, namespace, options)

    def delete(
        self, resource: Resource, name: str, namespace: str, dry_run: bool = False, orphan: bool = False
    ) -> Manifest:
        """`orphan` changes nothing: the server has no garbage collector."""
        if is_openshift(resource):
            last = self.get(resource, name, namespace)
            stored_as, stored_name = self._openshift.address(resource, name)
            with self.writing(stored_as, stored_name, dry_run):
                self.server.delete(stored_as, stored_name, namespace, dry_run)
            return last
        with self.writing(resource, name, dry_run):
            return self.server.delete(resource, name, namespace, dry_run)

    def seed(self, body: Manifest, namespace: str = "default") -> None:
        body = in_current_version(body)
        own_namespace = metadata_text(body, "namespace")
        resource = self.adopt_kind(body["apiVersion"], body["kind"], bool(own_namespace))
        name, namespace = body["metadata"]["name"], own_namespace or namespace
        if resource.namespaced:
            self._ensure_namespace(namespace)
        managed_fields = body["metadata"].get("managedFields")
        body = {**body, "metadata": {k: v for k, v in body["metadata"].items() if k not in _FROM_ANOTHER_CLUSTER}}
        if is_openshift(resource):
            self._openshift.seed(resource, body, namespace)
        elif is_kind(resource, DEFINITIONS):
            accepted, has_schema = as_accepted(body)
            self._put(resource, name, accepted, namespace)
            if not has_schema:
                self.stand_ins.schemaless.add(name)
        else:
            stored = self._put(resource, name, body, namespace)
            stored = self._disown(resource, stored, namespace, managed_fields)
            if body.get("status") and "status" in resource.subresources:
                status = WriteOptions(subresource="status")
                self.server.replace(resource, name, {**stored, "status": body["status"]}, namespace, status)

    def _disown(self, resource: Resource, stored: Manifest, namespace: str, managed_fields: Any) -> Manifest:
        """A seed's fields are not ours, so an apply does not conflict with us over them."""
        entries = managed_fields or [{**_NOBODY, "apiVersion": resource.api_version}]
        patch = {"metadata": {"managedFields": entries}}
        return self.server.patch(resource, stored["metadata"]["name"], patch, "merge", namespace).object

    def _put(self, resource: Resource, name: str, body: Manifest, namespace: str) -> Manifest:
        live = absent_as_none(lambda: self.get(resource, name, namespace))
        if live is None:
            return self.create(resource, body, namespace).object
        metadata = {**body["metadata"], "resourceVersion": live["metadata"]["resourceVersion"]}
        try:
            return self.replace(resource, name, {**body, "metadata": metadata}, namespace).object
        except Refusal as refusal:
            if refusal.reason != "Invalid" or not any("immutable" in cause.message for cause in refusal.causes):
                raise
        self.delete(resource, name, namespace)
        return self.create(resource, body, namespace).object

    def _ensure_namespace(self, name: str) -> None:
        if absent_as_none(lambda: self.server.get(NAMESPACES, name, "")) is None:
            try:
                self.server.create(NAMESPACES, {"metadata": {"name": name}}, "")
            except Refusal as refusal:
                if refusal.reason != "AlreadyExists":
                    raise

    @contextlib.contextmanager
    def writing(self, resource: Resource, name: str, dry_run: bool) -> Iterator[None]:
        """Around a write to the server: does what a controller would, and what makes the effect immediate."""
        self.install(resource)
        if dry_run or not name or not (is_kind(resource, DEFINITIONS) or is_kind(resource, NAMESPACES)):
            yield
            return
        with self._lock:
            if is_kind(resource, DEFINITIONS):
                with self.stand_ins.giving_way(name):
                    yield
                self._defined.add(name)
                return
            yield
            left = absent_as_none(lambda: self.server.get(NAMESPACES, name, ""))
            if left and "deletionTimestamp" in left["metadata"] and not left["metadata"].get("finalizers"):
                self._cleaner.finish_namespace(name)


def _stores_openshift_kind(served: Resource) -> bool:
    return is_openshift(served._replace(custom=False))
