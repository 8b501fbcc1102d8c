"""`oc process` moves OpenShift's kinds from `apiVersion: v1` to their groups, and no other kinds."""

from __future__ import annotations

from pytest_applier.render.editing import with_members
from pytest_applier.values.traced import Traced

# A kind marked `*` has a list kind, which moves too.
_KINDS = {
    "apps": "DeploymentConfig* DeploymentConfigRollback DeploymentLog DeploymentRequest",
    "authorization": (
        "ClusterRole* ClusterRoleBinding* Role* RoleBinding* RoleBindingRestriction* LocalResourceAccessReview "
        "LocalSubjectAccessReview ResourceAccessReview SelfSubjectRulesReview SubjectAccessReview SubjectRulesReview"
    ),
    "build": "Build* BuildConfig* BinaryBuildRequestOptions BuildLog BuildRequest",
    "image": "Image* ImageStream* ImageStreamTag* ImageSignature ImageStreamImage ImageStreamImport ImageStreamMapping",
    "network": "ClusterNetwork* EgressNetworkPolicy* HostSubnet* NetNamespace*",
    "oauth": "OAuthAccessToken* OAuthAuthorizeToken* OAuthClient* OAuthClientAuthorization*",
    "project": "Project* ProjectRequest",
    "quota": "AppliedClusterResourceQuota* ClusterResourceQuota*",
    "route": "Route*",
    "security": (
        "SecurityContextConstraints* PodSecurityPolicyReview PodSecurityPolicySelfSubjectReview "
        "PodSecurityPolicySubjectReview"
    ),
    "template": "Template*",
    "user": "Group* Identity* User* UserIdentityMapping",
}
GROUPS = {
    kind.replace("*", suffix): f"{group}.openshift.io"
    for group, kinds in _KINDS.items()
    for kind in kinds.split()
    for suffix in ("", "List")
}


def regrouped(document: Traced) -> Traced:
    """The object with the API version that `oc process` prints for it."""
    typed, kind = document.value.get("apiVersion"), document.value.get("kind")
    version = typed if isinstance(typed, str) else ""
    if "/" not in version and isinstance(kind, str) and kind in GROUPS:
        version = f"{GROUPS[kind]}/{version}"
    if version == typed:
        return document
    original = document.get("apiVersion") or Traced(None, document.location)
    return with_members(document, {"apiVersion": original.becomes(version, "`oc process` fills in the group")})
