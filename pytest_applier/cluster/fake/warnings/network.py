"""Warnings about Services, Ingresses, network policies and addresses."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pytest_applier.cluster.fake.warnings.shared import about
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.schema.values import compact

_OLD_HINTS = "service.kubernetes.io/topology-aware-hints"
_OLD_CLASS = "kubernetes.io/ingress.class"
_SOON_INVALID = "will be considered invalid in a future Kubernetes release"


def _standard(address: str) -> str:
    """An IPv4 address without leading zeros, and not dressed as IPv6."""
    dotted = re.fullmatch(r"(?:::ffff:)?([0-9]{1,9}(?:\.[0-9]{1,9}){3})", address, re.IGNORECASE)
    return ".".join(str(int(part)) for part in dotted[1].split(".")) if dotted else address


def odd_address(at: At) -> Iterator[str]:
    import ipaddress

    given = at.value or ""
    try:
        parsed = ipaddress.ip_address(_standard(given))
    except ValueError:
        return
    if parsed.version == 4 and str(parsed) != given:
        yield about(at, f'non-standard IP address {compact(given)} {_SOON_INVALID}: use "{parsed}"')
    elif str(parsed) != given:
        yield about(at, f'IPv6 address {compact(given)} should be in RFC 5952 canonical format ("{parsed}")')


def _odd_range(at: At) -> Iterator[str]:
    import ipaddress

    given = at.value or ""
    address, _, bits = given.partition("/")
    try:
        parsed = ipaddress.ip_interface(f"{_standard(address)}/{bits}")
    except ValueError:
        return
    if parsed.ip != parsed.network.network_address:
        choices = f'"{parsed.network}" or "{parsed.ip}/{parsed.max_prefixlen}"'
        yield about(at, f"CIDR value {compact(given)} is ambiguous in this context (should be {choices}?)")
    if _standard(address) != address:
        yield about(at, f'non-standard CIDR value {compact(given)} {_SOON_INVALID}: use "{parsed.network}"')


def service(new: At, old: At) -> Iterator[str]:
    spec = new["spec"]
    if new["metadata"]["annotations"][_OLD_HINTS].given:
        yield f"annotation {_OLD_HINTS} is deprecated, please use service.kubernetes.io/topology-mode instead"
    if spec["clusterIP"].value == "None":
        ignored = [field for field in ("loadBalancerIP", "externalIPs") if spec[field]]
        ignored += ["SessionAffinity"] if spec["sessionAffinity"].value == "ClientIP" else []
        yield from (f"spec.{field} is ignored for headless services" for field in ignored)
    for address in filter(None, (*spec["externalIPs"], spec["loadBalancerIP"])):
        yield from odd_address(address)
    for source in spec["loadBalancerSourceRanges"]:
        yield from _odd_range(source)
    if spec["type"].value == "ExternalName" and spec["externalIPs"]:
        yield 'spec.externalIPs is ignored when spec.type is "ExternalName"'
    if spec["type"].value != "ExternalName" and spec["externalName"]:
        yield 'spec.externalName is ignored when spec.type is not "ExternalName"'


def endpoints(new: At, old: At) -> Iterator[str]:
    yield "v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice"


def ingress(new: At, old: At) -> Iterator[str]:
    if not old and new["metadata"]["annotations"][_OLD_CLASS].given and not new["spec"]["ingressClassName"].given:
        yield f"annotation \"{_OLD_CLASS}\" is deprecated, please use 'spec.ingressClassName' instead"


def network_policy(new: At, old: At) -> Iterator[str]:
    for direction, peers in (("ingress", "from"), ("egress", "to")):
        for block in (peer["ipBlock"] for rule in new["spec"][direction] for peer in rule[peers]):
            for addresses in filter(None, (block["cidr"], *block["except"])):
                yield from _odd_range(addresses)
