"""Manifests, as `oc apply -f` reads them."""

from __future__ import annotations

from collections.abc import Iterable

from pytest_applier.render import go_yaml
from pytest_applier.render.editing import with_members
from pytest_applier.values.findings import ApplierError, Finding, error, nearest
from pytest_applier.values.kinds import type_name
from pytest_applier.values.traced import Traced, rebuilt
from pytest_applier.values.unknown import has_unknown, why_unknown
from pytest_applier.yaml_reader import Origin


def read_manifests(text: str, file: str, origin: Origin | None = None) -> list[Traced]:
    return flatten(go_yaml.read(text, file, origin))


def flatten(documents: Iterable[Traced]) -> list[Traced]:
    """The objects, with each List replaced by its items. Every one is a mapping with a kind and an API version."""
    objects = []
    for document in documents:
        require_kind(document)
        for node in list_items(document) if "items" in document.value else [document]:
            require_kind(node)
            require_text(node, "apiVersion")
            if isinstance(node.value.get("items"), list):
                raise ApplierError(nested_list(node, "a List"))
            objects.append(node)
    return objects


def nested_list(node: Traced, within: str) -> Finding:
    message = f"the client refuses a List within {within}"
    return error("bad-template", message, node.location, "put its items in its place")


def list_items(document: Traced) -> list[Traced]:
    """Whatever has `items` is a List. An item that names no type takes the List's: a `Pod` in a `PodList`."""
    items = document.child("items")
    if not isinstance(items.value, list | None):
        raise wrong_type(items, "`items`", "a list")
    members = items.members()
    for position, member in enumerate(members):
        if isinstance(member.value, dict) and not member.value.get("kind") and not member.value.get("apiVersion"):
            kind = document.child("kind")
            version = document.get("apiVersion") or kind.becomes("")
            if name := kind.value.removesuffix("List"):
                members[position] = with_members(member, {"apiVersion": version, "kind": kind.becomes(name)})
    if document.finding and members and isinstance(members[-1].value, dict):
        members[-1] = rebuilt(members[-1], dict(members[-1].items()))
        members[-1].finding = document.finding
    return members


def require_kind(document: Traced) -> None:
    if not isinstance(document.value, dict):
        help = "separate the objects with `---`, or put them in a `List`" if isinstance(document.value, list) else ""
        raise wrong_type(document, "an object", "a mapping", help)
    require_text(document, "kind")
    version = document.value.get("apiVersion")
    if isinstance(version, str) and version.count("/") > 1:
        message = "`apiVersion` must be a version, or a group and a version, with at most one `/`"
        raise ApplierError(error("bad-template", message, document.child("apiVersion").location))


def require_text(document: Traced, key: str) -> None:
    value = document.value.get(key)
    if not isinstance(value, str | None):
        raise wrong_type(document.child(key), f"`{key}`", "text")
    if value and not value.endswith("/"):
        return
    if document.finding:
        raise ApplierError(document.finding)
    if has_unknown(list(document.value)):
        raise ApplierError(why_unknown(document))
    message = f"this object has no `{key}`"
    if key not in document.value and (meant := nearest(key, document.value)):
        place = document.child(meant).key_location or document.location
        raise ApplierError(error("bad-template", message, place, f"rename `{meant}` to `{key}`"))
    raise ApplierError(error("bad-template", message, document.location, f"add `{key}`"))


def wrong_type(node: Traced, subject: str, wanted: str, help: str = "") -> ApplierError:
    if isinstance(node.value, str) and has_unknown(node.value):
        return ApplierError(why_unknown(node))
    message = f"{subject} must be {wanted}, and this is {type_name(node.value)}"
    return ApplierError(error("bad-template", message, node.location, help))
