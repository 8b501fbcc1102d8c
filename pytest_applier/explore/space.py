"""The inputs of a target: which there are, what is declared of each, and what it holds when it is left alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from pytest_applier.cluster.schema.structural import PRESERVE
from pytest_applier.explore.wants import COMPUTED, EACH, EACH_VALUE, MISSING, Input, Path, Source
from pytest_applier.operators.keys import to_snake
from pytest_applier.operators.watches import Watch
from pytest_applier.values.kinds import is_template
from pytest_applier.values.traced import Traced

Schema = Mapping[str, Any]
_TYPES = {"str": "string", "path": "string", "int": "integer", "float": "number", "bool": "boolean"}
_TYPES |= {"list": "array", "dict": "object"}


class TargetFacts(NamedTuple):
    """What a target's runs start from."""

    # Of an operator: its resources of one kind, their watch, and the schema of the whole resource.
    samples: Sequence[Mapping[str, Any]] = ({},)
    watch: Watch | None = None
    schema: Schema | None = None
    # From role defaults, plays and the inventory.
    defaults: Mapping[str, Traced] = {}
    by_role: Mapping[str, Mapping[str, Traced]] = {}
    # What the user or the watch gives, which is never varied.
    fixed: Mapping[str, Traced] = {}
    # None where it is the real run's own.
    environment: Mapping[str, Traced] | None = None
    groups: frozenset[str] = frozenset()
    openshift_groups: frozenset[str] = frozenset()
    varies_platform: bool = True
    # Whether any name that nothing defines is the caller's to give.
    takes_any: bool = False
    # The names that a finalizer's run is given.
    derived: frozenset[str] = frozenset()


@dataclass
class Usage:
    """What the code does with an input, which tells its form where nothing declares that."""

    # Such as "list" where it is looped over. Each is kept once, in order.
    traits: dict[str, None] = field(default_factory=dict)
    # The YAML keys under which it is printed.
    keys: dict[str, None] = field(default_factory=dict)
    # The members that are printed.
    members: dict[str, None] = field(default_factory=dict)
    defaults: list[Any] = field(default_factory=list)


