"""Calls lookups, and has those that read variables, files and the environment."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from pytest_applier.templating import cache, files, output, rendered
from pytest_applier.templating.cache import Entry
from pytest_applier.templating.diagnostics import is_undefined, not_modelled
from pytest_applier.templating.members import solid
from pytest_applier.templating.plugins.dispatch import short_name
from pytest_applier.templating.plugins.loop_lookups import LOOP_LOOKUPS
from pytest_applier.templating.plugins.patterns import compiled
from pytest_applier.templating.provenance import KeptText, UnsetEnvironment, View, depending
from pytest_applier.templating.values import TEMPLATE, Misuse, Undefined, fresh_copy, scalars
from pytest_applier.values.findings import ApplierError, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown, unknown
from pytest_applier.values.variables import Level

if TYPE_CHECKING:
    from pytest_applier.templating.expressions import Expressions
    from pytest_applier.templating.statements import Renderer

Terms = list[Traced]
Options = dict[str, Traced]


def call_lookup(run: Expressions, arguments: Terms, options: Options, as_list: bool) -> Traced:
    """`lookup(...)` or `query(...)` in a template."""
    if not arguments or not isinstance(arguments[0].value, str):
        raise run.failure("`lookup` needs the name of a lookup")
    name, terms, options = run.decided(arguments[0]).value, arguments[1:], dict(options)
    as_list = bool(_flag(options, "wantlist", False)) or as_list
    errors, trusted = _flag(options, "errors", "strict"), _flag(options, "allow_unsafe", False)
    for term in (*terms, *options.values()):
        if isinstance(term.value, Undefined):
            return term if run.ansible.data_tagging else term.value.fail()
    try:
        found = _run(run, name, [_evaluated_again(run, solid(term)) for term in terms], options)
    except ApplierError as failure:
        if failure.finding.severity != "error":
            return unknown(failure.finding, *terms)
        if is_undefined(failure.finding) and run.ansible.data_tagging:
            return Traced(Undefined(run, lambda finding=failure.finding: finding), run.place)  # type: ignore[misc]
        if errors not in ("ignore", "warn") or is_undefined(failure.finding):
            raise
        return Traced([] if as_list else None, run.place, sources=tuple(terms))
    if found.value and not trusted:
        run.unsafe = True
    return run.private(found if as_list or is_unknown(found.value) else _as_one_value(run, found))


def loop_items(run: Expressions, name: str, terms: Traced) -> Traced:
    """The items of a `with_<name>` loop."""
    if is_unknown(terms.value):
        return terms
    found = _run(run, name, terms.members() if isinstance(terms.value, list) else [terms], {})
    run.unsafe = True
    return found


def _flag(options: Options, name: str, default: object) -> object:
    return options.pop(name).value if name in options else default


def _evaluated_again(run: Expressions, term: Traced) -> Traced:
    """Ansible evaluates a lookup's terms once more, which is why `'{{ folder }}/x'` works among them."""
    if not run.survey(term.value).holds & TEMPLATE:
        return term
    entry = run.scope.evaluated(term)
    if entry.failure:
        raise ApplierError(entry.failure)
    return entry.traced


def _as_one_value(run: Expressions, found: Traced) -> Traced:
    members = found.members()
    if len(members) == 1:
        return members[0]
    if members and all(isinstance(member.value, str) for member in members):
        return run.made(",".join(found.value), members, "joined as text")
    return found


