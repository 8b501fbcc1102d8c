"""Warnings about a Pod, or a template for one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache

from pytest_applier.cluster.fake.warnings import shared
from pytest_applier.cluster.fake.warnings.network import odd_address
from pytest_applier.cluster.fake.warnings.shared import about, about_entries
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.rules.formats import label_value
from pytest_applier.cluster.schema.values import compact, field_name
from pytest_applier.values.contents import cache_key, from_fingerprint
from pytest_applier.values.traced import Path

_SYSCTLS = 'non-functional in v1.11+; use the "sysctls" field instead'
_OLD_ANNOTATIONS = {
    "scheduler.alpha.kubernetes.io/critical-pod": 'non-functional in v1.16+; use the "priorityClassName" field instead',
    "security.alpha.kubernetes.io/sysctls": _SYSCTLS,
    "security.alpha.kubernetes.io/unsafe-sysctls": _SYSCTLS,
}
_SECCOMP = 'non-functional in v1.27+; use the "seccompProfile" field instead'
_APP_ARMOR = 'deprecated since v1.30; use the "appArmorProfile" field instead'
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
# Most Pods have none of these, and are spared the looking.
_RARE_FIELDS = frozenset(
    (
        "nodeSelector",
        "affinity",
        "topologySpreadConstraints",
        "hostAliases",
        "imagePullSecrets",
        "overhead",
        "dnsConfig",
    )
)
# The sources that list files: what the server calls each, and the field with its name.
_FILE_SOURCES = {
    "configMap": ("ConfigMap", "name"),
    "secret": ("Secret", "secretName"),
    "downwardAPI": ("DownwardAPI", ""),
}


def pod_warnings(pod: At) -> Iterable[str]:
    """They depend on nothing but the pod's content and place, and many workloads have the same."""
    content = cache_key(pod.value)
    return _of_content(content, pod.path) if content else _of_pod(pod)


@lru_cache(maxsize=64)
def _of_content(content: bytes, path: Path) -> tuple[str, ...]:
    return tuple(_of_pod(At(from_fingerprint(content), path, [])))


def _of_pod(pod: At) -> Iterator[str]:
    spec = pod["spec"]
    containers = [*spec["initContainers"], *spec["containers"]]
    for container in containers:
        yield from shared.fractional_resources(container["resources"])
        yield from _hidden_variables(container["env"])
    yield from _ports([port for container in containers for port in container["ports"]])
    for volume in spec["volumes"]:
        yield from _volume(volume)
    if pod["metadata"]["annotations"]:
        yield from _annotations(pod, containers)
    if ((grace := spec["terminationGracePeriodSeconds"]).value or 0) < 0:
        yield about(grace, "must be >= 0; negative values are invalid and will be treated as 1")
    if not _RARE_FIELDS.isdisjoint(spec.value or ()):
        yield from _placement(spec)
        yield from _surroundings(spec)


def _surroundings(spec: At) -> Iterator[str]:
    yield from _repeats(spec["hostAliases"], "ip")
    yield from _repeats(spec["imagePullSecrets"], "name")
    yield from (about(each["name"], 'invalid empty name ""') for each in spec["imagePullSecrets"] if not each["name"])
    yield from shared.fractional_bytes(spec["overhead"])
    for address in (*spec["dnsConfig"]["nameservers"], *(alias["ip"] for alias in spec["hostAliases"])):
        yield from odd_address(address)


def _placement(spec: At) -> Iterator[str]:
    yield from about_entries(spec["nodeSelector"], shared.OLD_NODE_LABELS)
    affinity, selecting = spec["affinity"], list(spec["topologySpreadConstraints"])
    for constraint in selecting:
        yield from shared.old_node_label(constraint["topologyKey"])
    if affinity:
        preferred = [term["preference"] for term in affinity["nodeAffinity"][_PREFERRED]]
        for term in (*affinity["nodeAffinity"][_REQUIRED]["nodeSelectorTerms"], *preferred):
            for expression in term["matchExpressions"]:
                yield from shared.old_node_label(expression["key"])
        for value in (value for term in preferred for each in term["matchExpressions"] for value in each["values"]):
            yield from (about(value, f"{value.value} is invalid, {fault}") for fault in label_value(value.value))
        for rules in (affinity["podAffinity"], affinity["podAntiAffinity"]):
            selecting += [*rules[_REQUIRED], *(term["podAffinityTerm"] for term in rules[_PREFERRED])]
    for term in selecting:
        if not term["labelSelector"].given:
            yield about(term["labelSelector"], "a null labelSelector results in matching no pod")


