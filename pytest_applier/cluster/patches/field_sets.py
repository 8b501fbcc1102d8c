"""Sets of fields, as managers own them. A step is spelt as in `managedFields`: `f:spec`, `k:{"name":"a"}` or `v:1`."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.patches.shapes import Shape
from pytest_applier.cluster.schema.values import compact, dig, same
from pytest_applier.values.traced import Path

FieldPath = tuple[str, ...]
FieldSet = frozenset[FieldPath]
_ABSENT = object()


def element_step(item: Any, shape: Shape) -> str:
    """`shape` is the list's."""
    if not shape.keys:
        return f"v:{compact(item)}"
    element = shape.element()
    keys = {key: element.member(key).default if dig(item, key) is None else item[key] for key in sorted(shape.keys)}
    return f"k:{compact({key: value for key, value in keys.items() if value is not None})}"


def parts(value: Any, shape: Shape) -> dict[str, Any] | None:
    """What a value holds, by step. None for one that is owned whole."""
    if isinstance(value, dict) and not shape.is_atomic:
        return {f"f:{key}": item for key, item in value.items()}
    if isinstance(value, list) and (shape.keys or shape.is_set):
        return {element_step(item, shape): item for item in value}
    return None


def shape_at(shape: Shape, step: str) -> Shape:
    return shape.member(step[2:]) if step.startswith("f:") else shape.element()


def fields_set_by(value: Any, shape: Shape, path: FieldPath = ()) -> Iterator[FieldPath]:
    """Those of an applied object. A struct is not itself owned unless it is empty."""
    held = parts(value, shape)
    if held is None or value == {}:
        yield path
    for step, item in (held or {}).items():
        if not (step.startswith("f:") and shape.declares(step[2:])):
            yield (*path, step)
        yield from fields_set_by(item, shape_at(shape, step), (*path, step))


def differences(old: Any, new: Any, shape: Shape) -> tuple[FieldSet, FieldSet]:
    """The fields that were added or changed, and those that were removed."""
    written: set[FieldPath] = set()
    removed: set[FieldPath] = set()

    def compare(before: Any, after: Any, shape: Shape, path: FieldPath) -> None:
        if same(before, after):
            return
        had, has = parts(before, shape), parts(after, shape)
        if after is _ABSENT:
            removed.add(path)
        elif had is None or has is None:
            written.add(path)
        had, has = had or {}, has or {}
        for step in had.keys() | has.keys():
            compare(had.get(step, _ABSENT), has.get(step, _ABSENT), shape_at(shape, step), (*path, step))

    compare(old, new, shape, ())
    return frozenset(written), frozenset(removed)


def with_parents(fields: Iterable[FieldPath]) -> FieldSet:
    """Whoever owns a field also keeps the fields around it in being, but not a list's element."""
    return frozenset(
        path[:length]
        for path in fields
        for length in range(1, len(path) + 1)
        if length == len(path) or path[length - 1].startswith("f:")
    )


def without(value: Any, shape: Shape, unwanted: FieldSet, path: FieldPath = ()) -> Any:
    """A mapping that loses all it held becomes null. The result may share parts with the argument."""
    if not parts(value, shape):
        return value
    if isinstance(value, dict):
        kept = {
            key: without(item, shape.member(key), unwanted, (*path, f"f:{key}"))
            for key, item in value.items()
            if (*path, f"f:{key}") not in unwanted
        }
        return kept or None
    places = [((*path, element_step(item, shape)), item) for item in value]
    return [without(item, shape.element(), unwanted, place) for place, item in places if place not in unwanted]


def as_tree(fields: FieldSet) -> Manifest:
    """The form of `fieldsV1`, in which `.` marks a field that is owned and also has owned parts."""
    tree: Manifest = {}
    for path in sorted(fields):
        node = tree
        for length, step in enumerate(path):
            if not node and path[:length] in fields:
                node["."] = {}
            node = node.setdefault(step, {})
    return tree


def from_tree(tree: Any, path: FieldPath = ()) -> Iterator[FieldPath]:
    if not isinstance(tree, dict):
        return
    if path and (not tree or "." in tree):
        yield path
    for step, inner in tree.items():
        if step != ".":
            yield from from_tree(inner, (*path, step))


def spell(path: FieldPath) -> str:
    """As the server's messages do: `.spec.containers[name="a"].image`."""
    return "".join(map(_spell_step, path))


def _spell_step(step: str) -> str:
    if step.startswith("k:"):
        return f"[{','.join(f'{key}={compact(value)}' for key, value in json.loads(step[2:]).items())}]"
    return {"f:": ".{}", "v:": "[={}]", "i:": "[{}]"}[step[:2]].format(step[2:])


def locate(value: Any, shape: Shape, path: FieldPath) -> Path:
    """The keys and positions that lead to a field, as far as the value has it."""
    found: list[str | int] = []
    for step in path:
        steps = list(parts(value, shape) or ())
        if step not in steps:
            break
        found.append(step[2:] if isinstance(value, dict) else steps.index(step))
        value, shape = dig(value, found[-1]), shape_at(shape, step)
    return tuple(found)


def steps_to(value: Any, shape: Shape, path: Path) -> FieldPath:
    """The reverse of `locate`. An element of a list without keys goes by its position."""
    steps: list[str] = []
    for key in path:
        value = dig(value, key)
        if isinstance(key, int):
            steps.append(element_step(value, shape) if shape.keys else f"i:{key}")
        else:
            steps.append(f"f:{key}")
        shape = shape_at(shape, steps[-1])
    return tuple(steps)
