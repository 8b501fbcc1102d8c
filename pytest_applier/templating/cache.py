"""Evaluated definitions, each kept until something that it read is defined otherwise."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from pytest_applier.values.findings import Finding
from pytest_applier.values.traced import Traced
from pytest_applier.values.variables import Variables

# What else a result may depend on, watched like the names of variables.
ANY_VARIABLE = "<any variable>"
BLIND_SPOT = "<blind spot>"
SURROUNDINGS = "<surroundings>"
OUTSIDE = "<outside>"  # the cluster, the environment, the user's own lookups: they may differ on every call
# A larger set of definitions is taken to be fixed, unless it holds a host's facts.
_COMPARED_DEFINITIONS = 64
_NONE: Mapping[str, Finding] = {}


class Entry:
    """A definition and its value, in which each leaf that failed is an unknown value."""

    __slots__ = ("dependents", "failure", "holes", "key", "public", "raw", "traced", "unsafe", "valid")

    def __init__(self, raw: Traced, scope: object = None) -> None:
        self.raw = self.traced = raw
        # A later value of the same definition takes this one's place among readers, which lets it be freed.
        self.key = id(raw), id(scope)
        # What Ansible would stop on, if it needed all of the value.
        self.failure: Finding | None = None
        # Each failure in the value, by the marker that stands for it.
        self.holes = _NONE
        # Whether any text in it is unsafe.
        self.unsafe = False
        self.public: Traced | None = None
        self.dependents: Entries = {}
        self.valid = True


Entries = dict[tuple[int, int], Entry]


class Cache:
    def __init__(self) -> None:
        self.entries: dict[int, Entry] = {}
        self._readers: dict[str, Entries] = {}
        self._definitions: dict[str, Traced | None] = {}
        self.layers: list[tuple[Any, Mapping[str, Traced], Mapping[str, Traced]]] = []
        self._settings: dict[str, object] = {}

    def watch(self, name: str, reader: Entry) -> None:
        self._readers.setdefault(name, {})[reader.key] = reader

    def definition(self, variables: Variables, name: str) -> Traced | None:
        if name not in self._definitions:
            self._definitions[name] = variables.get(name)
        return self._definitions[name]

    def refresh(self, variables: Variables, surroundings: object, excused: object) -> None:
        """Drops what has gone stale. The cost follows what changed, not what is kept."""
        stale = [OUTSIDE]
        for name, setting in ((BLIND_SPOT, (variables.state.blind_spot, excused)), (SURROUNDINGS, surroundings)):
            if self._settings.get(name) != setting:
                self._settings[name] = setting
                stale.append(name)
        if suspects := self._suspects(variables):
            stale.append(ANY_VARIABLE)
        for name in suspects:
            if name in self._definitions and self._definitions[name] is not variables.get(name):
                del self._definitions[name]
                stale.append(name)
        pending = [reader for name in stale for reader in self._readers.pop(name, {}).values()]
        while pending:
            entry = pending.pop()
            entry.valid = False
            pending += entry.dependents.values()
            entry.dependents = {}

    def _suspects(self, variables: Variables) -> list[str]:
        """The names whose definition may have changed since the last call."""
        state = variables.state
        before = {(level, id(layer)): seen for level, layer, seen in self.layers}
        places = {key: place for place, key in enumerate(before)}
        order = [places[level, id(layer)] for level, layer in variables.layers if (level, id(layer)) in places]
        self.layers = []
        suspects = [] if order == sorted(order) else [ANY_VARIABLE, *self._definitions]
        for level, layer in variables.layers:
            seen = before.pop((level, id(layer)), None)
            if seen is None or (seen is not layer and seen != layer):
                suspects += self._known(layer) if seen is None else _differences(seen, layer)
                changeable = layer is state.facts or layer is state.included or _is_small(layer, _COMPARED_DEFINITIONS)
                seen = dict(layer) if changeable else layer
            self.layers.append((level, layer, layer if seen is None else seen))
        for seen in before.values():
            suspects += self._known(seen)
        return suspects

    def _known(self, layer: Mapping[str, Traced]) -> Iterable[str]:
        return layer if _is_small(layer, len(self._definitions)) else [ANY_VARIABLE, *self._definitions]


def _is_small(layer: Mapping[str, Traced], size: int) -> bool:
    # Another kind of mapping may answer for names that it does not list.
    return isinstance(layer, dict) and len(layer) <= size


def _differences(old: Mapping[str, Traced], new: Mapping[str, Traced]) -> list[str]:
    return [name for name, _ in old.items() ^ new.items()]
