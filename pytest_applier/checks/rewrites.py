"""An object that the run writes twice, so that what one write says is lost to the other."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pytest_applier.checks.made import LastWrite
from pytest_applier.cluster.refusals import label
from pytest_applier.cluster.schema.values import field_name
from pytest_applier.values.findings import Finding, Location, Related
from pytest_applier.values.repeats import Overwrite
from pytest_applier.values.traced import Path
from pytest_applier.values.unknown import has_unknown

_ABSENT = object()
_NOT_THE_AUTHORS: tuple[Path, ...] = (("apiVersion",), ("status",), ("metadata", "resourceVersion"))


def rewritten(earlier: LastWrite, later: LastWrite) -> list[Finding]:
    """A patch is meant to change the object, so neither of these is one."""
    differences = [
        (path, value) for path, value in _differences(earlier.object, later.object, ()) if path not in _NOT_THE_AUTHORS
    ]
    changed = sorted((path for path, value in differences if value is not _ABSENT), key=_is_metadata)
    dropped = [path for path, value in differences if value is _ABSENT and not _is_metadata(path)]
    if (earlier.by_task or later.by_task) and _is_staged(earlier, later, bool(dropped)):
        return []
    removes = later.verb == "replace" or (later.verb == earlier.verb == "apply")
    if not changed and not (dropped and removes):
        return []
    path = (changed or dropped)[0]
    name, field = label(later.document), field_name(path)
    if later.verb == "create":
        message = f"{name} has been made with another `{field}`, and `create` leaves it as it is"
    elif changed:
        message = f"{name} is written twice, and this `{field}` replaces the earlier one"
    else:
        message = f"{name} is written twice, and the second `{later.verb}` removes `{field}`"
    how = "`state: patched`" if later.by_task else "`action: patch`"
    help = f"give the two objects different names or namespaces, or write it once; to change a field, use {how}"
    place, lost_at = _place(later, path), _place(earlier, path)
    if place == lost_at:  # one file serves both
        place, lost_at = later.check.location, earlier.check.location
    related = (Related(lost_at, "the earlier write"),) if lost_at and lost_at != place else ()
    return [Finding("overwritten", "warning", message, place, help, related=related, reason=Overwrite.WRITTEN_AGAIN)]


def _is_metadata(path: Path) -> bool:
    return path[:1] == ("metadata",)


def _is_staged(earlier: LastWrite, later: LastWrite, is_partial: bool) -> bool:
    """Tasks often change an object on purpose: they give a part of it, upgrade it, or render its template anew."""
    if (is_partial and later.verb == "merge") or later.verb == earlier.verb == "install":
        return True
    return earlier.check is not later.check and earlier.document.location == later.document.location


def _differences(before: Any, after: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    """What `before` says and `after` does not. The members of a list are matched by name if they have one."""
    if before == after or before in (None, "", [], {}) or has_unknown(path):
        return
    if isinstance(before, dict) and (isinstance(after, dict) or after is _ABSENT):
        for key, value in before.items():
            kept = after.get(key, _ABSENT) if isinstance(after, dict) else _ABSENT
            yield from _differences(value, kept, (*path, key))
    elif _are_named(before) and _are_named(after):
        positions = {member["name"]: position for position, member in enumerate(after)}
        for member in before:
            if member["name"] in positions:
                position = positions[member["name"]]
                yield from _differences(member, after[position], (*path, position))
            else:
                yield path, after
    elif after is not None and not has_unknown([before, after]):  # a null removes the field on purpose
        yield path, after


def _are_named(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(one, dict) and isinstance(one.get("name"), str) for one in value)


def _place(write: LastWrite, path: Path) -> Location | None:
    node = write.document.at(path)
    return (node.key_location if isinstance(node.value, dict | list) else None) or node.location
