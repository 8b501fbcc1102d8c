"""`k8s_info`, `k8s_facts` and the `k8s` lookup."""

from __future__ import annotations

from typing import Any

from pytest_applier.cluster.backend import Refusal
from pytest_applier.cluster.schema.values import dig
from pytest_applier.playbook.call import Call
from pytest_applier.playbook.cluster_view import ClusterView, Query
from pytest_applier.playbook.inputs import readings_in
from pytest_applier.playbook.modules.kubernetes import discovery
from pytest_applier.playbook.modules.kubernetes.arguments import (
    IDENTITY,
    WAITING,
    options_in,
    selector,
    unknown_among,
    with_connection,
)
from pytest_applier.playbook.modules.kubernetes.hidden_fields import without_fields
from pytest_applier.playbook.modules.kubernetes.resources import query_for
from pytest_applier.playbook.modules.specification import Specification, plain
from pytest_applier.playbook.outcome import Outcome
from pytest_applier.playbook.values import traced
from pytest_applier.playbook.world import World
from pytest_applier.values.findings import ApplierError, Location, Reason, error
from pytest_applier.values.traced import Traced, rebuilt
from pytest_applier.values.unknown import is_unknown, unknown

_SELECTORS = {"list": "label_selectors field_selectors"}
_OLD = Specification(with_connection(IDENTITY, _SELECTORS), ("kind",))
_CORE = Specification(with_connection(IDENTITY, _SELECTORS, WAITING, {"list": "hidden_fields"}), ("kind",))


def k8s_info(call: Call) -> Outcome:
    is_core, cluster = call.is_from_collection, call.world.cluster
    arguments = (_CORE if is_core else _OLD).read(call)
    options_in(call, arguments)
    if cause := unknown_among(arguments, "api_version", "kind"):
        return Outcome({"resources": cause, "api_found": cause}, live=True)
    given = plain(arguments)
    query = query_for(cluster, given.get("api_version"), given["kind"], given.get("name"), given.get("namespace"))
    found = unknown_among(arguments, "label_selectors", "field_selectors")
    if found is None and not query.name:
        query = query._replace(
            labels=selector(arguments, "label_selectors"), fields=selector(arguments, "field_selectors")
        )
    # What the run itself wrote under an unknown name is found by that name.
    if found is None and (cause := unknown_among(arguments, "name", "namespace")) and not _is_stored(cluster, query):
        found = cause
    if found is None and query.name and given.get("namespace") == "":
        blank = call.host.inputs.left_blank(readings_in([arguments["namespace"]]), call.scope.evaluator)
        found = unknown(blank) if blank else None
    api_version = str(given.get("api_version", "v1"))
    if is_core and query.resource is None:
        _refuse_list_kind(call, api_version, arguments["kind"])
    api_found = discovery.is_served(cluster, query, api_version, call.location)
    try:
        found = found or _read(cluster, query, api_version, call.location, call.remedy(), bool(given.get("wait")))
    except Refusal as refusal:
        if not is_core:
            raise call.fault(f"the server refuses this query: {refusal.message}", code="rejected") from None
        found = Traced.sequence([], call.location)
    if found.value and not is_unknown(found.value):
        if given.get("hidden_fields"):
            found = rebuilt(found, [without_fields(each, given["hidden_fields"]) for each in found.members()])
        if call.flag("no_log"):
            call.world.secrets.add(found)
    fields: dict[str, Any] = {"resources": found}
    if is_core:
        fields["api_found"] = True if found.value and not is_unknown(found.value) else api_found
    if fields.get("api_found") is api_found and api_found.value is False:
        fields["msg"] = f'Failed to find API for resource with apiVersion "{api_version}" and kind "{given["kind"]}"'
    return Outcome(fields, live=True)


def _refuse_list_kind(call: Call, api_version: str, kind: Traced) -> None:
    """The client knows such a kind, but cannot read it."""
    member = kind.value.removesuffix("List")
    is_served = call.world.cluster.backend().resource(api_version, member) if member else api_version == "v1"
    if member != kind.value and is_served:
        help = f"write `{member}`: with no `name`, the module lists them" if member else "name the kind to list"
        raise ApplierError(
            error("bad-item", f"`{call.task.module}` fails on the kind `{kind.value}`", kind.location, help)
        )


def _is_stored(cluster: ClusterView, query: Query) -> bool:
    try:
        return not cluster.backend().authoritative and bool(cluster.fetch(query))
    except Refusal:
        return False


def _read(
    cluster: ClusterView, query: Query, api_version: str, place: Location | None, remedy: str = "", waits: bool = False
) -> Traced:
    resource = query.resource
    has_no_address = resource and resource.namespaced and resource.has_schema and query.name and not query.namespace
    if has_no_address or (resource is None and discovery.is_never_served(cluster, api_version, query.unserved_kind)):
        return traced([], place)
    return cluster.read(query, place, remedy, waits)


def look_up(world: World, terms: list[Any], options: dict[str, Any], location: Location | None) -> Traced:
    cluster, given = world.cluster, dict(options)
    if given.get("cluster_info") == "version":
        return traced([discovery.version(cluster, location)], location)
    if given.get("cluster_info") == "api_groups":
        return traced([discovery.api_groups(cluster, location)], location)
    for definition in (_first_in_file(world, given.get("src"), location), given.get("resource_definition")):
        named = {"kind": dig(definition, "kind"), "api_version": dig(definition, "apiVersion")}
        named.update(
            resource_name=dig(definition, "metadata", "name"), namespace=dig(definition, "metadata", "namespace")
        )
        given.update((name, value) for name, value in named.items() if value)
    if not given.get("kind"):
        raise ApplierError(error("bad-item", "the `k8s` lookup needs `kind`", location))
    api_version = str(given.get("api_version") or "v1")
    query = query_for(cluster, api_version, given["kind"], given.get("resource_name"), given.get("namespace"))
    query = query._replace(labels=str(given.get("label_selector") or ""), fields=str(given.get("field_selector") or ""))
    if query.resource is None:
        is_impossible = discovery.is_never_served(cluster, api_version, query.unserved_kind)
        if is_impossible or cluster.knowledge.complete:
            finding = error("rejected", f"the cluster has no kind `{given['kind']}` in `{api_version}`", location)
            raise ApplierError(finding._replace(reason=None if is_impossible else Reason.CLUSTER_STATE))
    try:
        return _read(cluster, query, api_version, location)
    except Refusal as refusal:
        raise ApplierError(error("rejected", f"the server refuses this query: {refusal.message}", location)) from None


def _first_in_file(world: World, source: Any, location: Location | None) -> Any:
    if not source:
        return None
    from pytest_applier.playbook.modules.kubernetes.definitions import read_source

    documents = read_source(world, Traced(str(source), location), location)
    return documents[0].value if documents else None
