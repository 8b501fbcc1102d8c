"""Resolves an item's `template`, `file` and `params` as the role and `oc` would, and says what is really wrong."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from pytest_applier.applier_role.locations import arguments, misjudged
from pytest_applier.applier_role.locations.probe import Verdict, probe
from pytest_applier.applier_role.locations.source import Source
from pytest_applier.file_names import joined
from pytest_applier.project import Project
from pytest_applier.releases.role import first_role
from pytest_applier.sources import files, pages
from pytest_applier.sources.client_text import read_for_client
from pytest_applier.sources.fetch import Document, Fetcher, is_url
from pytest_applier.sources.redact import without_credentials
from pytest_applier.toolchain import Toolchain
from pytest_applier.values.findings import ApplierError, Finding, Location, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, reasons

_LONGEST_LOCATION = 8192


class Sources:
    def __init__(self, project: Project, fetcher: Fetcher, toolchain: Toolchain, workdir: str) -> None:
        """Relative paths start at `workdir`."""
        self.project = project
        self._fetcher = fetcher
        self._toolchain = toolchain
        self._workdir = workdir
        # Many items name one file. The answer holds until a task changes the files, which gives them a new revision.
        self._local_files: dict[tuple[object, ...], Source] = {}

    def template(self, where: Traced) -> Source:
        """The role decides between `-f` and a name, and `oc process` reads the name."""
        return self._after_probe(where, self._template)

    def file(self, where: Traced) -> Source:
        """Always passed with `-f`. The role tests it all the same, which can crash."""
        return self._after_probe(where, self._file)

    def jinja(self, where: Traced) -> Source:
        """A `.j2` file. No command line sees its name."""
        if self._toolchain.role.remote_jinja:
            return self._after_probe(where, self._single_file)
        text = _text_of(where)
        if is_url(text):
            first = first_role(lambda role: role.remote_jinja)
            message = f"role {self._toolchain.role.release} cannot render `{without_credentials(text)}`, which is a URL"
            help = f"use role {first} or later, or a copy of the file in the project"
            raise ApplierError(error("bad-source", message, where.location, help))
        # The `template` module also looks in the `templates` folder beside the playbook.
        beside = joined(self._workdir, "templates", text)
        return self._single_file(
            beside if self.project.files.is_file(beside) else text, Verdict("file"), where.location
        )

    def patch(self, where: Traced) -> Document:
        """The `params` of `action: patch`: one file, or a URL."""
        return self.read(self._after_probe(where, self._single_file))[0]

    def parameter_files(self, where: Traced) -> list[Document]:
        """The `params` of a template: a file, or each file of a folder, of which there may be none."""
        text, at = _text_of(where), where.location
        if is_url(text):
            message = f"`params` must be a local file or folder, and `{without_credentials(text)}` is a URL"
            help = "keep a copy of the file in the project, or use `params_from_vars`"
            raise ApplierError(error("bad-source", message, at, help))
        source = self._local(text, at)
        is_file = source.kind == "file"
        paths = [source.location] if is_file else files.visible_files_in(self.project, source.location, at)
        if not self._toolchain.role.careful_paths:
            for path in paths:
                self._check_shell_word(path, at)
        return [Document(path, read_for_client(self.project, path, at, utf_16=False)) for path in paths]

    def read(self, source: Source, recursive: bool = False) -> list[Document]:
        """What `oc -f` reads there, in its order. A Template on the cluster is the caller's to get."""
        at = source.asked_at
        if source.document:
            return [source.document]
        if source.members:
            return [document for member in source.members for document in self.read(member, recursive)]
        if source.read_by_ansible:
            return [Document(source.location, self.project.read_text(source.location, at))]
        if source.kind != "directory":
            return [self._document(source.location, at)]
        paths = list(files.manifests_in(self.project, source.location, recursive, at))
        if not paths:
            message = f"`{self.project.show(source.location)}` has no `.json`, `.yaml` or `.yml` file for `oc` to read"
            deeper = any(files.manifests_in(self.project, source.location, True, at))
            help = "name the subfolder, or add `flags: --recursive`" if deeper else "name each file, or rename them"
            raise ApplierError(error("bad-source", message, at, help))
        return [self._document(path, at) for path in paths]

    def _after_probe(self, where: Traced, resolve: Callable[[str, Verdict, Location | None], Source]) -> Source:
        text, at = _text_of(where), where.location
        key = text, resolve.__name__, self.project.files, self.project.files.revision
        if key in self._local_files:
            return self._local_files[key]._replace(asked_at=at)
        source = self._probed(text, at, resolve)
        if source.kind == "file":
            self._local_files[key] = source
        return source

    def _probed(
        self, text: str, at: Location | None, resolve: Callable[[str, Verdict, Location | None], Source]
    ) -> Source:
        """What is wrong with the location itself comes first, since a crash of the role is then only its symptom."""
        verdict = probe(text, self._toolchain, self._fetcher, self.project.files, self._workdir, at)
        if verdict.crash is None:
            return resolve(text, verdict, at)
        finding = misjudged.crashed(text, verdict.crash, self._toolchain, at)
        if verdict.requested or not is_url(text.strip()):
            try:
                resolve(text, verdict, at)
            except ApplierError as failure:
                if failure.finding.severity == "error":
                    finding = failure.finding._replace(notes=(misjudged.crash_note(verdict.crash, self._toolchain),))
        raise ApplierError(finding) from verdict.crash

    def _template(self, text: str, verdict: Verdict, at: Location | None) -> Source:
        if verdict.kind == "file":
            self._check_shell_word(text, at)
            return self._local(text, at)
        if is_url(text.strip()):
            source = self._remote(text.strip(), at) if verdict.requested else None
            if source is None or verdict.kind != "url":
                raise ApplierError(misjudged.taken_for_a_name(text, self._toolchain, at, verdict.requested))
            self._check_shell_word(text, at)
            return source
        if stored := arguments.stored_template(text):
            return Source("cluster", text, at, *stored)
        raise ApplierError(self._neither_file_nor_name(text, at))

    def _neither_file_nor_name(self, text: str, at: Location | None) -> Finding:
        shown, path = self._show(text.strip()), joined(self._workdir, text)
        if finding := self._other_scheme(text, at):
            return finding
        if self.project.files.is_folder(path):
            message = f"role {self._toolchain.role.release} takes the folder `{shown}` for a Template on the cluster"
            return error("bad-source", message, at, "name the Template's file")
        bare = text.strip()
        if text != bare and (arguments.stored_template(bare) or self.project.files.exists(joined(self._workdir, bare))):
            return error("bad-source", f"`{shown}` has a space or a line break at one end", at, "remove it")
        if text.startswith(("~", "$")):
            message = f"the role does not expand `{shown}`, finds no such file, and takes it for a name on the cluster"
            return error("bad-source", message, at, "build the path from `{{ inventory_dir }}`")
        respelt = arguments.respelt_as_stored_template(text)
        if respelt and not self.project.files.is_folder(os.path.dirname(path)):
            message = f"`{text}` is not a file, and `oc process` takes `{text.partition('/')[0]}` for a resource type"
            return error("bad-source", message, at, f"write `{respelt}` for a Template in that namespace")
        if re.fullmatch(r"[\w-]+//[^/]*", text) and not text.endswith((*files.MANIFEST_SUFFIXES, ".j2")):
            help = "write `NAMESPACE//NAME`, in lower-case letters, digits and `-`"
            return error("bad-source", f"no Template on a cluster can be named `{text}`", at, help)
        return files.missing(self.project, path, at)

    def _file(self, text: str, verdict: Verdict, at: Location | None) -> Source:
        if arguments.is_plain(text):
            return self._manifests(text, at)
        checkout, typed = self._split_at_checkout(text)
        # The client reads `-f a,b` as two locations.
        first, *others = arguments.command_word(typed, self._show(text), at).split(",")
        if not others:
            return self._manifests(checkout + first, at)
        if self.project.files.exists(joined(self._workdir, text)):
            message = f"`{self._show(text)}` has a comma in it, so `oc` takes it for a list of files"
            raise ApplierError(error("bad-source", message, at, "rename it without the comma"))
        members = tuple(self._manifests(part, at) for part in dict.fromkeys((checkout + first, *others)))
        return Source("directory", without_credentials(text), at, members=members)

    def _manifests(self, text: str, at: Location | None) -> Source:
        if text.startswith(("http://", "https://")):
            return self._remote(text, at)
        if text in ("", "-"):
            raise ApplierError(error("bad-source", "`file` names no file", at, "give a path or a URL"))
        path = joined(self._workdir, text)
        if not self.project.files.exists(path):
            if "://" not in text and files.has_wildcard(text) and (found := files.matches(self.project, path, at)):
                return Source("directory", path, at, members=tuple(self._local(match, at) for match in found))
            if "//" in text and arguments.stored_template(text):
                message = f"`{text}` names a Template on the cluster, but `file` takes only a path or a URL"
                raise ApplierError(error("bad-source", message, at, "use `template` in place of `file`"))
        return self._local(text, at)

    def _single_file(self, text: str, verdict: Verdict, at: Location | None) -> Source:
        source = self._remote(text, at, by_ansible=True) if is_url(text) else self._local(text, at)
        if source.kind == "directory":
            raise ApplierError(error("bad-source", f"`{self._show(text)}` is a folder", at, "name one file"))
        return source._replace(read_by_ansible=True)

    def _local(self, text: str, at: Location | None) -> Source:
        path = joined(self._workdir, text)
        if self.project.files.exists(path):
            return Source("directory" if self.project.files.is_folder(path) else "file", files.tidy(path), at)
        if finding := self._other_scheme(text, at):
            raise ApplierError(finding)
        arguments.refuse_expansion(self._split_at_checkout(text)[1], self._show(text), at)
        raise ApplierError(files.missing(self.project, path, at))

    def _remote(self, url: str, at: Location | None, by_ansible: bool = False) -> Source:
        document = self._fetcher.get_as_ansible(url, at) if by_ansible else self._fetcher.get(url, at)
        pages.refuse_web_page(url, document.text, at)
        return Source("url", without_credentials(url), at, document=document)

    def _other_scheme(self, text: str, at: Location | None) -> Finding | None:
        if "://" not in text and not re.match(r"(?i)(?:file|https?):", text):
            return None
        shown = without_credentials(text)
        if text.lower().startswith("file:"):
            message = f"`{shown}` is a `file://` URL, which neither the role nor `oc` reads as a file"
            return error("bad-source", message, at, "remove `file://`, and give the path alone")
        message = f"`{shown}` is not a path, and `oc` fetches only addresses that start `http://` or `https://`"
        return error("bad-source", message, at, "correct the address, or keep a copy of the file in the project")

    def _check_shell_word(self, text: str, at: Location | None) -> None:
        if not arguments.is_plain(text):
            arguments.check_shell_word(self._split_at_checkout(text)[1], self._show(text), at)

    def _split_at_checkout(self, text: str) -> tuple[str, str]:
        return arguments.split_at_checkout(text, [self._workdir, *self.project.roots])

    def _show(self, text: str) -> str:
        return without_credentials(self.project.show(text))

    def _document(self, path: str, at: Location | None) -> Document:
        return Document(path, read_for_client(self.project, path, at))


def _text_of(where: Traced) -> str:
    text, at = where.value, where.location
    if has_unknown(text):
        raise ApplierError(next(iter(reasons(where)), unverified("a part of this location is not known", at)))
    if not isinstance(text, str) or not text.strip():
        raise ApplierError(error("bad-item", "a location must be text: a path, a URL or a Template's name", at))
    is_impossible = not text.isprintable() and re.search(r"[\x00\ud800-\udc7f\udd00-\udfff]", text)
    if len(text) > _LONGEST_LOCATION or is_impossible:
        message = f"a location is longer than {_LONGEST_LOCATION} characters, or holds one that no path can"
        raise ApplierError(error("bad-source", message, at, "give a path or a URL, not the content"))
    return text
