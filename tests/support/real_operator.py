"""Runs an operator's role with real Ansible on the variables that we derive, and compares what each leaves."""

import json

from pytest_applier.api.ansible_playbook import run_playbook
from pytest_applier.operators.reconciler import Reconciler

# The server or the operator's proxy sets these.
_NOT_THE_ROLES = ("uid", "resourceVersion", "creationTimestamp", "generation", "managedFields", "ownerReferences")


def predict(applier, monkeypatch, watches, **options):
    """Gives the run, and the variables and environment of its first reconciliation."""
    given = []
    derive = Reconciler.variables

    def spy(reconciler, *arguments):
        variables = derive(reconciler, *arguments)
        given.append((variables, reconciler._reconciliation.environment or {}))
        return variables

    monkeypatch.setattr(Reconciler, "variables", spy)
    run = applier.check(watches, **options)
    return run, *({name: traced.value for name, traced in part.items()} for part in given[0])


def reconcile(cluster, role, variables, folder):
    playbook = folder / "reconcile.yml"
    playbook.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "roles": [str(role)]}]))
    run_playbook(playbook, cluster, variables)


def content(held):
    metadata = {key: value for key, value in held["metadata"].items() if key not in _NOT_THE_ROLES}
    return {**{key: value for key, value in held.items() if key != "status"}, "metadata": metadata}
