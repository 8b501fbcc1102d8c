"""What a real server serves, asked for when it is needed."""

from __future__ import annotations

from collections.abc import Iterator
from urllib.parse import quote

from pytest_applier.cluster.backend import Manifest, Refusal, Resource
from pytest_applier.cluster.real.connection import Connection
from pytest_applier.cluster.real.refusals import refusal_of
from pytest_applier.cluster.schema import table

# In this order only for a CustomResourceDefinition's kind. Other API servers sort their verbs.
_DEFINITION_VERBS = ["delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"]
_VERBS_WHILE_DEFINITION_IS_DELETED = ["delete", "deletecollection", "get", "list", "watch"]


def api_path(api_version: str) -> str:
    return f"/{'apis' if '/' in api_version else 'api'}/{quote(api_version)}"


def object_path(resource: Resource, namespace: str | None = None, name: str = "", subresource: str = "") -> str:
    scope = ["namespaces", namespace] if namespace and resource.namespaced else []
    segments = [quote(segment, safe=":@") for segment in (*scope, resource.plural, name, subresource) if segment]
    return "/".join([api_path(resource.api_version), *segments])


class Discovery:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._listed: dict[str, dict[Resource, list[str]]] = {}
        # The API versions that the server would not describe when it was last asked, with its answer.
        self.unavailable: dict[str, Refusal] = {}

    def verbs(self) -> dict[Resource, list[str]]:
        """Of everything that is served, preferred versions first."""
        answer = self._connection.call("GET", "/apis")
        if answer.status != 200:
            raise refusal_of(answer)
        versions = ["v1"]
        for group in answer.json()["groups"]:
            versions += [each["groupVersion"] for each in (group.get("preferredVersion"), *group["versions"]) if each]
        found: dict[Resource, list[str]] = {}
        for api_version in dict.fromkeys(versions):
            listed = self._listed.get(api_version)
            # Anybody may define a further kind at any time, but not in a built-in group.
            found |= listed if listed and not any(each.custom for each in listed) else self._fetch(api_version)
        return found

    def find(self, api_version: str, kind: str) -> Resource | None:
        known = _with_kind(self._listed.get(api_version, {}), kind)
        return known if known and not known.custom else _with_kind(self._fetch(api_version), kind)

    def is_from_definition(self, resource: Resource) -> bool:
        """Any user may know this, even one who may not read definitions."""
        listed = self._listed.get(resource.api_version) or self._fetch(resource.api_version)
        served = _with_kind(listed, resource.kind)
        return served is not None and listed[served] == _DEFINITION_VERBS

    def _fetch(self, api_version: str) -> dict[Resource, list[str]]:
        if not 1 <= len(parts := api_version.split("/")) <= 2 or any(part in ("", ".", "..") for part in parts):
            return {}
        answer = self._connection.call("GET", api_path(api_version))
        self.unavailable.pop(api_version, None)
        if answer.status not in (200, 404):
            # An aggregated API that is down, or closed to us, must not hide the others.
            if answer.status == 401 or api_version == "v1":
                raise refusal_of(answer)
            self.unavailable[api_version] = refusal_of(answer)
        entries = (answer.json().get("resources") or []) if answer.status == 200 else []
        listed = self._listed[api_version] = dict(_resources(api_version, entries))
        return listed


def _with_kind(listed: dict[Resource, list[str]], kind: str) -> Resource | None:
    return next((resource for resource in listed if resource.kind == kind), None)


def _are_custom(verbs: list[str]) -> bool:
    """Discovery does not say what is custom, but the verbs give it away."""
    return verbs != sorted(verbs) or verbs == _VERBS_WHILE_DEFINITION_IS_DELETED


def _resources(api_version: str, entries: list[Manifest]) -> Iterator[tuple[Resource, list[str]]]:
    group, _, version = api_version.rpartition("/")
    names = [entry["name"].partition("/") for entry in entries]
    # Where two resources share a kind, as `processedtemplates` and `templates` do, only the one that stores it counts.
    stored = {entry["kind"] for entry in entries if "/" not in entry["name"] and "get" in (entry.get("verbs") or ())}
    for entry in entries:
        plural, verbs = entry["name"], entry.get("verbs") or []
        if "/" not in plural and ("get" in verbs or entry["kind"] not in stored):
            subresources = tuple(sorted(part for owner, _, part in names if owner == plural and part))
            custom = _are_custom(verbs) or (api_version, entry["kind"]) not in table.entries()
            short_names = tuple(entry.get("shortNames") or ())
            yield (
                Resource(group, version, entry["kind"], plural, entry["namespaced"], short_names, subresources, custom),
                verbs,
            )
