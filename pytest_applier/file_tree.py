"""One machine's files as a run leaves them: what tasks wrote, kept in memory, over what the project holds on disk."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from pytest_applier import limits
from pytest_applier.file_names import joined
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import Finding, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import MARKER, has_unknown, is_unknown, reasons, unknown

if TYPE_CHECKING:
    from pytest_applier.yaml_reader import Origin

Kind = Literal["file", "folder", "absent", "unknown"]


class Content(NamedTuple):
    """A file's text, in which bytes that are not UTF-8 are lone surrogates, and the way back to what wrote it."""

    text: Traced
    origin: Origin | None = None

    @property
    def why_unknown(self) -> Finding | None:
        """The reason, if nothing is known of the text."""
        if not is_unknown(self.text.value.strip()):
            return None
        return next(iter(reasons(self.text)), None) or unverified("this text is unknown", self.text.location)


class FileTree:
    """Paths are absolute. The disk is never written, and is looked at only where `is_visible` allows."""

    def __init__(
        self, is_visible: Callable[[str], bool] | None = None, real_path: Callable[[str], str] = os.path.normpath
    ) -> None:
        """Without `is_visible` it is another machine, of which nothing is known but what tasks write."""
        self._is_visible = is_visible
        self._key = real_path
        self._files: dict[str, Content] = {}
        # The names that tasks made in each folder that exists for certain.
        self._folders: dict[str, set[str]] = {}
        # Where nothing is left of what was there before the run.
        self._emptied: set[str] = set()
        # Folders that a task which is not run here may have filled, with the reason.
        self._filled: dict[str, Finding] = {}
        # The names of files that were written into a folder whose path is unknown.
        self._misplaced: dict[str, Finding] = {}
        # Paths whose last change may not have happened, with the unknown that decides it.
        self._doubts: dict[str, Traced] = {}
        self._size = 0
        self.revision = 0
        # Set once a task that is not run here may have written to any path.
        self.may_hold_anything = False

    def write(self, path: str, content: Content, doubt: Traced | None = None) -> None:
        key = self._key(path)
        earlier = self._files.pop(key, None)
        self._size -= len(earlier.text.value) if earlier else 0
        if self._size + len(content.text.value) > limits.INVENTORY_BYTES:
            message = f"the files that tasks write go past the limit of {limits.INVENTORY_BYTES // 2**20} MiB"
            content = Content(unknown(unverified(message, content.text.location)))
        self._size += len(content.text.value)
        self._files[key] = content
        self._add_to_folders(key, doubt)
        if has_unknown(os.path.dirname(key)):
            message = f"a task writes `{os.path.basename(key)}` into a folder whose path is unknown"
            self._misplaced[os.path.basename(key)] = unverified(message, content.text.location)

    def make_folder(self, path: str, doubt: Traced | None = None) -> None:
        key = self._key(path)
        self._folders.setdefault(key, set())
        self._add_to_folders(key, doubt)

    def remove(self, path: str, doubt: Traced | None = None) -> None:
        key = self._key(path)
        self.revision += 1
        if doubt:
            self._doubts[key] = doubt
            return
        self._folders.get(os.path.dirname(key), set()).discard(os.path.basename(key))
        self._emptied.add(key)
        pending = [key]
        while pending:
            key = pending.pop()
            pending += [os.path.join(key, name) for name in self._folders.pop(key, ())]
            self._filled.pop(key, None)
            self._doubts.pop(key, None)
            if removed := self._files.pop(key, None):
                self._size -= len(removed.text.value)

    def may_be_filled(self, folder: str, reason: Finding) -> None:
        """From now on, whatever is missing in the folder is unknown."""
        self._filled[self._key(folder)] = reason
        self.make_folder(folder)

    def kind(self, path: str) -> Kind:
        if "\0" in path:
            return "unknown"
        key = self._key(path) if self.revision else path
        if key in self._files:
            return "file"
        if key in self._folders:
            return "folder"
        emptied = self._is_emptied(key)
        if not emptied:
            if not (self._is_visible and self._is_visible(path)):
                return "unknown"
            if os.path.exists(self.on_disk(path)):
                return "folder" if os.path.isdir(self.on_disk(path)) else "file"
        may_be_there = self.may_hold_anything or self.possible_writer(path) or (has_unknown(path) and not emptied)
        return "unknown" if may_be_there else "absent"

    def exists(self, path: str) -> bool:
        """Like the next two, for a reader that is about to be told if the path is out of sight."""
        return self.kind(path) != "absent" if self._is_changed(path) else os.path.exists(self.on_disk(path))

    def is_file(self, path: str) -> bool:
        return self.kind(path) == "file" if self._is_changed(path) else os.path.isfile(self.on_disk(path))

    def is_folder(self, path: str) -> bool:
        return self.kind(path) == "folder" if self._is_changed(path) else os.path.isdir(self.on_disk(path))

    def on_disk(self, path: str) -> str:
        """The disk cannot follow a `..` out of a folder that is only in memory."""
        return self._key(path) if self.revision and os.pardir in path and "\0" not in path else path

    def written(self, path: str) -> Content | None:
        return self._files.get(self._key(path)) if self._files and "\0" not in path else None

    def is_touched(self, path: str) -> bool:
        """Whether tasks changed it or anything in it, so that the disk cannot stand for it."""
        if not self.revision or "\0" in path:
            return False
        inside = os.path.join(self._key(path), "")
        return self._is_changed(path) or any(other.startswith(inside) for other in self._emptied)

    def possible_writer(self, path: str) -> Finding | None:
        """Why a file that is not seen here may be there all the same."""
        if not (self._filled or self._misplaced) or "\0" in path:
            return None
        filled = (self._filled[folder] for folder in _lineage(self._key(path)) if folder in self._filled)
        return next(filled, None) or self._misplaced.get(os.path.basename(path))

    def doubt(self, path: str) -> Traced | None:
        """The unknown on which it depends whether the path is as it seems."""
        return self._doubts.get(self._key(path)) if self._doubts else None

    def is_listed_whole(self, folder: str) -> bool:
        seen = self._is_emptied(self._key(folder)) or bool(self._is_visible and self._is_visible(folder))
        return seen and not self.may_hold_anything and not self.possible_writer(os.path.join(folder, ""))

    def names_in(self, folder: str) -> list[str]:
        """In byte order. Raises OSError if the disk refuses."""
        key = self._key(folder)
        names = set(self._folders.get(key, ()))
        if self._is_visible and self._is_visible(folder) and os.path.isdir(key) and not self._is_emptied(key):
            names.update(name for name in os.listdir(key) if os.path.join(key, name) not in self._emptied)
        return sorted(names, key=os.fsencode)

    def walk(self, top: str) -> Iterator[tuple[str, list[str], list[str]]]:
        """As `os.walk`, in order: never through a link, and past what cannot be read."""
        pending = [top]
        while pending:
            folder = pending.pop()
            try:
                names = self.names_in(folder)
            except OSError:
                continue
            inner = [name for name in names if self.is_folder(os.path.join(folder, name))]
            yield folder, inner, sorted(set(names).difference(inner), key=os.fsencode)
            paths = (os.path.join(folder, name) for name in reversed(inner))
            pending += [path for path in paths if not self.is_link(path)]

    def is_link(self, path: str) -> bool:
        return self._is_visible is not None and os.path.islink(path)

    def _is_changed(self, path: str) -> bool:
        if self._is_visible is None:
            return True
        if not self.revision or "\0" in path:
            return False
        key = self._key(path)
        return key in self._files or key in self._folders or self._is_emptied(key)

    def _is_emptied(self, key: str) -> bool:
        return bool(self._emptied) and not self._emptied.isdisjoint(_lineage(key))

    def _add_to_folders(self, key: str, doubt: Traced | None) -> None:
        self.revision += 1
        self._doubts.pop(key, None)
        if doubt:
            self._doubts[key] = doubt
        for path in _lineage(key):
            folder, name = os.path.split(path)
            if name:
                self._folders.setdefault(folder, set()).add(name)


def anchored(workdir: str, path: str) -> str:
    """A path that starts with an unknown is taken to be absolute, and so the same from any folder."""
    return joined(os.sep if MARKER.match(path) else workdir, path)


@lru_cache(maxsize=1024)
def _lineage(path: str) -> tuple[str, ...]:
    """The path, and each folder above it."""
    paths = [path]
    while (folder := os.path.dirname(paths[-1])) != paths[-1]:
        paths.append(folder)
    return tuple(paths)
