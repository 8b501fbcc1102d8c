"""A container: its ports, environment, mounts, probes and security settings."""

from __future__ import annotations

import re

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.rules import checks, formats
from pytest_applier.cluster.rules.checks import (
    between,
    defaults,
    dns_label,
    dns_subdomain,
    even_if_empty,
    exactly_one,
    holds,
    needs,
    non_negative,
    not_empty,
    one_of,
    port,
    port_or_name,
    positive,
    required,
    rule,
    text,
    unique,
    unless_zero,
)
from pytest_applier.cluster.rules.cursor import At

_METADATA_FIELDS = ("metadata.name", "metadata.namespace", "metadata.uid")
_ENVIRONMENT_FIELDS = (
    *_METADATA_FIELDS,
    "spec.nodeName",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
)
_RESOURCE_FIELDS = tuple(
    f"{bound}.{name}" for bound in ("limits", "requests") for name in ("cpu", "ephemeral-storage", "memory")
)
_BYTE_DIVISORS = ("1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei")
identifier = between(0, 2**31 - 1)


def _pull_policy(image: str) -> str:
    """`Always` for the tag `latest`, said or implied, in a reference that the server can read."""
    name, digest, _ = image.partition("@")
    repository, tagged, tag = name.rpartition("/")[2].partition(":")
    if tag != "latest" and (tagged or digest):
        return "IfNotPresent"
    readable = re.fullmatch("[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*", repository) and not re.match("[/.]", image)
    return "Always" if readable and not re.fullmatch("[0-9a-f]{64}", image) else "IfNotPresent"


def _fill_container(container: Manifest) -> None:
    if not container.get("imagePullPolicy"):
        container["imagePullPolicy"] = _pull_policy(container.get("image", ""))
    _fill_termination(container)


_fill_termination = defaults(terminationMessagePath="/dev/termination-log", terminationMessagePolicy="File")


def _fill_probe(probe: Manifest) -> None:
    for key, value in (("timeoutSeconds", 1), ("periodSeconds", 10), ("successThreshold", 1), ("failureThreshold", 3)):
        probe[key] = probe.get(key) or value


def _single_success(at: At) -> None:
    holds(lambda count: count == 1, "must be 1")(at["successThreshold"])


def _readiness(at: At) -> None:
    if at["terminationGracePeriodSeconds"].given:
        at["terminationGracePeriodSeconds"].invalid("must not be set for readinessProbes")


def _mounts(at: At) -> None:
    seen = set()
    for mount in at:
        if mount.value["mountPath"] in seen:
            mount["mountPath"].invalid("must be unique")
        seen.add(mount.value["mountPath"])


def _mount(at: At) -> None:
    mount = at.value
    if mount.get("subPath") and mount.get("subPathExpr"):
        at["subPathExpr"].invalid("subPathExpr and subPath are mutually exclusive")
    if mount.get("recursiveReadOnly") in ("Enabled", "IfPossible") and not mount.get("readOnly"):
        at["recursiveReadOnly"].forbidden("may only be specified when readOnly is true")


def _propagation(at: At) -> None:
    for mount in at["volumeMounts"]:
        if mount.value.get("mountPropagation") == "Bidirectional" and not at["securityContext"]["privileged"]:
            mount["mountPropagation"].forbidden(
                "Bidirectional mount propagation is available only to privileged containers"
            )


def _variable(at: At) -> None:
    if at.value.get("value") and "valueFrom" in at.value:
        at["valueFrom"].showing("").invalid("may not be specified when `value` is not empty")


def _one_source(at: At) -> None:
    # `fileKeyRef` is behind a feature gate: one server takes it, another drops it.
    if list(at.value) != ["fileKeyRef"]:
        exactly_one("source", "fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef")(at)


def field_reference(*supported: str) -> checks.Check:
    def check(at: At) -> None:
        one_of("v1")(at["apiVersion"])
        path = at["fieldPath"]
        if keyed := re.fullmatch(r"metadata\.(labels|annotations)\['(.*)'\]", path.value):
            checks.qualified_name(path.showing(keyed[2].lower() if keyed[1] == "annotations" else keyed[2]))
        elif path.value != "spec.host":
            required(one_of(*supported)).check(path)

    return check


volume_field = field_reference("metadata.annotations", "metadata.labels", *_METADATA_FIELDS)


def _resource_field(at: At) -> None:
    name, divisor = at["resource"], at["divisor"]
    if ".hugepages-" not in name.value:
        required(one_of(*_RESOURCE_FIELDS)).check(name)
    if divisor.value not in (None, "0"):
        one_of(*(("1m", "1") if name.value.endswith(".cpu") else _BYTE_DIVISORS))(divisor)


