"""OpenShift's kinds. Each rule here is one that openshift-apiserver or library-go applies; many more are left out."""

from __future__ import annotations

import re

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.rules import formats
from pytest_applier.cluster.rules.checks import (
    between,
    count_or_percent,
    defaults,
    differs,
    holds,
    labels,
    non_negative,
    one_of,
    positive,
    required,
    rule,
    share,
    text,
)
from pytest_applier.cluster.rules.compute import requirements
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.rules.pods import controller_template

_BUILD_STRATEGIES = ("sourceStrategy", "customStrategy", "dockerStrategy", "jenkinsPipelineStrategy")
_CERTIFICATES = ("certificate", "key", "caCertificate", "destinationCACertificate")


def _fill_deployment(spec: Manifest) -> None:
    spec.setdefault("triggers", [{"type": "ConfigChange"}])
    template = spec.get("template", {})
    if own := template.get("metadata", {}).get("labels"):
        spec.setdefault("selector", dict(own))
    defaults(type="Rolling")(spec.setdefault("strategy", {}))
    # OpenShift 3 took a protocol in any case.
    for container in template.get("spec", {}).get("containers", ()):
        for port in container.get("ports", ()):
            port["protocol"] = port["protocol"].upper()


def _deployment(at: At) -> None:
    changes = (trigger["imageChangeParams"] for trigger in at["triggers"] if trigger["type"].value == "ImageChange")
    controller_template(at, {name.value for change in changes for name in change["containerNames"]})


def _deployment_strategy(at: At) -> None:
    kind = at["type"]
    if kind.value not in ("Rolling", "Recreate", "Custom"):
        kind.invalid('unsupported strategy type, use "Custom" instead and specify your own strategy')
    if kind.value == "Rolling":
        rule(maxUnavailable=share, maxSurge=count_or_percent, timeoutSeconds=positive)(at["rollingParams"])
    elif kind.value == "Recreate":
        rule(timeoutSeconds=positive)(at["recreateParams"])


def _fill_tls(tls: Manifest) -> None:
    if tls.get("termination") in ("Edge", "Reencrypt", "Passthrough"):
        tls["termination"] = tls["termination"].lower()
    elif not tls.get("termination") and not tls.get("destinationCACertificate"):
        tls["termination"] = "edge"


def _route(at: At) -> None:
    tls = at["tls"]
    termination = tls["termination"].value
    if termination == "passthrough" and at["path"]:
        at["path"].invalid("passthrough termination does not support paths")
    for key in {"passthrough": _CERTIFICATES, "edge": _CERTIFICATES[-1:]}.get(termination, ()):
        if tls[key]:
            tls[key].showing("redacted").invalid(f"{termination} termination does not support this")
    policies = ("None", "Redirect") if termination == "passthrough" else ("None", "Allow", "Redirect")
    rule(insecureEdgeTerminationPolicy=one_of(*policies))(tls)


def _stream_name(name: str) -> list[str]:
    pattern = "[a-z0-9]+(?:[._-][a-z0-9]+)*"
    return [] if re.fullmatch(pattern, name) else [f'must match "{pattern}"']


def _build_output(at: At) -> None:
    if at["kind"].value == "ImageStreamTag" and at["name"] and ":" not in at["name"].value:
        at["name"].invalid("ImageStreamTag object references must be in the form <name>:<tag>")


def _build_strategy(at: At) -> None:
    if sum(at[key].given for key in _BUILD_STRATEGIES) > 1:
        at.showing(sorted(at.value)).invalid(f"must provide a value for exactly one of {', '.join(_BUILD_STRATEGIES)}")


def _fixed_role(new: At, old: At) -> None:
    for key in ("name", "namespace"):
        if differs(new["roleRef"][key], old["roleRef"][key]):
            new["roleRef"][key].invalid("cannot change roleRef")


_binding = rule(roleRef=required(rule(name=required(text(formats.path_segment)))))

DEFAULTS = {
    "openshift.apps.v1.DeploymentConfigSpec": _fill_deployment,
    "openshift.route.v1.RouteSpec": defaults(wildcardPolicy="None"),
    "openshift.route.v1.RouteTargetReference": defaults(kind="Service", weight=100),
    "openshift.route.v1.TLSConfig": _fill_tls,
}
RULES = {
    "openshift.apps.v1.DeploymentConfigSpec": rule(
        _deployment, replicas=non_negative, minReadySeconds=non_negative, revisionHistoryLimit=non_negative
    ),
    "openshift.apps.v1.DeploymentStrategy": rule(_deployment_strategy, labels=labels, resources=requirements),
    "openshift.authorization.v1.RoleBinding": _binding,
    "openshift.authorization.v1.ClusterRoleBinding": _binding,
    "openshift.build.v1.BuildConfigSpec": rule(
        runPolicy=one_of("Parallel", "Serial", "SerialLatestOnly"),
        successfulBuildsHistoryLimit=non_negative,
        failedBuildsHistoryLimit=non_negative,
        completionDeadlineSeconds=positive,
    ),
    "openshift.build.v1.BuildStrategy": _build_strategy,
    "openshift.build.v1.BuildOutput": rule(
        to=rule(_build_output, kind=one_of("ImageStreamTag", "ImageStream", "DockerImage"))
    ),
    "openshift.image.v1.ImageStream": rule(metadata=rule(name=text(_stream_name))),
    "openshift.route.v1.RouteSpec": rule(
        _route,
        host=text(formats.dns_subdomain),
        path=holds(lambda path: path.startswith("/"), "path must begin with /"),
        to=required(),
        port=rule(targetPort=required()),
        wildcardPolicy=one_of("None", "Subdomain"),
        alternateBackends=holds(lambda backends: len(backends) <= 3, "cannot specify more than 3 alternate backends"),
    ),
    "openshift.route.v1.RouteTargetReference": rule(name=required(), kind=one_of("Service"), weight=between(0, 256)),
    "openshift.route.v1.TLSConfig": rule(termination=required(one_of("edge", "passthrough", "reencrypt"))),
    "openshift.template.v1.Parameter": rule(
        name=required(holds(lambda name: re.fullmatch("[a-zA-Z0-9_]+", name), "does not match ^[a-zA-Z0-9_]+$"))
    ),
}
UPDATES = {
    "openshift.authorization.v1.RoleBinding": _fixed_role,
    "openshift.authorization.v1.ClusterRoleBinding": _fixed_role,
}
