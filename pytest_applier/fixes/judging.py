"""What speaks against an edit: a finding that stays, a new one, or a change that no mended finding explains."""

from __future__ import annotations

import base64
import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple

from pytest_applier.checks.differences import field_differences, key_of
from pytest_applier.checks.results import shown_unknowns
from pytest_applier.checks.writes import Write
from pytest_applier.fixes.fix import Fix
from pytest_applier.fixes.trials import FindingKey, Test, TestKey, TrialState
from pytest_applier.values.quoting import Quoting
from pytest_applier.values.remedies import Remedy
from pytest_applier.values.unknown import has_unknown

# Room for the spelling that a value had, as when `12:30` was `750`.
_LONGEST_RESPELLING = 40
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")

Intents = Mapping[FindingKey, Fix]


class Harm(Enum):
    STAYS = "would not mend it"
    NEW_FINDING = "would bring another finding"
    OTHER_CHANGE = "would change something else"


class Objection(NamedTuple):
    harm: Harm
    test: TestKey
    finding: FindingKey | None = None


def findings_of(state: TrialState) -> Counter[FindingKey]:
    return Counter(key for _, test in state.tests() for key, _ in test.findings)


def was_hidden(key: FindingKey, state: TrialState) -> bool:
    """Whether another finding may have kept this one from showing."""
    test = state.runs[key.test.subject].tests.get(key.test)
    if test is None or _stopped(test):
        return True
    # Of several changes to one field, only the first is reported.
    return key.code == "value-changed" and any(other.code == key.code for other, _ in test.findings)


def moved_faults(state: TrialState, intents: Intents, new: Container[FindingKey]) -> Iterator[Objection]:
    """A value that now has quotes and the wrong type somewhere is not mended, whatever hid that before."""
    quoted = {key.place for key in intents if isinstance(key.reason, Quoting) or key.reason is Remedy.UNQUOTE}
    for test_key, test in state.tests() if quoted else ():
        for key, origin in test.origins.items():
            if key in new and key.code == "type-mismatch" and origin in quoted:
                yield Objection(Harm.NEW_FINDING, test_key, key)


def _stopped(test: Test) -> bool:
    is_blind = any(key.severity == "unverified" for key, _ in test.findings)
    return not test.writes or is_blind or any(write.refused for write, _ in test.writes)


def object_objections(before: TrialState, after: TrialState, intents: Intents) -> Iterator[Objection]:
    gone, upgraded = findings_of(before) - findings_of(after), upgraded_jobs(intents)
    for old_run, new_run in zip(before.runs, after.runs, strict=True):
        if old_run is new_run:
            continue
        mended = {key: [one for one, _ in test.findings if one in gone] for key, test in old_run.tests.items()}
        unblocked = {
            key.job
            for key, test in old_run.tests.items()
            if not test.writes and any(one.severity == "error" for one in mended[key])
        }
        for key in dict.fromkeys([*old_run.tests, *new_run.tests]):
            old, new = old_run.tests.get(key), new_run.tests.get(key)
            if _is_explained(old, new, mended.get(key, []), intents, key.job in unblocked):
                continue
            if key[:2] not in upgraded or not (
                _was_in_doubt(old, new) or _is_as_on_earlier_ansible(key, old, new, after)
            ):
                yield Objection(Harm.OTHER_CHANGE, key)


def upgraded_jobs(intents: Intents) -> set[tuple[int, str]]:
    """Where Ansible had refused a text, so that anything after it may have gone otherwise."""
    return {key.test[:2] for key, fix in intents.items() if fix.last_accepted_by and key.severity == "error"}


def _was_in_doubt(old: Test | None, new: Test | None) -> bool:
    """A task whose condition the error had left unknown may turn out not to run."""
    return old is not None and all(write.tentative for write, _ in old.writes) and not (new and new.writes)


def _is_as_on_earlier_ansible(key: TestKey, old: Test | None, new: Test | None, after: TrialState) -> bool:
    """Whether the test now writes what it does on a release that never refused the text."""
    test = new or old
    assert test
    own = [write for write, _ in new.writes] if new else []
    for number, run in enumerate(after.runs):
        for job, _ in run.executions:
            is_earlier = test.job.toolchain.ansible.data_tagging and not job.toolchain.ansible.data_tagging
            if is_earlier and job.title(with_variant=False) == test.job.title(with_variant=False):
                peer = run.tests.get(key._replace(subject=number, job=job.title()))
                theirs = [write for write, _ in peer.writes] if peer else []
                # Releases differ in types and spelling, so objects that only appear now need only be the same ones.
                are_same = list(map(_identity, own)) == list(map(_identity, theirs))
                if are_same and (not (old and old.writes) or not any(map(_changes, own, theirs))):
                    return True
    return False


