"""The values that are tried for an input, the likeliest first."""

from __future__ import annotations

import base64
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import yaml

from pytest_applier.cluster.schema.structural import PRESERVE
from pytest_applier.explore.examples import examples_for
from pytest_applier.explore.patterns import text_matching
from pytest_applier.explore.printing import SPLIT_AT
from pytest_applier.explore.space import Schema, Space
from pytest_applier.explore.wants import (
    EACH,
    EACH_VALUE,
    LEFT_OUT,
    MISSING,
    Blank,
    Input,
    Source,
    Want,
    constant_of,
    satisfies,
)
from pytest_applier.operators.keys import to_snake
from pytest_applier.operators.samples import smallest_value
from pytest_applier.values.kinds import is_template

_KINDS = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
_EMPTY: dict[str, Any] = {"boolean": False, "string": "", "array": [], "object": {}, "integer": 0, "number": 0}
_DEEPEST = 8
_LONGEST_WORD = 22


class Forms:
    def __init__(self, space: Space) -> None:
        self._space = space
        self.invented = cache(self._invented)
        self.kind = cache(self._kind)

    def candidates(self, at: Input, wants: Sequence[Want], member: int = 0) -> list[Any]:
        """Those that have all that is wanted. `member` tells apart the members of a list."""
        if self.is_holder(at) and all(satisfies({}, want) for want in wants):
            return [{}]
        schema, invented = self._space.schema(at), self.invented(at, member)
        named = [
            value for want in wants if not want.is_about_size for value in self._named_by(want.innermost, at, member)
        ]
        kind = self.kind(at)
        empties = [_EMPTY[kind]] if kind else [False, "", []]
        other_kinds = (
            [] if "type" in schema or not any(want.test == "type" for want in wants) else [3, "3", "my-text", True]
        )
        enum = schema.get("enum") if isinstance(schema.get("enum"), list) else None
        values = [value for value in enum or (*named, *invented, *empties, *other_kinds) if fits(value, schema)]
        if any(want.test == "lossy" for want in wants) and not self._takes_any_text(at):
            return []
        if self._may_be_missing(at, LEFT_OUT in wants):
            values.append(MISSING)
        found = [value for value in values if all(satisfies(value, want) for want in wants)]
        # A value that the code compares with, or an empty one, has no other form.
        is_final = found and (enum or not found[0] or any(want.names_a_value for want in wants))
        return found[:1] if is_final else list({repr(value): value for value in found if value}.values())

    def _kind(self, at: Input) -> str | None:
        schema, usage = self._space.schema(at), self._space.usages[at]
        if schema.get("type") in _EMPTY or schema.get("x-kubernetes-int-or-string"):
            return str(schema.get("type", "string"))
        if EACH in usage.members:
            return "array"
        if usage.members or "object" in usage.traits:
            return "object"
        told = [_KINDS.get(type(value)) for value in self._defaults(at) if value != ""]
        told += [trait for trait in usage.traits if trait in _EMPTY]
        for example in self._examples(at):
            if isinstance(example, dict | list) == ("structure" in usage.traits):
                told.append(_KINDS[type(example)])
        told += ["object"] if "structure" in usage.traits else ["string"] if "" in self._defaults(at) else []
        return next(filter(None, told), None)

    def is_holder(self, at: Input) -> bool:
        """Whether the code reads members of it, each of which is an input of its own."""
        members = self._space.usages[at].members.keys()
        return EACH not in at.path and bool(members) and members.isdisjoint((EACH, EACH_VALUE))

    def is_typed(self, at: Input) -> bool:
        """Whether its type is the author's word, and no guess."""
        return "type" in self._space.schema(at) or any(value != "" for value in self._defaults(at))

    def is_block(self, at: Input) -> bool:
        """Whether the code makes room for several lines of it."""
        return "block" in self._space.usages[at].traits

    def has_example(self, at: Input) -> bool:
        """Whether its first form is one that Kubernetes takes for a field of that name."""
        return any(isinstance(example, dict | list) for example in self._examples(at))

    def _named_by(self, want: Want, at: Input, member: int) -> Iterator[Any]:
        """The values that a want suggests."""
        constant = constant_of(want)
        if want.test in ("above", "below") and isinstance(constant, int | float):
            yield from (constant, constant + 1, constant - 1, str(constant + 1), str(constant))
        elif want.holds and want.test in ("equal", "lossy"):
            yield constant
        elif want.holds and want.test == "matches" and (text := text_matching(constant)):
            yield text
        elif want.holds and want.test == "contains":
            first = next(iter(self.invented(at, member)), None)
            if isinstance(first, dict) and isinstance(constant, str):
                yield self._members(at, [constant], member) | first
            else:
                yield [constant] if isinstance(first, list) else constant

    def _defaults(self, at: Input) -> list[Any]:
        own = [] if {EACH, EACH_VALUE} & set(at.path) else [self._space.held(at, 0)]
        values = (*own, *self._space.usages[at].defaults)
        return [value for value in values if not isinstance(value, Blank | None) and not is_template(value)]

    def _takes_any_text(self, at: Input) -> bool:
        space, schema = self._space, self._space.schema(at)
        siblings = space.schema(Input(at.source, at.path[:-1])).get("properties") if at.source is Source.SPEC else None
        is_offered = not siblings or space.is_declared(at) or space.is_in_sample(at, 0)
        is_for_users = not (space.facts.watch and at.source is not Source.SPEC)
        return (
            is_offered and is_for_users and not {"enum", "format"} & schema.keys() and self.kind(at) in ("string", None)
        )

    def _may_be_missing(self, at: Input, of_resource: bool) -> bool:
        space = self._space
        if at.source not in (Source.SPEC, Source.STATUS, Source.VARIABLE) or not at.path:
            return False
        has_default = "default" in space.schema(at) or (len(at.path) == 1 and not of_resource and space.default_of(at))
        return not has_default and not space.is_required(at)

    def _examples(self, at: Input, member: int = 0) -> list[Any]:
        keys, name = (
            list(self._space.usages[at].keys),
            "_".join(at.path[-2:]) if at.path[-1:] not in ((EACH,), (EACH_VALUE,)) else "",
        )
        by_key, by_name = examples_for(keys, _word(at, member)), examples_for([name], _word(at, member))
        # A scalar is often only a part of what its key takes, as a tag is of an image.
        return [*(one for one in by_key if isinstance(one, dict | list)), *by_name, *by_key]

    def _invented(self, at: Input, member: int = 0) -> list[Any]:
        schema, kind = self._space.schema(at), self.kind(at)
        documented = [schema["example"]] if "example" in schema else []
        examples = self._examples(at, member)
        if isinstance(schema.get("enum"), list):
            forms = schema["enum"]
        elif len(at.path) > _DEEPEST:
            forms = [smallest_value(schema)]
        elif kind == "boolean":
            forms = [True]
        elif kind in ("integer", "number"):
            bounds = [schema[key] for key in ("minimum", "maximum") if key in schema]
            forms = [*(one for one in examples if isinstance(one, int)), 3, 8080, *bounds]
        elif kind == "array":
            forms = self._lists(at, examples)
        elif kind == "object":
            forms = self._mappings(at, examples, member)
        else:
            forms = self._texts(at, examples, member) + ([] if kind else [3])
        return [form for form in (*documented, *forms) if fits(form, schema)]

    def _texts(self, at: Input, examples: list[Any], member: int) -> list[Any]:
        schema, traits, word = self._space.schema(at), self._space.usages[at].traits, _word(at, member)
        structures = [one for one in examples if isinstance(one, dict | list)]
        structures += [{f"{word}-a": "one", f"{word}-b": "two"}, [{"name": f"{word}-a"}, {"name": f"{word}-b"}]]
        lines = [yaml.safe_dump(json.loads(json.dumps(one)), sort_keys=False) for one in structures]
        words = [str(one) for one in examples if not isinstance(one, dict | list)]
        usual = [one for one in self._defaults(at) if one and isinstance(one, str)]
        words = [*words[:1], *usual[:1], word, "1Gi", "8080"]
        words[:0] = (f"{word}{trait.removeprefix(SPLIT_AT)}two" for trait in traits if trait.startswith(SPLIT_AT))
        if "base64" in traits:
            return [base64.b64encode(word.encode()).decode()]
        if "json" in traits:
            return [*map(json.dumps, structures[:2]), *words[:2]]
        matching = text_matching(schema["pattern"]) if isinstance(schema.get("pattern"), str) else None
        declared = [smallest_value(schema)] if schema.get("format") in ("date", "date-time", "byte") else []
        last = [matching] if matching else []
        return [*declared, *lines, word, *last] if "block" in traits else [*declared, *words, *last, lines[0]]

    def _lists(self, at: Input, examples: list[Any]) -> list[Any]:
        each, schema = at.child(EACH), self._space.schema(at)
        known = [_pruned(one, schema) for one in examples if isinstance(one, list)]
        if (kind := self.kind(each)) or (each in self._space.usages and self._space.usages[each].traits):
            known = [one for one in known if all(_KINDS[type(member)] == (kind or "string") for member in one)]
        pairs = [list(pair) for pair in zip(self.invented(each, 1), self.invented(each, 2), strict=False)][:3]
        named = [] if kind else [[{"name": _word(each, member)} for member in (1, 2)]]
        known = [[self._with_members(each, member, place + 1) for place, member in enumerate(one)] for one in known]
        most = schema.get("maxItems")
        return [one[:most] if isinstance(most, int) else one for one in (*known, *pairs, *named) if all(one)]

    def _mappings(self, at: Input, examples: list[Any], member: int) -> list[Any]:
        schema, word = self._space.schema(at), _word(at, member)
        members = [key for key in self._space.usages[at].members if key != EACH_VALUE]
        forms = [form for one in examples if isinstance(one, dict) and (form := _pruned(one, schema))]
        if names := members or list(schema.get("properties") or ()):
            forms.append({} if EACH in at.path and members else self._members(at, names[:2], member))
        else:
            values = zip(*(self.invented(at.child(EACH_VALUE), place) for place in (1, 2)), strict=False)
            forms += [{f"{word}-a": first, f"{word}-b": second} for first, second in values][:2]
        return [self._with_members(at, form, member) for form in forms]

    def _with_members(self, at: Input, form: Any, member: int) -> Any:
        """With what the schema requires, and in a list, with what the code reads."""
        if not isinstance(form, dict):
            return form
        required = self._space.schema(at).get("required")
        read = self._space.usages[at].members if EACH in at.path else ()
        names = [*(required if isinstance(required, list) else ()), *read]
        return form | self._members(at, [name for name in names if name not in (*form, EACH, EACH_VALUE)], member)

    def _members(self, at: Input, names: list[str], member: int) -> dict[str, Any]:
        return {name: forms[0] for name in names if (forms := self.invented(at.child(name), member))}


