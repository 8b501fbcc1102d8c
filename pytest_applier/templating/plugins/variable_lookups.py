"""The lookups that read variables and the environment."""

from __future__ import annotations

import os
import re
from functools import reduce
from typing import TYPE_CHECKING

from pytest_applier.templating import cache
from pytest_applier.templating.diagnostics import is_undefined
from pytest_applier.templating.plugins.patterns import compiled
from pytest_applier.templating.plugins.registry import Lookups, Options, Terms, taken
from pytest_applier.templating.provenance import UnsetEnvironment, depending
from pytest_applier.templating.values import Misuse, NotModelled, Undefined
from pytest_applier.values.findings import ApplierError, Reason, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import unknown

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations

LOOKUPS = Lookups()


@LOOKUPS.add("env", needs="terms")
def _env(run: Operations, terms: Terms, options: Options) -> Terms:
    run.scope.watch(cache.OUTSIDE)
    fallback = options.get("default") if run.ansible.core_plugins else None
    return [_environment_variable(run, term, fallback) for term in terms]


def _environment_variable(run: Operations, term: Traced, fallback: Traced | None) -> Traced:
    name = term.value.split()[0]
    note = f"environment variable {name}"
    known = run.scope.surroundings.environment
    if given := run.scope.surroundings.given_environment.get(name) or (known and known.get(name)):
        return Traced(given.value, run.place, sources=(given, term), note=note)
    if known is None and name in os.environ:
        return Traced(os.environ[name], run.place, sources=(term,), note=note)
    # `default=undefined` makes the variable a required one.
    if fallback and (known is not None or not isinstance(fallback.value, Undefined)):
        run.require_defined(fallback)
        return depending(fallback, term)
    if known is not None:
        return Traced("", run.place, sources=(term,), note=f"{note}, which is not set", variable=f"${name}")
    # The real run's environment may well have it, so neither its value nor its absence can be assumed.
    help = "set it for this run, or give a fallback with `| default('...', true)`"
    reason = unverified(f"the environment variable `{name}` is not set here", run.place, help)
    reason = reason._replace(reason=Reason.INPUT, variable=f"${name}")
    return UnsetEnvironment(unknown(reason).value, run.place, finding=reason, sources=(term,), unsafe=True)


@LOOKUPS.add("vars", needs="terms")
def _vars(run: Operations, terms: Terms, options: Options) -> Terms:
    found = []
    for term in terms:
        if not isinstance(term.value, str):
            raise Misuse("needs the name of a variable")
        raw = run.scope.definition(term.value)
        try:
            value = run.read(run.scope, term.value, raw, []) if raw else run.missing(run.scope, term.value)
            if not raw and "default" in options and isinstance(value.value, Undefined):
                value = _default_for(run, term, options)  # without the search for a similar name
            else:
                run.require_defined(value)
        except ApplierError as failure:
            if "default" not in options or not is_undefined(failure.finding) or (raw and run.ansible.data_tagging):
                raise
            value = _default_for(run, term, options)
        found.append(depending(value, term))
    return found


def _default_for(run: Operations, term: Traced, options: Options) -> Traced:
    return depending(options["default"], Traced(None, run.place, variable=term.value))


@LOOKUPS.add("varnames", needs="terms")
def _varnames(run: Operations, terms: Terms, options: Options) -> Terms:
    for name in (cache.ANY_VARIABLE, cache.BLIND_SPOT):
        run.scope.watch(name)
    if blind_spot := run.scope.variables.state.blind_spot:
        raise ApplierError(blind_spot)
    names = list(run.scope.variables)
    with run.budget.interrupting():
        return [term.becomes(name) for term in terms for name in filter(compiled(term.value).search, names)]


@LOOKUPS.add("community.general.merge_variables", needs="terms")
def _merge_variables(run: Operations, terms: Terms, options: Options) -> Terms:
    initial = [given for given in [options.pop("initial_value", None)] if given and given.value is not None]
    form = {"regex": "{}", "prefix": "^{}", "suffix": "{}$"}[taken(options, "pattern_type", "regex")]
    overrides = taken(options, "override", "error") != "error"
    if options:
        raise NotModelled(f"`merge_variables` with `{next(iter(options))}`")

    def merge(old: Traced, new: Traced) -> Traced:
        kinds = {type(run.decided(given).value) for given in (old, new)}
        if kinds == {list}:
            return Traced.sequence(old.members() + new.members(), run.place)
        if kinds != {dict}:
            if not overrides and old.value != new.value:
                raise Misuse("finds two values for one key")
            return new
        members = dict(old.items())
        members.update({key: merge(members[key], member) if key in members else member for key, member in new.items()})
        return Traced.mapping(members, run.place)

    found = []
    for term in terms:
        pattern = term.becomes(form.format(term.value if form == "{}" else re.escape(term.value)))
        names = sorted(_varnames(run, [pattern], {}), key=lambda name: name.value)
        parts = [*initial, *_vars(run, names, {})]
        if {type(run.decided(part).value) for part in parts} not in (set(), {list}, {dict}):
            raise Misuse("needs variables that are all lists or all mappings")
        found.append(reduce(merge, parts) if parts else Traced(None, run.place, sources=(term,)))
    return found
