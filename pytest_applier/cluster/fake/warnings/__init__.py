"""What kube-apiserver says of an object that it accepts all the same, in its words."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Any

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.custom.served import ServedKind
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.schema.values import compact

# The module and the function for each type. They are imported on first use.
_WARNERS = {
    "apps.v1.DaemonSet": "workloads:daemon_set",
    "apps.v1.Deployment": "workloads:workload",
    "apps.v1.ReplicaSet": "workloads:workload",
    "apps.v1.StatefulSet": "workloads:stateful_set",
    "batch.v1.CronJob": "workloads:cron_job",
    "batch.v1.Job": "workloads:workload",
    "core.v1.Pod": "workloads:pod",
    "core.v1.PodTemplate": "workloads:pod_template",
    "core.v1.ReplicationController": "workloads:workload",
    "core.v1.PersistentVolume": "storage:volume",
    "core.v1.PersistentVolumeClaim": "storage:claim",
    "storage.v1.StorageClass": "storage:storage_class",
    "core.v1.Endpoints": "network:endpoints",
    "core.v1.Service": "network:service",
    "networking.v1.Ingress": "network:ingress",
    "networking.v1.NetworkPolicy": "network:network_policy",
    "core.v1.Secret": "credentials:secret",
    "core.v1.ServiceAccount": "credentials:service_account",
}
_STANDARD_FINALIZERS = ("kubernetes", "orphan", "foregroundDeletion")


def warnings_for(kind: ServedKind, body: Manifest, old: Manifest | None) -> tuple[str, ...]:
    """`body` is valid, and has its defaults."""
    if kind.resource.custom:
        return tuple(_custom_resource(kind, body, old))
    if kind.root not in _WARNERS:
        return ()
    return tuple(dict.fromkeys(_warner(kind.root)(At(body, (), []), At(old, (), []))))


@cache
def _warner(root: str) -> Any:
    module, _, function = _WARNERS[root].partition(":")
    return getattr(import_module(f"{__name__}.{module}"), function)


def _custom_resource(kind: ServedKind, body: Manifest, old: Manifest | None) -> Iterator[str]:
    if kind.deprecation:
        yield kind.deprecation
    added = set(body["metadata"].get("finalizers", ())).difference(old["metadata"].get("finalizers", ()) if old else ())
    for name in sorted(added) if kind.definition else ():
        if "/" not in name and name not in _STANDARD_FINALIZERS:
            wanted = "a domain-qualified finalizer name" + (" including a path (/)" if "." in name else "")
            why = "to avoid accidental conflicts with other finalizer writers"
            yield f"metadata.finalizers: {compact(name)}: prefer {wanted} {why}"
