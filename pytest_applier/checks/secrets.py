"""Learns, as a run goes, which values are secret and where they were typed. docs/security.md states the rule."""

from __future__ import annotations

import base64
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from pytest_applier.checks.secret_lines import SECRET_NAME
from pytest_applier.values.findings import Location, nearest
from pytest_applier.values.traced import Traced

SECRET_FIELDS = ("data", "stringData")
# Any other field of a Secret is one of those two, misspelt or indented wrongly.
_OPEN_FIELDS = ("apiVersion", "kind", "metadata", "type", "immutable")


class Secrets:
    def __init__(self) -> None:
        self.owner: object = None  # the test whose item or step is running
        # Masked in their owner's messages, however short they are.
        self.by_owner: defaultdict[object, set[str]] = defaultdict(set)
        # Masked in every test's output.
        self.everywhere: set[str] = set()
        self.places: set[Location] = set()
        self.files: set[str] = set()
        # Files that loaded, so that it is known what in them is secret.
        self.understood: set[str] = set()
        # Of objects and namespaces, which any reader of the cluster sees.
        self.names: set[str] = set()
        self._last_template: tuple[Traced | None, set[str]] = None, set()
        # By id, with the value, which keeps that id its own. A fact that grows is thus not searched again and again.
        self._verdicts: dict[int, tuple[Traced, bool]] = {}

    def absorb(self, other: Secrets) -> None:
        self.by_owner.update(other.by_owner)
        self.everywhere |= other.everywhere
        self.places |= other.places
        self.files |= other.files
        self.understood |= other.understood
        self.names |= other.names

    def add(self, value: Traced) -> None:
        """Notes a value that tasks may go on to make others from."""
        self.note(value)
        self._verdicts[id(value)] = value, True

    def holds(self, value: Traced) -> bool:
        return self._verdicts.get(id(value), (value, False))[1]

    def reach(self, value: Traced) -> bool:
        """Whether a value that was added is in this one's history."""
        pending = [value] if self._verdicts else []
        seen: dict[int, tuple[Traced, bool]] = {}
        while pending:
            node = pending.pop()
            if self.holds(node):
                return True
            if id(node) not in seen and id(node) not in self._verdicts:
                seen[id(node)] = node, False
                pending += (*node.sources, *node.direct_parts())
        self._verdicts.update(seen)
        return False

    def add_derived(self, fact: Traced) -> None:
        """Adds the texts of a fact that were made from a secret, such as its decoding."""
        if self.reach(fact):
            for _, leaf in fact.leaves():
                if isinstance(leaf.value, str) and not self.holds(leaf) and self.reach(leaf):
                    self.add(leaf)

    def note(self, value: Traced, literals_everywhere: bool = True) -> None:
        # A structure that is passed on is at many stages.
        spelt: dict[int, set[str]] = {}
        for node in _made_from(value):
            if node.parts is None:
                if id(node.value) not in spelt:
                    spelt[id(node.value)] = set().union(*map(_spellings, _texts_in(node.value)))
                texts = {*spelt[id(node.value)], node.spelling or ""}
                self.by_owner[self.owner] |= texts
                if literals_everywhere or node.variable:
                    self.everywhere |= texts
                if node.location and not node.variable:
                    self.places.add(node.location)

    def note_object(self, document: Traced, patch: Traced | None, sent: Any, hidden: bool, accepted: bool) -> None:
        """`hidden` stands for `no_log`."""
        self._note_loaded(document)
        for path in _secret_paths(document.value):
            self.note(document.at(path))
        if patch and (hidden or document.value.get("kind") == "Secret"):
            self.note(patch)
        for key, member in document.items() if hidden else ():
            if key not in ("apiVersion", "kind"):
                # A manifest's own words, such as `IfNotPresent`, are in many other objects too.
                self.note(member, literals_everywhere=key in SECRET_FIELDS)
        self.names.update(str(sent.get(key)) for key in ("apiVersion", "kind"))
        metadata = sent.get("metadata")
        if isinstance(metadata, dict) and (accepted or not hidden):
            self.names.update(str(metadata.get(key)) for key in ("name", "namespace"))

    def note_parameters(self, template: Traced | None, values: Mapping[str, Traced], hidden: bool) -> None:
        """Before processing, which may fail and quote them."""
        secret = self.secret_parameters(template)
        if template is None:
            secret = {name for name in values if re.search(SECRET_NAME, name)}
        elif secret and not hidden:
            declared = {str(_mapping(one).get("name")) for one in _list(template.value.get("parameters"))}
            secret = secret | {name for name in values if name not in declared and nearest(name, declared) in secret}
        for name in values if hidden else secret.intersection(values):
            self.note(values[name])

    def secret_parameters(self, template: Traced | None) -> set[str]:
        if template is None:
            return set()
        if self._last_template[0] is not template:
            self._note_loaded(template)
            for path in _secret_paths(template.value):
                self.note(template.at(path))
            self._last_template = template, _referenced_by_secrets(template.value)
        return self._last_template[1]

    def _note_loaded(self, document: Traced) -> None:
        if document.location:
            self.understood.add(document.location.file)


