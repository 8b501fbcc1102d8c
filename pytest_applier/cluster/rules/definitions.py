"""CustomResourceDefinitions."""

from __future__ import annotations

from pytest_applier.cluster.backend import Cause, Manifest
from pytest_applier.cluster.rules import formats
from pytest_applier.cluster.rules.checks import (
    Always,
    defaults,
    each,
    holds,
    immutable,
    one_of,
    required,
    rule,
    text,
    unique,
)
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.schema import structural

_TYPES = ("array", "boolean", "integer", "number", "object", "string")
_UNSUPPORTED = (
    "$ref",
    "$schema",
    "id",
    "definitions",
    "dependencies",
    "patternProperties",
    "additionalItems",
    "uniqueItems",
)
_label = text(formats.dns_1035_label)
_json_path = holds(lambda path: path.startswith("."), "must be a simple json path starting with .")


def _fill_names(names: Manifest) -> None:
    if kind := names["kind"]:
        defaults(singular=kind.lower(), listKind=f"{kind}List")(names)


def _kind(at: At) -> None:
    _label(at.showing(at.value.lower()))


def _definition(at: At) -> None:
    spec, metadata = at.value["spec"], at["metadata"]
    wanted = f"{spec['names']['plural']}.{spec['group']}"
    holds(lambda name: name == wanted, 'must be spec.names.plural+"."+spec.group')(metadata["name"])
    approval = metadata["annotations"].entry("api-approved.kubernetes.io")
    if f".{spec['group']}".endswith((".k8s.io", ".kubernetes.io")) and not approval:
        approval.required('protected groups must have approval annotation "api-approved.kubernetes.io"')


def _versions(at: At) -> None:
    if sum(version.value["storage"] for version in at) != 1:
        at.showing([version.value["name"] for version in at]).invalid(
            "must have exactly one version marked as storage version"
        )


def _root_schema(at: At) -> None:
    if at["type"].value not in (None, "", "object"):
        at["type"].invalid("must be object at the root")
    _structural(at, structural.StepLimit())


def _structural(at: At, steps: structural.StepLimit) -> None:
    schema, kind = at.value, at["type"]
    if kind:
        one_of(*_TYPES)(kind)
    elif not schema.get(structural.INT_OR_STRING) and not schema.get(structural.PRESERVE):
        kind.required("must not be empty for specified fields")
    for key in _UNSUPPORTED:
        if schema.get(key):
            at[key].forbidden(f"{key} is not supported")
    if schema.get(structural.PRESERVE) is False:
        at[structural.PRESERVE].invalid("must be true or undefined")
    if isinstance(schema.get("items"), list):
        at["items"].forbidden("items must be a schema object and not an array")
    elif isinstance(schema.get("items"), dict):
        _structural(at["items"], steps)
    elif kind.value == "array":
        at["items"].required("must be specified")
    if schema.get("additionalProperties", True) is not True and "properties" in schema:
        at["additionalProperties"].forbidden("additionalProperties and properties are mutual exclusive")
    elif not isinstance(schema.get("additionalProperties", True), bool):
        _structural(at["additionalProperties"], steps)
    for _, inner in at["properties"].entries():
        _structural(inner, steps)
    _list_type(at)
    if "default" in schema:
        _default(at, steps)


def _list_type(at: At) -> None:
    list_type, keys = at["x-kubernetes-list-type"], at["x-kubernetes-list-map-keys"]
    if list_type.given:
        one_of("atomic", "set", "map")(list_type)
        holds(lambda kind: kind == "array", "must be array if x-kubernetes-list-type is specified")(at["type"])
    if (list_type.value == "map") != bool(keys):
        keys.invalid("must be given exactly when x-kubernetes-list-type is map")
    for key in keys:
        declared = at["items"]["properties"].entry(key.value)
        if not declared.given:
            key.invalid("entries must all be names of item properties")
        elif not declared["default"].given and key.value not in (at["items"]["required"].value or ()):
            declared["default"].required("a key of the list must have a default or be a required property")


def _default(at: At, steps: structural.StepLimit) -> None:
    causes: list[Cause] = []
    structural.validate(At(at.value["default"], ("default",), causes), at.value, steps)
    if causes:
        at["default"].invalid(causes[0].message)


DEFAULTS = {
    "apiextensions.v1.CustomResourceDefinitionNames": _fill_names,
    "apiextensions.v1.CustomResourceDefinitionSpec": defaults(conversion={"strategy": "None"}),
}
RULES = {
    "apiextensions.v1.CustomResourceDefinition": _definition,
    "apiextensions.v1.CustomResourceDefinitionSpec": rule(
        group=required(
            text(formats.dns_subdomain), holds(lambda group: "." in group, "should be a domain with at least one dot")
        ),
        scope=required(one_of("Cluster", "Namespaced")),
        versions=required(_versions, unique("name")),
        preserveUnknownFields=holds(
            lambda keeps: not keeps,
            "cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead",
        ),
        conversion=rule(strategy=required(one_of("None", "Webhook"))),
    ),
    "apiextensions.v1.CustomResourceDefinitionNames": rule(
        plural=required(_label),
        singular=_label,
        kind=required(_kind),
        listKind=_kind,
        shortNames=each(_label),
        categories=each(_label),
    ),
    "apiextensions.v1.CustomResourceDefinitionVersion": rule(
        name=Always(_label), schema=required(rule(openAPIV3Schema=required(_root_schema)))
    ),
    "apiextensions.v1.CustomResourceColumnDefinition": rule(
        name=required(),
        type=required(one_of("boolean", "date", "integer", "number", "string")),
        format=one_of("byte", "date", "date-time", "double", "float", "int32", "int64", "password"),
        jsonPath=required(_json_path),
    ),
    "apiextensions.v1.CustomResourceSubresourceScale": rule(
        specReplicasPath=required(holds(lambda path: path.startswith(".spec."), "should be a json path under .spec")),
        statusReplicasPath=required(
            holds(lambda path: path.startswith(".status."), "should be a json path under .status")
        ),
        labelSelectorPath=holds(
            lambda path: path.startswith((".spec.", ".status.")), "should be a json path under either .spec or .status"
        ),
    ),
}
UPDATES = {"apiextensions.v1.CustomResourceDefinition": immutable("spec.scope", "spec.names.kind")}
