"""Writes and loads inventories, for the tests of `pytest_applier.inventory`."""

import textwrap

from pytest_applier.inventory.extra_vars import parse_extra_vars
from pytest_applier.inventory.loader import load_inventory
from pytest_applier.project import Project
from pytest_applier.toolchain import parse_toolchain

from support import corpus
from support.oracles import shared


def write(root, files):
    """Text is dedented; bytes are written as they are."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())


def load(root, path="inventory", *, playbook=None, hosts=None, extra=(), project=None):
    project = project or Project([str(root)], str(root))
    extra_vars = parse_extra_vars(extra, project, str(root))
    playbook = playbook and str(root / playbook)
    return load_inventory(project, str(root / path), playbook=playbook, hosts=hosts, extra_vars=extra_vars)


def targets(root, *arguments, **options):
    return load(root, *arguments, **options).targets(parse_toolchain(""))


def load_corpus_entry(entry, scratch):
    root = shared("corpus")
    project = Project([str(root)], str(root))
    extra = corpus.variable_arguments(entry, scratch)
    return project, load(root, entry.path, hosts=",".join(entry.hosts), extra=extra, project=project)


def evaluator_for(project, target):
    from pytest_applier.templating.evaluator import Evaluator, Surroundings

    return Evaluator(parse_toolchain(""), target.variables, Surroundings(project, (target.playbook_dir,)))
