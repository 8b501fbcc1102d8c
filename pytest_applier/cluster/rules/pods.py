"""Pods, pod templates and ReplicationControllers."""

from __future__ import annotations

import re
from collections.abc import Collection

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.rules import checks, formats
from pytest_applier.cluster.rules.checks import (
    Always,
    between,
    defaults,
    dns_label,
    dns_subdomain,
    each,
    even_if_empty,
    holds,
    ip,
    labels,
    needs,
    no_repeats,
    non_negative,
    not_empty,
    one_of,
    qualified_name,
    required,
    rule,
    unique,
)
from pytest_applier.cluster.rules.containers import identifier
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.rules.metadata import embedded_metadata
from pytest_applier.cluster.schema.values import copied

_MUTABLE = ("activeDeadlineSeconds", "tolerations", "terminationGracePeriodSeconds", "schedulingGates")
_ONLY_FOR_SIDECARS = ("lifecycle", "livenessProbe", "readinessProbe", "startupProbe")
_FROZEN = (
    "pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`,"
    "`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),"
    "`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)"
)

_fill_plain = defaults(
    dnsPolicy="ClusterFirst",
    restartPolicy="Always",
    schedulerName="default-scheduler",
    securityContext={},
    terminationGracePeriodSeconds=30,
)


def _fill_spec(spec: Manifest) -> None:
    _fill_plain(spec)
    if account := spec.get("serviceAccountName") or spec.get("serviceAccount"):
        spec.update(serviceAccountName=account, serviceAccount=account)


def _fill_pod(pod: Manifest) -> None:
    spec = pod["spec"]
    spec.setdefault("enableServiceLinks", True)
    for container in (*spec.get("containers", ()), *spec.get("initContainers", ())):
        resources = container["resources"]
        if "limits" in resources:
            resources["requests"] = resources["limits"] | resources.get("requests", {})
        for port in container.get("ports", ()) if spec.get("hostNetwork") else ():
            port["hostPort"] = port.get("hostPort") or port["containerPort"]


def _fill_controller(controller: Manifest) -> None:
    spec = controller["spec"]
    if own := spec.get("template", {}).get("metadata", {}).get("labels"):
        spec.setdefault("selector", dict(own))
        controller["metadata"].setdefault("labels", dict(own))


def _containers(spec: At) -> list[At]:
    return [*spec["containers"], *spec["initContainers"]]


def container_names(spec: At) -> set[str]:
    return {container["name"].value for container in _containers(spec)}


def pod_contents(spec: At, claims: Collection[str] = (), given_images: Collection[str] = ()) -> None:
    """The owner may supply volumes, as a StatefulSet does, or images, as a DeploymentConfig does."""
    volumes = {volume["name"] for volume in spec.value.get("volumes", ())}.union(claims)
    for container in _containers(spec):
        if not container.value.get("image") and container.value["name"] not in given_images:
            container["image"].required()
        for key in ("volumeMounts", "volumeDevices"):
            for mount in container[key]:
                if mount.value["name"] and mount.value["name"] not in volumes:
                    mount["name"].not_found()


def long_running(template: At, owner: str) -> None:
    spec = template["spec"]
    one_of("Always")(spec["restartPolicy"])
    if spec["activeDeadlineSeconds"].given:
        spec["activeDeadlineSeconds"].forbidden(f"activeDeadlineSeconds in {owner} is not Supported")


def controller_template(spec: At, given_images: Collection[str] = ()) -> None:
    """For a ReplicationController or DeploymentConfig, whose selector is a plain map."""
    template = spec["template"]
    if not spec["selector"]:
        spec["selector"].required()
    if not template.given:
        template.required()
        return
    own = template["metadata"]["labels"]
    if not (spec["selector"].value or {}).items() <= (own.value or {}).items():
        own.invalid("`selector` does not match template `labels`")
    pod_contents(template["spec"], given_images=given_images)
    long_running(template, "ReplicationController")


def _across_containers(spec: At) -> None:
    containers = _containers(spec)
    no_repeats(container["name"] for container in containers)
    for container in spec["initContainers"]:
        for key in _ONLY_FOR_SIDECARS if container["restartPolicy"].value != "Always" else ():
            if container[key].given and list(container[key].value) != ["stopSignal"]:
                container[key].forbidden("may not be set for init containers without restartPolicy=Always")
    claims = {claim["name"].value for claim in spec["resourceClaims"]}
    for container in containers:
        for claim in container["resources"]["claims"]:
            if claim["name"].value not in claims:
                claim["name"].not_found()
    host_ports = []
    for container in spec["containers"]:
        for port in container["ports"]:
            if number := port.value.get("hostPort"):
                host_ports.append(
                    port["hostPort"].showing(f"{port.value['protocol']}/{port.value.get('hostIP', '')}/{number}")
                )
                if spec["hostNetwork"] and number != port.value["containerPort"]:
                    port["hostPort"].invalid("must match `containerPort` when `hostNetwork` is true")
    no_repeats(host_ports)


