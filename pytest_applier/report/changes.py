"""The differences between two runs, masked, as the reports show them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from pytest_applier.checks.differences import Difference, differences
from pytest_applier.checks.holdings import Holdings
from pytest_applier.checks.masking import MASK
from pytest_applier.checks.results import Publisher, shown_unknowns
from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.schema.values import field_name
from pytest_applier.records import NamedTuple
from pytest_applier.report.content import ShownChange
from pytest_applier.values.traced import Path


class Side(NamedTuple):
    holdings: Holdings
    publisher: Publisher


def changes_between(before: Side | None, after: Side | None) -> Iterator[ShownChange]:
    """What either run knows to be secret is masked on both sides. A change to it still shows."""
    sides = [side for side in (before, after) if side]
    old, new = (
        {key: shown_unknowns(held.body) for key, held in side.holdings.items()} if side else {}
        for side in (before, after)
    )
    last = None
    for difference in differences(old, new):
        key = difference.key
        if key != last:
            hidden = any(side.holdings[key].hidden for side in sides if key in side.holdings)
            masked_old, masked_new = (_masked(bodies.get(key), hidden, sides) for bodies in (old, new))
            last = key
        yield _change(difference, masked_old, masked_new)


def _change(difference: Difference, old: Manifest, new: Manifest) -> ShownChange:
    named = new or old
    metadata = named["metadata"] if isinstance(named.get("metadata"), dict) else {}
    return ShownChange(
        f"{named.get('kind')}/{metadata.get('name') or metadata.get('generateName') or ''}",
        str(metadata.get("namespace", "")) if difference.key.namespace else "",
        field_name(difference.path),
        None if difference.before is None else _at(old, difference.path_before),
        None if difference.after is None else _at(new, difference.path),
    )


def _masked(body: Manifest | None, hidden: bool, sides: Sequence[Side]) -> Manifest:
    if body is None:
        return {}
    masked = body
    for side in sides:
        masked = side.publisher.object(masked, hidden)
    # The other run has not seen this name, and would take it for a hidden value.
    for side in sides if hidden and isinstance(body.get("metadata"), dict) else ():
        alone = side.publisher.object(body, hidden)["metadata"]
        names = {key: alone[key] for key in ("name", "namespace") if alone.get(key, MASK) != MASK}
        masked = {**masked, "metadata": masked["metadata"] | names}
    return masked


def _at(value: Any, path: Path) -> Any:
    for step in path:
        if not isinstance(value, dict | list):
            return MASK
        value = value[step]  # type: ignore[index]
    return value
