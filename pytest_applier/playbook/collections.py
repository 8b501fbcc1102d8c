"""Finds collections: those installed where Ansible looks, and those whose source is in the project."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from pytest_applier.inventory import ansible_yaml
from pytest_applier.inventory.layout import surrounding_folders
from pytest_applier.project import Project, folders_below
from pytest_applier.values.findings import ApplierError

_QUALIFIED = r"(\w+\.\w+)\.(\w[\w.]*)"


class Collections:
    def __init__(self, project: Project, playbook_dir: str, configured: Sequence[str]) -> None:
        self._project = project
        self._around = surrounding_folders(project, playbook_dir, playbook_dir)
        usual = (os.path.join(folder, name) for folder in self._around for name in ("collections", ""))
        self._paths = [*usual, *configured, os.path.expanduser("~/.ansible/collections")]
        self._names: dict[str, str] = {}

    def folder(self, collection: str) -> str | None:
        for path in self._paths:
            root = (
                path if os.path.basename(path) == "ansible_collections" else os.path.join(path, "ansible_collections")
            )
            folder = os.path.join(root, *collection.split("."))
            if self._project.contains(folder) and os.path.isdir(folder):
                return folder
        return self.sources.get(collection)

    def role(self, name: str, listed: Sequence[str]) -> str | None:
        """`listed` are the collections in which a short name is looked for."""
        for qualified in (name, *(f"{collection}.{name}" for collection in listed)):
            if (path := self._member(qualified, "roles")) and os.path.isdir(path):
                return path
        return None

    def playbook(self, name: str) -> str | None:
        stem = None if name.endswith((".yml", ".yaml")) else self._member(name, "playbooks")
        return next(filter(os.path.isfile, (f"{stem}.yml", f"{stem}.yaml")), None) if stem else None

    def holding(self, path: str) -> str | None:
        """The name of the collection whose `roles` or `playbooks` holds this folder."""
        root = os.path.dirname(os.path.dirname(path))
        if os.path.basename(os.path.dirname(path)) not in ("roles", "playbooks"):
            return None
        above, namespace, name = ["", "", "", *root.split(os.sep)][-3:]
        return f"{namespace}.{name}" if above == "ansible_collections" else self._declared_name(root)

    @cached_property
    def sources(self) -> dict[str, str]:
        """The folders that have a `galaxy.yml`, by the name in it."""
        below = (
            folder
            for top in self._around[-1:]
            for folder, files in folders_below(top, ("roles",))
            if "galaxy.yml" in files
        )
        named = ((self._declared_name(folder), folder) for folder in (*self._around, *below))
        return {name: folder for name, folder in reversed(list(named)) if name}

    def _member(self, qualified: str, kind: str) -> str | None:
        match = re.fullmatch(_QUALIFIED, qualified)
        folder = match and self.folder(match[1])
        return os.path.join(folder, kind, *match[2].split(".")) if match and folder else None

    def _declared_name(self, folder: str) -> str | None:
        if folder not in self._names:
            self._names[folder] = ""
            file = os.path.join(folder, "galaxy.yml")
            with suppress(ApplierError):  # Ansible reads this file only to build the collection
                if os.path.isfile(file) and isinstance(
                    about := ansible_yaml.load_file(self._project, file).value, dict
                ):
                    self._names[folder] = f"{about.get('namespace')}.{about.get('name')}"
        return self._names[folder] or None
