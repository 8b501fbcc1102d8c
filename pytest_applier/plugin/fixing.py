"""`--applier-fix`, and the reports that carry fixes."""

from __future__ import annotations

from collections.abc import Sequence

from pytest_applier.checks.ledger import Check
from pytest_applier.fixes.mending import Mending
from pytest_applier.plugin.selection import PastedId
from pytest_applier.run.job import Job


def find_fixes(jobs: Sequence[Job], root: str, pasted: Sequence[PastedId]) -> Mending:
    """Where ids are given for a target, only their findings are mended."""

    def is_wanted(job: Job, check: Check) -> bool:
        ids = [f"{job.name}::{one.rest}" for one in pasted if one.directory == job.directory]
        own = (check.id, check.id.removesuffix(job.id_suffix()))
        return not ids or any(id in own or check.id.startswith(id.removesuffix("::") + "::") for id in ids)

    return Mending(jobs, root, is_wanted)
