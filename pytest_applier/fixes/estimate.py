"""How many findings of an ordinary run look fixable. Nothing runs again, so a fix may still be refused."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pytest_applier.fixes.files import OwnFiles
from pytest_applier.fixes.proposals import is_ignored, proposals
from pytest_applier.run.job import Job
from pytest_applier.run.publishing import Execution
from pytest_applier.values.plain import counted


def fixable_remarks(runs: Sequence[tuple[Job, Execution]]) -> Iterator[str]:
    files = OwnFiles([job for job, _ in runs])
    findings = {
        (finding.code, finding.location, finding.reason): finding
        for job, execution in runs
        for check in execution.checks
        for finding in check.findings
        if not is_ignored(finding, check, job.settings) and not finding.inputs
    }
    if count := len({key[:2] for key, finding in findings.items() if next(proposals(finding, files.text), None)}):
        verb = "looks" if count == 1 else "look"
        yield f"{counted(count, 'finding')} {verb} fixable: `--applier-fix` makes the edits that a rerun confirms"
