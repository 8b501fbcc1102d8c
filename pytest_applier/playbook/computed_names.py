"""The files that a name with expressions in it could mean, told without running anything."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Iterator

from pytest_applier.project import Project
from pytest_applier.records import NamedTuple
from pytest_applier.templating.branches import tree_of
from pytest_applier.templating.syntax import Node
from pytest_applier.values.findings import ApplierError
from pytest_applier.values.kinds import is_template
from pytest_applier.values.traced import Traced

# Literal text, and the expressions between.
Parts = list[str | Node]
_FOLDER_VARIABLES = ("role_path", "playbook_dir")
_MOST_HOLES = 4


class Match(NamedTuple):
    path: str
    # The text that each expression must give.
    holes: tuple[tuple[Node, str], ...] = ()


def parts_of_value(raw: Traced) -> Parts:
    """Raises ApplierError if it does not parse."""
    return parts_of(tree_of(raw)) if is_template(raw.value) else [str(raw.value).strip()]


def parts_of(nodes: Iterable[Node]) -> Parts:
    parts: Parts = []
    for node in nodes:
        if node.kind in ("Output", "Concat"):
            parts += parts_of(node.nodes)
        elif node.kind == "Add":
            parts += parts_of([node.left, node.right])
        elif node.kind == "Const" and is_template(node.value):
            parts += _parts_in_term(node.value)
        elif node.kind in ("TemplateData", "Const"):
            parts.append(node.data if node.kind == "TemplateData" else str(node.value))
        else:
            parts.append(node)
    return parts


def _parts_in_term(text: str) -> Parts:
    """A lookup evaluates its terms once more."""
    try:
        return parts_of(tree_of(Traced(text)))
    except ApplierError:
        return [text]


def matches(project: Project, parts: Parts, folders: Iterable[str], deep: bool = False) -> Iterator[Match]:
    """In the order of the folders. With `deep`, an expression may hold a `/`."""
    if len(parts) > 1 and isinstance(parts[0], Node) and getattr(parts[0], "name", "") in _FOLDER_VARIABLES:
        parts = [parts[1].lstrip("/") if isinstance(parts[1], str) else parts[1], *parts[2:]]
    if parts and isinstance(parts[0], str):
        parts = [parts[0].removeprefix("./"), *parts[1:]]
    holes = [part for part in parts if isinstance(part, Node)]
    pattern = "".join(glob.escape(part) if isinstance(part, str) else "*" for part in parts)
    if not pattern or os.path.isabs(pattern) or "\0" in pattern or len(holes) > _MOST_HOLES:
        return
    if not holes:
        name = "".join(map(str, parts))
        paths = (os.path.join(folder, name) for folder in filter(project.contains, folders))
        yield from map(Match, filter(project.contains, map(os.path.normpath, filter(os.path.lexists, paths))))
        return
    shape = re.compile("".join(re.escape(part) if isinstance(part, str) else "(.*)" for part in parts))
    patterns = [pattern]
    if deep:
        patterns += [pattern.replace("*", "*/" * depth + "*", 1) for depth in (1, 2)]
    for folder in filter(project.contains, folders):
        for name in (name for each in patterns for name in sorted(glob.glob(each, root_dir=folder))):
            path = os.path.normpath(os.path.join(folder, name))
            if (found := shape.fullmatch(name)) and project.contains(path):
                yield Match(path, tuple(zip(holes, found.groups(), strict=True)))