def _run(run: Expressions, name: str, terms: Terms, options: Options) -> Traced:
    scope, what, inputs = run.scope, f"the lookup `{name}`", [*terms, *options.values()]
    scope.watch(cache.SURROUNDINGS)
    short = short_name(run, name)
    own = scope.surroundings.lookups.get(name)
    ours = scope.surroundings.traced_lookups.get(name) or scope.surroundings.traced_lookups.get(short)
    builtin = None if own else _LOOKUPS.get(short) or LOOP_LOOKUPS.get(short)
    if not (own or ours or builtin):
        return unknown(not_modelled(what, run.place, f'add_lookup("{name}", function)'), *inputs)
    seen = inputs if builtin is None else [] if short in LOOP_LOOKUPS else terms
    if any(map(run.has_unknown, seen)):
        return run.unknown_from(*seen)
    if builtin:
        members = run.guarded(what, inputs, lambda: builtin(run, terms, options))
        reasons = () if members else inputs
        return depending(Traced.sequence(members, run.place), *reasons)
    scope.watch(cache.OUTSIDE)
    values, keywords = (
        [fresh_copy(term.value) for term in terms],
        {key: fresh_copy(options[key].value) for key in options},
    )
    if own:
        value = run.guarded(what, inputs, lambda: own(*values, **keywords))
        members = [run.made(member, inputs, what) for member in (value if isinstance(value, list) else [value])]
        return Traced.sequence(members, run.place)
    assert ours is not None
    return depending(ours(values, keywords, run.place), *inputs)


def _env(run: Expressions, terms: Terms, options: Options) -> Terms:
    run.scope.watch(cache.OUTSIDE)
    found = []
    for term in terms:
        name = term.value.split()[0]
        if name in os.environ:
            found.append(Traced(os.environ[name], run.place, sources=(term,), note=f"environment variable {name}"))
        elif "default" in options and run.ansible.core_plugins:
            found.append(depending(options["default"], term))
        else:
            # The real run's environment may well have it, so neither its value nor its absence can be assumed.
            help = "set it for this run, or give a fallback with `| default('...', true)`"
            reason = unverified(f"the environment variable `{name}` is not set here", run.place, help)
            found.append(
                UnsetEnvironment(unknown(reason).value, run.place, finding=reason, sources=(term,), unsafe=True)
            )
    return found


def _vars(run: Expressions, terms: Terms, options: Options) -> Terms:
    found = []
    for term in terms:
        if not isinstance(term.value, str):
            raise Misuse("needs the name of a variable")
        raw = run.scope.definition(term.value)
        try:
            value = run.read(run.scope, term.value, raw, []) if raw else run.missing(run.scope, term.value)
            run.require_defined(value)
        except ApplierError as failure:
            if "default" not in options or not is_undefined(failure.finding) or (raw and run.ansible.data_tagging):
                raise
            value = depending(options["default"], Traced(None, run.place, variable=term.value))
        found.append(depending(value, term))
    return found


def _varnames(run: Expressions, terms: Terms, options: Options) -> Terms:
    for name in (cache.ANY_VARIABLE, cache.BLIND_SPOT):
        run.scope.watch(name)
    if blind_spot := run.scope.variables.state.blind_spot:
        raise ApplierError(blind_spot)
    names = list(run.scope.variables)
    with run.budget.interrupting():
        return [term.becomes(name) for term in terms for name in filter(compiled(term.value).search, names)]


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


def _file(run: Expressions, terms: Terms, options: Options) -> Terms:
    left, right = _flag(options, "lstrip", False), _flag(options, "rstrip", True)
    found = []
    for term in terms:
        path, text = _read(run, term, "file")
        text = text.lstrip() if left else text
        inputs = [*run.scope.surroundings.project.history(path), term]
        found.append(run.made(text.rstrip() if right else text, inputs, f"read from {os.path.basename(path)}"))
    return found


def _template(run: Expressions, terms: Terms, options: Options) -> Terms:
    converts = _flag(options, "convert_data", True) or run.ansible.data_tagging
    native = run.scope.native and bool(_flag(options, "jinja2_native", not run.ansible.marks_text))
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
        source = files.file_source(header + text, path)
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


_LOOKUPS: dict[str, Callable[[Expressions, Terms, Options], Terms]] = {
    "env": _env,
    "vars": _vars,
    "varnames": _varnames,
    "file": _file,
    "template": _template,
    "fileglob": _fileglob,
    "first_found": _first_found,
}
