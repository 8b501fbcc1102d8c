"""What a job's target holds, against what a run of it reached."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress

from pytest_applier.checks.coverage import Coverage
from pytest_applier.checks.ledger import Ledger
from pytest_applier.playbook.survey import Survey
from pytest_applier.playbook.template_survey import TemplateSurvey
from pytest_applier.templating.branches import Branch, possible_branches
from pytest_applier.values.findings import ApplierError, Finding, Location


class Extent:
    """All that a target can reach. The jobs and runs of one target share it."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.templates = TemplateSurvey(survey)
        self._writing = [found.task.location for found in survey.tasks if found.writes]

    def coverage(self, reached: Collection[Location], taken: Collection[Branch]) -> Coverage:
        by_file, project = dict(self.templates.branches), self.survey.library.project
        for file in sorted({branch.location.file for branch in taken} - by_file.keys()):
            with suppress(ApplierError):
                by_file[file] = possible_branches(project.texts.get(file, ""), file)
        return Coverage(
            {place: place in reached for place in (*self._writing, *sorted(reached))},
            {branch: branch in taken for branches in by_file.values() for branch in branches},
        )

    def unreadable_files(self, ledger: Ledger) -> Iterator[Finding]:
        """Those that the run has not reported, since it did not get there."""
        malformed = {found.task.problem for found in self.survey.tasks if not found.task.module}
        of_tasks = [one for one in self.survey.problems if one.is_unreadable_file or one in malformed]
        reported = {one.location for check in ledger.checks for one in check.findings if one.severity == "error"}
        for finding in dict.fromkeys((*of_tasks, *self.templates.problems)):
            if finding.location not in reported:
                yield finding._replace(notes=(*finding.notes, "this run does not get here, but other inputs may"))
