"""Small conversions between plain and Traced values."""

from __future__ import annotations

from typing import Any

from pytest_applier.templating.provenance import View
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.causes import Change
from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced


def traced(value: Any, location: Location | None, note: str = "") -> Traced:
    """A result with parts throughout. Members that are already Traced are kept. Jinja never evaluates it."""
    if isinstance(value, Traced):
        return value
    if isinstance(value, dict):
        node = Traced.mapping({key: traced(member, location, note) for key, member in value.items()}, location)
    elif isinstance(value, list):
        node = Traced.sequence([traced(member, location, note) for member in value], location)
    else:
        node = Traced(value, location)
    node.note, node.unsafe = note, True
    return node


def restated(value: Traced, location: Location | None, note: str, unsafe: bool = False) -> Traced:
    """The same value one stage on. Its members keep their own history."""
    view = View(value, location, unsafe=unsafe)
    view.note = note
    return view


def set_fact_converts(value: object, toolchain: Toolchain) -> bool:
    converts = toolchain.ansible.set_fact_reads_booleans and not toolchain.native
    return converts and isinstance(value, str) and value.lower() in ("true", "false", "yes", "no")


def read_as_boolean(text: Traced, location: Location | None = None) -> Traced:
    """What `set_fact` makes of "yes", "no", "true" and "false"."""
    truth = text.value.lower() in ("true", "yes")
    converted = text.becomes(truth, "`set_fact` reads it as a boolean", location, cause=Change.READ_AS_BOOLEAN)
    converted.spelling = text.value
    return converted
