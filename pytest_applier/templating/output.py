"""From the pieces that a template wrote to its value. This is where each release keeps, loses or guesses types."""

from __future__ import annotations

import re

from pytest_applier.templating import values
from pytest_applier.templating.omit import printed_as_nothing
from pytest_applier.templating.pieces import UNROLLED, Folded, Nothing, Piece, Printer, in_pythons_spelling, text_of
from pytest_applier.templating.provenance import KeptText, View, began_as, bundled, depending, each_member, shortened
from pytest_applier.templating.read_back import NOT_A_LITERAL, python_literal
from pytest_applier.templating.values import Function, Generator
from pytest_applier.values.causes import Change
from pytest_applier.values.findings import ApplierError, error
from pytest_applier.values.kinds import type_name
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, is_unknown

_NAMES_A_TEXT_FILTER = r"\|\s*(?:string|to_json|to_nice_json|to_yaml|ppretty|json)(?:\([^|]{0,999}\))?[\s)]*\}\}"


def combined(run: Printer, text: str) -> Traced:
    """The value of the template `text`, which has been run."""
    spared = not run.ansible.marks_text and "|" in text and _names_a_text_filter(text)
    newlines = len(text) - len(text.rstrip("\n"))
    result = _combined(run, run.pieces, newlines, spared)
    return finished(run, result)


def _names_a_text_filter(text: str) -> bool:
    match = re.search(_NAMES_A_TEXT_FILTER, text)
    return match is not None and "\n" not in text[: match.start()]


def finished(run: Printer, result: Traced) -> Traced:
    """The result as a plain value of its own, which no later pass evaluates if Ansible would not."""
    holds = run.survey(result.value).holds
    if holds & (values.TUPLE | values.FOREIGN):
        result = _plain(result)
    elif isinstance(result.value, dict | list):
        result = shortened(result)
    unsafe = bool(holds & values.TEMPLATE) if run.ansible.data_tagging else run.unsafe
    whole = View(result, run.source.location, bundled(run.decisions), unsafe)
    keeps_type = run.ansible.data_tagging or run.scope.native
    whole.cause = Change.RESULT_KEEPS_TYPE if keeps_type else Change.RESULT_LOSES_TYPE
    return whole


def _plain(traced: Traced) -> Traced:
    value = traced.value
    if isinstance(value, dict):
        plain = Traced.mapping({key: _plain(member) for key, member in traced.items()}, traced.location)
    elif isinstance(value, list | tuple | set):
        plain = Traced.sequence([_plain(member) for member in each_member(traced)], traced.location)
    elif isinstance(value, (Generator, Function, values.Record, bytes, *UNROLLED)):
        return traced.becomes(value.decode(errors="replace") if isinstance(value, bytes) else repr(value))
    else:
        return traced
    plain.finding, plain.unsafe = traced.finding, traced.unsafe
    return plain


def block_value(run: Printer, pieces: list[Piece]) -> Traced:
    """The value of a macro or a `{% set %}` block."""
    if run.ansible.data_tagging or (run.ansible.marks_text and run.reads_back):
        return _combined(run, pieces, 0, spared=False)
    if run.scope.native and not run.ansible.marks_text and any(type(piece.value.value) is not str for piece in pieces):
        raise run.failure("with `jinja2_native`, a macro or block can only print text", "convert with `| string`")
    return joined(run, pieces)


def joined(run: Printer, pieces: list[Piece], spelling_counts: bool = False) -> Traced:
    texts = [text_of(run, piece) for piece in pieces]
    text = "".join(texts)
    run.budget.spend(len(text))
    written = [(piece, part) for piece, part in zip(pieces, texts, strict=True) if not piece.literal]
    # Several lines are likely to be YAML, which can read Python's spelling.
    flagged = spelling_counts and "\n" not in text
    sources = [in_pythons_spelling(run, piece, part) if flagged else piece.value for piece, part in written]
    if len(pieces) > 1 and run.ansible.data_tagging:
        sources = [
            printed_as_nothing(source, run.place) if source.value == values.OMIT else source for source in sources
        ]
    if len(pieces) > 1 and run.scope.shared.toolchain.native and not run.ansible.data_tagging:
        sources = [run.printed_null(source) if source.value is None else source for source in sources]
    lone = len(pieces) == 1 and sources and not isinstance(sources[0].value, str)
    if lone:
        note, cause = f"Ansible {run.ansible.release} renders this expression as text", Change.RENDERED_AS_TEXT
        return Traced(text, run.place, sources=tuple(sources), note=note, cause=cause)
    if not sources:
        return Traced(text, run.place)
    return Traced(text, run.place, sources=tuple(sources), note="joined as text", cause=Change.JOINED)