def with_secrets_replaced(document: Any, replacement: str) -> Any:
    """A copy without the values of a Secret, or of the Secrets in a Template and the parameters that they use."""

    def replaced(value: Any, path: tuple[Any, ...]) -> Any:
        if not path:
            return dict.fromkeys(value, replacement) if isinstance(value, dict) else replacement
        copy = value.copy()
        copy[path[0]] = replaced(value[path[0]], path[1:])
        return copy

    for path in _secret_paths(document):
        document = replaced(document, path)
    return document


def _secret_paths(document: Any) -> Iterator[tuple[Any, ...]]:
    if not isinstance(document, dict):
        return
    if _is_secret(document):
        yield from ((field,) for field, value in document.items() if value and field not in _OPEN_FIELDS)
        annotations = _mapping(_mapping(document.get("metadata")).get("annotations"))
        copies = (key for key in annotations if str(key).endswith("/last-applied-configuration"))
        yield from (("metadata", "annotations", key) for key in copies)
    for position, member in enumerate(_list(document.get("items"))):
        yield from (("items", position, *path) for path in _secret_paths(member))
    if document.get("kind") != "Template":
        return
    for position, member in enumerate(_list(document.get("objects"))):
        yield from (("objects", position, *path) for path in _secret_paths(member))
    names = _referenced_by_secrets(document)
    for position, declared in enumerate(_list(document.get("parameters"))):
        if str(_mapping(declared).get("name")) in names and declared.get("value"):
            yield "parameters", position, "value"


def _referenced_by_secrets(template: dict[str, Any]) -> set[str]:
    objects = [_mapping(one) for one in _list(template.get("objects"))]
    objects += [_mapping(item) for one in objects for item in _list(one.get("items"))]
    values = [one[field] for one in objects if _is_secret(one) for field in one if field not in _OPEN_FIELDS]
    return set(re.findall(r"\$\{\{?(\w+)\}", repr(values))) if values else set()


def _is_secret(document: dict[str, Any]) -> bool:
    return document.get("kind") in ("Secret", "secret")


def _made_from(value: Traced) -> Iterator[Traced]:
    """Its history, less what only chose it, such as `env` in `passwords[env]` or in a condition."""
    seen = {id(value)}
    pending = [value]
    while pending:
        node = pending.pop()
        yield node
        passed_on = node.sources and node.value is not None and node.sources[0].value is node.value
        for earlier in (*(node.sources[:1] if passed_on else node.sources), *node.direct_parts()):
            if id(earlier) not in seen:
                seen.add(id(earlier))
                pending.append(earlier)


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _texts_in(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            pending += value.values()
        elif isinstance(value, list):
            pending += value
        elif value is not None:
            yield str(value)


@lru_cache(maxsize=1024)
def _spellings(text: str) -> frozenset[str]:
    found = {text, text.strip(), json.dumps(text, ensure_ascii=False)[1:-1], repr(text)[1:-1]}
    if "\n" in text:
        # A line of a key or certificate may turn up alone. A short line of a settings file says nothing.
        lines = map(str.strip, text.splitlines())
        found.update(line for line in lines if not line.endswith(":") and (" " not in line or len(line) > 40))
    found.add(base64.b64encode(text.encode(errors="replace")).decode())
    with suppress(ValueError):
        found.add(base64.b64decode(text, validate=True).decode())
    return frozenset(found)
