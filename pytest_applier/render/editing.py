"""Changed copies of traced mappings, which share what is not changed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pytest_applier.values.traced import Traced, rebuilt


def parts_of(mapping: Traced) -> dict[Any, Traced]:
    return dict(mapping.parts if isinstance(mapping.parts, dict) else mapping.items())


def with_members(mapping: Traced, members: Mapping[str, Traced]) -> Traced:
    return rebuilt(mapping, {**parts_of(mapping), **members})


def without_member(mapping: Traced, key: str) -> Traced:
    return rebuilt(mapping, {name: member for name, member in mapping.items() if name != key})
