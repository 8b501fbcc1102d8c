"""Which plugin a name means. Ansible's own go by their short names here, and a collection's by their full ones."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import Any

from pytest_applier.releases.ansible import Ansible
from pytest_applier.values.near_misses import edited_letters

_OWN_PREFIXES = ("ansible.builtin.", "ansible.legacy.")
# Commonest first: a module is only imported if the name is in none before it.
_MODULES = {
    "filter": (
        "choices",
        "texts",
        "formats",
        "structures",
        "numbers",
        "patterns",
        "jinja_filters",
        "chance",
        "clock",
        "file_lookups",
    ),
    "test": ("checks", "patterns"),
    "lookup": (
        *("variable_lookups", "file_lookups", "template_lookup", "loop_lookups"),
        *("passwords", "outside_lookups", "table_lookups"),
    ),
}
_COLLECTION_MODULES: dict[str, dict[str, tuple[str, ...]]] = {
    "filter": {
        "community.general": ("queries", "chance", "community_general"),
        "kubernetes.core": ("kubernetes",),
        "ansible.utils": ("addresses", "ansible_utils"),
    },
    "test": {"ansible.utils": ("addresses",)},
    "lookup": {
        "community.general": ("loop_lookups", "passwords", "variable_lookups"),
        "ansible.utils": ("ansible_utils",),
    },
}
# Plugins that were Ansible's own up to 2.9, and still answer to their short names.
_MOVED = {
    "filter": {
        "community.general": "json_query random_mac",
        "kubernetes.core": "k8s_config_resource_name",
        "ansible.utils": "cidr_merge hwaddr ip4_hex ipaddr ipmath ipsubnet ipv4 ipv6 ipwrap network_in_network"
        " network_in_usable next_nth_usable nthhost previous_nth_usable reduce_on_network slaac",
    },
    "test": {},
    "lookup": {
        "community.general": "cartesian consul_kv dig dnstxt etcd filetree flattened keyring passwordstore redis",
        "community.hashi_vault": "hashi_vault",
        "kubernetes.core": "k8s openshift",
    },
}
_RENAMED_COLLECTIONS = {"community.kubernetes": "kubernetes.core"}
_NOT_MODELLED = {
    "filter": {"urlize", "vault", "unvault"},
    "test": {"escaped", "mount", "is_mount", "same_file", "is_same_file", "vault_encrypted", "vaulted_file"},
    "lookup": {"config", "inventory_hostnames", "unvault"},
}


@cache
def _homes(kind: str) -> dict[str, str]:
    return {name: collection for collection, names in _MOVED[kind].items() for name in names.split()}


def resolve(kind: str, name: str, ansible: Ansible) -> str:
    if ansible.collections and name.startswith(_OWN_PREFIXES):
        name = name.split(".", 2)[2]
    collection, _, short = name.rpartition(".")
    home = _homes(kind).get(short)
    if home and (not collection or (collection, home) == ("ansible.netcommon", "ansible.utils")):
        return f"{home}.{short}"
    return f"{_RENAMED_COLLECTIONS[collection]}.{short}" if collection in _RENAMED_COLLECTIONS else name


def _table(kind: str, module: str) -> dict[str, Any]:
    table: dict[str, Any] = getattr(import_module(f"{__package__}.{module}"), f"{kind.upper()}S")
    return table


@cache
def find(kind: str, resolved: str) -> Any:
    """The Plugin or Lookup, or None."""
    collection = resolved.rpartition(".")[0]
    for module in _COLLECTION_MODULES[kind].get(collection, ()) if collection else _MODULES[kind]:
        if found := _table(kind, module).get(resolved):
            return found
    return None


def modelled_names(kind: str) -> set[str]:
    modules = [*_MODULES[kind], *(module for listed in _COLLECTION_MODULES[kind].values() for module in listed)]
    return {name for module in modules for name in _table(kind, module)}


@cache
def own_names(kind: str) -> frozenset[str]:
    """Every short name that Ansible itself answers to."""
    modelled = {name for module in _MODULES[kind] for name in _table(kind, module) if "." not in name}
    return frozenset(modelled | _NOT_MODELLED[kind] | _homes(kind).keys())


def meant(kind: str, name: str) -> str | None:
    """The plugin of Ansible's that `name` is one slip of the keyboard away from."""
    if name in own_names(kind) or not 4 <= len(name) <= 40:
        return None
    return min((known for known in own_names(kind) if len(known) >= 3 and _is_one_slip(name, known)), default=None)


def _is_one_slip(typed: str, known: str) -> bool:
    """One edit, or only the case and the underscores. A digit at the end makes another plugin's name."""
    if typed.lower().replace("_", "") == known.replace("_", ""):
        return True
    is_numbered = typed[-1].isdigit() and (typed.startswith(known) or known.startswith(typed))
    return bool(edited_letters(typed, known)) and not is_numbered
