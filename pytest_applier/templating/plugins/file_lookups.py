"""The lookups that find and read files."""

from __future__ import annotations

import fnmatch
import os
import re
from typing import TYPE_CHECKING

from pytest_applier.templating import files
from pytest_applier.templating.origins import as_typed_in
from pytest_applier.templating.plugins.registry import Lookups, Options, Plugins, Terms, taken
from pytest_applier.templating.provenance import depending
from pytest_applier.templating.values import NotModelled, scalars
from pytest_applier.values.findings import ApplierError, unverified
from pytest_applier.values.traced import Traced

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations

FILTERS = Plugins()
LOOKUPS = Lookups()


def read_file(run: Operations, name: str, lookup: str) -> tuple[str, str]:
    """The path of the file that a lookup finds, and its text."""
    paths = files.candidates(run, name, "templates" if lookup == "template" else "files")
    path = files.find(run, paths)
    if path is None:
        raise ApplierError(files.not_found(run, f"the lookup `{lookup}`", paths))
    project = run.scope.surroundings.project
    if lookup == "file":
        text = project.read_bytes(path, run.place).decode(errors="surrogateescape")
    else:
        text = project.read_text(path, run.place)
    if text.startswith("$ANSIBLE_VAULT;"):
        help = "give the variable that reads it a value with `--applier-var`"
        raise ApplierError(unverified(f"`{project.show(path)}` is encrypted with Ansible Vault", run.place, help))
    return path, text


@LOOKUPS.add("file", needs="terms")
def _file(run: Operations, terms: Terms, options: Options) -> Terms:
    left, right = taken(options, "lstrip", False), taken(options, "rstrip", True)
    found = []
    for term in terms:
        path, text = read_file(run, term.value, "file")
        text = text.lstrip() if left else text
        history = run.scope.surroundings.project.history(path)
        read = run.made(text.rstrip() if right else text, [*history, term], f"read from {os.path.basename(path)}", None)
        found.append(read if left or history else as_typed_in(read, path))
    return found


@LOOKUPS.add("fileglob", needs="terms")
def _fileglob(run: Operations, terms: Terms, options: Options) -> Terms:
    project = run.scope.surroundings.project
    found = []
    for term in terms:
        folder, pattern = os.path.split(term.value)
        folders = files.candidates(run, folder, "files")
        if folder:
            folders = [first] if (first := files.find(run, folders)) else []
        for place in filter(project.contains, folders):
            if writer := project.files.possible_writer(place):
                raise ApplierError(project.unknown_file(place, writer, run.place))
            names = fnmatch.filter(project.files.names_in(place), pattern) if project.files.is_folder(place) else []
            paths = [os.path.join(place, name) for name in names if pattern.startswith(".") or not name.startswith(".")]
            if matches := [term.becomes(path, "fileglob") for path in paths if project.files.is_file(path)]:
                found += matches
                break
    return found


@FILTERS.add("fileglob", sight="traced")
def _fileglob_filter(run: Operations, pattern: Traced) -> Traced:
    run.require_defined(pattern)
    if run.has_unknown(pattern):
        return run.unknown_from(pattern)
    folder = os.path.dirname(pattern.value)
    if not os.path.isabs(folder) or re.search(r"[*?[]", folder):
        raise NotModelled("`fileglob` in the real run's working directory, or in several folders")
    return depending(Traced.sequence(_fileglob(run, [pattern], {}), run.place), pattern)


@LOOKUPS.add("first_found", needs="terms")
def _first_found(run: Operations, terms: Terms, options: Options) -> Terms:
    settings = {key: option.value for key, option in options.items()}
    names: list[str] = []

    def listed(value: object, separators: str) -> list[str]:
        return [part for text in scalars(value or []) for part in re.split(f"[{separators}]", text)]

    for term in [term.value for term in terms] or [{}]:
        for choice in term if isinstance(term, list) else [term]:
            if isinstance(choice, dict):
                settings.update(choice)
            wanted = listed(settings.get("files") if isinstance(choice, dict) else choice, ",;")
            names += [
                os.path.join(path, name) for path in listed(settings.get("paths"), ",:;") or [""] for name in wanted
            ]
    for name in names:
        # Ansible takes one of these folders, by the name of the task's module.
        paths = [path for folder in ("files", "vars", "templates") for path in files.candidates(run, name, folder)]
        if path := files.find(run, paths):
            return [Traced(path, run.place, sources=tuple(terms), note="first_found")]
    if settings.get("skip"):
        return []
    raise ApplierError(files.not_found(run, "the lookup `first_found`", []))
