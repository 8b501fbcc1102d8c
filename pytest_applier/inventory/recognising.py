"""Tells hosts files by their text, so that one which does not parse is still found and can be reported."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from pytest_applier import limits
from pytest_applier.inventory import layout

_HOSTS_EXTENSIONS = (*layout.DATA_EXTENSIONS, ".ini")


def is_hosts_file(path: str) -> bool:
    return _may_hold_hosts(path) and holds_hosts(path, text_of(path))


def has_hosts(folder: str) -> bool:
    return any(holds_hosts(file, text) for file, text in possible_hosts_files(folder))


def holds_hosts(file: str, text: str) -> bool:
    if os.path.basename(file) in ("tox.ini", "pytest.ini", "mypy.ini") or text.startswith("#!"):
        return False
    is_list = re.search(r"(?m)^- ", text) is not None  # a playbook or tasks, whatever its name
    return not is_list and (layout.named_as_hosts(file) or layout.written_as_hosts(file, text))


def possible_hosts_files(folder: str) -> Iterator[tuple[str, str]]:
    for file in filter(_may_hold_hosts, (os.path.join(folder, name) for name in layout.names_in(folder))):
        yield file, text_of(file)


def _may_hold_hosts(path: str) -> bool:
    name = os.path.basename(path)
    wanted = layout.extension(name) in _HOSTS_EXTENSIONS and not name.startswith(".") and not name.endswith("~")
    return wanted and os.path.isfile(path)


def text_of(file: str) -> str:
    try:
        with open(file, "rb") as stream:
            size = min(os.fstat(stream.fileno()).st_size, limits.FILE_BYTES)
            return stream.read(size).decode(errors="replace")
    except OSError:
        return ""
