"""What the controllers of a running cluster would add to what we store."""

from __future__ import annotations

from typing import Any

from pytest_applier.cluster.backend import Backend, Manifest, Resource
from pytest_applier.cluster.knowledge import ObjectKey
from pytest_applier.cluster.schema.values import dig

_SECURITY_ANNOTATIONS = tuple(
    ("metadata", "annotations", f"openshift.io/sa.scc.{name}") for name in ("uid-range", "supplemental-groups", "mcs")
)
# OpenShift puts certificates in a ConfigMap that is marked so.
_INJECTIONS = ("/inject-cabundle", "/inject-trusted-cabundle")
# Fields other than `status`.
_FILLED_IN: dict[str, tuple[tuple[str, ...], ...]] = {
    "Route": (("spec", "host"),),
    "Service": (("spec", "clusterIP"),),
    "ServiceAccount": (("secrets",), ("imagePullSecrets",)),
    "PersistentVolumeClaim": (("spec", "volumeName"), ("spec", "storageClassName")),
    "Pod": (("spec", "nodeName"),),
    "Namespace": _SECURITY_ANNOTATIONS,
    "Project": _SECURITY_ANNOTATIONS,
}
_DEPLOYMENT, _STATEFUL_SET = ("apps/v1", "Deployment"), ("apps/v1", "StatefulSet")
_DEPLOYMENT_CONFIG, _CRON_JOB = ("apps.openshift.io/v1", "DeploymentConfig"), ("batch/v1", "CronJob")
_MADE_FROM = {
    "Pod": (_DEPLOYMENT, _STATEFUL_SET, _DEPLOYMENT_CONFIG, _CRON_JOB, ("apps/v1", "DaemonSet"), ("batch/v1", "Job")),
    "ReplicaSet": (_DEPLOYMENT,),
    "ReplicationController": (_DEPLOYMENT_CONFIG,),
    "PersistentVolumeClaim": (_STATEFUL_SET,),
    "Job": (_CRON_JOB,),
    "Endpoints": (("v1", "Service"),),
    "EndpointSlice": (("v1", "Service"),),
    "Build": (("build.openshift.io/v1", "BuildConfig"),),
    "ImageStreamTag": (("image.openshift.io/v1", "ImageStream"),),
}
_IN_EVERY_NAMESPACE = {
    "ServiceAccount": ("", "default", "builder", "deployer"),
    "ConfigMap": ("kube-root-ca.crt", "openshift-service-ca.crt"),
    "Event": ("",),
}


def may_make(backend: Backend, key: ObjectKey, labels: str) -> bool:
    """Whether a controller may have made such an object from one that is stored."""
    if key.name in _IN_EVERY_NAMESPACE.get(key.kind, ()):
        return True
    resources = filter(None, (backend.resource(*source) for source in _MADE_FROM.get(key.kind, ())))
    sources = (source for resource in resources for source in backend.select(resource, key.namespace or None))
    return any(source["metadata"]["name"] in key.name if key.name else _passes_on(source, labels) for source in sources)


def _passes_on(source: Manifest, selector: str) -> bool:
    """A controller adds labels of its own, so only one that the template gives another value rules it out."""
    from pytest_applier.cluster.selectors import parse_labels

    labels = dig(source, "spec", "template", "metadata", "labels")
    if not isinstance(labels, dict):
        return True
    return all(wanted.holds(labels) for wanted in parse_labels(selector) if wanted.key in labels)


def missing_fields(manifest: Manifest, resource: Resource) -> list[tuple[str, ...]]:
    paths = list(_FILLED_IN.get(resource.kind, ()))
    marks = [*(dig(manifest, "metadata", "annotations") or ()), *(dig(manifest, "metadata", "labels") or ())]
    is_injected = resource.kind == "ConfigMap" and any(str(mark).endswith(_INJECTIONS) for mark in marks)
    if is_injected or manifest.get("type") == "kubernetes.io/service-account-token":
        paths.append(("data",))
    missing = [path for path in paths if not dig(manifest, *path)]
    has_status = "status" in manifest or "status" in resource.subresources or resource.custom
    return [*missing, ("status",)] if has_status and _is_blank(manifest.get("status")) else missing


def _is_blank(status: Any) -> bool:
    """Whether it holds only what the API server puts in a new object."""
    if isinstance(status, dict):
        return all(key == "qosClass" or _is_blank(value) for key, value in status.items())
    return not status or status in ("Pending", "New")
