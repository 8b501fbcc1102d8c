"""Who owns which fields of one object, and how a write changes that."""

from __future__ import annotations

from typing import Any

from pytest_applier.cluster.backend import Manifest, WriteOptions
from pytest_applier.cluster.custom.served import ServedKind
from pytest_applier.cluster.patches.field_sets import FieldPath, FieldSet, as_tree, differences, from_tree
from pytest_applier.cluster.patches.shapes import SchemaShape, Shape, table_shape
from pytest_applier.cluster.schema.decode import Decoder
from pytest_applier.cluster.schema.values import dig
from pytest_applier.records import NamedTuple

_IDENTITY = (("f:apiVersion",), ("f:kind",), ("f:metadata",))
_UNOWNED_METADATA = (
    *("f:name", "f:namespace", "f:uid", "f:resourceVersion", "f:generation", "f:selfLink", "f:managedFields"),
    *("f:creationTimestamp", "f:deletionTimestamp", "f:deletionGracePeriodSeconds"),
)


class Manager(NamedTuple):
    operation: str  # Apply or Update
    name: str
    subresource: str
    # Empty for Apply, where one name is one manager in every version.
    api_version: str = ""


class Share(NamedTuple):
    fields: FieldSet
    api_version: str
    time: str


Managers = dict[Manager, Share]


def shape_of(kind: ServedKind) -> Shape:
    return table_shape(kind.root) if kind.root else SchemaShape(kind.schema, is_object=True)


def can_own(path: FieldPath, kind: ServedKind, subresource: str) -> bool:
    if not path or path in _IDENTITY or (path[0] == "f:metadata" and path[1] in _UNOWNED_METADATA):
        return False
    return "status" not in kind.resource.subresources or (path[0] == "f:status") == (subresource == "status")


def after_update(
    managers: Managers, kind: ServedKind, old: Manifest | None, new: Manifest, options: WriteOptions, time: str
) -> Managers:
    """Any write but an apply takes over what it changes."""
    written, removed = differences(old or _blank(kind), new, shape_of(kind))
    written = frozenset(path for path in written if can_own(path, kind, options.subresource))
    result = having_lost(managers, written | removed)
    if written:
        manager = Manager("Update", options.field_manager, options.subresource, kind.resource.api_version)
        kept = result[manager].fields if manager in result else frozenset()
        result[manager] = Share(kept | written, manager.api_version, time)
    return result


def _blank(kind: ServedKind) -> Manifest:
    """The structs that Go's zero value has are there before anybody writes them."""

    def structs(value: Manifest) -> Manifest:
        return {key: structs(item) for key, item in value.items() if isinstance(item, dict)}

    return structs(kind.read({}, Decoder()))


def having_lost(managers: Managers, lost: FieldSet) -> Managers:
    return {manager: share._replace(fields=share.fields - lost) for manager, share in managers.items()}


def read_entries(entries: Any) -> Managers:
    """From `managedFields`. An entry that makes no sense is left out."""
    managers = {}
    for entry in entries if isinstance(entries, list) else ():
        operation, name, subresource, api_version, time = (
            str(dig(entry, key) or "") for key in ("operation", "manager", "subresource", "apiVersion", "time")
        )
        if operation in ("Apply", "Update"):
            manager = Manager(operation, name, subresource, api_version if operation == "Update" else "")
            managers[manager] = Share(frozenset(from_tree(entry.get("fieldsV1"))), api_version, time)
    return managers


def as_entries(managers: Managers) -> list[Manifest]:
    entries = []
    for manager, share in sorted(managers.items(), key=lambda pair: (pair[0].operation, pair[1].time, pair[0])):
        entry = {
            "manager": manager.name,
            "operation": manager.operation,
            "apiVersion": share.api_version,
            "time": share.time,
            "fieldsType": "FieldsV1",
            "fieldsV1": as_tree(share.fields),
            "subresource": manager.subresource,
        }
        if share.fields:
            entries.append({key: value for key, value in entry.items() if value})
    return entries
