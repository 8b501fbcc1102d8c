"""CustomResourceDefinitions that stand in for kinds which a plain API server lacks."""

from __future__ import annotations

from pytest_applier.cluster.backend import Manifest, Resource
from pytest_applier.cluster.schema import table
from pytest_applier.cluster.schema.structural import never_pruning
from pytest_applier.cluster.schema.values import dig

# Marks a definition of ours, as "openshift" or "adopted".
STAND_IN = "pytest-applier/stand-in"
_ANYTHING = {"x-kubernetes-preserve-unknown-fields": True}
_SCALARS: dict[str, Manifest] = {
    "string": {"type": "string"},
    "bytes": {"type": "string"},
    "bool": {"type": "boolean"},
    "int32": {"type": "integer"},
    "int64": {"type": "integer"},
    "float64": {"type": "number"},
    "IntOrString": {"x-kubernetes-int-or-string": True},
}


def definition_name(resource: Resource) -> str:
    return f"{resource.plural}.{resource.group}"


def stand_in_role(definition: Manifest) -> str:
    return str((definition["metadata"].get("labels") or {}).get(STAND_IN, ""))


def definition(resource: Resource) -> Manifest:
    """With the table's field types for an OpenShift kind, and with none for any other."""
    entry = table.entry_of(resource)
    schema: Manifest = _schema(table.parse_type(entry.root), ()) if entry else {"type": "object", **_ANYTHING}
    if entry:
        schema["properties"]["metadata"] = {"type": "object"}
    names = {"kind": resource.kind, "plural": resource.plural, "shortNames": list(resource.short_names)}
    # No subresources: the status is written with the rest.
    version = {"name": resource.version, "served": True, "storage": True}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": _metadata(definition_name(resource), "openshift" if entry else "adopted"),
        "spec": {
            "group": resource.group,
            "scope": "Namespaced" if resource.namespaced else "Cluster",
            "names": {**names, "categories": list(entry.categories) if entry else []},
            "versions": [{**version, "schema": {"openAPIV3Schema": schema}}],
        },
    }


def as_stand_in(given: Manifest) -> tuple[Manifest, bool]:
    """Also whether it has a schema. It calls no conversion webhook, since none runs here."""
    accepted, has_schema = as_accepted(given)
    spec = {key: value for key, value in accepted["spec"].items() if key != "conversion"}
    metadata = _metadata(f"{spec['names']['plural']}.{spec['group']}", "adopted")
    return {"apiVersion": given["apiVersion"], "kind": given["kind"], "metadata": metadata, "spec": spec}, has_schema


def _metadata(name: str, role: str) -> Manifest:
    # The server wants this of any group below k8s.io.
    approval = {"api-approved.kubernetes.io": "unapproved, a stand-in for tests"}
    return {"name": name, "labels": {STAND_IN: role}, "annotations": approval}


def _schema(described: table.Type, within: tuple[str, ...]) -> Manifest:
    if described.element is not None:
        element = {**_schema(described.element, within), "nullable": True}
        if described.form == "list":
            return {"type": "array", "items": element}
        return {"type": "object", "additionalProperties": element}
    if described.form != "struct" or described.name in within:
        return dict(_SCALARS.get(described.form, _ANYTHING))
    fields = table.struct(described.name).fields
    properties = {key: _schema(field.type, (*within, described.name)) for key, field in fields.items()}
    return {"type": "object", "properties": properties}


def as_accepted(seeded: Manifest) -> tuple[Manifest, bool]:
    """An old cluster's definition may have no schema, or one that prunes nothing, and neither is accepted any more.

    Returns one that is, and whether it had a schema at all.
    """
    versions = dig(seeded, "spec", "versions")
    if not isinstance(versions, list) or not all(isinstance(version, dict) for version in versions):
        return seeded, True
    schemas = [dig(version, "schema", "openAPIV3Schema") for version in versions]
    preserving = seeded["spec"].get("preserveUnknownFields")
    accepted = [
        {**version, "schema": {"openAPIV3Schema": {"type": "object", **never_pruning(schema or {})}}}
        if preserving or not schema
        else version
        for version, schema in zip(versions, schemas, strict=True)
    ]
    return {**seeded, "spec": {**seeded["spec"], "preserveUnknownFields": False, "versions": accepted}}, any(schemas)
