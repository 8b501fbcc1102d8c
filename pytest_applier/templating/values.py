"""The values that exist only while a template runs, and a survey of what any value holds."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NoReturn, Protocol

from pytest_applier import limits
from pytest_applier.records import NamedTuple
from pytest_applier.releases.ansible import Ansible
from pytest_applier.templating.budget import MEMBER_SIZE, Budget, PastLimit, require_size
from pytest_applier.values.findings import ApplierError, Finding
from pytest_applier.values.kinds import is_template
from pytest_applier.values.unknown import MARKER, has_unknown

# The value of `omit`. Ansible ends it with random digits.
OMIT = "__omit_place_holder__" + "0" * 40
# Ansible's output shows a real address here.
ADDRESS = "0x7f0000000000"


class Misuse(Exception):
    """A filter, test, lookup or operator refuses its input. The text names no value, since that may be secret."""


class NotModelled(Exception):
    """Its text completes "... is not modelled"."""


class _Template(Protocol):
    """The run that an undefined value belongs to."""

    ansible: Ansible
    ended: bool


class Undefined:
    """Fails when used. The finding is made only then, since most are met by `default`.

    Once its template has run it is only a part of history, and looking at it does no harm.
    """

    def __init__(
        self, run: _Template, explain: Callable[[], Finding], prints_empty: bool = False, name: str = ""
    ) -> None:
        self.run = run
        self.explain = explain
        self.name = name
        # What `a if b` gives without an `else`.
        self.prints_empty = prints_empty

    def fail(self, *_: object) -> NoReturn:
        raise ApplierError(self.explain())

    def __str__(self) -> str:
        return "" if self.prints_empty or self.run.ended else self.fail()

    def __repr__(self) -> str:
        ansible = self.run.ansible
        if self.run.ended:
            return "undefined"
        if ansible.defers_undefined and self.name:
            return f"AnsibleUndefined(hint=None, obj=missing, name={self.name!r})"
        return "AnsibleUndefined" if ansible.chains_undefined else "Undefined"

    def __bool__(self) -> bool:
        return bool(str(self))

    def __iter__(self) -> Iterator[str]:
        return iter(str(self))

    def __len__(self) -> int:
        return len(str(self))

    def __hash__(self) -> int:
        return hash(str(self))

    def __eq__(self, other: object) -> bool:
        return str(self) == "" and isinstance(other, Undefined)

    __int__ = __float__ = __getitem__ = __lt__ = __le__ = __gt__ = __ge__ = fail


class Failed(Undefined):
    """With data tagging, any failure waits until the value is used. `default` does not make up for this kind."""


class Generator:
    """What `map` and its like give on releases that do not unroll them: it can be looped over, and no more."""

    def __init__(self, members: list[Any], name: str) -> None:
        self.members = members
        self.name = name

    def __iter__(self) -> Iterator[Any]:
        return iter(self.members)

    def __repr__(self) -> str:
        return f"<generator object {self.name} at {ADDRESS}>"


class Function:
    """All that a template can call. `call` takes a list and a mapping of Traced arguments, and where it is called."""

    def __init__(self, call: Callable[..., Any], shown: str, printed: Callable[[], Finding] | None = None) -> None:
        self.call = call
        self.shown = shown
        # Why printing it, rather than calling it, is a mistake.
        self.printed = printed

    def __repr__(self) -> str:
        return self.shown


class Record:
    """Named Traced values: a `namespace()`, an imported template, a `cycler()`."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.fields = fields

    def field(self, name: str) -> Any:
        return self.fields.get(name)

    def __repr__(self) -> str:
        return "<Namespace>"


UNKNOWN, UNDEFINED, TEMPLATE, OMITTED, TUPLE, FOREIGN = 1, 2, 4, 8, 16, 32
_SCALARS = (int, bool, type(None), bytes)
_SHORT_TEXT = 1024
_MEMBERS_PER_STEP = 4
# How many members are copied in the time that one is surveyed.
_COPIED_PER_MEMBER = 64
_REMEMBERED_MEMBERS = 1_000_000


class Contents(NamedTuple):
    size: int
    depth: int
    # FOREIGN is whatever Python cannot read back from its own spelling, such as a date or a generator.
    holds: int


_PLAIN = [Contents(size, 0, 0) for size in range(_SHORT_TEXT)]


