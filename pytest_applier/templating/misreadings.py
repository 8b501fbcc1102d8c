"""Text that a template prints into YAML which loads, and gives another value than was printed."""

from __future__ import annotations

import re

from pytest_applier.templating.misprints import TO_JSON_HELP, Misprint, PrintedPiece, filters_of, unindented
from pytest_applier.values.findings import Finding, error

_PEM = "-----BEGIN "


def unescaped(printed: PrintedPiece, how: str) -> Finding:
    place = printed.piece.source.place(printed.piece.span)
    return error("value-changed", f"this text {how}", place, TO_JSON_HELP)._replace(reason=Misprint.UNESCAPED)


def misreading(printed: PrintedPiece, opening: str, is_cut: bool) -> Finding | None:
    """For a piece that starts within a scalar. `opening` is the scalar's first character, unless the piece gives it."""
    if opening in ("|", ">"):
        return _in_block(printed, opening == ">", is_cut)
    if is_cut or printed.text.lstrip().startswith(("{", "[")):
        return None
    return _in_quotes(printed, opening) if opening in ("'", '"') else _bare(printed, opening)


def _in_quotes(printed: PrintedPiece, quote: str) -> Finding | None:
    text = printed.text
    if "\n" in text.strip():
        return unescaped(printed, "loses its line ends, which YAML folds between quotes")
    if quote == '"' and "\\" in re.sub(r'\\[n"\\u]', "", text):
        return unescaped(printed, "has a backslash, which YAML reads as an escape between double quotes")
    if quote == "'" and "''" in text and printed.piece.value.variable:
        return unescaped(printed, "has two apostrophes, which YAML reads as one between single quotes")
    return None


def _bare(printed: PrintedPiece, opening: str) -> Finding | None:
    text = printed.text.strip()
    if filters_of(printed.piece.value)[1] or (not opening and text.startswith(("'", '"', "|", ">"))):
        return None  # it brings its own quoting
    if not opening and text.startswith("&"):
        return unescaped(printed, "starts with `&`, which YAML reads as an anchor and drops")
    if re.search(r"\S *\n *\S", text):
        return unescaped(printed, "loses its line ends, which YAML folds in a value without `|`")
    return None


def _in_block(printed: PrintedPiece, folds: bool, is_cut: bool) -> Finding | None:
    text = printed.text.strip()
    if "\n" not in text:
        return None
    is_structure = filters_of(printed.piece.value)[1] and not text.startswith(("{", "["))
    shifted = next(unindented(printed), None)
    if shifted and (is_cut or _PEM in text or (is_structure and _has_several_members(printed))):
        loss = "the rest is read as other fields" if is_cut else "the others are shifted"
        return shifted._replace(code="value-changed", message=f"{shifted.message}, so {loss}")
    if folds and not shifted and (_PEM in text or is_structure):
        place = printed.piece.source.place(printed.piece.span)
        return error("value-changed", "this text loses its line ends, which `>` folds", place, "write `|` for the `>`")
    return None


def _has_several_members(printed: PrintedPiece) -> bool:
    """The lines under a lone key mean the same at any depth."""
    structure = next(node.value for node in printed.piece.value.history() if not isinstance(node.value, str))
    return isinstance(structure, dict | list) and len(structure) > 1
