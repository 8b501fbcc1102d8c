"""Text that a filter makes of a value which was hardly meant to be printed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pytest_applier.templating.values import OMIT
from pytest_applier.values.causes import Change
from pytest_applier.values.findings import error
from pytest_applier.values.traced import Traced

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations

PRINT_THEIR_INPUT = frozenset(
    {"string", "trim", "lower", "upper", "quote", "b64encode", "replace", "regex_replace", "hash", "md5", "sha1"}
)
_PRINT_NULL = frozenset({"trim", "b64encode", "replace", "regex_replace"})
_TAGGED_OMIT = "<<Omit>>"


def unmeant_text(run: Operations, name: str, inputs: list[Traced], result: str) -> Traced | None:
    """The filter's result with a finding, if it deserves one."""
    given = inputs[0]

    def flagged(text: str, message: str, help: str) -> Traced:
        finding = error("value-changed", message, run.place, help)
        return Traced(text, run.place, sources=tuple(inputs), note=name, cause=Change.FILTER, finding=finding)

    if name in PRINT_THEIR_INPUT and given.value == OMIT and (result != OMIT or run.ansible.data_tagging):
        help = f"give `omit` last, as in `(x | {name}) if x is defined else omit`"
        text = result if result != OMIT else _TAGGED_OMIT.lower() if name == "lower" else _TAGGED_OMIT
        return flagged(text, f"`{name}` turns `omit` into text, and the field stays", help)
    is_named_text = given.variable and isinstance(given.value, str) and not given.finding
    if name == "join" and is_named_text and result != given.value:
        message = f"`{given.note}` is text and no list, so `join` takes it apart letter by letter"
        return flagged(result, message, "give it a list, or put `| split(',')` before the `join`")
    if null := next((one for one in _printed(name, inputs, result) if one.value is None), None):
        return Traced(result, run.place, sources=(*inputs, run.printed_null(null)), note=name, cause=Change.FILTER)
    return None


def _printed(name: str, inputs: list[Traced], result: str) -> list[Traced]:
    if name in ("join", "format") and "None" in result:
        return inputs[0].members() if name == "join" else inputs[1:]
    return inputs[:1] if name in _PRINT_NULL else []
