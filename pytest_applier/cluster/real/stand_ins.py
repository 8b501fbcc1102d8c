"""Installs definitions of our own for OpenShift's kinds and for adopted ones, and takes them out of a user's way."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator

from pytest_applier.cluster.backend import Manifest, Refusal, Resource, WriteOptions
from pytest_applier.cluster.real.backend import DEFINITIONS, RealBackend, absent_as_none, is_addressable
from pytest_applier.cluster.real.cleaning import Cleaner
from pytest_applier.cluster.real.definitions import as_stand_in, definition, definition_name, stand_in_role
from pytest_applier.values.findings import ApplierError, unverified

_LONG_AGO = "2000-01-01T00:00:00Z"


class StandInDefinitions:
    def __init__(self, server: RealBackend, cleaner: Cleaner) -> None:
        self._server = server
        self._cleaner = cleaner
        # The names of the definitions whose schema is only there because the server insists on one.
        self.schemaless: set[str] = set()
        self.assumed: set[str] = set()
        self._lock = threading.RLock()

    def described(self, served: Resource) -> Resource:
        name = definition_name(served)
        return served._replace(has_schema=name not in self.schemaless, assumed=name in self.assumed)

    def assume(self, given: Manifest) -> None:
        """Installs a definition that the user's cluster is only taken to have, unless the server has one."""
        accepted, has_schema = as_stand_in(given)
        name = accepted["metadata"]["name"]
        with self._lock, contextlib.suppress(Refusal):  # the kind is then adopted without a schema
            if self._find(name) is None:
                self._server.create(DEFINITIONS, accepted, "")
                self._hasten(name)
                self.assumed.add(name)
                if not has_schema:
                    self.schemaless.add(name)

    def install(self, resource: Resource) -> Resource:
        with self._lock:
            return self._server.resource(resource.api_version, resource.kind) or self._define(resource)

    def adopt(self, wanted: Resource) -> Resource:
        with self._lock:
            served = self._server.resource(wanted.api_version, wanted.kind) or self._define(wanted)
            self.schemaless.add(definition_name(served))
            return self.described(served)

    def _define(self, resource: Resource) -> Resource:
        name, body, problem = definition_name(resource), definition(resource), "its group is built in"
        existing = self._find(name)
        try:
            if existing and (stand_in_role(existing) != "adopted" or name in self.assumed):
                problem = "it has another version of that kind"
            elif existing:
                existing["spec"]["versions"].append({**body["spec"]["versions"][0], "storage": False})
                self._server.replace(DEFINITIONS, name, existing, "")
            elif not any(
                each.api_version == resource.api_version and not each.custom for each in self._server.resources()
            ):
                self._server.create(DEFINITIONS, body, "")
                self._hasten(name)
        except Refusal as refusal:
            problem = refusal.message
        if served := self._server.resource(resource.api_version, resource.kind):
            return served
        message = f"a real API server cannot be taught `{resource.kind}` of `{resource.api_version}`: {problem}"
        raise ApplierError(unverified(message, help="use `--applier-cluster=fake` for this object"))

    @contextlib.contextmanager
    def giving_way(self, name: str) -> Iterator[None]:
        """Around a write to a user's definition. One of ours with its name goes, and its objects move over."""
        with self._lock:
            ours = self._find(name)
            if ours is None or not stand_in_role(ours):
                yield
                self.schemaless.discard(name)
                self._settle(name)
                return
            old = self._cleaner.defined_by(ours)
            held = self._server.select(old, None) if old else []
            self._cleaner.remove_definition(ours)
            try:
                yield
            finally:
                if self._find(name):
                    self.schemaless.discard(name)
                    self.assumed.discard(name)
                else:
                    self._server.create(DEFINITIONS, _anew(ours), "")
                self._settle(name)
                self._move_in(name, held)

    def _settle(self, name: str) -> None:
        written = self._find(name)
        if written and "deletionTimestamp" in written["metadata"]:
            self._cleaner.remove_definition(written)
        elif written:
            self._server.await_definition(name)
            self._hasten(name)

    def _move_in(self, name: str, held: list[Manifest]) -> None:
        resource = self._cleaner.defined_by(self._server.get(DEFINITIONS, name, ""))
        if resource is None:
            return
        for item in held:
            body, namespace = {**_anew(item), "apiVersion": resource.api_version}, item["metadata"].get("namespace")
            with contextlib.suppress(Refusal):  # the new schema has no place for it
                stored = self._server.create(resource, body, namespace or "default").object
                if "status" in item and "status" in resource.subresources:
                    stored["status"], status = item["status"], WriteOptions(subresource="status")
                    self._server.replace(resource, stored["metadata"]["name"], stored, namespace or "default", status)

    def _hasten(self, name: str) -> None:
        """For five seconds after a kind is established, the server holds each creation back for two."""
        conditions = self._server.get(DEFINITIONS, name, "").get("status", {}).get("conditions") or []
        patch = [
            {"op": "replace", "path": f"/status/conditions/{index}/lastTransitionTime", "value": _LONG_AGO}
            for index, condition in enumerate(conditions)
            if condition["type"] == "Established"
        ]
        self._server.patch(DEFINITIONS, name, patch, "json", "", WriteOptions(subresource="status"))

    def _find(self, name: str) -> Manifest | None:
        return absent_as_none(lambda: self._server.get(DEFINITIONS, name, "")) if is_addressable(name) else None


def _anew(item: Manifest) -> Manifest:
    kept = {
        key: value for key, value in item["metadata"].items() if key not in ("uid", "resourceVersion", "managedFields")
    }
    return {**item, "metadata": kept}
