"""Which objects name which as their owner."""

from __future__ import annotations

from pytest_applier.cluster.backend import Manifest, Resource
from pytest_applier.cluster.schema.values import dig
from pytest_applier.records import NamedTuple


class Dependant(NamedTuple):
    resource: Resource
    namespace: str
    name: str


def owner_uids(body: Manifest) -> list[str]:
    references = body["metadata"].get("ownerReferences")
    return [str(dig(reference, "uid")) for reference in references] if isinstance(references, list) else []


def disowned(body: Manifest, uid: str) -> Manifest:
    metadata = dict(body["metadata"])
    if others := [reference for reference in metadata.pop("ownerReferences") if str(dig(reference, "uid")) != uid]:
        metadata["ownerReferences"] = others
    return {**body, "metadata": metadata}


class Dependants:
    def __init__(self) -> None:
        self._by_owner: dict[str, dict[Dependant, None]] = {}

    def note(self, resource: Resource, body: Manifest) -> None:
        metadata = body["metadata"]
        for uid in owner_uids(body):
            self._by_owner.setdefault(uid, {})[Dependant(resource, metadata.get("namespace", ""), metadata["name"])] = (
                None
            )

    def take(self, uid: str) -> list[Dependant]:
        """All that have ever named this owner. Some may be gone, or name it no longer."""
        return list(self._by_owner.pop(uid, ()))
