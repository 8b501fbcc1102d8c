"""The ways that a template file can go, listed from its text, and an observer that hears which way it went."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from enum import Enum
from typing import NamedTuple, Protocol

from pytest_applier.templating.diagnostics import Source, file_source
from pytest_applier.templating.syntax import Node
from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced


class Arm(Enum):
    THEN = "the `if` or `elif` is true"
    ELSE = "no test of the `if` is true"  # whether or not an `else` is written
    TURN = "the loop runs"
    EMPTY = "the loop is empty"


class Branch(NamedTuple):
    """`location` is the tag: for ELSE, the `if` that begins the statement."""

    location: Location
    arm: Arm


class Observer(Protocol):
    """It may hear the same thing several times."""

    def branch(self, branch: Branch, causes: tuple[Traced, ...]) -> None:
        """A file takes a branch, because of these tests or this list."""

    def condition(self, raw: Traced, outcome: bool | None) -> None:
        """One condition, as typed, has been evaluated. None: its outcome is unknown."""


class Guard(NamedTuple):
    """An expression, and whether it must be true. For a loop's list, true means that it has members."""

    expression: Node
    wanted: bool
    # For a loop that runs: the whole `For`, with its `target` and its `test`.
    loop: Node | None = None


class Route(NamedTuple):
    """A branch, and all that must hold for it to be taken, outermost first."""

    branch: Branch
    guards: tuple[Guard, ...]


def routes(text: str, file: str, settings: Mapping[str, object] = {}) -> list[Route]:
    """Every branch of a file, in order. Raises a located ApplierError if it does not parse."""
    source = file_source(text, file, settings)
    return list(_routes(source, source.parse().body, ()))


def possible_branches(text: str, file: str) -> list[Branch]:
    """Without the empty case of a loop over a literal, or over what a test round it has found to have members."""

    def is_possible(route: Route) -> bool:
        *outer, last = route.guards
        if route.branch.arm is not Arm.EMPTY:
            return True
        looped = last.expression
        if looped.kind == "Call" and getattr(looped.node, "attr", "") in ("items", "keys", "values"):
            looped = looped.node.node
        full = (
            _spelling(node) for guard in outer if guard.wanted and not guard.loop for node in _full(guard.expression)
        )
        return not _is_never_empty(looped) and _spelling(looped) not in full

    return [route.branch for route in routes(text, file) if is_possible(route)]


def _is_never_empty(looped: Node) -> bool:
    if looped.kind == "Call" and getattr(looped.node, "name", "") == "range" and 0 < len(looped.args) <= 3:
        bounds = [
            argument.value for argument in looped.args if argument.kind == "Const" and type(argument.value) is int
        ]
        return len(bounds) == len(looped.args) and 0 not in bounds[2:] and bool(range(*bounds))
    return looped.kind in ("List", "Tuple") and bool(looped.items)


def _full(test: Node) -> Iterator[Node]:
    """What has members if the test is true."""
    if test.kind == "And":
        yield from (*_full(test.left), *_full(test.right))
    elif test.kind == "Compare":
        if (test.ops[0].op, getattr(test.ops[0].expr, "value", None)) in (("gt", 0), ("ne", 0), ("gteq", 1)):
            yield from _full(test.expr)
    elif test.kind == "Filter" and test.name in ("length", "count", "default", "d"):
        yield from (test, *_full(test.node))
    else:
        yield test


def _spelling(node: Node) -> object:
    own = (getattr(node, field, None) for field in ("kind", "name", "attr", "value", "op"))
    return [*(field for field in own if not isinstance(field, Node)), *map(_spelling, node.children())]


def tree_of(raw: Traced, as_condition: bool = False) -> list[Node]:
    """The statements of a templated value, or the one expression of a condition without `{{ }}`. Raises likewise."""
    if as_condition:
        return [condition_source(raw.value, raw.location).parse().body[0].test]
    return Source(raw.value, raw.location).parse(literal_backslashes=True).body


def condition_source(expression: str, location: Location | None) -> Source:
    return Source(f"{{% if {expression} %}}{{% endif %}}", location)


def names_of_templates(body: list[Node]) -> Iterator[Node]:
    """The expressions that name what it includes, imports, extends or renders with the `template` lookup."""
    for node in body:
        if node.kind in ("Include", "Import", "FromImport", "Extends"):
            yield from node.template.items if node.template.kind in ("List", "Tuple") else [node.template]
        elif node.kind == "Call" and _calls_template_lookup(node):
            yield from node.args[1:]
        yield from names_of_templates(list(node.children()))


def _calls_template_lookup(call: Node) -> bool:
    if call.node.kind != "Name" or call.node.name not in ("lookup", "query", "q") or not call.args:
        return False
    return call.args[0].kind == "Const" and str(call.args[0].value).rpartition(".")[2] == "template"


def branch_at(source: Source, tag: Node, arm: Arm) -> Branch:
    return Branch(source.place(tag.span) or Location(source.file), arm)


def _routes(source: Source, body: list[Node], outer: tuple[Guard, ...]) -> Iterator[Route]:
    for node in body:
        arms: list[tuple[Node, Arm, tuple[Guard, ...], list[Node]]] = []
        if node.kind == "If":
            failed = outer
            for tag in (node, *node.elif_):
                arms.append((tag, Arm.THEN, (*failed, Guard(tag.test, True)), tag.body))
                failed = (*failed, Guard(tag.test, False))
            arms.append((node, Arm.ELSE, failed, node.else_))
        elif node.kind == "For":
            arms.append((node, Arm.TURN, (*outer, Guard(node.iter, True, node)), node.body))
            arms.append((node, Arm.EMPTY, (*outer, Guard(node.iter, False)), node.else_))
        else:
            yield from _routes(source, getattr(node, "body", []), outer)
        for tag, arm, guards, inner in arms:
            yield Route(branch_at(source, tag, arm), guards)
            yield from _routes(source, inner, guards)
