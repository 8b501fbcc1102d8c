"""Putting parameter values in the place of `${X}` and `${{X}}`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pytest_applier import limits
from pytest_applier.records import NamedTuple
from pytest_applier.render.editing import parts_of
from pytest_applier.render.go_json import parse_value
from pytest_applier.render.references import REFERENCE, StructurePlan, TextPlan
from pytest_applier.values.findings import ApplierError, Location, error
from pytest_applier.values.kinds import type_name
from pytest_applier.values.traced import Traced, rebuilt
from pytest_applier.values.unknown import MARKER


class Filled(NamedTuple):
    """What a mapping or list of a Template last became. It depends on nothing but these parameters."""

    parameters: list[Traced]
    result: Traced
    characters: int


class Substitution:
    def __init__(self, values: Mapping[str, Traced], last_filled: dict[Traced, Filled] | None = None) -> None:
        """Runs that have one `last_filled` share the parts that read the very same values, such as defaults."""
        self.values = values
        self._last_filled = {} if last_filled is None else last_filled
        self.characters = 0

    def apply(self, node: Traced, plan: TextPlan | StructurePlan | None, as_text: bool = False) -> Traced:
        """With `as_text`, as in a Template's labels, `${{X}}` is the same as `${X}`."""
        if plan is None:
            return node
        if isinstance(plan, TextPlan):
            return self.leaf(node, plan, as_text)
        if as_text:
            return self._structure(node, plan, as_text)
        parameters, last = list(map(self.values.__getitem__, plan.names)), self._last_filled.get(node)
        if last and last.parameters == parameters and self.characters + last.characters <= limits.RENDERED_CHARACTERS:
            self.characters += last.characters
            return last.result
        before = self.characters
        result = self._structure(node, plan, as_text)
        self._last_filled[node] = Filled(parameters, result, self.characters - before)
        return result

    def _structure(self, node: Traced, plan: StructurePlan, as_text: bool) -> Traced:
        if isinstance(node.value, list):
            members = node.members()
            for position, member_plan in plan.members.items():
                members[position] = self.apply(members[position], member_plan)
                if members[position].value is None:
                    raise _crash("a list item", members[position])
            return rebuilt(node, members)
        parts = parts_of(node)
        for key, member_plan in plan.members.items():
            parts[key] = self.apply(parts[key], member_plan, as_text)
            if parts[key].value is None:
                del parts[key]
        return self.with_keys(node, parts, plan.keys, as_text) if plan.keys else rebuilt(node, parts)

    def with_keys(self, node: Traced, parts: dict[Any, Traced], plans: Mapping[str, TextPlan], as_text: bool) -> Traced:
        keys = {
            key: self.leaf(Traced(key, parts[key].key_location), plan, as_text)
            for key, plan in plans.items()
            if key in parts
        }
        for key in keys.values():
            if not isinstance(key.value, str):
                raise _crash("a key", key)
        kept = {key: member for key, member in parts.items() if key not in keys}
        result = rebuilt(node, kept | {new.value: parts[old] for old, new in keys.items()})
        result.sources += tuple(keys.values())
        return result

    def leaf(self, node: Traced, plan: TextPlan, as_text: bool) -> Traced:
        sources = (*map(self.values.__getitem__, dict.fromkeys(plan.names)), *node.sources)
        text = self.text(node.value, plan, node.location)
        cause = None if plan.typed and as_text else plan.cause
        result = Traced(text, node.location, sources=sources, note=plan.note, cause=cause)
        result.key_location = node.key_location
        if plan.typed and not as_text:
            _read_as_json(result)
        elif plan.typed:
            result.note = "a Template's labels are always text"
        return result

    def text(self, written: str, plan: TextPlan, place: Location | None) -> str:
        values = [self.values[name].value for name in plan.names]
        self.spend(len(written) + sum(map(len, values)), place)
        text = "".join(map(str.__add__, plan.literals, values)) + plan.literals[-1]
        if len(values) == 1 or "${" not in text or set(plan.names).isdisjoint(REFERENCE.findall(text)):
            return text
        # Each reference replaces the first of its kind in the text so far, which may have come from a value.
        self.spend(len(values) * len(text) // 100, place)
        for name, value in zip(plan.names, values, strict=True):
            written = written.replace(f"${{{name}}}", value, 1)
        return written

    def spend(self, characters: int, place: Location | None) -> None:
        self.characters += characters
        if self.characters > limits.RENDERED_CHARACTERS:
            message = f"parameters expand past the limit of {limits.RENDERED_CHARACTERS // 2**20} MiB of rendered text"
            raise ApplierError(limits.refusal(message, place, code="bad-parameter"))


def _read_as_json(leaf: Traced) -> None:
    text = leaf.value
    try:
        leaf.value = parse_value(text)
        too_deep = isinstance(leaf.value, dict | list) and _is_deeper(leaf.value, limits.NESTING_DEPTH)
    except RecursionError:
        too_deep = True
    except ValueError:
        if (marker := MARKER.search(text)) and _is_json(MARKER.sub("1", text)):
            leaf.value = marker[0]
        else:
            leaf.note += ", and keeps what is not JSON as text"
        return
    if too_deep:
        message = f"a parameter is nested deeper than the limit of {limits.NESTING_DEPTH} levels"
        raise ApplierError(limits.refusal(message, leaf.sources[0].location, code="bad-parameter"))
    if not isinstance(leaf.value, str | dict | list):
        leaf.spelling = text.strip()


def _is_json(text: str) -> bool:
    try:
        parse_value(text)
    except (ValueError, RecursionError):
        return False
    return True


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    members = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper(member, levels - 1) for member in members)


def _crash(role: str, leaf: Traced) -> ApplierError:
    message = f"`oc process` crashes where a parameter makes {role} {type_name(leaf.value)}"
    return ApplierError(error("bad-parameter", message, leaf.location, "write `${NAME}`, which always gives text"))
