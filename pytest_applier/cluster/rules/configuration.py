"""ConfigMaps, Secrets, Namespaces and Nodes."""

from __future__ import annotations

import binascii
import json

from pytest_applier.cluster.backend import Manifest
from pytest_applier.cluster.rules import formats
from pytest_applier.cluster.rules.checks import cidr, differs, each, immutable, qualified_name, rule
from pytest_applier.cluster.rules.cursor import At
from pytest_applier.cluster.rules.metadata import standard_finalizers

_MOST_BYTES = 1024 * 1024
_NEEDED_KEYS = {
    "kubernetes.io/dockercfg": (".dockercfg",),
    "kubernetes.io/dockerconfigjson": (".dockerconfigjson",),
    "kubernetes.io/ssh-auth": ("ssh-privatekey",),
    "kubernetes.io/tls": ("tls.crt", "tls.key"),
}


def _keys(at: At) -> None:
    for key in at.value:
        for fault in formats.config_key(key):
            at.entry(key).showing(key).invalid(fault)


def _decoded_size(encoded: At) -> int:
    return sum(len(text.rstrip("=")) * 3 // 4 for text in (encoded.value or {}).values())


def _config_map(at: At) -> None:
    data = at.value.get("data", {})
    for key, entry in at["binaryData"].entries():
        if key in data:
            entry.showing(key).invalid("duplicate of key present in data")
    if (
        sum(len(text.encode(errors="replace")) for text in data.values()) + _decoded_size(at["binaryData"])
        > _MOST_BYTES
    ):
        at["data"].too_long(_MOST_BYTES)


def _fill_secret(secret: Manifest) -> None:
    secret["type"] = secret.get("type") or "Opaque"
    for key, text in secret.pop("stringData", {}).items():
        secret.setdefault("data", {})[key] = binascii.b2a_base64(text.encode(errors="replace"), newline=False).decode()


def _is_json_object(encoded: str) -> bool:
    try:
        return isinstance(json.loads(binascii.a2b_base64(encoded).decode(errors="replace")), dict | None)
    except (ValueError, RecursionError):
        return False


def _secret(at: At) -> None:
    kind, data = at.value["type"], at["data"]
    if _decoded_size(data) > _MOST_BYTES:
        data.too_long(_MOST_BYTES)
    for entry in map(data.entry, _NEEDED_KEYS.get(kind, ())):
        if not entry.given or (kind == "kubernetes.io/ssh-auth" and not entry):
            entry.required()
        elif "docker" in kind and not _is_json_object(entry.value):
            entry.showing("<secret contents redacted>").invalid("must be a JSON object")
    if kind == "kubernetes.io/basic-auth" and not (data["username"].given or data["password"].given):
        data.entry("username").required()
        data.entry("password").required()
    account = at["metadata"]["annotations"].entry("kubernetes.io/service-account.name")
    if kind == "kubernetes.io/service-account-token" and not account:
        account.required()


def _unless_immutable(new: At, old: At) -> None:
    for key in ("immutable", "data", "binaryData") if old["immutable"] else ():
        if differs(new[key], old[key]):
            new[key].forbidden("field is immutable when `immutable` is set")


def _secret_update(new: At, old: At) -> None:
    immutable("type")(new, old)
    _unless_immutable(new, old)


DEFAULTS = {"core.v1.Secret": _fill_secret}
RULES = {
    "core.v1.ConfigMap": rule(_config_map, data=_keys, binaryData=_keys),
    "core.v1.Secret": rule(_secret, data=_keys),
    "core.v1.NamespaceSpec": rule(rule(finalizers=each(qualified_name)), finalizers=standard_finalizers),
    "core.v1.NodeSpec": rule(podCIDR=cidr, podCIDRs=each(cidr)),
}
UPDATES = {"core.v1.ConfigMap": _unless_immutable, "core.v1.Secret": _secret_update}
