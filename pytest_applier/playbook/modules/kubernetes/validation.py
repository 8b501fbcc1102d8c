"""The `validate` argument: the module checks each definition against Kubernetes' schemas before it asks the server."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from pytest_applier.cluster.backend import Cause, Manifest, Resource
from pytest_applier.cluster.capabilities import KUBE_VERSION
from pytest_applier.cluster.refusals import explain_cause, label, unknown_fields
from pytest_applier.cluster.schema.decode import Decoder
from pytest_applier.cluster.schema.table import Type, required_fields, root_type, struct
from pytest_applier.cluster.schema.values import dig, field_name
from pytest_applier.playbook.call import Call
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import Finding, error, unverified
from pytest_applier.values.traced import Path, Traced
from pytest_applier.values.unknown import has_unknown

# A value must fit exactly one of two schemas, and null fits both.
_TEXT_OR_NUMBER = ("IntOrString", "Quantity")
# The schemas refer to these by name, so a required field does not forbid null for them.
_BY_NAME = ("struct", "any", "Time", "MicroTime", "RawExtension", *_TEXT_OR_NUMBER)
_WHOLE = "`validate` checks the definition alone, whatever the `state` and whatever the cluster holds"


class Validated(NamedTuple):
    failures: tuple[Finding, ...] = ()
    # Whether the task's result gets `warnings`.
    warns: bool = False


def validate(call: Call, options: Mapping[str, Any], document: Traced, resource: Resource | None) -> Validated:
    version = str(options.get("version", KUBE_VERSION))
    if _release(version) != _release(KUBE_VERSION):
        if options.get("fail_on_error"):
            message = f"`validate` is not checked: it asks for Kubernetes {version}, and the schemas are {KUBE_VERSION}"
            call.report(unverified(message, call.location))
        return Validated()
    schema = _schema_of(document, resource) if resource else None
    is_strict = options.get("strict", True)
    faults = tuple(_faults(call, document, resource, schema, is_strict)) if resource and schema else ()
    if schema and not faults:
        return Validated()
    if faults and options.get("fail_on_error"):
        return Validated(faults)
    if "name" not in document.value["metadata"]:
        message = f"`validate` warns of {label(document)}, and the module fails on a warning if there is no `name`"
        return Validated((error("rejected", message, call.location, "remove `validate` from this task"),))
    return Validated(warns=True)


def _release(version: str) -> list[str]:
    return version.removeprefix("v").split(".")[:2]


def _schema_of(document: Traced, resource: Resource) -> Type | None:
    """A schema is looked up by the kind as written, so a plural or a short name finds none."""
    if resource.group.endswith("openshift.io"):
        return None
    return root_type(resource) if str(document.value["kind"]).lower() == resource.kind.lower() else None


def _faults(call: Call, document: Traced, resource: Resource, schema: Type, is_strict: bool) -> Iterator[Finding]:
    name, kind, decoder = label(document), document.child("kind"), Decoder()
    if kind.value != resource.kind and call.is_from_collection:
        help = f"write `{resource.kind}`"
        yield error("rejected", f"`validate` refuses the kind `{kind.value}`", kind.location, help)
    decoder.read(document.value, schema)
    yield from (explain_cause(name, document, cause) for cause in decoder.causes if _is_of_type(document, cause))
    if is_strict:
        yield from unknown_fields(name, document, resource, decoder.unknown_fields, is_strict=True)
    for type_name, _, path in decoder.structs:
        given = dig(document.value, *path)
        if isinstance(given, dict) and not has_unknown(list(given)):
            yield from _missing_fields(document, type_name, path, given)
            yield from _refused_nulls(document, type_name, path, given)


def _is_of_type(document: Traced, cause: Cause) -> bool:
    """The schemas know neither the range of a number nor the form of a text."""
    value = document.at(cause.path).value
    is_whole_number = type(value) is int or (isinstance(value, float) and value.is_integer())
    return bool(cause.expected) and not has_unknown(value) and not (cause.expected == "an integer" and is_whole_number)


def _missing_fields(document: Traced, type_name: str, path: Path, given: Manifest) -> Iterator[Finding]:
    holder = document.at(path) if path else document.child("kind")
    place = (holder.key_location if path else None) or holder.location
    for field in required_fields(type_name):
        may_be_null = struct(type_name).fields[field].type.form in _BY_NAME
        if field not in given or (given[field] is None and not may_be_null):
            message = f"{label(document)} has no `{field_name((*path, field))}`, and {_WHOLE}"
            yield error("rejected", message, place, "add the field, or remove `validate` from this task")


def _refused_nulls(document: Traced, type_name: str, path: Path, given: Manifest) -> Iterator[Finding]:
    fields, nulls = struct(type_name).fields, list[Path]()
    for key in filter(fields.__contains__, given):
        value, described = given[key], fields[key].type
        if value is None and described.form in _TEXT_OR_NUMBER:
            nulls.append((*path, key))
        elif isinstance(value, dict) and described.element and described.element.form in _TEXT_OR_NUMBER:
            nulls += [(*path, key, name) for name, member in value.items() if member is None]
    for null in nulls:
        message = f"{label(document)} has null for `{field_name(null)}`, which `validate` refuses"
        yield error("rejected", message, document.at(null).key_location, "give it a value, or leave it out")
