"""What a kustomization would have Kustomize read, checked before it runs."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

import yaml

from pytest_applier import limits
from pytest_applier.file_names import joined
from pytest_applier.project import Project
from pytest_applier.render.command_paths import existing_path
from pytest_applier.render.go_scalars import GO
from pytest_applier.render.network import Network
from pytest_applier.sources.redact import without_credentials
from pytest_applier.values.findings import ApplierError, Finding, Location, Reason, error, unverified
from pytest_applier.values.unknown import has_unknown, reasons
from pytest_applier.yaml_reader import read_documents

_FILE_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
REMOTE = r"(?i)[a-z][-+.a-z0-9]*://|git::|[-.\w]+@[-.\w]+[:/]|github\.com[/:]"
# Kustomize reads its keys without regard to case.
_BASES = ("resources", "bases", "components")
_PLUGINS = ("generators", "transformers", "validators")
_FILES = "crds configurations env envs files patches patchesstrategicmerge path paths targetfilepath"
_FREE_FORM = ("annotations", "commonannotations", "commonlabels", "labels", "metadata", "pairs")


class KustomizationGuard:
    """Kustomize keeps a kustomization's files inside its folder, but follows bases and URLs anywhere."""

    def __init__(self, project: Project, network: Network) -> None:
        self.project = project
        self.network = network
        self.files = project.files
        # All that Kustomize reads, or looks for.
        self.paths: list[str] = []
        self.uses_network = False
        self.resource_files: list[str] = []
        self._seen: set[str] = set()

    def folder(self, folder: str, asked_at: Location | None, depth: int = 0) -> str:
        """Returns the folder's kustomization file."""
        files = [path for name in _FILE_NAMES if self.files.is_file(path := os.path.join(folder, name))]
        self.paths += [folder, *files]
        if not files:
            self.project.require_inside(os.path.join(folder, _FILE_NAMES[0]), asked_at)
        if len(files) != 1:
            message = f"`{self.project.show(folder)}` holds {'more than one' if files else 'no'} `kustomization.yaml`"
            help = "remove all but one" if files else "add one, or apply the folder with `file`"
            raise ApplierError(
                error("bad-source", message, asked_at, help)._replace(reason=None if files else Reason.MISSING_FILE)
            )
        if files[0] not in self._seen:
            self._seen.add(files[0])
            self.text(self.project.read_text(files[0], asked_at, "bad-template"), files[0], folder, depth)
        return files[0]

    def text(self, text: str, file: str, folder: str, depth: int) -> None:
        if depth > limits.NESTING_DEPTH:
            message = f"kustomizations are nested deeper than the limit of {limits.NESTING_DEPTH} levels"
            raise ApplierError(limits.refusal(message, Location(file), code="bad-template"))
        # The first reading enforces the limits. The second keeps repeated and merged keys, whichever of them wins.
        read_documents(text, file, GO)
        for document in yaml.compose_all(text, yaml.CBaseLoader):
            for key, value, place in _strings(document, "", file):
                if key in (*_BASES, *_PLUGINS) and has_unknown(value):
                    raise ApplierError(self.not_built(key, file, place))
                if key in _BASES:
                    self.base(value, place, folder, depth)
                elif key in _PLUGINS:
                    self.plugin(value, place, folder, depth)
                elif key in _FILES.split():
                    self.file(value, place, folder)
                    if key == "files":
                        self.file(value.partition("=")[2], place, folder)

    def not_built(self, key: str, file: str, place: Location) -> Finding:
        cause = next((reason for text in self.project.history(file) for reason in reasons(text)), None)
        return self.project.unknown_file(file, cause or unverified(f"a member of `{key}` is unknown"), place)

    def base(self, text: str, place: Location, folder: str, depth: int) -> None:
        if re.match(REMOTE, text):
            self.remote(text, place)
        elif self.files.is_folder(path := self.existing(text, place, folder)):
            self.folder(path, place, depth + 1)
        else:
            self.resource_files.append(path)

    def plugin(self, text: str, place: Location, folder: str, depth: int) -> None:
        if re.match(REMOTE, text):
            self.remote(text, place)
        elif ":" in text and not self.files.exists(joined(folder, text.replace("\0", ""))):
            self.text(text, place.file, folder, depth + 1)
        elif self.files.is_folder(path := self.existing(text, place, folder)):
            message = f"`{self.project.show(path)}` computes settings for Kustomize, so what they read is not known"
            raise ApplierError(unverified(message, place, "list the files of settings themselves"))
        elif f"{folder}\0{path}" not in self._seen:
            self._seen.add(f"{folder}\0{path}")
            self.text(self.project.read_text(path, place, "bad-template"), path, folder, depth + 1)

    def file(self, text: str, place: Location, folder: str) -> None:
        """Under these keys the text may also be a patch or a field's path."""
        if re.match(REMOTE, text) and "://" in text:
            self.remote(text, place)
            return
        path = joined(folder, text)
        is_name = bool(re.fullmatch(r"[^/\s=][^\n=]*", text))
        if self.files.is_file(path) or (is_name and self.files.possible_writer(path)):
            self.project.require_inside(path, place)
        if self.files.is_file(path) or is_name:
            self.paths.append(path)

    def existing(self, text: str, place: Location, folder: str) -> str:
        path = existing_path(text, place, self.project, folder)
        self.paths.append(joined(folder, text))
        return path

    def remote(self, text: str, place: Location | None) -> None:
        shown = without_credentials(text)
        if not re.match(r"(?i)(git::)?(https?://|github\.com/)", text) or re.search(r"(?i)=(-|%2d)", text):
            message = f"`{shown}` is not fetched: only plain `http` and `https` addresses are"
            raise ApplierError(unverified(message, place, "give its `https` address, or keep a copy in the project"))
        self.network.require(text, place)
        self.uses_network = True


def _strings(node: yaml.Node, key: str, file: str) -> Iterator[tuple[str, str, Location]]:
    """Each scalar, with the nearest key above it."""
    if isinstance(node, yaml.MappingNode):
        for key_node, member in node.value:
            name = "".join(text for _, text, _ in _strings(key_node, "", file)).casefold()
            if name not in _FREE_FORM:
                yield from _strings(member, name, file)
    elif isinstance(node, yaml.SequenceNode):
        for member in node.value:
            yield from _strings(member, key, file)
    elif isinstance(node, yaml.ScalarNode):
        start, end = node.start_mark, node.end_mark
        place = Location(file, start.line + 1, start.column + 1, end.line + 1, end.column + 1)
        scalar = GO.scalar(node.value, node.tag if node.tag.endswith(":binary") else None, not node.style, place)
        if isinstance(scalar.value, str):
            yield key, scalar.value, place
