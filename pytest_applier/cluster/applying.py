"""Applies one object that a test wrote, and words a refusal as a finding."""

from __future__ import annotations

import json
import warnings
from collections.abc import Mapping
from datetime import datetime, timezone
from typing import Any

from pytest_applier.cluster.backend import Backend, Manifest, Refusal, Resource, Written, group_of
from pytest_applier.cluster.callers import COMMAND_LINE
from pytest_applier.cluster.legacy import legacy_api, plain_successor
from pytest_applier.cluster.models import is_model, model_fields, model_object
from pytest_applier.cluster.schema import table
from pytest_applier.cluster.schema.values import field_name
from pytest_applier.cluster.writer import Command, Destination, write
from pytest_applier.render.manifests import require_kind, require_text
from pytest_applier.values.findings import ApplierError, Location, error, nearest
from pytest_applier.values.kinds import type_name
from pytest_applier.values.remedies import Remedy
from pytest_applier.values.traced import Traced


def as_document(given: Any) -> Traced:
    """A copy that holds only what JSON can."""

    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return dict(value)
        if is_model(value):
            return model_fields(value)
        if is_model(given) and isinstance(value, datetime):
            return value.astimezone(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
        raise TypeError(f"it holds a value of type `{type(value).__name__}`")

    try:
        whole = model_object(given) if is_model(given) else given
        return Traced(json.loads(json.dumps(whole, default=plain, allow_nan=False)))
    except (TypeError, ValueError, RecursionError) as failure:
        raise ApplierError(error("bad-template", f"this object cannot be sent as JSON: {failure}")) from None


def metadata_text(body: Manifest, key: str) -> str:
    """Empty for what is not text, which the cluster will refuse in its own words."""
    metadata = body.get("metadata")
    value = metadata.get(key) if isinstance(metadata, dict) else None
    return value if isinstance(value, str) else ""


def title(body: Manifest) -> str:
    return f"{body['kind']}/{metadata_text(body, 'name')}".removesuffix("/")


def _served_as(document: Traced) -> Manifest:
    """The object, with an OpenShift kind in `v1` moved to its group. A removed API is an error."""
    body: Manifest = document.value
    legacy = legacy_api(body["apiVersion"], body["kind"])
    if legacy is None:
        return body
    if legacy.groupless:
        return {**body, "apiVersion": legacy.successor}
    message = f"`{body['apiVersion']}` {body['kind']} was removed in {legacy.removed_in}"
    help = f"use `{legacy.successor}`" if legacy.successor else ""
    finding, wanted = error("legacy-api", message, document.child("apiVersion").location, help), plain_successor(body)
    raise ApplierError(finding.mended_by(Remedy.API_VERSION, wanted) if wanted else finding)


def apply(backend: Backend, given: Any, default_namespace: str) -> Manifest:
    document = as_document(given)
    require_kind(document)
    require_text(document, "apiVersion")
    body = _served_as(document)
    try:
        written = _create_or_patch(backend, _resource(backend, body), body, default_namespace)
    except Refusal as refusal:
        raise refused(f"cannot apply {title(body)}", refusal, document) from None
    for path in written.unknown_fields:
        warnings.warn(dropped_field(title(body), field_name(path)), stacklevel=3)
    for text in written.warnings:
        warnings.warn(server_warning(title(body), text), stacklevel=3)
    return written.object


def dropped_field(title: str, field: str) -> str:
    return f"unknown-field: the cluster drops `{field}` from {title}"


def server_warning(title: str, text: str) -> str:
    return f"rejected: {title} is accepted with a warning: {text}"


def _resource(backend: Backend, body: Manifest) -> Resource:
    api_version, kind = body["apiVersion"], body["kind"]
    if resource := backend.resource(api_version, kind):
        return resource
    group = group_of(api_version)
    siblings = [each for each in table.builtin_resources() if each.group == group]
    # We know all of a Kubernetes group's kinds, and only some of OpenShift's.
    if not backend.authoritative and (not siblings or group.endswith(".openshift.io")):
        return backend.adopt_kind(api_version, kind, namespaced=True)
    known = {each.kind: each.api_version for each in reversed([*siblings, *backend.resources()])}
    guess = nearest(kind, known)
    help = f"use `apiVersion: {known[guess]}` and `kind: {guess}`" if guess else ""
    raise ApplierError(error("rejected", f"the cluster has no kind `{kind}` in `{api_version}`", help=help))


def _create_or_patch(backend: Backend, resource: Resource, body: Manifest, default_namespace: str) -> Written:
    name, namespace = metadata_text(body, "name"), metadata_text(body, "namespace") or default_namespace
    live = None
    if name and resource.kind != "ProjectRequest":
        try:
            live = backend.get(resource, name, namespace)
        except Refusal as refusal:
            if refusal.status != 404:
                raise
    command = Command("apply" if name else "create", caller=COMMAND_LINE)
    return write(backend, command, Destination(resource, namespace, name), body, live)


def refused(attempt: str, refusal: Refusal, document: Traced | None = None) -> ApplierError:
    wrong_types = [cause for cause in refusal.causes if cause.expected]
    cause = next(iter(wrong_types or refusal.causes), None)
    place: Location | None = (document.at(cause.path if cause else ()).location) if document else None
    if cause and wrong_types and document:
        given = type_name(document.at(cause.path).value)
        message = f"{title(document.value)} needs {cause.expected} for `{field_name(cause.path)}`, and gets {given}"
        notes = tuple(f"it also needs {other.expected} for `{field_name(other.path)}`" for other in wrong_types[1:])
        return ApplierError(error("type-mismatch", message, place)._replace(notes=notes))
    # For a patch that does not decode, the server quotes the whole object, secrets included.
    reason = refusal.message.rpartition('}": ')[2] if "is invalid: patch: " in refusal.message else refusal.message
    return ApplierError(error("rejected", f"{attempt}: {reason}", place))
