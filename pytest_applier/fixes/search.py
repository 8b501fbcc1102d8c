"""Finds the fixes that hold. They are tried all at once, and a batch that does harm is split."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from pytest_applier.checks.ledger import Check
from pytest_applier.fixes.edits import Draft, Edit, smallest_edits
from pytest_applier.fixes.fix import Fix
from pytest_applier.fixes.judging import (
    Harm,
    Objection,
    findings_of,
    moved_faults,
    object_objections,
    upgraded_jobs,
    was_hidden,
)
from pytest_applier.fixes.proposals import is_ignored, proposals
from pytest_applier.fixes.trials import FindingKey, Place, TestKey, Trials, TrialState
from pytest_applier.run.job import Job

# How often one fix may uncover a finding that needs the next.
_LONGEST_CHAIN = 100

Wanted = Callable[[Job, Check], bool]
Signature = tuple[str, tuple[tuple[int, str], ...]]


class Candidate(NamedTuple):
    fix: Fix
    findings: list[FindingKey]
    # Those that the user sees now, and that it is made for. A follow-up's own findings are hidden until then.
    owners: frozenset[FindingKey]
    signature: Signature  # the same when other edits have moved it

    @property
    def tests(self) -> set[TestKey]:
        return {key.test for key in self.findings}


class RefusedFix(NamedTuple):
    candidate: Candidate
    objections: Sequence[Objection]


class Attempt(NamedTuple):
    state: TrialState
    applied: Sequence[Candidate]
    objections: Sequence[Objection] = ()


class SearchResult(NamedTuple):
    start: TrialState
    end: TrialState
    applied: Sequence[Candidate]
    refused: Sequence[RefusedFix]  # of findings that remain


class FixSearch:
    def __init__(self, jobs: Sequence[Job], is_wanted: Wanted) -> None:
        self.trials = Trials(jobs)
        self._is_wanted = is_wanted
        self._refused: dict[Signature, RefusedFix] = {}
        self._done: set[Signature] = set()

    def run(self) -> SearchResult:
        start = state = self.trials.start()
        applied: list[Candidate] = []
        while batch := self._candidates(state):
            witnessed = self._with_witnesses(state, (one for one in batch if one.fix.may_change_meaning))
            if witnessed is state and (attempt := self._attempt(state, batch)).objections:
                # What a fix uncovers is not new, if the files had it on the release before the error.
                witnessed = self._with_witnesses(state, (one for one in batch if one.fix.last_accepted_by))
            if witnessed is not state:
                state = witnessed
                continue
            held = self._those_that_hold(state, Attempt(state, []), [], batch, attempt)[0]
            state = held.state
            applied += held.applied
            self._done.update(candidate.signature for candidate in held.applied)
        left = findings_of(state)
        refused = [one for one in self._refused.values() if any(key in left for key in one.candidate.findings)]
        return SearchResult(start, state, applied, refused)

    def _with_witnesses(self, state: TrialState, candidates: Iterable[Candidate]) -> TrialState:
        needed = {(test.subject, one.fix.last_accepted_by) for one in candidates for test in one.tests}
        for subject, release in sorted(needed):
            state = self.trials.with_witness(state, subject, release)
        return state

    def _those_that_hold(
        self, base: TrialState, held: Attempt, accepted: list[Candidate], batch: list[Candidate], attempt: Attempt
    ) -> tuple[Attempt, list[Candidate]]:
        """Adds to `accepted`, whose result is `held`, as much of `batch` as does no harm. `attempt` has tried both."""
        if not attempt.objections:
            self._reconsider(batch)
            return attempt, [*accepted, *batch]
        if len(batch) == 1:
            self._refused[batch[0].signature] = RefusedFix(batch[0], attempt.objections)
            return held, accepted
        harmed = {objection.test for objection in attempt.objections}
        suspects = [one for one in batch if one.tests & harmed]
        others = [one for one in batch if not one.tests & harmed]
        for part in (others, suspects) if others and suspects else (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
            tried = self._attempt(base, [*accepted, *part])
            held, accepted = self._those_that_hold(base, held, accepted, part, tried)
        return held, accepted

    def _reconsider(self, accepted: Iterable[Candidate]) -> None:
        """What stood in a fix's way may be mended now. Otherwise a second `--applier-fix` would change more."""
        changed = {test for candidate in accepted for test in candidate.tests}
        for signature, (candidate, objections) in list(self._refused.items()):
            if changed & candidate.tests or any(objection.test in changed for objection in objections):
                del self._refused[signature]

    def _attempt(self, base: TrialState, batch: list[Candidate]) -> Attempt:
        """A finding that an error had hidden is no objection, if another toolchain shows it, or its own fix holds."""
        known = findings_of(base)
        known_anywhere = {(key.code, key.place) for key in known}
        known_anywhere -= {(key.code, key.place) for candidate in batch for key in candidate.findings}
        upgraded = upgraded_jobs({key: candidate.fix for candidate in batch for key in candidate.findings})
        earlier_releases = {candidate.fix.last_accepted_by for candidate in batch} - {""}

        def is_old(key: FindingKey) -> bool:
            return (key.code, key.place) in known_anywhere and (key.test[:2] in upgraded or was_hidden(key, base))

        def lies_further_on(key: FindingKey) -> bool:
            """The release that took the old text shows that the fix is right, whatever the newer one meets next."""
            is_witnessed = earlier_releases <= self.trials.releases_run(base, key.test.subject)
            return is_witnessed and key.test[:2] in upgraded and was_hidden(key, base)

        state, applied = base, list(batch)
        for _ in range(_LONGEST_CHAIN):
            earlier, state = state, self.trials.rerun(state, self._drafts(state, batch))
            found = findings_of(state)
            intents = {key: candidate.fix for candidate in batch for key in candidate.findings}
            objections = [Objection(Harm.STAYS, key.test, key) for key in intents if key in found]
            new = [key for key in found - known if not is_old(key)]
            uncovered = [Objection(Harm.NEW_FINDING, key.test, key) for key in new]
            objections += [one for one in uncovered if one.finding and not was_hidden(one.finding, base)]
            objections += moved_faults(state, intents, set(new))
            objections += object_objections(earlier, state, intents)
            batch = [] if objections or not new else self._follow_ups(state, set(new), applied)
            if not batch:
                left = [one for one in uncovered if not (one.finding and lies_further_on(one.finding))]
                return Attempt(state, applied, objections or left)
            applied += batch
        return Attempt(state, applied, uncovered)

    def _follow_ups(
        self, state: TrialState, uncovered: set[FindingKey], applied: Sequence[Candidate]
    ) -> list[Candidate]:
        # One at the place of an earlier fix would undo it.
        mended: set[Place] = {key.place for candidate in applied for key in candidate.findings}
        follow_ups = []
        for candidate in self._candidates(state, {key for key in uncovered if key.place not in mended}):
            related = (one for one in applied if one.tests & candidate.tests or one.fix.file == candidate.fix.file)
            follow_ups.append(candidate._replace(owners=next(related, applied[0]).owners))
        return follow_ups

    def _candidates(self, state: TrialState, only: set[FindingKey] | None = None) -> list[Candidate]:
        """For each finding its best fix that is not refused yet. Of those that overlap, the others have to wait."""
        read = partial(self.trials.text, drafts=state.drafts)
        found: dict[Signature, Candidate] = {}
        for _, test in state.tests():
            if only is None and not self._is_wanted(test.job, test.check):
                continue
            for key, finding in test.findings:
                if (only is not None and key not in only) or is_ignored(finding, test.check, test.job.settings):
                    continue
                for proposed in proposals(finding, read):
                    fix = proposed._replace(file=self.trials.files.real_path(proposed.file))
                    signature = _signature(fix, state)
                    is_open = signature not in self._refused and signature not in self._done
                    if is_open and (signature in found or not test.is_witness):
                        found.setdefault(signature, Candidate(fix, [], frozenset(), signature)).findings.append(key)
                        break
        return [one._replace(owners=frozenset(one.findings)) for one in _apart(found.values())]

    def _drafts(self, state: TrialState, batch: Iterable[Candidate]) -> dict[str, Draft]:
        edits: dict[str, list[Edit]] = {}
        drafts = dict(state.drafts)
        for fix, _, owners, _ in batch:
            text = self.trials.text(fix.file, state.drafts)
            assert text
            drafts.setdefault(fix.file, Draft(text))
            smallest = (small for edit in fix.edits for small in smallest_edits(text.content, edit))
            edits.setdefault(fix.file, []).extend(edit._replace(owners=owners) for edit in smallest)
        return drafts | {path: drafts[path].with_edits(own) for path, own in edits.items()}


def _signature(fix: Fix, state: TrialState) -> Signature:
    draft = state.drafts.get(fix.file)
    return fix.file, tuple(
        (draft.original_offset(edit.start) if draft else edit.start, edit.text) for edit in fix.edits
    )


def _apart(candidates: Iterable[Candidate]) -> Iterator[Candidate]:
    taken: dict[str, set[int]] = {}
    for candidate in candidates:
        offsets = {offset for edit in candidate.fix.edits for offset in range(edit.start, edit.end + 1)}
        if taken.setdefault(candidate.fix.file, set()).isdisjoint(offsets):
            taken[candidate.fix.file] |= offsets
            yield candidate