def _word(at: Input, member: int) -> str:
    """Two inputs seldom get the same."""
    if at.source is Source.CONTENT:
        at = Input(at.source, at.path[1:])  # the place differs from one checkout to the next
    *holders, name = [key for key in at.path if key not in (EACH, EACH_VALUE)] or ["value"]
    own = "-".join(re.findall(r"[a-z0-9]+", to_snake(name))) or "value"
    if holders or len(own) > _LONGEST_WORD:
        own = f"{own[:_LONGEST_WORD].strip('-')}-{zlib.crc32(at.name.encode(errors='replace')) % 100}"
    return f"my-{own}-{member}" if member else f"my-{own}"


def fits(value: Any, schema: Schema) -> bool:
    """As far as the value itself goes. The cluster judges the whole resource."""
    kind, wanted = _KINDS.get(type(value)), schema.get("type")
    if value is None or (wanted and kind != wanted and (kind, wanted) != ("integer", "number")):
        return False
    size = len(value) if isinstance(value, str | list | dict) else value
    ends = {"string": "Length", "array": "Items", "object": "Properties"}.get(kind or "", "imum")
    least, most = schema.get(f"min{ends}"), schema.get(f"max{ends}")
    if (isinstance(least, int | float) and size < least) or (isinstance(most, int | float) and size > most):
        return False
    pattern = schema.get("pattern")
    return not (kind == "string" and isinstance(pattern, str)) or satisfies(value, Want("matches", json.dumps(pattern)))


def _pruned(example: Any, schema: Any) -> Any:
    if not isinstance(schema, dict):
        return example
    if isinstance(example, list):
        return [_pruned(member, schema.get("items")) for member in example]
    if isinstance(example, dict) and isinstance(names := schema.get("properties"), dict) and not schema.get(PRESERVE):
        kept = {key: _pruned(member, names[key]) for key, member in example.items() if key in names}
        return {key: member for key, member in kept.items() if member != {} or example[key] == {}}
    return example
