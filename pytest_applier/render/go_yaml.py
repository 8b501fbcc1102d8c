"""A stream of YAML or JSON documents, as `oc` and `kubectl` read it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import yaml

from pytest_applier import limits
from pytest_applier.render.go_json import JsonReader, NotJson
from pytest_applier.render.go_scalars import GO
from pytest_applier.render.spans import own_origin
from pytest_applier.values.findings import ApplierError, Finding, Location, Reason, error, unreadable
from pytest_applier.values.lossy_text import mark_losses
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import MARKER, why_unknown
from pytest_applier.yaml_reader import NotYaml, Origin, Shifted, read_documents, refuse_too_many_values

# How far the client looks for the `{` that makes a stream JSON.
_SNIFFED_CHARACTERS = 4096
_MOST_DOCUMENTS = 50_000
# What pasted text brings along, which the parser's own message does not name.
_PASTED = {
    "^```": "remove the Markdown fences",
    "^ *\xa0|:\xa0": "replace the no-break spaces (U+00A0) with ordinary ones",
    r"^[ \t]*//": "remove the `//` comments",
}


def read(text: str, file: str, origin: Origin | None = None) -> list[Traced]:
    """The documents that are not empty."""
    stream = _Stream(text, file, origin)
    if text.count("\n---") > _MOST_DOCUMENTS:
        raise stream.past_limit(f"this file holds more than the limit of {_MOST_DOCUMENTS:,} documents", 0)
    refuse_too_many_values(text, file, GO, origin)
    try:
        documents = stream.json_documents() if text[:_SNIFFED_CHARACTERS].lstrip()[:1] == "{" else stream.yaml_from(0)
    except ApplierError as failure:
        if marker := MARKER.search(text):
            raise ApplierError(stream.unknown_syntax(marker)) from None
        if text.lstrip("\ufeff \r\n")[:14].lower().startswith(("<!doctype html", "<html")):
            message = "this is a web page, not YAML or JSON"
            raise ApplierError(error("bad-template", message, Location(file, 1), "use the raw file")) from None
        finding = failure.finding
        if finding.reason is Reason.UNREADABLE_FILE:
            helps = (help for pattern, help in _PASTED.items() if re.search(pattern, text, re.MULTILINE))
            finding = finding._replace(help=next(helps, finding.help))
        raise ApplierError(finding) from None
    mark_losses(text, documents)
    return [document for document in documents if document.value is not None]


class _Stream:
    def __init__(self, text: str, file: str, origin: Origin | None) -> None:
        self.text = text
        self.file = file
        self.generated = origin is not None
        self.origin = origin or own_origin(text, file)

    def refuse(self, message: str, start: int, end: int, help: str = "") -> ApplierError:
        return ApplierError(unreadable("bad-template", message, self.origin(start, end)[0], help))

    def past_limit(self, message: str, at: int) -> ApplierError:
        return ApplierError(limits.refusal_to_read("bad-template", message, self.origin(at, at)[0]))

    def unknown_syntax(self, marker: re.Match[str]) -> Finding:
        """The real value might have mended the syntax, so the text is not to blame."""
        place, sources = self.origin(*marker.span())
        return why_unknown(Traced(marker[0], place, sources=sources))

    def json_documents(self) -> list[Traced]:
        reader = JsonReader(self.text, self.origin)
        documents: list[Traced] = []
        end = 0
        try:
            while reader.peek():
                documents.append(reader.value())
                end = reader.position
        except NotJson as not_json:
            # Until a second value has confirmed that the stream is JSON, the rest gets another try as YAML.
            if len(documents) > 1:
                raise
            if not documents:
                try:
                    return self.yaml_from(0)
                except ApplierError:
                    if not re.match(r'\s*\{\s*["/]', self.text):
                        raise
                    raise not_json from None
            rest = self.yaml_from(end)
            if not all(isinstance(document.value, dict | None) for document in rest):
                raise
            documents += rest
        return documents

    def yaml_from(self, start: int) -> list[Traced]:
        """Documents are cut apart at each line that starts with `---`, before any YAML is parsed."""
        documents = []
        values = 0
        for begin, end in self.pieces(start):
            document = self.document(begin, end)
            documents.append(document)
            values += _size(document.value)
            if values > limits.YAML_VALUES and len(documents) > 1:
                message = f"this file expands to more than the limit of {limits.YAML_VALUES:,} values"
                raise self.past_limit(message, begin)
        return documents

    def pieces(self, start: int) -> Iterator[tuple[int, int]]:
        for separator in re.compile(r"^---(.*)\n?", re.MULTILINE).finditer(self.text, start):
            if separator[1].strip()[:1] not in ("", "#"):
                message = "only a comment may follow the document separator `---`"
                raise self.refuse(message, separator.start(), separator.end(1), "put `---` on a line of its own")
            if separator.start() > start:
                yield start, separator.start()
                start = separator.end()
        yield start, len(self.text)

    def document(self, start: int, end: int) -> Traced:
        if self.text.startswith("\ufeff", start):
            start += 1
        piece = self.text[start:end].encode(errors="replace").decode()
        if not piece.endswith("\n"):
            piece += "\n"
        try:
            documents = self.parse(piece, start)
        except NotYaml as failure:
            if "escape" in failure.problem and "\\'" in piece:
                piece = _without_escaped_apostrophes(piece)
            elif "<document start>" not in failure.problem:
                raise
            documents = []
        document = documents[0] if len(documents) == 1 else self.first_document(piece, start)
        if document.finding is None and ("?" in piece or "\\/" in piece):
            self.refuse_newer_syntax(piece, start)
        return document

    def parse(self, piece: str, start: int) -> list[Traced]:
        own_places = start == 0 and not self.generated
        try:
            return read_documents(piece, self.file, GO, None if own_places else Shifted(self.origin, start))
        except ApplierError as failure:
            place = failure.finding.location
            if own_places or place is None or place.column or self.generated:
                raise
            # A character that YAML forbids is reported by its line in the piece.
            place = place._replace(line=place.line + self.text.count("\n", 0, start))
            raise ApplierError(failure.finding._replace(location=place)) from None

    def first_document(self, piece: str, start: int) -> Traced:
        """The client stops where the first document of a piece ends, and never looks at the rest."""
        end = _end_of_first_document(piece)
        documents = self.parse(piece[:end], start)
        if not documents:
            return Traced(None)
        if ignored := re.search(r"^[ \t]*(?!\.\.\.)([^\s#].*)", piece[end:], re.MULTILINE):
            place = self.origin(start + end + ignored.start(1), start + end + ignored.end(1))[0]
            message = "the client ignores everything from here to the next `---`, since the document has ended"
            help = "indent it like the document's first key, or start a new document with `---`"
            if re.search("\r---", piece):
                help = "save the file with LF or CRLF line ends: after a carriage return alone, `---` is not seen"
            documents[0].finding = error("bad-template", message, place, help)
        return documents[0]

    def refuse_newer_syntax(self, piece: str, start: int) -> None:
        """Two things that libyaml has come to accept, and its port to Go has not."""
        for token, in_brackets in _scalar_tokens(piece):
            begin, end = token.start_mark.index, token.end_mark.index
            if token.plain and in_brackets and "?" in token.value:
                message = "invalid YAML: the client does not take an unquoted `?` between brackets"
                raise self.refuse(message, start + begin, start + end, "quote the value")
            if token.style == '"' and "\\/" in piece[begin:end].replace("\\\\", ""):
                message = "invalid YAML: the client does not know the escape `\\/`"
                raise self.refuse(message, start + begin, start + end, "write `/` without the backslash")


def _size(value: Any) -> int:
    if isinstance(value, dict | list):
        return 1 + sum(map(_size, value.values() if isinstance(value, dict) else value))
    return 1 + len(value) // 64 if isinstance(value, str) else 1


def _scalar_tokens(piece: str) -> Iterator[tuple[Any, bool]]:
    """Each scalar, and whether it stands between brackets, as far as the text can be scanned within the limits."""
    next_token = yaml.CBaseLoader(piece).get_token
    depth = 0
    try:
        for _ in range(2 * limits.YAML_VALUES):
            token = next_token()
            if token is None or depth > limits.NESTING_DEPTH:
                return
            depth += isinstance(token, yaml.FlowMappingStartToken | yaml.FlowSequenceStartToken)
            depth -= isinstance(token, yaml.FlowMappingEndToken | yaml.FlowSequenceEndToken)
            if isinstance(token, yaml.ScalarToken):
                yield token, depth > 0
    except yaml.YAMLError:
        return


def _without_escaped_apostrophes(piece: str) -> str:
    """Go takes `\\'` in double quotes, and libyaml does not. Spaces after the scalar keep every later offset."""

    def replace(text: str, apostrophe: str) -> str:
        return re.sub(r"\\[\\']", lambda escape: apostrophe if escape[0] == "\\'" else escape[0], text)

    kept = []
    done = 0
    for token, _ in _scalar_tokens(replace(piece, "_'")):
        if token.style == '"':
            begin, end = token.start_mark.index, token.end_mark.index
            kept += [piece[done:begin], replace(piece[begin:end], "'").ljust(end - begin)]
            done = end
    return "".join(kept) + piece[done:]


def _end_of_first_document(piece: str) -> int:
    next_event = yaml.CBaseLoader(piece).get_event
    depth = 0
    try:
        for _ in range(2 * limits.YAML_VALUES):
            event = next_event()
            if event is None or depth > limits.NESTING_DEPTH + 1:
                break
            if isinstance(event, yaml.DocumentEndEvent) and event.start_mark:
                return event.start_mark.index
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
    except yaml.YAMLError:
        pass
    return len(piece)