def _annotations(pod: At, containers: list[At]) -> Iterator[str]:
    texts, pod_context = dict(_OLD_ANNOTATIONS), pod["spec"]["securityContext"]
    if not pod_context["seccompProfile"]:
        texts["seccomp.security.alpha.kubernetes.io/pod"] = _SECCOMP
    for container in containers:
        name, context = container["name"].value, container["securityContext"]
        if not context["seccompProfile"]:
            texts[f"container.seccomp.security.alpha.kubernetes.io/{name}"] = _SECCOMP
        if not (context["appArmorProfile"] or pod_context["appArmorProfile"]):
            texts[f"container.apparmor.security.beta.kubernetes.io/{name}"] = _APP_ARMOR
    return about_entries(pod["metadata"]["annotations"], texts)


def _volume(volume: At) -> Iterator[str]:
    yield from shared.old_volume(volume)
    yield from shared.fractional_resources(volume["ephemeral"]["volumeClaimTemplate"]["spec"]["resources"])
    subject = f"volume {compact(volume['name'].value)}"
    if any(not source for source in volume["projected"]["sources"]):
        yield f"{subject} (Projected) has no sources provided"
    for key in _FILE_SOURCES.keys() & volume.value:
        title, name_field = _FILE_SOURCES[key]
        source = f"{title} {compact(volume[key][name_field].value)}" if name_field else title
        earlier: list[str] = []
        for path in (item["path"].value.rstrip("/") for item in volume[key]["items"]):
            for other in earlier:
                if f"{path}/".startswith(f"{other}/") or other.startswith(f"{path}/"):
                    yield f"{subject} ({source}): overlapping paths: {compact(path)} with {compact(other)}"
            earlier.append(path)


def _repeats(items: At, field: str) -> Iterator[str]:
    seen = set()
    for item in items:
        if (value := item[field].value or "") in seen:
            yield about(item[field], f"duplicate {field} {compact(value)}")
        seen.add(value)


def _hidden_variables(variables: At) -> Iterator[str]:
    seen = set()
    for variable in variables:
        name, value = variable.value.get("name"), variable.value.get("value", "")
        extends_the_earlier = f"$({name})" in value and value != f"$({name})"
        if name in seen and not extends_the_earlier:
            yield about(
                variable, f"hides previous definition of {compact(name)}, which may be dropped when using apply"
            )
        seen.add(name)


def _ports(ports: list[At]) -> Iterator[str]:
    by_number: dict[tuple[int, str], list[At]] = {}
    by_name: dict[str, At] = {}
    for port in ports:
        number, protocol, name = port["containerPort"].value, port["protocol"].value, port["name"].value or ""
        if port["hostIP"] and not port["hostPort"]:
            shown = f"Name:{name} HostPort:0 ContainerPort:{number} Protocol:{protocol} HostIP:{port['hostIP'].value}"
            yield about(port, f"hostIP set without hostPort: {{{shown}}}")
        others = by_number.setdefault((number, protocol), [])
        for other in others:
            if clash := _clash(port, other):
                yield about(port, f"{clash} port definition with {field_name(other.path)}")
        others.append(port)
        if name and (first := by_name.setdefault(name, port)) is not port:
            place = field_name(first.path)
            outcome = f"services and probes that select ports by name will use {place}"
            yield about(port, f"duplicate port name {compact(name)} with {place}, {outcome}")


def _clash(port: At, other: At) -> str:
    """Both have the same number and protocol."""
    host_port, other_host_port = (each["hostPort"].value or 0 for each in (port, other))
    address, other_address = (each["hostIP"].value or "" for each in (port, other))
    if (host_port, address) == (other_host_port, other_address):
        return "duplicate"
    if not host_port or not other_host_port:
        return "overlapping"
    return "dangerously ambiguous" if host_port == other_host_port and not (address and other_address) else ""
