"""The state of one run of one template, and its reading of variables."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pytest_applier.records import NamedTuple
from pytest_applier.templating import cache, diagnostics
from pytest_applier.templating.cache import Entry
from pytest_applier.templating.diagnostics import Source
from pytest_applier.templating.provenance import Excused, View, depending, member_of, read_of
from pytest_applier.templating.scope import HostScope
from pytest_applier.templating.syntax import Node, Span
from pytest_applier.templating.values import UNKNOWN, Failed, Surveyor, Undefined, fresh_copy
from pytest_applier.values.findings import ApplierError, Finding, Location, Reason, error
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown, unknown

_KEYS = (str, int, float, type(None))


class Undecidable(Exception):
    """What the template does next depends on an unknown value."""

    def __init__(self, value: Traced) -> None:
        self.value = value


class NeedsCopies(Exception):
    """The template changes a list or mapping in place, so it is run again on copies of what it reads."""


class Access(NamedTuple):
    """`.name` or `[key]`."""

    key: Traced
    dotted: bool


class Frame:
    """The names that a template has set."""

    __slots__ = ("names", "parent")

    def __init__(self, parent: Frame | None = None) -> None:
        self.names: dict[str, Traced] = {}
        self.parent = parent

    def find(self, name: str) -> Traced | None:
        frame: Frame | None = self
        while frame:
            if name in frame.names:
                return frame.names[name]
            frame = frame.parent
        return None


def holds(structure: Any, step: Access) -> bool:
    """Whether the step leads to a member. After a dot, a method of that name wins."""
    key = step.key.value
    if isinstance(structure, dict):
        return isinstance(key, _KEYS) and key in structure and not (step.dotted and hasattr({}, key))  # type: ignore[arg-type]
    return isinstance(structure, list | tuple) and isinstance(key, int) and -len(structure) <= key < len(structure)


class TemplateRun:
    def __init__(self, scope: HostScope, source: Source, tolerant: bool, copying: bool) -> None:
        self.scope = scope
        self.ansible = scope.ansible
        self.python2 = scope.shared.toolchain.python2
        self.budget = scope.shared.budget
        self.survey = Surveyor(self.budget) if copying else scope.shared.survey
        self.source = source
        self.span: Span = (0, 0)
        self.frame = Frame()
        # Read past the failures in variables, to save what can be saved.
        self.tolerant = tolerant
        self.copying = copying
        self.mutations: list[Traced] = []
        self.reads: list[Traced] = []
        self.holes: dict[int, Mapping[str, Finding]] = {}
        self.unsafe = False
        # In a condition, data tagging renders quoted text that holds a template.
        self.renders_constants = False
        self.ended = False
        self._drawn: dict[tuple[HostScope, Traced], Entry] = {}
        self._references: dict[Node, tuple[Source, Traced]] = {}
        self._copies: dict[int, tuple[Traced, Traced]] = {}

    @property
    def place(self) -> Location | None:
        source = self.source
        return source.place(self.span) if source.file else source.location

    def failure(self, message: str, help: str = "") -> ApplierError:
        return ApplierError(error(self.source.code, message, self.place, help))

    def undefined(self, explain: Callable[[Location | None], Finding], *sources: Traced) -> Traced:
        place, source, span = self.place, self.source, self.span
        return Traced(Undefined(self, lambda: source.go_collision(span) or explain(place)), place, sources=sources)

    def reads_behind(self, value: Traced) -> tuple[Traced, ...]:
        """The reads that led to a value which is not used after all."""
        history = list(value.history())
        self.budget.step(len(history))
        return tuple(dict.fromkeys(read_of(node) for node in history if node.variable))

    def has_unknown(self, traced: Traced) -> bool:
        return bool(self.survey(traced.value).holds & UNKNOWN)

    def unknown_from(self, *inputs: Traced) -> Traced:
        """The result of inspecting `inputs`, of which some part is unknown. A failure among them comes first."""
        markers = [marker for given in inputs for marker in self.survey.markers(given.value)]
        marker = next(filter(self._hole, markers), markers[0])
        return self.touched(Traced(marker, self.place, sources=inputs, unsafe=True))

    def holes_in(self, value: Any) -> dict[str, Finding]:
        """The failures, of the variables read here, that are part of `value`."""
        markers = self.survey.markers(value) if self.holes else ()
        return {marker: failure for marker in markers if (failure := self._hole(marker))}

    def _hole(self, marker: str) -> Finding | None:
        return next((holes[marker] for holes in self.holes.values() if marker in holes), None)

    def touched(self, member: Traced) -> Traced:
        """Where evaluation is lazy, a member's failure only counts from the moment that it is taken out."""
        if self.holes and not self.tolerant and is_unknown(member.value) and (failure := self._hole(member.value)):
            kind = Undefined if diagnostics.is_undefined(failure) else Failed
            return Traced(kind(self, lambda: failure), member.location, sources=self.reads_behind(member))
        return member

    def failed_member(self, structure: Traced) -> Traced | None:
        """Whatever takes a structure apart meets the failures of its members."""
        if not self.holes or self.tolerant or not self.has_unknown(structure):
            return None
        members = (self.touched(member) for _, member in structure.items() if is_unknown(member.value))
        return next((member for member in members if isinstance(member.value, Undefined)), None)

    def preload(self, names: Sequence[str]) -> None:
        """Without data tagging, every variable that a block names is evaluated, needed or not."""
        if not self.ansible.data_tagging:
            for name in names:
                if self.frame.find(name) is None and (raw := self.scope.definition(name)):
                    self._accept(name, self._entry(self.scope, name, raw))

    def _entry(self, scope: HostScope, name: str, raw: Traced) -> Entry:
        """One template reads a variable once, so it sees one value of a variable that is random."""
        entry = self._drawn.get((scope, raw)) or scope.named(name, raw)
        if not entry.valid:
            self._drawn[scope, raw] = entry
        return entry

    def _accept(self, name: str, entry: Entry) -> Traced:
        self.unsafe = self.unsafe or entry.unsafe
        failure = entry.failure
        if failure is None:
            return entry.traced
        self.holes[id(entry)] = entry.holes
        if self.tolerant and isinstance(entry.traced.value, dict | list):
            return entry.traced
        if self.ansible.data_tagging and (entry.traced.finding is not failure or is_unknown(entry.traced.value)):
            return entry.traced
        if self.ansible.defers_undefined and diagnostics.is_undefined(failure):
            return Traced(Undefined(self, lambda: failure), entry.raw.location, sources=self.reads_behind(entry.traced))
        if self.tolerant:
            return entry.traced
        self.reads.append(Traced(entry.traced.value, self.place, variable=name, sources=(entry.traced,), note=name))
        raise ApplierError(failure)

    def embedded(self, template: Traced) -> Traced:
        return self.touched(self._accept("", self.scope.named("this text", template)))

    def read(self, scope: HostScope, name: str, raw: Traced, steps: list[Access], evaluate: bool = True) -> Traced:
        """The variable, narrowed by as many of `steps` as lead to members. Those are taken off the list."""
        taken: list[Access] = []
        path = name

        def narrowed(structure: Traced) -> Traced:
            nonlocal path
            while steps and holds(structure.value, steps[0]):
                taken.append(step := steps.pop(0))
                structure = member_of(structure, step.key.value)
                path += f".{step.key.value}" if step.dotted else f"[{_shown(step.key)}]"
            return structure

        if self.ansible.data_tagging and not self.copying:
            raw = narrowed(raw)
        value = self._accept(name, self._entry(scope, path, raw)) if evaluate else raw
        value = self.touched(narrowed(self.private(value)))
        if taken:
            value = depending(value, *(step.key for step in taken))
        read = View(value, self.place)
        read.variable, read.note = name, path
        self.reads.append(read)
        return read

    def missing(self, scope: HostScope, name: str) -> Traced:
        """The reading of a name that nothing defines."""
        scope.watch(cache.BLIND_SPOT)
        place, source, span = self.place, self.source, self.span

        def explain() -> Finding:
            collision = source.eaten_parameter(span) if source.parameter_at(span) else source.go_collision(span)
            if collision:
                return collision._replace(variable=name)
            return diagnostics.undefined_name(name, place, scope.shared.suggest("", name, scope.variables))

        read = Traced(None, place, variable=name, note=name)
        self.reads.append(read)
        if (excuse := scope.shared.excused.get(name)) and not source.parameter_at(span):
            return Excused(unknown(excuse).value, place, sources=(read,), finding=excuse, unsafe=True)
        blind_spot = scope.variables.state.blind_spot
        if blind_spot and not source.parameter_at(span) and not source.go_collision(span):
            if blind_spot.severity == "error":
                return unknown(blind_spot, read)  # one cause gives one message
            message = f"`{name}` is not defined, but may have been set: {blind_spot.message}"
            reason = blind_spot.reason or Reason.UNSEEN_NAME
            return unknown(blind_spot._replace(message=message, location=place, variable=name, reason=reason), read)
        return Traced(Undefined(self, explain, name=name), place, sources=(read,))

    def private(self, traced: Traced) -> Traced:
        """The value, or this run's own copy of it if the template changes structures in place."""
        if not self.copying or not isinstance(traced.value, dict | list):
            return traced
        if id(traced) not in self._copies:
            self.budget.spend(self.scope.shared.survey(traced.value).size)
            copy = Traced(fresh_copy(traced.value), traced.location, sources=(traced,), unsafe=traced.unsafe)
            self._copies[id(traced)] = traced, copy
        return self._copies[id(traced)][1]


def _shown(key: Traced) -> str:
    """A key as the template wrote it, since a variable's value may be secret."""
    return key.note if key.variable else "..." if key.sources else repr(key.value)
