"""Writes and loads inventories, for the tests of `pytest_applier.inventory`."""

import textwrap
from typing import NamedTuple

from pytest_applier.applier_role.schedule import load_inventory
from pytest_applier.inventory.extra_vars import parse_extra_vars
from pytest_applier.playbook.targets import Request
from pytest_applier.project import Project
from pytest_applier.registry import Registry
from pytest_applier.run.job import Invoker, bare_job
from pytest_applier.run.plan import make_plan
from pytest_applier.run.uses import uses_of_role
from pytest_applier.settings import Settings
from pytest_applier.toolchain import parse_toolchain

from support import corpus
from support.files import write_files
from support.oracles import shared


def write(root, files):
    """Text is dedented; bytes are written as they are."""
    write_files(root, {name: one if isinstance(one, bytes) else textwrap.dedent(one) for name, one in files.items()})


def load(root, path="inventory", *, playbook=None, hosts=None, extra=(), project=None):
    project = project or Project([str(root)], str(root))
    request = Request(project, parse_extra_vars(extra, project, str(root)), hosts=hosts)
    return load_inventory(request, str(root / path), playbook and str(root / playbook))


class Use(NamedTuple):
    host: str
    scope: object

    @property
    def variables(self):
        return self.scope.evaluator.variables


def job_of(target):
    project = target.site.project
    job = bare_job(project, Settings(), Invoker(project.base, project.base, Registry()), parse_toolchain(""))
    return job._replace(target=target, faults=tuple(target.findings))


def uses(target):
    return [Use(*use) for use in uses_of_role(job_of(target))]


def findings(target):
    """Of its files, as a run meets them."""
    return [one for check in make_plan(job_of(target)).checks if "::inventory" in check.id for one in check.findings]


def targets(root, *arguments, **options):
    return uses(load(root, *arguments, **options))


def load_corpus_entry(entry, scratch):
    root = shared("corpus")
    project = Project([str(root)], str(root))
    extra = corpus.variable_arguments(entry, scratch)
    return project, load(root, entry.path, hosts=",".join(entry.hosts), extra=extra, project=project)


def evaluator_for(project, use):
    return use.scope.evaluator
