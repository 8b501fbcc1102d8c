"""What a second run on the same cluster fails at, changes or adds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pytest_applier.checks.differences import StoredKey, field_differences, key_of
from pytest_applier.checks.ledger import Check
from pytest_applier.cluster.backend import LAST_APPLIED, SERVER_FIELDS, Manifest
from pytest_applier.cluster.client import Sent
from pytest_applier.cluster.refusals import label
from pytest_applier.cluster.schema.values import dig, field_name
from pytest_applier.cluster.writer import Command
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import Finding, Reason, Related, Severity
from pytest_applier.values.stand_ins import stand_ins_behind
from pytest_applier.values.traced import Path, Traced
from pytest_applier.values.unknown import has_unknown

_ACCEPT = "if that is meant, pass `--applier-ignore=not-idempotent`"


class SecondWrite(NamedTuple):
    """One write of the second run."""

    check: Check
    command: Command
    document: Traced
    sent: Sent


def failures(first: Sequence[Check], second: Sequence[Check]) -> Iterator[tuple[Check, Finding]]:
    """After a first run that fails, they would only be its consequences."""
    if any(check.failed for check in first):
        return
    for check in second:
        for finding in (finding for finding in check.findings if finding.severity == "error"):
            message = f"a second run fails: {finding.message}"
            yield check, finding._replace(code="not-idempotent", message=message, variable="", reason=None)


def passing_on_retry(first: Sequence[Check], second: Sequence[Check]) -> None:
    """An operator is run again after a failure. A member that was missing may be one that it has set by then."""
    recurring = {finding for check in second for finding in check.findings}
    note = "the operator is run again after a failure, and its second run does not meet this"
    for check in first:
        check.findings = {
            (
                finding._replace(severity="warning", notes=(*finding.notes, note))
                if finding.reason is Reason.UNDEFINED_MEMBER
                and finding.severity == "error"
                and finding not in recurring
                else finding
            ): None
            for finding in check.findings
        }


def changes(repeats: Sequence[SecondWrite]) -> Iterator[tuple[Check, Finding]]:
    """By the object as it was before its first write and after its last, so that making one anew changes nothing."""
    by_object: dict[StoredKey, list[SecondWrite]] = {}
    for repeat in repeats:
        held = repeat.sent.stored or repeat.sent.before
        if held and dig(held, "metadata", "name"):  # a review is answered, and not stored
            by_object.setdefault(key_of({**repeat.sent.object, "metadata": held.get("metadata")}), []).append(repeat)
    for key, writes in by_object.items():
        done = [one for one in writes if not one.sent.failure and not one.command.dry_run]
        is_unsure = any(one.command.doubt or (one.sent.before and one.sent.changed is None) for one in writes)
        if done and not is_unsure:
            yield from _changes_of(key, done)


def _changes_of(key: StoredKey, writes: list[SecondWrite]) -> Iterator[tuple[Check, Finding]]:
    last = writes[-1]
    before, after = writes[0].sent.before, None if last.command.verb == "delete" else last.sent.stored
    if before is None and after is None:
        return
    if before is None or after is None:
        name = last.document.at(["metadata", "name" if "name" in last.document.value["metadata"] else "generateName"])
        message = f"a second run {'adds' if after else 'deletes'} {label(last.document)}"
        if not has_unknown(name.value):
            yield last.check, _finding("warning", message, name)
        return
    seen = set()
    for _, path, old, new in field_differences(_content(before), _content(after)):
        # The server labels a Job with its uid, which is new if the Job is made anew.
        if has_unknown([old, new]) or (old and old == dig(before, "metadata", "uid")):
            continue
        # The write that last changed this field.
        write = next(
            (one for one in reversed(writes) if dig(one.sent.before, *path) != dig(one.sent.stored, *path)), last
        )
        is_secret = key.kind == "Secret" and path[0] == "data"
        message = f"a second run changes `{field_name(path)}` of {label(write.document)}"
        finding = _finding("error" if is_secret and old is not None else "warning", message, _source(write, path))
        if finding.location not in seen:
            seen.add(finding.location)
            yield write.check, finding


def _source(write: SecondWrite, path: Path) -> Traced:
    body = write.command.patch or write.document
    typed = body.get("stringData") if path[0] == "data" else None
    return typed.at(path[1:]) if typed and len(path) > 1 and typed.get(path[1]) else body.at(path)


def _finding(severity: Severity, message: str, value: Traced) -> Finding:
    drawn = next((one for one in stand_ins_behind(value) if not one.stable), None)
    if drawn is None or drawn.location is None:
        return Finding("not-idempotent", severity, message, value.location, _ACCEPT)
    help = f"read the object first and keep the value that it holds, or give a fixed one; {_ACCEPT}"
    related = (Related(value.location, "written here"),) if value.location not in (None, drawn.location) else ()
    notes = (f"`{drawn.note}` gives another value in each run",)
    return Finding("not-idempotent", severity, message, drawn.location, help, notes, related)


def _content(held: Manifest) -> Manifest:
    metadata = {key: value for key, value in held.get("metadata", {}).items() if key not in SERVER_FIELDS}
    metadata["annotations"] = {
        key: value for key, value in (metadata.get("annotations") or {}).items() if key != LAST_APPLIED
    }
    return {**{key: value for key, value in held.items() if key not in ("status", "apiVersion")}, "metadata": metadata}
