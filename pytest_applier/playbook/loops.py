"""`loop`, `with_*` and `loop_control`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pytest_applier import limits
from pytest_applier.playbook.call import Call
from pytest_applier.playbook.casting import cast
from pytest_applier.playbook.failures import Aborted
from pytest_applier.playbook.values import restated, traced
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import ApplierError, error, warning
from pytest_applier.values.kinds import type_word
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown
from pytest_applier.work import LoopForecast


class Turn(NamedTuple):
    variables: dict[str, Traced]
    # The unknown on which it depends whether this turn happens, and how often.
    doubt: Traced | None


def _items(call: Call) -> Traced:
    """The list to loop over, or an unknown."""
    keyword = call.task.loop_keyword
    raw = call.task.keywords[keyword]
    if keyword == "loop":
        items = call.evaluate(raw)
    else:
        _warn_of_bare_name(call, raw)
        try:
            takes_keys = keyword == "with_items" and call.ansible.classic_loops
            if takes_keys and isinstance((terms := call.evaluate(raw)).value, dict):
                return terms.becomes(list(terms.value))
            items = call.scope.evaluator.lookup(keyword.removeprefix("with_"), raw)
        except ApplierError as failure:
            return call.excused(failure)
    if not isinstance(items.value, list) and not is_unknown(items.value):
        message = f"`{keyword}` needs a list, and gets {type_word(items.value)}"
        help = "add `| dict2items`" if isinstance(items.value, dict) else "give it a list, or use `with_items`"
        raise ApplierError(error("type-mismatch", message, raw.location, help))
    return items


def _warn_of_bare_name(call: Call, raw: Traced) -> None:
    named = call.scope.evaluator.variables.get(raw.value) if isinstance(raw.value, str) else None
    if call.task.loop_keyword == "with_items" and named and isinstance(named.value, list):
        message = f"this loop has one turn, with the word `{raw.value}`, and not the list of that name"
        call.report(warning("bad-item", message, raw.location, f'write `"{{{{ {raw.value} }}}}"`'))


def loop_turns(call: Call) -> list[Turn]:
    """An unknown list has one turn, in which the loop's variables are unknown."""
    items = _items(call)
    call.host.count(call.scope, call.location, len(items.value) if isinstance(items.value, list) else 0)
    control = call.task.keywords.get("loop_control") or Traced(None)
    names = ("loop_var", "index_var", "extended")
    options = {name: call.evaluate(raw).value for name in names if (raw := control.get(name))}
    item_name, index_name = str(options.get("loop_var") or "item"), options.get("index_var")
    extended = cast(options.get("extended"), "bool")
    known = isinstance(items.value, list)
    members = items.members() if known else [items]
    # A lookup's results are never evaluated again.
    final = call.ansible.data_tagging or call.task.loop_keyword != "loop"
    # A lookup that flattens may make any number of items from one that is unknown.
    flattens = not known or call.task.loop_keyword not in ("loop", "with_list")
    turns = []
    for index, member in enumerate(members):
        turn: dict[str, Any] = {
            item_name: restated(member, member.location, "", unsafe=True) if final and not member.unsafe else member,
            "ansible_loop_var": item_name,
        }
        if index_name:
            turn.update({str(index_name): index if known else items, "ansible_index_var": index_name})
        if extended:
            turn["ansible_loop"] = _extended(items, members, index) if known else items
        variables = {name: traced(value, call.location) for name, value in turn.items()}
        turns.append(Turn(variables, member if flattens and is_unknown(member.value) else None))
    return turns


def counted(call: Call, turns: list[Turn]) -> Iterator[Turn]:
    """The turns, for as long as their work stays within the limits."""
    forecast = LoopForecast(call.world.project.work, len(turns))
    for turn in turns:
        call.host.count(call.scope, call.location, 0)
        yield turn
        if excess := forecast.count_turn():
            raise Aborted(limits.refusal(excess, call.location, limits.RAISE_THEM))


def _extended(items: Traced, members: list[Traced], index: int) -> dict[str, Any]:
    length = len(members)
    details = {
        "allitems": items,
        "index": index + 1,
        "index0": index,
        "first": index == 0,
        "last": index == length - 1,
        "length": length,
        "revindex": length - index,
        "revindex0": length - index - 1,
    }
    if index + 1 < length:
        details["nextitem"] = members[index + 1]
    if index:
        details["previtem"] = members[index - 1]
    return details
