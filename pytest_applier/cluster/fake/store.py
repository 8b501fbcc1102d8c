"""Objects and the history of their changes. The caller holds the lock."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from itertools import islice

from pytest_applier.cluster.backend import Manifest, Refusal, Resource
from pytest_applier.records import NamedTuple

_EVENTS_KEPT = 10_000


class Event(NamedTuple):
    revision: int
    type: str  # ADDED, MODIFIED or DELETED
    resource: Resource
    object: Manifest
    previous: Manifest | None


class Store:
    """An object is never changed once it is stored. All versions of a kind share one place."""

    def __init__(self, revision: int, announce: Callable[[], None]) -> None:
        """`announce` is called after each change."""
        self.revision = revision
        self.removals = 0
        self._announce = announce
        # By group and kind, then namespace, then name.
        self._objects: dict[tuple[str, str], dict[str, dict[str, Manifest]]] = {}
        self._written_as: dict[tuple[str, str], Resource] = {}
        self._events: deque[Event] = deque(maxlen=_EVENTS_KEPT)

    def find(self, resource: Resource, namespace: str, name: str) -> Manifest | None:
        return self._objects.get((resource.group, resource.kind), {}).get(namespace, {}).get(name)

    def listed(self, resource: Resource, namespace: str | None) -> list[Manifest]:
        spaces = self._objects.get((resource.group, resource.kind), {})
        chosen = [spaces[space] for space in (sorted(spaces) if namespace is None else [namespace]) if space in spaces]
        return [objects[name] for objects in chosen for name in sorted(objects)]

    def resources(self) -> list[Resource]:
        """Of every kind that has been stored."""
        return list(self._written_as.values())

    def put(self, resource: Resource, body: Manifest) -> None:
        """Takes the object over, and gives it its resourceVersion."""
        metadata, kind = body["metadata"], (resource.group, resource.kind)
        objects = self._objects.setdefault(kind, {}).setdefault(metadata.get("namespace", ""), {})
        self._written_as[kind] = resource
        self.revision += 1
        metadata["resourceVersion"] = str(self.revision)
        previous = objects.get(metadata["name"])
        objects[metadata["name"]] = body
        self._events.append(Event(self.revision, "MODIFIED" if previous else "ADDED", resource, body, previous))
        self._announce()

    def remove(self, resource: Resource, body: Manifest) -> None:
        metadata = body["metadata"]
        previous = self._objects[resource.group, resource.kind][metadata.get("namespace", "")].pop(metadata["name"])
        self.removals += 1
        self.revision += 1
        last = {**body, "metadata": {**metadata, "resourceVersion": str(self.revision)}}
        self._events.append(Event(self.revision, "DELETED", resource, last, previous))
        self._announce()

    def events_since(self, revision: int) -> list[Event]:
        count = max(self.revision - revision, 0)
        if count > len(self._events):
            oldest = self.revision - len(self._events)
            raise Refusal(410, "Expired", f"too old resource version: {revision} ({oldest})")
        return list(islice(reversed(self._events), count))[::-1]