def _source_name(at: At) -> None:
    """Here the server checks the name as if it were a prefix."""
    dns_subdomain(at.showing(at.value[:-1] + "a") if at.value.endswith("-") and len(at.value) > 1 else at)


def _escalation(at: At) -> None:
    if at.value.get("allowPrivilegeEscalation") is False:
        if at["privileged"]:
            at.invalid("cannot set `allowPrivilegeEscalation` to false and `privileged` to true")
        if "CAP_SYS_ADMIN" in (at["capabilities"]["add"].value or ()):
            at.invalid("cannot set `allowPrivilegeEscalation` to false and `capabilities.Add` CAP_SYS_ADMIN")


def _profile(at: At) -> None:
    local = at["localhostProfile"]
    if at["type"].value == "Localhost" and not local.given:
        local.required("must be set when the type is Localhost")
    elif at["type"].value != "Localhost" and local.given:
        local.invalid("can only be set when the type is Localhost")


def _action_port(at: At) -> None:
    port_or_name(at["port"] if at["port"].given else at["port"].showing(0))


_key_reference = rule(name=checks.Always(dns_subdomain), key=required(text(formats.config_key)))
_container = rule(
    _propagation,
    name=required(dns_label),
    ports=unique("name"),
    volumeMounts=_mounts,
    livenessProbe=_single_success,
    startupProbe=_single_success,
    readinessProbe=_readiness,
    resizePolicy=unique("resourceName"),
)

DEFAULTS = {
    "core.v1.Container": _fill_container,
    "core.v1.Probe": _fill_probe,
    "core.v1.HTTPGetAction": defaults(path="/", scheme="HTTP"),
    "core.v1.ObjectFieldSelector": defaults(apiVersion="v1"),
}
RULES = {
    "core.v1.Container": _container,
    "core.v1.ContainerPort": rule(
        name=text(formats.port_name),
        containerPort=checks.Always(lambda at: port(at) if at else at.required()),
        hostPort=unless_zero(port),
    ),
    "core.v1.ContainerResizePolicy": rule(
        resourceName=required(one_of("cpu", "memory")),
        restartPolicy=required(one_of("NotRequired", "RestartContainer")),
    ),
    "core.v1.EnvVar": rule(_variable, name=required(text(formats.environment_name))),
    "core.v1.EnvVarSource": rule(
        _one_source,
        fieldRef=field_reference(*_ENVIRONMENT_FIELDS),
    ),
    "core.v1.ResourceFieldSelector": _resource_field,
    "core.v1.ConfigMapKeySelector": _key_reference,
    "core.v1.SecretKeySelector": _key_reference,
    "core.v1.EnvFromSource": rule(
        exactly_one("source", "configMapRef", "secretRef"), prefix=text(formats.environment_name)
    ),
    "core.v1.ConfigMapEnvSource": rule(name=required(_source_name)),
    "core.v1.SecretEnvSource": rule(name=required(_source_name)),
    "core.v1.VolumeMount": rule(
        _mount,
        name=required(),
        mountPath=required(),
        subPath=text(formats.descending_path),
        subPathExpr=text(formats.descending_path),
        mountPropagation=not_empty,
        recursiveReadOnly=even_if_empty(one_of("Disabled", "Enabled", "IfPossible")),
    ),
    "core.v1.VolumeDevice": rule(name=required(), devicePath=required(text(formats.no_backsteps))),
    "core.v1.Probe": rule(
        exactly_one("handler type", "exec", "httpGet", "tcpSocket", "grpc"),
        initialDelaySeconds=non_negative,
        timeoutSeconds=non_negative,
        periodSeconds=non_negative,
        successThreshold=non_negative,
        failureThreshold=non_negative,
        terminationGracePeriodSeconds=positive,
    ),
    "core.v1.LifecycleHandler": exactly_one("handler type", "exec", "httpGet", "tcpSocket", "sleep"),
    "core.v1.ExecAction": needs("command"),
    "core.v1.HTTPGetAction": _action_port,
    "core.v1.TCPSocketAction": _action_port,
    "core.v1.GRPCAction": rule(port=port),
    "core.v1.SleepAction": rule(seconds=non_negative),
    "core.v1.HTTPHeader": rule(name=checks.Always(text(formats.header_name))),
    "core.v1.SecurityContext": rule(_escalation, runAsUser=identifier, runAsGroup=identifier),
    "core.v1.SeccompProfile": rule(_profile, type=required(), localhostProfile=text(formats.descending_path)),
    "core.v1.AppArmorProfile": rule(_profile, type=required()),
}
