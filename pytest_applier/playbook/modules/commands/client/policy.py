"""`oc adm policy add-role-to-user` and its like, which make or extend a binding."""

from __future__ import annotations

import re
from itertools import count
from typing import Any

from pytest_applier.cluster.backend import Manifest
from pytest_applier.playbook.modules.commands.client.line import Line
from pytest_applier.playbook.modules.commands.client.printing import Printout
from pytest_applier.playbook.modules.commands.invocation import Exit
from pytest_applier.playbook.values import traced
from pytest_applier.values.findings import ApplierError, Reason, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import MARKER, has_unknown, unknown

_RBAC = "rbac.authorization.k8s.io"
_ACCOUNT_NAME = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*"
_FLAGS = {"role": "role-namespace rolebinding-name", "cluster-role": "rolebinding-name", "scc": ""}
_Subject = dict[str, Any]


def policy(line: Line) -> Exit | None:
    """For `oc adm policy` and `oc policy`."""
    words = line.operands
    if line.verb == "adm":
        words = words[1:] if words and words[0].value == "policy" else []
    match = re.fullmatch(r"add-(role|cluster-role|scc)-to-(user|group)", words[0].value) if words else None
    if match is None or (line.verb == "policy" and match[1] != "role"):
        return None
    # There the client edits the SecurityContextConstraints itself.
    if match[1] == "scc" and line.call.world.toolchain.platform.name == "openshift-3":
        return None
    line.allow(_FLAGS[match[1]] + (" serviceaccount" if match[2] == "user" else ""))
    accounts = line.flags.listed("serviceaccount")
    if len(words) < 2 or not (words[2:] or accounts):
        raise line.invocation.refusal(f"`{match[0]}` needs a role, and at least one {match[2]}")
    subjects = [_subject(name, match[2].title()) for name in words[2:]]
    subjects += [_account(line, name) for name in accounts]
    role, name, is_namespaced = words[1], line.flags.last("rolebinding-name"), match[1] == "role"
    shown = [word.value for word in (*words[2:], *accounts)]
    if match[1] == "scc":
        role = name = role.becomes(f"system:openshift:scc:{role.value}")
        is_namespaced, shown = bool(line.flags.last("namespace")), [subject["name"].value for subject in subjects]
    reference: dict[str, Any] = {"apiGroup": _RBAC, "kind": _kind_of_role(line), "name": role}
    report = Printout(line)
    if _Bindings(line, is_namespaced, report).add(reference, subjects, name):
        quoted = " ".join(f'"{one}"' for one in shown)
        report.say(f"{reference['kind'].lower()}.{_RBAC}/{role.value} added: {f'[{quoted}]' if shown[1:] else quoted}")
    result = report.result()
    # It warns of a role or subject that does not exist.
    return result if match[1] == "scc" else result._replace(stderr=report.unknown)


def _subject(name: Traced, kind: str) -> _Subject:
    if kind == "User" and (account := re.fullmatch(r"system:serviceaccount:([^:]+):([^:]+)", name.value)):
        return {"kind": "ServiceAccount", "name": name.becomes(account[2]), "namespace": name.becomes(account[1])}
    return {"apiGroup": _RBAC, "kind": kind, "name": name}


def _account(line: Line, name: Traced) -> _Subject:
    if not re.fullmatch(_ACCOUNT_NAME, MARKER.sub("x", name.value)):
        help = "remove `-z`, or give the name alone" if name.value.startswith("system:serviceaccount") else ""
        raise line.invocation.refusal("`-z` takes the short name of a ServiceAccount", help)
    return {"kind": "ServiceAccount", "name": name, "namespace": line.namespace}


def _kind_of_role(line: Line) -> str:
    home = line.flags.last("role-namespace")
    # Without `-n`, the namespace is that of the user's kubeconfig, which may well be this one.
    is_chosen = line.flags.last("namespace") or line.call.world.tools.namespace
    if home and is_chosen and home.value != line.namespace.value:
        raise line.invocation.refusal("`--role-namespace` must be the namespace of the binding")
    return "Role" if home else "ClusterRole"


class _Bindings:
    """Those of the command's namespace, or of the cluster."""

    def __init__(self, line: Line, is_namespaced: bool, report: Printout) -> None:
        self._line, self._report = line, report
        self._kind = "RoleBinding" if is_namespaced else "ClusterRoleBinding"
        backend = line.cluster.backend()
        resource = backend.resource(f"{_RBAC}/v1", self._kind)
        if resource is None:
            raise line.invocation.not_modelled("a binding on a cluster without RBAC")
        namespace = line.namespace.value if is_namespaced else None
        self._held = {one["metadata"]["name"]: one for one in backend.select(resource, namespace, "", "")}
        # Even an empty cluster has bindings of its own, such as `cluster-admin`.
        self._are_all = backend.authoritative or (is_namespaced and line.cluster.knowledge.empty)

    def add(self, reference: dict[str, Any], subjects: list[_Subject], name: Traced | None) -> bool:
        """Whether the command succeeds."""
        line, role = self._line, reference["name"]
        line.call.note_write()
        held = self._held.get(name.value) if name else None
        if held and not _binds(held, reference) and not has_unknown([role.value, held["roleRef"]]):
            finding = error("rejected", "the binding of this name is for another role", line.call.location)
            raise ApplierError(finding._replace(reason=Reason.CLUSTER_STATE))
        if not name and any(_binds(one, reference) and not _lacking(one, subjects) for one in self._held.values()):
            return True
        if not self._are_all:
            line.call = line.call.under(unknown(unverified("the cluster may hold other bindings", line.call.location)))
        if held and name:
            target = line.new_object(f"{_RBAC}/v1", self._kind, name)
            patch = traced({"subjects": [*(held.get("subjects") or ()), *_lacking(held, subjects)]}, name.location)
            command = line.command("patch", target, patch=patch, patch_type="merge")
        else:
            fields = {"roleRef": reference, "subjects": _lacking({}, subjects)}
            target = line.new_object(f"{_RBAC}/v1", self._kind, name or self._free_name(role), **fields)
            command = line.command("create", target)
        return self._report.accepts(line.call.send(command, target))

    def _free_name(self, role: Traced) -> Traced:
        if role.value not in self._held:
            return role
        return role.becomes(next(name for at in count() if (name := f"{role.value}-{at}") not in self._held))


def _binds(binding: Manifest, reference: dict[str, Any]) -> bool:
    held = binding.get("roleRef") or {}
    return (held.get("kind"), held.get("name")) == (reference["kind"], reference["name"].value)


def _lacking(binding: Manifest, subjects: list[_Subject]) -> list[_Subject]:
    def identity(subject: _Subject) -> tuple[Any, ...]:
        plain = traced(subject, None).value
        return plain.get("kind"), plain.get("name"), plain.get("namespace")

    held = set(map(identity, binding.get("subjects") or ()))
    return list({identity(one): one for one in subjects if identity(one) not in held}.values())
