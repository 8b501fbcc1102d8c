"""Names that nearly match an object of the run, and keys, ports and containers that such an object lacks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pytest_applier.checks.made import LastWrite, Made
from pytest_applier.checks.references.explaining import Dangling, choice_among, dangling
from pytest_applier.checks.references.fields import Reference, containers, each, pod_specs, references
from pytest_applier.cluster.knowledge import ObjectKey
from pytest_applier.cluster.refusals import label
from pytest_applier.cluster.schema.values import dig, mappings
from pytest_applier.values.contents import mentions
from pytest_applier.values.findings import Finding
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown

# A controller adds the keys of these.
_FILLED_LATER = ("inject-cabundle", "inject-trusted-cabundle", "service-account.name", "secret-generator", "replicat")
_PROBE_PORTS = [
    f"{probe}Probe.{way}.port" for probe in ("liveness", "readiness", "startup") for way in ("httpGet", "tcpSocket")
]
_NAMED_CONTAINERS = ("spec.triggers.*.imageChangeParams.containerNames.*", "spec.strategy.*.*.execNewPod.containerName")


def dangling_names(made: Made, own: ObjectKey, write: LastWrite) -> Iterator[Finding]:
    who = label(write.document)
    for reference in references(write.document):
        namespace = reference.namespace.value if reference.namespace else None
        if not isinstance(reference.name.value, str) or has_unknown([reference.name.value, namespace]):
            continue
        namespace = "" if reference.kind.startswith("Cluster") else str(namespace or own.namespace)
        wanted = ObjectKey(reference.kind, namespace, reference.name.value)
        if target := made.get(wanted):
            if target.accepted:
                yield from _lacking(made, who, own, reference, wanted, target)
        elif reference.namespace and namespace and (finding := misspelt_namespace(made, reference.namespace)):
            if not made.held(ObjectKey("Namespace", "", namespace), "v1"):
                yield finding
        else:
            yield from _misspelt(made, who, reference, wanted)
            yield from _adrift(made, write, reference, wanted)
    yield from _within_pods(who, write.document)


def _misspelt(made: Made, who: str, reference: Reference, wanted: ObjectKey) -> Iterator[Finding]:
    meant = made.nearly(wanted) or made.with_hash(wanted)
    if meant and (other := made.get(meant)) and not made.held(wanted, str(other.object.get("apiVersion"))):
        message = f"{who} refers to {wanted.kind}/{wanted.name}, and the run makes {meant.kind}/{meant.name}"
        help = f"write `{meant.name}` here, or rename the {meant.kind}"
        if meant == made.with_hash(wanted):
            help = "register the task that makes it, and write its `result.metadata.name` here"
        yield dangling(Dangling.NAME, message, reference.name, help, other.document.at(["metadata", "name"]))


def misspelt_patch(made: Made, own: ObjectKey, write: LastWrite) -> Iterator[Finding]:
    """For a patch that found nothing to change."""
    if (meant := made.nearly(own)) and (other := made.get(meant)):
        message = f"there is no {own.kind}/{own.name} to patch, and the run makes {meant.kind}/{meant.name}"
        name, others = (one.document.at(["metadata", "name"]) for one in (write, other))
        yield dangling(Dangling.NAME, message, name, f"write `{meant.name}` here", others)


def _adrift(made: Made, write: LastWrite, reference: Reference, wanted: ObjectKey) -> Iterator[Finding]:
    """The two were meant to lie together, and one of them has no namespace."""
    found = None if reference.namespace else made.only_elsewhere(wanted)
    other = made.get(found) if found else None
    if (
        found
        and other
        and other.is_adrift != write.is_adrift
        and not made.held(wanted, str(other.object.get("apiVersion")))
    ):
        adrift, namespace = (other, wanted.namespace) if other.is_adrift else (write, found.namespace)
        who, what = label(write.document), label(other.document)
        message = f"{who} refers to {what}, and only one of the two is given the namespace `{namespace}`"
        help = f"add `namespace: {namespace}` to this {'task' if adrift.by_task else 'item'}"
        finding = dangling(Dangling.NO_NAMESPACE, message, reference.name, help, reference.name)
        yield finding._replace(location=adrift.check.location or finding.location)


def misspelt_namespace(made: Made, namespace: Traced) -> Finding | None:
    wanted = ObjectKey("Namespace", "", str(namespace.value))
    meant = None if made.get(wanted) else made.nearly(wanted)
    if meant is None or (other := made.get(meant)) is None:
        return None
    message = f"nothing makes the namespace `{wanted.name}`, and the run makes `{meant.name}`"
    help = f"write `{meant.name}` here, or rename the namespace"
    return dangling(Dangling.NAMESPACE, message, namespace, help, other.document.at(["metadata", "name"]))


def _lacking(
    made: Made, who: str, own: ObjectKey, reference: Reference, name: ObjectKey, target: LastWrite
) -> Iterator[Finding]:
    where = target.document.at(["metadata", "name"])
    for key in reference.keys:
        if _lacks_key(target.object, key.value) and _lacks_key(made.held(name, "v1") or target.object, key.value):
            message = f"{who} reads the key `{key.value}`, which {name.kind}/{name.name} lacks"
            yield dangling(Dangling.KEY, message, key, choice_among(key.value, _keys(target.object), "key"), where)
    port, by_route = reference.port, own.kind == "Route"
    if port and _lacks_port(target.object, port.value, by_route):
        service = made.held(name, "v1") or target.object
        if _lacks_port(service, port.value, by_route):
            message = f"{who} uses the port `{port.value}`, which Service/{name.name} lacks"
            if by_route and any(one.get("port") == port.value for one in mappings(dig(service, "spec", "ports"))):
                message = f"{who} uses the port `{port.value}`, and a Route needs the Service's `targetPort`"
            yield dangling(
                Dangling.PORT, message, port, choice_among(port.value, _ports(service, by_route), "port"), where
            )


def _keys(holder: dict[str, Any]) -> list[str]:
    fields = (holder.get(field) for field in ("data", "stringData", "binaryData"))
    return [str(key) for field in fields if isinstance(field, dict) for key in field]


def _lacks_key(holder: dict[str, Any], key: Any) -> bool:
    """One with no keys at all is a place for something else to fill."""
    keys = _keys(holder)
    if not keys or key in keys or has_unknown([key, keys]):
        return False
    if any(isinstance(holder.get(field), str) for field in ("data", "stringData")):
        return False
    marks = (dig(holder, "metadata", field) for field in ("labels", "annotations"))
    return not any(
        word in str(mark) for some in marks if isinstance(some, dict) for mark in some for word in _FILLED_LATER
    )


def _ports(service: dict[str, Any], by_route: bool) -> list[Any]:
    """A Route chooses among the endpoints, and an Ingress among the Service's own ports."""
    ports = mappings(dig(service, "spec", "ports"))
    numbers = [(by_route and port.get("targetPort")) or port.get("port") for port in ports]
    return [*(port["name"] for port in ports if port.get("name")), *(one for one in numbers if str(one).isdigit())]