def _changes(old: Write, new: Write) -> list[tuple[Any, Any]]:
    """The two values of each field that differs. An object that a task has read back holds the cluster's time."""
    before, after = ({"verb": one.verb, "body": one.body, "patch": one.patch} for one in (old, new))
    return [
        (was, now)
        for _, _, was, now in field_differences(before, after)
        if shown_unknowns(was) != shown_unknowns(now) or type(was) is not type(now)
        if not (_TIME.fullmatch(str(was)) and _TIME.fullmatch(str(now)))
    ]


def _is_explained(
    old: Test | None, new: Test | None, mended: list[FindingKey], intents: Intents, is_unblocked: bool
) -> bool:
    before, after = (test.writes if test else [] for test in (old, new))
    reshapes = any(intents[key].reshapes for key in mended if key in intents)
    tied = {key for _, keys in before for key in keys}
    of_whole_test = [key for key in mended if key not in tied]
    if len(before) != len(after):
        stopped_it = any(key.severity != "warning" for key in of_whole_test) or any(
            write.refused and not set(keys).isdisjoint(mended) for write, keys in before
        )
        if len(before) < len(after) and (stopped_it or (is_unblocked and not before)):
            names = {_identity(write) for write, _ in after}
            if not all(_identity(write) in names for write, _ in before):
                return False
            after = _counterparts(before, after)
        else:
            return reshapes
    return all(
        _only_mends(write, later, [*of_whole_test, *(key for key in keys if key in mended)], intents)
        for (write, keys), (later, _) in zip(before, after, strict=False)
    )


def _identity(write: Write) -> Any:
    return key_of(shown_unknowns(write.body))


def _counterparts(before: Sequence[tuple[Write, Any]], after: Sequence[tuple[Write, Any]]) -> list[tuple[Write, Any]]:
    """For each earlier write, the next later one of the same object."""
    waiting: dict[Any, list[tuple[Write, Any]]] = {}
    for pair in after:
        waiting.setdefault(_identity(pair[0]), []).append(pair)
    queues = (waiting[_identity(write)] for write, _ in before)
    return [queue.pop(0) if len(queue) > 1 else queue[0] for queue in queues]


def _only_mends(old: Write, new: Write, mended: list[FindingKey], intents: Intents) -> bool:
    """Each finding that is gone accounts for one change of value, or for the fields that get its spelling."""
    fixes = [intents.get(key) for key in mended]
    if any(fix and fix.reshapes for fix in fixes):
        return True
    spellings = {fix.spelling for fix in fixes if fix and fix.spelling}
    others = {
        repr((was, now))
        for was, now in _changes(old, new)
        if not _is_respelt(was, now, spellings) and not (mended and has_unknown(was))
    }
    return len(others) <= sum(not (fix and fix.spelling) for fix in fixes)


def _is_respelt(was: Any, now: Any, spellings: set[str]) -> bool:
    if not spellings or now is None or isinstance(now, dict | list):
        return False
    new = str(now).lower() if isinstance(now, bool) else str(now)
    if new in spellings:
        return True
    pairs = ((str(was), new), (_decoded(str(was)), _decoded(new)))
    return any(_differs_only_in(old_text, new_text, spellings) for old_text, new_text in pairs)


def _differs_only_in(old: str, new: str, spellings: set[str]) -> bool:
    longest_first = sorted(spellings, key=len, reverse=True)
    first, *later = re.split("|".join(map(re.escape, longest_first)), new)
    if not later or not old.startswith(first):
        return False
    ends, room = {len(first)}, len(longest_first[0]) + _LONGEST_RESPELLING
    for piece in later:
        starts = {
            start for end in ends for start in range(end, end + 1 + len(old[end : end + room].partition("\n")[0]))
        }
        ends = {start + len(piece) for start in starts if old.startswith(piece, start)}
    return len(old) in ends


def _decoded(text: str) -> str:
    try:
        return base64.b64decode(text, validate=True).decode()
    except ValueError:
        return ""
