"""On which machine a task runs."""

from __future__ import annotations

from collections.abc import Mapping

from pytest_applier.inventory.host_choice import STAND_IN
from pytest_applier.inventory.hosts import LOCAL_NAMES
from pytest_applier.playbook.scopes import Scope
from pytest_applier.values.traced import Traced


def remote_host(scope: Scope) -> str | None:
    """None if it runs where Ansible does. So does the applier role, which reads the project's files, and its steps."""
    evaluator = scope.evaluator

    def text(raw: Traced | None) -> str:
        return str(evaluator.evaluate_partly(raw).value or "") if raw else ""

    variables: Mapping[str, Traced] = evaluator.variables
    if host := text(scope.inherited.get("delegate_to")):
        variables = evaluator.variables.hostvars.get(host) or {}
    elif scope.step:
        return None
    host = host or text(variables.get("inventory_hostname")) or "localhost"
    connection = text(variables.get("ansible_connection")) or text(scope.inherited.get("connection"))
    is_local = connection.rpartition(".")[2] == "local" or (text(variables.get("ansible_host")) or host) in LOCAL_NAMES
    return None if is_local else host


def may_be_local(host: str) -> bool:
    """A host that stands in for any may be this machine, so the project's files are taken to be on it."""
    return host == STAND_IN