class Surveyor:
    """Remembers structures by identity, so that a shared one is walked once."""

    def __init__(self, budget: Budget | None = None) -> None:
        self._budget = budget
        self._known: dict[int, tuple[Contents, Any]] = {}
        self._members = 0

    def forget(self) -> None:
        self._known = {}
        self._members = 0

    def count(self, members: int) -> None:
        if self._budget:
            self._budget.left -= members // _MEMBERS_PER_STEP  # the next step notices

    def once(self, value: Any) -> Contents:
        """For a structure that is not worth remembering."""
        survey = self(value)
        self._known.pop(id(value), None)
        return survey

    def is_known_to_lack(self, structure: Any, contents: int) -> bool:
        known = self._known.get(id(structure))
        return known is not None and not known[0].holds & contents

    def derive(self, value: Any, earlier: Any, more: Contents, less: Contents | None, forget: bool) -> None:
        """Notes a structure that differs little from an `earlier` one, so that it need not be walked."""
        before = self.once(earlier) if forget else self(earlier)
        self.count(len(value) // _COPIED_PER_MEMBER)
        self._members += 0 if forget else len(value)
        if less is None or not less.holds:
            size = before.size + more.size - (less.size if less else 0)
            require_size(size)
            self._known[id(value)] = Contents(size, max(before.depth, more.depth), before.holds | more.holds), value

    def __call__(self, value: Any) -> Contents:
        if type(value) is str and len(value) < _SHORT_TEXT and "{" not in value and "0" not in value:
            return _PLAIN[len(value)]  # too plain for a template, an unknown value or `omit`
        if self._members > _REMEMBERED_MEMBERS:
            self.forget()
        return self._survey(value, 0)

    def _survey(self, value: Any, depth: int) -> Contents:
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, _SCALARS):
            size = len(value) if isinstance(value, bytes) else (value or 0).bit_length() // 3
            return _PLAIN[size] if size < _SHORT_TEXT else Contents(size, 0, 0)
        if isinstance(value, float):
            return Contents(0, 0, 0 if math.isfinite(value) else FOREIGN)
        if known := self._known.get(id(value)):
            return known[0]
        if isinstance(value, dict):
            return self._structure(value, (*value, *value.values()), 0, depth)
        if isinstance(value, list | tuple):
            return self._structure(value, value, TUPLE if isinstance(value, tuple) else 0, depth)
        if isinstance(value, Generator | set | type({}.keys()) | type({}.values()) | type({}.items())):
            return self._structure(value, value, FOREIGN, depth)
        if isinstance(value, range):
            return Contents(len(value) * MEMBER_SIZE, 1, FOREIGN)
        return Contents(0, 0, UNDEFINED if isinstance(value, Undefined) else FOREIGN)

    def _text(self, text: str) -> Contents:
        if len(text) > _SHORT_TEXT and (known := self._known.get(id(text))):
            return known[0]
        holds = (UNKNOWN if has_unknown(text) else 0) | (TEMPLATE if is_template(text) else 0)
        holds |= OMITTED if text == OMIT else 0
        survey = Contents(len(text), 0, holds) if holds or len(text) >= _SHORT_TEXT else _PLAIN[len(text)]
        if len(text) > _SHORT_TEXT:
            self._known[id(text)] = survey, text
            self._members += len(text) // 64
        return survey

    def markers(self, value: Any) -> Iterator[str]:
        """The unknown values in it."""
        pending, seen = [value], set()
        while pending:
            value = pending.pop()
            if id(value) not in seen and self(value).holds & UNKNOWN:
                seen.add(id(value))
                if isinstance(value, str):
                    yield from MARKER.findall(value)
                else:
                    pending += reversed([*value, *value.values()] if isinstance(value, dict) else list(value))

    def _structure(self, value: Any, members: Iterable[Any], holds: int, depth: int) -> Contents:
        size = deepest = 0
        if depth <= limits.NESTING_DEPTH:
            listed = list(members)
            self._members += len(listed)
            self.count(len(listed))
            size = len(listed) * MEMBER_SIZE
            require_size(size)
            for member in listed:
                kind = type(member)
                if kind is str and len(member) < _SHORT_TEXT and "{" not in member and "0" not in member:
                    size += len(member)
                elif kind is not int or member.bit_length() > 64:
                    inner = self._survey(member, depth + 1)
                    size += inner.size
                    holds |= inner.holds
                    deepest = max(deepest, inner.depth)
                    require_size(size)
        if depth + deepest > limits.NESTING_DEPTH:
            raise PastLimit(f"makes a value nested deeper than the limit of {limits.NESTING_DEPTH} levels")
        survey = Contents(size, deepest + 1, holds)
        self._known[id(value)] = survey, value
        return survey


def scalars(value: Any) -> Iterator[Any]:
    """Every key and leaf of a value."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Undefined | range | Mapping):
        for member in value:
            yield from scalars(member)
    else:
        yield value


def first_undefined(value: Any) -> Undefined:
    return next(leaf for leaf in scalars(value) if isinstance(leaf, Undefined))


def fresh_copy(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: fresh_copy(member) for key, member in value.items()}
    return [fresh_copy(member) for member in value] if isinstance(value, list | tuple) else value
