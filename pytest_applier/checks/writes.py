"""A record of each write, without the values that a real run would make anew."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from pytest_applier.cluster.backend import Manifest, PatchType, Resource
from pytest_applier.cluster.writer import Command
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import Finding
from pytest_applier.values.stand_ins import Origin, StandIn, stand_ins_behind
from pytest_applier.values.traced import Path, Traced
from pytest_applier.values.unknown import MARKER

UNKNOWN = "an unknown value"
_LABELS = {origin: f"<{origin.value}>" for origin in Origin}
_ANY_LABEL = re.compile("|".join(map(re.escape, _LABELS.values())))
# A shorter stand-in may be in the text around it by chance.
_SHORTEST_REPLACED = 2


class Write(NamedTuple):
    """In `body` and `patch`, a label such as `<the time>` takes the place of each stand-in."""

    number: int  # in the order of the run
    verb: str
    body: Manifest
    patch: Any
    patch_type: PatchType
    resource: Resource | None
    changes_nothing: bool  # a dry run, or a write to `status`
    refused: bool
    tentative: bool = False  # under a condition that is not known
    findings: tuple[Finding, ...] = ()  # what is wrong with this very object


def record_write(
    number: int, command: Command, document: Traced, sent: Manifest, resource: Resource | None, refused: bool
) -> Write:
    patch = _labelled(command.patch.value, command.patch) if command.patch else None
    body = _labelled(sent, document)
    changes_nothing = command.dry_run or command.subresource == "status"
    return Write(number, command.verb, body, patch, command.patch_type, resource, changes_nothing, refused)


def made_up_values(value: Any, path: Path = ()) -> Iterator[tuple[Path, str]]:
    """Each field of a recorded body whose real value is not known, and what it stands for."""
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(key, str) and MARKER.search(key):
                yield path, UNKNOWN
            else:
                yield from made_up_values(member, (*path, key))
    elif isinstance(value, str) and MARKER.search(value):
        yield path, UNKNOWN
    elif isinstance(value, str) and (label := _ANY_LABEL.search(value)):
        yield path, label[0].strip("<>")


def _labelled(value: Any, origin: Traced) -> Any:
    return _with_labels(value, origin) if stand_ins_behind(origin) else value


def _with_labels(value: Any, origin: Traced) -> Any:
    if isinstance(value, dict | list):
        members = value.items() if isinstance(value, dict) else enumerate(value)
        labelled = {key: _with_labels(member, origin.at([key])) for key, member in members}
        return labelled if isinstance(value, dict) else list(labelled.values())
    if isinstance(origin.value, dict | list) and not stand_ins_behind(origin):
        return value
    text = str(value)
    pieces = dict(_stand_in_pieces(origin, text))
    for piece in sorted(pieces, key=len, reverse=True):
        if len(piece) < _SHORTEST_REPLACED or piece == text:
            # Alone as a word, or else it is the whole value.
            text, count = re.subn(rf"(?<!\w){re.escape(piece)}(?!\w)", _LABELS[pieces[piece]], text)
            text = text if count else _LABELS[pieces[piece]]
        else:
            text = text.replace(piece, _LABELS[pieces[piece]])
    return text if pieces else value


def _stand_in_pieces(field: Traced, text: str) -> Iterator[tuple[str, Origin]]:
    """The parts of a field's text that were made from a stand-in.

    A field's history may lead through a whole file or structure. Of what that was made from, only what overlaps
    the text that is being followed counts.
    """
    pending = [(field, text, text)]  # a value, the text that is followed through it, and the part of the field at stake
    seen = set()
    while pending:
        node, followed, piece = pending.pop()
        if (id(node), followed) in seen or not followed:
            continue
        seen.add((id(node), followed))
        if isinstance(node, StandIn) and not isinstance(node.value, dict | list):
            yield piece, node.origin
            continue
        is_carrier = str(node.value) != followed
        for earlier in (*node.sources, *node.direct_parts()):
            other = str(earlier.value)
            if isinstance(earlier.value, dict | list) or followed in other:
                pending.append((earlier, followed, piece))
            elif other in followed:
                pending.append((earlier, other, other if followed == piece else piece))
            elif not is_carrier:
                pending.append((earlier, other, piece))
