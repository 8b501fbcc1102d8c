"""Roles as a playbook names them: whether one is the applier, and what the others define."""

from __future__ import annotations

import os
import re

from pytest_applier.file_names import joined
from pytest_applier.inventory.playbook import listed, own_vars
from pytest_applier.inventory.site import Site
from pytest_applier.inventory.variable_files import Loaded
from pytest_applier.values.traced import Traced

# In an entry of `roles`, any other key is a parameter.
_KEYWORDS = {
    *("role", "name", "vars", "when", "tags", "collections", "environment", "module_defaults", "no_log", "debugger"),
    *("become", "become_user", "become_method", "become_flags", "become_exe", "connection", "port", "remote_user"),
    *("delegate_to", "delegate_facts", "run_once", "check_mode", "diff", "throttle", "timeout"),
    *("ignore_errors", "ignore_unreachable", "any_errors_fatal"),
}
_EXTENSIONS = (".yml", ".yaml", ".json", "")


def is_applier(name: object) -> bool:
    return isinstance(name, str) and re.search(r"(^|[/.])openshift[-_]applier/*$", name.strip()) is not None


def entry_name(entry: Traced) -> Traced:
    return entry.get("role") or entry.get("name") or entry


def entry_parameters(entry: Traced) -> dict[str, Traced]:
    return {str(key): value for key, value in entry.items() if key not in _KEYWORDS}


def as_task(entry: Traced) -> Traced:
    """An entry of `roles` as the `include_role` task that does the same."""
    parts = {"include_role": Traced.mapping({"name": entry_name(entry)}, entry.location)}
    if variables := {**own_vars(entry), **entry_parameters(entry)}:
        parts["vars"] = Traced.mapping(variables, entry.location)
    if when := listed(entry.get("when")):
        parts["when"] = Traced.sequence(when, entry.location)
    return Traced.mapping(parts, entry.location)


def find_role(site: Site, name: str, playbook_dir: str) -> str | None:
    beside = os.path.dirname(site.directory)
    folders = [os.path.join(playbook_dir, "roles"), *site.config.roles_path, playbook_dir]
    folders += [os.path.join(base, folder) for base in (playbook_dir, beside) for folder in ("roles", "galaxy")]
    paths = (os.path.normpath(joined(folder, name)) for folder in folders)
    return next((path for path in paths if os.path.isdir(path) and site.project.contains(path)), None)


def role_variables(site: Site, role: str, kind: str, name: str = "main") -> Loaded:
    """`kind` is "defaults" or "vars"."""
    return site.files.named(os.path.join(role, kind), name, _EXTENSIONS)


def role_file(role: str, kind: str, name: str = "main") -> str | None:
    return next(filter(os.path.isfile, (os.path.join(role, kind, name + ending) for ending in _EXTENSIONS)), None)
