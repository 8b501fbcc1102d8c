"""What the fake cluster holds, and what storing or removing an object sets off. The caller holds the lock."""

from __future__ import annotations

from collections.abc import Callable

from pytest_applier.cluster.backend import Manifest, Resource
from pytest_applier.cluster.fake import refusals, views
from pytest_applier.cluster.fake.addresses import Addresses
from pytest_applier.cluster.fake.admission import Submission, now
from pytest_applier.cluster.fake.dependants import Dependants, disowned, owner_uids
from pytest_applier.cluster.fake.kinds import Kinds
from pytest_applier.cluster.fake.ownership import Ownership
from pytest_applier.cluster.fake.store import Store
from pytest_applier.cluster.schema.values import copied, same

_UNDELETABLE = ("default", "kube-public", "kube-system")
_NAMESPACE = ("", "Namespace")
_SERVICE = ("", "Service")
_DEFINITION = ("apiextensions.k8s.io", "CustomResourceDefinition")


def identity(resource: Resource) -> tuple[str, str]:
    return resource.group, resource.kind


class State:
    """Its methods take a kind and its objects as they are stored, and not as a view shows them."""

    def __init__(self, revision: int, announce: Callable[[], None]) -> None:
        self.store = Store(revision, announce)
        self.kinds = Kinds()
        self.ownership = Ownership()
        self.ill_typed: set[str] = set()  # the uids of seeded objects whose field types are wrong
        self._addresses = Addresses()
        self._dependants = Dependants()

    def commit(self, submission: Submission, old: Manifest | None) -> Manifest:
        """Stores a valid object, unless that would change nothing or this is a dry run."""
        resource, options = submission.resource, submission.options
        written = body = views.to_stored(resource, submission.body, old)
        if identity(resource) == _SERVICE and not options.subresource:
            body = self._addresses.assigned(resource, body, old, options.dry_run)
        body["metadata"].pop("managedFields", None)
        if managed_fields := self.ownership.record(submission, old, written):
            body["metadata"]["managedFields"] = managed_fields
        if not options.dry_run and not (body == old and same(body, old)):
            if "deletionTimestamp" in body["metadata"] and not body["metadata"].get("finalizers"):
                self.remove(views.stored_resource(resource), body)
            else:
                self.put(views.stored_resource(resource), body, old)
        return body

    def put(self, resource: Resource, body: Manifest, old: Manifest | None) -> None:
        self.store.put(resource, body)
        self._dependants.note(resource, body)
        self.ill_typed.discard(body["metadata"]["uid"])
        if identity(resource) == _SERVICE:
            self._addresses.track(body, old)
        elif identity(resource) == _DEFINITION:
            self.kinds.define(body)

    def delete(self, resource: Resource, stored: Manifest, dry_run: bool, orphan: bool) -> Manifest:
        """Gives the object as it last was. One with finalizers stays, marked, until they are removed."""
        if _is_undeletable(resource, stored):
            raise refusals.forbidden(resource, stored["metadata"]["name"], "this namespace may not be deleted")
        body = _terminating(resource, stored)
        if not dry_run:
            if orphan:
                self._release_dependants(body["metadata"]["uid"], orphan=True)
            if self._may_go(resource, body, stored):
                self.remove(resource, body)
        return body

    def _may_go(self, resource: Resource, terminating: Manifest, stored: Manifest) -> bool:
        """If not, it is stored with its mark."""
        is_held = bool(stored["metadata"].get("finalizers"))
        if is_held and "deletionTimestamp" not in stored["metadata"]:
            self.store.put(resource, terminating)
        return not is_held

    def remove(self, resource: Resource, body: Manifest) -> None:
        """With its contents and dependants, and theirs."""
        doomed = [(resource, body)]
        while doomed:
            resource, body = doomed.pop()
            metadata = body["metadata"]
            if self.store.find(resource, metadata.get("namespace", ""), metadata["name"]):
                self.store.remove(resource, body)
                self.ownership.forget(body)
                if identity(resource) == _SERVICE:
                    self._addresses.track(None, body)
                doomed += self._contents(resource, metadata["name"])
                doomed += self._release_dependants(metadata["uid"], orphan=False)

    def _contents(self, resource: Resource, name: str) -> list[tuple[Resource, Manifest]]:
        if identity(resource) == _NAMESPACE:
            return [(other, held) for other in self.store.resources() for held in self.store.listed(other, name)]
        withdrawn = self.kinds.withdraw(name) if identity(resource) == _DEFINITION else []
        return [(other, held) for other in withdrawn for held in self.store.listed(other, None)]

    def _release_dependants(self, uid: str, orphan: bool) -> list[tuple[Resource, Manifest]]:
        """Does the garbage collector's work at once. Gives those that go, having lost their last owner."""
        doomed = []
        for resource, namespace, name in self._dependants.take(uid):
            body = self.store.find(resource, namespace, name)
            if body is None or uid not in owner_uids(body) or _is_undeletable(resource, body):
                continue
            if orphan or set(owner_uids(body)) != {uid}:
                self.store.put(resource, disowned(body, uid))
            elif self._may_go(resource, _terminating(resource, body), body):
                doomed.append((resource, body))
        return doomed


def _is_undeletable(resource: Resource, body: Manifest) -> bool:
    return identity(resource) == _NAMESPACE and body["metadata"]["name"] in _UNDELETABLE


def _terminating(resource: Resource, stored: Manifest) -> Manifest:
    body: Manifest = copied(stored)
    if identity(resource) == _NAMESPACE:
        body["status"] = {"phase": "Terminating"}
    if body["metadata"].get("finalizers") and "deletionTimestamp" not in body["metadata"]:
        body["metadata"].update(deletionTimestamp=now(), deletionGracePeriodSeconds=0)
    return body
