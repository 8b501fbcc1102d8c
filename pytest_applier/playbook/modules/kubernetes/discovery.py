"""What the cluster serves: `k8s_cluster_info`, the lookup's `cluster_info`, and `api_found`."""

from __future__ import annotations

from typing import Any

from pytest_applier.cluster.backend import group_of
from pytest_applier.cluster.legacy import legacy_api
from pytest_applier.cluster.refusals import seed_advice
from pytest_applier.playbook.call import Call
from pytest_applier.playbook.cluster_view import ClusterView, Query
from pytest_applier.playbook.modules.kubernetes.arguments import with_connection
from pytest_applier.playbook.modules.specification import Specification
from pytest_applier.playbook.outcome import Outcome
from pytest_applier.playbook.values import traced
from pytest_applier.values.assumed import assumed
from pytest_applier.values.findings import Location, unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import unknown

_CLUSTER_INFO = Specification(with_connection({"bool": "invalidate_cache"}))
_SEED = seed_advice("crd")
_OF_THE_BUILD = ("buildDate", "compiler", "gitCommit", "gitTreeState", "goVersion", "platform")
_CONNECTION = ("cert_file", "host", "password", "proxy", "ssl_ca_cert", "username", "verify_ssl")


def k8s_cluster_info(call: Call) -> Outcome:
    _CLUSTER_INFO.read(call)
    cluster, place = call.world.cluster, call.location
    local = unknown(unverified("the client and its connection are unknown", place, call.remedy()))
    versions = {"client": local, "server": version(cluster, place)}
    apis = _as_served(cluster, _apis(cluster) if call.task.register else {}, place)
    return Outcome({"apis": apis, "connection": dict.fromkeys(_CONNECTION, local), "version": versions}, live=True)


def _apis(cluster: ClusterView) -> dict[str, Any]:
    from pytest_applier.cluster.schema.table import entry_of

    apis: dict[str, Any] = {}
    preferred: dict[str, str] = {}
    for resource in cluster.backend().resources():
        entry = entry_of(resource)
        apis.setdefault(resource.api_version, {})[resource.kind] = {
            "categories": list(entry.categories) if entry else [],
            "name": resource.plural,
            "namespaced": resource.namespaced,
            "preferred": preferred.setdefault(resource.group, resource.version) == resource.version,
            "short_names": list(resource.short_names),
            "singular_name": resource.kind.lower(),
        }
    for name, is_there in cluster.knowledge.groups.items():
        apis = {key: kinds for key, kinds in apis.items() if is_there or name not in (key, key.partition("/")[0])}
        if is_there:
            apis.setdefault(name if "/" in name else f"{name}/v1", {})
    return apis


def api_groups(cluster: ClusterView, place: Location | None) -> Traced:
    groups = dict.fromkeys(["", *(resource.group for resource in cluster.backend().resources())])
    given = {name.partition("/")[0]: is_there for name, is_there in cluster.knowledge.groups.items()}
    return _as_served(cluster, [group for group in (groups | given) if given.get(group, True)], place)


def version(cluster: ClusterView, place: Location | None) -> Traced:
    from pytest_applier.cluster.http.discovery import VERSION

    other = unknown(unverified("the server's build is unknown", place))
    if cluster.backend().authoritative or not (cluster.knowledge.first_install or cluster.knowledge.empty):
        return other
    release = {"major": VERSION["major"], "minor": VERSION["minor"], "gitVersion": VERSION["gitVersion"].split("+")[0]}
    cause = unverified(f"the server is taken to be Kubernetes {release['gitVersion']}", place)
    known = {key: assumed(traced(value, place), cause) for key, value in release.items()}
    return traced({"kubernetes": {**known, **dict.fromkeys(_OF_THE_BUILD, other)}}, place)


def is_served(cluster: ClusterView, query: Query, api_version: str, place: Location) -> Traced:
    if api_version in cluster.knowledge.groups:
        return traced(cluster.knowledge.groups[api_version], place)
    if query.resource or is_never_served(cluster, api_version, query.unserved_kind):
        return traced(query.resource is not None, place)
    # We know only some of the kinds that OpenShift serves by itself.
    if group_of(api_version).endswith(".openshift.io") and _is_openshift(cluster):
        return unknown(unverified(f"whether the cluster serves `{query.unserved_kind}` is unknown", place, _SEED))
    return _as_served(cluster, False, place)


def is_never_served(cluster: ClusterView, api_version: str, kind: str) -> bool:
    """For a kind that is not found. No definition adds to Kubernetes' own groups, but a bare version means any."""
    group = group_of(api_version)
    if legacy_api(api_version, kind):
        return False
    if group:
        return "." not in group
    return kind[:1].islower() and any(
        kind in (resource.plural, resource.kind.lower(), *resource.short_names)
        for resource in cluster.backend().resources()
    )


def _is_openshift(cluster: ClusterView) -> bool:
    backend = cluster.backend()
    return not backend.authoritative and backend.resource("route.openshift.io/v1", "Route") is not None


def _as_served(cluster: ClusterView, value: Any, place: Location | None) -> Traced:
    if cluster.knowledge.complete:
        return Traced(value, place, note="what the cluster serves", unsafe=True)
    if not cluster.knowledge.first_install:
        return unknown(unverified("what the cluster serves is unknown", place, _SEED))
    cause = unverified("the cluster is taken to serve no kind that nothing defines", place, _SEED)
    return assumed(Traced(value, place, note="what the cluster serves", unsafe=True), cause)
