"""Calls of Python's methods on plain values, such as `name.split(".")` and `ports.append(80)`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from string import Formatter
from typing import Any

from pytest_applier.templating.budget import CHARACTERS_PER_STEP, require_size, require_widths
from pytest_applier.templating.operations import Operations
from pytest_applier.templating.provenance import rearranged
from pytest_applier.templating.run import NeedsCopies
from pytest_applier.templating.tables import Table, solid
from pytest_applier.templating.values import Misuse, NotModelled, Undefined
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown

_MUTATORS = {"append", "extend", "insert", "pop", "remove", "reverse", "sort", "clear", "update", "setdefault"}
_MUTATORS |= {
    "popitem",
    "__setitem__",
    "add",
    "discard",
    "difference_update",
    "intersection_update",
    "symmetric_difference_update",
}
_BLIND_TO_MEMBERS = {"append", "extend", "insert", "reverse", "update", "items", "keys", "values", "copy"}
_CALL_STEPS = 8
_TAKE_A_WIDTH = {"center", "ljust", "rjust", "zfill", "to_bytes"}


def call_method(
    run: Operations, owner: Traced, name: str, arguments: list[Traced], options: dict[str, Traced]
) -> Traced:
    if isinstance(owner.value, Table):
        if name == "keys":
            return Traced(list(owner.value), run.place)
        owner = solid(owner)
    inputs = [owner, *map(solid, arguments), *map(solid, options.values())]
    mutates = name in _MUTATORS
    if mutates and not run.copying:
        raise NeedsCopies
    for given in inputs:
        if isinstance(given.value, Undefined):
            return given if run.ansible.data_tagging else given.value.fail()
    if name in ("items", "values") and (failed := run.failed_member(owner)):
        return failed
    if _is_undecidable(run, name, inputs):
        return run.decided(run.unknown_from(*inputs)) if mutates else run.unknown_from(*inputs)
    values, keywords = [given.value for given in inputs[1 : len(arguments) + 1]], _plain(options)
    run.budget.step(_steps(run, name, owner.value))
    result = run.guarded(f"the method `{name}`", inputs, lambda: _invoke(run, owner.value, name, values, keywords))
    if mutates:
        run.mutations += (*inputs[1:], *run.control)
        run.survey.forget()
        run.budget.spend(sum(run.survey(value).size for value in values))
        require_size(len(owner.value) * 16)
    if isinstance(owner.value, dict | list):
        return rearranged(result, run.place, inputs)
    return run.made(result, inputs, name)


def _steps(run: Operations, name: str, owner: Any) -> int:
    if name in ("append", "add", "update", "setdefault", "extend"):
        return _CALL_STEPS
    if isinstance(owner, str) and name.startswith("format"):
        return _CALL_STEPS + 2 * owner.count("{")
    return _CALL_STEPS + run.survey(owner).size // CHARACTERS_PER_STEP


def _plain(options: dict[str, Traced]) -> dict[str, Any]:
    return {key: option.value for key, option in options.items()}


def _is_undecidable(run: Operations, name: str, inputs: list[Traced]) -> bool:
    if name in ("append", "insert", "__setitem__"):
        return any(map(run.has_unknown, inputs[1:-1]))
    if name in _BLIND_TO_MEMBERS:
        return any(isinstance(given.value, str) and has_unknown(given.value) for given in inputs)
    return any(map(run.has_unknown, inputs))


def _invoke(run: Operations, owner: Any, name: str, arguments: list[Any], options: dict[str, Any]) -> Any:
    if isinstance(owner, str) and name in ("format", "format_map"):
        return _BoundedFormatter().vformat(owner, arguments, arguments[0] if name == "format_map" else options)
    if run.python2 and isinstance(owner, str) and name in ("encode", "decode"):
        if arguments and arguments[0].lower().replace("-", "") not in ("utf8", "ascii"):
            raise NotModelled(f"`{name}` with a codec other than UTF-8")
        return owner
    require_size(_largest_result(run, owner, name, [*arguments, *options.values()]))
    result = getattr(owner, name)(*arguments, **options)
    if (run.python2 or run.ansible.data_tagging) and name in ("keys", "values", "items"):
        return list(result)
    return result


def _largest_result(run: Operations, owner: Any, name: str, arguments: list[Any]) -> int:
    numbers = [argument for argument in arguments if isinstance(argument, int)]
    if name in _TAKE_A_WIDTH:
        return max(numbers, default=0)
    if name == "expandtabs":
        return max(numbers, default=8) * len(owner)
    if name == "replace" and isinstance(owner, str | bytes) and len(arguments) > 1:
        return int(owner.count(arguments[0]) * len(arguments[1]))
    if name == "join" and arguments:
        return len(owner) * sum(1 for _ in arguments[0])
    if name == "translate" and arguments:
        return len(owner) * run.survey(arguments[0]).size
    if name == "strftime" and arguments:
        require_widths(arguments[0])
    return 0


class _BoundedFormatter(Formatter):
    size = 0

    def get_field(self, field_name: str, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        if "." in field_name:
            raise NotModelled("an attribute in a `format` field")
        return super().get_field(field_name, args, kwargs)

    def format_field(self, value: Any, format_spec: str) -> str:
        require_widths(format_spec)
        if not isinstance(value, str | int | float | list | dict | tuple | None):
            raise Misuse("cannot format this type")
        text: str = super().format_field(value, format_spec)
        self.size += len(text)
        require_size(self.size)
        return text