def _combined(run: Printer, pieces: list[Piece], newlines: int, spared: bool) -> Traced:
    ansible, native = run.ansible, run.scope.native
    if ansible.data_tagging:
        pieces = [piece for piece in pieces if piece.value.value is not None]
    if not pieces and (native or ansible.data_tagging):
        return Traced(None, run.place)
    lone = pieces[0].value if len(pieces) == 1 else None
    if native and len(pieces) > 1 and _is_one_constant(pieces) and not ansible.marks_text:
        lone = joined(run, pieces)
    if native and lone and lone.finding and lone.cause is Change.PRINTED_UNDEFINED:
        raise ApplierError(lone.finding)  # the structure is not printed after all, and its user fails on it
    if ansible.data_tagging and isinstance(lone, Nothing) and run.scope.shared.templates_open == 1:
        raise run.failure("this `if` is false and has no `else`, so there is no value", "add `else ''`")
    if lone and (kept := _kept_as_it_is(run, lone, spared)):
        return _with_newlines(lone, newlines) if kept == "text" else lone
    text = joined(run, pieces) if lone is None or not isinstance(lone.value, str) else lone
    if not ansible.marks_text and not native:
        text = _with_newlines(text, newlines)
    if not ansible.data_tagging and (native or not spared) and (read := _read_back(run, text)):
        return read
    if lone is None and any(isinstance(piece.value.value, (dict, list)) for piece in pieces):
        text = joined(run, pieces, spelling_counts=True)
    elif lone and isinstance(lone.value, dict | list):
        text = in_pythons_spelling(run, pieces[0], text.value)
    return _with_newlines(text, newlines)


def _is_one_constant(pieces: list[Piece]) -> bool:
    return all((piece.literal or isinstance(piece.value, Folded)) and not piece.control for piece in pieces)


def _kept_as_it_is(run: Printer, lone: Traced, spared: bool) -> str:
    """Whether a template's only piece is its value: "text", "value", or "" if it is printed and perhaps read back."""
    value = lone.value
    if isinstance(value, str):
        if is_unknown(value):
            return "value"
        if run.ansible.data_tagging or (run.scope.native and not run.ansible.marks_text):
            return "text"
        return "text" if run.ansible.marks_text and began_as(lone, KeptText) else ""
    if run.ansible.data_tagging or run.scope.native:
        return "value"
    # Printing a plain structure and reading it back gives the same structure.
    survives = isinstance(value, dict | list) and not spared and not run.survey(value).holds & values.FOREIGN
    return "value" if survives else ""


def _with_newlines(text: Traced, newlines: int) -> Traced:
    """Jinja drops the last line end, and Ansible puts back as many as the template had."""
    absent = newlines and newlines - (len(text.value) - len(text.value.rstrip("\n")))
    return text.becomes(text.value + "\n" * absent) if absent > 0 else text


def _read_back(run: Printer, text: Traced) -> Traced | None:
    written: str = text.value
    native = run.scope.native
    if not native and not written.startswith(("{", "[")) and written not in ("True", "False"):
        return None
    value = python_literal(written, json_names=not native, arithmetic=not native and not run.ansible.marks_text)
    if value is NOT_A_LITERAL:
        closed = written.startswith(("{", "[")) and written.rstrip().endswith(("}", "]"))
        return run.unknown_from(text) if closed and has_unknown(written) else None
    if isinstance(value, str) and run.ansible.marks_text:
        return None if value == written[1:-1] else text.becomes(written[0] + value + written[0], "read as Python text")
    if text.cause is Change.RENDERED_AS_TEXT:
        return depending(text.sources[0])
    what = "a structure" if isinstance(value, dict | list | tuple | set) else type_name(value)
    read = Traced(value, run.place, sources=(text,), note=f"read back as {what}", cause=Change.READ_BACK)
    if run.looked_up_at and isinstance(value, dict | list):
        read.location, read.cause = run.looked_up_at, Change.CONVERTED_BY_LOOKUP
    elif isinstance(value, int | float):
        read.spelling = written.strip()
    elif isinstance(value, tuple):
        help = "write it as one expression that ends with `| string`"
        read.finding = error("value-changed", "`jinja2_native` reads text with commas as a list", run.place, help)
    return read
