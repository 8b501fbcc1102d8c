"""Inputs, and what may be wanted of one."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from enum import Enum
from functools import lru_cache
from typing import Any, NamedTuple

from pytest_applier.values.booleans import is_true

Path = tuple[str, ...]
# In a path: the members of a list, and the values of a mapping.
EACH, EACH_VALUE = "[]", "{}"


class Source(Enum):
    SPEC = "spec"
    STATUS = "status"
    VARIABLE = ""
    ENVIRONMENT = "$"
    # Whether the cluster is OpenShift, whether it serves an API group, and whether the read at a place finds anything.
    PLATFORM = "@platform"
    GROUP = "@serves"
    OBJECT = "@finds"
    # What the object holds that the read at a place finds. A path begins with that place.
    CONTENT = "@holds"
    # These two are never set. They mark a step that could not be worked back, and a default that an input replaces.
    GUESS = "guess"
    DEFAULT = "default"

    __hash__ = object.__hash__


class Input(NamedTuple):
    source: Source
    path: Path = ()

    def child(self, key: str) -> Input:
        return Input(self.source, (*self.path, key))

    @property
    def name(self) -> str:
        if self.source is Source.ENVIRONMENT:
            return f"${self.path[0]}"
        return ".".join(filter(None, (self.source.value, *self.path)))


class Blank(Enum):
    MISSING = "undefined"
    COMPUTED = "an expression gives it"


MISSING, COMPUTED = Blank.MISSING, Blank.COMPUTED


class Want(NamedTuple):
    """Every want but `~DEFINED` is for a value that is defined."""

    test: str
    # A constant as JSON, a name, or for `through` the name of a filter and the want on its result.
    operand: Any = None
    holds: bool = True

    def __invert__(self) -> Want:
        return Want(self.test, self.operand, not self.holds)

    def through(self, filter: str) -> Want:
        return self if self.test in ("defined", "any") else Want("through", (filter, self))

    @property
    def is_about_size(self) -> bool:
        return self.test == "through" and (self.operand[0] in ("length", "count") or self.operand[1].is_about_size)

    @property
    def names_a_value(self) -> bool:
        return self.innermost.test == "equal" and self.innermost.holds and not self.is_about_size

    @property
    def innermost(self) -> Want:
        return self.operand[1].innermost if self.test == "through" else self


DEFINED, TRUE = Want("defined"), Want("true")
# Not in the resource, whatever default its variable has.
LEFT_OUT = Want("defined", json.dumps("in the resource"), holds=False)
# Asks only which inputs an expression is made from.
ANY = Want("any")
# The input keeps the expression that is its default.
UNTOUCHED = Want("untouched")
# Text that YAML reads as a number.
LOSSY_TEXT = "12345"
LOSSY = Want("lossy", json.dumps(LOSSY_TEXT))

Need = tuple[Input, Want]
# Needs that together lead somewhere.
Way = tuple[Need, ...]
ALWAYS: list[Way] = [()]
GUESSED: Way = ((Input(Source.GUESS), ANY),)


def about(test: str, constant: Any) -> Want:
    return Want(test, json.dumps(constant, default=str))


FILTERS: dict[str, Callable[[Any], Any]] = {
    "length": len,
    "count": len,
    "bool": is_true,
    "int": int,
    "float": float,
    "string": str,
    "lower": lambda value: str(value).lower(),
    "upper": lambda value: str(value).upper(),
    "trim": lambda value: str(value).strip(),
    "dirname": os.path.dirname,
    "type_debug": lambda value: type(value).__name__,
}
TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "number": (int, float, bool),
    "integer": (int,),
    "float": (float,),
    "boolean": (bool,),
    "mapping": (dict,),
    "iterable": (dict, list, str),
    "sequence": (dict, list, str),
}
_TESTS: dict[str, Callable[[Any, Any], Any]] = {
    "true": lambda value, _: value,
    "equal": lambda value, constant: value == constant,
    "lossy": lambda value, constant: value == constant,
    "contains": lambda value, constant: constant in value,
    "above": lambda value, constant: value > constant,
    "below": lambda value, constant: value < constant,
    "matches": lambda value, pattern: re.search(pattern, value),
    "type": lambda value, name: type(value) in TYPES[name],
}


@lru_cache(maxsize=4096)
def constant_of(want: Want) -> Any:
    return None if want.operand is None else json.loads(want.operand)


def satisfies(value: Any, want: Want) -> bool:
    if want.test == "defined":
        return (value is not MISSING) == want.holds
    if want.test == "any" or isinstance(value, Blank):
        return want.test == "any" or (want == UNTOUCHED and value is COMPUTED)
    try:
        if want.test == "through":
            return satisfies(FILTERS[want.operand[0]](value), want.operand[1]) == want.holds
        return want != UNTOUCHED and bool(_TESTS[want.test](value, constant_of(want))) == want.holds
    except (TypeError, ValueError, OverflowError, re.error):
        return False


@lru_cache(maxsize=4096)
def allows_members(want: Want) -> bool:
    return want.test == "contains" or any(satisfies(full, want) for full in ({"a": 1, "b": 2}, [1, 2]))


def default_in(at: Input) -> Any:
    """MISSING unless it marks a default."""
    return json.loads(at.path[0]) if at.source is Source.DEFAULT else MISSING
