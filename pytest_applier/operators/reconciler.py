"""One resource on the cluster: created, read back for each run, and at last marked for deletion."""

from __future__ import annotations

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.callers import COMMAND_LINE
from pytest_applier.cluster.client import Sent
from pytest_applier.cluster.writer import Command
from pytest_applier.operators.environment import POD_NAME
from pytest_applier.operators.parameters import as_stored, extra_variables
from pytest_applier.operators.reconciliation import Reconciliation
from pytest_applier.operators.samples import with_required
from pytest_applier.playbook.own_pod import OwnPod
from pytest_applier.playbook.world import World
from pytest_applier.values.findings import unverified
from pytest_applier.values.traced import Traced

_DELETED_AT = "2025-11-18T16:00:00Z"
_RUNNING = {
    "type": "Running",
    "status": "True",
    "reason": "Running",
    "message": "Running reconciliation",
    "lastTransitionTime": "2025-11-18T14:25:35Z",
}


class Reconciler:
    def __init__(self, world: World, reconciliation: Reconciliation) -> None:
        self._world = world
        self._reconciliation = reconciliation
        self._stored: Manifest = {}

    def create(self) -> bool:
        """False if the cluster refuses the resource. A refusal is reported."""
        world, (_, resource, label, schema, *_) = self._world, self._reconciliation
        check = world.tests.named(label, "", "resource", resource.location)
        world.delivery.attend(check)
        sent = self._send(resource)
        world.secrets.note_object(resource, None, sent.object, hidden=False, accepted=not sent.failure)
        if sent.failure and self._reconciliation.invented and not self._reconciliation.is_amended:
            message = f"the operator has no sample of this kind, and a made-up one will not do: {sent.failure.message}"
            check.add([unverified(message, resource.location, "add a sample, or pass `--applier-resource=FILE`")])
        else:
            check.add(sent.findings)
        if sent.failure and schema:
            # The operator is still worth checking with a sample that only lacks a field.
            sent = self._send(with_required(resource, schema.value))
        self._stored = sent.stored or sent.object
        if self._reconciliation.status and not sent.failure:
            self._stored = {**self._stored, "status": dict(self._reconciliation.status)}
            world.cluster.backend().seed(self._stored, self.namespace or "default")
        world.cluster.knowledge.owner = self._stored
        world.cluster.own_pod = OwnPod(POD_NAME, self.namespace, self._reconciliation.pod_labels)
        world.cluster.knowledge.runner_sets_conditions = self._reconciliation.watch.manages_status
        return not sent.failure

    def variables(self, finalizing: bool = False) -> dict[str, Traced]:
        watch, given, _, schema, *_ = self._reconciliation
        held = self._current()
        metadata = {key: value for key, value in held["metadata"].items() if key != "managedFields"}
        if watch.finalizer:
            metadata["finalizers"] = [*(metadata.get("finalizers") or ()), watch.finalizer_name]
        if finalizing:
            metadata["deletionTimestamp"] = _DELETED_AT
        held = {**held, "metadata": metadata}
        if watch.manages_status:
            status = held.get("status") or {}
            held["status"] = {**status, "conditions": [_RUNNING, *(status.get("conditions") or ())]}
        action = watch.finalizer if finalizing and watch.finalizer else watch.action
        return extra_variables(watch, action, as_stored(held, given, schema), self._reconciliation.image)

    def _send(self, resource: Traced) -> Sent:
        client = self._world.delivery.client
        sent = client.run(Command("create", caller=COMMAND_LINE), resource)
        return client.run(Command("apply", caller=COMMAND_LINE), resource) if sent.already_exists else sent

    @property
    def namespace(self) -> str:
        return str(self._stored["metadata"].get("namespace", ""))

    def status(self) -> object:
        return self._current().get("status")

    def _current(self) -> Manifest:
        cluster, watch, metadata = self._world.cluster, self._reconciliation.watch, self._stored["metadata"]
        resource = cluster.backend().resource(watch.api_version, watch.kind)
        held = resource and cluster.stored(resource, metadata.get("name", ""), metadata.get("namespace", ""))
        return {"apiVersion": watch.api_version, "kind": watch.kind, **(held or self._stored)}
