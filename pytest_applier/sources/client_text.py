"""A file's bytes as `oc` and `kubectl` read them, which is more forgiving than Ansible."""

from __future__ import annotations

import codecs

from pytest_applier.project import Project
from pytest_applier.values.findings import ApplierError, Location
from pytest_applier.values.lossy_text import LossyText

UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def read_for_client(project: Project, path: str, asked_at: Location | None, utf_16: bool = True) -> str:
    try:
        return project.read_text(path, asked_at)
    except ApplierError:
        # Whatever is wrong with the file but its encoding is raised again here.
        return decode_for_client(project, path, project.read_bytes(path, asked_at), utf_16)


def decode_for_client(project: Project, name: str, data: bytes, utf_16: bool = True) -> str:
    """A byte order mark decides the encoding. Without one, a byte that is not UTF-8 becomes U+FFFD."""
    if data.startswith(UTF_16_MARKS):
        is_readable = utf_16 and not data.startswith(codecs.BOM_UTF32_LE)
        return project.decode(name, data.decode("utf-16", "replace").encode() if is_readable else data)
    repaired = data if data.startswith(codecs.BOM_UTF8) else data.decode(errors="replace").encode()
    text = project.decode(name, repaired)
    if repaired != data:
        text = project.texts[name] = LossyText(text)
    return text
