"""Reads the hosts files of an inventory. Ansible tries every file in the folder, and passes over those that fail."""

from __future__ import annotations

import os
import re

from pytest_applier.inventory import layout
from pytest_applier.inventory.ansible_yaml import VAULT_HEADER, encrypted_file, load_file
from pytest_applier.inventory.config import Config
from pytest_applier.inventory.hosts import HostList
from pytest_applier.inventory.ini_hosts import read_ini
from pytest_applier.inventory.patterns import matching_expression
from pytest_applier.inventory.yaml_hosts import read_yaml
from pytest_applier.project import Project
from pytest_applier.values.findings import ApplierError, Finding, Location, unverified


class HostFiles:
    def __init__(self, project: Project, path: str, config: Config) -> None:
        """`path` is a folder or one hosts file."""
        self.hosts = HostList()
        # The files that were plainly meant as hosts files. Only their faults are reported.
        self.intended: list[str] = []
        # Sources that may define more hosts and variables, but cannot be read here.
        self.unread: list[Finding] = []
        self.warnings: list[Finding] = []
        self.notes: list[str] = []
        self._project, self._path, self._config = project, path, config
        self._faults: list[Finding] = []
        self._read_all()
        if self._faults and len(self._faults) == len(self.intended):
            raise ApplierError(self._faults[0])
        for fault in self._faults:
            note = "Ansible warns, passes over the rest of this file, and goes on with the other hosts files"
            self.warnings.append(fault._replace(severity="warning", notes=(note,)))
        self.hosts.settle()

    def _read_all(self) -> None:
        for file in layout.files_below(self._path, self._is_source):
            self._read(file)
        for name in layout.names_in(self._path):
            file = os.path.join(self._path, name)
            if not name.endswith(".ini") or name.startswith(".") or self._is_source(file):
                continue
            if self.intended:
                self.notes.append(f"`{self._project.show(file)}` is not read: Ansible ignores `.ini` in a folder")
            elif layout.named_as_hosts(file) or name not in ("tox.ini", "pytest.ini"):
                self.notes.append(f"`{self._project.show(file)}` is read as if `-i` named it")
                self._read(file)

    def _is_source(self, path: str) -> bool:
        name = os.path.basename(path)
        if name.startswith(".") or name in (*layout.VARIABLE_FOLDERS, "vars_plugins"):
            return False
        if name.endswith(self._config.ignored_endings):
            return False
        if any(matching_expression(f".*(?:{pattern})", [name], None) for pattern in self._config.ignored_patterns):
            return False
        if not os.path.isdir(path):
            return True
        # Nobody gives `-i` a whole repository: there, the hosts file is the inventory.
        is_repository = any(os.path.exists(os.path.join(self._path, sign)) for sign in (".git", "roles"))
        return self._project.contains(path) and not is_repository

    def _read(self, file: str) -> None:
        on_top = self._path in (file, os.path.dirname(file))
        intended = file == self._path or layout.named_as_hosts(file)
        try:
            # Ansible lets bytes that are not UTF-8 pass in an INI file.
            text = self._project.read_bytes(file, Location(file), "bad-item").decode(errors="replace")
            intended = intended or layout.written_as_hosts(file, text)
            if intended:
                self._project.texts.setdefault(file, text)
            if unread := self._why_unread(file, text, on_top or intended):
                self.unread.append(unread)
                return
            if intended or _may_list_hosts(file, text, on_top):
                self._parse(file, text)
        except ApplierError as failure:
            if failure.finding.severity == "unverified":
                if on_top or intended:
                    self.unread.append(failure.finding)
                return
            if intended:
                self._faults.append(failure.finding)
        if intended:
            self.intended.append(file)

    def _why_unread(self, file: str, text: str, prominent: bool) -> Finding | None:
        if text.startswith(("#!", "\x7fELF")) and os.access(file, os.X_OK):
            what = "is a dynamic inventory script, which is never run"
        elif layout.extension(file) in (".yml", ".yaml") and re.search(r"(?m)^plugin: *[\w'\"]", text):
            what = "configures an inventory plugin, which is never run"
        elif file.endswith(".toml") and (layout.named_as_hosts(file) or re.search(r"(?m)^\[[\w-]+\.hosts", text)):
            what = "is a TOML inventory, which is not modelled"
        else:
            return encrypted_file(self._project, file) if prominent and text.startswith(VAULT_HEADER) else None
        help = "save what `ansible-inventory --list --yaml` prints as a hosts file, and check that"
        return unverified(f"`{self._project.show(file)}` {what}", Location(file, 1), help)

    def _parse(self, file: str, text: str) -> None:
        yaml_fault = None
        if layout.extension(file) in layout.DATA_EXTENSIONS:
            try:
                return read_yaml(load_file(self._project, file), file, self.hosts)
            except ApplierError as failure:
                yaml_fault = failure
        try:
            return None if file.endswith(".toml") else read_ini(text, file, self.hosts)
        except ApplierError:
            if yaml_fault and (layout.extension(file) or re.search(r"(?m)^[\w-]+:[ \t\r]*$", text)):
                raise yaml_fault from None
            raise


def _may_list_hosts(file: str, text: str, on_top: bool) -> bool:
    """Not so for templates and parameters kept in the folder, in which Ansible finds only hosts such as `NAME=web`."""
    return (on_top or not layout.extension(file)) and not re.search(r"(?m)^\ufeff?[\w.-]+=", text)
