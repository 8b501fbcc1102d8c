"""Services and Endpoints."""

from __future__ import annotations

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.rules import formats
from pytest_applier.cluster.rules.checks import (
    Always,
    between,
    cidr,
    defaults,
    dns_label,
    dns_subdomain,
    each,
    even_if_empty,
    ip,
    labels,
    no_repeats,
    not_empty,
    one_of,
    port,
    port_or_name,
    qualified_name,
    rule,
    text,
    unless_zero,
)
from pytest_applier.cluster.rules.cursor import At

_fill_plain = defaults(type="ClusterIP", sessionAffinity="None")
_ONLY_BALANCED = ("allocateLoadBalancerNodePorts", "loadBalancerClass", "loadBalancerSourceRanges")


def _is_external(spec: Manifest) -> bool:
    return spec["type"] in ("NodePort", "LoadBalancer") or (spec["type"] == "ClusterIP" and "externalIPs" in spec)


def _fill_service(spec: Manifest) -> None:
    _fill_plain(spec)
    if spec["sessionAffinity"] == "None":
        spec.pop("sessionAffinityConfig", None)
    elif spec["sessionAffinity"] == "ClientIP":
        spec.setdefault("sessionAffinityConfig", {}).setdefault("clientIP", {}).setdefault("timeoutSeconds", 10800)
    for entry in spec.get("ports", ()):
        entry["targetPort"] = entry.get("targetPort") or entry["port"]
    if _is_external(spec):
        spec["externalTrafficPolicy"] = spec.get("externalTrafficPolicy") or "Cluster"
    if spec["type"] == "ExternalName":
        spec.pop("internalTrafficPolicy", None)
    else:
        spec.setdefault("internalTrafficPolicy", "Cluster")
    if spec["type"] == "LoadBalancer":
        spec.setdefault("allocateLoadBalancerNodePorts", True)


def named_ports(at: At) -> None:
    if len(at.value) > 1:
        for entry in at:
            if not entry["name"]:
                entry["name"].required()


def _service_ports(at: At) -> None:
    named_ports(at)
    no_repeats(entry["name"] for entry in at)
    for key in ("port", "nodePort"):
        no_repeats(entry[key].showing(f"{entry.value['protocol']}/{entry.value[key]}") for entry in at if entry[key])


def _by_type(at: At) -> None:
    spec, address = at.value, at["clusterIP"]
    kind, headless = spec["type"], address.value == "None"
    if kind == "ExternalName":
        name = at["externalName"].showing(spec.get("externalName", "").removesuffix("."))
        dns_subdomain(name) if name else name.required()
        for key in ("clusterIP", "ipFamilies", "ipFamilyPolicy"):
            if at[key]:
                at[key].forbidden("may not be set for ExternalName services")
    elif not headless and "ports" not in spec:
        at["ports"].required()
    if headless and kind in ("NodePort", "LoadBalancer"):
        address.invalid(f"may not be set to 'None' for {kind} services")
    elif address and not headless:
        ip(address)
    for entry in at["ports"] if kind == "ClusterIP" else ():
        if entry["nodePort"]:
            entry["nodePort"].forbidden("may not be used when `type` is 'ClusterIP'")
    for key in _ONLY_BALANCED if kind != "LoadBalancer" else ():
        if key in spec:
            at[key].forbidden("may only be used when `type` is 'LoadBalancer'")


def _traffic(at: At) -> None:
    spec = at.value
    if spec.get("externalTrafficPolicy") and not _is_external(spec):
        at["externalTrafficPolicy"].invalid("may only be set for externally-accessible services")
    if spec.get("healthCheckNodePort") and (spec["type"], spec.get("externalTrafficPolicy")) != (
        "LoadBalancer",
        "Local",
    ):
        at["healthCheckNodePort"].invalid(
            "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'"
        )
    if "clusterIPs" in spec and not spec.get("clusterIP"):
        at["clusterIPs"].invalid("must be empty when `clusterIP` is not specified")


def reachable_ip(address: str) -> list[str]:
    special = address in ("0.0.0.0", "::", "::1") or address.startswith(("127.", "169.254.", "224.0.0.", "fe80:"))
    return formats.ip(address) or (["may not be unspecified, loopback or link-local"] if special else [])


def _service_update(new: At, old: At) -> None:
    address, before = new["spec"]["clusterIP"], old["spec"]["clusterIP"]
    if address and before and address.value != before.value:
        address.invalid("may not change once set")


def _subset(at: At) -> None:
    if not at["addresses"] and not at["notReadyAddresses"]:
        at.required("must specify `addresses` or `notReadyAddresses`")


DEFAULTS = {"core.v1.ServiceSpec": _fill_service, "core.v1.EndpointPort": defaults(protocol="TCP")}
RULES = {
    "core.v1.ServiceSpec": rule(
        _by_type,
        _traffic,
        ports=_service_ports,
        selector=labels,
        sessionAffinityConfig=rule(clientIP=rule(timeoutSeconds=between(1, 86400))),
        externalIPs=each(text(reachable_ip)),
        loadBalancerSourceRanges=each(lambda at: cidr(at.showing(at.value.strip()))),
        loadBalancerClass=even_if_empty(qualified_name),
        ipFamilies=no_repeats,
        internalTrafficPolicy=not_empty,
        healthCheckNodePort=unless_zero(port),
        trafficDistribution=even_if_empty(one_of("PreferClose", "PreferSameZone", "PreferSameNode")),
    ),
    "core.v1.ServicePort": rule(
        name=dns_label,
        port=port,
        targetPort=port_or_name,
        nodePort=unless_zero(port),
        appProtocol=even_if_empty(qualified_name),
    ),
    "core.v1.EndpointSubset": rule(_subset, ports=named_ports),
    "core.v1.EndpointAddress": rule(
        ip=Always(text(reachable_ip)), hostname=dns_label, nodeName=even_if_empty(dns_subdomain)
    ),
    "core.v1.EndpointPort": rule(name=dns_label, port=port, appProtocol=even_if_empty(qualified_name)),
}
UPDATES = {"core.v1.Service": _service_update}
