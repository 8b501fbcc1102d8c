"""The objects that a run has made, as it last wrote them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from pytest_applier.checks.ledger import Check
from pytest_applier.cluster.backend import Backend, Manifest, Refusal
from pytest_applier.cluster.knowledge import NAMESPACE_KINDS, ObjectKey
from pytest_applier.cluster.schema.values import dig
from pytest_applier.records import NamedTuple
from pytest_applier.values.near_misses import NearMisses, slip_of
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown

_CONTENT_HASH = re.compile(r"-[24-9bcdfghkmt]{10}")


class LastWrite(NamedTuple):
    check: Check
    verb: str
    document: Traced
    object: Manifest  # as sent, with its namespace
    accepted: bool
    by_task: bool
    # Nothing names its namespace, so it lands in the client's current one.
    is_adrift: bool = False


def name_of(manifest: Manifest) -> ObjectKey | None:
    kind, name, namespace = (
        manifest.get("kind"),
        dig(manifest, "metadata", "name"),
        dig(manifest, "metadata", "namespace"),
    )
    if not isinstance(kind, str) or not isinstance(name, str):
        return None
    if kind in NAMESPACE_KINDS:
        return ObjectKey("Namespace", "", name)
    return ObjectKey(kind, str(namespace or "") if not kind.startswith("Cluster") else "", name)


class Made:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._writes: dict[tuple[str, str], dict[str, LastWrite]] = {}
        self._namespaces: dict[tuple[str, str], dict[str, None]] = {}  # by kind and name
        self._near_misses: dict[tuple[str, str], NearMisses | None] = {}

    def __iter__(self) -> Iterator[tuple[ObjectKey, LastWrite]]:
        for (kind, namespace), writes in self._writes.items():
            for name, write in writes.items():
                yield ObjectKey(kind, namespace, name), write

    def add(self, name: ObjectKey, write: LastWrite) -> None:
        self._writes.setdefault(name[:2], {})[name.name] = write
        self._namespaces.setdefault((name.kind, name.name), {})[name.namespace] = None
        self._near_misses.pop(name[:2], None)

    def remove(self, name: ObjectKey) -> None:
        self._writes.get(name[:2], {}).pop(name.name, None)
        self._near_misses.pop(name[:2], None)
        if name.kind == "Namespace":
            self._writes = {place: writes for place, writes in self._writes.items() if place[1] != name.name}

    def get(self, name: ObjectKey) -> LastWrite | None:
        return self._writes.get(name[:2], {}).get(name.name)

    def of_kind(self, kind: str, namespace: str) -> dict[str, LastWrite]:
        return self._writes.get((kind, namespace), {})

    def nearly(self, name: ObjectKey) -> ObjectKey | None:
        """What the run makes under a name that is one slip away. One whose name is unknown may be the very object."""
        names = self.of_kind(name.kind, name.namespace)
        if name[:2] not in self._near_misses:
            self._near_misses[name[:2]] = None if has_unknown(list(names)) else NearMisses(names, shortest=3)
        index = self._near_misses[name[:2]]
        meant = slip_of(name.name, index.of(name.name)) if index else None
        return name._replace(name=meant) if meant else None

    def with_hash(self, name: ObjectKey) -> ObjectKey | None:
        """What the run makes under this name with the hash of its content added."""
        names = self.of_kind(name.kind, name.namespace) if name.kind in ("ConfigMap", "Secret") else ()
        hashed = (other for other in names if other[:-11] == name.name and _CONTENT_HASH.fullmatch(other[-11:]))
        return next((name._replace(name=other) for other in hashed), None)

    def only_elsewhere(self, name: ObjectKey) -> ObjectKey | None:
        """The run's only object of this kind and name, which is in another namespace."""
        namespaces = list(islice(self._namespaces.get((name.kind, name.name), ()), 2))
        other = name._replace(namespace=namespaces[0]) if len(namespaces) == 1 else None
        return other if other and other != name and self.get(other) and not has_unknown([name, other]) else None

    def held(self, name: ObjectKey, api_version: str) -> Manifest | None:
        """As the cluster holds it, with patches and whatever it had before."""
        try:
            resource = self._backend.resource(api_version, name.kind)
            return self._backend.get(resource, name.name, name.namespace) if resource else None
        except Refusal:
            return None

    def workloads(self, namespace: str) -> list[Manifest]:
        """Those that the cluster holds there."""
        kinds = [("v1", "Pod"), ("apps.openshift.io/v1", "DeploymentConfig")]
        kinds += [("apps/v1", kind) for kind in ("Deployment", "StatefulSet", "DaemonSet")]
        found: list[Manifest] = []
        for api_version, kind in kinds:
            try:
                resource = self._backend.resource(api_version, kind)
                found += (
                    ({"kind": kind, **one} for one in self._backend.select(resource, namespace)) if resource else ()
                )
            except Refusal:
                continue
        return found
