"""`command` and `shell`: client command lines are interpreted, and nothing is run."""

from pytest_applier.playbook.modules.module import Module

_COMMAND = Module("commands.command:command", writes="commands.writing:may_write")
MODULES = {f"ansible.builtin.{name}": _COMMAND for name in ("command", "shell")}
MODULES["ansible.builtin.raw"] = _COMMAND
MODULES["ansible.builtin.script"] = Module("commands.command:script")
MODULES |= dict.fromkeys(
    ("ansible.builtin.kube", "kubernetes_sigs.kubespray.kube"), Module("commands.kube:kube", writes=True)
)
LOOKUPS: dict[str, str] = {}
