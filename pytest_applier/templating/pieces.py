"""What a template writes: each piece of text or value, with the place and the tests that led to it."""

from __future__ import annotations

import re
from typing import Any

from pytest_applier.records import NamedTuple
from pytest_applier.templating import cache, values
from pytest_applier.templating.budget import require_size
from pytest_applier.templating.diagnostics import Source, not_modelled
from pytest_applier.templating.operations import Operations
from pytest_applier.templating.provenance import View, bundled
from pytest_applier.templating.scope import HostScope
from pytest_applier.templating.syntax import Node, Span
from pytest_applier.templating.tables import Table, solid
from pytest_applier.templating.text import spelt
from pytest_applier.templating.values import Function, Generator, Undefined, first_undefined, fresh_copy, scalars
from pytest_applier.values.causes import Change
from pytest_applier.values.findings import ApplierError, Finding, Location, Reason, error
from pytest_applier.values.kinds import type_name
from pytest_applier.values.remedies import Remedy
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown, unknown

UNROLLED: tuple[type, ...] = (range, type({}.keys()), type({}.values()), type({}.items()))


class Piece(NamedTuple):
    """Literal text, or the value of one `{{ }}`."""

    value: Traced
    literal: bool
    source: Source
    span: Span
    control: tuple[Traced, ...]


class Nothing(Traced):
    """The empty text that `a if b` prints when `b` is false."""

    __slots__ = ()


class Folded(Traced):
    """The text of a constant expression."""

    __slots__ = ()


class Printer(Operations):
    def __init__(self, scope: HostScope, source: Source, tolerant: bool, copying: bool) -> None:
        super().__init__(scope, source, tolerant, copying)
        self.pieces: list[Piece] = []
        self.written = 0
        self.looked_up_at: Location | None = None
        self.root_file = source.file
        self.looked_up_as = ""  # the term, if the `template` lookup renders it
        self.is_copy = False  # then the files beside it cannot be included
        # Whether a macro's or a block's output is read back like a variable's, or stays text.
        self.reads_back = not source.file
        # What every test and loop so far has looked at.
        self.decisions: dict[Traced, None] = {}


def literal_piece(run: Printer, node: Node) -> Piece:
    if node.compiled is None:
        node.compiled = Traced(node.data)
    run.budget.left -= 1
    run.written += len(node.data) + 8
    require_size(run.written)
    return Piece(node.compiled, True, run.source, node.span, run.control)


def piece(run: Printer, value: Traced, node: Node) -> Piece:
    traced = value if type(value.value) is str else _printable(run, solid(value))
    size = run.survey(traced.value).size
    run.budget.left -= 2
    run.written += size + 8
    require_size(run.written)
    if node.kind == "Name" and run.source.parameter_at(node.span) and not run.frame.find(node.name):
        traced = View(traced, run.place)
        traced.finding = run.source.eaten_parameter(node.span)
    if run.scope.native and not run.ansible.marks_text and _is_constant(node):
        # Jinja works it out while compiling, and from then on it is text like the literal text around it.
        traced = Folded(spelt(traced, run.python2), run.place, sources=(traced,))
    return Piece(traced, False, run.source, node.span, run.control)


def _printable(run: Printer, traced: Traced) -> Traced:
    value = traced.value
    if isinstance(value, str | int | None):
        return traced
    if isinstance(value, Undefined):
        return Nothing(str(value), run.place, sources=traced.sources)
    if run.copying and isinstance(value, dict | list):
        require_size(run.survey(value).size)
        traced = Traced(fresh_copy(value), run.place, sources=(traced, *bundled(run.mutations)))
    if isinstance(value, UNROLLED) and run.ansible.unrolls_generators:
        traced = Traced.sequence(run.each(traced), run.place)
        traced.cause = Change.UNROLLED_RANGE if isinstance(value, range) else None
    survey = run.survey(traced.value)
    require_size(survey.size)
    if survey.holds & values.UNDEFINED and run.ansible.data_tagging and isinstance(traced.value, dict | list):
        return _with_holes(run, traced)
    if survey.holds & values.UNDEFINED:
        if run.ansible.defers_undefined:
            first_undefined(traced.value).fail()
        return run.printed_with_undefined(traced, "error")
    if survey.holds & values.FOREIGN and any(isinstance(leaf, Table) for leaf in scalars(traced.value)):
        return unknown(not_modelled("using all of a host's variables at once", run.place), traced)
    if survey.holds & values.FOREIGN and (finding := _printed_object(run, traced.value)):
        if isinstance(value, Function) and is_unknown((unset := run.missing(run.scope, finding.variable)).value):
            return unset  # a step that could not be read may have set a variable of this name
        if finding.reason is Reason.UNDEFINED_NAME and (explain := run.scope.variables.state.explain_undefined):
            run.scope.watch(cache.OUTSIDE)
            if excuse := explain(finding.variable, finding.location):
                return unknown(excuse, *traced.sources)
        if run.ansible.data_tagging and not run.source.file:
            raise ApplierError(finding)
        traced = View(traced, run.place)
        traced.finding = finding
    return traced


def _with_holes(run: Printer, traced: Traced) -> Traced:
    """With data tagging, an undefined member only fails whoever uses it."""
    value = traced.value
    if not run.survey(value).holds & values.UNDEFINED:
        return traced
    if isinstance(value, dict):
        return Traced.mapping({key: _with_holes(run, member) for key, member in traced.items()}, traced.location)
    if isinstance(value, list):
        return Traced.sequence([_with_holes(run, member) for member in traced.members()], traced.location)
    failure = first_undefined(value).explain()
    hole = unknown(failure, *traced.sources)
    run.holes[id(hole)] = {hole.value: failure}
    return hole


def _is_constant(node: Node) -> bool:
    if node.kind == "Name" or (node.kind == "Filter" and node.name.startswith(("map", "select", "reject"))):
        return False
    return all(map(_is_constant, node.children()))


def _printed_object(run: Printer, value: Any) -> Finding | None:
    if isinstance(value, (Generator, *UNROLLED)):
        message = f"Ansible {run.ansible.release} prints the description of a generator here, not its members"
        finding = error("value-changed", message, run.place, "end the expression with `| list`")
        return finding.mended_by(Remedy.END_WITH, "list")
    if isinstance(value, dict | list | tuple):
        members = value.values() if isinstance(value, dict) else value
        return next(filter(None, (_printed_object(run, member) for member in members)), None)
    return value.printed() if isinstance(value, Function) and value.printed else None


def text_of(run: Printer, piece: Piece) -> str:
    value = piece.value.value
    if isinstance(value, str):
        return "" if value == values.OMIT and run.ansible.data_tagging else value
    if isinstance(value, bytes) and run.ansible.core_plugins:
        return value.decode(errors="surrogateescape")
    if value is None:
        return "None" if run.scope.shared.toolchain.native and not run.ansible.data_tagging else ""
    return spelt(piece.value, run.python2)


def in_pythons_spelling(run: Printer, piece: Piece, text: str) -> Traced:
    """The piece as part of a text, which is a finding if it is a structure that JSON would spell otherwise."""
    value = piece.value
    if not isinstance(value.value, dict | list) or not re.search(r"'|True|False|None", text):
        return value
    place = piece.source.place(piece.span)
    message = f"{type_name(value.value)} is written into text in Python's spelling"
    finding = error("value-changed", message, place, "write it with `| to_json`, or `| join` for a list")
    return value.becomes(
        text, "printed as Python does", place, finding.mended_by(Change.PYTHONS_SPELLING, type(value.value).__name__)
    )
