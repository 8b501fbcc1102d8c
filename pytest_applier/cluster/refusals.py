"""Turns what the server said of an object into findings on the user's lines."""

from __future__ import annotations

import re
from collections.abc import Iterable

from pytest_applier.cluster.backend import Cause, Manifest, Refusal, Resource
from pytest_applier.cluster.schema.check import check_types
from pytest_applier.cluster.schema.table import member, root_type, struct
from pytest_applier.cluster.schema.values import dig, field_name
from pytest_applier.values.findings import Finding, Reason, Related, Severity, error, nearest
from pytest_applier.values.traced import Path, Traced
from pytest_applier.values.trail import hops, stages
from pytest_applier.values.type_advice import type_mismatch
from pytest_applier.values.unknown import has_unknown

_ELSEWHERE: dict[Path, str] = {
    (field,): "only OpenShift's own role bindings have it: name them in `subjects`, and remove this"
    for field in ("userNames", "groupNames")
}
_ENCODED = (("Secret", ("data",)), ("ConfigMap", ("binaryData",)))
_MOST_CAUSES = 10


def label(document: Traced) -> str:
    metadata = document.value.get("metadata")
    name = metadata.get("name") or metadata.get("generateName") if isinstance(metadata, dict) else None
    return f"{document.value.get('kind')}/{name}" if name else str(document.value.get("kind"))


def seed_advice(what: str) -> str:
    """Each such command adds to the one file, so that they can be run in turn."""
    return f"run `(echo ---; oc get {what} -o yaml) >> seed.yml`, and pass `--applier-seed=seed.yml`"


def explain_refusal(name: str, document: Traced, refusal: Refusal) -> list[Finding]:
    """`name` is the object's label. `document` is what was sent: the object, or a patch."""
    if not refusal.causes:
        return [error("rejected", f"{name} is refused: {refusal.message}", _head(document).location)]
    # One value at fault in several fields, as a name that is also a label, is one message.
    by_place: dict[object, Finding] = {}
    for cause in refusal.causes[: _MOST_CAUSES * 10]:
        finding = explain_cause(name, document, cause)
        by_place.setdefault((finding.location, cause.reason == "FieldValueRequired" and cause.field), finding)
    return list(by_place.values())[:_MOST_CAUSES]


def explain_cause(name: str, document: Traced, cause: Cause) -> Finding:
    node = document.at(cause.path)
    field = next((key for key in reversed(cause.path) if isinstance(key, str)), cause.field)
    if cause.expected:
        return type_mismatch(f"{name} needs {cause.expected} for `{field}`", cause.expected, node, field)
    message = (
        f"{name} is refused: {cause.field}: {cause.message}" if cause.field else f"{name} is refused: {cause.message}"
    )
    if isinstance(node.value, dict | list):
        return error("rejected", message, (node.key_location if node is not document else None) or _head(node).location)
    chain = stages(node, field)
    typed_at = chain[0].node.location or node.location
    trail = hops(chain)
    finding = error("rejected", message, typed_at)._replace(trail=trail if len(trail) > 1 else ())
    if (dig(document.value, "kind"), cause.path[:-1]) in _ENCODED and not _is_base64(node.value):
        plain = "stringData" if cause.path[0] == "data" else "data"
        help = f"end the expression with `| b64encode`, or move the key to `{plain}`"
        return finding._replace(location=node.location or typed_at, help=help)
    return finding


def _is_base64(value: object) -> bool:
    text = re.sub(r"[\r\n]", "", str(value))
    return len(text) % 4 == 0 and re.fullmatch(r"[A-Za-z0-9+/]*={0,2}", text) is not None


def type_findings(document: Traced, content: Traced, resource: Resource) -> list[Finding]:
    """For an object that no server is asked about. `content` is the object, or a patch of it."""
    causes, _ = check_types({**content.value, "kind": resource.kind}, resource.api_version)
    known = (cause for cause in causes if not has_unknown(content.at(cause.path).value))
    return [explain_cause(label(document), content, cause) for cause in known]


def lost_annotations(document: Traced, body: Manifest) -> tuple[Manifest, list[Finding]]:
    """The client does not check the members of a List, and reads no annotations at all if one is not text."""
    annotations = dig(body, "metadata", "annotations")
    if not isinstance(annotations, dict):
        return body, []
    key = next((key for key, value in annotations.items() if not isinstance(value, str | None)), None)
    if key is None:
        return body, []
    headline = f"`apply` drops every annotation of {label(document)}, since it needs text for `{key}`"
    finding = type_mismatch(headline, "text", document.at(["metadata", "annotations", key]), key)
    return {**body, "metadata": {**body["metadata"], "annotations": {}}}, [finding._replace(code="value-changed")]


def unknown_fields(
    name: str, content: Traced, resource: Resource, paths: Iterable[Path], is_strict: bool
) -> list[Finding]:
    return [
        unknown_field(name, content, resource, path, "error" if is_strict else "warning")
        for path in paths
        if not has_unknown(path) and (is_strict or _holds(content.at(path).value))
    ]


def _holds(value: object) -> bool:
    """Dropping a field that holds nothing loses nothing."""
    return any(map(_holds, value.values())) if isinstance(value, dict) else value not in (None, "", [])


def unknown_field(name: str, document: Traced, resource: Resource, path: Path, severity: Severity) -> Finding:
    node = document.at(path)
    meant = nearest(str(path[-1]), _fields_beside(resource, path))
    fate = "the server drops" if severity == "warning" else "this client refuses"
    return Finding(
        "unknown-field" if severity == "warning" else "rejected",
        severity,
        f"{name} has no field `{field_name(path)}`, which {fate}",
        node.key_location or node.location,
        f"did you mean `{meant}`?" if meant else _ELSEWHERE.get(path) or _way_home(resource, path),
        reason=Reason.UNKNOWN_FIELD,
    )


def _way_home(resource: Resource, path: Path) -> str:
    """A field that is indented wrongly often belongs one level further in or out."""
    key, parent = str(path[-1]), path[:-1]
    homes = [
        field for field in _fields_beside(resource, path) if key in _fields_beside(resource, (*parent, field, key))
    ]
    if len(homes) == 1:
        return f"move it under `{homes[0]}`, or remove it"
    if parent and isinstance(parent[-1], str) and key in _fields_beside(resource, parent):
        return f"move it out, beside `{parent[-1]}`, or remove it"
    return "check its spelling and its indentation"


def related_to(finding: Finding, other: Traced | None, note: str) -> Finding:
    if other is None or other.location is None:
        return finding
    return finding._replace(related=(*finding.related, Related(other.location, note)))


def _fields_beside(resource: Resource, path: Path) -> Iterable[str]:
    container = root_type(resource)
    for key in path[:-1]:
        if isinstance(key, int):
            container = container and container.element
        else:
            container = field.type if (field := member(container, key)) else None
    return struct(container.name).fields if container and container.form == "struct" else ()


def _head(document: Traced) -> Traced:
    return document.get("kind") or document
