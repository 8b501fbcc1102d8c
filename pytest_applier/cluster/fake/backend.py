"""The fake cluster's verbs, behind the `Backend` interface."""

from __future__ import annotations

import threading
from typing import Any

from pytest_applier.cluster.backend import (
    DEFAULT_WRITE,
    Manifest,
    PatchType,
    Refusal,
    Resource,
    WriteOptions,
    Written,
)
from pytest_applier.cluster.current_version import in_current_version
from pytest_applier.cluster.custom.extensions import Extensions
from pytest_applier.cluster.custom.served import ServedKind
from pytest_applier.cluster.fake import refusals, views
from pytest_applier.cluster.fake.admission import Submission
from pytest_applier.cluster.fake.requests import answered_review, requested_project
from pytest_applier.cluster.fake.seeding import seeded
from pytest_applier.cluster.fake.state import State, identity
from pytest_applier.cluster.fake.store import Event
from pytest_applier.cluster.schema.table import entries, entry_of
from pytest_applier.cluster.schema.values import copied, dig

_NAMESPACES = ("default", "kube-node-lease", "kube-public", "kube-system", "openshift")
_IDENTIFYING = ("uid", "resourceVersion", "creationTimestamp")


def _shown(resource: Resource, stored: Manifest) -> Manifest:
    shown: Manifest = copied(views.from_stored(resource, stored))
    return shown


