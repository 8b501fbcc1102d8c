"""What is worked out once for a node of a template, and kept with its tree for every later run."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from pytest_applier.templating.provenance import member_of
from pytest_applier.templating.run import Access, Frame
from pytest_applier.templating.syntax import Node, free_names
from pytest_applier.values.traced import Traced

# The values that decided something, each once, in order.
Evidence = dict[Traced, None]


class Reference(NamedTuple):
    """A name and its literal attributes and keys, as in `users[0].name`."""

    name: str
    steps: tuple[Access, ...]
    # The same steps as keys of mappings. None if one is also the name of a mapping's method.
    keys: tuple[Any, ...] | None


def reference(node: Node) -> Reference | None:
    """None if the expression is anything more."""
    if node.compiled is None:
        node.compiled = (_reference(node),)
    found: Reference | None = node.compiled[0]
    return found


def _reference(node: Node) -> Reference | None:
    steps: list[Access] = []
    while node.kind == "Getattr" or (node.kind == "Getitem" and _is_literal(node.arg)):
        dotted = node.kind == "Getattr"
        steps.insert(0, Access(Traced(node.attr if dotted else node.arg.value), dotted))
        node = node.node
    if node.kind != "Name":
        return None
    shadowed = any(step.dotted and hasattr({}, step.key.value) for step in steps)
    return Reference(node.name, tuple(steps), None if shadowed else tuple(step.key.value for step in steps))


def _is_literal(node: Node) -> bool:
    return node.kind == "Const" and "{" not in str(node.value)


def names_in_body(loop: Node) -> tuple[str, ...]:
    if loop.body_names is None:
        loop.body_names = free_names(loop.body)
    return loop.body_names


class RunningTemplate(Protocol):
    """What a quick test needs of the template that is running."""

    frame: Frame

    def value(self, node: Node) -> Traced: ...
    def truth(self, traced: Traced) -> bool | None: ...
    def compare(self, name: str, left: Traced, right: Traced) -> bool | None: ...


Decide = Callable[[RunningTemplate, Evidence], bool | None]


class QuickTest(NamedTuple):
    """A test in a loop mostly prints nothing, so it notes what it looked at and builds no history of its own.

    `decide` gives None if it meets an unknown value.
    """

    decide: Decide
    steps: int


def quick_test(statement: Node) -> QuickTest:
    """For the `test` of an `if`, an `elif` or a `for`."""
    if statement.compiled is None:
        statement.compiled = _test(statement.test)
    test: QuickTest = statement.compiled
    return test


def _test(node: Node) -> QuickTest:
    if node.kind in ("And", "Or"):
        return _junction(_test(node.left), _test(node.right), deciding=node.kind == "Or")
    if node.kind == "Not":
        return _negation(_test(node.node))
    if node.kind == "Compare" and len(node.ops) == 1:
        return _comparison(node.ops[0].op, _operand(node.expr), _operand(node.ops[0].expr))
    operand = _operand(node)

    def decide(run: RunningTemplate, evidence: Evidence) -> bool | None:
        value = operand(run)
        evidence[value] = None
        return run.truth(value)

    return QuickTest(decide, 1)


def _junction(left: QuickTest, right: QuickTest, deciding: bool) -> QuickTest:
    first, second = left.decide, right.decide

    def decide(run: RunningTemplate, evidence: Evidence) -> bool | None:
        truth = first(run, evidence)
        return truth if truth is None or truth is deciding else second(run, evidence)

    return QuickTest(decide, left.steps + right.steps)


def _negation(test: QuickTest) -> QuickTest:
    def decide(run: RunningTemplate, evidence: Evidence) -> bool | None:
        truth = test.decide(run, evidence)
        return None if truth is None else not truth

    return QuickTest(decide, test.steps + 1)


def _comparison(
    name: str, first: Callable[[RunningTemplate], Traced], second: Callable[[RunningTemplate], Traced]
) -> QuickTest:
    def decide(run: RunningTemplate, evidence: Evidence) -> bool | None:
        left, right = first(run), second(run)
        evidence[left] = evidence[right] = None
        return run.compare(name, left, right)

    return QuickTest(decide, 1)


def _operand(node: Node) -> Callable[[RunningTemplate], Traced]:
    if _is_literal(node):
        literal = Traced(node.value)
        return lambda run: literal
    path = _reference(node)
    if path is None or path.keys is None or len(path.keys) > 4:
        return lambda run: run.value(node)
    name, keys = path.name, path.keys

    def read(run: RunningTemplate) -> Traced:
        found = run.frame.names.get(name) or run.frame.find(name)
        if found is None:
            return run.value(node)
        for key in keys:
            if type(found.value) is not dict or key not in found.value:
                return run.value(node)
            found = member_of(found, key) if found.unsafe else found.child(key)
        return found

    return read
