"""Which release of the applier role a project's Galaxy requirements pin."""

from __future__ import annotations

import os
import re

from pytest_applier.applier_role.names import APPLIER
from pytest_applier.inventory.ansible_yaml import load_file
from pytest_applier.inventory.layout import surrounding_folders
from pytest_applier.project import Project
from pytest_applier.values.traced import Traced

_FILES = ("requirements.yml", "requirements.yaml", "roles/requirements.yml", "galaxy/requirements.yml")
_SOURCE = r"(?:^|[/.:])openshift[-_]applier(?:\.git|/archive/(?:refs/tags/)?([^/]+?)\.(?:tar\.gz|zip))?/?$"


def pinned_role(project: Project, inventory_dir: str, playbook_dir: str) -> Traced | None:
    """The version, as text, in the nearest file that asks for the role. None if that gives no version."""
    for folder in surrounding_folders(project, inventory_dir, playbook_dir):
        for file in (os.path.join(folder, name) for name in _FILES):
            if not (os.path.isfile(file) and project.contains(file) and b"applier" in project.read_bytes(file)):
                continue
            document = load_file(project, file)
            for requirement in (document.get("roles") or document).members():
                if version := _version(requirement):
                    return version if version.value else None
    return None


def _version(requirement: Traced) -> Traced | None:
    """None for another role, and empty text for the applier with no version."""
    name = requirement.get("name") or requirement.get("role")
    source = requirement.get("src") or name or requirement
    if not isinstance(source.value, str):
        return None
    address, _, rest = source.value.partition(",")
    match = re.search(_SOURCE, address.strip())
    if not match and not (name and name.value == APPLIER.name):
        return None
    if (version := requirement.get("version")) and version.value is not None:
        return Traced(version.spelling or str(version.value), version.location)
    return Traced(rest.partition(",")[0].strip() or (match and match[1]) or "", source.location)
