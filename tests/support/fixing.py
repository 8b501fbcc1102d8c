"""The `fix` fixture: `--applier-fix` on files in a project of their own, without a pytest run round it."""

from typing import NamedTuple

import pytest

from pytest_applier.fixes.mending import Mending
from pytest_applier.registry import Registry
from pytest_applier.report.content import Report
from pytest_applier.run.job import Invoker, prepare_jobs, request_for
from pytest_applier.run.search import find_targets
from pytest_applier.settings import Settings

from support.files import write_files


class Fixed(NamedTuple):
    files: dict  # as they are afterwards
    report: Report

    @property
    def summary(self):
        return "\n".join([*self.report.remarks, *self.report.failures])


def mending_of(folder, **options):
    invoker = Invoker(str(folder), str(folder), Registry())
    settings = Settings(offline=True).updated(options, str(folder))
    targets = [
        found
        for path in settings.check or [str(folder)]
        for found in find_targets(request_for(path, settings, invoker), path)
    ]
    assert targets
    return Mending(
        [job for kind, path in targets for job in prepare_jobs(path, settings, invoker, kind=kind)], str(folder)
    )


def fixed_in(folder, files, saves=True, **options):
    write_files(folder, {**files, ".git/HEAD": ""})
    mending = mending_of(folder, **options)
    if saves:
        mending.save()
    after = {name: (folder / name).read_bytes() for name in files}
    after = {name: data if isinstance(files[name], bytes) else data.decode() for name, data in after.items()}
    return Fixed(after, mending.add_to(Report([], str(folder))))


@pytest.fixture
def fix(tmp_path):
    return lambda files, **options: fixed_in(tmp_path, files, **options)


def play(*tasks, variables=""):
    """Each task is the text of one member of a list."""
    defined = "".join(f"    {line}\n" for line in variables.splitlines())
    listed = "".join("  - " + task.rstrip("\n").replace("\n", "\n    ") + "\n" for task in tasks)
    return (
        "- hosts: localhost\n  gather_facts: false\n"
        + (f"  vars:\n{defined}" if defined else "")
        + f"  tasks:\n{listed}"
    )


def k8s(manifest, more=""):
    return (
        f"k8s:\n  namespace: demo\n  definition:\n{''.join(f'    {line}' for line in manifest.splitlines(True))}{more}"
    )
