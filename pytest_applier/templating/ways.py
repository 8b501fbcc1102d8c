"""One way through templates whose `if` or `for` depends on an unknown value: the arms that it takes."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

from pytest_applier.records import NamedTuple
from pytest_applier.templating.syntax import Node
from pytest_applier.values.findings import ApplierError, Location
from pytest_applier.values.traced import Traced

# Whether each unknown condition is taken to hold. A loop's condition is that it has members.
Choices = Mapping[Hashable, bool]
_OPPOSITES = {"ne": "eq", "notin": "in"}


class Fork(NamedTuple):
    """A tag whose outcome is unknown, as one way passed it."""

    tag: Node
    unknown: Traced
    condition: Hashable
    holds: bool
    # What had been chosen when the way got here, and the part of that which encloses this tag.
    earlier: Choices
    enclosing: Choices
    # The lines that the way wrote because of this choice.
    arm: Location | None = None


class Way:
    """`otherwise` is the truth of a test that `given` leaves open. With None, the template stops there, unknown."""

    def __init__(self, otherwise: bool | None, given: Choices | None = None) -> None:
        self._otherwise = otherwise
        self._choices = dict(given or {})
        self.met_unknown = False
        self.forks: dict[tuple[Node, bool], Fork] = {}
        self.enclosing: Choices = {}
        # Of expressions inside the chosen arms. Each has printed an unknown value instead.
        self.failures: list[ApplierError] = []
        self._latest: tuple[Node, bool]

    def choose(self, tag: Node, expression: Node, unknown: Traced) -> bool | None:
        """The same test of the same unknown goes the same way everywhere."""
        self.met_unknown = True
        if self._otherwise is None:
            return None
        shape, is_negated = _condition(expression)
        condition = unknown.value, shape
        holds = self._choices.setdefault(condition, self._otherwise != is_negated)
        if (tag, holds) not in self.forks:
            self.forks[tag, holds] = Fork(tag, unknown, condition, holds, dict(self._choices), self.enclosing)
        self.enclosing = {**self.enclosing, condition: holds}
        self._latest = tag, holds
        return holds != is_negated

    def note_arm(self, arm: Location | None) -> None:
        """For the latest choice."""
        self.forks[self._latest] = self.forks[self._latest]._replace(arm=arm)


def span_of(body: list[Node]) -> tuple[int, int]:
    spans = []
    pending = list(body)
    while pending:
        spans.append((node := pending.pop()).span)
        pending += node.children()
    return min((start for start, end in spans if end), default=0), max(end for _, end in spans)


def _condition(test: Node) -> tuple[Hashable, bool]:
    """What is tested, and whether the test is its opposite."""
    if test.kind == "Not":
        shape, is_negated = _condition(test.node)
        return shape, not is_negated
    if test.kind == "Compare" and len(test.ops) == 1:
        name = test.ops[0].op
        return (_OPPOSITES.get(name, name), _shape(test.expr), _shape(test.ops[0].expr)), name in _OPPOSITES
    return _shape(test), False


def _shape(node: Node) -> Hashable:
    words = (field for field in vars(node).values() if isinstance(field, str | int | float))
    return *words, *map(_shape, node.children())
