"""The values that a data file marks as encrypted or unsafe, in YAML or in JSON."""

from __future__ import annotations

from pytest_applier.values.findings import Location, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import unknown


def vault_value(location: Location | None) -> Traced:
    help = "give a stand-in value with `--applier-var=NAME=VALUE`"
    return unknown(unverified("a `!vault` value is encrypted, so it is not known", location, help))


def made_unsafe(node: Traced) -> Traced:
    """A copy in which every part is unsafe. The original may be shared through an alias."""
    copy = Traced(
        node.value, node.location, sources=node.sources, spelling=node.spelling, finding=node.finding, unsafe=True
    )
    copy.key_location = node.key_location
    if isinstance(node.value, dict):
        copy.parts = {key: made_unsafe(member) for key, member in node.items()}
    elif isinstance(node.value, list):
        copy.parts = [made_unsafe(member) for member in node.members()]
    return copy
