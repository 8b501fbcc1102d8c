"""The custom kinds that OpenShift 4 and the Operator Lifecycle Manager bring, from bundled.txt.

A line of that file is one of these. A `$ref` in a schema is the NUMBER of another.

    kind API_VERSION KIND PLURAL namespaced|cluster NUMBER [short=..] [sub=..]
    schema NUMBER JSON
"""

from __future__ import annotations

import json
import os
from functools import cache

from pytest_applier.cluster.backend import Manifest, Resource

_FILE = os.path.join(os.path.dirname(__file__), "bundled.txt")


@cache
def _kinds() -> dict[tuple[str, str], tuple[Resource, str]]:
    found = {}
    with open(_FILE, encoding="ascii") as stream:
        for first, *words in map(str.split, stream):
            if first == "schema":
                break
            if first == "kind":
                api_version, kind, plural, scope, root, *rest = words
                options = {key: tuple(value.split(",")) for key, _, value in (word.partition("=") for word in rest)}
                group, version = api_version.split("/")
                names = (options.get("short", ()), options.get("sub", ()))
                resource = Resource(group, version, kind, plural, scope == "namespaced", *names, True, assumed=True)
                found[api_version, kind] = resource, root
    return found


@cache
def _schemas() -> dict[str, str]:
    with open(_FILE, encoding="ascii") as stream:
        return {words[1]: words[2] for line in stream if (words := line.split(" ", 2))[0] == "schema"}


def bundled_resources() -> list[Resource]:
    return [resource for resource, _ in _kinds().values()]


@cache
def bundled_definition(api_version: str, kind: str) -> Manifest | None:
    """Shared, so never to be changed."""
    if (api_version, kind) not in _kinds():
        return None
    from pytest_applier.cluster.custom.json_schema import definition_of

    group = api_version.partition("/")[0]
    first, *others = (
        definition_of(resource, _schema(root))
        for resource, root in _kinds().values()
        if (resource.group, resource.kind) == (group, kind)
    )
    first["spec"]["versions"] += [{**other["spec"]["versions"][0], "storage": False} for other in others]
    return first


@cache
def _schema(number: str) -> Manifest:
    schema: Manifest = json.loads(
        _schemas()[number], object_hook=lambda found: _schema(found["$ref"]) if "$ref" in found else found
    )
    return schema
