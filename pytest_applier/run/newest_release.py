"""One more run on the newest Ansible, for a role or playbook that names no release."""

from __future__ import annotations

from collections.abc import Iterator

from pytest_applier.checks.ledger import Check
from pytest_applier.checks.secrets import Secrets
from pytest_applier.run.job import Job, prepare_jobs
from pytest_applier.run.plan import private_venue
from pytest_applier.run.stage import Stage
from pytest_applier.toolchain import NEWEST_ANSIBLE
from pytest_applier.values.findings import Finding, Reason


def upgrade_warnings(job: Job) -> Iterator[tuple[Check, Secrets, Finding]]:
    """The conditions that it refuses, whatever the inputs are. An operator brings its release with it."""
    if job.kind == "operator" or any(job.settings.toolchain):
        return
    settings = job.settings._replace(toolchain=(NEWEST_ANSIBLE,), offline=True, explore=0)
    for newer in prepare_jobs(job.directory, settings, job.invoker, job.profile, job.kind):
        with private_venue(newer, seeded=True) as venue:
            performance = Stage(newer, venue).perform()
        for check in performance.ledger.tests():
            for finding in check.findings:
                if finding.reason is Reason.BROKEN_CONDITION and finding.severity == "error":
                    message = f"{finding.message}; `--applier-toolchain={NEWEST_ANSIBLE}` repeats this"
                    yield check, performance.secrets, finding._replace(severity="warning", message=message)
