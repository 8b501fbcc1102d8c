"""Tells clients what is served."""

from __future__ import annotations

from pytest_applier.cluster.backend import Backend, Manifest, Resource
from pytest_applier.cluster.capabilities import KUBE_VERSION
from pytest_applier.cluster.http.messages import no_such_path
from pytest_applier.cluster.http.objects import verbs_of
from pytest_applier.cluster.http.tables import custom_definition
from pytest_applier.cluster.http.templates import PROCESSED
from pytest_applier.cluster.schema import table

# The release that the type table was taken from.
VERSION = {
    "major": "1",
    "minor": "34",
    "gitVersion": f"{KUBE_VERSION}+pytest-applier",
    "gitCommit": "",
    "gitTreeState": "",
    "buildDate": "1970-01-01T00:00:00Z",
    "goVersion": "",
    "compiler": "",
    "platform": "fake",
}


def core_versions(host: str) -> Manifest:
    addresses = [{"clientCIDR": "0.0.0.0/0", "serverAddress": host}]
    return {"kind": "APIVersions", "versions": ["v1"], "serverAddressByClientCIDRs": addresses}


def group_list(backend: Backend) -> Manifest:
    return {"kind": "APIGroupList", "apiVersion": "v1", "groups": list(_groups(backend).values())}


def group(backend: Backend, name: str) -> Manifest:
    if (found := _groups(backend).get(name)) is None:
        raise no_such_path()
    return {"kind": "APIGroup", "apiVersion": "v1", **found}


def _groups(backend: Backend) -> dict[str, Manifest]:
    groups: dict[str, Manifest] = {}
    for name, version in dict.fromkeys((each.group, each.version) for each in backend.resources() if each.group):
        entry = {"groupVersion": f"{name}/{version}", "version": version}
        groups.setdefault(name, {"name": name, "versions": [], "preferredVersion": entry})["versions"].append(entry)
    return groups


def resource_list(backend: Backend, api_version: str) -> Manifest:
    served = [resource for resource in backend.resources() if resource.api_version == api_version]
    if not served:
        raise no_such_path()
    listed = [entry for resource in served for entry in _entries(backend, resource)]
    if api_version == PROCESSED.api_version:
        # OpenShift says `Template` here too, and clients that look for that kind then cannot tell which is meant.
        listed.insert(0, {**_entry(PROCESSED, PROCESSED.plural), "kind": "ProcessedTemplate", "verbs": ["create"]})
    return {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": api_version, "resources": listed}


def _entries(backend: Backend, resource: Resource) -> list[Manifest]:
    entry = table.entry_of(resource)
    names = custom_definition(backend, resource)[0].get("names", {}) if resource.custom else {}
    optional = {
        "shortNames": resource.short_names,
        "categories": entry.categories if entry else names.get("categories"),
    }
    main = {
        **_entry(resource, resource.plural),
        "singularName": names.get("singular") or resource.kind.lower(),
        "verbs": verbs_of(resource),
        **{key: value for key, value in optional.items() if value},
    }
    scale = {"group": "autoscaling", "version": "v1", "kind": "Scale"}
    return [main] + [
        {**_entry(resource, f"{resource.plural}/{name}"), **(scale if name == "scale" else {})}
        for name in resource.subresources
    ]


def _entry(resource: Resource, name: str) -> Manifest:
    verbs = ["get", "patch", "update"]
    return {"name": name, "singularName": "", "namespaced": resource.namespaced, "kind": resource.kind, "verbs": verbs}
