"""What is worked out once for a node of a template, and kept with its tree for every later run."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Protocol

from pytest_applier.records import NamedTuple
from pytest_applier.templating.provenance import member_of
from pytest_applier.templating.run import Access, Frame
from pytest_applier.templating.syntax import Node, free_names
from pytest_applier.values.traced import Traced

# The values that decided something, each once, in order.
Evidence = dict[Traced, None]
_READING_METHODS = frozenset(
    {"get", "keys", "values", "items", "split", "rsplit", "strip", "lower", "upper", "replace"}
    | {"startswith", "endswith", "find", "count", "format", "join"}
)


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
    # Values of the operands of tests, by node and by the one local value that each reads.
    operands: dict[tuple[Node, Traced | None], Traced]

    def value(self, node: Node) -> Traced: ...
    def plain_test(self, node: Node, inputs: list[Traced]) -> bool | None: ...
    def is_constant(self, traced: Traced) -> bool: ...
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

    inputs = _inputs_of_plain_test(node)
    return _plain_test(node, list(map(_operand, inputs)), decide) if inputs else QuickTest(decide, 1)


def _inputs_of_plain_test(node: Node) -> list[Node] | None:
    """For `name is match(pattern)` and `name.startswith(text)`."""
    if node.kind not in ("Test", "Call") or len(node.args) != 1 or node.kwargs or node.dyn_args or node.dyn_kwargs:
        return None
    if node.kind == "Test":
        inputs = [node.node, *node.args]
    elif node.node.kind == "Getattr" and node.node.attr in ("startswith", "endswith"):
        inputs = [node.node.node, *node.args]
    else:
        return None
    # They are evaluated again if the short way does not apply.
    return inputs if all(map(_has_no_effect, inputs)) else None


def _plain_test(node: Node, operands: list[Callable[[RunningTemplate], Traced]], otherwise: Decide) -> QuickTest:
    first, second = operands

    def decide(run: RunningTemplate, evidence: Evidence) -> bool | None:
        left, right = first(run), second(run)
        truth = run.plain_test(node, [left, right])
        if truth is None:
            return otherwise(run, evidence)
        evidence[left] = evidence[right] = None
        return truth

    return QuickTest(decide, 3)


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
        return _remembered(node) if _has_no_effect(node) else lambda run: run.value(node)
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


def _has_no_effect(node: Node) -> bool:
    """A macro, a function or another method may have one."""
    if node.kind == "Call" and (node.node.kind != "Getattr" or node.node.attr not in _READING_METHODS):
        return False
    return all(map(_has_no_effect, node.children()))


def _remembered(node: Node) -> Callable[[RunningTemplate], Traced]:
    """In nested loops, an operand that reads the variable of only one is evaluated once for each member of that."""
    names = tuple(dict.fromkeys(_names_in(node)))

    def evaluate(run: RunningTemplate) -> Traced:
        local = None
        for name in names:
            if found := run.frame.find(name):
                if local:
                    return run.value(node)
                local = found
        value = run.operands.get((node, local))
        if value is None:
            value = run.value(node)
            if local is None or run.is_constant(local):
                run.operands[node, local] = value
        return value

    return evaluate


def _names_in(node: Node) -> Iterator[str]:
    if node.kind == "Name":
        yield node.name
    for child in node.children():
        yield from _names_in(child)
