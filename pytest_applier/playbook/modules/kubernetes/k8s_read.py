"""`k8s_info`, `k8s_facts` and the `k8s` lookup."""

from __future__ import annotations

from typing import Any

from pytest_applier.cluster.backend import Refusal
from pytest_applier.playbook.call import Call, first_unknown
from pytest_applier.playbook.cluster_view import Query, client_name
from pytest_applier.playbook.outcome import Outcome
from pytest_applier.playbook.world import World
from pytest_applier.values.findings import ApplierError, Location, error, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown, is_unknown, unknown

# Whatever these say, a task is taken to reach the one cluster that is being checked.
CONNECTION = {
    **dict.fromkeys(("api_key", "context", "host", "username", "password", "proxy", "no_proxy"), "str"),
    **dict.fromkeys(("ca_cert", "client_cert", "client_key", "impersonate_user"), "str"),
    **dict.fromkeys(("validate_certs", "persist_config"), "bool"),
    "kubeconfig": "raw",
    "proxy_headers": "dict",
    "impersonate_groups": "list",
}
IDENTITY = dict.fromkeys(("api_version", "kind", "name", "namespace"), "str")
WAITING = {"wait": "bool", "wait_sleep": "int", "wait_timeout": "int", "wait_condition": "dict"}
ALIASES = {
    "api": "api_version",
    "version": "api_version",
    "ssl_ca_cert": "ca_cert",
    "cert_file": "client_cert",
    "key_file": "client_key",
    "verify_ssl": "validate_certs",
}
_SELECTORS = {"label_selectors": "list", "field_selectors": "list"}


def k8s_info(call: Call) -> Outcome:
    newer = {**WAITING, "hidden_fields": "list"} if call.ansible.kubernetes_core else {}
    arguments = call.arguments({**CONNECTION, **IDENTITY, **_SELECTORS, **newer}, ALIASES)
    for name in ("", *IDENTITY, *_SELECTORS):
        if name in arguments and has_unknown(arguments[name].value):
            return Outcome(unknown=first_unknown(arguments[name]))
    given = {name: value.value for name, value in arguments.items()}
    if "kind" not in given:
        raise call.fault(f"`{call.task.module}` needs `kind`")
    if given.get("hidden_fields"):
        return Outcome(unknown=unknown(call.opaque("`k8s_info` with `hidden_fields`", writes_files=False)))
    labels, fields = (",".join(map(str, given.get(name, ()))) for name in _SELECTORS)
    query = _query(call.world, given, given.get("name"), labels, fields)
    try:
        found = call.world.cluster.read(query, call.location, call.remedy())
    except Refusal as refusal:
        if not call.ansible.kubernetes_core:
            raise call.fault(f"the server refuses this query: {refusal.message}", code="rejected") from None
        found = Traced.sequence([], call.location)
    if given.get("wait") and found.value == []:
        return Outcome(unknown=unknown(call.opaque("waiting for an object to appear", writes_files=False)))
    if found.value and not is_unknown(found.value) and call.flag("no_log"):
        call.world.secrets.add(found)
    api_found = found if is_unknown(found.value) and not query.resource else query.resource is not None
    return Outcome(
        {"resources": found, **({"api_found": api_found} if call.ansible.kubernetes_core else {})}, live=True
    )


def look_up(world: World, terms: list[Any], options: dict[str, Any], location: Location | None) -> Traced:
    given = dict(options)
    for name in ("cluster_info", "src"):
        if given.get(name):
            return unknown(unverified(f"the `k8s` lookup with `{name}` is not modelled", location))
    definition = given.get("resource_definition")
    if isinstance(definition, dict):
        metadata = definition["metadata"] if isinstance(definition.get("metadata"), dict) else {}
        named = {"kind": definition.get("kind"), "api_version": definition.get("apiVersion")}
        named.update(resource_name=metadata.get("name"), namespace=metadata.get("namespace"))
        given.update((name, value) for name, value in named.items() if value)
    if not given.get("kind"):
        raise ApplierError(error("bad-item", "the `k8s` lookup needs `kind`", location))
    labels, fields = (str(given.get(name) or "") for name in ("label_selector", "field_selector"))
    query = _query(world, given, given.get("resource_name"), labels, fields)
    if query.resource is None and world.cluster.backend().authoritative:
        raise ApplierError(error("rejected", f"the cluster has no kind `{given['kind']}`", location))
    try:
        return world.cluster.read(query, location)
    except Refusal as refusal:
        raise ApplierError(error("rejected", f"the server refuses this query: {refusal.message}", location)) from None


def _query(world: World, given: dict[str, Any], name: Any, labels: str, fields: str) -> Query:
    api_version, kind = str(given.get("api_version") or "v1"), str(given["kind"])
    resource = world.cluster.module_resource(api_version, kind)
    namespace = str(given["namespace"]) if given.get("namespace") else None
    return Query(client_name(resource, api_version, kind), resource, str(name or ""), namespace, labels, fields)
