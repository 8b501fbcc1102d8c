"""The controllers that make Pods. Every rollout succeeds at once."""

from __future__ import annotations

import json
import zlib

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.schema.values import copied, dig
from pytest_applier.cluster.settling.namespace import Namespace, condition, name_of

# A workload with more replicas than this is reported ready, with this many Pods.
MOST_PODS = 100
_REVISION = "deployment.kubernetes.io/revision"
_TEMPLATE_HASH = "pod-template-hash"
_REVISION_HASH = "controller-revision-hash"
_DEPLOYED_TEMPLATE = "pytest-applier/template-hash"
_HASH_LETTERS = "bcdfghjklmnpqrstvwxz2456789"


def _hash(template: Manifest) -> str:
    number = zlib.crc32(json.dumps(template, sort_keys=True).encode())
    return "".join(_HASH_LETTERS[ord(digit) % len(_HASH_LETTERS)] for digit in f"{number:010}")


def _template(workload: Manifest) -> Manifest:
    return dig(workload, "spec", "template") or {}


def _labelled(template: Manifest, labels: dict[str, str]) -> Manifest:
    metadata = template.get("metadata", {})
    return {**template, "metadata": {**metadata, "labels": {**metadata.get("labels", {}), **labels}}}


def _replicas(workload: Manifest) -> int:
    return max(workload.get("spec", {}).get("replicas", 1), 0)


def _counts(count: int, *fields: str) -> Manifest:
    """Go leaves out a count of zero."""
    return dict.fromkeys(fields, count or None)


def _observed(workload: Manifest) -> Manifest:
    return {"observedGeneration": workload["metadata"].get("generation")}


def _make_pod(namespace: Namespace, owner: Manifest, template: Manifest, **naming: str) -> bool:
    metadata = {key: value for key, value in template.get("metadata", {}).items() if key in ("labels", "annotations")}
    return namespace.create("Pod", metadata | naming, owner, spec=template.get("spec", {})) is not None


def _keep_pods(namespace: Namespace, owner: Manifest, template: Manifest, wanted: int) -> int:
    """Gives how many count as ready."""
    pods, needed = namespace.owned_by(owner, "Pod"), min(wanted, MOST_PODS)
    for pod in pods[needed:]:
        namespace.delete(pod)
    for count in range(len(pods), needed):
        if not _make_pod(namespace, owner, template, generateName=f"{name_of(owner)}-"):
            return count
    return wanted


def _remove_outdated(namespace: Namespace, owner: Manifest, revision: str) -> None:
    for pod in namespace.owned_by(owner, "Pod"):
        if dig(pod, "metadata", "labels", _REVISION_HASH) != revision:
            namespace.delete(pod)


def replica_set(namespace: Namespace, body: Manifest) -> None:
    """Also a ReplicationController."""
    ready = _keep_pods(namespace, body, _template(body), _replicas(body))
    counts = _counts(ready, "fullyLabeledReplicas", "readyReplicas", "availableReplicas")
    namespace.report(body, replicas=ready, **counts, **_observed(body))


def _roll_out(namespace: Namespace, owner: Manifest, current: Manifest) -> int:
    """Moves the replicas to the current ReplicaSet or ReplicationController, and gives how many are ready."""
    for each in namespace.owned_by(owner, current["kind"]):
        namespace.change(each, {"spec": {"replicas": _replicas(owner) if each is current else 0}})
        replica_set(namespace, each)
    return dig(current, "status", "readyReplicas") or 0


def _rolled_out(owner: Manifest, ready: int, reason: str) -> list[Manifest]:
    available = condition(owner, "Available", reason="MinimumReplicasAvailable")
    return [available, condition(owner, "Progressing", reason=reason)] if ready == _replicas(owner) else []


def deployment(namespace: Namespace, body: Manifest) -> None:
    if dig(body, "spec", "paused"):
        return
    label = {_TEMPLATE_HASH: _hash(_template(body))}
    name, template = f"{name_of(body)}-{label[_TEMPLATE_HASH]}", _labelled(_template(body), label)
    revisions = {name_of(each): _revision(each) for each in namespace.owned_by(body, "ReplicaSet")}
    latest = max(revisions.values(), default=0)
    annotations = {_REVISION: str(latest if revisions.get(name) == latest else latest + 1)}
    selector = dig(body, "spec", "selector") or {}
    current = namespace.find("ReplicaSet", name) or namespace.create(
        "ReplicaSet",
        {"name": name, "labels": template["metadata"]["labels"]},
        body,
        spec={"selector": {**selector, "matchLabels": selector.get("matchLabels", {}) | label}, "template": template},
    )
    if current:
        for each in (current, body):
            namespace.change(each, {"metadata": {"annotations": annotations}})
        ready = _roll_out(namespace, body, current)
        counts = _counts(ready, "replicas", "updatedReplicas", "readyReplicas", "availableReplicas")
        counts |= _counts(_replicas(body) - ready, "unavailableReplicas")
        conditions = _rolled_out(body, ready, "NewReplicaSetAvailable")
        namespace.report(body, **counts, **_observed(body), conditions=conditions or None)


def _revision(replica_set: Manifest) -> int:
    text = str(dig(replica_set, "metadata", "annotations", _REVISION))
    return int(text) if text.isdecimal() else 0


