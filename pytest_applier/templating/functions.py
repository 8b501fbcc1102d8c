"""The functions that every template can call: Jinja's globals and Ansible's."""

from __future__ import annotations

from collections.abc import Callable
from itertools import cycle

from pytest_applier.templating import diagnostics
from pytest_applier.templating.budget import require_count
from pytest_applier.templating.operations import Operations
from pytest_applier.templating.provenance import rearranged
from pytest_applier.templating.values import ADDRESS, Function, Record
from pytest_applier.values.findings import Reason, error
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, unknown

_SHOWN = {
    "namespace": "<class 'jinja2.utils.Namespace'>",
    "cycler": "<class 'jinja2.utils.Cycler'>",
    "joiner": "<class 'jinja2.utils.Joiner'>",
    "range": "<class 'range'>",
    "dict": "<class 'dict'>",
}
Arguments = list[Traced]
Options = dict[str, Traced]


def global_function(run: Operations, name: str) -> Traced:
    place = run.place

    def call(arguments: Arguments, options: Options) -> Traced:
        if name in ("lookup", "query", "q"):
            from pytest_applier.templating.plugins.lookups import call_lookup

            return call_lookup(run, arguments, options, as_list=name != "lookup")
        if name not in _FUNCTIONS:
            return unknown(diagnostics.not_modelled(f"the function `{name}`", run.place))
        result: Traced = run.guarded(f"`{name}`", arguments, lambda: _FUNCTIONS[name](run, arguments, options))
        return result

    shown = _SHOWN.get(name, f"<function {name} at {ADDRESS}>")
    function = Function(call, shown, lambda: diagnostics.jinja_global(name, place))
    # If it is printed, the user meant a variable, and a step may be about to set that.
    return Traced(function, place, sources=(Traced(None, place, variable=name, note=name),))


def _range(run: Operations, arguments: Arguments, options: Options) -> Traced:
    if any(map(run.has_unknown, arguments)):
        return run.unknown_from(*arguments)
    run.require_defined(*arguments)
    numbers = range(*(argument.value for argument in arguments))
    require_count((numbers.stop - numbers.start) // numbers.step)
    return Traced(numbers, run.place, sources=tuple(arguments), note="range")


def _dict(run: Operations, arguments: Arguments, options: Options) -> Traced:
    if any(isinstance(argument.value, str) and has_unknown(argument.value) for argument in arguments):
        return run.unknown_from(*arguments)
    if run.ansible.data_tagging:
        run.require_defined(*options.values())
    mapping = dict(*(given.value for given in arguments), **{key: option.value for key, option in options.items()})
    return rearranged(mapping, run.place, [*options.values(), *arguments])


def _namespace(run: Operations, arguments: Arguments, options: Options) -> Traced:
    return Traced(Record(dict(run.decided(_dict(run, arguments, options)).items())), run.place)


def _joiner(run: Operations, arguments: Arguments, options: Options) -> Traced:
    pending = [Traced("", run.place)]
    separator = next(iter([*arguments, *options.values()]), Traced(", ", run.place))
    return Traced(Function(lambda *_: pending.pop() if pending else separator, "<Joiner>"), run.place)


def _cycler(run: Operations, arguments: Arguments, options: Options) -> Traced:
    following = cycle(arguments)
    fields = {"current": next(following)}

    def advance(*_: object) -> Traced:
        current, fields["current"] = fields["current"], next(following)
        return current

    fields["next"] = Traced(Function(advance, "<method next>"))
    return Traced(Record(fields), run.place)


def _now(run: Operations, arguments: Arguments, options: Options) -> Traced:
    from pytest_applier.templating.plugins.clock import now

    inputs = [*arguments, *options.values()]
    if any(map(run.has_unknown, inputs)):
        return run.unknown_from(*inputs)
    run.require_defined(*inputs)
    return now(run, *(given.value for given in arguments), **{key: option.value for key, option in options.items()})


def _undef(run: Operations, arguments: Arguments, options: Options) -> Traced:
    finding = error(
        "undefined-variable", "`undef()` marks this as required", None, "override the variable that calls it"
    )
    return run.undefined(lambda place: finding._replace(location=place, reason=Reason.REQUIRED_NAME))


_FUNCTIONS: dict[str, Callable[[Operations, Arguments, Options], Traced]] = {
    "range": _range,
    "dict": _dict,
    "namespace": _namespace,
    "joiner": _joiner,
    "cycler": _cycler,
    "now": _now,
    "undef": _undef,
}