class Space:
    def __init__(self, facts: TargetFacts, arguments: Mapping[str, Traced]) -> None:
        """`arguments` are the options of the roles' `argument_specs`."""
        self.facts = facts
        self.usages: defaultdict[Input, Usage] = defaultdict(Usage)
        properties = _mapping(_mapping(facts.schema).get("properties"))
        whole = {} if facts.schema and not facts.schema.get(PRESERVE) else {PRESERVE: True}
        self._roots: dict[Source, Schema] = {
            Source.SPEC: _mapping(properties.get("spec")) or whole,
            Source.STATUS: _mapping(properties.get("status")) or whole,
            Source.CONTENT: {},
            Source.VARIABLE: {"properties": {name: _as_schema(one.value) for name, one in arguments.items()}},
        }
        self._snake_case = bool(facts.watch and facts.watch.snake_case)
        self.schema = cache(self._schema)
        self.held = cache(self._held)
        self.of_variable = cache(self._of_variable)

    def _of_variable(self, name: str, path: Path, is_optional: bool, is_derived: bool) -> Input | None:
        """`is_optional`: the code asks whether it is defined. `is_derived`: a task or a role's `vars` sets it."""
        facts = self.facts
        if name in facts.fixed or name in facts.derived or name.startswith("ansible_"):
            return None
        if (
            len({repr(own[name].value) for own in facts.by_role.values() if name in own and _mapping(own[name].value)})
            > 1
        ):
            return None  # an input would be merged into one role's default, and the other roles would get that too
        is_plausible = not name.startswith("_") and not is_derived and (name in facts.defaults or is_optional)
        if facts.watch:
            # Such a mapping is a table of defaults, which a resource amends under other names.
            is_plausible &= not (
                name in facts.defaults and facts.defaults[name].value and _mapping(facts.defaults[name].value)
            )
            found = self.in_resource(Source.SPEC, (name, *path), self._snake_case)
            root = found and Input(Source.SPEC, found.path[:1])
            is_given = root and any(root.path[0] in _mapping(sample.get("spec")) for sample in facts.samples)
            if root and (is_plausible or is_given or self.is_declared(root)):
                return found
            is_plausible = is_plausible and name in facts.defaults and not found and not path
        is_asked_for = facts.takes_any and not is_derived
        is_declared = self.is_declared(Input(Source.VARIABLE, (name,))) and not facts.watch
        return Input(Source.VARIABLE, (name, *path)) if is_plausible or is_asked_for or is_declared else None

    def in_resource(self, source: Source, path: Path, converted: bool = False) -> Input | None:
        """None if the server would prune it. With `converted`, the keys are those of the variables."""
        at = Input(source)
        for key in path:
            schema = self.schema(at)
            names = _mapping(schema.get("properties"))
            typed = next((name for name in names if converted and to_snake(name) == key), None)
            if converted and typed is None and len(at.path) < len(path):
                held = (_mapping(_at(sample.get(source.value), at.path)) for sample in self.facts.samples)
                typed = next((name for one in held for name in one if to_snake(str(name)) == key), None)
            is_closed = schema and not schema.get(PRESERVE) and not schema.get("additionalProperties")
            if is_closed and (typed or key) not in names and not (key == EACH and "items" in schema):
                return None
            at = at.child(typed or key)
        return at

    def is_declared(self, at: Input) -> bool:
        return at.path[-1] in _mapping(self.schema(Input(at.source, at.path[:-1])).get("properties"))

    def is_required(self, at: Input) -> bool:
        required = self.schema(Input(at.source, at.path[:-1])).get("required")
        return bool(at.path) and isinstance(required, list) and at.path[-1] in required

    def default_of(self, root: Input) -> Traced | None:
        if root.source not in (Source.SPEC, Source.VARIABLE):
            return None
        is_converted = self._snake_case and root.source is Source.SPEC
        return self.facts.defaults.get(to_snake(root.path[0]) if is_converted else root.path[0])

    def is_in_sample(self, at: Input, sample: int) -> bool:
        return _at(self.facts.samples[sample].get(at.source.value), at.path) is not MISSING

    def _schema(self, at: Input) -> Schema:
        if not at.path or at.source not in self._roots:
            return self._roots.get(at.source) or {"type": "string" if at.source is Source.ENVIRONMENT else "boolean"}
        parent, key = self.schema(Input(at.source, at.path[:-1])), at.path[-1]
        declared = parent.get("items") if key == EACH else _mapping(parent.get("properties")).get(key)
        return _mapping(declared or parent.get("additionalProperties"))

    def _held(self, at: Input, sample: int) -> Any:
        """For a path that goes through no list."""
        facts = self.facts
        if at.source in (Source.PLATFORM, Source.GROUP, Source.OBJECT):
            groups = facts.openshift_groups if at.source is Source.PLATFORM else {at.path[0].partition("/")[0]}
            return at.source is not Source.OBJECT and not facts.groups.isdisjoint(groups)
        if at.source is Source.CONTENT:
            return MISSING
        if at.source is Source.ENVIRONMENT:
            given = (facts.environment or {}).get(at.path[0])
            return given.value if given else ""
        if not at.path:
            return facts.samples[sample].get(at.source.value, MISSING)
        parent = self.held(Input(at.source, at.path[:-1]), sample)
        value = parent if parent is COMPUTED else _mapping(parent).get(at.path[-1], MISSING)
        if value in (MISSING, None) and at.source is not Source.VARIABLE and isinstance(parent, dict):
            value = self.schema(at).get("default", MISSING)
        if value is MISSING and len(at.path) == 1 and (default := self.default_of(at)):
            value = default.value
        return COMPUTED if is_template(value) else value


def _mapping(value: Any) -> Mapping[Any, Any]:
    return value if isinstance(value, Mapping) else {}


def _at(value: Any, path: Path) -> Any:
    for key in path:
        is_list = key in (EACH, EACH_VALUE) and isinstance(value, list) and value
        value = value[0] if is_list else _mapping(value).get(key, MISSING)
    return value


def _as_schema(option: Any) -> Schema:
    """An option of `argument_specs`."""
    option = _mapping(option)
    options = {name: _mapping(one) for name, one in _mapping(option.get("options")).items()}
    kind = _TYPES.get(str(option.get("type", "str")))
    inner: dict[str, Any] = {"type": _TYPES.get(str(option.get("elements"))) if kind == "array" else kind}
    if isinstance(option.get("choices"), list):
        inner["enum"] = option["choices"]
    if options:
        inner["properties"] = {name: _as_schema(one) for name, one in options.items()}
        inner["required"] = [name for name, one in options.items() if one.get("required") is True]
    inner = {key: value for key, value in inner.items() if value is not None}
    return {"type": "array", "items": inner} if kind == "array" else inner
