"""The variables that one host sees in one play, as typed, in Ansible's order of precedence."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from enum import IntEnum

from pytest_applier.values.findings import Finding, Location
from pytest_applier.values.traced import Traced


class Level(IntEnum):
    """A later level wins."""

    ROLE_DEFAULTS = 0
    INVENTORY = 1
    PLAY = 2
    ROLE_VARS = 3
    TASK = 4
    INCLUDED = 5
    FACTS = 6
    PARAMETERS = 7
    EXTRA = 8
    MAGIC = 9


class Fixed(dict[str, Traced]):
    """Definitions that nobody changes, so that an evaluator need not compare them on every call."""


def _precedence(layer: tuple[Level, Mapping[str, Traced]]) -> int:
    return -layer[0]


class HostState:
    """What tasks leave behind on a host. It outlives the play."""

    def __init__(self) -> None:
        self.included: dict[str, Traced] = {}
        self.facts: dict[str, Traced] = {}
        # Why names may have been set that we do not know of. While there is a reason, an undefined name is unknown.
        self.blind_spot: Finding | None = None
        # Asked only about an undefined name whose use would fail. A finding makes it unknown, for that reason.
        self.explain_undefined: Callable[[str, Location | None], Finding | None] | None = None


class Variables(Mapping[str, Traced]):
    def __init__(
        self,
        levels: Mapping[Level, Mapping[str, Traced]],
        state: HostState | None = None,
        hostvars: Mapping[str, Variables] | None = None,
    ) -> None:
        self.state = state or HostState()
        self.hostvars = {} if hostvars is None else hostvars
        self.layers = [(Level.INCLUDED, self.state.included), (Level.FACTS, self.state.facts), *levels.items()]
        self.layers.sort(key=_precedence)

    def overlaid(self, level: Level, definitions: Mapping[str, Traced]) -> Variables:
        """A view with more definitions, which win over the others of their level. Facts stay shared."""
        view = object.__new__(Variables)
        view.state, view.hostvars = self.state, self.hostvars
        above = bisect_left(self.layers, -level, key=_precedence)
        view.layers = [*self.layers[:above], (level, definitions), *self.layers[above:]]
        return view

    def level_of(self, name: str) -> Level | None:
        return next((level for level, definitions in self.layers if name in definitions), None)

    def find(self, name: str) -> Traced | None:
        for _, definitions in self.layers:
            if name in definitions:
                return definitions[name]
        return None

    def __getitem__(self, name: str) -> Traced:
        if (definition := self.find(name)) is None:
            raise KeyError(name)
        return definition

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.find(name) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(name for _, definitions in reversed(self.layers) for name in definitions))

    def __len__(self) -> int:
        return sum(1 for _ in self)
