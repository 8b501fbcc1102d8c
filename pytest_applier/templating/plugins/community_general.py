"""The filters of community.general that work on plain data."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Callable
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

from pytest_applier.templating.budget import require_size
from pytest_applier.templating.plugins.checks import loose_version
from pytest_applier.templating.plugins.merging import merged
from pytest_applier.templating.plugins.registry import Plugins
from pytest_applier.templating.plugins.structures import Bag, distinct, rekey_on_member, require
from pytest_applier.templating.values import Misuse

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations

FILTERS = Plugins()
_PREFIX = "community.general."
_DAY = 86_400_000
# Each unit of time: its short name, its other names, and its length in milliseconds.
_UNITS = (
    ("ms", "millisecond msec msecond", 1),
    ("s", "second sec", 1000),
    ("m", "minute min", 60_000),
    ("h", "hour", 3_600_000),
    ("d", "day", _DAY),
    ("w", "week", 7 * _DAY),
    ("mo", "month", 30 * _DAY),
    ("y", "year", 365 * _DAY),
)

FILTERS.add(_PREFIX + "dict", sight="members")(lambda pairs: dict(pairs))
FILTERS.add(_PREFIX + "dict_kv", sight="shape")(lambda value, key: {key: value})
FILTERS.add(_PREFIX + "counter")(lambda members: dict(Counter(members)))
FILTERS.add(_PREFIX + "version_sort")(lambda value, reverse=False: sorted(value, key=loose_version, reverse=reverse))
FILTERS.add(_PREFIX + "groupby_as_dict", sight="members")(
    lambda members, attribute: rekey_on_member(members, attribute)
)


@FILTERS.add(_PREFIX + "accumulate", takes_run=True)
def accumulate(run: Operations, members: Any) -> list[Any]:
    if not all(isinstance(member, int | float) for member in members):
        require_size(len(members) * run.survey(members).size / 2)
    return list(itertools.accumulate(members))


def _lists(terms: tuple[Any, ...], flatten: bool) -> list[list[Any]]:
    for term in terms:
        require(term, list | str, "lists")
    if not flatten:
        return list(terms)
    return [one for term in terms for one in (term if all(isinstance(inner, list | str) for inner in term) else [term])]


def _list_operation(name: str, keep: Callable[[bool, bool], bool]) -> None:
    def of_two(left: list[Any], right: list[Any]) -> list[Any]:
        in_left, in_right = Bag(left), Bag(right)
        return distinct(member for member in (*left, *right) if keep(member in in_left, member in in_right))

    def operate(*terms: Any, flatten: bool = False) -> list[Any]:
        return reduce(of_two, _lists(terms, flatten) or [[]])

    FILTERS.add(f"{_PREFIX}lists_{name}", slow=True)(operate)


_list_operation("union", lambda left, right: True)
_list_operation("intersect", lambda left, right: left and right)
_list_operation("difference", lambda left, right: left and not right)
_list_operation("symmetric_difference", lambda left, right: left != right)


@FILTERS.add(_PREFIX + "lists_mergeby", slow=True)
def lists_mergeby(*terms: Any, recursive: bool = False, list_merge: str = "replace") -> list[Any]:
    def under(later: list[Any], earlier: list[Any]) -> list[Any]:
        by_index: dict[Any, Any] = {}
        for member in (*earlier, *later):
            require(member, dict, "lists of mappings")
            if index in member:
                by_index[member[index]] = merged(by_index.get(member[index], {}), member, recursive, list_merge)
        return [by_index[key] for key in sorted(by_index)]

    index = terms[-1]
    require(index, str, "the name of a key after its lists")
    return reduce(under, reversed(_lists(terms[:-1], flatten=True) or [[]]))


def key_matcher(target: Any, matching: str, equal: str) -> Callable[[str], bool]:
    """`equal` is the collection's word for plain equality."""
    wanted = (target,) if isinstance(target, str) else tuple(target)
    matchers: dict[str, Callable[[str], bool]] = {
        equal: lambda key: key in wanted,
        "starts_with": lambda key: key.startswith(wanted),
        "ends_with": lambda key: key.endswith(wanted),
        "regex": lambda key: any(re.match(pattern, key) for pattern in wanted),
    }
    if matching not in matchers:
        raise Misuse(f"matches only by {', '.join(f'`{name}`' for name in matchers)}")
    return matchers[matching]


def _chosen_keys(keep: bool, data: Any, target: Any = None, matching_parameter: str = "equal") -> list[Any]:
    require(data, list, "a list")
    if not target:
        raise Misuse("needs a `target`")
    matches = key_matcher(target, matching_parameter, "equal")
    return [{key: value for key, value in member.items() if matches(key) is keep} for member in data]


FILTERS.add(_PREFIX + "keep_keys", sight="members", slow=True)(partial(_chosen_keys, True))
FILTERS.add(_PREFIX + "remove_keys", sight="members", slow=True)(partial(_chosen_keys, False))


@FILTERS.add(_PREFIX + "to_time_unit")
def to_time_unit(human_time: str, unit: str = "ms", year: float = 365, month: float = 30) -> float:
    def milliseconds(name: str) -> float:
        for short, names, length in _UNITS:
            if name == short or name.rstrip("s") in names.split():
                return {"y": year * _DAY, "mo": month * _DAY}.get(short, length)
        raise Misuse("does not know that unit of time")

    if human_time == "0":
        return 0
    amounts = [re.match(r"(-?\d+)(\w+)", word) for word in human_time.split()]
    if not all(amounts):
        raise Misuse("needs a time such as `1h 30m`")
    return round(sum(int(amount[1]) * milliseconds(amount[2]) for amount in amounts if amount) / milliseconds(unit), 12)


for _short, _names, _ in _UNITS:
    FILTERS.add(f"{_PREFIX}to_{_names.split()[0]}s")(partial(to_time_unit, unit=_short))
