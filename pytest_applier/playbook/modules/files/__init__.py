"""The modules that work on files, which are kept in memory."""

from pytest_applier.playbook.modules.module import Module

MODULES: dict[str, Module] = {}
LOOKUPS: dict[str, str] = {}
