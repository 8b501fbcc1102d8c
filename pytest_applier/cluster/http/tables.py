"""The shapes that a client may ask for objects in: as they are, as a Table, or as metadata only."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from pytest_applier.cluster.backend import Backend, Manifest, Refusal, Resource
from pytest_applier.cluster.http.messages import Request
from pytest_applier.records import NamedTuple

_META = "meta.k8s.io/v1"


class Column(NamedTuple):
    name: str
    cell: Callable[[Manifest], Any]
    type: str = "string"
    priority: int = 0


class Presentation:
    def __init__(self, request: Request, resource: Resource, backend: Backend) -> None:
        asked = re.search(r"as=(\w+)", request.headers.get("accept", "").partition(",")[0])
        self._shape = asked[1] if asked else ""
        self._included = request.query.get("includeObject", "Metadata")
        self._resource = resource
        self._backend = backend

    def one(self, item: Manifest) -> Manifest:
        if self._shape == "Table":
            return self._table([item], {"resourceVersion": item["metadata"].get("resourceVersion", "")})
        return _metadata_only(item) if self._shape == "PartialObjectMetadata" else item

    def many(self, items: list[Manifest], metadata: Manifest) -> Manifest:
        if self._shape == "Table":
            return self._table(items, metadata)
        if self._shape == "PartialObjectMetadataList":
            partial = [_metadata_only(item) for item in items]
            return {"kind": self._shape, "apiVersion": _META, "metadata": metadata, "items": partial}
        return plain_list(self._resource, items, metadata)

    def _table(self, items: list[Manifest], metadata: Manifest) -> Manifest:
        columns = [Column("Name", _field("metadata.name")), *_columns(self._resource, self._backend)]
        definitions = [
            {
                "name": column.name,
                "type": column.type,
                "format": "name" if column is columns[0] else "",
                "description": "",
                "priority": column.priority,
            }
            for column in columns
        ]
        include: Callable[[Manifest], Any] = {"Object": dict, "None": lambda _: None}.get(
            self._included, _metadata_only
        )  # type: ignore[assignment]
        rows = [{"cells": [column.cell(item) for column in columns], "object": include(item)} for item in items]
        return {
            "kind": "Table",
            "apiVersion": _META,
            "metadata": metadata,
            "columnDefinitions": definitions,
            "rows": rows,
        }


def plain_list(resource: Resource, items: list[Manifest], metadata: Manifest) -> Manifest:
    if not resource.custom:
        items = [{key: value for key, value in item.items() if key not in ("apiVersion", "kind")} for item in items]
    return {"kind": f"{resource.kind}List", "apiVersion": resource.api_version, "metadata": metadata, "items": items}


def custom_definition(backend: Backend, resource: Resource) -> tuple[Manifest, Manifest]:
    """The spec of a custom resource's definition, and its entry for this version. Empty for an adopted kind."""
    definitions = backend.resource("apiextensions.k8s.io/v1", "CustomResourceDefinition")
    assert definitions
    try:
        spec = backend.get(definitions, f"{resource.plural}.{resource.group}", "")["spec"]
    except Refusal:
        return {}, {}
    return spec, next((version for version in spec["versions"] if version["name"] == resource.version), {})


def _metadata_only(item: Manifest) -> Manifest:
    return {"kind": "PartialObjectMetadata", "apiVersion": _META, "metadata": item["metadata"]}


def _at(value: Any, path: str, default: Any = None) -> Any:
    """Follows the JSONPath of a printer column: fields, positions, and filters by equality."""
    for key, position, field, wanted in re.findall(
        r"""([^.\[\]]+)|\[(\d+|\*)]|\[\?\(@\.(\w+) *== *["'](.*?)["']\)]""", path
    ):
        if key:
            value = value.get(key) if isinstance(value, dict) else None
        elif not isinstance(value, list):
            return default
        elif position:
            value = next(iter(value[0 if position == "*" else int(position) :]), None)
        else:
            value = next((member for member in value if _at(member, field) == wanted), None)
    return default if value is None else value


def _field(path: str, default: Any = "") -> Callable[[Manifest], Any]:
    return lambda item: _at(item, path, default)


