"""Checks an object that holds unknown values, blaming none of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from pytest_applier.cluster.backend import Cause, Manifest, Refusal, Written
from pytest_applier.cluster.schema.values import dig, without_paths
from pytest_applier.values.traced import Path, Traced
from pytest_applier.values.unknown import has_unknown

_ABOUT_A_VALUE = ("FieldValueInvalid", "FieldValueNotSupported", "FieldValueTooLong")


def write_as_far_as_known(body: Any, live: Manifest | None, write: Callable[[Any], Written]) -> Written | None:
    """None if it is refused, but only for what is unknown in it or in the stored object."""
    try:
        return _write_known_parts(body, write) if has_unknown(body) else write(body)
    except Refusal as refusal:
        if not refusal.causes or refusal.status not in (400, 422) or not has_unknown(live):
            raise
        if not any(has_unknown(dig(live, *cause.path)) for cause in refusal.causes):
            raise
        if faults := _faults_of_change(body, refusal):
            raise Refusal(refusal.status, refusal.reason, refusal.message, faults) from None
        return None


def _write_known_parts(body: Manifest, write: Callable[[Manifest], Written]) -> Written | None:
    """Raises a Refusal only for faults that hold whatever the unknown values are. None if it was not stored."""
    removed: list[Path] = []
    for _ in range(3):
        try:
            return write(body)
        except Refusal as refusal:
            if refusal.reason == "AlreadyExists":
                raise
            document = Traced(body)
            certain = tuple(cause for cause in refusal.causes if _is_certain(cause, document, removed))
            if certain:
                raise Refusal(refusal.status, refusal.reason, refusal.message, certain) from None
            # The server stops at a field that it cannot decode. Without those, it goes on to its other rules.
            unreadable = [cause.path for cause in refusal.causes if has_unknown(document.at(cause.path).value)]
            if refusal.status != 400 or not unreadable:
                break
            body = without_paths(body, list(filter(None, unreadable)))
            removed += unreadable
    return None


def _faults_of_change(body: Any, refusal: Refusal) -> tuple[Cause, ...]:
    """Where what is stored is itself partly unknown, only a complaint about what was sent counts."""
    return tuple(cause for cause in faults_of_values(body, refusal) if _is_known(dig(body, *cause.path)))


def _is_known(value: Any) -> bool:
    return value is not None and not has_unknown(value)


def unknowns_left_out(earlier: Mapping[Path, str], body: Any, stored: Manifest) -> dict[Path, str]:
    """The unknown values that the stored object does not show as such, after `body` has been merged into it."""
    sent = {_as_stored(path): leaf.value for path, leaf in Traced(body).leaves()}
    kept = {path: marker for path, marker in earlier.items() if path not in sent}
    return kept | {path: value for path, value in sent.items() if has_unknown(value) and dig(stored, *path) != value}


def _as_stored(path: Path) -> Path:
    return ("data", *path[1:]) if path[:1] == ("stringData",) else path


def field_of_any_whole(body: Manifest, refusal: Refusal) -> str | None:
    """A required field, outside any list, that the object lacks. Then it may be meant as a patch."""
    lacking = (cause.field for cause in refusal.causes if cause.reason == "FieldValueRequired")
    return next((field for field in lacking if "[" not in field and dig(body, *field.split(".")) is None), None)


def faults_of_values(body: Manifest, refusal: Refusal) -> tuple[Cause, ...]:
    """What would still be wrong if the object were a patch."""
    return tuple(cause for cause in refusal.causes if cause.expected or _is_about_one_value(cause, body))


def _is_about_one_value(cause: Cause, body: Manifest) -> bool:
    value = dig(body, *cause.path)
    return cause.reason in _ABOUT_A_VALUE and value is not None and not isinstance(value, dict | list)


def _is_certain(cause: Cause, document: Traced, removed: list[Path]) -> bool:
    value = document.at(cause.path).value
    if cause.expected:
        return not (isinstance(value, str) and has_unknown(value))
    # Removing a list's member moves the others, and removing a field can make its neighbours wrong.
    beside_removed = any(
        cause.path[: len(path) - 1] == path[:-1] and (isinstance(path[-1], int) or len(cause.path) <= len(path))
        for path in removed
    )
    # The server may name a removed field by a shorter path: `resources[storage]` for `resources.requests.storage`.
    beside_removed |= any(cause.field.endswith(f"[{path[-1]}]") for path in removed if isinstance(path[-1], str))
    compares_fields = cause.reason in ("FieldValueNotFound", "FieldValueForbidden") or isinstance(value, dict | list)
    missing_here = cause.reason == "FieldValueRequired" and not has_unknown(value)
    return not beside_removed and not has_unknown(value) and (missing_here or not compares_fields)