def _lacks_port(service: dict[str, Any], port: Any, by_route: bool) -> bool:
    ports = mappings(dig(service, "spec", "ports"))
    if not ports or not port or has_unknown([port, ports]) or dig(service, "spec", "type") == "ExternalName":
        return False
    is_number_hidden = not dig(service, "spec", "selector") or any(
        isinstance(one.get("targetPort"), str) for one in ports
    )
    if by_route and str(port).isdigit() and is_number_hidden:
        return False
    return str(port) not in map(str, _ports(service, by_route))


def _within_pods(who: str, document: Traced) -> Iterator[Finding]:
    for pod in pod_specs(document):
        named = [node for path in _NAMED_CONTAINERS for node in each(document, path)]
        names = [name.value for container in containers(pod) for name in each(container, "name")] if named else []
        for node in named if names and not has_unknown(names) else ():
            if node.value not in names and not has_unknown(node.value):
                message = f"{who} names the container `{node.value}`, which its pods lack"
                yield dangling(Dangling.CONTAINER, message, node, choice_among(node.value, names, "container"))
        for container in containers(pod) if mentions(pod.value, "Probe") else ():
            ports = [name.value for name in each(container, "ports.*.name")]
            for port in (node for path in _PROBE_PORTS for node in each(container, path)):
                is_name = isinstance(port.value, str) and not port.value.isdigit()
                if is_name and port.value not in ports and not has_unknown([port.value, container.value.get("ports")]):
                    message = f"a probe of {who} uses the port `{port.value}`, which its container lacks"
                    yield dangling(Dangling.PORT, message, port, choice_among(port.value, ports, "port"))
