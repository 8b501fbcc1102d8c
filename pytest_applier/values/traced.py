"""A plain value, with where it came from.

Values stay plain, since `bool` and `None` cannot be subclassed and filters drop subclasses. A `Traced` stands beside
the value instead: `parts` mirrors its structure, and `sources` leads back to what it was made from.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from pytest_applier.values.causes import Cause, Change
from pytest_applier.values.findings import Finding, Location

Path = tuple[str | int, ...]
_STRUCTURES = (dict, list)


class Traced:
    """Never changed once it is shared, and neither is its value."""

    __slots__ = (
        "_match",
        "cause",
        "finding",
        "key_location",
        "location",
        "marks",
        "note",
        "parts",
        "sources",
        "spelling",
        "template",
        "unsafe",
        "value",
        "variable",
    )

    def __init__(
        self,
        value: Any,
        location: Location | None = None,
        *,
        parts: Mapping[Any, Traced] | Sequence[Traced] | None = None,
        sources: tuple[Traced, ...] = (),
        note: str = "",
        cause: Cause | None = None,
        spelling: str | None = None,
        template: str | None = None,
        variable: str = "",
        finding: Finding | None = None,
        unsafe: bool = False,
    ) -> None:
        self.value = value
        self.location = location
        self.parts = parts
        self.sources = sources
        # What happened here, for the trail: "to_json", "Ansible 2.18 renders this expression as text".
        self.note = note
        # The same for code, which never reads a note.
        self.cause = cause
        # How a scalar that is not text was typed: "1.10", "0755", "yes".
        self.spelling = spelling
        # The Jinja text that this is the result of, as typed.
        self.template = template
        # Set where this is the reading of a variable, defined or not.
        self.variable = variable
        # Reported only if this value is used: it is unknown, or was altered here.
        self.finding = finding
        # Jinja leaves it, and everything in it, as it is.
        self.unsafe = unsafe
        self.key_location: Location | None = None
        self.marks: Any = None  # the summary of its history that `run.marks` keeps
        # For a structure without parts: an earlier value with the same content, or where to look for its members.
        self._match: Traced | _ContentIndex | None = None

    def __repr__(self) -> str:
        return f"Traced({self.value!r}, {self.location})"

    @classmethod
    def mapping(cls, parts: Mapping[Any, Traced], location: Location | None = None) -> Traced:
        return cls({key: part.value for key, part in parts.items()}, location, parts=parts)

    @classmethod
    def sequence(cls, parts: Sequence[Traced], location: Location | None = None) -> Traced:
        return cls([part.value for part in parts], location, parts=parts)

    @property
    def filter(self) -> str:
        """The name of the filter or method that made it, if one did."""
        return self.note if self.cause is Change.FILTER else ""

    def becomes(
        self,
        value: Any,
        note: str = "",
        location: Location | None = None,
        finding: Finding | None = None,
        cause: Cause | None = None,
    ) -> Traced:
        """The next stage of this value."""
        place = location or self.location
        return Traced(value, place, sources=(self,), note=note, cause=cause, finding=finding, unsafe=self.unsafe)

    def child(self, key: Any) -> Traced:
        """A member of a mapping or list. One of a computed value is matched with its source by content."""
        if self.parts is not None:
            return self.parts[key]
        value = self.value[key]
        if self._match is None:
            self._match = _ContentIndex(self.sources)
        twin = self._match.child(key) if isinstance(self._match, Traced) else self._match.find(key, value)
        if twin is None:
            member = Traced(value, self.location, sources=(self,), unsafe=self.unsafe)
            member._match = self._match
            return member
        # Which variables led to the whole still counts for the member, but its siblings' history does not.
        reads = tuple(Traced(None, read.location, variable=read.variable) for read in self.sources if read.variable)
        member = Traced(value, twin.location, sources=(twin, *reads), unsafe=self.unsafe or twin.unsafe)
        member.key_location = twin.key_location
        member.template = twin.template
        member._match = twin
        return member

    def get(self, key: Any) -> Traced | None:
        return self.child(key) if isinstance(self.value, dict) and key in self.value else None

    def items(self) -> Iterator[tuple[Any, Traced]]:
        """The members of a mapping or list, with their keys or positions. A scalar has none."""
        value, parts = self.value, self.parts
        if not isinstance(value, _STRUCTURES):
            return iter(())
        if type(parts) is list and len(parts) == len(value):
            return enumerate(parts)
        if type(parts) is dict and len(parts) == len(value):
            return iter(parts.items())
        return ((key, self.child(key)) for key in (value if isinstance(value, dict) else range(len(value))))

    def members(self) -> list[Traced]:
        return [member for _, member in self.items()]

    def at(self, path: Iterable[Any]) -> Traced:
        """The value at `path`, or the deepest one on the way that exists."""
        node = self
        for key in path:
            value = node.value
            if isinstance(value, dict):
                if key not in value:
                    break
            elif not (isinstance(value, list) and isinstance(key, int) and key < len(value)):
                break
            node = node.child(key)
        return node

    def leaves(self, path: Path = ()) -> Iterator[tuple[Path, Traced]]:
        if not isinstance(self.value, _STRUCTURES):
            yield path, self
        for key, member in self.items():
            if isinstance(member.value, _STRUCTURES):
                yield from member.leaves((*path, key))
            else:
                yield (*path, key), member

    def history(self) -> Iterator[Traced]:
        """This value, its parts, and everything that they were made from, each once."""
        seen = {id(self)}
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            for earlier in reversed(node.sources if node.parts is None else (*node.sources, *node.direct_parts())):
                if id(earlier) not in seen:
                    seen.add(id(earlier))
                    pending.append(earlier)

    def direct_parts(self) -> Iterable[Traced]:
        parts = self.parts
        # Asking an abstract class is slow, so the usual types come first.
        if parts is None or isinstance(parts, list):
            return parts or ()
        return parts.values() if isinstance(parts, (dict, Mapping)) else parts


def as_traced(value: Any, location: Location) -> Traced:
    """A plain value, with every part at one place."""
    if isinstance(value, Mapping):
        return Traced.mapping({key: as_traced(member, location) for key, member in value.items()}, location)
    if isinstance(value, list | tuple):
        return Traced.sequence([as_traced(member, location) for member in value], location)
    return Traced(os.fspath(value) if isinstance(value, os.PathLike) else value, location)


def rebuilt(original: Traced, parts: dict[Any, Traced] | list[Traced]) -> Traced:
    """A mapping or list with other members, in the place of `original`."""
    place = original.location
    node = Traced.mapping(parts, place) if isinstance(parts, dict) else Traced.sequence(parts, place)
    node.key_location, node.finding, node.unsafe = original.key_location, original.finding, original.unsafe
    # Without parts, the sources are those of the whole, and each member already leads to its own.
    if original.parts is not None:
        node.sources = original.sources
    return node


class _ContentIndex:
    """The values in a history, nearest first. It is searched a level at a time, and no further than needed."""

    def __init__(self, sources: tuple[Traced, ...]) -> None:
        self._found: dict[Any, Traced] = {}
        # A structure that is passed on is at many stages, and is spelt once.
        self._spellings: dict[int, str] = {}
        self._seen: set[Traced] = set()
        self._level: list[tuple[Any, Traced]] = [(None, source) for source in sources]

    def find(self, key: Any, value: Any) -> Traced | None:
        """An equal value in the nearest sources that have one, under the same key if possible."""
        content = repr(value)
        while (key, content) not in self._found and self._level:
            self._descend()
        return self._found.get((key, content)) or self._found.get(content)

    def _descend(self) -> None:
        level, self._level = self._level, []
        for key, node in level:
            if node in self._seen:
                continue
            self._seen.add(node)
            content = self._spelling(node.value)
            self._found.setdefault(content, node)
            if key is not None:
                self._found.setdefault((key, content), node)
            if node.parts is None:
                self._level += ((key, source) for source in node.sources)
            else:
                self._level += node.items()

    def _spelling(self, value: Any) -> str:
        if id(value) not in self._spellings:
            self._spellings[id(value)] = repr(value)
        return self._spellings[id(value)]
