"""Kinds that are asked for and never stored."""

from __future__ import annotations

from pytest_applier.cluster.backend import Manifest, Refusal, Resource
from pytest_applier.cluster.fake import refusals

# The fake has one user, who may do anything.
USER = "admin"
_RESERVED = ("openshift", "kubernetes", "kube")


def requested_project(resource: Resource, request: Manifest) -> list[Manifest]:
    """The Project, then what goes into it, by OpenShift's default project template."""
    name = request["metadata"]["name"]
    first_word, dash, _ = name.partition("-")
    if first_word in _RESERVED:
        why = f'starting with "{first_word}-"' if dash else f'with the name "{name}"'
        raise refusals.forbidden(resource, name, f"cannot request a project {why}", "project")
    annotations = {
        "openshift.io/description": request.get("description", ""),
        "openshift.io/display-name": request.get("displayName", ""),
        "openshift.io/requester": USER,
    }
    return [
        {"apiVersion": resource.api_version, "kind": "Project", "metadata": {"name": name, "annotations": annotations}},
        {
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "RoleBinding",
            "metadata": {"name": "admin"},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "admin"},
            "subjects": [{"apiGroup": "rbac.authorization.k8s.io", "kind": "User", "name": USER}],
        },
    ]


def answered_review(resource: Resource, review: Manifest) -> Manifest:
    if resource.kind == "SelfSubjectAccessReview":
        return {**review, "status": {"allowed": True}}
    if resource.kind == "SelfSubjectReview":
        return {**review, "status": {"userInfo": {"username": USER, "groups": ["system:masters"]}}}
    raise Refusal(405, "MethodNotAllowed", f"the fake cluster does not implement creating a {resource.kind}")
