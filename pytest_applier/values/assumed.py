"""Values that hold only on a first install, where what nothing seeded is taken to be absent."""

from __future__ import annotations

from pytest_applier.values.findings import Finding, Reason
from pytest_applier.values.traced import Traced


class _Assumption(Traced):
    """Among a value's sources. It is not `Traced.finding`, which would be reported wherever the value is used."""

    __slots__ = ("assumption",)
    assumption: Finding


def assumed(value: Traced, cause: Finding) -> Traced:
    """Marks a value that is not shared yet. `cause` says what is assumed, and its help how to settle that."""
    mark = _Assumption(None, cause.location)
    mark.assumption = cause._replace(reason=Reason.ASSUMED_ABSENT)
    value.sources += (mark,)
    return value


def assumption_in(value: Traced) -> Finding | None:
    """The nearest assumption in the value's history, as the `not-verified` finding for a failure that rests on it."""
    return next((node.assumption for node in value.history() if isinstance(node, _Assumption)), None)
