"""Finds a project's manifests by kind. Text is searched first, so only the documents that may match are parsed."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from weakref import WeakKeyDictionary

from pytest_applier import limits
from pytest_applier.cluster.backend import group_of
from pytest_applier.project import Project, folders_below
from pytest_applier.records import NamedTuple
from pytest_applier.render.manifests import read_manifests
from pytest_applier.values.findings import ApplierError
from pytest_applier.values.traced import Traced

_SUFFIXES = (".yml", ".yaml", ".json")
_MOST_FOLDERS = 20_000
_MOST_BYTES = 256 * 2**20
_OWN_KIND = re.compile(r"""^kind: *["']?(\w+)""", re.MULTILINE)
_SEPARATOR = re.compile(r"\n---[ \t]*(?:#[^\n]*)?\r?(?=\n)")
_RELEASE = re.compile(r"\d+(?:\.\d+)+")
_COPIES = frozenset(("test", "tests", "testdata", "e2e", "molecule", "vendor", "third_party", "hack", "examples"))


class Excerpt(NamedTuple):
    """One document of a file."""

    file: str
    lines_before: int
    text: str

    def objects(self) -> list[Traced]:
        """Raises ApplierError if it does not load. Locations are those in the whole file."""
        return _parsed(self)


_files: WeakKeyDictionary[Project, dict[str, list[tuple[str, int, int]]]] = WeakKeyDictionary()


def find_manifests(project: Project, folder: str, group: str, kind: str) -> list[Traced]:
    """Every object of a kind below a folder, in order of path. What does not load as a manifest is passed over."""
    found = []
    for excerpt in excerpts_with_kind(project, folder, kind):
        try:
            objects = excerpt.objects() if group in excerpt.text else []
        except ApplierError:
            continue
        for each in objects:
            if (group_of(each.value["apiVersion"]), each.value["kind"]) == (group, kind):
                keep_for_quoting(project, excerpt.file)
                found.append(each)
    return found


def excerpts_with_kind(project: Project, folder: str, kind: str) -> Iterator[Excerpt]:
    listed = _files.setdefault(project, {})
    if folder not in listed:
        listed[folder] = list(_manifest_files(project, folder))
    for path, size, changed in listed[folder]:
        yield from _excerpts(path, size, changed, kind)


def likeliest_first(excerpts: Iterable[Excerpt], folder: str) -> list[Excerpt]:
    """Projects keep many copies of a manifest. The one that is likeliest to be current comes first."""
    return sorted(excerpts, key=lambda each: _rank(each.file, folder))


def _rank(path: str, folder: str) -> tuple[bool, bool, bool, list[int], int, str]:
    """The SDK's place comes first. Tests' copies come last, and before them those of past releases, newest first."""
    relative = os.path.relpath(path, folder).replace(os.sep, "/")
    segments = relative.split("/")
    release = [-int(number[:9]) for found in _RELEASE.findall(relative) for number in found.split(".")]
    is_copy = not _COPIES.isdisjoint(segments)
    return is_copy, bool(release), "config" not in segments, release, len(segments), relative


def keep_for_quoting(project: Project, path: str) -> None:
    if path not in project.texts:
        project.texts[path] = _decoded(_content(path))


def _manifest_files(project: Project, top: str) -> Iterator[tuple[str, int, int]]:
    """Each with its size and the time of its last change."""
    total = 0
    for folder, names in islice(folders_below(top), _MOST_FOLDERS) if project.is_inside(top) else ():
        for path in (os.path.join(folder, name) for name in names if name.endswith(_SUFFIXES)):
            if not os.path.isfile(path) or (os.path.islink(path) and not project.is_inside(path)):
                continue
            status = os.stat(path)
            if status.st_size <= limits.FILE_BYTES:
                total += status.st_size
                if total > _MOST_BYTES:
                    return
                yield path, status.st_size, status.st_mtime_ns


@lru_cache(maxsize=50_000)
def _excerpts(path: str, _size: int, _changed: int, kind: str) -> tuple[Excerpt, ...]:
    data = _content(path)
    if kind.encode() not in data and not _is_utf_16(data):
        return ()
    declaration = re.compile(rf"""kind["']?: *["']?{re.escape(kind)}\b""")
    found, lines_before = [], 0
    for text in _SEPARATOR.split(_decoded(data)):
        if declaration.search(text) and not _is_of_another_kind(text, kind):
            found.append(Excerpt(path, lines_before, text))
        lines_before += text.count("\n") + 1
    return tuple(found)


def _is_of_another_kind(text: str, kind: str) -> bool:
    """As a ClusterServiceVersion is, which is large and quotes a sample of each kind."""
    own = _OWN_KIND.search(text)
    return own is not None and own[1] != kind and not own[1].endswith("List")


@lru_cache(maxsize=256)
def _parsed(excerpt: Excerpt) -> list[Traced]:
    return read_manifests("\n" * excerpt.lines_before + excerpt.text + "\n", excerpt.file)


def _content(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            # `read` sets aside as much memory as it is asked for.
            return file.read(min(os.path.getsize(path), limits.FILE_BYTES))
    except OSError:
        return b""


def _is_utf_16(data: bytes) -> bool:
    return data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def _decoded(data: bytes) -> str:
    return data.decode("utf-16" if _is_utf_16(data) else "utf-8-sig", errors="replace")
