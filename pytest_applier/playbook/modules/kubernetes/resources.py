"""Finds a kind as the Python client does, which is not as kubectl does."""

from __future__ import annotations

import re
from typing import Any

from pytest_applier.cluster.backend import Backend, Resource
from pytest_applier.cluster.legacy import legacy_api
from pytest_applier.playbook.cluster_view import ClusterView, Query, client_name
from pytest_applier.values.findings import Finding, unverified
from pytest_applier.values.near_misses import near_miss
from pytest_applier.values.traced import Traced, rebuilt


def find_resource(backend: Backend, api_version: str, kind: str) -> Resource | None:
    """A version without its group is enough only for the kind's proper name, and only if one group has it."""
    if exact := backend.resource(api_version, kind):
        return exact
    served = backend.resources()
    for resource in served:
        other_names = (resource.plural, resource.kind.lower())
        if resource.api_version == api_version and (kind in other_names or (kind,) == resource.short_names):
            return resource
    in_any_group = [resource for resource in served if (resource.version, resource.kind) == (api_version, kind)]
    return in_any_group[0] if len(in_any_group) == 1 else None


def group_left_out(cluster: ClusterView, document: Traced) -> Finding | None:
    """The client finds a custom kind by its version alone, and the real cluster may serve one that we do not."""
    backend, version, kind = cluster.backend(), str(document.value["apiVersion"]), str(document.value["kind"])
    if backend.authoritative or cluster.knowledge.empty or not re.fullmatch(r"v\d\w*", version):
        return None
    known = {resource.kind for resource in backend.resources() if resource.has_schema}
    if kind in known or near_miss(kind, known) or legacy_api(version, kind) or not kind[:1].isupper():
        return None
    message = f"`{version}` names no group, and nothing here defines a kind `{kind}`"
    return unverified(message, document.at(["kind"]).location, f"write its API version as `GROUP/{version}`")


def query_for(cluster: ClusterView, api_version: Any, kind: Any, name: Any, namespace: Any) -> Query:
    api_version, kind = str(api_version or "v1"), str(kind)
    resource = find_resource(cluster.backend(), api_version, kind)
    typed = client_name(resource, api_version, kind)
    return Query(typed, resource, str(name or ""), str(namespace or "") or None, unserved_kind="" if resource else kind)


def query_of(cluster: ClusterView, document: Traced) -> Query:
    body, metadata = document.value, document.value["metadata"]
    return query_for(cluster, body["apiVersion"], body["kind"], metadata.get("name"), metadata.get("namespace"))


def properly_named(document: Traced, resource: Resource | None) -> Traced:
    """The modules send the kind and version that they found, whatever those were called."""
    proper = {"apiVersion": resource.api_version, "kind": resource.kind} if resource else {}
    if all(document.value[key] == value for key, value in proper.items()):
        return document
    renamed = {key: document.child(key).becomes(value) for key, value in proper.items()}
    return rebuilt(document, {**dict(document.items()), **renamed})


def with_metadata(document: Traced, fields: dict[str, Traced]) -> Traced:
    metadata = document.child("metadata")
    return rebuilt(document, {**dict(document.items()), "metadata": rebuilt(metadata, dict(metadata.items()) | fields)})


def naming_stored(document: Traced, stored: dict[str, Any]) -> Traced:
    """The document, about one of the objects that its selectors found."""
    found = {key: stored["metadata"][key] for key in ("name", "namespace") if key in stored["metadata"]}
    return with_metadata(document, {key: Traced(value, document.location) for key, value in found.items()})
