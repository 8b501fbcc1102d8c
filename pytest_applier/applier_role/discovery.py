"""Finds applier inventories by searching text, so that one which does not parse is still found and can be reported."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from pytest_applier.applier_role.names import APPLIER, CONTENT, SEED_GROUP
from pytest_applier.inventory import layout
from pytest_applier.inventory.recognising import has_hosts, holds_hosts, is_hosts_file, possible_hosts_files, text_of
from pytest_applier.project import folders_below


def find_inventories(path: str) -> list[str]:
    """Absolute folders, in order of name. A `path` that is a file is taken for a hosts file, and returned itself."""
    path = os.path.abspath(path)
    if not os.path.isdir(path):
        return [path] if os.path.isfile(path) else []
    if _sets_content(path):
        return _with_hosts(path)
    folders = list(_folders_below(path))
    if found := [inventory for folder in folders if _sets_content(folder) for inventory in _with_hosts(folder)]:
        return list(dict.fromkeys(found))
    # Nothing says so in plain text. The content may be encrypted, set by a playbook, or missing by mistake.
    if has_hosts(path) or any(os.path.isdir(os.path.join(path, name)) for name in layout.VARIABLE_FOLDERS):
        return _with_hosts(path)
    return [folder for folder in folders if has_hosts(folder) and _mentions_applier(folder)]


def is_applier_inventory(path: str) -> bool:
    """Whether its text says so. Any other inventory is one only if a playbook uses the role with it."""
    if os.path.isdir(path):
        beside = os.path.dirname(path), os.path.dirname(os.path.dirname(path))
        return (
            _sets_content(path)
            or _mentions_applier(path)
            or any(any(variable_files_with_content(one)) for one in beside)
        )
    return is_hosts_file(path) and (SEED_GROUP in text_of(path) or _sets_content(os.path.dirname(path)))


def variable_files_with_content(folder: str) -> Iterator[str]:
    for name in layout.VARIABLE_FOLDERS:
        path = os.path.join(folder, name)
        # A link may lead to a whole disk. Unless its target is named as it is, only the top is searched.
        is_odd_link = os.path.islink(path) and os.path.basename(os.path.realpath(path)) != name
        for file in layout.files_below(path, _may_hold_variables, path.__eq__ if is_odd_link else bool):
            if _defines_content(text_of(file)):
                yield file


def _may_hold_variables(path: str) -> bool:
    if os.path.isdir(path):
        return not os.path.islink(path)
    # The file of a host such as `db.example.com` needs no extension.
    return layout.is_variable_file(path) or (
        os.path.basename(os.path.dirname(path)) == "host_vars" and not path.endswith(("~", ".bak", ".orig", ".swp"))
    )


def _folders_below(path: str) -> Iterator[str]:
    return (folder for folder, _ in folders_below(path, layout.VARIABLE_FOLDERS) if folder != path)


def _sets_content(folder: str) -> bool:
    return any(variable_files_with_content(folder)) or any(
        _defines_content(text) and holds_hosts(file, text) for file, text in possible_hosts_files(folder)
    )


def _with_hosts(folder: str) -> list[str]:
    """Variables with no hosts file may lie beside a playbook, whose inventories are then one or two folders down."""
    if has_hosts(folder):
        return [folder]
    near = (below for below in _folders_below(folder) if os.path.relpath(below, folder).count(os.sep) < 2)
    return [below for below in near if has_hosts(below)] or [folder]


def _mentions_applier(folder: str) -> bool:
    if any(SEED_GROUP in text for _, text in possible_hosts_files(folder)):
        return True
    return any(APPLIER.name in text and "hosts:" in text for _, text in possible_hosts_files(os.path.dirname(folder)))


def _defines_content(text: str) -> bool:
    definition = rf"""(?m)^(?:[^#\n]*[^#\w\n])?{CONTENT}["']?[ \t]*[:=]"""
    return CONTENT in text and re.search(definition, text) is not None
