"""A variable that generates its value, read in two places that each get another."""

from __future__ import annotations

from collections.abc import Iterator

from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import Finding, Location, Related, warning
from pytest_applier.values.stand_ins import Origin, StandIn, StandIns, stand_ins_behind
from pytest_applier.values.traced import Traced


class _Read(NamedTuple):
    location: Location | None
    drawn: StandIn
    # Not by way of another variable. Two variables that both call one generator are meant to differ.
    direct: bool


class Redrawn:
    def __init__(self) -> None:
        # By the variable and the expression that draws: the first read at each place.
        self._reads: dict[tuple[str, Location | None], dict[Location | None, _Read]] = {}
        self._reported: set[Location | None] = set()

    def check(self, document: Traced, stand_ins: StandIns | None) -> Iterator[Finding]:
        if stand_ins is None or stand_ins.run_number > 1 or not stand_ins.drawing_variables:
            return
        for name, read in _reads_in(document, stand_ins.drawing_variables):
            earlier = self._reads.setdefault((name, read.drawn.location), {})
            other = next((other for other in earlier.values() if _disagree(read, other)), None)
            earlier.setdefault(read.location, read)
            if other and read.drawn.location not in self._reported:
                self._reported.add(read.drawn.location)
                yield _finding(name, read, other)


def _disagree(one: _Read, other: _Read) -> bool:
    """The turns of a loop read at one place, and are meant to differ."""
    return (one.direct or other.direct) and one.location != other.location and one.drawn.value != other.drawn.value


def _reads_in(document: Traced, names: set[str]) -> Iterator[tuple[str, _Read]]:
    pending, seen = [(document, True)], set()
    while pending:
        node, direct = pending.pop()
        if id(node) in seen:
            continue
        seen.add(id(node))
        if node.variable in names:
            for drawn in stand_ins_behind(node):
                if drawn.origin in (Origin.PASSWORD, Origin.RANDOM) and not drawn.stable:
                    yield node.variable, _Read(node.location, drawn, direct)
        earlier = reversed((*node.sources, *node.direct_parts()))
        pending += [(other, direct and not node.variable) for other in earlier]


def _finding(name: str, read: _Read, other: _Read) -> Finding:
    message = f"`{name}` is {read.drawn.origin.value}, and each place that reads it gets another"
    help = f'if they must agree, fix it first with a task: `set_fact: {{{name}: "{{{{ {name} }}}}"}}`'
    places = ((other.location, "read here too"), (read.drawn.location, f"`{read.drawn.note}` runs on every read"))
    related = tuple(Related(place, note) for place, note in places if place)
    return warning("value-changed", message, read.location, help)._replace(related=related)
