"""Finds placeholders in the texts of an object that no engine has rendered."""

from __future__ import annotations

import re

from pytest_applier.values.contents import mentions
from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced

Placeholder = tuple[str, Location | None]


def jinja_placeholders(document: Traced) -> list[Placeholder]:
    return placeholders_in(document, r"(?<!\$)\{\{-?\s*([A-Za-z_]\w*)\s*(?:[.\[|][^{}]*)?-?\}\}", "{{")


def placeholders_in(document: Traced, pattern: str, opening: str) -> list[Placeholder]:
    if not mentions(document.value, opening):
        return []
    texts = (leaf for _, leaf in document.leaves() if isinstance(leaf.value, str) and opening in leaf.value)
    first_places: dict[str, Location | None] = {}
    for leaf in texts:
        for name in re.findall(pattern, leaf.value):
            first_places.setdefault(name, leaf.location)
    return list(first_places.items())