def _combinations(at: At) -> None:
    spec = at.value
    if spec["dnsPolicy"] == "None" and not at["dnsConfig"]["nameservers"]:
        at["dnsConfig"].required("must provide at least one DNS nameserver when `dnsPolicy` is None")
    if spec.get("shareProcessNamespace") and spec.get("hostPID"):
        at["shareProcessNamespace"].invalid("ShareProcessNamespace and HostPID cannot both be enabled")
    for key in ("hostNetwork", "hostPID", "hostIPC") if spec.get("hostUsers") is False else ():
        if spec.get(key):
            at[key].forbidden("when `hostUsers` is false")


def _spreading(at: At) -> None:
    no_repeats(item.showing(f"{{{item.value['topologyKey']}, {item.value['whenUnsatisfiable']}}}") for item in at)


def _pod(at: At) -> None:
    pod_contents(at["spec"])
    for container in _containers(at["spec"]):
        holds(lambda image: not image or image == image.strip(), "must not have leading or trailing whitespace")(
            container["image"]
        )


def _without_images(spec: At) -> At:
    stripped = copied(spec.value)
    for container in _containers(spec.showing(stripped)):
        container.value.pop("image", None)
    return spec.showing(stripped)


def _pod_update(new: At, old: At) -> None:
    # While a pod is gated, where it may run can still be narrowed.
    mutable = (*_MUTABLE, "nodeSelector", "affinity") if old["spec"]["schedulingGates"] else _MUTABLE
    checks.frozen_except(_without_images(new["spec"]), _without_images(old["spec"]), mutable, _FROZEN)


def _sysctl_name(name: str) -> list[str]:
    segment = "[a-z0-9]([-_a-z0-9]*[a-z0-9])?"
    valid = len(name) <= 253 and re.fullmatch(rf"({segment}[./])*{segment}", name)
    return [] if valid else ["must have at most 253 characters, in words joined by '.' or '/'"]


def _search_domain(name: str) -> list[str]:
    return [] if name == "." else formats.dns_subdomain(name.removesuffix(".").replace("_", "a"))


DEFAULTS = {"core.v1.PodSpec": _fill_spec, "core.v1.Pod": _fill_pod, "core.v1.ReplicationController": _fill_controller}
RULES = {
    "core.v1.Pod": _pod,
    "core.v1.PodTemplate": lambda at: pod_contents(at["template"]["spec"]),
    "core.v1.PodTemplateSpec": rule(metadata=embedded_metadata),
    "core.v1.PodSpec": rule(
        _across_containers,
        _combinations,
        containers=required(),
        ephemeralContainers=lambda at: at.forbidden("may only be set through the ephemeralcontainers subresource"),
        volumes=unique("name"),
        nodeSelector=labels,
        serviceAccountName=dns_subdomain,
        nodeName=dns_subdomain,
        hostname=dns_label,
        subdomain=dns_label,
        priorityClassName=dns_subdomain,
        runtimeClassName=even_if_empty(dns_subdomain),
        activeDeadlineSeconds=between(1, 2**31 - 1),
        schedulingGates=unique("name"),
        resourceClaims=unique("name"),
        topologySpreadConstraints=_spreading,
    ),
    "core.v1.PodSecurityContext": rule(
        runAsUser=identifier,
        runAsGroup=identifier,
        fsGroup=identifier,
        supplementalGroups=each(identifier),
        sysctls=unique("name"),
        fsGroupChangePolicy=not_empty,
    ),
    "core.v1.Sysctl": rule(name=required(checks.text(_sysctl_name))),
    "core.v1.HostAlias": rule(ip=Always(ip), hostnames=each(dns_subdomain)),
    "core.v1.PodDNSConfig": rule(
        rule(nameservers=holds(lambda servers: len(servers) <= 3, "must not have more than 3 nameservers")),
        nameservers=each(ip),
        searches=each(checks.text(_search_domain)),
        options=each(needs("name")),
    ),
    "core.v1.PodReadinessGate": rule(conditionType=Always(qualified_name)),
    "core.v1.PodSchedulingGate": rule(name=Always(qualified_name)),
    "core.v1.PodOS": rule(name=required(one_of("linux", "windows"))),
    "core.v1.PodResourceClaim": rule(
        checks.exactly_one("claim source", "resourceClaimName", "resourceClaimTemplateName"), name=required(dns_label)
    ),
    "core.v1.ReplicationControllerSpec": rule(controller_template, replicas=non_negative, minReadySeconds=non_negative),
}
UPDATES = {"core.v1.Pod": _pod_update}
