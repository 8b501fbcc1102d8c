"""The `loop` variable of a `{% for %}`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pytest_applier.templating.values import Function, Record
from pytest_applier.values.traced import Traced


class Loop(Record):
    def __init__(self, members: list[Traced], depth: int, recurse: Callable[[Traced], Traced]) -> None:
        self.members = members
        self.depth = depth
        self.recurse = recurse
        self.index = 0
        self._last_seen: list[Any] | None = None

    def call(self, arguments: list[Traced], options: dict[str, Traced]) -> Traced:
        return self.recurse(arguments[0] if arguments else Traced(None))

    def field(self, name: str) -> Traced | None:
        index, length = self.index, len(self.members)
        if name in ("previtem", "nextitem"):
            neighbour = index + (1 if name == "nextitem" else -1)
            return self.members[neighbour] if 0 <= neighbour < length else None
        if name in ("cycle", "changed"):
            return Traced(Function(self._cycle if name == "cycle" else self._changed, f"<method {name}>"))
        counts = {
            "index": index + 1,
            "index0": index,
            "revindex": length - index,
            "revindex0": length - index - 1,
            "first": index == 0,
            "last": index == length - 1,
            "length": length,
            "depth": self.depth + 1,
            "depth0": self.depth,
        }
        return Traced(counts[name]) if name in counts else None

    def _cycle(self, arguments: list[Traced], options: dict[str, Traced]) -> Traced:
        return arguments[self.index % len(arguments)] if arguments else Traced(None)

    def _changed(self, arguments: list[Traced], options: dict[str, Traced]) -> Traced:
        previous, self._last_seen = self._last_seen, [argument.value for argument in arguments]
        return Traced(previous != self._last_seen, sources=tuple(arguments))
