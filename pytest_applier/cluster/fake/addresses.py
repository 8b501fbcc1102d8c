"""Cluster IPs and node ports for Services."""

from __future__ import annotations

from pytest_applier.cluster.backend import Cause, Manifest, Resource
from pytest_applier.cluster.fake import refusals
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.schema.values import copied, dig

_NODE_PORTS = range(30000, 32768)


def _node_ports(service: Manifest | None) -> set[int]:
    ports = dig(service, "spec", "ports")
    numbers = [dig(port, "nodePort") for port in ports] if isinstance(ports, list) else []
    return {number for number in numbers if isinstance(number, int) and number}


class Addresses:
    def __init__(self) -> None:
        self._issued = 10
        self._node_ports: set[int] = set()

    def assigned(self, resource: Resource, service: Manifest, old: Manifest | None, dry_run: bool) -> Manifest:
        """A valid Service with what it lacks. A node port is held only once `track` hears that it was stored."""
        if service["spec"]["type"] == "ExternalName":
            return service
        spec = dict(service["spec"]) if service["spec"]["type"] == "ClusterIP" else copied(service["spec"])
        service = {**service, "spec": spec}
        if not spec.get("clusterIP"):
            self._issued += 1
            spec["clusterIP"] = "10." + ".".join(map(str, self._issued.to_bytes(3, "big")))
        spec.setdefault("clusterIPs", [spec["clusterIP"]])
        spec.setdefault("ipFamilies", ["IPv6" if ":" in spec["clusterIP"] else "IPv4"])
        spec.setdefault("ipFamilyPolicy", "SingleStack")
        if spec["type"] != "ClusterIP":
            causes: list[Cause] = []
            self._assign_node_ports(At(service, (), causes), _node_ports(old), dry_run)
            if causes:
                raise refusals.invalid(resource, service["metadata"]["name"], causes)
        return service

    def _assign_node_ports(self, service: At, own: set[int], dry_run: bool) -> None:
        asked = _node_ports(service.value)
        free = (number for number in _NODE_PORTS if number not in self._node_ports and number not in asked)
        for port in service["spec"]["ports"]:
            number = port["nodePort"]
            if not number:
                if service["spec"]["allocateLoadBalancerNodePorts"].value is not False:
                    port.value["nodePort"] = next(free, 0)
            elif number.value in own:
                continue
            elif number.value not in _NODE_PORTS and not dry_run:  # a real dry run does not notice
                number.invalid("provided port is not in the valid range. The range of valid ports is 30000-32767")
            elif number.value in self._node_ports:
                number.invalid("provided port is already allocated")

    def track(self, service: Manifest | None, old: Manifest | None) -> None:
        self._node_ports -= _node_ports(old)
        self._node_ports |= _node_ports(service)
