"""Items, tasks and objects that are lost whole to a repeated key."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from pytest_applier.checks.marks import marks_of
from pytest_applier.values.findings import Finding, Related
from pytest_applier.values.repeats import Overwrite, Repeat
from pytest_applier.values.traced import Traced


def repeats_of(mapping: Traced) -> list[Repeat]:
    """The keys of this very mapping that replaced another value."""
    return [
        repeat
        for repeat in _repeats_behind(mapping)
        if (member := mapping.get(repeat.repetition.key)) and member.key_location == repeat.location
    ]


def lost_whole(mapping: Traced, what: str, essential: Collection[Any]) -> list[Finding]:
    """An error if two of `what`, such as "item", are read as one. Each has only one of the `essential` keys."""
    repeats = repeats_of(mapping)
    if not repeats:
        return []
    repeated = repeats[0].in_mapping
    key = next((one.key for one in repeated if one.key in essential), None)
    if key is None or (len(repeated) > 1 and all(one.repetition.key == "name" for one in repeats)):
        return []
    message = f"`{key}` is written twice in one {what}, so the first {what} is lost"
    if len(repeated) == 1:
        help = f"start a second {what} here with `- `, or remove one of the two"
        return [_escalated(repeats, message, help, Overwrite.REPEATED_KEY)]
    help = f"start the second {what} with `- `"
    return [_escalated(repeats, message, help, Overwrite.MISSING_DASH)]


def lost_members(value: Traced, what: str) -> list[Finding]:
    """An error if this list of `what`, such as "tasks", as it was typed, replaced another."""
    repeats = [one for one in value.sources if isinstance(one, Repeat) and one.location == value.key_location]
    return [_lost_list(repeat, what) for repeat in repeats]


def lost_objects(document: Traced) -> list[Finding]:
    """An error if this object, or the list that held it, replaced another."""
    if not (behind := _repeats_behind(document)):
        return []
    found = [_lost_list(one, "objects") for one in behind if _lists_objects(one.repetition.lost)]
    repeats = repeats_of(document)
    lost = {one.repetition.key: one.repetition.lost.value for one in repeats}
    restated = {one.key for repeat in repeats[:1] for one in repeat.in_mapping}
    is_renamed = _name(lost.get("metadata")) not in (None, _name(document.value.get("metadata")))
    if is_renamed or ("metadata" in restated and "kind" in restated):
        place = repeats[0].in_mapping[0].place
        in_list = place is not None and place.column > 1
        help = "start the second object with `- `" if in_list else "put a line `---` before the second object"
        reason = Overwrite.MISSING_DASH if in_list else Overwrite.MISSING_SEPARATOR
        found.append(_escalated(repeats, "two objects are read as one, so the first is lost", help, reason))
    return found


def _repeats_behind(node: Traced) -> list[Repeat]:
    return [suspect for suspect in marks_of(node).suspects.values() if isinstance(suspect, Repeat)]


def _lists_objects(node: Traced) -> bool:
    members = node.value if isinstance(node.value, list) else ()
    return any(isinstance(member, dict) and {"apiVersion", "kind", "metadata"} <= member.keys() for member in members)


def _name(metadata: Any) -> Any:
    return metadata.get("name") if isinstance(metadata, dict) else None


def _lost_list(repeat: Repeat, what: str) -> Finding:
    assert repeat.finding
    message = f"`{repeat.repetition.key}` is written twice, so the {what} under the first are lost"
    repeat.is_claimed = True
    return repeat.finding._replace(severity="error", message=message, help="join the two lists")


def _escalated(repeats: list[Repeat], message: str, help: str, reason: Overwrite) -> Finding:
    """One error, which takes the place of each key's warning."""
    first = repeats[0].in_mapping[0]
    lost_at = first.lost.key_location or first.lost.location
    related = (Related(lost_at, "the one that is lost"),) if lost_at else ()
    finding = Finding("overwritten", "error", message, first.place, help, related=related, reason=reason)
    for repeat in repeats:
        repeat.is_claimed = True
    return finding
