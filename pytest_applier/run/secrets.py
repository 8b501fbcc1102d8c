"""Learns which values are secret, and masks them. docs/security.md states the rule."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from pytest_applier.findings import Location
from pytest_applier.traced import Traced

MASK = "***"
_SECRET_FIELDS = ("data", "stringData")
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_PREFIX = 6


class Secrets:
    def __init__(self) -> None:
        # Whose item is running. Its own short values are masked in its own messages only.
        self.owner: object = None
        self._by_owner: dict[object, set[str]] = {}
        self._spans: dict[str, set[Location]] = {}
        self._files: set[str] = set()
        self._names: set[str] = set()  # of objects, which any reader of the cluster sees
        self._parameters: dict[Traced, set[str]] = {}
        self._distinctive: tuple[set[str], dict[str, set[int]]] | None = None

    def note(self, value: Traced) -> None:
        texts = self._by_owner.setdefault(self.owner, set())
        for node in value.history():
            if node.parts is None:
                texts.update(_spellings(node.value), [node.spelling or ""])
                if node.location and not node.variable:
                    self._spans.setdefault(node.location.file, set()).add(node.location)

    def note_object(self, document: Traced, patch: Traced | None, sent: Any, hidden: bool, accepted: bool) -> None:
        for secret in _secrets_in(document):
            for field in _SECRET_FIELDS:
                if values := secret.get(field):
                    self.note(values)
        if patch and (hidden or document.value.get("kind") == "Secret"):
            self.note(patch)
        for key, member in document.items() if hidden else ():
            if key not in ("apiVersion", "kind"):
                self.note(member)
        metadata = sent.get("metadata")
        if isinstance(metadata, dict) and (accepted or not hidden):
            self._names.update(str(metadata.get(key)) for key in ("name", "namespace"))

    def note_hidden_item(self, item: Traced) -> None:
        for key in ("params_from_vars", "jinja_vars", "flags"):
            if values := item.get(key):
                self.note(values)
        if helm_values := item.at(["helm"]).get("set_param"):
            self.note(helm_values)

    def note_hidden_files(self, names: Iterable[str]) -> None:
        self._files.update(names)

    def note_parameters(self, template: Traced, values: Mapping[str, Traced]) -> None:
        """Before processing, which may fail and quote them."""
        for name in self._secret_parameters(template).intersection(values):
            self.note(values[name])

    def note_parameter_file(self, template: Traced, name: str) -> None:
        if self._secret_parameters(template):
            self._files.add(name)

    def _secret_parameters(self, template: Traced) -> set[str]:
        if template not in self._parameters:
            values = [secret.value.get(field) for secret in _secrets_in(template) for field in _SECRET_FIELDS]
            names = set(re.findall(r"\$\{\{?(\w+)\}", repr(values))) if values else set()
            for declared in template.at(["parameters"]).members() if names else ():
                if (name := declared.get("name")) and name.value in names and (default := declared.get("value")):
                    self.note(default)
            self._parameters = {template: names}
        return self._parameters[template]

    def mask_object(self, value: Any, hidden: bool) -> Any:
        """A copy for a report. Keys stay, and so does what names the object."""
        if not isinstance(value, dict):
            return self._mask_values(value, hidden)
        masked = {
            key: member if key in ("apiVersion", "kind") else self._mask_values(member, hidden)
            for key, member in value.items()
        }
        if isinstance(value.get("metadata"), dict):
            names = {
                key: name
                for key in ("name", "namespace")
                if str(name := value["metadata"].get(key)) in self._names and name is not None
            }
            masked["metadata"] = {**masked["metadata"], **names}
        return masked

    def _mask_values(self, value: Any, everything: bool) -> Any:
        if isinstance(value, dict):
            return {key: self._mask_values(member, everything) for key, member in value.items()}
        if isinstance(value, list):
            return [self._mask_values(member, everything) for member in value]
        if everything:
            return MASK
        return self.mask_text(value) if isinstance(value, str) else value

    def mask_text(self, text: str, owner: object = None) -> str:
        if not self._by_owner:
            return text
        secrets, lengths = self._index()
        pieces, kept_from, position = [], 0, 0
        while position <= len(text) - _PREFIX:
            candidates = lengths.get(text[position : position + _PREFIX], ())
            longest = max((size for size in candidates if text[position : position + size] in secrets), default=0)
            if longest:
                pieces += [text[kept_from:position], MASK]
                kept_from = position + longest
            position += longest or 1
        text = "".join([*pieces, text[kept_from:]])
        own = self._by_owner.get(owner, ()) if owner else ()
        for short in sorted(
            (one for one in own if one and one in text and one not in self._names), key=len, reverse=True
        ):
            # Between quotes or after a colon it is a value. Elsewhere it is a word of the message.
            text = re.sub(
                rf"""(?:(?<=["'`=:])|(?<=: )|(?<=integer )|(?<=number )|(?<=boolean )){re.escape(short)}(?![\w-])""",
                MASK,
                text,
            )
        return text

    def is_secret_place(self, place: Location | None) -> bool:
        return place is not None and (place.file in self._files or place in self._spans.get(place.file, ()))

    def mask_line(self, line: str, place: Location, whole_text: str, loads: bool) -> str:
        """`loads` is false where the file could not be read, so that nothing is known of what is secret in it."""
        spans = [
            span for span in self._spans.get(place.file, ()) if span.line <= place.line <= max(span.end_line, span.line)
        ]
        risky = not loads and (
            re.search(r"\bSecret\b|no_log", whole_text) or re.search(r"(?i)(pass|secret|token|key)\w*\W{0,2}[:=]", line)
        )
        if (
            risky
            or place.file in self._files
            or any(not span.end_column or span.end_line != span.line for span in spans)
        ):
            key = re.match(r"""\s*(?:- )?["']?[\w./-]{1,80}["']?\s*(?::(?:\s+|$)|=(?=[^=\s]))""", line)
            inside_text = any(span.line < place.line for span in spans)
            kept = key[0] if key and not inside_text else line[: len(line) - len(line.lstrip())]
            return kept + MASK if line[len(kept) :].strip() else line
        masked_from = len(line) + 1
        for start, end in sorted(
            {(span.column - 1, span.end_column - 1) for span in spans}, key=lambda pair: (-pair[1], pair[0])
        ):
            if start < end <= masked_from:
                line, masked_from = line[:start] + MASK + line[end:], start
        return self.mask_text(line)

    def _index(self) -> tuple[set[str], dict[str, set[int]]]:
        if self._distinctive is None:
            texts = (text for texts in self._by_owner.values() for text in texts)
            # A short word, such as `admin`, is too common to mask wherever it stands.
            secrets = {text for text in texts if len(text) >= (8 if text.isalpha() else _PREFIX)} - self._names
            lengths: dict[str, set[int]] = {}
            for text in secrets:
                lengths.setdefault(text[:_PREFIX], set()).add(len(text))
            self._distinctive = secrets, lengths
        return self._distinctive


def mask_secret_objects(value: Any) -> Any:
    """Masks the values of each Secret, also of one inside a Template."""
    if not isinstance(value, dict):
        return value
    if value.get("kind") == "Secret":
        masked: dict[str, Any] = {
            field: dict.fromkeys(value[field], MASK) if isinstance(value[field], dict) else MASK
            for field in _SECRET_FIELDS
            if value.get(field)
        }
        annotations = value["metadata"].get("annotations") if isinstance(value.get("metadata"), dict) else None
        if isinstance(annotations, dict) and _LAST_APPLIED in annotations:
            masked["metadata"] = {**value["metadata"], "annotations": {**annotations, _LAST_APPLIED: MASK}}
        return {**value, **masked}
    inner = {
        key: list(map(mask_secret_objects, value[key]))
        for key in ("objects", "items")
        if isinstance(value.get(key), list)
    }
    return {**value, **inner} if inner else value


def _secrets_in(document: Traced) -> Iterable[Traced]:
    if not isinstance(document.value, dict):
        return
    if document.value.get("kind") == "Secret":
        yield document
    for key in ("objects", "items"):
        if isinstance(document.value.get(key), list):
            for member in document.child(key).members():
                yield from _secrets_in(member)


def _spellings(value: Any) -> Iterable[str]:
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _spellings(member)
    elif value is not None:
        text = str(value)
        yield from (text, text.strip(), json.dumps(text, ensure_ascii=False)[1:-1], repr(text)[1:-1])
        yield base64.b64encode(text.encode(errors="replace")).decode()
        with suppress(ValueError):
            yield base64.b64decode(text, validate=True).decode()
