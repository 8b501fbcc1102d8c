"""Evaluates definitions as one host sees them: recursively, once each, with a failure kept where it happened."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from pytest_applier import limits
from pytest_applier.templating import cache
from pytest_applier.templating.budget import Budget, PastLimit, require_size
from pytest_applier.templating.cache import DefinitionCache, Entry
from pytest_applier.templating.diagnostics import Suggester
from pytest_applier.templating.growth import has_grown
from pytest_applier.templating.provenance import View, depending
from pytest_applier.templating.surroundings import Surroundings
from pytest_applier.templating.values import TEMPLATE, Surveyor
from pytest_applier.templating.ways import Way
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.causes import Change
from pytest_applier.values.findings import ApplierError, Finding, Location, error
from pytest_applier.values.kinds import is_template
from pytest_applier.values.stand_ins import StandIns
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown, unknown
from pytest_applier.values.variables import Variables
from pytest_applier.work import Work

_LONE_NAME = re.compile(r"\{\{\s*(\w+)\s*\}\}$")


class Shared:
    """What all the evaluators of one run have in common."""

    def __init__(self, toolchain: Toolchain, work: Work, evaluate_text: Callable[[HostScope, Entry], None]) -> None:
        self.toolchain = toolchain
        # A template reads definitions, which are templates. This is the one place where that circle closes.
        self.evaluate_text = evaluate_text
        self.budget = Budget(work)
        self.survey = Surveyor(self.budget)
        self.suggest = Suggester()
        self.stand_ins = StandIns()
        self.plugins_met: set[tuple[str, str]] = set()
        # What is being evaluated, outermost first, and the names that led there.
        self.open: list[Entry] = []
        self.names: list[tuple[str, Traced]] = []
        self.templates_open = 0
        self.cycles = 0
        # The undefined names that are unknown for the length of one call, and why. Replaced, never changed.
        self.excused: Mapping[str, Finding] = {}
        # Set while a task tries the arms of unknown conditions.
        self.way: Way | None = None
        self._scopes: dict[tuple[int, bool, bool], HostScope] = {}

    def scope(self, variables: Variables, surroundings: Surroundings, native: bool, foreign: bool = False) -> HostScope:
        """The host's scope, brought up to date. A `foreign` one serves `hostvars`, which lacks a play's variables."""
        key = id(variables.state), native, foreign
        if key not in self._scopes:
            self._scopes[key] = HostScope(self, variables, surroundings, native)
        scope = self._scopes[key]
        scope.variables, scope.surroundings = variables, surroundings
        return scope

    def forget(self) -> None:
        for scope in self._scopes.values():
            scope.cache = DefinitionCache()
        self.survey.forget()


class HostScope:
    def __init__(self, shared: Shared, variables: Variables, surroundings: Surroundings, native: bool) -> None:
        self.shared = shared
        self.variables = variables
        self.surroundings = surroundings
        self.native = native
        self.ansible = shared.toolchain.ansible
        self.cache = DefinitionCache()
        self._consulted: set[HostScope] = set()
        self._in_progress: set[int] = set()

    def refresh(self) -> None:
        scopes, pending = {self}, [self]
        while pending:
            scope = pending.pop()
            scope.cache.refresh(scope.variables, scope.surroundings.stamp(), self.shared.excused)
            pending += scope._consulted - scopes
            scopes |= scope._consulted

    def of_host(self, host: str) -> HostScope:
        other = self.shared.scope(self.variables.hostvars[host], self.surroundings, self.native, foreign=True)
        if other not in self._consulted:
            self._consulted.add(other)
            other.cache.refresh(other.variables, other.surroundings.stamp(), self.shared.excused)
        return other

    def variant(self, variables: Variables, native: bool) -> HostScope:
        """A scope for one use, such as a `template` lookup with variables of its own."""
        for name in (cache.ANY_VARIABLE, cache.OUTSIDE):
            self.watch(name)
        return HostScope(self.shared, variables, self.surroundings, native)

    def watch(self, name: str) -> None:
        if self.shared.open:
            self.cache.watch(name, self.shared.open[-1])

    def stand_ins(self) -> StandIns:
        """To draw from. What is being evaluated is then not kept, since Ansible draws again on each read."""
        for entry in self.shared.open:
            entry.valid = False
        stand_ins = self.surroundings.stand_ins or self.shared.stand_ins
        stand_ins.drawing_variables.update(re.split(r"[.[]", path)[0] for path, _ in self.shared.names)
        return stand_ins

    def definition(self, name: str) -> Traced | None:
        self.watch(name)
        return self.cache.definition(self.variables, name)

    def named(self, name: str, raw: Traced) -> Entry:
        """Evaluates the definition of a variable, or a part of it."""
        names = self.shared.names
        if len(names) >= limits.VARIABLE_DEPTH:
            message = f"`{names[0][0]}` goes through more than the limit of {limits.VARIABLE_DEPTH} variables"
            raise ApplierError(limits.refusal(message, names[0][1].location))
        names.append((name, raw))
        try:
            return self.evaluated(raw)
        finally:
            names.pop()

    def evaluated(self, raw: Traced) -> Entry:
        value = raw.value
        structure = isinstance(value, (dict, list))
        if raw.unsafe or not (structure or (isinstance(value, str) and is_template(value))):
            entry = Entry(raw)
            entry.unsafe = raw.unsafe and (structure or (isinstance(value, str) and not is_unknown(value)))
            return entry
        if structure and has_grown(raw) and not self.shared.survey(value).holds & TEMPLATE:
            return Entry(raw)
        kept = self.cache.entries.get(raw)
        entry = kept if kept and kept.valid else self._compute(raw, structure)
        if self.shared.open:
            entry.read_by(self.shared.open[-1])
        return entry

    def _compute(self, raw: Traced, structure: bool) -> Entry:
        shared, entry, lazy = self.shared, Entry(raw, self), self.ansible.data_tagging
        if id(raw) in self._in_progress:
            shared.cycles += 1
            return failed(entry, self._cycle(raw))
        # Where members are evaluated only when read, one may refer to another through their parent.
        guarded = not (lazy and structure)
        cycles = shared.cycles
        if guarded:
            self._in_progress.add(id(raw))
        shared.open.append(entry)
        try:
            if structure:
                self._structure(entry)
            else:
                self._leaf(entry)
        finally:
            shared.open.pop()
            self._in_progress.discard(id(raw))
        if not (lazy and shared.cycles != cycles and shared.templates_open):
            self.cache.entries[raw] = entry
        return entry

    def _cycle(self, raw: Traced) -> Finding:
        names = self.shared.names
        last = names[-1][0] if names else "this value"
        start = next((index for index, (name, _) in enumerate(names[:-1]) if name == last), None)
        chain = [name for name, _ in names[start:]] if start is not None else [last, *(name for name, _ in names)]
        message = f"`{last}` refers to itself: " + " -> ".join(f"`{name}`" for name in chain)
        return error("bad-item", message, raw.location, "give one of these values a variable of its own")

    def _structure(self, entry: Entry) -> None:
        raw = entry.raw
        parts: dict[Any, Traced] = {}
        holes: dict[str, Finding] = {}
        changed = False
        for key, member in raw.items():
            value = member.value
            if not member.unsafe and not isinstance(value, (dict, list)) and not (type(value) is str and "{" in value):
                parts[key] = member
                continue
            inner = self.evaluated(member)
            parts[key] = inner.traced
            changed = changed or inner.traced is not member
            entry.unsafe = entry.unsafe or inner.unsafe
            if inner.failure:
                entry.failure = entry.failure or inner.failure
                holes.update(inner.holes)
        if changed:
            build = Traced.mapping if isinstance(raw.value, dict) else Traced.sequence
            members: Any = parts if isinstance(raw.value, dict) else list(parts.values())
            entry.traced = build(members, raw.location)
            entry.traced.key_location, entry.traced.finding, entry.holes = raw.key_location, raw.finding, holes

    def _leaf(self, entry: Entry) -> None:
        raw = entry.raw
        if self.shared.templates_open and type(raw) is Traced and not raw.sources:
            self.shared.budget.credit((raw.location, raw.value))
        if not self.lone_name(entry):
            self.shared.evaluate_text(self, entry)
        if raw.sources or raw.finding:
            cause, entry.traced = entry.traced.cause, depending(entry.traced, raw)
            entry.traced.cause = cause
        entry.traced.key_location, entry.traced.template = raw.key_location, raw.template or raw.value

    def lone_name(self, entry: Entry) -> bool:
        """Without data tagging, "{{ name }}" alone keeps the type of a number, boolean or null that is typed as one."""
        raw = entry.raw
        match = None if self.ansible.data_tagging else _LONE_NAME.match(raw.value)
        definition = match and self.definition(match[1])
        if not match or not definition or not isinstance(definition.value, int | float | None):
            return False
        entry.traced = View(definition, raw.location)
        entry.traced.variable = entry.traced.note = match[1]
        entry.traced.cause = Change.RESULT_KEEPS_TYPE
        return True


def failed(entry: Entry, failure: Finding, *reads: Traced) -> Entry:
    entry.traced = unknown(failure, *reads)
    entry.failure = failure
    entry.holes = {entry.traced.value: failure}
    return entry


def too_large(entry: Entry, survey: Surveyor, location: Location | None) -> Entry:
    """`entry`, or a refusal if its members, each within the limits, are past them together."""
    try:
        require_size(survey(entry.traced.value).size)
    except PastLimit as stop:
        return failed(Entry(entry.raw), limits.refusal(f"this definition {stop}", location))
    return entry
