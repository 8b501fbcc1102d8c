"""The environment of an operator's process, from its image and its Deployment."""

from __future__ import annotations

import os
import re
from contextlib import suppress

from pytest_applier.cluster.custom.search import excerpts_with_kind, keep_for_quoting, likeliest_first
from pytest_applier.operators.image import HOME, Image, filled_in
from pytest_applier.project import Project
from pytest_applier.values.findings import ApplierError, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import unknown

# The runner writes one for each run.
_KUBECONFIG = "/tmp/kubeconfig"
POD_NAME = "operator"
_RUNS_ANSIBLE = r"\bANSIBLE_[A-Z]|\bWATCH_NAMESPACE\b|leader-election-id"
_NOT_THE_OPERATOR = {"roles", "molecule", "testing", "test", "tests"}


def read_environment(project: Project, root: str, image: Image, namespace: str) -> dict[str, Traced] | None:
    """None if the project has no Deployment for it. The operator is taken to run in its resource's namespace."""
    pods = [template.at(["spec"]) for template in _pod_templates(project, root)]
    if not pods:
        return None
    environment = {"HOME": Traced(HOME), **image.environment}
    for container in (container for pod in pods for container in _members(pod.get("containers"))):
        for entry in _members(container.get("env")):
            if name := entry.get("name"):
                environment[str(name.value)] = _value(entry, str(name.value), namespace)
    return {**environment, **dict.fromkeys(("KUBECONFIG", "K8S_AUTH_KUBECONFIG"), Traced(_KUBECONFIG))}


def read_pod_labels(project: Project, root: str) -> dict[str, str]:
    mappings = (template.at(["metadata", "labels"]) for template in _pod_templates(project, root))
    return {key: one.value for labels in mappings for key, one in labels.items() if isinstance(one.value, str)}


def _pod_templates(project: Project, root: str) -> list[Traced]:
    return [*_pods(project, root, "ClusterServiceVersion"), *_pods(project, root, "Deployment")]


def _pods(project: Project, root: str, kind: str) -> list[Traced]:
    """Of the likeliest ClusterServiceVersion, or of each Deployment and patch. A later one's variables win."""
    pods: list[Traced] = []
    for excerpt in likeliest_first(excerpts_with_kind(project, root, kind), root):
        folders = set(os.path.relpath(excerpt.file, root).split(os.sep))
        if folders & _NOT_THE_OPERATOR or not ("manager" in folders or re.search(_RUNS_ANSIBLE, excerpt.text)):
            continue
        with suppress(ApplierError):
            pods[:0] = [spec.at(["template"]) for one in excerpt.objects() for spec in _deployment_specs(one)]
            keep_for_quoting(project, excerpt.file)
        if pods and kind != "Deployment":
            break
    return pods


def _deployment_specs(manifest: Traced) -> list[Traced]:
    if manifest.value["kind"] == "Deployment":
        return [manifest.at(["spec"])]
    return [one.at(["spec"]) for one in manifest.at(["spec", "install", "spec", "deployments"]).members()]


def _members(node: Traced | None) -> list[Traced]:
    return node.members() if node else []


def _value(entry: Traced, name: str, namespace: str) -> Traced:
    source = entry.get("valueFrom")
    if source is None:
        value = entry.get("value") or Traced(None, entry.location)
        return filled_in(value.becomes("" if value.value is None else value.spelling or str(value.value)))
    field = str(source.at(["fieldRef", "fieldPath"]).value)
    if field == "metadata.name":
        return Traced(POD_NAME, source.location, unsafe=True)
    if field == "metadata.namespace" or "olm.targetNamespaces" in field:
        return Traced(namespace, source.location, unsafe=True)
    return unknown(unverified(f"the operator's `{name}` comes from the cluster", source.location))