def _count(*paths: str) -> Callable[[Manifest], int]:
    return lambda item: sum(len(_at(item, path, ())) for path in paths)


def _age(path: str = "metadata.creationTimestamp") -> Callable[[Manifest], str]:
    def cell(item: Manifest) -> str:
        from datetime import datetime, timezone

        try:
            then = datetime.strptime(str(_at(item, path)), "%Y-%m-%dT%H:%M:%S%z")
        except ValueError:
            return "<unknown>"
        seconds = max(0, int((datetime.now(timezone.utc) - then).total_seconds()))
        units = ((86400, "d"), (3600, "h"), (60, "m"))
        return next((f"{seconds // size}{unit}" for size, unit in units if seconds >= 2 * size), f"{seconds}s")

    return cell


def _ready_replicas(item: Manifest) -> str:
    return f"{_at(item, 'status.readyReplicas', 0)}/{_at(item, 'spec.replicas', 0)}"


def _ready_containers(item: Manifest) -> str:
    ready = sum(bool(status.get("ready")) for status in _at(item, "status.containerStatuses", ()))
    return f"{ready}/{len(_at(item, 'spec.containers', ()))}"


def _restarts(item: Manifest) -> str:
    return str(sum(status.get("restartCount", 0) for status in _at(item, "status.containerStatuses", ())))


def _external_address(item: Manifest) -> str:
    absent = "<pending>" if _at(item, "spec.type") == "LoadBalancer" else "<none>"
    balancer = _at(item, "status.loadBalancer.ingress[0].ip") or _at(item, "status.loadBalancer.ingress[0].hostname")
    return str(_at(item, "spec.externalName") or balancer or ",".join(_at(item, "spec.externalIPs", ())) or absent)


def _ports(item: Manifest) -> str:
    def shown(port: Manifest) -> str:
        numbers = ":".join(str(port[key]) for key in ("port", "nodePort") if port.get(key))
        return f"{numbers}/{port.get('protocol', 'TCP')}"

    return ",".join(map(shown, _at(item, "spec.ports", ()))) or "<none>"


_AGE = Column("Age", _age())
_PHASE = Column("Status", _field("status.phase"))
_READY = Column("Ready", _ready_replicas)
_COLUMNS: dict[str, tuple[Column, ...]] = {
    "ConfigMap": (Column("Data", _count("data", "binaryData")), _AGE),
    "Deployment": (
        _READY,
        Column("Up-to-date", _field("status.updatedReplicas", 0)),
        Column("Available", _field("status.availableReplicas", 0)),
        _AGE,
    ),
    "DeploymentConfig": (
        Column("Revision", _field("status.latestVersion", 0)),
        Column("Desired", _field("spec.replicas", 0)),
        Column("Current", _field("status.replicas", 0)),
    ),
    "Namespace": (_PHASE, _AGE),
    "Pod": (Column("Ready", _ready_containers), _PHASE, Column("Restarts", _restarts), _AGE),
    "Project": (
        Column("Display Name", lambda item: _at(item, "metadata.annotations", {}).get("openshift.io/display-name", "")),
        _PHASE,
    ),
    "Route": (
        Column("Host/Port", _field("spec.host")),
        Column("Path", _field("spec.path")),
        Column("Services", _field("spec.to.name")),
    ),
    "Secret": (Column("Type", _field("type")), Column("Data", _count("data")), _AGE),
    "Service": (
        Column("Type", _field("spec.type")),
        Column("Cluster-IP", _field("spec.clusterIP", "<none>")),
        Column("External-IP", _external_address),
        Column("Port(s)", _ports),
        _AGE,
    ),
    "StatefulSet": (_READY, _AGE),
}


def _columns(resource: Resource, backend: Backend) -> tuple[Column, ...]:
    if not resource.custom:
        return _COLUMNS.get(resource.kind, (_AGE,))
    declared = custom_definition(backend, resource)[1].get("additionalPrinterColumns") or ()
    return tuple(map(_declared_column, declared)) or (_AGE,)


def _declared_column(column: Manifest) -> Column:
    path, kind = column.get("jsonPath", ""), column.get("type", "string")
    cell = _age(path) if kind == "date" else _field(path, None)
    return Column(column.get("name", ""), cell, kind, column.get("priority", 0))
