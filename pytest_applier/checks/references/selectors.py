"""Selectors that nearly match a workload of the run, and named ports that the selected pods lack."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from pytest_applier.checks.made import LastWrite, Made
from pytest_applier.checks.references.explaining import Dangling, choice_among, dangling
from pytest_applier.checks.references.fields import POD_TEMPLATES, each
from pytest_applier.cluster.knowledge import ObjectKey
from pytest_applier.cluster.refusals import label
from pytest_applier.cluster.schema.values import dig, mappings
from pytest_applier.records import NamedTuple
from pytest_applier.values.findings import Finding
from pytest_applier.values.near_misses import is_slip
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown

_SELECTORS = {
    "Service": "spec.selector",
    "PodDisruptionBudget": "spec.selector.matchLabels",
    "NetworkPolicy": "spec.podSelector.matchLabels",
    "PodMonitor": "spec.selector.matchLabels",
}
# Controllers put these on pods, with values of their own.
_ADDED_LABELS = frozenset(
    {
        "pod-template-hash",
        "controller-revision-hash",
        "statefulset.kubernetes.io/pod-name",
        "apps.kubernetes.io/pod-index",
    }
    | {"job-name", "batch.kubernetes.io/job-name", "controller-uid"}
)
# Comparing each selector with each workload is quadratic.
_MOST_COMPARED = 200


class _Pods(NamedTuple):
    name: str
    labels: dict[str, Any]
    template: Any
    write: LastWrite | None = None


def _pods_of(manifest: dict[str, Any], write: LastWrite | None = None) -> _Pods:
    template = dig(manifest, *filter(None, POD_TEMPLATES[manifest["kind"]].split(".")))
    name, labels = dig(manifest, "metadata", "name"), dig(template, "metadata", "labels")
    labels = dict(labels) if isinstance(labels, dict) else {}
    if manifest["kind"] == "DeploymentConfig":
        labels = {**labels, "deploymentconfig": name}
    return _Pods(name, labels, template, write)


class Selectors:
    def __init__(self, made: Made) -> None:
        self._made = made
        self._workloads: dict[str, list[_Pods]] = {}
        self._by_label: dict[tuple[str, str, str], list[_Pods]] = {}
        self._partly_unknown: set[str] = set()
        self._held: dict[str, list[_Pods]] = {}
        for name, write in made:
            if name.kind in POD_TEMPLATES:
                pods = _pods_of(write.object, write)
                self._workloads.setdefault(name.namespace, []).append(pods)
                for key, value in pods.labels.items():
                    self._by_label.setdefault((name.namespace, key, str(value)), []).append(pods)
                if not write.accepted or not pods.labels or has_unknown(pods.labels):
                    self._partly_unknown.add(name.namespace)

    def dangling(self, own: ObjectKey, write: LastWrite) -> Iterator[Finding]:
        if own.kind == "Service" and not dig(write.object, "spec", "selector"):
            yield from self._selecting_nothing(own, write)
        for selector in each(write.document, _SELECTORS[own.kind]) if own.kind in _SELECTORS else ():
            if not isinstance(selector.value, dict) or has_unknown(selector.value):
                continue
            wanted = {key: str(value) for key, value in selector.value.items() if key not in _ADDED_LABELS}
            if not wanted:
                continue
            fewest = min((self._by_label.get((own.namespace, *pair), []) for pair in wanted.items()), key=len)
            selected = (pods for pods in fewest[:_MOST_COMPARED] if not _unmatched(wanted, pods))
            if first := next(selected, None):
                yield from _lacking_ports(write.document, chain([first], selected)) if own.kind == "Service" else ()
            elif own.namespace not in self._partly_unknown and len(fewest) <= _MOST_COMPARED:
                finding = self._near_miss(own, write.document, selector, wanted)
                if finding and all(_unmatched(wanted, pods) for pods in self._on_cluster(own.namespace)):
                    yield finding

    def _selecting_nothing(self, own: ObjectKey, service: LastWrite) -> Iterator[Finding]:
        """Without a selector, something else has to make the endpoints. Beside its namesake, that is unlikely."""
        namesake = next(filter(None, (self._made.get(own._replace(kind=kind)) for kind in POD_TEMPLATES)), None)
        has_endpoints = any(self._made.of_kind(kind, own.namespace) for kind in ("Endpoints", "EndpointSlice"))
        spec = service.document.at(["spec"])
        if not namesake or has_endpoints or dig(spec.value, "externalName") or has_unknown(spec.value):
            return
        if dig(spec.value, "ports") and not dig(self._made.held(own, "v1"), "spec", "selector"):
            message = f"{label(service.document)} has no `selector`, so it never reaches {label(namesake.document)}"
            yield dangling(Dangling.SELECTOR, message, spec, "give it a `selector` with the labels of those pods")

    def _on_cluster(self, namespace: str) -> list[_Pods]:
        if namespace not in self._held:
            self._held[namespace] = list(map(_pods_of, self._made.workloads(namespace)))
        return self._held[namespace]

    def _near_miss(self, own: ObjectKey, document: Traced, selector: Traced, wanted: dict[str, str]) -> Finding | None:
        namesakes = (self._made.get(own._replace(kind=kind)) for kind in POD_TEMPLATES)
        candidates = [_pods_of(write.object, write) for write in namesakes if write]
        for pods in candidates + self._workloads.get(own.namespace, [])[:_MOST_COMPARED]:
            unmatched = _unmatched(wanted, pods)
            if len(unmatched) != 1 or pods.write is None:
                continue
            (key,) = unmatched
            meant = _meant(key, wanted[key], pods.labels)
            # A label that the pods lack altogether may be given to them as they run, as a database's leader is.
            if meant is None and not (pods.name == own.name and (key in pods.labels or len(wanted) == 1)):
                continue
            other = pods.write.document
            has = f"`{meant or key}: {pods.labels[meant or key]}`" if meant or key in pods.labels else "no such label"
            message = f"{label(document)} selects `{key}: {wanted[key]}`, and the pods of {label(other)} have {has}"
            help = f"write {has} here, or change the pods' label" if has.startswith("`") else "give the pods that label"
            labels = each(other, f"{POD_TEMPLATES[other.value['kind']]}.metadata.labels")
            return dangling(Dangling.SELECTOR, message, selector.child(key), help, next(iter(labels), None))
        return None


def _unmatched(wanted: dict[str, str], pods: _Pods) -> list[str]:
    return [key for key, value in wanted.items() if key not in pods.labels or str(pods.labels[key]) != value]


def _meant(key: str, value: str, labels: dict[str, Any]) -> str | None:
    """The pods' label of which this one is a slip, in its key or its value."""
    if key in labels:
        return key if is_slip(value, str(labels[key])) else None
    return next((other for other in labels if str(labels[other]) == value and is_slip(key, str(other))), None)


def _lacking_ports(service: Traced, selected: Iterable[_Pods]) -> Iterator[Finding]:
    lacking = [port for port in each(service, "spec.ports.*.targetPort") if _is_name(port.value)]
    compared: list[_Pods] = []
    names: list[Any] = []
    for pods in selected:
        compared.append(pods)
        names += (port["name"] for some in _ports(pods) for port in mappings(some) if port.get("name"))
        lacking = [port for port in lacking if port.value not in names]
        if not lacking:
            return
    ports = [some for pods in compared for some in _ports(pods)]
    if not all(pods.write and pods.write.accepted for pods in compared) or has_unknown(ports) or not ports:
        return
    for port in lacking:
        message = f"{label(service)} sends to the port `{port.value}`, which the pods of `{compared[0].name}` lack"
        yield dangling(Dangling.PORT, message, port, choice_among(port.value, names, "port's name to the container"))


def _is_name(port: Any) -> bool:
    return isinstance(port, str) and bool(port) and not port.isdigit() and not has_unknown(port)


def _ports(pods: _Pods) -> list[Any]:
    """What each container has under `ports`."""
    containers = (dig(pods.template, "spec", field) for field in ("containers", "initContainers"))
    return [container.get("ports") for some in containers for container in mappings(some)]
