"""The wording and the place of a `dangling-reference`."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum

from pytest_applier.values.findings import Finding, Location, Related, nearest
from pytest_applier.values.near_misses import slip_of
from pytest_applier.values.traced import Traced
from pytest_applier.values.trail import stages

_MOST_LISTED = 6


class Dangling(Enum):
    NAME = "no object has the name"
    NAMESPACE = "nothing makes the namespace"
    NO_NAMESPACE = "the object or the one that refers to it is given no namespace"
    SELECTOR = "no pods have the labels"
    KEY = "the Secret or ConfigMap lacks the key"
    PORT = "the Service or the container lacks the port"
    CONTAINER = "the pod lacks the container"


def dangling(reason: Dangling, message: str, node: Traced, help: str, target: Traced | None = None) -> Finding:
    related = (Related(place, "the other side"),) if target and (place := typed_at(target)) else ()
    return Finding("dangling-reference", "warning", message, typed_at(node), help, related=related, reason=reason)


def typed_at(node: Traced) -> Location | None:
    """Where the whole value was first written."""
    if isinstance(node.value, dict | list):
        return node.key_location or node.location
    same = (stage.node for stage in stages(node) if stage.node.location and str(stage.node.value) == str(node.value))
    return next(same, node).location


def choice_among(written: object, offered: Iterable[object], what: str) -> str:
    """A help for a key, port or container that is not among those `offered`."""
    texts = list(dict.fromkeys(map(str, offered)))
    meant = slip_of(str(written), texts) or nearest(str(written), texts[:200])
    if meant:
        return f"write `{meant}`"
    listed = ", ".join(f"`{text}`" for text in texts[:_MOST_LISTED]) + (", …" if len(texts) > _MOST_LISTED else "")
    return f"add the {what}, or use one of {listed}" if texts else f"add the {what}"
