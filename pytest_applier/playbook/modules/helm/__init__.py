"""The Helm modules of kubernetes.core."""

from pytest_applier.playbook.modules.module import Module

MODULES: dict[str, Module] = {}
LOOKUPS: dict[str, str] = {}
