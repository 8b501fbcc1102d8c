"""Ansible's filters on lists and mappings."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from types import UnionType
from typing import TYPE_CHECKING, Any

from pytest_applier.templating.budget import require_count
from pytest_applier.templating.plugins.merging import merged
from pytest_applier.templating.plugins.registry import Plugins
from pytest_applier.templating.values import UNDEFINED, Misuse, first_undefined
from pytest_applier.values.kinds import type_name
from pytest_applier.values.unknown import is_unknown

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations

FILTERS = Plugins()


def require(value: Any, kind: type | UnionType, wanted: str) -> None:
    if not isinstance(value, kind):
        raise Misuse(f"needs {wanted}, and gets {type_name(value)}")


@FILTERS.add("combine", sight="members", takes_run=True)
def combine(run: Operations, *mappings: Any, recursive: bool = False, list_merge: str = "replace") -> Any:
    if run.ansible.core_plugins and not run.ansible.data_tagging and run.survey.once(mappings).holds & UNDEFINED:
        first_undefined(mappings).fail()
    result: dict[Any, Any] = {}
    given = flatten(run, mappings, 1) if run.ansible.core_plugins else _spread(mappings)
    if len(given) == 1 and run.ansible.core_plugins:
        return given[0]
    for mapping in given:
        require(mapping, dict, "mappings")
        if result and run.ansible.data_tagging and run.survey(mapping).holds & UNDEFINED:
            first_undefined(mapping).fail()
        result = merged(result, mapping, recursive, list_merge)
    return result


def _spread(terms: Iterable[Any]) -> list[Any]:
    return [member for term in terms for member in (term if isinstance(term, list) else [term])]


@FILTERS.add("dict2items", sight="shape")
def dict2items(mapping: Any, key_name: str = "key", value_name: str = "value") -> list[dict[str, Any]]:
    require(mapping, dict, "a mapping")
    return [{key_name: key, value_name: member} for key, member in mapping.items()]


@FILTERS.add("items2dict", sight="members")
def items2dict(members: Any, key_name: str = "key", value_name: str = "value") -> dict[Any, Any]:
    require(members, list, "a list")
    return {member[key_name]: member[value_name] for member in members}


@FILTERS.add("flatten", sight="members", takes_run=True)
def flatten(run: Operations, members: Any, levels: int | None = None, skip_nulls: bool = True) -> list[Any]:
    flat = []
    for member in members:
        if skip_nulls and member in (None, "None", "null"):
            if run.ansible.core_plugins:
                continue
            break
        if isinstance(member, list | tuple) and (levels is None or levels >= 1):
            flat += flatten(run, member, None if levels is None else int(levels) - 1, skip_nulls)
        else:
            flat.append(member)
    return flat


@FILTERS.add("subelements", sight="members")
def subelements(parents: Any, path: Any, skip_missing: bool = False) -> list[tuple[Any, Any]]:
    if not isinstance(parents, dict):
        require(parents, list, "a list or a mapping")
    pairs = []
    for parent in parents.values() if isinstance(parents, dict) else parents:
        children = parent
        for key in path.split(".") if isinstance(path, str) else path:
            if isinstance(children, dict) and key not in children:
                if not skip_missing:
                    raise Misuse(f"finds no `{key}` in a member")
                children = []
                break
            children = children if is_unknown(children) else children[key]
        children = [children] if is_unknown(children) else children
        require(children, list, "a list under its key")
        pairs += [(parent, child) for child in children]
    return pairs


@FILTERS.add("rekey_on_member", sight="members")
def rekey_on_member(members: Any, key: Any, duplicates: str = "error") -> dict[Any, Any]:
    result: dict[Any, Any] = {}
    for member in members.values() if isinstance(members, dict) else members:
        require(member, dict, "mappings")
        if member[key] in result and duplicates != "overwrite":
            raise Misuse("finds two members with the same key")
        result[member[key]] = member
    return result


def distinct(members: Iterable[Any], key: Callable[[Any], Any] = lambda member: member) -> list[Any]:
    seen = Bag(())
    kept = []
    for member in members:
        if key(member) not in seen:
            seen.add(key(member))
            kept.append(member)
    return kept


class Bag:
    """A set that also takes lists and mappings."""

    def __init__(self, members: Iterable[Any]) -> None:
        self._members = {self._frozen(member) for member in members}

    def _frozen(self, value: Any) -> Hashable:
        if isinstance(value, dict):
            return frozenset((key, self._frozen(member)) for key, member in value.items())
        return (type(value), *map(self._frozen, value)) if isinstance(value, list | tuple) else value

    def add(self, member: Any) -> None:
        self._members.add(self._frozen(member))

    def __contains__(self, member: Any) -> bool:
        return self._frozen(member) in self._members


@FILTERS.add("unique", sight="members", takes_run=True)
def unique(run: Operations, members: Any, case_sensitive: bool | None = None, attribute: Any = None) -> list[Any]:
    case_sensitive = case_sensitive or "unique(case_sensitive)" in run.ansible.lacks
    members = list(members)
    # Jinja's own filter, which ignores case, is tried first, and only copes with scalars.
    scalars_only = attribute is not None or all(isinstance(member, Hashable) for member in members)

    def key(member: Any) -> Any:
        for step in str(attribute).split(".") if attribute is not None else ():
            member = member[int(step) if step.isdigit() else step]
        return member.lower() if isinstance(member, str) and scalars_only and not case_sensitive else member

    return distinct(members, key)


def _set_operation(name: str, keep: Callable[[bool, bool], bool]) -> None:
    def operate(run: Operations, left: Any, right: Any) -> list[Any]:
        # Ansible's order is arbitrary for scalars on later releases. This is the order of the earlier ones.
        left, right = list(left), list(right)
        in_left, in_right = Bag(left), Bag(right)
        kept = [member for member in (*left, *right) if keep(member in in_left, member in in_right)]
        return distinct(kept) if run.ansible.core_plugins else list(unique(run, kept))

    FILTERS.add(name, sight="members", takes_run=True)(operate)


_set_operation("union", lambda left, right: True)
_set_operation("intersect", lambda left, right: left and right)
_set_operation("difference", lambda left, right: left and not right)
_set_operation("symmetric_difference", lambda left, right: left != right)


@FILTERS.add("zip", sight="shape")
def zip_(*lists: Any, strict: bool = False) -> Iterator[Any]:
    return zip(*lists, strict=strict)


FILTERS.add("zip_longest", sight="shape")(itertools.zip_longest)


@FILTERS.add("product", sight="shape")
def product(*lists: Any, repeat: int = 1) -> Iterator[Any]:
    pools = [list(members) for members in lists]
    require_count(repeat)
    require_count(math.prod(float(len(pool)) for pool in pools) ** min(repeat, 30) * len(pools) * repeat)
    return itertools.product(*pools, repeat=repeat)


def _arrangements(function: Callable[..., Iterator[Any]], count: Callable[[int, int], int]) -> None:
    def arrange(members: Any, r: int | None = None) -> Iterator[Any]:
        pool = list(members)
        size = len(pool) if r is None else r
        require_count(size)
        require_count(count(len(pool), min(size, 30)) * size)
        return function(pool, r)

    FILTERS.add(function.__name__, sight="shape")(arrange)


_arrangements(itertools.permutations, math.perm)
_arrangements(itertools.combinations, math.comb)
