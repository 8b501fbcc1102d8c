"""The machine on which a task runs, and its files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

from pytest_applier.file_tree import Content, Kind, anchored
from pytest_applier.inventory.ansible_yaml import VAULT_HEADER
from pytest_applier.playbook.call import Call
from pytest_applier.playbook.connections import may_be_local, remote_host
from pytest_applier.render.spans import own_origin
from pytest_applier.sources.files import missing
from pytest_applier.values.findings import ApplierError, Finding, Location, Reason, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import first_unknown, has_unknown, reasons, unknown

_LONGEST_PATH = 1024
_MOST_COPIED = 5_000
# About as much work as one task, for the limit on a run.
_FILES_PER_TASK = 2


class AsSaved(Traced):
    """The text of a project's file, which Jinja has not seen."""

    __slots__ = ()


class Machine:
    def __init__(self, call: Call, controller: bool = False) -> None:
        """`controller` asks for the machine that runs Ansible, wherever the task runs."""
        self.call = call
        named = None if controller else remote_host(call.scope)
        self.host = None if named is None or may_be_local(named) else named
        self.project = call.world.project.seen_from(self.host) if self.host else call.world.project
        self.files = self.project.files
        self.workdir = os.path.expanduser("~") if named else call.world.library.playbook_dir

    def path(self, text: str, workdir: str = "") -> str:
        if "\0" in text:
            raise self.call.fault("a path holds a NUL character", code="bad-source")
        return os.path.normpath(anchored(workdir or self.workdir, self.project.located(os.path.expanduser(text))))

    def kind(self, path: str) -> Kind:
        """What is missing is unknown once a task that is not run here may have written it."""
        kind = self.files.kind(path)
        return "unknown" if kind == "absent" and not self.host and self.call.world.file_writer else kind

    def read(self, path: str, named_by: Traced | None = None) -> Content:
        """Raises ApplierError: `not-verified` unless some of the text is known or the file is known to be missing."""
        asked_at = (named_by and named_by.location) or self.call.location
        if content := self.files.written(path):
            if content.why_unknown:
                raise ApplierError(self.project.unknown_file(path, content.why_unknown, asked_at))
            self.call.handled.append(content.text)
            return content
        kind = self.files.kind(path)
        if kind == "unknown" or (kind == "folder" and has_unknown(os.path.basename(path))):
            raise ApplierError(self.why_unknown(path, named_by))
        if kind == "absent":
            raise ApplierError(self.missing(path, asked_at))
        if kind == "folder":
            raise ApplierError(error("bad-source", f"`{self.show(path)}` is a folder, not a file", asked_at))
        text = self.project.read_bytes(path, asked_at).decode(errors="surrogateescape")
        if text.startswith(f"{VAULT_HEADER};"):
            raise ApplierError(unverified(f"`{self.show(path)}` is encrypted with Ansible Vault", asked_at))
        self.project.texts.setdefault(path, text.encode(errors="replace").decode())
        traced = AsSaved(text, Location(path), note=f"read from {os.path.basename(path)}", unsafe=True)
        return Content(traced, own_origin(text, path))

    def read_or_unknown(self, path: str, named_by: Traced | None = None) -> Content:
        try:
            return self.read(path, named_by)
        except ApplierError as failure:
            excuse = self.call.excuse(failure.finding)
            if excuse is None:
                raise
            return Content(unknown(excuse))

    def write(self, path: str, content: Content) -> None:
        if self.call.flag("no_log"):
            self.call.world.secrets.add(content.text)
        self.files.write(path, content, self.call.scope.doubt)

    def lose(self, path: str, reason: Finding) -> None:
        """The file is there, and what it holds is unknown."""
        self.files.write(path, Content(unknown(reason)), self.call.scope.doubt)

    def may_change(self, texts: Iterable[object], reason: Finding, workdir: str = "") -> None:
        """What is not run here may change any file that it names, of those that tasks wrote, or that are empty."""
        words = {word for text in texts for word in (str(text), *re.findall(r"[^\s'\"=,;:<>|&()]+", str(text)))}
        for path in {self.path(word, workdir) for word in words if 0 < len(word) < _LONGEST_PATH and "\0" not in word}:
            is_placeholder = self.files.kind(path) == "file" and not self.files.written(path) and self._is_empty(path)
            if is_placeholder or self.files.written(path):
                self.lose(path, reason)

    def _is_empty(self, path: str) -> bool:
        with suppress(OSError):
            return os.path.getsize(path) == 0
        return False

    def copy_from(self, source: Machine, path: str, destination: str) -> None:
        """A file, or all that is in a folder."""
        if source.files.kind(path) != "folder":
            self.write(destination, source.read_or_unknown(path))
            return
        folders = list(islice(source.files.walk(path), _MOST_COPIED))
        count = sum(1 + len(names) for _, _, names in folders)
        if count >= _MOST_COPIED:
            message = f"a folder with more than the limit of {_MOST_COPIED:,} files is not copied here"
            self.files.may_be_filled(destination, unverified(message, self.call.location))
            return
        self.call.host.count(self.call.scope, self.call.location, count // _FILES_PER_TASK)
        for folder, _, names in folders:
            target = os.path.normpath(os.path.join(destination, os.path.relpath(folder, path)))
            self.files.make_folder(target, self.call.scope.doubt)
            if writer := source.files.possible_writer(folder):
                self.files.may_be_filled(target, writer)
            for name in names:
                try:
                    self.write(os.path.join(target, name), source.read(os.path.join(folder, name)))
                except ApplierError as failure:
                    self.lose(os.path.join(target, name), unverified(failure.finding.message, self.call.location))

    def missing(self, path: str, asked_at: Location) -> Finding:
        if not self.host:
            return missing(self.project, path, asked_at)
        finding = error("bad-source", f"no such file on `{self.host}`: `{self.show(path)}`", asked_at)
        return finding._replace(reason=Reason.MISSING_FILE)

    def why_unknown(self, path: str, named_by: Traced | None = None) -> Finding:
        place = self.call.location
        if has_unknown(path) and named_by and (causes := reasons(first_unknown(named_by))):
            return causes[0]
        writer = self.files.possible_writer(path)
        if cause := writer or (self.call.world.file_writer if self.files.kind(path) == "absent" else None):
            return self.project.unknown_file(path, cause, place)
        if self.host:
            return unverified(f"`{self.show(path)}` is on the host `{self.host}`, and no task wrote it", place)
        message = f"`{self.show(path)}` is outside the project, and no task wrote it"
        return unverified(message, place, "allow its folder with `--applier-allow-read=DIR`")

    def show(self, path: str) -> str:
        return self.project.show(path) if self.project.is_inside(path) else path
