"""Extra variables, as Ansible's `-e` reads them: `K=V` pairs, JSON or YAML, or `@FILE`."""

from __future__ import annotations

import os
from collections.abc import Sequence

from pytest_applier.inventory.ansible_yaml import load_file, load_text
from pytest_applier.inventory.variable_files import definitions
from pytest_applier.project import Project
from pytest_applier.templating.free_form import LeftOpen, as_pair, split_arguments
from pytest_applier.values.findings import ApplierError, Location, error
from pytest_applier.values.traced import Traced

_FLAG = Location("--applier-var")


def parse_extra_vars(arguments: Sequence[str], project: Project, cwd: str) -> dict[str, Traced]:
    variables: dict[str, Traced] = {}
    for argument in filter(None, arguments):
        if argument[0] == "@":
            variables.update(_from_file(os.path.join(cwd, os.path.expanduser(argument[1:])), project))
        elif argument[0] in "[{":
            variables.update(definitions(load_text(argument, _FLAG.file), "`--applier-var`"))
        elif argument.startswith("playbook_dir=") and os.path.isdir(os.path.join(cwd, argument.partition("=")[2])):
            # Only we read this one, so a space in it need not be quoted.
            variables["playbook_dir"] = Traced(argument.partition("=")[2], _FLAG)
        else:
            variables.update(_pairs(argument))
    if (folder := variables.get("playbook_dir")) and isinstance(folder.value, str):
        variables["playbook_dir"] = Traced(os.path.normpath(os.path.join(cwd, folder.value)), folder.location)
    return variables


def _from_file(path: str, project: Project) -> dict[str, Traced]:
    # The user named this file, so it may lie anywhere.
    reader = Project([path], project.base, overlay=project.overlay)
    reader.texts = project.texts
    return definitions(load_file(reader, path, _FLAG), f"`{project.show(path)}`")


def _pairs(argument: str) -> dict[str, Traced]:
    """Every value is text. Ansible drops a word that has no `=`."""
    variables: dict[str, Traced] = {}
    name = ""
    for word in _words(argument):
        if pair := as_pair(word):
            name, text = pair
            variables[name] = Traced(text, _FLAG)
        elif name:
            message = f"`{name}` is cut at its first space, as Ansible's `-e` cuts it"
            help = f"quote the value inside the argument: `--applier-var=\"{name}='...'\"`"
            variables[name].finding = error("value-changed", message, _FLAG, help)
    if not variables:
        message = "`--applier-var` takes `NAME=VALUE`, a JSON or YAML mapping, or `@FILE`"
        raise ApplierError(error("bad-item", message, _FLAG, "put `@` before the name of a file"))
    return variables


def _words(argument: str) -> list[str]:
    try:
        return [word for _, word in split_arguments(argument) if word]
    except LeftOpen as failure:
        message = f"`--applier-var` lacks a closing `{failure.closer}`"
        raise ApplierError(error("bad-item", message, _FLAG, 'pass the value as JSON: `{"name": "value"}`')) from None
