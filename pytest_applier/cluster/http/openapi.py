"""The OpenAPI that clients need: to leave validation to the server, to compute patches, and to explain fields."""

from __future__ import annotations

import json
import zlib
from typing import Any

from pytest_applier.cluster.backend import Backend, Manifest, Resource
from pytest_applier.cluster.http.bodies import PATCH_MEDIA, patch_types
from pytest_applier.cluster.http.discovery import VERSION
from pytest_applier.cluster.http.messages import JSON, Request, Response, encode, no_such_path, reply
from pytest_applier.cluster.http.tables import custom_definition
from pytest_applier.cluster.schema import table
from pytest_applier.cluster.schema.openapi import openapi_definitions

_INFO = {"title": "Kubernetes", "version": VERSION["gitVersion"]}
_IDENTITY = "x-kubernetes-group-version-kind"
_PROTOBUF = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf"
# A gnostic Document with `swagger: "2.0"` and no definitions. Clients that ask for it then check nothing themselves.
_EMPTY_DOCUMENT = b"\x0a\x032.0"


def version_2(backend: Backend, request: Request) -> Response:
    if "protobuf" in request.headers.get("accept", "").partition(",")[0]:
        return Response(200, _EMPTY_DOCUMENT, (("Content-Type", _PROTOBUF),))
    definitions = _definitions(backend, backend.resources())
    return reply({"swagger": "2.0", "info": _INFO, "paths": {}, "definitions": definitions})


def version_3_paths(backend: Backend, resources: list[Resource]) -> Manifest:
    # Clients keep a document for as long as its address stays the same.
    custom = [custom_definition(backend, resource) for resource in resources if resource.custom]
    digest = zlib.crc32(json.dumps([resources, custom]).encode())
    prefixes = dict.fromkeys(map(_prefix, resources))
    return {path: {"serverRelativeURL": f"/openapi/v3/{path}?hash={digest:X}"} for path in prefixes}


def version_3(backend: Backend, prefix: str) -> Response:
    resources = [resource for resource in backend.resources() if _prefix(resource) == prefix]
    if not resources:
        raise no_such_path()
    document = {
        "openapi": "3.0.0",
        "info": _INFO,
        "paths": {_object_path(resource): {"patch": _patch_operation(resource)} for resource in resources},
        "components": {"schemas": _definitions(backend, resources)},
    }
    data = encode(document).replace(b'"$ref":"#/definitions/', b'"$ref":"#/components/schemas/')
    return Response(200, data, (("Content-Type", JSON),))


def _prefix(resource: Resource) -> str:
    return f"apis/{resource.api_version}" if resource.group else f"api/{resource.version}"


def _object_path(resource: Resource) -> str:
    scope = "/namespaces/{namespace}" if resource.namespaced else ""
    return f"/{_prefix(resource)}{scope}/{resource.plural}/{{name}}"


def _identity(resource: Resource) -> Manifest:
    return {"group": resource.group, "kind": resource.kind, "version": resource.version}


def _patch_operation(resource: Resource) -> Manifest:
    """Clients learn from this one operation what a resource supports."""
    options = ("dryRun", "fieldManager", "fieldValidation")
    return {
        "parameters": [{"name": name, "in": "query", "schema": {"type": "string"}} for name in options],
        "requestBody": {
            "content": {PATCH_MEDIA[name]: {"schema": {"type": "object"}} for name in patch_types(resource)}
        },
        "responses": {"200": {"description": "OK"}},
        "x-kubernetes-action": "patch",
        _IDENTITY: _identity(resource),
    }


def _definitions(backend: Backend, resources: list[Resource]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    roots: dict[str, Any] = {}
    for resource in resources:
        if resource.custom or not table.entry_of(resource):
            declared = custom_definition(backend, resource)[1].get("schema") or {}
            schema = declared.get("openAPIV3Schema") or {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
            name = ".".join([*reversed(resource.group.split(".")), resource.version, resource.kind])
            roots[name] = {**schema, _IDENTITY: [_identity(resource)]}
        else:
            root, definitions = openapi_definitions(resource)
            found |= definitions
            roots[root] = definitions[root]
    # A kind that is also part of another appears there without its identity.
    return found | roots
