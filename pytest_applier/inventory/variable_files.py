"""`group_vars` and `host_vars`, and the order in which an inventory's variables override each other."""

from __future__ import annotations

import os
from collections import ChainMap
from collections.abc import Iterable, Mapping
from typing import Any

from pytest_applier.file_names import joined
from pytest_applier.inventory import layout
from pytest_applier.inventory.ansible_yaml import load_file
from pytest_applier.inventory.hosts import Host, HostList
from pytest_applier.project import Project
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import ApplierError, Finding, Location, error
from pytest_applier.values.traced import Traced


class Loaded(NamedTuple):
    variables: Mapping[str, Traced]
    # Files that may set more: they are encrypted, or outside the project.
    unread: tuple[Finding, ...] = ()


def definitions(document: Traced, what: str) -> dict[str, Traced]:
    if document.value and not isinstance(document.value, dict):
        message = f"{what} must hold a mapping of names to values"
        raise ApplierError(error("bad-item", message, document.location, "write each variable as `name: value`"))
    return {name: value for name, value in document.items() if isinstance(name, str)}


def merged(lower: Traced | None, upper: Traced) -> Traced:
    """What `hash_behaviour = merge` makes of two definitions of one name."""
    if lower is None or not (isinstance(lower.value, dict) and isinstance(upper.value, dict)):
        return upper
    parts = dict(lower.items())
    for key, member in upper.items():
        parts[key] = merged(parts.get(key), member)
    return Traced.mapping(parts, upper.location)


class VariableFiles:
    def __init__(self, project: Project, directory: str, merge_mappings: bool) -> None:
        self._project = project
        self._directory = directory
        self._merge_mappings = merge_mappings
        self._files: dict[str, Loaded] = {}
        self._by_name: dict[tuple[str, str], Loaded] = {}
        self._by_groups: dict[tuple[frozenset[str], str], Loaded] = {}
        self._has_folder: dict[str, bool] = {}

    def of_host(self, hosts: HostList, host: Host, playbook_dir: str) -> Loaded:
        own = [Loaded(host.variables), *self._beside(playbook_dir, "host_vars", [host.name])]
        return self._stacked([self._of_groups(hosts, host, playbook_dir), *own])

    def _stacked(self, layers: list[Loaded]) -> Loaded:
        """As `combine`, but with no copy for each host of what all hosts share."""
        if self._merge_mappings:
            return self.combine(layers)
        mappings: list[Any] = [layer.variables for layer in reversed(layers) if layer.variables]
        unread = tuple(finding for layer in layers for finding in layer.unread)
        return Loaded(mappings[0] if len(mappings) == 1 else ChainMap(*mappings), unread)

    def _of_groups(self, hosts: HostList, host: Host, playbook_dir: str) -> Loaded:
        key = frozenset(host.groups), playbook_dir
        if key not in self._by_groups:
            groups = hosts.groups_of(host)
            self._by_groups[key] = self._stacked(
                [
                    *(Loaded(group.variables) for group in (hosts.groups["all"], *groups)),
                    *self._beside(playbook_dir, "group_vars", ["all"]),
                    *self._beside(playbook_dir, "group_vars", [group.name for group in groups]),
                ]
            )
        return self._by_groups[key]

    def _beside(self, playbook_dir: str, kind: str, names: list[str]) -> list[Loaded]:
        """The files for these names beside the inventory, and then those beside the playbook."""
        found = []
        for base in dict.fromkeys([self._directory, playbook_dir]):
            folder = os.path.join(base, kind)
            if folder not in self._has_folder:
                self._has_folder[folder] = os.path.isdir(folder) and self._project.contains(base)
            if self._has_folder[folder]:
                found += [self.named(folder, name) for name in names]
        return found

    def named(self, folder: str, name: str, extensions: Iterable[str] = layout.DATA_EXTENSIONS) -> Loaded:
        """Only the first that exists counts, of `name` (a file or folder), `name.yml`, `name.yaml` and `name.json`."""
        if (folder, name) not in self._by_name:
            paths = [] if os.path.isabs(name) else [joined(folder, name + ending) for ending in extensions]
            path = next(filter(os.path.exists, paths), None)
            files = [] if path is None else list(self._files_at(path))
            for file in filter(self._project.contains, files[1:]):
                # A folder that holds too much in all is refused before any of it is parsed.
                self._project.read_text(file, Location(file), "bad-item")
            self._by_name[folder, name] = self.combine(map(self.file, files))
        return self._by_name[folder, name]

    def _files_at(self, path: str) -> Iterable[str]:
        # A folder outside the project is not listed: reading it gives the finding.
        return layout.files_below(path, layout.is_variable_file, self._project.contains)

    def file(self, path: str, asked_at: Location | None = None) -> Loaded:
        if path not in self._files:
            try:
                document = load_file(self._project, path, asked_at or Location(path))
                self._files[path] = Loaded(definitions(document, f"`{self._project.show(path)}`"))
            except ApplierError as failure:
                if failure.finding.severity != "unverified":
                    raise
                self._files[path] = Loaded({}, (failure.finding,))
        return self._files[path]

    def combine(self, layers: Iterable[Loaded]) -> Loaded:
        """A later layer wins."""
        variables: dict[str, Traced] = {}
        unread: list[Finding] = []
        for layer in layers:
            variables.update(self.over(variables, layer.variables))
            unread += layer.unread
        return Loaded(variables, tuple(unread))

    def over(self, lower: Mapping[str, Traced], upper: Mapping[str, Traced]) -> Mapping[str, Traced]:
        """The definitions of `upper`, as they are when they override `lower`."""
        if not self._merge_mappings:
            return upper
        return {name: merged(lower.get(name), value) for name, value in upper.items()}
