"""Routes, as OpenShift's library-go defaults and validates them."""

from __future__ import annotations

import re

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.rules import formats
from pytest_applier.cluster.rules.checks import (
    Check,
    between,
    defaults,
    dns_subdomain,
    holds,
    immutable,
    one_of,
    required,
    rule,
    text,
    unique,
)
from pytest_applier.cluster.rules.cursor import At

_CERTIFICATES = ("certificate", "key", "caCertificate", "destinationCACertificate")
_ANY_HOST = "route.openshift.io/allow-non-dns-compliant-host"
_RESERVED_HEADERS = ("strict-transport-security", "proxy", "cookie", "set-cookie")
_MOST_HEADERS = 20


def _fill_tls(tls: Manifest) -> None:
    if tls.get("termination") in ("Edge", "Reencrypt", "Passthrough"):
        tls["termination"] = tls["termination"].lower()
    elif not tls.get("termination") and not tls.get("destinationCACertificate"):
        tls["termination"] = "edge"


def _each_label(name: str) -> list[str]:
    return [fault for label in name.split(".") for fault in formats.dns_label(label)][:1]


def _host(route: At) -> None:
    spec = route["spec"]
    host = spec["host"]
    if host and not formats.dns_subdomain(host.value) and route["metadata"]["annotations"][_ANY_HOST].value != "true":
        text(_each_label)(host)
    if spec["wildcardPolicy"].value == "Subdomain" and not host:
        spec["wildcardPolicy"].invalid("host name not specified for wildcard policy")


def _termination(spec: At) -> None:
    tls = spec["tls"]
    termination, external = tls["termination"].value, tls["externalCertificate"]["name"]
    if termination == "passthrough":
        if spec["path"]:
            spec["path"].invalid("passthrough termination does not support paths")
        if any((spec["httpHeaders"]["actions"].value or {}).values()):
            tls["termination"].invalid("only edge and re-encrypt routes are supported for providing customized headers")
        if external:
            external.invalid("passthrough termination does not support certificates")
    elif external and tls["certificate"]:
        external.invalid("cannot specify both tls.certificate and tls.externalCertificate")
    for key in {"passthrough": _CERTIFICATES, "edge": _CERTIFICATES[-1:]}.get(termination, ()):
        if tls[key]:
            tls[key].showing("redacted").invalid(f"{termination} termination does not support this")
    policies = ("None", "Redirect") if termination == "passthrough" else ("None", "Allow", "Redirect")
    rule(insecureEdgeTerminationPolicy=one_of(*policies))(tls)


def _header_name(at: At) -> None:
    if at.value.lower() in _RESERVED_HEADERS:
        at.forbidden(f"the following headers may not be modified using this API: {', '.join(_RESERVED_HEADERS)}")
    elif not re.fullmatch("[-!#$%&'*+.0-9A-Z^_`a-z|~]{1,255}", at.value):
        at.invalid("must be a valid HTTP header name")


def _header_action(at: At) -> None:
    if (at["type"].value == "Set") != at["set"].given:
        at["set"].showing(at["type"].value).invalid("set is required when type is Set, and forbidden otherwise")


def _headers(fetcher: str) -> Check:
    """`fetcher` is how HAProxy's samples name the direction."""
    flags = r"(?:\{[-+]?[QXE](?:,[-+]?[QXE])*\})?"
    sample = rf"\[(?:{fetcher}\.hdr\([0-9A-Za-z-]+\)|ssl_c_der)(?:,(?:lower|base64))*\]"
    pattern = rf"(?:%%|%{flags}{sample}|[^%\x00-\x1f\x7f])+"
    valid = holds(lambda value: re.fullmatch(pattern, value), f"`%` must be doubled, or start `%[{fetcher}.hdr(NAME)]`")

    def run(at: At) -> None:
        if len(at.value) > _MOST_HEADERS:
            at.showing(len(at.value)).invalid(f"headers list can't exceed {_MOST_HEADERS} items")
        unique("name")(at)
        for header in at:
            rule(set=rule(value=required(valid)))(header["action"])

    return run


DEFAULTS = {
    "openshift.route.v1.RouteSpec": defaults(wildcardPolicy="None"),
    "openshift.route.v1.RouteTargetReference": defaults(kind="Service", weight=100),
    "openshift.route.v1.TLSConfig": _fill_tls,
}
RULES = {
    "openshift.route.v1.Route": rule(_host, spec=required()),
    "openshift.route.v1.RouteSpec": rule(
        _termination,
        host=dns_subdomain,
        subdomain=text(_each_label),
        path=holds(lambda path: path.startswith("/"), "path must begin with /"),
        to=required(),
        port=rule(targetPort=required(lambda port: None if port else port.required())),
        wildcardPolicy=one_of("None", "Subdomain"),
        alternateBackends=holds(lambda backends: len(backends) <= 3, "cannot specify more than 3 alternate backends"),
        httpHeaders=rule(actions=rule(request=_headers("req"), response=_headers("res"))),
    ),
    "openshift.route.v1.RouteHTTPHeader": rule(
        name=required(_header_name), action=required(rule(_header_action, type=required(one_of("Set", "Delete"))))
    ),
    "openshift.route.v1.RouteTargetReference": rule(name=required(), kind=one_of("Service"), weight=between(0, 256)),
    "openshift.route.v1.TLSConfig": rule(termination=required(one_of("edge", "passthrough", "reencrypt"))),
}
UPDATES = {"openshift.route.v1.Route": immutable("spec.wildcardPolicy")}
