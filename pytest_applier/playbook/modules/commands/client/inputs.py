"""What `-f` and `-k` give the client."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from pytest_applier.file_tree import Content
from pytest_applier.playbook.modules.commands.client.line import Line
from pytest_applier.playbook.modules.commands.client.printing import Printed
from pytest_applier.playbook.modules.commands.shell.expansion import matching_files
from pytest_applier.playbook.modules.files.machine import AsSaved
from pytest_applier.playbook.modules.kubernetes.slips import warn_of_placeholders
from pytest_applier.render.manifests import read_manifests
from pytest_applier.render.spans import own_origin
from pytest_applier.sources.client_text import UTF_16_MARKS
from pytest_applier.sources.fetch import is_url
from pytest_applier.sources.files import has_wildcard, manifests_in
from pytest_applier.sources.pages import refuse_web_page
from pytest_applier.values.findings import ApplierError, Location, Reason, error
from pytest_applier.values.lossy_text import LossyText
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown
from pytest_applier.yaml_reader import Origin

_Parsed = TypeVar("_Parsed")


def has_input(line: Line) -> bool:
    return bool(line.flags.all("filename") or line.flags.last("kustomize"))


def objects(line: Line) -> tuple[list[Traced], bool]:
    """Also whether they came in a List from `oc process`."""
    if folder := line.flags.last("kustomize"):
        if line.flags.all("filename"):
            raise line.invocation.refusal("it takes `-f` or `-k`, not both")
        from pytest_applier.playbook.modules.commands.client.kustomize import built

        return built(line.invocation.machine.project, folder, line.invocation.workdir).objects, False
    found: list[Traced] = []
    listed = False
    for content in (content for name in line.flags.listed("filename") for content in contents(line, name)):
        text = content.text
        if isinstance(text, Printed):
            found, listed = found + text.objects, listed or text.listed
        else:
            documents = parsed(content, read_manifests, line.call.location)
            if isinstance(text, AsSaved):
                warn_of_placeholders(line.call, documents, "this file", "render it first, with the `template` module")
            found += documents
    return found, listed


def source_name(line: Line) -> str:
    """As the client's messages name the file. It is unknown if there may be several."""
    name, *others = line.flags.listed("filename") or [Traced(".", line.call.location)]
    if others or line.invocation.machine.files.kind(line.invocation.path(name)) == "folder":
        return str(line.unknown_output.value)
    return "STDIN" if name.value == "-" else str(name.value)


def decoded(text: str) -> str:
    """The client reads UTF-16, and passes over bytes that are not UTF-8."""
    if text.isascii() or not re.search("[\udc80-\udcff]", text):
        return text
    data = text.encode(errors="surrogateescape")
    is_utf_16 = data.startswith(UTF_16_MARKS)
    return data.decode("utf-16", "replace") if is_utf_16 else LossyText(data.decode(errors="replace"))


def parsed(content: Content, read: Callable[[str, str, Origin | None], _Parsed], task: Location) -> _Parsed:
    text = decoded(content.text.value)
    # Other bytes give other offsets, and a file as typed needs no more than its lines.
    return read(text, (content.text.location or task).file, content.origin if text is content.text.value else None)


def contents(line: Line, name: Traced) -> Iterator[Content]:
    invocation, machine = line.invocation, line.invocation.machine
    place = name.location or line.call.location
    if is_url(name.value):
        document = line.call.world.fetcher.get(name.value, place)
        refuse_web_page(name.value, document.text, place)
        yield Content(Traced(document.text, Location(document.name)), own_origin(document.text, document.name))
        return
    matches = matching_files(machine, invocation.workdir, name.value) if has_wildcard(name.value) else []
    for one in map(name.becomes, matches or [name.value]):
        path = invocation.path(one)
        if one.value == "-" or machine.files.kind(path) != "folder":
            yield invocation.read(one)
        else:
            yield from map(machine.read, _files_in(line, path, place))


def _files_in(line: Line, folder: str, place: Location) -> list[str]:
    machine = line.invocation.machine
    if has_unknown(os.path.basename(folder)):  # other folders may go by the same unknown
        raise ApplierError(machine.why_unknown(folder))
    paths = list(manifests_in(machine.project, folder, line.flags.is_on("recursive"), place))
    if paths:
        return paths
    if not machine.files.is_listed_whole(folder):
        raise ApplierError(machine.why_unknown(folder))
    finding = error("bad-source", f"`{machine.show(folder)}` has no `.json`, `.yaml` or `.yml` file", place)
    raise ApplierError(finding._replace(reason=Reason.MISSING_FILE))