def _with_triggered_images(config: Manifest) -> Manifest:
    template: Manifest = copied(_template(config))
    containers = [*(dig(template, "spec", "initContainers") or ()), *(dig(template, "spec", "containers") or ())]
    for trigger in dig(config, "spec", "triggers") or ():
        for container in containers:
            is_named = container.get("name") in (dig(trigger, "imageChangeParams", "containerNames") or ())
            if is_named and not container.get("image", "").strip():
                container["image"] = dig(trigger, "imageChangeParams", "from", "name")
    return template


def deployment_config(namespace: Namespace, body: Manifest) -> None:
    if dig(body, "spec", "paused"):
        return
    template, version = _with_triggered_images(body), dig(body, "status", "latestVersion") or 0
    current = namespace.find("ReplicationController", f"{name_of(body)}-{version}")
    if dig(current, "metadata", "annotations", _DEPLOYED_TEMPLATE) != _hash(template):
        version += 1
        name = f"{name_of(body)}-{version}"
        annotations = {
            _DEPLOYED_TEMPLATE: _hash(template),
            "openshift.io/deployment-config.name": name_of(body),
            "openshift.io/deployment-config.latest-version": str(version),
            "openshift.io/deployment.phase": "Complete",
        }
        labels = {"openshift.io/deployment-config.name": name_of(body)}
        spec = {"template": _labelled(template, {"deployment": name, "deploymentconfig": name_of(body)})}
        metadata = {"name": name, "labels": labels, "annotations": annotations}
        current = namespace.create("ReplicationController", metadata, body, spec=spec)
    if current:
        ready = _roll_out(namespace, body, current)
        counts = dict.fromkeys(("replicas", "updatedReplicas", "availableReplicas"), ready)
        counts |= {"unavailableReplicas": _replicas(body) - ready} | _counts(ready, "readyReplicas")
        conditions = _rolled_out(body, ready, "NewReplicationControllerAvailable")
        namespace.report(body, **counts, **_observed(body), latestVersion=version, conditions=conditions or None)


def daemon_set(namespace: Namespace, body: Manifest) -> None:
    """As on a cluster of one node."""
    revision = _hash(_template(body))
    _remove_outdated(namespace, body, revision)
    ready = _keep_pods(namespace, body, _labelled(_template(body), {_REVISION_HASH: revision}), 1)
    counts = _counts(ready, "updatedNumberScheduled", "numberAvailable") | _counts(1 - ready, "numberUnavailable")
    namespace.report(
        body, desiredNumberScheduled=1, currentNumberScheduled=ready, numberReady=ready, **counts, **_observed(body)
    )


def stateful_set(namespace: Namespace, body: Manifest) -> None:
    revision, first = f"{name_of(body)}-{_hash(_template(body))}"[-63:], dig(body, "spec", "ordinals", "start") or 0
    names = [f"{name_of(body)}-{first + index}" for index in range(min(_replicas(body), MOST_PODS))]
    _remove_outdated(namespace, body, revision)
    for pod in namespace.owned_by(body, "Pod"):
        if name_of(pod) not in names:
            namespace.delete(pod)
    missing = [
        name for name in names if not namespace.find("Pod", name) and not _member(namespace, body, name, revision)
    ]
    ready = len(names) - len(missing) if missing else _replicas(body)
    counts = _counts(ready, "readyReplicas", "currentReplicas", "updatedReplicas") | _observed(body)
    namespace.report(
        body, replicas=ready, availableReplicas=ready, currentRevision=revision, updateRevision=revision, **counts
    )


def _member(namespace: Namespace, owner: Manifest, name: str, revision: str) -> bool:
    """Makes one Pod of a StatefulSet, and its claims."""
    template = _labelled(_template(owner), {_REVISION_HASH: revision, "statefulset.kubernetes.io/pod-name": name})
    volumes = {volume.get("name"): volume for volume in dig(template, "spec", "volumes") or ()}
    for claim in dig(owner, "spec", "volumeClaimTemplates") or ():
        volume = dig(claim, "metadata", "name")
        metadata = {"name": f"{volume}-{name}", "labels": dig(owner, "spec", "selector", "matchLabels")}
        if not namespace.find("PersistentVolumeClaim", metadata["name"]):
            namespace.create("PersistentVolumeClaim", metadata, spec=claim.get("spec"))
        volumes[volume] = {"name": volume, "persistentVolumeClaim": {"claimName": metadata["name"]}}
    own = {"hostname": name, "subdomain": dig(owner, "spec", "serviceName"), "volumes": list(volumes.values())}
    return _make_pod(namespace, owner, {**template, "spec": template.get("spec", {}) | own}, name=name)


def job(namespace: Namespace, body: Manifest) -> None:
    if dig(body, "spec", "suspend") or dig(body, "status", "conditions"):
        return
    wanted, made = body.get("spec", {}).get("completions", 1), body["metadata"]["creationTimestamp"]
    if _keep_pods(namespace, body, _template(body), wanted) == wanted:
        conditions = [condition(body, name, reason="CompletionsReached") for name in ("SuccessCriteriaMet", "Complete")]
        namespace.report(body, succeeded=wanted, ready=0, startTime=made, completionTime=made, conditions=conditions)