class FakeBackend:
    """Safe under threads. Whatever it returns is the caller's own, unless the caller says that it only reads."""

    authoritative = False

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)
        self._state = State(0, self._changed.notify_all)
        self.reset()

    def reset(self) -> None:
        """Starts afresh. Revisions go on counting, so that a watch from before is told that it has expired."""
        with self._lock:
            self._state = State(self.revision + 1, self._changed.notify_all)
            for name in _NAMESPACES:
                self._ensure_namespace(name)

    @property
    def revision(self) -> int:
        return self._state.store.revision

    @property
    def extensions(self) -> Extensions:
        return self._state.kinds.extensions

    def extend(self, extensions: Extensions) -> None:
        with self._lock:
            self._state.kinds.extend(extensions)
            namespaces = entries()["v1", "Namespace"].resource
            unwanted = None if extensions.serves_openshift else self._find(namespaces, "openshift", "")
            if unwanted and not any(
                self._state.store.listed(each, "openshift") for each in self._state.store.resources()
            ):
                self._state.remove(namespaces, unwanted)

    def resources(self) -> list[Resource]:
        with self._lock:
            return self._state.kinds.resources()

    def resource(self, api_version: str, kind: str) -> Resource | None:
        with self._lock:
            found = self._state.kinds.find(api_version, kind)
        return found.resource if found else None

    def adopt_kind(self, api_version: str, kind: str, namespaced: bool) -> Resource:
        with self._lock:
            return self._state.kinds.adopt(api_version, kind, namespaced).resource

    def get(self, resource: Resource, name: str, namespace: str, subresource: str = "") -> Manifest:
        with self._lock:
            kind = self._kind(resource, subresource)
            body = _shown(resource, self._stored(resource, name, namespace))
        if subresource == "scale":
            from pytest_applier.cluster.fake.scale import scale_of

            return scale_of(kind, body)
        return body

    def select(self, resource: Resource, namespace: str | None, labels: str = "", fields: str = "") -> list[Manifest]:
        return self.snapshot(resource, namespace, labels, fields)[0]

    def snapshot(
        self, resource: Resource, namespace: str | None, labels: str = "", fields: str = ""
    ) -> tuple[list[Manifest], int]:
        """The objects in order of namespace and name, and the revision at which that was so."""
        from pytest_applier.cluster.selectors import matcher

        selected = matcher(resource, labels, fields)
        with self._lock:
            self._kind(resource)
            stored = self._state.store.listed(
                views.stored_resource(resource), namespace if resource.namespaced else None
            )
            revision = self.revision
        return [_shown(resource, body) for body in stored if selected(body)], revision

    def events_since(self, revision: int, timeout: float | None = 0) -> list[Event]:
        """Waits for a later change. Each is listed once for every resource that shows the object. 410 if too old."""
        with self._lock:
            self._changed.wait_for(lambda: self.revision > revision, timeout)
            events, served = self._state.store.events_since(revision), self._state.kinds.resources()
        showing: dict[tuple[str, str], list[Resource]] = {}
        for resource in served if events else ():
            showing.setdefault(identity(views.stored_resource(resource)), []).append(resource)
        return [
            Event(number, change, resource, _shown(resource, body), previous and _shown(resource, previous))
            for number, change, stored_as, body, previous in events
            for resource in showing.get(identity(stored_as), [stored_as])
        ]

    def create(
        self, resource: Resource, body: Manifest, namespace: str, options: WriteOptions = DEFAULT_WRITE
    ) -> Written:
        with self._lock:
            return self._create(Submission(self._kind(resource), body, namespace, options, is_new=True), namespace)

    def replace(
        self, resource: Resource, name: str, body: Manifest, namespace: str, options: WriteOptions = DEFAULT_WRITE
    ) -> Written:
        with self._lock:
            if options.subresource == "scale":
                return self._replace_scale(resource, name, body, namespace, options)
            submission = Submission(self._kind(resource, options.subresource), body, namespace, options)
            self._check_name(submission.name, name)
            # Most built-in kinds may be replaced blindly.
            if resource.custom and resource.has_schema and not submission.metadata.get("resourceVersion"):
                self.get(resource, name, namespace)
                raise refusals.unversioned(resource, name)
            return self._update(submission, namespace)

    def patch(
        self,
        resource: Resource,
        name: str,
        patch: Any,
        patch_type: PatchType,
        namespace: str,
        options: WriteOptions = DEFAULT_WRITE,
    ) -> Written:
        from pytest_applier.cluster.fake.patching import Patched, check_patch

        with self._lock:
            kind = self._kind(resource, options.subresource)
            check_patch(kind, patch, patch_type)
            if options.subresource == "scale":
                return self._patch_scale(resource, name, patch, patch_type, namespace, options)
            is_new = patch_type == "apply" and not options.subresource and not self._find(resource, name, namespace)
            live = {} if is_new else self.get(resource, name, namespace)
            managers = (
                self._state.ownership.managers(self._find(resource, name, namespace)) if patch_type == "apply" else {}
            )
            patched = Patched(kind, live, patch, patch_type, managers, options)
            try:
                submission = Submission(kind, patched.body, namespace, options, patched.applied)
                self._check_name(submission.name, name)
                # A seeded object may hold fields that the table lacks. The patch is not to blame for those.
                sent = [path for path in submission.unknown_fields if dig(live, *path) is None]
                submission.unknown_fields = tuple(map(patched.as_sent, sent))
                return self._create(submission, namespace) if is_new else self._update(submission, namespace)
            except Refusal as refusal:
                raise patched.reworded(refusal) from None

    def delete(
        self, resource: Resource, name: str, namespace: str, dry_run: bool = False, orphan: bool = False
    ) -> Manifest:
        """Gives the object as it last was. One with finalizers stays, marked, until they are removed."""
        with self._lock:
            self._kind(resource)
            stored = self._stored(resource, name, namespace)
            return _shown(resource, self._state.delete(views.stored_resource(resource), stored, dry_run, orphan))

    def managed_fields(self, resource: Resource, name: str, namespace: str) -> list[Manifest]:
        """Also for an object that does not show them."""
        from pytest_applier.cluster.fake.managers import as_entries

        with self._lock:
            return as_entries(self._state.ownership.managers(self._find(resource, name, namespace)))

    def seed(self, body: Manifest, namespace: str = "default") -> None:
        body = in_current_version(body)
        own_namespace = body["metadata"].get("namespace")
        namespace = str(own_namespace or namespace)
        with self._lock:
            kind = self._state.kinds.adopt(body["apiVersion"], body["kind"], bool(own_namespace))
            resource = kind.resource
            if resource.namespaced:
                self._ensure_namespace(namespace)
            stored, well_typed = seeded(kind, body, namespace, self._state.store.removals)
            self._state.ownership.forget(stored)
            if not well_typed:
                self._state.ill_typed.add(stored["metadata"]["uid"])
                self._state.store.put(views.stored_resource(resource), stored)
            elif kind.root and resource.kind == "ProjectRequest":
                self._ensure_namespace(stored["metadata"]["name"])
            else:
                self._state.put(views.stored_resource(resource), views.to_stored(resource, stored, None), None)

    def _ensure_namespace(self, name: str) -> None:
        if not self._find(entries()["v1", "Namespace"].resource, name, ""):
            self.seed({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})

    def _kind(self, resource: Resource, subresource: str = "") -> ServedKind:
        kind = self._state.kinds.find(resource.api_version, resource.kind)
        if kind is None or subresource not in ("", *kind.resource.subresources):
            raise refusals.no_such_address()
        return kind

    def _find(self, resource: Resource, name: str, namespace: str) -> Manifest | None:
        return self._state.store.find(views.stored_resource(resource), namespace if resource.namespaced else "", name)

    def _stored(self, resource: Resource, name: str, namespace: str) -> Manifest:
        if found := self._find(resource, name, namespace):
            return found
        entry = entry_of(resource)
        if entry and "get" not in entry.verbs:
            raise refusals.no_such_address()
        raise refusals.not_found(views.stored_resource(resource), name)

    def _check_name(self, own: object, asked: str) -> None:
        if own != asked:
            message = f"the name of the object ({own or ''}) does not match the name on the URL ({asked})"
            raise refusals.bad_request(message, "metadata", "name")

    def _create(self, submission: Submission, namespace: str) -> Written:
        resource = submission.resource
        submission.check_strictness()
        entry = entry_of(resource)
        if entry and "list" not in entry.verbs:
            return Written(answered_review(resource, submission.body), submission.unknown_fields, True)
        if resource.namespaced:
            self._stored(entries()["v1", "Namespace"].resource, namespace, "")
        submission.prepare_creation(self.revision, self._state.store.removals)
        submission.validate(None)
        if entry and resource.kind == "ProjectRequest":
            return Written(self._request_project(submission), submission.unknown_fields, True)
        stored_as = views.stored_resource(resource)
        if not submission.options.dry_run:
            submission.refuse_resource_version()
        if self._state.store.find(stored_as, submission.metadata.get("namespace", ""), submission.name):
            raise refusals.already_exists(stored_as, submission.name)
        return self._commit(submission, None)

    def _update(self, submission: Submission, namespace: str) -> Written:
        submission.check_strictness()
        stored = self._stored(submission.resource, submission.name, namespace)
        old = views.from_stored(submission.resource, stored)
        if old["metadata"]["uid"] in self._state.ill_typed:
            # The rules could not read it, so it is written over.
            submission.options = submission.options._replace(subresource="")
            submission.prepare_update({"metadata": {key: old["metadata"][key] for key in _IDENTIFYING}})
            submission.validate(None)
        else:
            submission.prepare_update(old)
            submission.validate(old)
        return self._commit(submission, stored)

    def _commit(self, submission: Submission, old: Manifest | None) -> Written:
        show = views.from_stored if submission.options.reads_only else _shown
        body = show(submission.resource, self._state.commit(submission, old))
        return Written(body, submission.unknown_fields, old is None, submission.warnings)

    def _replace_scale(
        self, resource: Resource, name: str, body: Manifest, namespace: str, options: WriteOptions
    ) -> Written:
        from pytest_applier.cluster.fake.scale import SCALE, scale_of, scaled

        kind, scale = self._kind(resource, "scale"), Submission(SCALE, body, namespace, options)
        scale.check_strictness()
        self._check_name(scale.name, name)
        whole = scaled(kind, self.get(resource, name, namespace), scale.body)
        written = self._update(
            Submission(kind, whole, namespace, options._replace(field_validation="Ignore")), namespace
        )
        return Written(scale_of(kind, written.object), scale.unknown_fields)

    def _patch_scale(
        self, resource: Resource, name: str, patch: Any, patch_type: PatchType, namespace: str, options: WriteOptions
    ) -> Written:
        from pytest_applier.cluster.fake.patching import Patched
        from pytest_applier.cluster.fake.scale import SCALE

        patched = Patched(SCALE, self.get(resource, name, namespace, "scale"), patch, patch_type, {}, options)
        try:
            return self._replace_scale(resource, name, patched.body, namespace, options)
        except Refusal as refusal:
            raise patched.reworded(refusal) from None

    def _request_project(self, request: Submission) -> Manifest:
        project, *contents = requested_project(request.resource, request.body)
        projects = entries()[project["apiVersion"], "Project"].resource
        if self._find(projects, request.name, ""):
            raise refusals.already_exists(projects, request.name, "project")
        created = self.create(projects, project, "", WriteOptions(request.options.dry_run)).object
        for body in () if request.options.dry_run else contents:
            self.create(entries()[body["apiVersion"], body["kind"]].resource, body, request.name)
        return created
