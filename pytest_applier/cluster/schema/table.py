"""The kinds that are served and their field types, from kubernetes.txt and openshift.txt.

A line of the table is one of these, and is parsed when it is first needed:

    resource API_VERSION KIND PLURAL namespaced|cluster TYPE [short=..] [sub=..] [categories=..] [verbs=..]
    TYPE FIELD:EXPRESSION[;patch=STRATEGY][;key=MERGE_KEY][;keys=LIST_KEYS][;enum=VALUES][;default=JSON] ...
    atomic TYPE ...
    required TYPE FIELD ...
    protobuf TYPE NUMBER ...

An expression is a scalar, another TYPE, `any`, `[]EXPRESSION` or `map[string]EXPRESSION`.
In a list of values, `+` is a space.

Server-side apply treats an `atomic` type as one value. A field may also say `;topology=set|atomic|granular`.
A `protobuf` line has a word for each of the type's fields, in their order: `3`, `3*` if Go holds it by a pointer,
`2.1` if it lies in a struct that JSON shows inline, or `-` if protobuf lacks it.
"""

from __future__ import annotations

import json
import os
from functools import cache
from typing import Any

from pytest_applier.cluster.backend import Resource
from pytest_applier.records import NamedTuple

ALL_VERBS = ("create", "delete", "deletecollection", "get", "list", "patch", "update", "watch")
# In a CustomResourceDefinition: either a schema, or a value of these other types.
NESTED_SCHEMAS: dict[str, tuple[type, ...]] = {
    "JSONSchemaPropsOrArray": (list, str, int, float),
    "JSONSchemaPropsOrBool": (bool,),
}


class Type(NamedTuple):
    form: str  # "struct", "list", "map", "any", or the name of a scalar
    name: str  # the expression
    element: Type | None = None


class Field(NamedTuple):
    type: Type
    patch_strategy: str = ""
    merge_key: str = ""
    list_keys: tuple[str, ...] = ()
    enum: tuple[str, ...] = ()
    default: Any = None
    topology: str = ""


class Struct(NamedTuple):
    fields: dict[str, Field]
    defaulted: tuple[tuple[str, Field], ...]


class Entry(NamedTuple):
    resource: Resource
    root: str
    categories: tuple[str, ...]
    verbs: tuple[str, ...]


@cache
def _lines() -> tuple[list[str], dict[str, str]]:
    resources, types = [], {}
    for file in ("kubernetes.txt", "openshift.txt"):
        with open(os.path.join(os.path.dirname(__file__), file), encoding="ascii") as stream:
            for line in stream:
                first, _, rest = line.rstrip().partition(" ")
                if first == "resource":
                    resources.append(rest)
                elif first not in ("#", "atomic", "required", "protobuf"):
                    types[first] = rest
    return resources, types


def _options(words: list[str]) -> dict[str, str]:
    return dict(word.split("=", 1) for word in words)


def _listed(options: dict[str, str], key: str) -> tuple[str, ...]:
    return tuple(options[key].replace("+", " ").split(",")) if key in options else ()


@cache
def entries() -> dict[tuple[str, str], Entry]:
    """By API version and kind, preferred versions first."""
    found = {}
    for line in _lines()[0]:
        api_version, kind, plural, scope, root, *words = line.split()
        group, _, version = api_version.rpartition("/")
        options = _options(words)
        short_names, subresources = _listed(options, "short"), _listed(options, "sub")
        resource = Resource(group, version, kind, plural, scope == "namespaced", short_names, subresources)
        verbs = _listed(options, "verbs") or ALL_VERBS
        found[api_version, kind] = Entry(resource, root, _listed(options, "categories"), verbs)
    return found


def builtin_resources() -> list[Resource]:
    return [entry.resource for entry in entries().values()]


def entry_of(resource: Resource) -> Entry | None:
    return entries().get((resource.api_version, resource.kind))


@cache
def parse_type(expression: str) -> Type:
    if expression.startswith("[]"):
        return Type("list", expression, parse_type(expression[2:]))
    if expression.startswith("map[string]"):
        return Type("map", expression, parse_type(expression.removeprefix("map[string]")))
    return Type("struct" if "." in expression else expression, expression)


@cache
def struct(name: str) -> Struct:
    fields = {}
    for word in _lines()[1][name].split():
        declaration, *words = word.split(";")
        field, _, expression = declaration.partition(":")
        if not words:
            fields[field] = Field(parse_type(expression))
            continue
        options = _options(words)
        fields[field] = Field(
            parse_type(expression),
            options.get("patch", ""),
            options.get("key", ""),
            _listed(options, "keys"),
            _listed(options, "enum"),
            json.loads(options["default"]) if "default" in options else None,
            options.get("topology", ""),
        )
    return Struct(fields, tuple(item for item in fields.items() if item[1].default is not None))


@cache
def _kubernetes_lines(first_word: str) -> list[list[str]]:
    """Read apart from the rest, since few runs need them."""
    with open(os.path.join(os.path.dirname(__file__), "kubernetes.txt"), encoding="ascii") as stream:
        return [line.split()[1:] for line in stream if line.startswith(f"{first_word} ")]


@cache
def is_atomic(name: str) -> bool:
    return any(name in names for names in _kubernetes_lines("atomic"))


@cache
def required_fields(name: str) -> tuple[str, ...]:
    """As the OpenAPI schema has them. The server itself goes by its validation rules, which differ."""
    return next((tuple(line[1:]) for line in _kubernetes_lines("required") if line[0] == name), ())


@cache
def protobuf_numbers(name: str) -> dict[str, tuple[tuple[int, ...], bool]] | None:
    """For each field, the numbers that lead to it and whether it is a pointer. None if the table has none."""
    words = next((line[1:] for line in _kubernetes_lines("protobuf") if line[0] == name), None)
    if words is None:
        return None
    return {
        field: (tuple(map(int, word.rstrip("*").split("."))), word.endswith("*"))
        for field, word in zip(struct(name).fields, words, strict=True)
        if word != "-"
    }


def root_type(resource: Resource) -> Type | None:
    entry = entry_of(resource)
    return parse_type(entry.root) if entry else None


def member(container: Type | None, key: str) -> Field | None:
    """What a struct or map holds under a key."""
    if container is None:
        return None
    if container.form == "struct":
        return struct(container.name).fields.get(key)
    return Field(container.element) if container.form == "map" and container.element else None
