"""Which module a name means, as Ansible resolves it."""

from __future__ import annotations

from collections.abc import Iterable

from pytest_applier.playbook.modules import commands, files, helm, kubernetes
from pytest_applier.playbook.modules.module import Module

_PACKAGES = (commands, files, helm, kubernetes)
MODULES: dict[str, Module] = {
    "ansible.builtin.set_fact": Module("basic:set_fact"),
    "ansible.builtin.debug": Module("basic:debug"),
    "ansible.builtin.assert": Module("basic:assert_"),
    "ansible.builtin.fail": Module("basic:fail"),
    "ansible.builtin.include_vars": Module("include_vars:include_vars"),
    **{name: module for package in _PACKAGES for name, module in package.MODULES.items()},
}
# By each name that a template may use: `file:function`, which takes the `World`, terms, options and location.
LOOKUPS: dict[str, str] = {name: handler for package in _PACKAGES for name, handler in package.LOOKUPS.items()}
NOT_MODELLED = Module("basic:not_modelled")

_BUILTIN = ("ansible.builtin", "ansible.legacy")
# A collection that redirects to another, or is the same code under another name.
_SAME_AS = {"community.kubernetes": "kubernetes.core", "redhat.openshift": "community.okd"}
# They came with Ansible 2.9, so their short names still lead to the collection.
_ROUTED = ("k8s", "k8s_auth", "k8s_facts", "k8s_info", "k8s_scale", "k8s_service")


def qualified_name(typed: str, collections: Iterable[str] = ()) -> str:
    """`collections` are those that the task, its role or its play names for short names."""
    collection, _, short = typed.rpartition(".")
    if collection and collection not in _BUILTIN:
        return f"{_SAME_AS.get(collection, collection)}.{short}"
    for listed in () if collection else collections:
        if (name := f"{_SAME_AS.get(listed, listed)}.{short}") in MODULES:
            return name
    return f"kubernetes.core.{short}" if short in _ROUTED else f"ansible.builtin.{short}"
