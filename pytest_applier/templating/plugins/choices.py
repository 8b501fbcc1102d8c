"""Filters that choose among Traced values, so that what they pass on keeps its own history."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from pytest_applier.templating.members import follow
from pytest_applier.templating.plugins.dispatch import apply
from pytest_applier.templating.plugins.registry import Plugins
from pytest_applier.templating.provenance import UnsetEnvironment, depending, origin_as, read_of
from pytest_applier.templating.run import Access
from pytest_applier.templating.values import Failed, Generator, Misuse, Undefined
from pytest_applier.values.findings import error
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, is_unknown

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations

FILTERS = Plugins()
_NO = Traced(False)


@FILTERS.add("default", "d", sight="traced")
def default(run: Operations, value: Traced, default_value: Traced | None = None, boolean: Traced = _NO) -> Traced:
    fallback = default_value or Traced("", run.place)
    if isinstance(value.value, Failed):
        return value
    if run.ansible.data_tagging and not isinstance(boolean.value, bool) and not is_unknown(boolean.value):
        raise Misuse(f"takes only `true` or `false` as its second argument on Ansible {run.ansible.release}")
    if isinstance(value.value, Undefined) and not (value.value.prints_empty and run.ansible.data_tagging):
        return depending(fallback, *run.reads_behind(value))
    if boolean.value and (unset := origin_as(value, UnsetEnvironment)) and unset.finding:
        # An empty fallback is no value of the author's, so what fails on it may only want the variable.
        wanted = [] if fallback.value else [Traced("", unset.location, variable=unset.finding.variable)]
        run.reads.extend(wanted)
        return depending(fallback, *run.reads_behind(value), *wanted)
    if boolean.value and run.truth(value) is False:
        return depending(fallback, value)
    return value


@FILTERS.add("mandatory", sight="traced")
def mandatory(run: Operations, value: Traced, msg: Traced | None = None) -> Traced:
    run.require_defined(value)
    return value


@FILTERS.add("ternary", sight="traced")
def ternary(
    run: Operations, value: Traced, true_val: Traced, false_val: Traced, none_val: Traced | None = None
) -> Traced:
    if isinstance(value.value, Undefined) and run.ansible.data_tagging:
        return value
    if none_val and "ternary(none_val)" in run.ansible.lacks:
        raise Misuse(f"takes no third choice on Ansible {run.ansible.release}")
    if value.value is None and none_val and none_val.value is not None:
        return depending(none_val, value)
    truth = run.truth(value)
    return run.unknown_from(value) if truth is None else run.chosen_by(value, true_val if truth else false_val)


@FILTERS.add("extract", sight="traced")
def extract(run: Operations, key: Traced, container: Traced, morekeys: Traced | None = None) -> Traced:
    more = [] if morekeys is None else morekeys.members() if isinstance(morekeys.value, list) else [morekeys]
    return follow(run, container, [Access(step, False) for step in (key, *more)])


def _at_end(name: str) -> Callable[[Operations, Traced], Traced]:
    position = -1 if name == "last" else 0

    def pick(run: Operations, sequence: Traced) -> Traced:
        if stopped := _stopped(run, sequence):
            return stopped
        if name == "last" and isinstance(sequence.value, Generator):
            raise TypeError
        if isinstance(sequence.value, list) and sequence.value:
            return follow(run, sequence, [Access(Traced(position), False)])
        if members := run.each(sequence):
            return run.touched(members[position])
        message = f"there is no {name} member, since the list is empty"
        return run.undefined(lambda place: error("undefined-variable", message, place), sequence)

    return pick


FILTERS.add("first", sight="traced")(_at_end("first"))
FILTERS.add("last", sight="traced")(_at_end("last"))


def _stopped(run: Operations, sequence: Traced) -> Traced | None:
    if isinstance(sequence.value, Undefined) and run.ansible.data_tagging:
        return sequence
    return run.unknown_from(sequence) if isinstance(sequence.value, str) and has_unknown(sequence.value) else None


def _attribute(run: Operations, member: Traced, path: Traced) -> Traced:
    if is_unknown(path.value):
        return path
    keys = path.value.split(".") if isinstance(path.value, str) else [path.value]
    steps = [Access(Traced(int(key) if isinstance(key, str) and key.isdigit() else key), False) for key in keys]
    return depending(follow(run, member, steps), path)


def _members(run: Operations, sequence: Traced) -> list[Traced]:
    return [run.touched(member) for member in run.each(sequence)] if sequence.value else []


def _result(run: Operations, members: list[Traced], name: str, *also: Traced) -> Traced:
    listed = depending(Traced.sequence(members, run.place), *also)
    return listed if run.ansible.unrolls_generators else listed.becomes(Generator(listed.value, name))


@FILTERS.add("map", sight="traced")
def map_(run: Operations, sequence: Traced, /, *arguments: Traced, **options: Traced) -> Traced:
    if stopped := _stopped(run, sequence):
        return stopped
    members = _members(run, sequence)
    if arguments:
        name = run.decided(arguments[0]).value
        mapped = [apply(run, "filter", name, [member, *arguments[1:]], options) for member in members]
    elif "attribute" in options:
        mapped = [_attribute(run, member, options["attribute"]) for member in members]
        if (fallback := options.get("default")) and fallback.value is not None:
            mapped = [fallback if type(member.value) is Undefined else member for member in mapped]
    else:
        raise Misuse("needs a filter's name, or `attribute=`")
    return _result(run, mapped, "do_map", *(() if members else (sequence,)))


def _selector(wanted: bool, by_attribute: bool) -> Callable[..., Traced]:
    def select(run: Operations, sequence: Traced, /, *arguments: Traced, **options: Traced) -> Traced:
        if stopped := _stopped(run, sequence):
            return stopped
        test = arguments[1:] if by_attribute else arguments
        kept = []
        for member in _members(run, sequence):
            outcome = _attribute(run, member, arguments[0]) if by_attribute else member
            if test:
                outcome = apply(run, "test", run.decided(test[0]).value, [outcome, *test[1:]], options)
            truth = run.truth(outcome)
            if truth is None:
                return run.unknown_from(outcome)
            if truth is wanted:
                kept.append(member)
        return _result(run, kept, "select_or_reject", *arguments, *(() if kept else (read_of(sequence),)))

    return select


for _name in ("select", "reject", "selectattr", "rejectattr"):
    FILTERS.add(_name, sight="traced")(_selector(_name.startswith("select"), _name.endswith("attr")))


@FILTERS.add("list", sight="traced")
def list_(run: Operations, sequence: Traced) -> Traced:
    if stopped := _stopped(run, sequence):
        return stopped
    members = run.each(sequence)
    if run.ansible.data_tagging and (undefined := [member for member in members if type(member.value) is Undefined]):
        return undefined[0]
    return depending(Traced.sequence(members, run.place), *(() if members else (sequence,)))


@FILTERS.add("attr", sight="traced")
def attr(run: Operations, owner: Traced, name: Traced) -> Traced:
    # Unlike a dot, it never looks at a mapping's keys.
    return follow(run, owner.becomes({}) if isinstance(owner.value, dict) else owner, [Access(name, True)])
