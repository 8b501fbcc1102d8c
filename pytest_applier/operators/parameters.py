"""The extra variables that the runner makes of a resource."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from pytest_applier.operators.image import Image
from pytest_applier.operators.keys import to_snake
from pytest_applier.operators.watches import Action, Watch
from pytest_applier.values.traced import Traced, rebuilt

_RUNNER_FOLDER = "/tmp/ansible-operator/runner"


def extra_variables(watch: Watch, action: Action, resource: Traced, image: Image) -> dict[str, Traced]:
    """`resource` is as the cluster holds it."""
    whole = _unsafe(resource) if watch.marks_unsafe else resource
    spec = whole.get("spec")
    spec = spec if spec and isinstance(spec.value, dict) else Traced.mapping({}, resource.location)
    variables = dict((_with_keys(spec, to_snake) if watch.snake_case else spec).items())
    metadata = resource.child("metadata")
    meta = {key: metadata.get(key) or Traced("") for key in ("name", "namespace")}
    name = watch.resource_variable
    own = {image.meta_variable: Traced.mapping(meta, metadata.location), name: whole, f"{name}_spec": spec}
    return {**_of_inventory(watch, meta), **variables, **own, **action.variables}


def _of_inventory(watch: Watch, meta: Mapping[str, Traced]) -> dict[str, Traced]:
    """The runner writes one for each resource, and roles read their own kind and version from its path."""
    steps = (watch.group, watch.version, watch.kind, meta["namespace"].value, meta["name"].value, "inventory")
    folder = "/".join([_RUNNER_FOLDER, *filter(None, steps)])
    paths = {"inventory_dir": folder, "inventory_file": f"{folder}/hosts"}
    return {name: Traced(path, watch.location, unsafe=True) for name, path in paths.items()}


def as_stored(stored: Any, given: Traced | None, schema: Traced | None) -> Traced:
    """What the cluster holds, with each value leading back to the sample or to its default in the definition."""
    default = schema.get("default") if schema else None
    if (given is None or given.value is None) and default:
        given = default
    place = given.location if given else None
    if isinstance(stored, dict):
        # Go writes the keys in order.
        parts = {key: as_stored(stored[key], given and given.get(key), _member(schema, key)) for key in sorted(stored)}
        node = Traced.mapping(parts, place)
    elif isinstance(stored, list):
        members = given.members() if given and isinstance(given.value, list) else []
        items = schema.get("items") if schema else None
        pairs = zip(stored, [*members, *[None] * len(stored)], strict=False)
        node = Traced.sequence([as_stored(value, member, items) for value, member in pairs], place)
    elif isinstance(stored, bool):
        # How it was typed is no concern of a field that takes a boolean.
        node = Traced(stored, place)
    elif given and given.value == stored and type(given.value) is type(stored):
        return given
    else:
        return given.becomes(stored, "as the server stores it") if given else Traced(stored)
    node.key_location = given.key_location if given else None
    return node


def _member(schema: Traced | None, key: str) -> Traced | None:
    properties = schema.get("properties") if schema else None
    return (properties and properties.get(key)) or (schema.get("additionalProperties") if schema else None)


def _with_keys(node: Traced, convert: Callable[[str], str]) -> Traced:
    if isinstance(node.value, dict):
        converted = {convert(key): _with_keys(member, convert) for key, member in node.items()}
        return rebuilt(node, {key: converted[key] for key in sorted(converted)})
    if isinstance(node.value, list):
        return rebuilt(node, [_with_keys(member, convert) for member in node.members()])
    return node


def _unsafe(node: Traced) -> Traced:
    if isinstance(node.value, dict):
        marked = rebuilt(node, {key: _unsafe(member) for key, member in node.items()})
    elif isinstance(node.value, list):
        marked = rebuilt(node, list(map(_unsafe, node.members())))
    else:
        marked = node.becomes(node.value) if isinstance(node.value, str) else node
    marked.unsafe = marked is not node
    return marked
