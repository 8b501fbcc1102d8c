"""Finds a filter or test by name and applies it, keeping unknown and undefined values away from it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from pytest_applier.templating import cache as watched
from pytest_applier.templating.budget import listed_within_limit, require_size
from pytest_applier.templating.costs import pattern_steps, plugin_steps
from pytest_applier.templating.diagnostics import is_undefined
from pytest_applier.templating.growth import is_combined, updated
from pytest_applier.templating.plugins.absent import absent_plugin
from pytest_applier.templating.plugins.names import find, resolve
from pytest_applier.templating.plugins.registry import Hidden, Plugin
from pytest_applier.templating.plugins.unmeant_text import PRINT_THEIR_INPUT, unmeant_text
from pytest_applier.templating.provenance import KeptText, read_of, rearranged
from pytest_applier.templating.tables import solid
from pytest_applier.templating.values import UNDEFINED, Generator, Undefined, fresh_copy, scalars
from pytest_applier.values.findings import ApplierError
from pytest_applier.values.stand_ins import StandIn
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, is_unknown, unknown

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations

_TAKE_TEXT_APART = frozenset({"join", "sort", "unique", "union", "intersect", "difference"})
_TAKE_UNDEFINED = frozenset({"default", "d", "mandatory", "ternary", "type_debug", "defined", "undefined"})
_MOVE_MEMBERS = frozenset({"sort", "groupby", "dictsort", "min", "max", "community.general.json_query"})
_GIVE_KEPT_TEXT = frozenset({"string", "to_json", "to_nice_json", "to_yaml", "to_nice_yaml"})


def apply(run: Operations, kind: str, name: str, arguments: list[Traced], options: dict[str, Traced]) -> Traced:
    if not run.ansible.data_tagging or name.rpartition(".")[2] in _TAKE_UNDEFINED:
        return _apply(run, kind, name, arguments, options)
    # With data tagging, a plugin that meets an undefined value gives that value, and `default` can make up for it.
    for given in (*arguments, *options.values()):
        if isinstance(given.value, Undefined) and not given.value.prints_empty:
            return given
    try:
        return _apply(run, kind, name, arguments, options)
    except ApplierError as failure:
        if not is_undefined(failure.finding):
            raise
        finding = failure.finding
        return Traced(Undefined(run, lambda: finding), run.place, sources=tuple(map(read_of, arguments)))


def _apply(run: Operations, kind: str, name: str, arguments: list[Traced], options: dict[str, Traced]) -> Traced:
    run.budget.step(2)
    what = f"the {kind} `{name}`"
    short = resolve(kind, name, run.ansible)
    plugin = _plugin(run, kind, name, short)
    inputs = [*arguments, *options.values()]
    if plugin is None:
        defined = [given for given in inputs if not isinstance(given.value, Undefined)]
        return unknown(absent_plugin(run, kind, name), *defined)
    for feature in (short, *(f"{short}({option})" for option in options)) if run.ansible.lacks else ():
        if feature in run.ansible.lacks and plugin is find(kind, short):
            raise run.failure(f"Ansible {run.ansible.release} has no {kind} `{feature}`", "use a later Ansible")
    if plugin.sight == "traced":
        traced: Traced = run.guarded(what, inputs, lambda: plugin.function(run, *arguments, **options))
        return traced
    inputs = [solid(given) for given in inputs]
    inputs[0] = _operand(run, short, inputs[0])
    if stopped := _stopped(run, kind, plugin, inputs):
        return stopped
    values = [given.value for given in inputs]
    positional = [run, *values[: len(arguments)]] if plugin.takes_run else values[: len(arguments)]
    keywords = dict(zip(options, values[len(arguments) :], strict=True))

    def work() -> Any:
        try:
            return _unrolled(run, short, plugin.function(*positional, **keywords))
        except Hidden:
            return run.unknown_from(*inputs)

    size = sum(run.survey(value).size for value in values)
    require_size(size / 2)
    grows = short == "combine" and _adds_to_a_combination(run, plugin, inputs, len(arguments))
    if grows or plugin.sight == "outline":
        size -= run.survey(values[0]).size
    run.budget.step(plugin_steps(short, values, size, keywords))
    result = _bounded(run, plugin, short, values[: len(arguments)], lambda: run.guarded(what, inputs, work))
    if grows:
        return updated(result, inputs[0], inputs[1], run.place, run.survey)
    if isinstance(result, str) and (flagged := unmeant_text(run, short, inputs, result)):
        return flagged
    if name in _GIVE_KEPT_TEXT:  # only under its short name
        made = run.made(result, inputs, name)
        return KeptText(result, made.location, sources=made.sources, note=name, cause=made.cause)
    return _traced(run, short, plugin, result, inputs)


def match_of_texts(run: Operations, name: str, inputs: list[Traced]) -> bool | None:
    """The short way for `text is match(pattern)` and its like, where both are known texts. None for other tests."""
    short = name.removeprefix("ansible.builtin.") if run.ansible.collections else name
    if short not in ("match", "search", "regex") or (plugin := _plugin(run, "test", name, short)) is None:
        return None
    if plugin is not find("test", short):
        return None
    texts = [inputs[0].value, inputs[1].value]

    def work() -> Any:
        return run.guarded(f"the test `{name}`", inputs, lambda: plugin.function(run, *texts))

    return bool(_bounded(run, plugin, short, texts, work))


def _bounded(run: Operations, plugin: Plugin, name: str, arguments: list[Any], work: Callable[[], Any]) -> Any:
    """The work of a regular expression is counted if it can be bounded, and else timed."""
    bound = pattern_steps(name, arguments) if plugin.slow else 0
    if bound is None:
        with run.budget.interrupting():
            return work()
    run.budget.step(bound)
    return work()


def _operand(run: Operations, name: str, given: Traced) -> Traced:
    if name in _TAKE_TEXT_APART:
        return run.as_sequence(given)
    if given.value is None and name == "string":
        return run.printed_null(given)
    is_printed = name in PRINT_THEIR_INPUT and isinstance(given.value, dict | list) and not run.ansible.data_tagging
    if is_printed and run.survey(given.value).holds & UNDEFINED:
        return run.printed_with_undefined(given, "warning")
    return given


def _adds_to_a_combination(run: Operations, plugin: Plugin, inputs: list[Traced], positional: int) -> bool:
    mappings = positional == 2 and all(isinstance(given.value, dict) for given in inputs[:2])
    return mappings and not run.copying and plugin is find("filter", "combine") and is_combined(inputs[0])


def _plugin(run: Operations, kind: str, name: str, short: str) -> Plugin | None:
    run.scope.watch(watched.SURROUNDINGS)
    surroundings = run.scope.surroundings
    if kind == "filter" and (own := surroundings.filters.get(name)):
        return Plugin(lambda *values, **options: own(*map(fresh_copy, values), **fresh_copy(options)))
    plugin: Plugin | None = find(kind, short)
    # A project's plugin takes the place of Ansible's. One of a collection that is modelled does not.
    projects = None if plugin and "." in name else surroundings.plugins
    if projects and (path := projects.file_of(kind, name, certainly=plugin is not None)):
        from pytest_applier.templating.plugins.project_calls import loaded_plugin

        return (loaded_plugin(projects, kind, name, path) or plugin) if projects.load else None
    if plugin is None and kind == "filter" and run.ansible.tests_as_filters:
        plugin = find("test", short)
    if plugin and "." in name and not run.ansible.data_tagging and _is_only_jinjas(kind, short):
        message = f"Ansible {run.ansible.release} has no {kind} `{name}`: Jinja's own take a prefix only from 2.19"
        raise run.failure(message, f"write `{short}`")
    return plugin


def _is_only_jinjas(kind: str, name: str) -> bool:
    from jinja2 import filters, tests

    replaced_by_ansible = ("unique", "groupby", "random")
    return name in (filters.FILTERS if kind == "filter" else tests.TESTS) and name not in replaced_by_ansible


def _stopped(run: Operations, kind: str, plugin: Plugin, inputs: list[Traced]) -> Traced | None:
    """The result, if an undefined or unknown input decides it."""
    for given in inputs:
        value = given.value
        if isinstance(value, Undefined) and not value.prints_empty:
            if run.ansible.data_tagging:
                return given
            if kind == "filter":
                value.fail()
        elif plugin.sight in ("all", "text") and run.survey(value).holds & UNDEFINED and kind == "filter":
            for leaf in scalars(value):
                if isinstance(leaf, Undefined) and not leaf.prints_empty:
                    return given.becomes(leaf) if run.ansible.data_tagging else leaf.fail()
        elif plugin.sight != "outline" and (failed := run.failed_member(given)):
            return failed
    hidden = any(_is_hidden(run, plugin, given, position) for position, given in enumerate(inputs))
    return run.unknown_from(*inputs) if hidden else None


def _is_hidden(run: Operations, plugin: Plugin, given: Traced, position: int) -> bool:
    value = given.value
    if not run.has_unknown(given):
        return False
    if plugin.sight == "text":
        return position > 0 or is_unknown(value)
    if plugin.sight == "all" or isinstance(value, str):
        return True
    if isinstance(value, dict) and plugin.sight != "outline":
        return any(map(has_unknown, value))
    return plugin.sight == "members" and any(isinstance(member, str) and has_unknown(member) for member in value)


def _unrolled(run: Operations, name: str, result: Any) -> Any:
    if not isinstance(result, Iterator):
        return result
    members = listed_within_limit(result)
    return members if run.ansible.unrolls_generators else Generator(members, name)


def _traced(run: Operations, name: str, plugin: Plugin, result: Any, inputs: list[Traced]) -> Traced:
    if isinstance(result, StandIn):
        result.sources = tuple(inputs)
    if isinstance(result, Traced):
        return result
    made = run.made(result, inputs, name)
    moves = plugin.sight in ("shape", "members") or name in _MOVE_MEMBERS
    if moves and isinstance(result, dict | list | tuple | str):
        return run.touched(rearranged(result, made.location, inputs[::-1] if name == "combine" else inputs))
    return made
