"""The lookups that find and read files."""

from __future__ import annotations

import fnmatch
import os
import re
from typing import TYPE_CHECKING

from pytest_applier.templating import files, output, rendered
from pytest_applier.templating.cache import Entry
from pytest_applier.templating.diagnostics import file_source
from pytest_applier.templating.plugins.registry import Lookups, Options, Terms, taken
from pytest_applier.templating.provenance import KeptText, View
from pytest_applier.templating.values import scalars
from pytest_applier.values.findings import ApplierError, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.variables import Level

if TYPE_CHECKING:
    from pytest_applier.templating.expressions import Expressions
    from pytest_applier.templating.statements import Renderer

LOOKUPS = Lookups()


def _read(run: Expressions, term: Traced, lookup: str) -> tuple[str, str]:
    paths = files.candidates(run, term.value, f"{lookup}s")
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
def _file(run: Expressions, terms: Terms, options: Options) -> Terms:
    left, right = taken(options, "lstrip", False), taken(options, "rstrip", True)
    found = []
    for term in terms:
        path, text = _read(run, term, "file")
        text = text.lstrip() if left else text
        inputs = [*run.scope.surroundings.project.history(path), term]
        found.append(run.made(text.rstrip() if right else text, inputs, f"read from {os.path.basename(path)}"))
    return found


@LOOKUPS.add("template", needs="terms")
def _template(run: Expressions, terms: Terms, options: Options) -> Terms:
    converts = taken(options, "convert_data", True) or run.ansible.data_tagging
    native = run.scope.native and bool(taken(options, "jinja2_native", not run.ansible.marks_text))
    more = options.pop("template_vars", None)
    settings = {key: option.value for key, option in options.items() if key.endswith(("_string", "_blocks"))}
    header = "#jinja2:" + ",".join(f"{key}:{setting!r}" for key, setting in settings.items()) + "\n" if settings else ""
    scope = run.scope
    if more or native != scope.native:
        variables = scope.variables.overlaid(Level.MAGIC, dict(run.decided(more).items())) if more else scope.variables
        scope = scope.variant(variables, native)

    def work(inner: Renderer) -> Traced:
        inner.reads_back = bool(converts)
        if not converts and not native:
            return rendered.render(inner).traced
        text = inner.source.text
        files.render(inner)
        return output.combined(inner, text)

    found: Terms = []
    for term in terms:
        path, text = _read(run, term, "template")
        source = file_source(header + text, path)
        entry = Entry(Traced(source.text, source.location))
        if not scope.lone_name(entry):
            scope.attempt(entry, source, work)
        if entry.failure:
            run.reads += entry.traced.sources
            raise ApplierError(entry.failure)
        value = entry.traced
        if run.scope.native and not native:
            value = KeptText(str(value.value), value.location, sources=(value,))
        found.append(View(value, run.place, (term,), unsafe=True))
    return found


@LOOKUPS.add("fileglob", needs="terms")
def _fileglob(run: Expressions, terms: Terms, options: Options) -> Terms:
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


@LOOKUPS.add("first_found", needs="terms")
def _first_found(run: Expressions, terms: Terms, options: Options) -> Terms:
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
        if path := files.find(run, files.candidates(run, name, "files") + files.candidates(run, name, "vars")):
            return [Traced(path, run.place, sources=tuple(terms), note="first_found")]
    if settings.get("skip"):
        return []
    raise ApplierError(files.not_found(run, "the lookup `first_found`", []))
