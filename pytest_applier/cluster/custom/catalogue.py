"""`--applier-schemas`: folders and URLs that hold `GROUP/KIND_VERSION.json`, as datreeio/CRDs-catalog does."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

from pytest_applier.cluster.backend import Manifest, Resource
from pytest_applier.cluster.custom.json_schema import Converter, UnusableSchemaError, definition_of
from pytest_applier.cluster.schema.values import dig
from pytest_applier.project import Project
from pytest_applier.render import go_yaml
from pytest_applier.sources.fetch import Document, Fetcher, is_url
from pytest_applier.values.findings import ApplierError, Location, error
from pytest_applier.values.traced import Path


class Catalogues:
    def __init__(self, places: Sequence[str], project: Project, fetcher: Fetcher) -> None:
        self._places = places
        self._project = project
        self._fetcher = fetcher

    def definition(self, resource: Resource) -> Manifest | None:
        """From the first place that has the kind. Raises ApplierError if that cannot be read, or nothing is sure."""
        name = f"{resource.group}/{resource.kind}_{resource.version}.json".lower()
        if not re.fullmatch(r"[a-z0-9][a-z0-9.-]*/[a-z0-9-]+_[a-z0-9-]+\.json", name):
            return None
        unanswered = None
        for place in self._places:
            try:
                document = self._read(place, name)
            except ApplierError as failure:
                if failure.finding.severity != "unverified":
                    raise
                unanswered = unanswered or failure
                continue
            if document:
                schema = _schema_in(document)
                has_status = "status" in schema.get("properties", {}) and "status" not in schema.get("required", ())
                return definition_of(resource._replace(subresources=("status",) if has_status else ()), schema)
        if unanswered:
            raise unanswered
        return None

    def _read(self, place: str, name: str) -> Document | None:
        if is_url(place):
            address, mark, query = place.partition("?")
            url = f"{address.rstrip('/')}/{name}{mark}{query}"
            return None if self._fetcher.answer(url).status in (404, 410) else self._fetcher.get(url)
        path = os.path.join(place, name)
        return Document(path, self._project.read_text(path)) if os.path.exists(path) else None


def _schema_in(document: Document) -> Manifest:
    try:
        content = json.loads(document.text.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as failure:
        problem = "it is nested too deeply" if isinstance(failure, RecursionError) else getattr(failure, "msg", failure)
        place = Location(document.name, getattr(failure, "lineno", 1), getattr(failure, "colno", 0))
        raise ApplierError(error("bad-source", f"this schema is not valid JSON: {problem}", place)) from None

    def referenced(reference: str) -> tuple[Any, Path]:
        file, *steps = reference.split("/")
        path = tuple(unquote(step).replace("~1", "/").replace("~0", "~") for step in steps)
        return dig(content, *path) if file == "#" else None, path

    try:
        return Converter(referenced).convert(content)
    except UnusableSchemaError as failure:
        place = _locate(document, failure.path)
        raise ApplierError(error("bad-source", f"this schema cannot be used: {failure}", place)) from None


def _locate(document: Document, path: Path) -> Location:
    try:
        found = go_yaml.read(document.text, document.name)[0].at(path).location
    except (ApplierError, IndexError):
        found = None
    return found or Location(document.name, 1)
