"""Changed copies of traced mappings, which share what is not changed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pytest_applier.values.traced import Traced


def parts_of(mapping: Traced) -> dict[Any, Traced]:
    return dict(mapping.parts if isinstance(mapping.parts, dict) else mapping.items())


def rebuilt(original: Traced, parts: dict[Any, Traced] | list[Traced]) -> Traced:
    """A mapping or list with other members, in the place of `original`."""
    place = original.location
    node = Traced.mapping(parts, place) if isinstance(parts, dict) else Traced.sequence(parts, place)
    node.key_location = original.key_location
    node.finding = original.finding
    # Without parts, the sources are those of the whole, and each member already leads to its own.
    if original.parts is not None:
        node.sources = original.sources
    return node


def with_members(mapping: Traced, members: Mapping[str, Traced]) -> Traced:
    return rebuilt(mapping, {**parts_of(mapping), **members})


def without_member(mapping: Traced, key: str) -> Traced:
    return rebuilt(mapping, {name: member for name, member in mapping.items() if name != key})


def type_name(value: Any) -> str:
    """For messages: "a number", "text"."""
    names = {bool: "a boolean", int: "a number", float: "a number", dict: "a mapping", list: "a list", str: "text"}
    return names.get(type(value), "null")
