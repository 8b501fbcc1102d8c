"""Reads the body and the options of a write."""

from __future__ import annotations

import json
from typing import Any

from pytest_applier import limits
from pytest_applier.cluster.backend import Manifest, PatchType, Refusal, Resource, WriteOptions
from pytest_applier.cluster.http.messages import JSON, Request, bad_request
from pytest_applier.cluster.schema import table
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import ApplierError

PATCH_MEDIA: dict[PatchType, str] = {
    "json": "application/json-patch+json",
    "merge": "application/merge-patch+json",
    "apply": "application/apply-patch+yaml",
    "strategic": "application/strategic-merge-patch+json",
}
# These leave their Pods behind unless the client says otherwise.
_ORPHANING = (("batch/v1", "Job"), ("v1", "ReplicationController"))
_YAML = "application/yaml"
_PROTOBUF = "application/vnd.kubernetes.protobuf"


def patch_types(resource: Resource) -> list[PatchType]:
    return [name for name in PATCH_MEDIA if not (resource.custom and name == "strategic")]


def read_object(request: Request, type_name: str = "") -> Manifest:
    """`type_name` is the table's name for what is expected. Without it, or its field numbers, protobuf is refused."""
    if request.content_type == _PROTOBUF and type_name and table.protobuf_numbers(type_name):
        return _read_protobuf(request.body, type_name)
    if request.content_type not in (JSON, _YAML):
        raise _unknown_format([JSON, _YAML])
    body = _decode(request.body, request.content_type == _YAML)
    if not isinstance(body, dict):
        raise bad_request("the body of the request is not an object")
    return body


def _read_protobuf(data: bytes, type_name: str) -> Manifest:
    from pytest_applier.cluster.http import protobuf
    from pytest_applier.cluster.http.protobuf_wire import BadProtobuf

    try:
        body = protobuf.read_object(data, type_name)
    except BadProtobuf as problem:
        raise bad_request(f"the body of the request is not valid protobuf: {problem}") from None
    _require_shallow(body)
    return body


def expected_type(resource: Resource, subresource: str = "") -> str:
    entry = table.entry_of(resource)
    return "autoscaling.v1.Scale" if subresource == "scale" else entry.root if entry else ""


def read_patch(request: Request, resource: Resource) -> tuple[Any, PatchType]:
    accepted = {PATCH_MEDIA[name]: name for name in patch_types(resource)}
    if request.content_type not in accepted:
        raise _unknown_format(list(accepted))
    patch_type = accepted[request.content_type]
    if patch_type == "apply" and not request.query.get("fieldManager"):
        raise _bad_option("Patch", "fieldManager: Required value: is required for apply patch")
    return _decode(request.body, patch_type == "apply"), patch_type


def write_options(request: Request, subresource: str) -> WriteOptions:
    verb = {"POST": "Create", "PUT": "Update"}.get(request.method, request.method.title())
    dry_run = request.query.get("dryRun")
    if dry_run not in (None, "All"):
        raise _bad_option(verb, f'dryRun: Unsupported value: {json.dumps([dry_run])}: supported values: "All"')
    validation: Any = request.query.get("fieldValidation", "Warn")
    if validation not in ("Ignore", "Warn", "Strict"):
        supported = '"", "Ignore", "Strict", "Warn"'
        raise _bad_option(
            verb, f"fieldValidation: Unsupported value: {json.dumps(validation)}: supported values: {supported}"
        )
    if request.method == "PATCH" and "force" in request.query and request.content_type != PATCH_MEDIA["apply"]:
        raise _bad_option(verb, "force: Forbidden: may not be specified for non-apply patch")
    manager = request.query.get("fieldManager") or request.headers.get("user-agent", "").partition("/")[0]
    return WriteOptions(bool(dry_run), validation, subresource, manager or "unknown", request.flag("force"))


class Deletion(NamedTuple):
    dry_run: bool
    preconditions: Manifest
    orphan: bool


def delete_options(request: Request, resource: Resource) -> Deletion:
    """As on the server, a body replaces the query."""
    options: Manifest = read_object(request, "meta.v1.DeleteOptions") if request.body else request.query
    dry_run = bool(options.get("dryRun")) if request.body else write_options(request, "").dry_run
    preconditions = options.get("preconditions") or {}
    if not isinstance(preconditions, dict):
        raise bad_request("preconditions must be an object")
    if "orphanDependents" in options:
        return Deletion(dry_run, preconditions, options["orphanDependents"] in (True, "true"))
    default = "Orphan" if (resource.api_version, resource.kind) in _ORPHANING else "Background"
    return Deletion(dry_run, preconditions, options.get("propagationPolicy", default) == "Orphan")


def _decode(data: bytes, as_yaml: bool) -> Any:
    try:
        text = data.decode()
        if as_yaml and not text.lstrip().startswith('{"'):
            from pytest_applier.render import go_yaml

            return next((document.value for document in go_yaml.read(text, "the request")), None)
        value = json.loads(text, parse_constant=int)  # which refuses NaN and Infinity, as Go does
    except ApplierError as failure:
        raise bad_request(f"error decoding YAML: {failure.finding.message}") from None
    except (ValueError, RecursionError) as failure:
        raise bad_request(f"the body of the request is not valid JSON: {failure}") from None
    _require_shallow(value)
    return value


def _require_shallow(value: Any) -> None:
    level = [value]
    for _ in range(limits.NESTING_DEPTH + 1):
        containers = (node.values() if isinstance(node, dict) else node for node in level if type(node) in (dict, list))
        if not (level := [member for container in containers for member in container]):
            return
    raise bad_request(f"the body of the request is nested deeper than the limit of {limits.NESTING_DEPTH} levels")


def _unknown_format(accepted: list[str]) -> Refusal:
    message = f"the body of the request was in an unknown format - accepted media types include: {', '.join(accepted)}"
    return Refusal(415, "UnsupportedMediaType", message)


def _bad_option(verb: str, problem: str) -> Refusal:
    details = {"group": "meta.k8s.io", "kind": f"{verb}Options"}
    return Refusal(422, "Invalid", f'{verb}Options.meta.k8s.io "" is invalid: {problem}', details=details)
