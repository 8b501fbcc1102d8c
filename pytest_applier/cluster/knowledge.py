"""What a run knows of a cluster beyond what it holds: above all, what it means that an object is not there."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import Enum

from pytest_applier.cluster.backend import Backend, Manifest
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import Finding
from pytest_applier.values.traced import Path, Traced

NAMESPACE_KINDS = ("Namespace", "Project", "ProjectRequest")
_OPENSHIFTS_OWN = tuple(
    f"openshift-{name}" for name in ("config", "console", "image-registry", "ingress", "machine-api", "monitoring")
)


class ObjectKey(NamedTuple):
    """One object, or with no name, any of that kind. The namespace is empty where there is none, or for all."""

    kind: str
    namespace: str = ""
    name: str = ""


class Absence(Enum):
    KNOWN = "the object is not there"
    ASSUMED = "it is not there on a first install"
    UNKNOWN = "nothing seeded it, and the real cluster may have it"


class Doubt(NamedTuple):
    """Why an object may differ from what is stored."""

    cause: Finding
    # It is there, and only its content is unknown.
    exists: bool = False


class Knowledge:
    def __init__(self, backend: Callable[[], Backend]) -> None:
        self._backend = backend
        # The cluster holds only what was seeded.
        self.empty = False
        # Whether what the run may create is taken to be absent. If not, as for an applier step, it is unknown.
        self.first_install = False
        self.may_create: Callable[[str], bool] = lambda kind: False
        # The resource that an operator reconciles, as it is stored.
        self.owner: Manifest | None = None
        # Whether the operator's runner keeps conditions in that resource's status.
        self.runner_sets_conditions = True
        # Taken to be there, with unknown content, though nothing seeded them.
        self.existing: set[ObjectKey] = set()
        # The same, since a task waited for them.
        self.awaited: set[ObjectKey] = set()
        # The tasks, by file and line, whose reads find such an object, each with what is known of its content.
        self.finding_tasks: dict[tuple[str, str], Manifest] = {}
        # That content, while one of them is running, and for each object that one has found.
        self.finds: Manifest | None = None
        self.known_content: dict[ObjectKey, Manifest] = {}
        # Whether an API group is served, whatever the cluster says. One may be named with its version.
        self.groups: Mapping[str, bool] = {}
        # The reads that were answered without knowing, in order.
        self.guesses: dict[ObjectKey, Absence] = {}
        self.doubts: dict[ObjectKey, Doubt] = {}
        # Unknown values that the server could not store as they are, such as a number.
        self.unknown_values: dict[ObjectKey, dict[Path, str]] = {}
        self.failed: set[ObjectKey] = set()
        self.deleted: set[ObjectKey] = set()
        # The words of tasks that write and are not interpreted. An object of such a name may have been made.
        self.maybe_made: set[str] = set()
        self.new_namespaces: set[str] = set()
        # Patches that did nothing, since their object was not there.
        self.idle_patches: dict[ObjectKey, Traced] = {}

    @property
    def complete(self) -> bool:
        return self.empty or self._backend().authoritative

    def absence(self, key: ObjectKey) -> Absence:
        """For an object that is not stored."""
        if key in self.doubts or key in self.failed or key in self.existing or key in self.awaited:
            return Absence.UNKNOWN
        if self.complete or key in self.deleted or ObjectKey("Namespace", "", key.namespace) in self.deleted:
            return Absence.UNKNOWN if key.name in self.maybe_made else Absence.KNOWN
        is_the_runs = self._is_fresh(key.namespace) or (self.may_create(key.kind) and not _is_shared(key))
        return Absence.ASSUMED if self.first_install and is_the_runs else Absence.UNKNOWN

    def note_written(self, key: ObjectKey, created: bool) -> None:
        self.failed.discard(key)
        self.deleted.discard(key)
        if key.kind in NAMESPACE_KINDS:
            self.deleted.discard(ObjectKey("Namespace", "", key.name))
            if created:
                self.new_namespaces.add(key.name)
        if doubt := self.doubts.get(key):
            self.doubts[key] = doubt._replace(exists=True)

    def note_deleted(self, key: ObjectKey) -> None:
        self.deleted.add(key)
        self.maybe_made.discard(key.name)
        self.failed.discard(key)
        self.existing.discard(key)
        self.awaited.discard(key)
        self.doubts.pop(key, None)
        self.unknown_values.pop(key, None)
        if key.kind in NAMESPACE_KINDS:
            self.deleted.add(ObjectKey("Namespace", "", key.name))
            self.doubts = {other: doubt for other, doubt in self.doubts.items() if other.namespace != key.name}

    def _is_fresh(self, namespace: str) -> bool:
        owners = self.owner["metadata"].get("namespace") if self.owner else None
        return namespace in self.new_namespaces or namespace == owners


def _is_shared(key: ObjectKey) -> bool:
    """Whether it may well be the cluster's own: a run that writes to such an object mostly changes what is there."""
    place = key.name if key.kind in NAMESPACE_KINDS else key.namespace
    is_system = place in ("kube-system", "kube-public", "openshift") or place.startswith(_OPENSHIFTS_OWN)
    return is_system or key.kind == "Node" or (not key.namespace and key.name in ("cluster", "version"))
