"""Rewrites cluster/schema/kubernetes.txt from a real API server's discovery, OpenAPI and protobuf descriptors.

    PATH=.oracles/tools/bin:$PATH python scripts/generate_type_table.py

It starts kube-apiserver and etcd on loopback. `pytest_applier/cluster/schema/table.py` describes the format.
"""

import json
import os
import shutil
from contextlib import closing
from pathlib import Path

from protobuf_numbers import messages_in, numbers_of

from pytest_applier.cluster.real.apiserver import LocalServer
from pytest_applier.cluster.real.connection import Connection
from pytest_applier.cluster.schema.openapi import SCALARS, short_name
from pytest_applier.cluster.schema.table import NESTED_SCHEMAS
from pytest_applier.cluster.workspace import Workspace

TABLE = Path(__file__).resolve().parents[1] / "pytest_applier" / "cluster" / "schema" / "kubernetes.txt"
KINDS = "x-kubernetes-group-version-kind"
MAP_TYPE = "x-kubernetes-map-type"
FORMATS = {
    ("string", None): "string",
    ("string", "byte"): "bytes",
    ("boolean", None): "bool",
    ("integer", "int32"): "int32",
    ("integer", "int64"): "int64",
    ("number", "double"): "float64",
}


def type_expression(schema, definitions):
    reference = schema.get("allOf", [schema])[0].get("$ref", "").rpartition("/")[2]
    if reference:
        if (last := reference.rpartition(".")[2]) in (*SCALARS, *NESTED_SCHEMAS):
            return last
        return short_name(reference) if "properties" in definitions[reference] else "any"
    if schema["type"] == "array":
        return "[]" + type_expression(schema["items"], definitions)
    if schema["type"] == "object":
        return "map[string]" + type_expression(schema["additionalProperties"], definitions)
    return FORMATS[schema["type"], schema.get("format")]


def topology(schema):
    """Only what cannot be told otherwise: a list is atomic unless it has keys, and a mapping is granular."""
    return "set" if schema.get("x-kubernetes-list-type") == "set" else schema.get(MAP_TYPE)


def field_word(name, schema, definitions):
    expression = type_expression(schema, definitions)
    default = schema.get("default")
    options = {
        "patch": schema.get("x-kubernetes-patch-strategy"),
        "key": schema.get("x-kubernetes-patch-merge-key"),
        "keys": ",".join(schema.get("x-kubernetes-list-map-keys", ())),
        "topology": topology(schema),
        "enum": ",".join(filter(None, schema.get("items", schema).get("enum", ()))).replace(" ", "+"),
        # A zero default marks a field that Go always writes out.
        "default": None if default is None else json.dumps(default),
    }
    return ";".join([f"{name}:{expression}", *(f"{key}={value}" for key, value in options.items() if value)])


def type_line(name, definitions):
    fields = (field_word(field, schema, definitions) for field, schema in definitions[name]["properties"].items())
    return " ".join([short_name(name), *fields])


def required_lines(types, definitions):
    for name in types:
        if required := definitions[name].get("required"):
            yield " ".join(["required", short_name(name), *required])


def protobuf_line(name, definitions, messages):
    return " ".join(["protobuf", short_name(name), *numbers_of(name, definitions[name]["properties"], messages)])


def resource_lines(api_version, entries, definitions):
    group, _, version = api_version.rpartition("/")
    for entry in entries:
        if "/" in entry["name"]:
            continue
        identity = {"group": group, "version": version, "kind": entry["kind"]}
        [root] = [name for name, schema in definitions.items() if identity in schema.get(KINDS, ())]
        subresources = [
            other["name"].partition("/")[2] for other in entries if other["name"].startswith(entry["name"] + "/")
        ]
        options = {
            "short": ",".join(entry.get("shortNames", ())),
            "sub": ",".join(name for name in subresources if name in ("scale", "status")),
            "categories": ",".join(entry.get("categories", ())),
            "verbs": "" if "watch" in entry["verbs"] else ",".join(entry["verbs"]),
        }
        scope = "namespaced" if entry["namespaced"] else "cluster"
        words = ["resource", api_version, entry["kind"], entry["name"], scope, short_name(root)]
        yield " ".join(words + [f"{key}={value}" for key, value in options.items() if value])


def reachable(roots, definitions):
    """The struct types that the roots lead to, by their full names."""
    full_names = {short_name(name): name for name, schema in definitions.items() if "properties" in schema}
    found, waiting = set(), list(roots)
    while waiting:
        name = full_names.get(waiting.pop().replace("map[string]", "").replace("[]", ""))
        if name and name not in found:
            found.add(name)
            waiting += [type_expression(schema, definitions) for schema in definitions[name]["properties"].values()]
    return sorted(found)


def build_table(get, messages):
    """`get(path)` gives the server's answer as JSON."""
    groups = [group for group in get("/apis")["groups"] if not group["name"].endswith("openshift.io")]
    api_versions = ["v1"] + [version["groupVersion"] for group in groups for version in group["versions"]]
    definitions, resources = {}, []
    for api_version in api_versions:
        path = "/api/v1" if api_version == "v1" else f"/apis/{api_version}"
        definitions.update(get(f"/openapi/v3{path}")["components"]["schemas"])
        resources += resource_lines(api_version, get(path)["resources"], definitions)
    roots = [line.split()[5] for line in resources] + ["autoscaling.v1.Scale", "meta.v1.DeleteOptions"]
    header = (
        f"# Generated by scripts/generate_type_table.py from Kubernetes {get('/version')['gitVersion']} (Apache-2.0)."
    )
    types = reachable(roots, definitions)
    lines = [
        header,
        *resources,
        *(type_line(name, definitions) for name in types),
        " ".join(["atomic", *(short_name(name) for name in types if definitions[name].get(MAP_TYPE) == "atomic")]),
        *required_lines(types, definitions),
        *(protobuf_line(name, definitions, messages) for name in types),
    ]
    return "\n".join(lines) + "\n"


def table_from_server():
    assets = os.environ.get("KUBEBUILDER_ASSETS")
    messages = messages_in(shutil.which("kube-apiserver", path=assets))
    with Workspace() as workspace, closing(Connection(LocalServer(workspace).start())) as connection:
        return build_table(lambda path: connection.call("GET", path).json(), messages)


if __name__ == "__main__":
    TABLE.write_text(table_from_server(), encoding="ascii")
