"""The files that a fix may edit, and replacing them so that nothing is lost."""

from __future__ import annotations

import codecs
import errno
import os
import stat
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress

from pytest_applier.fixes.edits import Draft, FileText, from_bytes, to_bytes
from pytest_applier.project import NOT_OURS
from pytest_applier.run.job import Job, own_roots
from pytest_applier.settings import Settings

# A checkout of its own inside the project is a submodule, or a role that git has installed.
_OF_OTHERS = (*NOT_OURS, ".git")


class OwnFiles:
    def __init__(self, jobs: Sequence[Job]) -> None:
        self._roots = {os.path.realpath(root) for job in jobs for root in own_roots(job.directory, job.invoker)}
        self._copies = {os.path.realpath(path) for job in jobs for path in _copies(job.settings)} - self._roots
        self._texts: dict[str, FileText | None] = {}
        self._real_paths: dict[str, str] = {}

    def real_path(self, file: str) -> str:
        """A link leads to the file that is edited. A URL stays as it is."""
        if file not in self._real_paths:
            self._real_paths[file] = os.path.realpath(file) if os.path.isabs(file) and "\0" not in file else file
        return self._real_paths[file]

    def text(self, file: str) -> FileText | None:
        """None for one that is not the project's own."""
        path = self.real_path(file)
        if path not in self._texts:
            self._texts[path] = _read(path) if os.path.isabs(path) and self._is_own(path) else None
        return self._texts[path]

    def _is_own(self, path: str) -> bool:
        is_inside = False
        while (folder := os.path.dirname(path)) != path:
            is_inside = folder in self._roots
            # A target may itself be an installed role.
            signs = NOT_OURS if is_inside else _OF_OTHERS
            if (
                path in self._copies
                or os.path.basename(path) == ".git"
                or any(os.path.exists(os.path.join(folder, sign)) for sign in signs)
            ):
                return False
            if is_inside:
                break
            path = folder
        return is_inside


def _copies(settings: Settings) -> list[str]:
    """These stand for what lies at a URL or on the cluster, so editing them would mend nothing."""
    return [*(folder for _, folder in settings.url_map), *settings.seed, *filter(None, [settings.replay])]


def _read(path: str) -> FileText | None:
    if not os.path.isfile(path):
        return None
    with suppress(OSError), open(path, "rb") as file:
        data = file.read()
        return None if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else FileText(from_bytes(data))
    return None


class NotSaved(Exception):
    def __init__(self, path: str, cause: str, replaced: list[str]) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause
        self.replaced = replaced  # the files that were replaced before this one failed


def save(drafts: Mapping[str, Draft]) -> None:
    """Every new text is on disk before the first file is replaced, since the edits were verified together."""
    prepared: dict[str, str] = {}
    replaced: list[str] = []
    try:
        for path, draft in drafts.items():
            _require_as_read(path, draft)
            folder, name = os.path.split(path)
            # Hidden, so that Ansible passes over one that a power cut leaves in `group_vars`.
            descriptor, prepared[path] = tempfile.mkstemp(".tmp", f".{name[:50]}.", folder)
            _fill(descriptor, prepared[path], to_bytes(draft.text.content), os.stat(path))
        for path, temporary in prepared.items():
            os.replace(temporary, path)
            replaced.append(path)
    except OSError as failure:
        raise NotSaved(path, failure.strerror or str(failure), replaced) from None
    finally:
        for temporary in prepared.values():
            with suppress(OSError):
                os.remove(temporary)


def _require_as_read(path: str, draft: Draft) -> None:
    with open(path, "rb") as file:
        if file.read() != to_bytes(draft.original.content):
            raise OSError(errno.EAGAIN, "It was changed during the run")
    # Replacing a file needs no right to write it, and root has every right.
    if not os.stat(path).st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH) or not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, "It is read-only")


def _fill(descriptor: int, path: str, data: bytes, like: os.stat_result) -> None:
    with open(descriptor, "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(descriptor)
    if hasattr(os, "chown"):
        with suppress(PermissionError):
            os.chown(path, like.st_uid, like.st_gid)
    os.chmod(path, stat.S_IMODE(like.st_mode))
