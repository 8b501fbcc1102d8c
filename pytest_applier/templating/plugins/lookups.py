"""Calls a lookup, and shapes what it gives."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pytest_applier.templating import cache
from pytest_applier.templating.diagnostics import is_undefined
from pytest_applier.templating.plugins import names
from pytest_applier.templating.plugins.absent import absent_plugin
from pytest_applier.templating.plugins.registry import Options, Terms, plain, taken
from pytest_applier.templating.provenance import depending
from pytest_applier.templating.tables import solid
from pytest_applier.templating.values import TEMPLATE, Undefined, fresh_copy
from pytest_applier.values.causes import Change
from pytest_applier.values.findings import ApplierError
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown, unknown

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations


def call_lookup(run: Operations, arguments: Terms, options: Options, as_list: bool) -> Traced:
    """`lookup(...)` or `query(...)` in a template."""
    if arguments and isinstance(arguments[0].value, Undefined):
        return arguments[0] if run.ansible.data_tagging else arguments[0].value.fail()
    if not arguments or not isinstance(arguments[0].value, str):
        raise run.failure("`lookup` needs the name of a lookup")
    name, terms, options = run.decided(arguments[0]).value, arguments[1:], dict(options)
    as_list = bool(taken(options, "wantlist", False)) or as_list
    errors, trusted = taken(options, "errors", "strict"), taken(options, "allow_unsafe", False)
    # `env` takes an undefined `default` to mean that the variable is required.
    needed = [option for key, option in options.items() if (name.rpartition(".")[2], key) != ("env", "default")]
    for term in (*terms, *needed):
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


def loop_items(run: Operations, name: str, terms: Traced) -> Traced:
    """The items of a `with_<name>` loop."""
    if is_unknown(terms.value):
        return terms
    found = _run(run, name, terms.members() if isinstance(terms.value, list) else [terms], {})
    run.unsafe = True
    return found


def _evaluated_again(run: Operations, term: Traced) -> Traced:
    """Ansible evaluates a lookup's terms once more, which is why `'{{ folder }}/x'` works among them."""
    if not run.survey(term.value).holds & TEMPLATE:
        return term
    entry = run.scope.evaluated(term)
    if entry.failure:
        raise ApplierError(entry.failure)
    return entry.traced


def _as_one_value(run: Operations, found: Traced) -> Traced:
    members = found.members()
    if len(members) == 1:
        return members[0]
    if members and all(isinstance(member.value, str) for member in members):
        return run.made(",".join(found.value), members, "joined as text", Change.JOINED)
    return found


def _run(run: Operations, name: str, terms: Terms, options: Options) -> Traced:
    scope, what, inputs = run.scope, f"the lookup `{name}`", [*terms, *options.values()]
    scope.watch(cache.SURROUNDINGS)
    resolved = names.resolve("lookup", name, run.ansible)
    own = scope.surroundings.lookups.get(name)
    ours = scope.surroundings.traced_lookups.get(name) or scope.surroundings.traced_lookups.get(resolved)
    builtin = None if own or ours else names.find("lookup", resolved)
    if not (own or ours or builtin):
        return unknown(absent_plugin(run, "lookup", name), *inputs)
    needed = {"all": inputs, "terms": terms, "nothing": []}[builtin.needs if builtin else "all"]
    if any(map(run.has_unknown, needed)):
        return run.unknown_from(*needed)
    if builtin:
        members = run.guarded(what, inputs, lambda: builtin.function(run, terms, options))
        reasons = () if members else inputs
        return depending(Traced.sequence(members, run.place), *reasons)
    scope.watch(cache.OUTSIDE)
    values, keywords = [fresh_copy(term.value) for term in terms], fresh_copy(plain(options))
    if own:
        value = run.guarded(what, inputs, lambda: own(*values, **keywords))
        members = [run.made(member, inputs, what, None) for member in (value if isinstance(value, list) else [value])]
        return Traced.sequence(members, run.place)
    assert ours is not None
    return depending(ours(values, keywords, run.place), *inputs)
