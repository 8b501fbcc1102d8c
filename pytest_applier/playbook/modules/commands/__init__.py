"""`command` and `shell`: client command lines are interpreted, and nothing is run."""

from pytest_applier.playbook.modules.module import Module

MODULES: dict[str, Module] = {
    "ansible.builtin.command": Module("commands.command:command"),
    "ansible.builtin.shell": Module("commands.command:command"),
}
LOOKUPS: dict[str, str] = {}
