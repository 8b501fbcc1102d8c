"""From needs to values. A setting is set, tried in other forms and left out as one: a field, or a whole list."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from pytest_applier.explore.forms import Forms
from pytest_applier.explore.space import Space
from pytest_applier.explore.wants import (
    DEFINED,
    EACH,
    EACH_VALUE,
    MISSING,
    Input,
    Need,
    Path,
    Source,
    Want,
    Way,
    allows_members,
    satisfies,
)

_MOST_FORMS = 5
_MARKS = (Source.GUESS, Source.DEFAULT)
# Against 1 for any other input.
_COSTS = {Source.GUESS: 2.5, Source.STATUS: 1.6, Source.OBJECT: 1.2, Source.CONTENT: 0.1, Source.DEFAULT: 0.0}


class InputSetting(NamedTuple):
    # It is never empty. The first is in use.
    forms: tuple[Any, ...]
    # False where the code or the schema names the value, and for a switch.
    is_invented: bool

    @property
    def value(self) -> Any:
        return self.forms[0]


InputSettings = dict[Input, InputSetting]


class _Impossible(Exception):
    pass


class Assigner:
    def __init__(self, space: Space) -> None:
        self.space = space
        self.forms = Forms(space)
        self.unit = cache(self._unit)
        self.is_met = cache(self._is_met)
        self.is_possible = cache(self._is_possible)
        self.cost = cache(self._cost)
        self.by_unit = cache(self._by_unit)
        self._forms_for = cache(self._all_forms)

    def forget(self) -> None:
        """After more has become known of how the inputs are used."""
        self.forms.invented.cache_clear()
        self.forms.kind.cache_clear()
        self._forms_for.cache_clear()
        self.is_possible.cache_clear()

    def _cost(self, way: Way, sample: int = 0) -> float:
        return sum(_COSTS.get(need[0].source, 1.0) for need in way if not self.is_met(need, sample))

    def _is_possible(self, way: Way) -> bool:
        return not contradicts(way) and all(
            self._forms_for(unit, needs, 0) is not None or any(self._is_held(needs))
            for unit, needs in self.by_unit(way).items()
        )

    def _by_unit(self, needs: Way) -> dict[Input, tuple[Need, ...]]:
        units: dict[Input, tuple[Need, ...]] = {}
        for need in needs:
            if need[0].source not in _MARKS:
                unit = self.unit(need[0])
                units[unit] = (*units.get(unit, ()), need)
        return units

    def forms_for(self, unit: Input, needs: tuple[Need, ...], sample: int) -> tuple[Any, ...] | None:
        """Empty if it may stay as it is, and None if no value will do."""
        return self._forms_for(unit, needs, sample)

    def holds(self, unit: Input, needs: tuple[Need, ...], setting: InputSetting | None, sample: int) -> bool:
        value = setting.value if setting else self.space.held(unit, sample)
        return all(_has(value, at.path[len(unit.path) :], want) for at, want in needs)

    def is_invented(self, unit: Input, needs: tuple[Need, ...], value: Any) -> bool:
        if isinstance(value, bool) or "enum" in self.space.schema(unit) or (value == {} and self.forms.is_holder(unit)):
            return False
        # A sign such as `**` means something to the code that compares with it, and to nothing else.
        return (
            value is MISSING
            or not value
            or is_odd_text(value)
            or not any(want.names_a_value for at, want in needs if at == unit)
        )

    def _is_held(self, needs: tuple[Need, ...]) -> Iterable[bool]:
        return (all(self.is_met(need, sample) for need in needs) for sample in range(len(self.space.facts.samples)))

    def _unit(self, at: Input) -> Input:
        root = Input(at.source, at.path[:1])
        default = self.space.default_of(root) if at.source is Source.SPEC and at.path else None
        if default and default.value and not self.space.is_in_sample(root, 0):
            return root  # a resource's value replaces the role's default whole
        end = next((place for place, key in enumerate(at.path) if key in (EACH, EACH_VALUE)), None)
        return Input(at.source, at.path[:end])

    def _is_met(self, need: Need, sample: int) -> bool:
        at, want = need
        if at.source in _MARKS:
            return False
        unit = self.unit(at)
        return _has(self.space.held(unit, sample), at.path[len(unit.path) :], want)

    def _all_forms(self, unit: Input, needs: tuple[Need, ...], sample: int) -> tuple[Any, ...] | None:
        if all(self.is_met(need, sample) for need in needs):
            return ()
        wants = [(at.path[len(unit.path) :], want) for at, want in needs]
        held = self.space.held(unit, sample)
        try:
            forms = [self._built(unit, wants, held, turn, 0) for turn in range(_MOST_FORMS)]
        except _Impossible:
            return None
        return tuple({repr(form): form for form in forms}.values())

    def _built(self, at: Input, wants: list[tuple[Path, Want]], held: Any, turn: int, member: int) -> Any:
        own = [want for path, want in wants if not path]
        inner: dict[str, list[tuple[Path, Want]]] = {}
        for path, want in wants:
            if path:
                inner.setdefault(path[0], []).append((path[1:], want))
        is_collection = EACH in inner or EACH_VALUE in inner
        if not all(satisfies(held, want) for want in own) or (is_collection and not _is_full(held)):
            forms = self.forms.candidates(at, own or [DEFINED], member)
            if not forms:
                raise _Impossible
            held = forms[min(turn, len(forms) - 1)]
        if all(_has(held, path, want) for path, want in wants):
            return held
        if EACH in inner and isinstance(held, list):
            return [self._built(at.child(EACH), inner[EACH], one, turn, place + 1) for place, one in enumerate(held)]
        if EACH in inner or not (isinstance(held, dict) or held is MISSING or self.forms.kind(at) == "object"):
            raise _Impossible
        built = dict(held) if isinstance(held, dict) else {}
        for key, below in inner.items():
            for name in list(built) if key == EACH_VALUE else [key]:
                built[name] = self._built(at.child(key), below, built.get(name, MISSING), turn, member)
        return {name: value for name, value in built.items() if value is not MISSING}


def is_odd_text(value: Any) -> bool:
    return isinstance(value, str) and "\n" not in value and not re.match(r"[\w/]", value)


def _is_full(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def _has(value: Any, path: Path, want: Want) -> bool:
    if not path:
        return satisfies(value, want)
    if path[0] not in (EACH, EACH_VALUE):
        return _has(value.get(path[0], MISSING) if isinstance(value, dict) else MISSING, path[1:], want)
    members = value.values() if isinstance(value, dict) and path[0] == EACH_VALUE else value
    return _is_full(value) and any(_has(member, path[1:], want) for member in members)


@lru_cache(maxsize=20_000)
def emptied(way: Way) -> set[Input]:
    return {at for at, want in way if not allows_members(want)}


@lru_cache(maxsize=20_000)
def filled(way: Way) -> set[Input]:
    """What must have members."""
    return {holder for at, want in way if want != ~DEFINED for holder in _holders(at)}


@lru_cache(maxsize=20_000)
def _holders(at: Input) -> list[Input]:
    return [Input(at.source, at.path[:end]) for end in range(len(at.path))] if len(at.path) > 1 else []


def contradicts(way: Way) -> bool:
    holders = filled(way)
    return bool(holders) and not holders.isdisjoint(emptied(way))


def as_inputs(settings: Mapping[Input, InputSetting], space: Space, sample: int) -> dict[str, Any]:
    """As `--applier-input` takes them."""
    inputs: dict[str, Any] = {}
    for at in sorted(settings, key=lambda at: (len(at.path), at.name)):
        value = settings[at].value
        if at.source is Source.PLATFORM:
            inputs[at.source.value] = "openshift" if value else "kubernetes"
        elif at.source is Source.OBJECT:
            inputs.setdefault(at.source.value, []).append(at.path[0])
        elif at.source is Source.ENVIRONMENT:
            inputs[at.name] = value
        else:
            _put(inputs, (*filter(None, [at.source.value]), *at.path), None if value is MISSING else value)
    return inputs


def _put(holder: dict[str, Any], path: Path, value: Any) -> None:
    """Forms are shared, so whatever is added to is copied first."""
    for key in path[:-1]:
        holder[key] = dict(holder[key]) if isinstance(holder.get(key), dict) else {}
        holder = holder[key]
    holder[path[-1]] = value
