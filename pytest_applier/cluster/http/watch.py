"""Streams the changes to a collection."""

from __future__ import annotations

import time
from collections.abc import Generator, Iterator

from pytest_applier.cluster.backend import Manifest, Refusal, Resource
from pytest_applier.cluster.fake.backend import FakeBackend
from pytest_applier.cluster.fake.store import Event
from pytest_applier.cluster.http.messages import JSON, Address, Request, Response, encode, status_object
from pytest_applier.cluster.http.sockets import readable
from pytest_applier.cluster.http.tables import Presentation
from pytest_applier.cluster.selectors import matcher

# How long a quiet watch goes before it looks whether its client has left. A change wakes it at once.
_PATIENCE_SECONDS = 0.25


class WatchStream:
    def __init__(self, backend: FakeBackend, request: Request, resource: Resource, address: Address) -> None:
        self._backend = backend
        self._request = request
        self._resource = resource
        self._address = address
        self._selected = matcher(
            resource, request.query.get("labelSelector", ""), request.query.get("fieldSelector", "")
        )
        self._view = Presentation(request, resource, backend)

    def start(self) -> Response:
        request = self._request
        existing, revision = self._backend.snapshot(self._resource, self._address.namespace)
        since = request.number("resourceVersion")
        asked_for_existing = request.flag("sendInitialEvents")
        if asked_for_existing or not (since or "sendInitialEvents" in request.query):
            first = [self._line("ADDED", item) for item in existing if self._matches(item)]
        else:
            first, revision = [], since or revision
        if asked_for_existing:
            first.append(self._end_of_existing(revision))
        deadline = time.monotonic() + (request.number("timeoutSeconds") or float("inf"))
        return Response(200, headers=(("Content-Type", JSON),), stream=self._stream(first, revision, deadline))

    def _stream(self, first: list[bytes], revision: int, deadline: float) -> Generator[bytes, None, None]:
        yield from first
        while (left := deadline - time.monotonic()) > 0 and not readable([self._request.client], 0):
            try:
                events = self._backend.events_since(revision, min(left, _PATIENCE_SECONDS))
            except Refusal as refusal:
                yield encode({"type": "ERROR", "object": status_object(refusal)})
                return
            for event in events:
                revision = event.revision
                yield from self._lines(event)

    def _lines(self, event: Event) -> Iterator[bytes]:
        """An object that starts or stops matching the selectors is added or deleted, as far as this client can tell."""
        if (event.resource.api_version, event.resource.kind) != (self._resource.api_version, self._resource.kind):
            return
        matches = self._matches(event.object)
        if event.type != "MODIFIED":
            if matches:
                yield self._line(event.type, event.object)
        elif event.previous and self._matches(event.previous):
            yield self._line("MODIFIED" if matches else "DELETED", event.object)
        elif matches:
            yield self._line("ADDED", event.object)

    def _matches(self, item: Manifest) -> bool:
        metadata, address = item["metadata"], self._address
        if address.namespace not in (None, metadata.get("namespace")) or address.name not in ("", metadata["name"]):
            return False
        return self._selected(item)

    def _line(self, change: str, item: Manifest) -> bytes:
        return encode({"type": change, "object": self._view.one(item)})

    def _end_of_existing(self, revision: int) -> bytes:
        metadata = {"resourceVersion": str(revision), "annotations": {"k8s.io/initial-events-end": "true"}}
        marker = {"kind": self._resource.kind, "apiVersion": self._resource.api_version, "metadata": metadata}
        return encode({"type": "BOOKMARK", "object": marker})
