"""A local chart: whether Helm may read it, and which of its lines wrote which line of the output."""

from __future__ import annotations

import io
import json
import os
import re
import tarfile
import zlib
from bisect import bisect_right
from typing import Any

from pytest_applier import limits
from pytest_applier.project import Project
from pytest_applier.render.typed_lines import TypedLines
from pytest_applier.values.findings import ApplierError, Location, error, unverified

_MOST_FILES = 20_000
_UNPACKED_BYTES = 8 * limits.FILE_BYTES
_NO_TEMPLATE = None, TypedLines("")
_SCHEMA = "values.schema.json"
_LOOKUP = rb'(?:\{\{-?|[(=]|\b(?:if|with|range|not|and|or))[ \t]*lookup +[("$.`]'
_STANDARD_SCHEMA = r"https?://json-schema\.org/(schema|draft-0[467]/schema|draft/20(19-09|20-12)/schema)#?"


class ChartGuard:
    """Helm follows links in a chart and references in its schemas, wherever they lead. This lists what it reads."""

    def __init__(self, project: Project, asked_at: Location | None) -> None:
        self.project = project
        self.asked_at = asked_at
        self.files = 0
        self.unpacked = 0
        self.paths: list[str] = []
        self.uses_lookup = False

    def check(self, path: str, above: tuple[str, ...] = ()) -> None:
        self.project.require_inside(path, self.asked_at)
        self.count(path, 0, len(above))
        self.paths.append(path)
        if self.project.files.is_folder(path):
            if os.path.realpath(path) in above:
                message = f"the link `{self.project.show(path)}` leads to a folder that holds it"
                raise ApplierError(error("bad-source", message, self.asked_at, "remove the link"))
            for name in self.names_in(path):
                self.check(os.path.join(path, name), (*above, os.path.realpath(path)))
        elif not above or _is_examined(path):
            self.check_file(path, path if above else ".tgz", self.project.read_bytes(path, self.asked_at), len(above))

    def names_in(self, folder: str) -> list[str]:
        try:
            return self.project.files.names_in(folder)
        except OSError:
            return []

    def check_file(self, path: str, name: str, data: bytes, depth: int) -> None:
        if not name.endswith((".tgz", _SCHEMA)):
            self.uses_lookup |= b"lookup" in data and re.search(_LOOKUP, data) is not None
            return
        if name.endswith(_SCHEMA):
            if _refers_outside(data):
                message = f"a `{_SCHEMA}` refers to another document, which Helm would fetch"
                help = "copy the definitions into the schema, or add `--skip-schema-validation` to `helm.flags`"
                raise ApplierError(unverified(message, Location(path), help))
            return
        try:
            with tarfile.open(fileobj=io.BytesIO(data), mode="r:gz") as archive:
                for member in archive:
                    self.count(path, member.size, depth)
                    inner = os.path.normpath(member.name.replace("\\", "/"))
                    if member.isfile() and _is_examined(inner) and (file := archive.extractfile(member)):
                        self.check_file(path, inner, file.read(), depth + 1)
        except (tarfile.TarError, OSError, EOFError, zlib.error):
            if depth == 0 or "/charts/" in name:
                message = f"`{self.project.show(path)}` is not a chart's folder or archive"
                raise ApplierError(error("bad-source", message, self.asked_at)) from None

    def count(self, path: str, size: int, depth: int) -> None:
        self.files += 1
        self.unpacked += size
        if self.files > _MOST_FILES or self.unpacked > _UNPACKED_BYTES or depth > limits.NESTING_DEPTH:
            limit = f"{_MOST_FILES:,} files, {_UNPACKED_BYTES // 2**20} MiB unpacked or {limits.NESTING_DEPTH} levels"
            message = f"at `{self.project.show(path)}` the chart goes past the limit of {limit}"
            raise ApplierError(unverified(message, self.asked_at))


def _is_examined(name: str) -> bool:
    return name.endswith((".tgz", _SCHEMA)) or ("/templates/" in name and name.endswith((".yaml", ".yml", ".tpl")))


class LinkGuard(ChartGuard):
    """For a run that does not read the schemas."""

    def check_file(self, path: str, name: str, data: bytes, depth: int) -> None:
        if not name.endswith(_SCHEMA):
            super().check_file(path, name, data, depth)


def _refers_outside(schema: bytes) -> bool:
    outside = False

    def look(pairs: list[tuple[str, Any]]) -> None:
        nonlocal outside
        for key, value in pairs:
            if key in ("$ref", "$dynamicRef", "$recursiveRef", "$schema") and isinstance(value, str):
                outside |= not (value.startswith("#") or re.fullmatch(_STANDARD_SCHEMA, value))

    try:
        json.loads(schema.decode("utf-8-sig", errors="replace"), object_pairs_hook=look)
    except (ValueError, RecursionError):
        return b"$" in schema or b"\\u" in schema
    return outside


class ChartLines:
    """Helm names each document's template. Within it, a line is found by its text or its key, if that is unique."""

    def __init__(self, output: str, folder: str | None, fallback: Location, project: Project) -> None:
        self.output = output
        self.folder = folder
        self.fallback = fallback
        self.project = project
        headings = list(re.finditer(r"^# Source: (.+)", output, re.MULTILINE))
        self.starts = [heading.start() for heading in headings]
        self.names = [heading[1] for heading in headings]
        self.templates: dict[str, tuple[str | None, TypedLines]] = {}

    def place(self, offset: int) -> tuple[Location, bool]:
        """Also whether that line is known to hold an expression: only its key is as it was typed."""
        position = bisect_right(self.starts, offset)
        file, lines = self.template(self.names[position - 1]) if position else _NO_TEMPLATE
        if file is None:
            return self.fallback, False
        number, as_typed = lines.find(self.output, offset)
        return Location(file, number), bool(number) and not as_typed

    def template(self, name: str) -> tuple[str | None, TypedLines]:
        """The file for a name such as `web/templates/service.yaml`, and its lines."""
        if name not in self.templates:
            self.templates[name] = self.read(name) if self.folder else _NO_TEMPLATE
        return self.templates[name]

    def read(self, name: str) -> tuple[str | None, TypedLines]:
        path = os.path.normpath(os.path.join(self.folder or "", name.partition("/")[2]))
        try:
            text = self.project.read_text(path)
        except ApplierError:
            return _NO_TEMPLATE
        return path, TypedLines(text)
