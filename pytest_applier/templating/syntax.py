"""A template's tree."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pytest_applier.records import NamedTuple

Span = tuple[int, int]


class Node:
    """Has the name and the fields of one of Jinja's node classes. `span` is its tag, or its literal text."""

    # See compiled.py.
    compiled: Any = None
    body_names: tuple[str, ...] | None = None

    def __init__(self, kind: str, span: Span, **fields: Any) -> None:
        self.__dict__ = fields
        self.kind = kind
        self.span = span

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def children(self) -> list[Node]:
        found = []
        for field in self.__dict__.values():
            if type(field) is Node:
                found.append(field)
            elif type(field) is list:
                found += [member for member in field if type(member) is Node]
        return found


class Template(NamedTuple):
    text: str  # with Unix line ends; spans count in it
    body: list[Node]
    # The names that Jinja looks up before it runs the body, whether or not their branch is taken.
    names: tuple[str, ...]
    newline: str = "\n"
    # What parsing it counts for.
    steps: int = 0
    # The first use of each filter and test, by its kind and name.
    plugins: Mapping[tuple[str, str], Span] = {}


class BadSyntax(Exception):
    def __init__(self, problem: str, text: str, span: Span) -> None:
        self.problem = problem
        self.text = text
        self.span = span


class TooMuchSyntax(BadSyntax):
    """The text is past a limit."""


_OWN_FRAME = frozenset({"For", "Macro", "CallBlock", "FilterBlock", "With", "Block", "AssignBlock"})


def free_names(body: list[Node], bound: frozenset[str] = frozenset()) -> tuple[str, ...]:
    """The names that `body` reads before it sets them, leaving out blocks that have a frame of their own."""
    loaded: dict[str, None] = {}
    stored = set(bound)

    def visit(node: Node) -> None:
        if node.kind == "Name" and node.ctx != "load":
            stored.add(node.name)
        elif node.kind == "Name" and node.name not in stored:
            loaded[node.name] = None
        elif node.kind == "Assign":
            visit(node.node)
            visit(node.target)
        elif node.kind == "For":
            visit(node.iter)
        elif node.kind == "AssignBlock":
            visit(node.target)
        elif node.kind in ("Macro", "Import"):
            stored.add(node.name if node.kind == "Macro" else node.target)
        elif node.kind == "FromImport":
            stored.update(name if isinstance(name, str) else name[1] for name in node.names)
        elif node.kind not in _OWN_FRAME:
            for child in node.children():
                visit(child)

    for statement in body:
        visit(statement)
    return tuple(loaded)
