"""Which module a name means, as Ansible resolves it."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from pytest_applier.playbook.modules import commands, files, helm, kubernetes
from pytest_applier.playbook.modules.module import Module
from pytest_applier.values.findings import ApplierError, error, nearest
from pytest_applier.values.near_misses import slip_of
from pytest_applier.values.traced import Traced

_PACKAGES = (commands, files, helm, kubernetes)
MODULES: dict[str, Module] = {
    "ansible.builtin.set_fact": Module("basic:set_fact"),
    "ansible.builtin.debug": Module("basic:debug"),
    "ansible.builtin.assert": Module("basic:assert_"),
    "ansible.builtin.fail": Module("basic:fail"),
    "ansible.builtin.include_vars": Module("include_vars:include_vars"),
    "ansible.builtin.add_host": Module("inventory:add_host"),
    "ansible.builtin.group_by": Module("inventory:group_by"),
    **{name: module for package in _PACKAGES for name, module in package.MODULES.items()},
}
# By each name that a template may use: `file:function`, which takes the `World`, terms, options and location.
LOOKUPS: dict[str, str] = {name: handler for package in _PACKAGES for name, handler in package.LOOKUPS.items()}
_NOT_MODELLED = Module("basic:not_modelled", writes="commands.writing:may_write")

_LONGEST_SHORT_NAME = 6
_BUILTIN = ("ansible.builtin", "ansible.legacy")
# A collection that redirects to another, or is the same code under another name.
_SAME_AS = {"community.kubernetes": "kubernetes.core", "redhat.openshift": "community.okd"}
# They came with Ansible 2.9, so their short names still lead to the collection.
_ROUTED = ("k8s", "k8s_auth", "k8s_facts", "k8s_info", "k8s_scale", "k8s_service")
_ALSO_IN_CORE = ("kubeconfig",)
# The action groups of kubernetes.core, which leave some of its modules out.
_GROUPS = {
    "k8s": ("k8s", "k8s_cp", "k8s_drain", "k8s_exec", "k8s_facts", "k8s_info", "k8s_log", "k8s_scale", "k8s_service"),
    "helm": ("helm", "helm_info", "helm_repository"),
}


def qualified_name(typed: str, collections: Iterable[str] = ()) -> str:
    """`collections` are those that the task, its role or its play names for short names."""
    collection, _, short = typed.rpartition(".")
    if collection and collection not in _BUILTIN:
        return f"{_SAME_AS.get(collection, collection)}.{short}"
    for listed in () if collection else collections:
        if (name := f"{_SAME_AS.get(listed, listed)}.{short}") in MODULES:
            return name
    return f"kubernetes.core.{short}" if short in _ROUTED else f"ansible.builtin.{short}"


def is_only_routed(typed: str, collections: Iterable[str]) -> bool:
    """Whether only Ansible's own table of old names leads from this name to its collection."""
    collection, _, short = typed.rpartition(".")
    if collection:
        return collection in _BUILTIN
    return not any(f"{_SAME_AS.get(listed, listed)}.{short}" in MODULES for listed in collections)


@lru_cache(maxsize=1024)
def module_of(typed: str, collections: tuple[str, ...]) -> Module:
    return MODULES.get(qualified_name(typed, collections), _NOT_MODELLED)


@lru_cache(maxsize=1024)
def probably_meant(typed: str) -> str | None:
    """The module of which an unknown name is a slip. A short one may be another, as `mail` is not `fail`."""
    if qualified_name(typed) in MODULES:
        return None
    names = MODULES if "." in typed else (name.rpartition(".")[2] for name in MODULES)
    meant = slip_of(typed, names) or ""
    short = meant.rpartition(".")[2]
    return meant if len(short) > _LONGEST_SHORT_NAME or (short and typed.endswith(f".{short}")) else None


def unresolved(typed: str, collections: Iterable[str]) -> str | None:
    """What to write for a name that is not modelled, if it is sure that no collection of Ansible's answers to it."""
    collection, _, short = qualified_name(typed, collections).rpartition(".")
    if collection == "kubernetes.core" and short not in _ALSO_IN_CORE:
        return nearest(f"{collection}.{short}", MODULES) or f"{collection}.k8s"
    if collection == "ansible.builtin" and f"kubernetes.core.{short}" in MODULES:
        return None if any(collections) and "." not in typed else f"kubernetes.core.{short}"
    return probably_meant(typed) if typed.startswith("ansible.builtin.") else None


def defaults_for(module: str, module_defaults: Iterable[Traced], collections: tuple[str, ...]) -> list[Traced]:
    """In rising order: a group's, then the module's own. An inner entry replaces an outer one whole."""
    found: dict[tuple[bool, str], Traced] = {}
    for key, arguments in (entry for defaults in module_defaults for entry in defaults.items()):
        group = str(key).removeprefix("group/kubernetes.core.")
        if group != str(key) and group not in _GROUPS:
            message, help = f"kubernetes.core has no group `{group}`", "write `group/kubernetes.core.k8s`"
            raise ApplierError(error("bad-item", message, arguments.key_location, help))
        if _takes_defaults(module, str(key), collections):
            found[(False, str(key)) if str(key).startswith("group/") else (True, "")] = arguments
    return [found[key] for key in sorted(found)]


def _takes_defaults(module: str, key: str, collections: Iterable[str]) -> bool:
    """Whether a key of `module_defaults`, which names a module or a group, applies to that qualified module."""
    if not key.startswith("group/"):
        return qualified_name(key, collections) == module
    collection, _, group = key.removeprefix("group/").rpartition(".")
    own, _, short = module.rpartition(".")
    if collection not in ("", *_BUILTIN) and _SAME_AS.get(collection, collection) != own:
        return False
    if own == "community.okd":
        return group in ("okd", "openshift", "k8s")
    return own == "kubernetes.core" and short in _GROUPS.get(group, ())
