"""Roles and their bindings."""

from __future__ import annotations

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.rules.checks import (
    Always,
    defaults,
    differs,
    dns_subdomain,
    each,
    needs,
    one_of,
    path_segment,
    required,
    rule,
)
from pytest_applier.cluster.rules.cursor import At

_GROUP = "rbac.authorization.k8s.io"


def _fill_subject(subject: Manifest) -> None:
    if subject["kind"] in ("User", "Group") and not subject.get("apiGroup"):
        subject["apiGroup"] = _GROUP


def _subject(at: At) -> None:
    group = at["apiGroup"]
    if at.value["kind"] == "ServiceAccount":
        rule(name=dns_subdomain, apiGroup=one_of(""))(at)
    elif at.value["kind"] in ("User", "Group"):
        one_of(_GROUP)(group)
    else:
        at["kind"].unsupported(("ServiceAccount", "User", "Group"))


def _cluster_subject(at: At) -> None:
    if at.value["kind"] == "ServiceAccount" and not at["namespace"]:
        at["namespace"].required()


def _policy_rule(at: At) -> None:
    if not at["verbs"]:
        at["verbs"].required("verbs must contain at least one value")
    if at["nonResourceURLs"]:
        if at["apiGroups"] or at["resources"] or at["resourceNames"]:
            at["nonResourceURLs"].invalid("rules cannot apply to both regular resources and non-resource URLs")
        return
    for key, what in (("apiGroups", "api group"), ("resources", "resource")):
        if not at[key]:
            at[key].required(f"resource rules must supply at least one {what}")


def _namespaced_rule(at: At) -> None:
    if at["nonResourceURLs"]:
        at["nonResourceURLs"].invalid("namespaced rules cannot apply to non-resource URLs")


def _fixed_role(new: At, old: At) -> None:
    role = new["roleRef"]
    if differs(role, old["roleRef"]):
        # The server shows its own struct, whose fields have no JSON names.
        shown = {"APIGroup": _GROUP, "Kind": role["kind"].value, "Name": role["name"].value}
        role.showing(shown).invalid("cannot change roleRef")


DEFAULTS = {"rbac.v1.Subject": _fill_subject, "rbac.v1.RoleRef": defaults(apiGroup=_GROUP)}
RULES = {
    "rbac.v1.PolicyRule": _policy_rule,
    "rbac.v1.Role": rule(rules=each(_namespaced_rule)),
    "rbac.v1.AggregationRule": needs("clusterRoleSelectors"),
    "rbac.v1.Subject": rule(_subject, name=required()),
    "rbac.v1.RoleRef": rule(apiGroup=one_of(_GROUP), name=required(path_segment)),
    "rbac.v1.RoleBinding": rule(roleRef=rule(kind=Always(one_of("Role", "ClusterRole")))),
    "rbac.v1.ClusterRoleBinding": rule(
        roleRef=rule(kind=Always(one_of("ClusterRole"))), subjects=each(_cluster_subject)
    ),
}
UPDATES = {"rbac.v1.RoleBinding": _fixed_role, "rbac.v1.ClusterRoleBinding": _fixed_role}
