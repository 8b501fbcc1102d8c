"""The fixes of a run: found, made if that is asked for, and put in the words and shapes of its reports."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import cast

from pytest_applier.fixes.edits import Draft, Edit
from pytest_applier.fixes.files import NotSaved, save
from pytest_applier.fixes.search import Candidate, FixSearch, RefusedFix, Wanted
from pytest_applier.fixes.trials import FindingKey, Place, TrialState
from pytest_applier.report.content import EditedFile, Replacement, Report, Suggestion, Target
from pytest_applier.run.job import Job
from pytest_applier.values.findings import Location
from pytest_applier.values.plain import counted

_MOST_LISTED = 10
_CONTEXT_LINES = 3


class Mending:
    def __init__(self, jobs: Sequence[Job], root: str, is_wanted: Wanted = lambda job, check: True) -> None:
        search = FixSearch(jobs, is_wanted)
        self._files = search.trials.files
        self._result = search.run()
        self._drafts = dict(sorted(self._result.end.drafts.items()))
        self._root = root
        self.failure = ""
        self.is_saved = False

    @property
    def has_edits(self) -> bool:
        return bool(self._drafts)

    def save(self) -> None:
        try:
            save(self._drafts)
        except NotSaved as failure:
            changed = f"only {', '.join(map(self._shown, failure.replaced))}" if failure.replaced else "no file"
            self.failure = f"cannot write {self._shown(failure.path)}: {failure.cause}; {changed} is changed"
        else:
            self.is_saved = True

    def add_to(self, report: Report, verbose: bool = False) -> Report:
        """Once the edits are made, the report is of the mended files, and none of its findings has a fix."""
        report = report._replace(
            edited_files=[self._edited_file(path, draft) for path, draft in self._drafts.items()],
            suggestions={} if self.is_saved else dict(self._suggestions()),
        )
        refusals = dict.fromkeys(map(self._refusal, self._result.refused))
        remarks = [*self._made(verbose), *(["not fixed:", *_listed(refusals, verbose)] if refusals else ())]
        return report.with_remarks(remarks).with_failures(filter(None, [self.failure]))

    def _made(self, verbose: bool) -> Iterator[str]:
        applied = self._result.applied
        findings = counted(len({(key.code, key.place) for one in applied for key in one.findings}), "finding")
        where = f"{findings} in {counted(len(self._drafts), 'file')}"
        if not self.is_saved:
            yield from [f"`--applier-fix` would mend {where}"] if applied and not self.failure else ()
        elif applied:
            yield f"fixed {where}:"
            lines = (f"{self._at(one.findings[0].place)}: {one.fix.title}" for one in sorted(applied, key=_position))
            yield from _listed(dict.fromkeys(lines), verbose)
        else:
            yield "`--applier-fix` changed no file"

    def _refusal(self, refusal: RefusedFix) -> str:
        candidate, objection = refusal.candidate, refusal.objections[0]
        other = objection.finding
        detail = f"`{other.code}` at {self._at(other.place)}" if other else self._at(objection.test.place)
        harm = objection.harm.value + ("" if other in candidate.findings else f": {detail}")
        return f"{self._at(candidate.findings[0].place)}: {candidate.fix.title}? That {harm}"

    def _at(self, place: Place) -> str:
        path, offset = place
        text = self._files.text(path)
        return self._shown(path) + (f":{text.line_and_column(offset)[0]}" if text else "")

    def _shown(self, path: str) -> str:
        return os.path.relpath(path, os.path.realpath(self._root)) if os.path.isabs(path) else "a URL or an option"

    def _edited_file(self, path: str, draft: Draft) -> EditedFile:
        edits = [(edit.start, edit.end, edit.text) for edit in draft.edits]
        near = {
            line + distance
            for edit in draft.edits
            for text, start in ((draft.original, edit.start), (draft.text, draft.offset_of(edit)))
            for line in [text.line_and_column(start)[0]]
            for distance in range(-_CONTEXT_LINES, _CONTEXT_LINES + 2 + text.content.count("\n", start, edit.end))
            if line + distance > 0
        }
        states = (self._result.start, self._result.end)
        secret = frozenset(line for state in states for line in self._masked_lines(state, path, near))
        return EditedFile(path, draft.original.content, draft.text.content, edits, secret)

    def _masked_lines(self, state: TrialState, path: str, numbers: set[int]) -> Iterator[str]:
        for job, execution in (pair for run in state.runs if path in run.files_read for pair in run.executions):
            for name in [name for name in job.project.texts if self._files.real_path(name) == path]:
                lines = job.project.texts[name].split("\n")
                masked = (number for number in numbers if execution.publisher.masks_line(name, number))
                yield from (lines[number - 1].strip().strip("\ufeff") for number in masked)

    def _suggestions(self) -> Iterator[tuple[Target, Suggestion]]:
        replacements: dict[FindingKey, list[Replacement]] = {}
        for path, draft in self._drafts.items():
            for edit in draft.edits:
                for owner in edit.owners:
                    replacement = _replacement(self._shown(path), draft, edit)
                    replacements.setdefault(cast(FindingKey, owner), []).append(replacement)
        titles = {key: one.fix.title for one in reversed(self._result.applied) for key in one.owners}
        for _, test in self._result.start.tests():
            for key, finding in test.findings:
                if key in replacements and (place := finding.location):
                    target = finding.code, test.job.project.show(place.file), place.line, place.column
                    yield target, Suggestion(titles[key], replacements[key])


def _replacement(file: str, draft: Draft, edit: Edit) -> Replacement:
    start, end = (draft.original.line_and_column(offset) for offset in (edit.start, edit.end))
    return Replacement(Location(file, *start, *end), edit.text)


def _position(candidate: Candidate) -> Place:
    return candidate.findings[0].place


def _listed(lines: Iterable[str], verbose: bool) -> list[str]:
    listed = [f"  {line}" for line in lines]
    if verbose or len(listed) <= _MOST_LISTED + 1:
        return listed
    return [*listed[:_MOST_LISTED], f"  and {len(listed) - _MOST_LISTED} more, which `-v` or a `.patch` report shows"]
