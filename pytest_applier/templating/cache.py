"""Evaluated definitions, each kept until something that it read is defined otherwise."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from pytest_applier.templating.repeated_texts import RepeatedTexts
from pytest_applier.values.findings import Finding
from pytest_applier.values.traced import Traced
from pytest_applier.values.variables import Fixed, Level, Variables

# What else a result may depend on, watched like the names of variables.
ANY_VARIABLE = "<any variable>"
BLIND_SPOT = "<blind spot>"
SURROUNDINGS = "<surroundings>"
OUTSIDE = "<outside>"  # the cluster, the environment, the user's own lookups: they may differ on every call
# A larger set of definitions at these levels is taken not to change, and so is a mapping that is not a `dict`,
# unless it has a `revision` that says so.
_FIXED_LEVELS = (Level.INVENTORY, Level.EXTRA)
_COMPARED_DEFINITIONS = 64
_NONE: Mapping[str, Finding] = {}


class Entry:
    """A definition and its value, in which each leaf that failed is an unknown value."""

    __slots__ = ("failure", "holes", "key", "other_readers", "public", "raw", "reader", "traced", "unsafe", "valid")

    def __init__(self, raw: Traced, scope: object = None) -> None:
        self.raw = self.traced = raw
        # A later value of the same definition takes this one's place among readers, which lets it be freed.
        self.key = id(raw) << 64 | id(scope)
        # What Ansible would stop on, if it needed all of the value.
        self.failure: Finding | None = None
        # Each failure in the value, by the marker that stands for it.
        self.holes = _NONE
        # Whether any text in it is unsafe.
        self.unsafe = False
        self.public: Traced | None = None
        # The entries that were made from this one. Most have just one, their parent, and are spared a mapping.
        self.reader: Entry | None = None
        self.other_readers: Entries | None = None
        self.valid = True

    def read_by(self, reader: Entry) -> None:
        if self.reader is None or self.reader.key == reader.key:
            self.reader = reader
        elif self.other_readers is None:
            self.other_readers = {reader.key: reader}
        else:
            self.other_readers[reader.key] = reader

    def invalidate(self) -> list[Entry]:
        """Gives its readers, which are stale too."""
        readers = [self.reader, *(self.other_readers or {}).values()] if self.reader else []
        self.valid, self.reader, self.other_readers = False, None, None
        return readers


Entries = dict[int, Entry]


class _Layer:
    """Definitions of one level, and what they were at the last call."""

    __slots__ = ("definitions", "listed", "rank", "revision", "seen")

    def __init__(self, level: Level, definitions: Mapping[str, Traced]) -> None:
        self.definitions = definitions
        self.rank = 0  # among the layers, by precedence
        self.revision = getattr(definitions, "revision", None)
        # The names that it had at that revision.
        self.listed = [] if self.revision is None else list(definitions)
        is_fixed = level in _FIXED_LEVELS and isinstance(definitions, dict) and len(definitions) > _COMPARED_DEFINITIONS
        may_change = isinstance(definitions, dict) and not (is_fixed or isinstance(definitions, Fixed))
        self.seen = dict(definitions) if may_change else definitions


def _changed(before: Mapping[str, Traced], now: Mapping[str, Traced]) -> list[str]:
    redefined = [name for name, definition in now.items() if before.get(name) is not definition]
    return [*redefined, *before.keys() - now.keys()]


class DefinitionCache:
    def __init__(self) -> None:
        self.entries: dict[Traced, Entry] = {}
        self.texts = RepeatedTexts()
        self._readers: dict[str, Entries] = {}
        self._definitions: dict[str, Traced | None] = {}
        self._layers: dict[tuple[Level, int], _Layer] = {}
        self._surroundings: object = None
        self._blind_spot: object = None
        self._variables: Variables | None = None

    def watch(self, name: str, reader: Entry) -> None:
        self._readers.setdefault(name, {})[reader.key] = reader

    def definition(self, variables: Variables, name: str) -> Traced | None:
        if name not in self._definitions:
            self._definitions[name] = variables.find(name)
        return self._definitions[name]

    def refresh(self, variables: Variables, surroundings: object, excused: object) -> None:
        """Drops what has gone stale. The cost follows what changed, not what is kept."""
        stale = [OUTSIDE]
        if self._surroundings != surroundings:
            stale.append(SURROUNDINGS)
        if self._blind_spot != (blind_spot := (variables.state.blind_spot, excused)):
            stale.append(BLIND_SPOT)
        self._surroundings, self._blind_spot = surroundings, blind_spot
        if suspects := self._suspects(variables):
            stale.append(ANY_VARIABLE)
        for name in suspects:
            if name in self._definitions and self._definitions[name] is not variables.find(name):
                del self._definitions[name]
                stale.append(name)
        pending = [reader for name in stale for reader in self._readers.pop(name, {}).values()]
        while pending:
            pending += pending.pop().invalidate()

    def _suspects(self, variables: Variables) -> list[str]:
        """The names whose definition may have changed since the last call."""
        suspects: list[str] = []
        if variables is not self._variables:
            suspects += self._take_layers(variables)
        for layer in self._layers.values():
            if layer.seen is not layer.definitions and layer.seen != layer.definitions:
                suspects += _changed(layer.seen, layer.definitions)
                layer.seen = dict(layer.definitions)
            elif layer.revision is not None and layer.revision != (revision := layer.definitions.revision):  # type: ignore[attr-defined]
                earlier, layer.listed, layer.revision = layer.listed, list(layer.definitions), revision
                suspects += (ANY_VARIABLE, *earlier, *layer.listed)
        return suspects

    def _take_layers(self, variables: Variables) -> list[str]:
        """Gives the names that may be in a layer which has come, gone or moved."""
        before, self._variables, self._layers = self._layers, variables, {}
        suspects: list[str] = []
        last_rank = -1
        for level, definitions in variables.layers:
            key = level, id(definitions)
            if key in self._layers:
                continue
            layer = before.pop(key, None)
            if layer is None:
                layer = _Layer(level, definitions)
                suspects += self._known(layer)
            elif layer.rank < last_rank:
                suspects += (ANY_VARIABLE, *self._definitions)
            else:
                last_rank = layer.rank
            layer.rank = len(self._layers)
            self._layers[key] = layer
        for layer in before.values():
            suspects += self._known(layer)
        return suspects

    def _known(self, layer: _Layer) -> Iterable[str]:
        seen = layer.seen
        if isinstance(seen, dict):
            return [ANY_VARIABLE, *(self._definitions.keys() & seen.keys())] if seen else ()
        if layer.revision is not None:
            return [ANY_VARIABLE, *layer.listed]
        return [ANY_VARIABLE, *(name for name in self._definitions if name in seen)]
