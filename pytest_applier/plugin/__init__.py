"""The pytest plugin. This module loads on every run, on Python 2.7 too, so it imports the rest only when asked."""

import os
import sys

import pytest

from pytest_applier.options import BARE, OPTIONS, SWITCH, TEXT, TEXTS
from pytest_applier.portable.fixtures import applier_http

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HAS_CORE = sys.version_info >= (3, 10)
if HAS_CORE:
    from pytest_applier.plugin.fixtures import *  # noqa: F403

_INI_TYPES = {SWITCH: "bool", TEXT: None, TEXTS: "linelist"}  # type: dict[str, Any]


def pytest_addoption(parser):
    # type: (pytest.Parser) -> None
    group = parser.getgroup("applier", "checking Ansible playbooks, roles, operators and applier inventories")
    for name, kind, placeholder, help in OPTIONS:
        how = {"action": "store_true"} if kind == SWITCH else {"metavar": placeholder}  # type: dict[str, Any]
        if kind == TEXTS:
            how["action"] = "append"
        if name in BARE:
            how.update(nargs="?", const=BARE[name])
        group.addoption("--applier-" + name.replace("_", "-"), dest="applier_" + name, default=None, help=help, **how)
        parser.addini("applier_" + name, help, type=_INI_TYPES[kind])


def pytest_addhooks(pluginmanager):
    # type: (pytest.PytestPluginManager) -> None
    pluginmanager.add_hookspecs(_Hooks)


class _Hooks:
    @pytest.hookspec(historic=True)
    def pytest_applier_configure(self, registry):
        # type: (Any) -> None
        """Adds filters, lookups and stand-in facts: `add_filter`, `add_lookup` and `add_step_facts`."""


def pytest_configure(config):
    # type: (pytest.Config) -> None
    config.addinivalue_line("markers", "applier: a check of a playbook, role, operator or applier inventory")
    config.addinivalue_line("markers", "applier_toolchain(*toolchains): run the test once for each toolchain")
    if config.option.help:
        return
    if not _is_asked_for(config):
        if config.getoption("applier_fail_under"):
            raise pytest.UsageError("--applier-fail-under would check nothing without --applier-check")
        if HAS_CORE:
            from pytest_applier.plugin.idle import warn_of_idle_options

            warn_of_idle_options(config)
        return
    if not HAS_CORE:
        raise pytest.UsageError(
            "--applier-check and --applier-inventory need Python 3.10 or later: run them there, with"
            " --applier-toolchain=python=2.7 to check what the role does on Python 2"
        )
    from pytest_applier.plain_imports import import_plainly

    import_plainly()
    from pytest_applier.plugin.garbage import few_collections, keep_until_exit

    with few_collections():
        from pytest_applier.plugin.gate import Gate

        keep_until_exit(config)

    config.pluginmanager.register(Gate(config), "applier-gate")


def _is_asked_for(config):
    # type: (pytest.Config) -> bool
    if config.getoption("applier_playbook"):
        return True
    for name in ("applier_check", "applier_inventory", "applier_profile"):
        if config.getoption(name) or config.getini(name):
            return True
    # A pasted id starts with a folder or a YAML file, which few other tests' do.
    starts = [argument.partition("::")[0] for argument in config.args if "::" in argument]
    return any(os.path.isdir(start) or (start.endswith((".yml", ".yaml")) and _is_ours(start)) for start in starts)


def _is_ours(path):
    # type: (str) -> bool
    """Other plugins collect YAML files too."""
    if not HAS_CORE or not os.path.isfile(path):
        return False
    from pytest_applier.inventory import layout, recognising

    return os.path.basename(path).startswith("watches") or layout.written_as_playbook(recognising.text_of(path))
