"""What the client prints for the objects that it has handled."""

from __future__ import annotations

import json
from typing import Any

import yaml

from pytest_applier.cluster.backend import group_of, in_group
from pytest_applier.cluster.client import Sent
from pytest_applier.file_tree import Content
from pytest_applier.playbook.modules.commands.client.line import Line
from pytest_applier.playbook.modules.commands.invocation import Exit, refusals_in
from pytest_applier.render.go_json import escape_as_go
from pytest_applier.values.findings import Finding
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown


class Printed(Traced):
    """Objects as text. A client that reads it takes the objects themselves, with their history."""

    def __init__(self, text: str, objects: list[Traced], listed: bool = False) -> None:
        super().__init__(text, objects[0].location if objects else None, sources=tuple(objects), unsafe=True)
        self.objects = objects
        self.listed = listed


def as_text(value: Any, form: str) -> str:
    if form == "json":
        return escape_as_go(json.dumps(value, indent=4, sort_keys=True, ensure_ascii=False)) + "\n"
    return yaml.dump(value, Dumper=_Dumper, allow_unicode=True)


def as_list(items: list[Any]) -> dict[str, Any]:
    return {"apiVersion": "v1", "items": items, "kind": "List", "metadata": {}}


def short_name(manifest: dict[str, Any]) -> str:
    """Such as `deployment.apps/web`."""
    group = group_of(manifest.get("apiVersion"))
    metadata = manifest.get("metadata")
    name = metadata.get("name", "") if isinstance(metadata, dict) else ""
    return f"{in_group(str(manifest.get('kind')).lower(), group)}/{name}"


class Printout:
    """The client goes on after an object that is refused, and fails at the end."""

    def __init__(self, line: Line) -> None:
        self._line = line
        self._form = line.flags.text("output")
        self._lines: list[str] = []
        self._sources: list[Traced] = []
        self._objects: list[Traced] = []
        self._failures: list[Finding] = []
        self._complaints: list[str] = []
        self.unknown = line.unknown_output
        self.status: int | Traced = 0

    def say(self, sentence: str) -> None:
        suffix = {"client": " (dry run)", "server": " (server dry run)"}.get(self._line.dry_run, "")
        self._lines.append(sentence if self._form else sentence + suffix)

    def deleted(self, manifest: dict[str, Any], how: str = "deleted") -> None:
        kind, _, name = short_name(manifest).partition("/")
        namespace = manifest["metadata"].get("namespace") if self._line.invocation.program == "kubectl" else ""
        where = f" from {namespace} namespace" if namespace else ""
        self.say(short_name(manifest) if self._form else f'{kind} "{name}" {how}{where}')

    def done(self, document: Traced, outcome: str, shown: dict[str, Any] | None = None) -> None:
        name = short_name(shown or document.value)
        self.say(name if self._form else f"{name} {outcome}")
        self._sources += [document.at(["metadata", "name"])]
        self._objects.append(document.becomes(shown) if shown else document)

    def accepts(self, sent: Sent, complaint: str = "") -> bool:
        """Passes on what does not stop the command. `complaint` is the client's, if it is known."""
        failures = refusals_in(sent, self._line.call)
        if failures:
            self.refused(*failures, complaint=complaint)
        return not failures

    def warns(self) -> None:
        self._complaints.append(f"Warning: {self.unknown.value}")

    def refused(self, *failures: Finding, complaint: str = "") -> None:
        self._failures += failures
        self._complaints.append(complaint or self.unknown.value)

    def result(self) -> Exit:
        place = self._line.call.location
        stderr = "".join(f"{complaint}\n" for complaint in self._complaints)
        return Exit(
            1 if self._failures else self.status,
            Content(self._stdout()),
            Traced(stderr, place, sources=(self.unknown,), unsafe=True) if has_unknown(stderr) else stderr,
            tuple(self._failures),
        )

    def _stdout(self) -> Traced:
        if self._form in ("yaml", "json") and self._objects:
            values = [without_managers(each.value) for each in self._objects]
            return Printed(as_text(as_list(values) if values[1:] else values[0], self._form), self._objects)
        if self._form not in ("", "name", "yaml", "json"):
            return self.unknown
        text = "".join(f"{line}\n" for line in self._lines)
        sources = (self.unknown, *self._sources) if has_unknown(text) else ()
        return Traced(text, self._line.call.location, sources=sources, unsafe=True)


def without_managers(manifest: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(manifest.get("metadata"), dict):
        return manifest
    return {**manifest, "metadata": {key: one for key, one in manifest["metadata"].items() if key != "managedFields"}}


class _Dumper(yaml.CSafeDumper):
    """Quotes as Go's YAML writer does."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        tag = "tag:yaml.org,2002:str"
        mistakable = text in ("y", "Y", "n", "N") or self.resolve(yaml.ScalarNode, text, (True, False)) != tag  # type: ignore[no-untyped-call]
        return self.represent_scalar(tag, text, "|" if "\n" in text else '"' if mistakable else None)


_Dumper.add_representer(str, _Dumper.represent_text)
