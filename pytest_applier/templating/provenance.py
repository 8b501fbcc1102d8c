"""Traced values whose members find their own history on demand, so that passing a structure on costs nothing."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown

_MOST_VIEWS = 24


@lru_cache(maxsize=4096)
def _bare_read(variable: str, location: Location | None) -> Traced:
    return Traced(None, location, variable=variable)


def read_of(value: Traced) -> Traced:
    """Only the fact that the variable was read, without the history of its value."""
    return _bare_read(value.variable, value.location)


def bundled(reasons: Collection[Traced]) -> tuple[Traced, ...]:
    """At most one value, which depends on all of them."""
    return (Traced(None, sources=tuple(dict.fromkeys(reasons))),) if reasons else ()


_Kind = TypeVar("_Kind", bound=Traced)


class View(Traced):
    """A value passed on unchanged. It and each of its members also depend on `also`, such as an `if`'s test."""

    __slots__ = ("_children", "also")

    def __init__(
        self, inner: Traced, location: Location | None, also: tuple[Traced, ...] = (), unsafe: bool = False
    ) -> None:
        Traced.__init__(self, inner.value, location, sources=(inner, *also), unsafe=unsafe or inner.unsafe)
        self.key_location, self.template = inner.key_location, inner.template
        self.also = also
        self._children: dict[Any, Traced] | None = None

    def child(self, key: Any) -> Traced:
        if self._children is None:
            self._children = {}
            if self.variable:
                # The read counts for each member, but the other members' history does not.
                self.also = (*self.also, read_of(self))
        member = self._children.get(key)
        if member is None or member.value is not self.value[key]:
            member = self.sources[0].child(key)
            known = not self.also or (isinstance(member, View) and member.also == self.also)
            if not known or (self.unsafe and not member.unsafe):
                member = View(member, member.location, self.also, self.unsafe)
            self._children[key] = member
        return member


def unwrapped(traced: Traced) -> tuple[Traced, list[Traced], int]:
    """The value under its Views, what its members depend on because of those, and how many there were."""
    reasons: list[Traced] = []
    views = 0
    while isinstance(traced, View) and not traced.finding:
        reasons += traced.also
        if traced.variable:
            reasons.append(read_of(traced))
        traced, views = traced.sources[0], views + 1
    return traced, reasons, views


def shortened(value: Traced) -> Traced:
    """A fact that a loop passes on unchanged gains Views on each turn, and each would be a level of recursion."""
    base, reasons, views = unwrapped(value)
    return View(base, value.location, bundled(reasons), value.unsafe) if views > _MOST_VIEWS else value


def depending(value: Traced, *also: Traced) -> Traced:
    """`value`, chosen because of `also`."""
    reasons = [reason for reason in also if reason.sources or reason.variable or reason.finding or reason.parts]
    return View(value, value.location, tuple(reasons)) if reasons else value


def member_of(structure: Traced, key: Any) -> Traced:
    member = structure.child(key)
    return View(member, member.location, unsafe=True) if structure.unsafe and not member.unsafe else member


class Literal(Traced):
    """Quoted text in a template. Python 2 prints it without a `u`."""

    __slots__ = ()


class KeptText(Traced):
    """Text from `string` or `to_json`, which is not read back as a structure or number."""

    __slots__ = ()


class UnsetEnvironment(Traced):
    """An environment variable that is not set here. It is unknown, unless the template has a fallback for it."""

    __slots__ = ()


class Excused(Traced):
    """The unknown value of a name that nothing defines here, and that the real run must have."""

    __slots__ = ()


def began_as(traced: Traced, kind: type[Traced]) -> bool:
    return origin_as(traced, kind) is not None


def origin_as(traced: Traced, kind: type[_Kind]) -> _Kind | None:
    """The value as it was made, if that was as `kind` and it has only been passed on since."""
    while not isinstance(traced, kind):
        passed_on = isinstance(traced, View) or (not traced.note and traced.sources)
        if not passed_on or traced.sources[0].value is not traced.value:
            return None
        traced = traced.sources[0]
    return traced


class Finder:
    """Finds, by identity, the member of a filter's inputs that it put into its result."""

    def __init__(self, inputs: Sequence[Traced]) -> None:
        structures = [given for given in inputs if not isinstance(given.value, str | int | float | None)]
        self.inputs = tuple(inputs)
        self.options = tuple(given for given in inputs if isinstance(given.value, str | int | float | None))
        self.reads = tuple(read_of(given) for given in inputs if given.variable)
        self._found: dict[Any, Traced] = {id(given.value): given for given in inputs}
        self._level = structures

    def find(self, key: Any, value: Any) -> Traced | None:
        # Small numbers and booleans are shared by Python, so for them the key has a say.
        wanted = (key, id(value)) if isinstance(key, str) and isinstance(value, int | None) else id(value)
        while wanted not in self._found and self._level:
            self._descend()
        found = self._found.get(wanted) or self._found.get(id(value))
        return found if found and found.value is value else None

    def _descend(self) -> None:
        structures, self._level = self._level, []
        for structure in structures:
            for key, member in structure.items():
                self._found.setdefault((key, id(member.value)), member)
                if self._found.setdefault(id(member.value), member) is member:
                    self._level.append(member)


class Rearranged(Traced):
    """A structure that a filter built from the members of its inputs."""

    __slots__ = ("_children", "finder")

    def __init__(self, value: Any, location: Location | None, finder: Finder, sources: tuple[Traced, ...]) -> None:
        Traced.__init__(self, value, location, sources=sources)
        self.finder = finder
        self._children: dict[Any, Traced] = {}

    def child(self, key: Any) -> Traced:
        member = self._children.get(key)
        if member is None or member.value is not self.value[key]:
            member = self._children[key] = self.trace(key, self.value[key])
        return member

    def trace(self, key: Any, value: Any) -> Traced:
        finder = self.finder
        if found := finder.find(key, value):
            return depending(found, *finder.options)
        if isinstance(value, dict | list | tuple):
            made = Rearranged(value, self.location, finder, ())
            keys: Iterable[Any] = value if isinstance(value, dict) else range(len(value))
            made.sources = tuple(made.child(inner) for inner in keys) or finder.reads
            return made
        if has_unknown(value):
            return Traced(value, self.location, sources=finder.inputs)
        return Traced(value, self.location, sources=(*finder.options, *finder.reads))


def rearranged(value: Any, location: Location | None, inputs: Sequence[Traced]) -> Traced:
    whole = Rearranged(value, location, Finder(inputs), tuple(inputs))
    if isinstance(value, str | dict) and (found := whole.finder.find(None, value)):
        return depending(found, *whole.finder.options)
    return whole if isinstance(value, dict | list | tuple) else Traced(value, location, sources=whole.sources)


def each_member(iterable: Traced) -> Iterator[Traced]:
    """What a loop over the value sees."""
    value = iterable.value
    if isinstance(value, list | tuple):
        return (member_of(iterable, index) for index in range(len(value)))
    if isinstance(value, str | range):
        return (Traced(member, iterable.location, sources=(iterable,), unsafe=iterable.unsafe) for member in value)
    # Keys, generators and a mapping's views: the structure that they came from is among the sources.
    inputs = [iterable]
    while inputs[-1].sources and not isinstance(inputs[-1].value, dict | list):
        inputs += reversed(inputs[-1].sources)
    whole = Rearranged(None, iterable.location, Finder(inputs), (iterable,))
    if isinstance(value, dict):
        return (Traced(key, iterable.location, sources=whole.finder.reads or (iterable,)) for key in value)
    return (whole.trace(None, member) for member in value)
