"""`command` and `shell`: client command lines are interpreted, and nothing is run."""

from pytest_applier.playbook.modules.module import Module

_COMMAND = Module("commands.command:command", writes="commands.writing:may_write")
MODULES = {f"ansible.builtin.{name}": _COMMAND for name in ("command", "shell")}
LOOKUPS: dict[str, str] = {}
