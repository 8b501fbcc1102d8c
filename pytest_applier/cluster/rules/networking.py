"""Ingresses, NetworkPolicies and EndpointSlices."""

from __future__ import annotations

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.rules import formats
from pytest_applier.cluster.rules.checks import (
    cidr,
    defaults,
    dns_label,
    dns_subdomain,
    each,
    even_if_empty,
    exactly_one,
    holds,
    immutable,
    needs,
    no_repeats,
    not_empty,
    one_of,
    path_segment,
    port,
    port_or_name,
    qualified_name,
    required,
    rule,
    text,
)
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.rules.services import reachable_ip


def _wildcard_host(host: str) -> list[str]:
    return formats.dns_subdomain(host.removeprefix("*."))


def _rule_host(host: str) -> list[str]:
    return ["must be a DNS name, not an IP address"] if formats.is_ip(host) else _wildcard_host(host)


def _ingress(at: At) -> None:
    spec, annotation = at["spec"], at["metadata"]["annotations"].entry("kubernetes.io/ingress.class")
    if not spec["rules"] and not spec["defaultBackend"].given:
        spec.invalid("either `defaultBackend` or `rules` must be specified")
    creating = not at["metadata"]["resourceVersion"]
    if creating and annotation.given and spec["ingressClassName"].value not in (None, annotation.value):
        annotation.invalid("must match `ingressClassName` when both are specified")


def _path(at: At) -> None:
    path, text = at["path"], at.value.get("path", "")
    exact = at["pathType"].value in ("Exact", "Prefix")
    if (text or exact) and not text.startswith("/"):
        path.showing(text).invalid("must be an absolute path")
    for sequence in ("//", "/./", "/../", "%2f", "%2F") if exact else ():
        if sequence in text:
            path.invalid(f"must not contain '{sequence}'")
    if exact and text.endswith(("/..", "/.")):
        path.invalid("cannot end with '/.' or '/..'")


def _backend_port(at: At) -> None:
    name, number = at["name"], at["number"]
    if name and number:
        at.invalid("cannot set both port name & port number")
    elif name:
        text(formats.port_name)(name)
    elif number:
        port(number)
    else:
        at.required("port name or number is required")


def _fill_policy(spec: Manifest) -> None:
    spec.setdefault("policyTypes", ["Ingress", "Egress"] if "egress" in spec else ["Ingress"])


def _port_range(at: At) -> None:
    first, last = at["port"].value, at["endPort"]
    if last.given and not isinstance(first, int):
        last.invalid("may only be specified when `port` is a number")
    elif last.given and last.value < first:
        last.invalid("must be greater than or equal to `port`")


def _peer(at: At) -> None:
    if not at.value:
        at.required("must specify a peer")
    elif "ipBlock" in at.value and len(at.value) > 1:
        at.forbidden("may not specify both ipBlock and another peer")


def _exceptions(at: At) -> None:
    from ipaddress import ip_network

    for excepted in at["except"]:
        try:
            whole, part = ip_network(at.value["cidr"], strict=False), ip_network(excepted.value, strict=False)
        except ValueError:
            continue
        if part.network_address not in whole or part.prefixlen <= whole.prefixlen:
            excepted.invalid("must be a strict subset of `cidr`")


def _class_parameters(at: At) -> None:
    if (at["scope"].value == "Namespace") != at["namespace"].given:
        at["namespace"].invalid("must be set exactly when `scope` is 'Namespace'")


def _slice(at: At) -> None:
    family = at.value["addressType"]
    for address in (address for endpoint in at["endpoints"] for address in endpoint["addresses"]):
        if family in ("IPv4", "IPv6"):
            text(reachable_ip)(address)
            holds(lambda ip: (":" in ip) == (family == "IPv6"), f"must be an {family} address")(address)
    no_repeats(entry["name"] for entry in at["ports"])


_local_reference = rule(kind=required(path_segment), name=required(path_segment), apiGroup=even_if_empty(dns_subdomain))

DEFAULTS = {
    "networking.v1.NetworkPolicySpec": _fill_policy,
    "networking.v1.NetworkPolicyPort": lambda entry: entry.setdefault("protocol", "TCP"),
    "networking.v1.IngressClassParametersReference": defaults(scope="Cluster"),
    "discovery.v1.EndpointPort": defaults(protocol="TCP", name=""),
}
RULES = {
    "networking.v1.Ingress": _ingress,
    "networking.v1.IngressSpec": rule(ingressClassName=even_if_empty(dns_subdomain)),
    "networking.v1.IngressRule": rule(host=text(_rule_host), http=needs("paths")),
    "networking.v1.IngressTLS": rule(hosts=each(text(_wildcard_host)), secretName=dns_subdomain),
    "networking.v1.HTTPIngressPath": rule(_path, pathType=required()),
    "networking.v1.IngressBackend": rule(exactly_one("backend", "service", "resource"), resource=_local_reference),
    "networking.v1.IngressServiceBackend": rule(name=required(text(formats.dns_1035_label)), port=_backend_port),
    "networking.v1.IngressClassSpec": rule(controller=required(text(formats.domain_prefixed))),
    "networking.v1.IngressClassParametersReference": rule(
        _local_reference, _class_parameters, scope=one_of("Cluster", "Namespace"), namespace=even_if_empty(dns_label)
    ),
    "networking.v1.NetworkPolicySpec": rule(
        policyTypes=holds(lambda types: len(types) <= 2, "may not specify more than two policyTypes")
    ),
    "networking.v1.NetworkPolicyPort": rule(
        _port_range,
        port=even_if_empty(port_or_name),
        endPort=port,
        protocol=not_empty,
    ),
    "networking.v1.NetworkPolicyPeer": _peer,
    "networking.v1.IPBlock": rule(_exceptions, cidr=required(cidr), except_=each(cidr)),
    "networking.v1.ServiceCIDRSpec": rule(cidrs=required(each(cidr))),
    "discovery.v1.EndpointSlice": rule(_slice, addressType=required()),
    "discovery.v1.Endpoint": rule(
        addresses=required(), hostname=even_if_empty(dns_label), nodeName=even_if_empty(dns_subdomain)
    ),
    "discovery.v1.EndpointPort": rule(name=dns_label, appProtocol=even_if_empty(qualified_name)),
}
UPDATES = {
    "networking.v1.IngressClass": immutable("spec.controller"),
    "discovery.v1.EndpointSlice": immutable("addressType"),
}
