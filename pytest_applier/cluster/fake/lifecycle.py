"""What the server itself adds to certain kinds when they are created or updated."""

from __future__ import annotations

from collections.abc import Callable

from pytest_applier.cluster.backend import Manifest, Resource
from pytest_applier.cluster.rules.catalog import Structs
from pytest_applier.cluster.schema.values import copied, dig

_WITH_GENERATIONS = """
    Pod PodTemplate ReplicationController Deployment DaemonSet ReplicaSet StatefulSet Job CronJob Ingress
    IngressClass NetworkPolicy PodDisruptionBudget EndpointSlice CustomResourceDefinition
    MutatingWebhookConfiguration ValidatingWebhookConfiguration ValidatingAdmissionPolicy
    ValidatingAdmissionPolicyBinding FlowSchema PriorityLevelConfiguration PriorityClass DeploymentConfig
    BuildConfig ImageStream
"""
_KINDS_WITH_GENERATIONS = frozenset(_WITH_GENERATIONS.split())


def counts_generations(resource: Resource) -> bool:
    return resource.custom or resource.kind in _KINDS_WITH_GENERATIONS


def validated_structs(root: str, structs: Structs) -> Structs:
    """OpenShift holds only a pod template to Kubernetes' rules for the Kubernetes types that it embeds."""
    if not root.startswith("openshift."):
        return structs
    return [found for found in structs if found[0].startswith("openshift.") or found[2][:2] == ("spec", "template")]


def _pending(body: Manifest) -> None:
    body["status"] = {"phase": "Pending"}


def _name_by_uid(body: Manifest) -> None:
    body["metadata"].setdefault("name", body["metadata"]["uid"])


def _label_namespace(body: Manifest) -> None:
    if name := body["metadata"].get("name"):
        body["metadata"].setdefault("labels", {})["kubernetes.io/metadata.name"] = name


def _new_namespace(body: Manifest) -> None:
    _label_namespace(body)
    finalizers = body.setdefault("spec", {}).setdefault("finalizers", [])
    if "kubernetes" not in finalizers:
        finalizers.append("kubernetes")
    body["status"] = {"phase": "Active"}


def _new_job(body: Manifest) -> None:
    spec, metadata = body["spec"], body["metadata"]
    if spec.get("manualSelector"):
        return
    labels = spec["template"]["metadata"].setdefault("labels", {})
    for prefix in ("batch.kubernetes.io/", ""):
        labels.setdefault(f"{prefix}controller-uid", metadata["uid"])
        labels.setdefault(f"{prefix}job-name", metadata.get("name", ""))
    selected = spec.setdefault("selector", {}).setdefault("matchLabels", {})
    selected.setdefault("batch.kubernetes.io/controller-uid", metadata["uid"])
    metadata.setdefault("labels", dict(labels))


def _establish(body: Manifest) -> None:
    """A definition is served at once, which clients wait to see."""
    when = body["metadata"]["creationTimestamp"]
    reasons = {"NamesAccepted": "NoConflicts", "Established": "InitialNamesAccepted"}
    stored = [version["name"] for version in body["spec"].get("versions", ()) if version["storage"]]
    body["status"] = {
        "acceptedNames": copied(body["spec"]["names"]),
        "conditions": [
            {"type": name, "status": "True", "reason": reason, "lastTransitionTime": when}
            for name, reason in reasons.items()
        ],
        "storedVersions": list(dict.fromkeys((dig(body, "status", "storedVersions") or []) + stored)),
    }


_ON_CREATE: dict[str, Callable[[Manifest], None]] = {
    "core.v1.Namespace": _new_namespace,
    "openshift.project.v1.Project": _new_namespace,
    "core.v1.LimitRange": _name_by_uid,
    "core.v1.Pod": _pending,
    "core.v1.PersistentVolume": _pending,
    "core.v1.PersistentVolumeClaim": _pending,
    "batch.v1.Job": _new_job,
    "apiextensions.v1.CustomResourceDefinition": _establish,
}


def on_create(root: str, body: Manifest) -> None:
    if root in _ON_CREATE:
        _ON_CREATE[root](body)


def on_update(root: str, body: Manifest, old: Manifest) -> None:
    if _ON_CREATE.get(root) is _new_namespace:
        _label_namespace(body)
        body.update({key: copied(old[key]) for key in ("spec", "status") if key in old})
    elif _ON_CREATE.get(root) is _establish:
        _establish(body)
    elif root == "core.v1.Service":
        _keep_allocations(body["spec"], old)


def _keep_allocations(spec: Manifest, old: Manifest) -> None:
    """An update that leaves out an address or a node port keeps the one it has."""
    if spec["type"] != "ExternalName":
        for key in ("clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"):
            if not spec.get(key) and dig(old, "spec", key):
                spec[key] = copied(old["spec"][key])
    elif spec.get("clusterIP") == dig(old, "spec", "clusterIP"):
        for key in ("clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"):
            spec.pop(key, None)
    before = {port.get("name", ""): port.get("nodePort") for port in dig(old, "spec", "ports") or ()}
    exposed = spec["type"] in ("NodePort", "LoadBalancer")
    for port in spec.get("ports", ()):
        held = before.get(port.get("name", ""))
        if held and exposed and not port.get("nodePort"):
            port["nodePort"] = held
        elif held and not exposed and port.get("nodePort") == held:
            del port["nodePort"]
    if spec["type"] != dig(old, "spec", "type"):
        # What only the former type had a use for goes with it.
        unused = [] if spec["type"] == "LoadBalancer" else ["allocateLoadBalancerNodePorts", "loadBalancerClass"]
        unused += [] if exposed or spec.get("externalIPs") else ["externalTrafficPolicy"]
        for key in unused:
            if spec.get(key) == dig(old, "spec", key):
                spec.pop(key, None)
