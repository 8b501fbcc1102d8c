"""The plugins of ansible.utils that work on lists and mappings."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pytest_applier.templating.plugins.community_general import key_matcher
from pytest_applier.templating.plugins.dispatch import apply
from pytest_applier.templating.plugins.registry import Hidden, Lookups, Options, Plugins, Terms
from pytest_applier.templating.values import Misuse
from pytest_applier.values.kinds import type_name
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown

if TYPE_CHECKING:
    from pytest_applier.templating.operations import Operations

FILTERS = Plugins()
LOOKUPS = Lookups()
_NO = Traced(False)


def _require_structure(data: Any) -> None:
    if not isinstance(data, dict | list):
        raise Misuse(f"needs a mapping or a list, and gets {type_name(data)}")


@FILTERS.add("ansible.utils.remove_keys", sight="shape", slow=True)
def remove_keys(data: Any, target: Any, matching_parameter: str = "equality") -> Any:
    matches = key_matcher(target, matching_parameter, "equality")

    def without(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: without(member) for key, member in value.items() if not matches(key)}
        if isinstance(value, list):
            # Empty and false members go too, but not a list that only this makes empty.
            pairs = ((member, without(member)) for member in value)
            return [kept for member, kept in pairs if (member if isinstance(member, list) else kept)]
        return value

    _require_structure(data)
    return without(data)


@FILTERS.add("ansible.utils.keep_keys", sight="shape", slow=True)
def keep_keys(data: Any, target: Any, matching_parameter: str = "equality") -> Any:
    matches = key_matcher(target, matching_parameter, "equality")

    def only(value: Any) -> Any:
        if is_unknown(value):
            raise Hidden
        if isinstance(value, list):
            return [kept for kept in map(only, value) if kept]
        if not isinstance(value, dict):
            return None
        members = {key: member if matches(key) else only(member) for key, member in value.items()}
        return {key: member for key, member in members.items() if member or matches(key)}

    _require_structure(data)
    return only(data)


@FILTERS.add("ansible.utils.index_of", sight="traced")
def index_of(
    run: Operations,
    data: Traced,
    test: Traced,
    value: Traced | None = None,
    key: Traced | None = None,
    wantlist: Traced = _NO,
    fail_on_missing: Traced = _NO,
) -> Traced:
    inputs = [given for given in (data, test, value, key) if given]
    run.require_defined(*inputs)
    name = run.decided(test).value
    wanted = not name.startswith(("!", "not "))
    name = "==" if name == "!=" else name.removeprefix("not ").lstrip("!")
    other = [value] if value and value.value is not None else []
    if other and name == "in" and not isinstance(other[0].value, list):
        other = [Traced.sequence(other)]
    positions = []
    for position, member in enumerate(run.each(data)):
        if key and not isinstance(run.decided(member).value, dict):
            raise Misuse("needs mappings, since it is given a key")
        tested = member.get(run.decided(key).value) if key else member
        if tested is None and fail_on_missing.value:
            raise Misuse("finds a member without the key")
        if tested and bool(run.decided(apply(run, "test", name, [tested, *other], {})).value) is wanted:
            positions.append(position)
    return run.made(positions[0] if len(positions) == 1 and not wantlist.value else positions, inputs, "index_of")


@LOOKUPS.add("ansible.utils.index_of", needs="nothing")
def _index_of(run: Operations, terms: Terms, options: Options) -> Terms:
    found: Traced = index_of(run, *terms, **options)
    return found.members() if isinstance(found.value, list) else [found]
