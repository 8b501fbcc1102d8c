"""OpenShift's role bindings, OAuth clients and Templates."""

from __future__ import annotations

import re

from pytest_applier.cluster.rules.checks import differs, holds, one_of, path_segment, required, rule
from pytest_applier.cluster.rules.cursor import At


def _fixed_role(new: At, old: At) -> None:
    for key in ("name", "namespace"):
        if differs(new["roleRef"][key], old["roleRef"][key]):
            new["roleRef"][key].invalid("cannot change roleRef")


_binding = rule(roleRef=required(rule(name=required(path_segment))))

RULES = {
    "openshift.authorization.v1.RoleBinding": _binding,
    "openshift.authorization.v1.ClusterRoleBinding": _binding,
    "openshift.oauth.v1.OAuthClient": rule(grantMethod=one_of("auto", "prompt")),
    "openshift.template.v1.Parameter": rule(
        name=required(holds(lambda name: re.fullmatch("[a-zA-Z0-9_]+", name), "does not match ^[a-zA-Z0-9_]+$"))
    ),
}
UPDATES = {
    "openshift.authorization.v1.RoleBinding": _fixed_role,
    "openshift.authorization.v1.ClusterRoleBinding": _fixed_role,
}
