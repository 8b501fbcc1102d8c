"""Which kinds of a real server are known to honour `dryRun`. A server that ignores the option writes."""

from __future__ import annotations

import re

from pytest_applier.cluster.backend import Refusal, Resource
from pytest_applier.cluster.real.backend import RealBackend
from pytest_applier.cluster.real.refusals import refusal_of
from pytest_applier.cluster.schema.table import entry_of

_FIRST_RELEASE = (1, 13)
_API_SERVICES = Resource("apiregistration.k8s.io", "v1", "APIService", "apiservices", namespaced=False)
# The kinds that OpenShift's aggregated servers keep in Kubernetes' generic store, in every release from 4.2.
# Their other kinds have handlers of their own, and those of image tags, imports and role bindings drop the option.
_OPENSHIFT_KINDS = {
    "apps.openshift.io": ("DeploymentConfig",),
    "build.openshift.io": ("Build", "BuildConfig"),
    "image.openshift.io": ("Image", "ImageStream"),
    "oauth.openshift.io": ("OAuthClient",),
    "route.openshift.io": ("Route",),
    "template.openshift.io": ("Template", "TemplateInstance"),
    "user.openshift.io": ("Group", "Identity", "User"),
}


class DryRuns:
    def __init__(self, server: RealBackend) -> None:
        self._server = server
        self._supported = _release(server) >= _FIRST_RELEASE
        self._aggregated: dict[str, bool | None] = {}

    def honoured(self, resource: Resource, subresource: str = "") -> bool:
        if not self._supported:
            return False
        if resource.kind in _OPENSHIFT_KINDS.get(resource.group, ()):
            return resource.version == "v1" and not subresource
        if self._is_aggregated(resource):
            return False
        is_kubernetes_own = entry_of(resource) is not None and _is_kubernetes_group(resource.group)
        return is_kubernetes_own or self._server.discovery.is_from_definition(resource)

    def _is_aggregated(self, resource: Resource) -> bool | None:
        """Whether another server answers for the group. None if we may not know."""
        name = f"{resource.version}.{resource.group}"
        if name not in self._aggregated:
            try:
                spec = self._server.get(_API_SERVICES, name, "").get("spec") or {}
                self._aggregated[name] = bool(spec.get("service"))
            except Refusal:
                self._aggregated[name] = None
        return self._aggregated[name]


def _is_kubernetes_group(group: str) -> bool:
    return "." not in group or group.endswith(".k8s.io")


def _release(server: RealBackend) -> tuple[int, ...]:
    answer = server.connection.call("GET", "/version")
    version = answer.json()
    if answer.status != 200 or not isinstance(version, dict):
        raise refusal_of(answer)
    return tuple(map(int, re.findall(r"\d+", str(version.get("gitVersion")))[:2]))
