"""YAML to `Traced` values, within the limits. A dialect says what scalars mean: Ansible and the Go tools differ."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import yaml

from pytest_applier import limits
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import ApplierError, Code, Finding, Location, unreadable
from pytest_applier.values.repeats import Repetition, mark_repeats
from pytest_applier.values.traced import Traced

_TOO_DEEP = f"values are nested deeper than the limit of {limits.NESTING_DEPTH} levels"


class Dialect(NamedTuple):
    # (text, tag or None, whether it is unquoted, where) -> value. May raise ApplierError.
    scalar: Callable[[str, str | None, bool, Location], Traced]
    # The key that a mapping stores for a scalar.
    key: Callable[[Traced], Any]
    # Given a tagged mapping or list, and its tag.
    tagged: Callable[[Traced, str], Traced]
    # The code of a finding for text that does not load.
    code: Code
    # A `<<` merge replaces the keys written before it.
    merge_overrides: bool = False


# For generated text: maps a span of it, as character offsets, to the place that wrote it and the values used there.
Origin = Callable[[int, int], tuple[Location, tuple[Traced, ...]]]


class NotYaml(ApplierError):
    """A syntax error. libyaml tells its kinds apart only by their wording, which is `problem`."""

    def __init__(self, finding: Finding, problem: str) -> None:
        super().__init__(finding)
        self.problem = problem


class Shifted:
    """The origin of the piece of a text that starts at `offset`. Every part of it depends on `also`."""

    def __init__(self, origin: Origin, offset: int, also: tuple[Traced, ...] = ()) -> None:
        self.origin = origin
        self.offset = offset
        self.also = also

    def __call__(self, start: int, end: int) -> tuple[Location, tuple[Traced, ...]]:
        place, sources = self.origin(start + self.offset, end + self.offset)
        return place, (*sources, *self.also)


def read_documents(text: str, file: str, dialect: Dialect, origin: Origin | None = None) -> list[Traced]:
    """Every document of `text`. An empty one has the value None; of repeated keys the last wins."""
    refuse_too_many_values(text, file, dialect, origin)
    reader = _Reader(text, file, dialect, origin)
    try:
        return reader.documents()
    except yaml.MarkedYAMLError as failure:
        raise NotYaml(reader.syntax_finding(failure), failure.problem or "") from None
    except yaml.reader.ReaderError as failure:
        place = Location(file, text.encode().count(b"\n", 0, failure.position) + 1)
        raise ApplierError(unreadable(dialect.code, f"invalid YAML: {failure.reason}", place)) from None


def refuse_too_many_values(text: str, file: str, dialect: Dialect, origin: Origin | None = None) -> None:
    """Counting is many times quicker than building, so a text that looks too full is counted first."""
    if len(text) > limits.YAML_VALUES and 2 * text.count(":") + sum(map(text.count, ",-")) > limits.YAML_VALUES:
        with suppress(yaml.YAMLError):
            _Reader(text, file, dialect, origin).count_only()


def _place_by_ends(origin: Origin, start: int, end: int) -> Location:
    """Asking about the whole span would gather the history of all that it holds."""
    if end - start < 3:
        return origin(start, end)[0]
    first, last = origin(start, start + 1)[0], origin(end - 1, end)[0]
    is_later = last.file == first.file and last[3:] > first[3:]
    return Location(*first[:3], *last[3:]) if is_later else first


class _Reader:
    """Works from the parser's events, since libyaml's own composer overflows the C stack on deep nesting."""

    def __init__(self, text: str, file: str, dialect: Dialect, origin: Origin | None) -> None:
        self.shift = int(text.startswith("\ufeff"))
        self.text = text = text[self.shift :]
        self.next_event: Callable[[], Any] = yaml.CBaseLoader(text.encode(errors="replace")).get_event
        self.file = file
        self.dialect = dialect
        self.origin = origin
        self.anchors: dict[str, tuple[Traced, int, int]] = {}  # value, size, height
        self.keys: dict[str, str] = {}  # one copy of each
        self.line = 0  # kept, so that the places on one line share one number in memory
        self.values = 0
        self.deepest = 0

    def documents(self) -> list[Traced]:
        documents = []
        while not isinstance(event := self.next_event(), yaml.StreamEndEvent):
            if isinstance(event, yaml.DocumentStartEvent):
                self.anchors = {}
                documents.append(self.node(self.next_event(), 0))
        return documents

    def count_only(self) -> None:
        depth = values = 0
        most = limits.YAML_VALUES
        for event in iter(self.next_event, None):
            kind = type(event)
            if kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                depth -= 1
                continue
            opens = kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent
            values += opens or kind is yaml.ScalarEvent or kind is yaml.AliasEvent
            if values > most or depth > limits.NESTING_DEPTH:
                self.count(values, depth, event)
            depth += opens

    def place(self, start: Any, end: Any) -> Location:
        if self.origin:
            return _place_by_ends(self.origin, start.index + self.shift, end.index + self.shift)
        if start.line + 1 != self.line:
            self.line = start.line + 1
        end_line = self.line if end.line == start.line else end.line + 1
        return Location(self.file, self.line, start.column + 1, end_line, end.column + 1)

    def refuse(self, message: str, event: Any, help: str = "") -> ApplierError:
        return ApplierError(unreadable(self.dialect.code, message, self.place(event.start_mark, event.end_mark), help))

    def past_limit(self, message: str, event: Any) -> ApplierError:
        place = self.place(event.start_mark, event.end_mark)
        return ApplierError(limits.refusal_to_read(self.dialect.code, message, place))

    def count(self, values: int, depth: int, event: Any) -> None:
        self.values += values
        if depth > self.deepest:
            self.deepest = depth
        if self.values > limits.YAML_VALUES:
            raise self.past_limit(f"this file expands to more than the limit of {limits.YAML_VALUES:,} values", event)
        if depth > limits.NESTING_DEPTH:
            raise self.past_limit(_TOO_DEEP, event)

    def node(self, event: Any, depth: int) -> Traced:
        kind = type(event)
        if kind is yaml.AliasEvent:
            if event.anchor not in self.anchors:
                # Not by name: it is often a password that starts with `*`.
                message = "invalid YAML: no anchor of this name is complete before this alias"
                raise self.refuse(message, event, "quote a value that starts with `*`")
            node, size, height = self.anchors[event.anchor]
            self.count(size, depth + height, event)
            return node
        if event.anchor is None:
            return self.scalar(event, depth) if kind is yaml.ScalarEvent else self.fresh_node(event, depth)
        values_before, deepest_before, self.deepest = self.values, self.deepest, depth
        node = self.fresh_node(event, depth)
        self.anchors[event.anchor] = node, self.values - values_before, self.deepest - depth
        self.deepest = max(self.deepest, deepest_before)
        return node

    def fresh_node(self, event: Any, depth: int) -> Traced:
        if type(event) is yaml.ScalarEvent:
            return self.scalar(event, depth)
        self.count(1, depth, event)
        node = self.mapping(event, depth) if type(event) is yaml.MappingStartEvent else self.sequence(event, depth)
        return self.dialect.tagged(node, event.tag) if event.tag else node

    def scalar(self, event: Any, depth: int) -> Traced:
        # Long text counts by its length, so that aliases cannot multiply it without bound.
        self.count(1 + len(event.value) // 64, depth, event)
        if not self.origin:
            place = self.place(event.start_mark, event.end_mark)
            return self.dialect.scalar(event.value, event.tag, not event.style, place)
        place, sources = self.origin(event.start_mark.index + self.shift, event.end_mark.index + self.shift)
        node = self.dialect.scalar(event.value, event.tag, not event.style, place)
        node.sources += sources
        return node

    def sequence(self, start: Any, depth: int) -> Traced:
        parts = []
        while type(event := self.next_event()) is not yaml.SequenceEndEvent:
            parts.append(self.node(event, depth + 1))
        return Traced.sequence(parts, self.place(start.start_mark, event.end_mark))

    def mapping(self, start: Any, depth: int) -> Traced:
        merged: dict[Any, Traced] = {}
        parts: dict[Any, Traced] = {}
        key_sources: list[Traced] = []
        repetitions: list[Repetition] = []
        inherited: set[Any] = set()
        while type(event := self.next_event()) is not yaml.MappingEndEvent:
            if type(event) is yaml.ScalarEvent and event.value == "<<" and not event.style:
                target = parts if self.dialect.merge_overrides else merged
                target.update(taken := self.merged_parts(self.node(self.next_event(), depth + 1), event))
                inherited.update(taken)
                continue
            key = self.node(event, depth + 1)
            if key.parts is not None:
                help = (
                    "quote a value that starts with `{{`" if self.text.startswith("{", event.start_mark.index) else ""
                )
                raise self.refuse("invalid YAML: a mapping or list is used as a key", event, help)
            member = self.node(self.next_event(), depth + 1)
            name = self.dialect.key(key)
            member.key_location = member.key_location or key.location
            if type(name) is str:
                name = self.keys.setdefault(name, name)
            if name in parts and name not in inherited:
                repetitions.append(Repetition(name, key.location, parts[name]))
            parts[name] = member
            key_sources += key.sources
        if repetitions:
            mark_repeats(parts, repetitions, self.follows_dash(start))
        node = Traced.mapping({**merged, **parts} if merged else parts, self.place(start.start_mark, event.end_mark))
        node.sources = tuple(key_sources)
        return node

    def follows_dash(self, start: Any) -> bool:
        before = self.text[max(start.start_mark.index - 200, 0) : start.start_mark.index]
        return not start.flow_style and before.split()[-1:] == ["-"]

    def merged_parts(self, node: Traced, event: Any) -> dict[Any, Traced]:
        parts: dict[Any, Traced] = {}
        for mapping in reversed(node.members()) if isinstance(node.value, list) else [node]:
            if not isinstance(mapping.value, dict):
                raise self.refuse("invalid YAML: `<<` merges only mappings", event)
            parts.update(mapping.items())
        return parts

    def syntax_finding(self, failure: yaml.MarkedYAMLError) -> Finding:
        from pytest_applier.yaml_advice import Break, TemplateOrigin, help_for, with_rendering

        mark = failure.problem_mark or failure.context_mark
        message = f"invalid YAML: {failure.problem}" + (f" {failure.context}" if failure.context else "")
        if mark is None:
            return unreadable(self.dialect.code, message, Location(self.file))
        if failure.context_mark and (mark.index >= len(self.text) or "simple key" in message):
            mark = failure.context_mark  # where the unfinished part began says more than where the parser gave up
        if "nesting depth" in message:  # libyaml looks ahead, and may reach its own limit before we reach ours
            return limits.refusal_to_read(self.dialect.code, _TOO_DEEP, self.place(mark, mark))
        stop = Break(message, mark.index, failure.context_mark.index if failure.context_mark else None)
        finding = unreadable(self.dialect.code, message, self.place(mark, mark), help_for(self.text, stop))
        origin: object = self.origin
        offset = self.shift
        while isinstance(origin, Shifted):
            offset += origin.offset
            origin = origin.origin
        if isinstance(origin, TemplateOrigin):
            return with_rendering(finding, self.text, stop, origin, offset)
        return finding
