"""Bounded access to the files that a target names. It may read nothing outside its project, links included."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from pytest_applier import limits
from pytest_applier.file_names import as_text, joined
from pytest_applier.file_tree import FileTree
from pytest_applier.values.findings import (
    ApplierError,
    Code,
    Finding,
    Location,
    Reason,
    Related,
    error,
    unreadable,
    unverified,
)
from pytest_applier.values.traced import Traced
from pytest_applier.work import Work

if TYPE_CHECKING:
    from pytest_applier.yaml_reader import Origin

_NEVER_SEARCHED = {".git", ".tox", ".nox", ".pytest_cache", ".mypy_cache", "__pycache__", "node_modules"}
# What marks a virtual environment, and a role that `ansible-galaxy` installed with its own test inventories.
NOT_OURS = ("pyvenv.cfg", "conda-meta", "meta/.galaxy_install_info", "MANIFEST.json")


class Overlay:
    """Contents that are read in place of files, by real path, to try an edit without making it."""

    def __init__(self, contents: Mapping[str, bytes]) -> None:
        self._contents = contents
        self.consulted: set[str] = set()

    def get(self, path: str) -> bytes | None:
        real = os.path.realpath(path)
        self.consulted.add(real)
        return self._contents.get(real)


class Project:
    def __init__(self, roots: Iterable[str], base: str, work_factor: float = 1, overlay: Overlay | None = None) -> None:
        """`roots` may be read. Messages give paths relative to `base`."""
        self.roots = [os.path.realpath(root) for root in roots]
        self.base = base
        self.overlay = overlay
        # Following links takes a system call for each folder, and a run asks about the same paths many times.
        self._real_path: Callable[[str], str] = lru_cache(maxsize=8192)(os.path.realpath)
        # Absolute folders of the real run that are folders of the project, as in an operator's image.
        self.mounts: dict[str, str] = {}
        self.host = ""
        # As the machine that runs Ansible sees it.
        self.at_home = self
        # What was read, by path or URL, so that a report can quote it.
        self.texts: dict[str, str] = {}
        self.work = Work(work_factor)
        # Set when something is left unfetched because the run is offline.
        self.wanted_network = False
        self._bytes = self._lines_and_commas = 0
        self._too_much: dict[str, Finding] = {}
        self.forget_writes()

    def forget_writes(self) -> None:
        """Begins a run, in which no task has written a file yet."""
        self.files = FileTree(self.is_inside, self._real_path)
        self._other_machines: dict[str, FileTree] = {}

    def seen_from(self, host: str) -> Project:
        """On a host that is not the machine which runs Ansible, there is only what tasks wrote there."""
        other = copy.copy(self)
        other.host, other.roots, other.files = host, [], self._other_machines.setdefault(host, FileTree())
        return other

    def show(self, path: str) -> str:
        if self.host or not os.path.isabs(path):
            return path
        relative = os.path.relpath(path, self.base)
        return as_text(os.path.normpath(path) if relative.startswith(os.path.join(*[os.pardir] * 3)) else relative)

    def located(self, path: str) -> str:
        """Where what the real run has at this path lies here."""
        for typed, folder in self.mounts.items():
            if path == typed or path.startswith(f"{typed}/"):
                return path if self.is_inside(path) else folder + path.removeprefix(typed)
        return path

    def contains(self, path: str) -> bool:
        """Whether it is known what is there: in the project, or where a task wrote."""
        return self.files.kind(path) != "unknown" if self.files.revision else self.is_inside(path)

    def root_of(self, path: str) -> str | None:
        """The first of the roots that holds a path: the git work tree, if there is one."""
        real = os.path.join(os.path.realpath(path), "")
        return next((root for root in self.roots if real.startswith(os.path.join(root, ""))), None)

    def is_inside(self, path: str) -> bool:
        """Whether the disk may be looked at there."""
        real = self._real_path(joined(path)).rstrip(os.sep) + os.sep
        return any(real.startswith(root.rstrip(os.sep) + os.sep) for root in self.roots)

    def require_inside(self, path: str, asked_at: Location | None) -> None:
        if "\0" in path:
            raise ApplierError(error("bad-source", "a path holds a NUL character", asked_at))
        if self.contains(path):
            return
        if writer := self.files.possible_writer(path):
            raise ApplierError(self.unknown_file(path, writer, asked_at))
        if self.host:
            raise ApplierError(unverified(f"`{path}` is on the host `{self.host}`, and no task wrote it", asked_at))
        help = "allow its folder with `--applier-allow-read=DIR`"
        raise ApplierError(unverified(f"`{self.show(path)}` is outside the project, so it is not read", asked_at, help))

    def unknown_file(self, path: str, cause: Finding, asked_at: Location | None) -> Finding:
        related = (Related(cause.location, "unknown from here"),) if cause.location else ()
        message = f"`{self.show(path)}` is unknown: {cause.message}"
        finding = unverified(message, asked_at, cause.help)._replace(related=related)
        return (
            finding._replace(reason=cause.reason, variable=cause.variable) if cause.reason is Reason.INPUT else finding
        )

    def origin(self, path: str) -> Origin | None:
        """For a file that a task wrote: the way back to the template's lines."""
        content = self.files.written(path)
        return content.origin if content else None

    def history(self, path: str) -> tuple[Traced, ...]:
        """For a file that a task wrote: the value that it holds."""
        content = self.files.written(path)
        return (content.text,) if content else ()

    def read_bytes(self, path: str, asked_at: Location | None = None, code: Code = "bad-source") -> bytes:
        self.require_inside(path, asked_at)
        if content := self.files.written(path):
            if content.why_unknown:
                raise ApplierError(self.unknown_file(path, content.why_unknown, asked_at))
            return bytes(content.text.value.encode(errors="surrogateescape"))
        if not self.files.exists(path):
            missing = error(code, f"`{self.show(path)}` does not exist", asked_at)
            raise ApplierError(missing._replace(reason=Reason.MISSING_FILE))
        path = self.files.on_disk(path)
        if self.files.is_folder(path) or not os.path.isfile(path):
            raise ApplierError(error(code, f"`{self.show(path)}` is not a regular file", asked_at))
        try:
            with open(path, "rb") as file:
                too_large = os.fstat(file.fileno()).st_size > limits.FILE_BYTES
                data = b"" if too_large else file.read()
        except OSError as failure:
            raise ApplierError(error(code, f"cannot read `{self.show(path)}`: {failure.strerror}", asked_at)) from None
        if too_large:
            message = f"`{self.show(path)}` is larger than the limit of {limits.FILE_BYTES // 2**20} MiB"
            raise ApplierError(limits.refusal(message, asked_at or Location(path), code=code))
        return (self.overlay and self.overlay.get(path)) or data

    def read_text(self, path: str, asked_at: Location | None = None, code: Code = "bad-source") -> str:
        """The file as UTF-8, with its line ends and any byte order mark: each real program treats those its own way."""
        name = os.path.normpath(path)
        if self.host or self.files.is_touched(path):
            return self.read_bytes(path, asked_at, code).decode(errors="replace")
        if name in self._too_much:
            raise ApplierError(self._too_much[name])
        if name not in self.texts or (name != path and not os.path.isfile(path)):
            self.decode(name, self.read_bytes(path, asked_at, code), code)
        return self.texts[name]

    def decode(self, name: str, data: bytes, code: Code = "bad-source") -> str:
        if name not in self.texts:
            self._count(name, data, code)
        try:
            self.texts[name] = data.decode("utf-8")
        except UnicodeDecodeError as failure:
            place = Location(name, data.count(b"\n", 0, failure.start) + 1)
            raise ApplierError(
                unreadable(code, f"`{self.show(name)}` is not UTF-8 text", place, "save it as UTF-8")
            ) from None
        return self.texts[name]

    def _count(self, name: str, data: bytes, code: Code) -> None:
        size = self._bytes + len(data)
        lines_and_commas = self._lines_and_commas + data.count(b"\n") + data.count(b",") - data.count(b",\n")
        if size > limits.INVENTORY_BYTES:
            limit = f"{limits.INVENTORY_BYTES // 2**20} MiB"
        elif lines_and_commas > limits.INVENTORY_LINES_AND_COMMAS:
            limit = f"{limits.INVENTORY_LINES_AND_COMMAS:,} lines and commas"
        else:
            self._bytes, self._lines_and_commas = size, lines_and_commas
            return
        message = f"`{self.show(name)}` takes this inventory's files past the limit of {limit}"
        self._too_much[name] = limits.refusal(message, Location(name), code=code)
        raise ApplierError(self._too_much[name])


def folders_below(top: str, skipped: Container[str] = ()) -> Iterator[tuple[str, list[str]]]:
    """`top` and the project's own folders in it, each with its files' names, in order. Links are not followed."""
    for folder, names, files in os.walk(top):
        signs = (sign for sign in NOT_OURS if sign in files or sign.partition("/")[0] in names)
        if folder != top and any(os.path.exists(os.path.join(folder, sign)) for sign in signs):
            names.clear()
            continue
        names[:] = sorted(name for name in names if name not in _NEVER_SEARCHED and name not in skipped)
        yield folder, sorted(files)


def git_work_tree(directory: str) -> str | None:
    while not os.path.exists(os.path.join(directory, ".git")):
        parent = os.path.dirname(directory)
        if parent == directory:
            return None
        directory = parent
    return directory
