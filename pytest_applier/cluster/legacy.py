"""API versions that current servers no longer serve."""

from __future__ import annotations

from functools import cache
from typing import Any

from pytest_applier.records import NamedTuple


class Legacy(NamedTuple):
    successor: str | None
    removed_in: str
    # An OpenShift kind under plain `v1`.
    groupless: bool = False


_WORKLOADS = "Deployment DaemonSet ReplicaSet"
_RBAC = "Role RoleBinding ClusterRole ClusterRoleBinding"
_FLOW_CONTROL = "FlowSchema PriorityLevelConfiguration"
_ACCESS_REVIEWS = "LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview"

# API version, kinds, successor (a bare version stays in the group), and the release that stopped serving it.
_REMOVED = (
    ("extensions/v1beta1", _WORKLOADS, "apps/v1", "1.16"),
    ("extensions/v1beta1", "NetworkPolicy", "networking.k8s.io/v1", "1.16"),
    ("extensions/v1beta1", "PodSecurityPolicy", None, "1.16"),
    ("extensions/v1beta1", "Ingress", "networking.k8s.io/v1", "1.22"),
    ("extensions/v1beta1", "HorizontalPodAutoscaler", "autoscaling/v1", "1.6"),
    ("extensions/v1beta1", "Job", "batch/v1", "1.6"),
    ("apps/v1beta1", "Deployment StatefulSet ControllerRevision", "v1", "1.16"),
    ("apps/v1beta2", f"{_WORKLOADS} StatefulSet ControllerRevision", "v1", "1.16"),
    ("batch/v2alpha1", "CronJob", "v1", "1.21"),
    ("admissionregistration.k8s.io/v1beta1", "MutatingWebhookConfiguration", "v1", "1.22"),
    ("admissionregistration.k8s.io/v1beta1", "ValidatingWebhookConfiguration", "v1", "1.22"),
    ("apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", "v1", "1.22"),
    ("apiregistration.k8s.io/v1beta1", "APIService", "v1", "1.22"),
    ("authentication.k8s.io/v1beta1", "TokenReview", "v1", "1.22"),
    ("authorization.k8s.io/v1beta1", _ACCESS_REVIEWS, "v1", "1.22"),
    ("certificates.k8s.io/v1beta1", "CertificateSigningRequest", "v1", "1.22"),
    ("coordination.k8s.io/v1beta1", "Lease", "v1", "1.22"),
    ("networking.k8s.io/v1beta1", "Ingress IngressClass", "v1", "1.22"),
    ("rbac.authorization.k8s.io/v1beta1", _RBAC, "v1", "1.22"),
    ("rbac.authorization.k8s.io/v1alpha1", _RBAC, "v1", "1.23"),
    ("scheduling.k8s.io/v1beta1", "PriorityClass", "v1", "1.22"),
    ("storage.k8s.io/v1beta1", "CSIDriver CSINode StorageClass VolumeAttachment", "v1", "1.22"),
    ("autoscaling/v2beta1", "HorizontalPodAutoscaler", "v2", "1.25"),
    ("batch/v1beta1", "CronJob", "v1", "1.25"),
    ("discovery.k8s.io/v1beta1", "EndpointSlice", "v1", "1.25"),
    ("events.k8s.io/v1beta1", "Event", "v1", "1.25"),
    ("node.k8s.io/v1beta1", "RuntimeClass", "v1", "1.25"),
    ("policy/v1beta1", "PodDisruptionBudget", "v1", "1.25"),
    ("policy/v1beta1", "PodSecurityPolicy", None, "1.25"),
    ("autoscaling/v2beta2", "HorizontalPodAutoscaler", "v2", "1.26"),
    ("flowcontrol.apiserver.k8s.io/v1beta1", _FLOW_CONTROL, "v1", "1.26"),
    ("storage.k8s.io/v1beta1", "CSIStorageCapacity", "v1", "1.27"),
    ("flowcontrol.apiserver.k8s.io/v1beta2", _FLOW_CONTROL, "v1", "1.29"),
    ("flowcontrol.apiserver.k8s.io/v1beta3", _FLOW_CONTROL, "v1", "1.32"),
    ("authentication.k8s.io/v1beta1", "SelfSubjectReview", "v1", "1.33"),
    ("admissionregistration.k8s.io/v1beta1", "ValidatingAdmissionPolicy", "v1", "1.34"),
    ("admissionregistration.k8s.io/v1beta1", "ValidatingAdmissionPolicyBinding", "v1", "1.34"),
)

# Their successors have other fields, or other defaults.
_RESHAPED = ("Ingress", "CustomResourceDefinition", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")

_GROUPLESS = {
    "apps": "DeploymentConfig",
    "authorization": f"{_RBAC} RoleBindingRestriction",
    "build": "Build BuildConfig",
    "image": "Image ImageStream ImageStreamImage ImageStreamImport ImageStreamMapping ImageStreamTag",
    "network": "ClusterNetwork EgressNetworkPolicy HostSubnet NetNamespace",
    "oauth": "OAuthAccessToken OAuthAuthorizeToken OAuthClient OAuthClientAuthorization",
    "project": "Project ProjectRequest",
    "quota": "AppliedClusterResourceQuota ClusterResourceQuota",
    "route": "Route",
    "security": "SecurityContextConstraints",
    "template": "Template",
    "user": "Group Identity User UserIdentityMapping",
}


@cache
def _table() -> dict[tuple[str, str], Legacy]:
    table = {}
    for api_version, kinds, successor, release in _REMOVED:
        if successor and "/" not in successor:
            successor = f"{api_version.partition('/')[0]}/{successor}"
        table.update({(api_version, kind): Legacy(successor, f"Kubernetes {release}") for kind in kinds.split()})
    for group, kinds in _GROUPLESS.items():
        table.update({("v1", kind): Legacy(f"{group}.openshift.io/v1", "OpenShift 4", True) for kind in kinds.split()})
    return table


def plain_successor(body: dict[str, Any]) -> str:
    """The API version in which the object, as it is written, means the same. Empty if there is none."""
    api_version, kind = body["apiVersion"], body["kind"]
    legacy = legacy_api(api_version, kind)
    if legacy is None or legacy.successor is None or kind in _RESHAPED or api_version == "autoscaling/v2beta1":
        return ""
    spec = body["spec"] if isinstance(body.get("spec"), dict) else {}
    # An old workload takes its selector from its pods, and an old budget's empty selector matches no pod.
    if kind in (*_WORKLOADS.split(), "StatefulSet", "PodDisruptionBudget") and not spec.get("selector"):
        return ""
    replaces_pods_by_hand = (api_version, kind) in (
        ("extensions/v1beta1", "DaemonSet"),
        ("apps/v1beta1", "StatefulSet"),
    )
    return "" if replaces_pods_by_hand and not spec.get("updateStrategy") else legacy.successor


def legacy_api(api_version: str, kind: str) -> Legacy | None:
    return _table().get((api_version, kind))
