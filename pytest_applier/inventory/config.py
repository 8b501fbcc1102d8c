"""The settings of `ansible.cfg` that change what an inventory means."""

from __future__ import annotations

import os
from collections.abc import Mapping

from pytest_applier.inventory.layout import surrounding_folders
from pytest_applier.project import Project
from pytest_applier.records import NamedTuple
from pytest_applier.values.booleans import is_on
from pytest_applier.values.findings import ApplierError, Location, error

_ALWAYS_IGNORED = (".pyc", ".pyo", ".swp", ".bak", "~", ".rpm", ".md", ".txt", ".rst")


class Config(NamedTuple):
    native: bool | None = None  # jinja2_native
    roles_path: tuple[str, ...] = ()
    file: str | None = None
    merge_mappings: bool = False  # hash_behaviour = merge
    # Files in an inventory folder that are not hosts files.
    ignored_endings: tuple[str, ...] = (*_ALWAYS_IGNORED, ".orig", ".ini", ".cfg", ".retry")
    ignored_patterns: tuple[str, ...] = ()
    inventory: str | None = None
    collections_path: tuple[str, ...] = ()
    # By kind, `filter`, `test` or `lookup`.
    plugin_folders: Mapping[str, tuple[str, ...]] = {}
    run_tags: tuple[str, ...] = ()
    skip_tags: tuple[str, ...] = ()
    allow_broken_conditionals: bool = False
    private_role_vars: bool = False
    needs_handlers: bool = True  # error_on_missing_handler
    caches_facts: bool = False
    overlooks_stray_keywords: bool = False  # invalid_task_attribute_failed = false


def read_config(project: Project, inventory_dir: str, playbook_dir: str) -> Config:
    """From the nearest `ansible.cfg` in the project. The user's own is not read, so that machines agree."""
    for folder in surrounding_folders(project, inventory_dir, playbook_dir):
        file = os.path.join(folder, "ansible.cfg")
        if os.path.isfile(file) and project.contains(file):
            return _config(_settings(project, file), file)
    return Config()


def _settings(project: Project, file: str) -> dict[str, str]:
    import configparser

    text = project.read_bytes(file, Location(file), "bad-item").decode(errors="replace")
    project.texts.setdefault(file, text)
    parser = configparser.ConfigParser(inline_comment_prefixes=(";",), interpolation=None)
    try:
        parser.read_string(text)
    except configparser.Error as failure:
        line = getattr(failure, "lineno", None) or getattr(failure, "errors", [(0,)])[0][0]
        if text.startswith("\ufeff"):
            problem, help = "starts with a byte order mark", "save it as UTF-8 without a byte order mark"
        elif isinstance(failure, configparser.ParsingError):
            problem, help = "has a line that is not a setting", "write `name = value`, under a `[section]`"
        else:
            problem, help = "repeats a section or setting", "remove one of the two"
        message = f"Ansible refuses `{project.show(file)}`, which {problem}"
        raise ApplierError(error("bad-item", message, Location(file, line), help)) from None
    sections = [section for section in ("defaults", "inventory", "tags") if section in parser]
    return {f"{section}.{name}": value for section in sections for name, value in parser[section].items()}


def _config(settings: dict[str, str], file: str) -> Config:
    def paths(text: str, separator: str = ":") -> tuple[str, ...]:
        typed = filter(None, (path.strip() for path in text.strip("'\"").split(separator)))
        return tuple(os.path.normpath(os.path.join(os.path.dirname(file), os.path.expanduser(path))) for path in typed)

    def switch(name: str, default: str = "no") -> bool:
        return is_on(settings.get(f"defaults.{name}", default))

    endings = settings.get("inventory.ignore_extensions", settings.get("defaults.inventory_ignore_extensions"))
    patterns = settings.get("inventory.ignore_patterns", settings.get("defaults.inventory_ignore_patterns", ""))
    collections = settings.get("defaults.collections_path", settings.get("defaults.collections_paths", ""))
    return Config(
        switch("jinja2_native") if "defaults.jinja2_native" in settings else None,
        paths(settings.get("defaults.roles_path", "")),
        file,
        settings.get("defaults.hash_behaviour", "").strip("'\"") == "merge",
        Config().ignored_endings if endings is None else _listed(endings),
        _listed(patterns),
        next(iter(paths(settings.get("defaults.inventory", ""), ",")), None),
        paths(collections),
        {kind: paths(settings.get(f"defaults.{kind}_plugins", "")) for kind in ("filter", "test", "lookup")},
        _listed(settings.get("tags.run", "")),
        _listed(settings.get("tags.skip", "")),
        switch("allow_broken_conditionals"),
        switch("private_role_vars"),
        switch("error_on_missing_handler", "yes"),
        settings.get("defaults.fact_caching", "memory") != "memory",
        not switch("invalid_task_attribute_failed", "yes"),
    )


def _listed(text: str) -> tuple[str, ...]:
    return tuple(filter(None, (member.strip().strip("'\"") for member in text.split(","))))
