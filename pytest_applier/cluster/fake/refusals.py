"""The failures of an API server, in its own words."""

from __future__ import annotations

from collections.abc import Iterable

from pytest_applier.cluster.backend import Cause, Manifest, Refusal, Resource, in_group


def _about(resource: Resource, name: str, kind: str = "") -> tuple[str, Manifest]:
    """`deployments.apps "web"`, and the same as Status details."""
    kind = kind or resource.plural
    details = {key: value for key, value in (("name", name), ("group", resource.group), ("kind", kind)) if value}
    return f'{in_group(kind, resource.group)} "{name}"', details


def not_found(resource: Resource, name: str) -> Refusal:
    subject, details = _about(resource, name)
    return Refusal(404, "NotFound", f"{subject} not found", details=details)


def no_such_address() -> Refusal:
    return Refusal(404, "NotFound", "the server could not find the requested resource")


def already_exists(resource: Resource, name: str, kind: str = "") -> Refusal:
    subject, details = _about(resource, name, kind)
    return Refusal(409, "AlreadyExists", f"{subject} already exists", details=details)


def conflict(resource: Resource, name: str, why: str) -> Refusal:
    subject, details = _about(resource, name)
    return Refusal(409, "Conflict", f"Operation cannot be fulfilled on {subject}: {why}", details=details)


def forbidden(resource: Resource, name: str, why: str, kind: str = "") -> Refusal:
    subject, details = _about(resource, name, kind)
    cause = Cause(("metadata", "name"), "metadata.name", "FieldValueForbidden", why)
    return Refusal(403, "Forbidden", f"{subject} is forbidden: {why}", (cause,), details)


def bad_request(message: str, *path: str) -> Refusal:
    causes = (Cause(path, ".".join(path), "FieldValueInvalid", message),) if path else ()
    return Refusal(400, "BadRequest", message, causes)


class Undecodable(Refusal):
    def __init__(self, resource: Resource, why: str, causes: Iterable[Cause] = ()) -> None:
        message = f'{resource.kind} in version "{resource.version}" cannot be handled as a {resource.kind}: {why}'
        super().__init__(400, "BadRequest", message, tuple(causes))
        self.why = why


def unversioned(resource: Resource, name: str) -> Refusal:
    path, message = ("metadata", "resourceVersion"), "Invalid value: 0: must be specified for an update"
    return invalid(resource, name, [Cause(path, ".".join(path), "FieldValueInvalid", message)])


def invalid(resource: Resource, name: str, causes: Iterable[Cause]) -> Refusal:
    subject, details = _about(resource, name, resource.kind)
    distinct = tuple(dict.fromkeys(causes))
    faults = list(dict.fromkeys(f"{cause.field}: {cause.message}" for cause in distinct))
    listed = faults[0] if len(faults) == 1 else f"[{', '.join(faults)}]"
    return Refusal(422, "Invalid", f"{subject} is invalid: {listed}", distinct, details)
