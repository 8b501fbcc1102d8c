"""A CustomResourceDefinition and a resource of its kind, in one run of the client."""

from __future__ import annotations

from collections.abc import Sequence

from pytest_applier.cluster.backend import Backend, group_of
from pytest_applier.cluster.refusals import label
from pytest_applier.cluster.schema.values import dig
from pytest_applier.values.findings import Finding, Reason, Related
from pytest_applier.values.traced import Traced


def defined_too_late(objects: Sequence[Traced], verb: str, backend: Backend) -> list[Finding]:
    """The client asks the server for its kinds once, before it sends anything."""
    definitions = {
        (str(dig(one.value, "spec", "group")), str(dig(one.value, "spec", "names", "kind"))): one
        for one in objects
        if one.value.get("kind") == "CustomResourceDefinition"
    }
    findings = []
    for document in objects if definitions and verb != "delete" else ():
        api_version, kind = str(document.value.get("apiVersion")), str(document.value.get("kind"))
        definition = definitions.get((group_of(api_version), kind))
        if definition and not _is_served(backend, api_version, kind):
            findings.append(_finding(document, definition))
    if verb == "create":  # it sends each object as it reads it, and asks again if its answers were cached
        note = "`create` succeeds only where an earlier command has filled the client's discovery cache"
        return [finding._replace(severity="warning", notes=(note,)) for finding in findings]
    return findings


def _is_served(backend: Backend, api_version: str, kind: str) -> bool:
    resource = backend.resource(api_version, kind)
    return resource is not None and resource.has_schema and not resource.assumed


def _finding(document: Traced, definition: Traced) -> Finding:
    message = f"the client finds no kind for {label(document)}, since its definition comes in the same command"
    help = "apply the definition first, in an item or a command of its own"
    place = definition.at(["kind"]).location
    return Finding(
        "rejected",
        "error",
        message,
        document.at(["kind"]).location,
        help,
        notes=("a second run succeeds, since the first leaves the definition behind",),
        related=(Related(place, "the definition"),) if place else (),
        reason=Reason.ASSUMED_ABSENT,
    )
