"""Server-side apply's merge of an applied object into a live one."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pytest_applier.cluster.backend import Cause
from pytest_applier.cluster.patches.field_sets import FieldPath, element_step, parts, spell
from pytest_applier.cluster.patches.shapes import Shape
from pytest_applier.values.traced import Path


def merged(live: Any, applied: Any, shape: Shape) -> Any:
    """The result may share parts with the arguments."""
    if not parts(live, shape):
        return applied
    if applied is None:
        return live
    if isinstance(live, dict) and isinstance(applied, dict):
        return live | {key: merged(live.get(key), value, shape.member(key)) for key, value in applied.items()}
    if isinstance(live, list) and isinstance(applied, list):
        return _merged_list(live, applied, shape)
    return applied


def _merged_list(live: list[Any], applied: list[Any], shape: Shape) -> list[Any]:
    """The applied elements come in their own order, and the others stay ahead of those that they were ahead of."""
    wanted = {element_step(item, shape): item for item in applied}
    waiting = [(element_step(item, shape), item) for item in reversed(live)]
    present = dict(waiting)
    shared = [step for step in reversed(wanted) if step in present]
    result = []
    for step, item in wanted.items():
        while waiting and [waiting[-1][0]] != shared[-1:]:
            passed_step, passed = waiting.pop()
            if passed_step not in wanted:
                result.append(passed)
        if step in present:
            shared.pop()
        result.append(merged(present.get(step), item, shape.element()))
    return result + [item for step, item in reversed(waiting) if step not in wanted]


def repeated_elements(value: Any, shape: Shape, path: Path = (), steps: FieldPath = ()) -> Iterator[Cause]:
    """Other writes accept a list that names one element twice, but it cannot be merged."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from repeated_elements(item, shape.member(key), (*path, key), (*steps, f"f:{key}"))
    elif isinstance(value, list) and (shape.keys or shape.is_set):
        seen = set()
        for index, item in enumerate(value):
            step = element_step(item, shape)
            if step in seen:
                message = f"duplicate entries for key {spell((step,))}"
                yield Cause((*path, index), spell(steps), "FieldValueDuplicate", message)
            seen.add(step)
            yield from repeated_elements(item, shape.element(), (*path, index), (*steps, step))
