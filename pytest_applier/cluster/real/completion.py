"""Answers clients for what a plain API server lacks, OpenShift's groups above all, and passes the rest on to it."""

from __future__ import annotations

import contextlib

from pytest_applier.cluster.applying import metadata_text
from pytest_applier.cluster.backend import Refusal, Resource
from pytest_applier.cluster.fake import refusals, views
from pytest_applier.cluster.http import bodies, discovery, openapi, templates
from pytest_applier.cluster.http.messages import Address, Request, Response, not_implemented, parse_address, reply
from pytest_applier.cluster.http.objects import Objects, find_resource
from pytest_applier.cluster.real.backend import DEFINITIONS, NAMESPACES
from pytest_applier.cluster.real.disposable import DisposableBackend
from pytest_applier.cluster.real.gateway import forward
from pytest_applier.cluster.real.openshift import openshift_resources


class Completion:
    def __init__(self, backend: DisposableBackend) -> None:
        self._backend = backend
        self._connection = backend.server.connection
        self._objects = Objects(backend)

    @property
    def _openshift(self) -> list[Resource]:
        return openshift_resources() if self._backend.extensions.serves_openshift else []

    def __call__(self, request: Request) -> Response | None:
        address = parse_address(request)
        if address is None:
            return (request.method == "GET" and self._describe(request)) or forward(self._connection, request)
        if templates.is_processing(address) and self._openshift:
            return templates.process_template(request, address)
        if any(_names(address, resource) for resource in self._openshift):
            return self._answer_for_openshift(request, address)
        for resource in self._backend.extensions.listed():
            if _names(address, resource):
                self._backend.install(resource)
        if _names(address, DEFINITIONS) and request.method == "GET" and address.name and not address.watch:
            self._backend.get(DEFINITIONS, address.name, "")  # ours are hidden, or `apply` would patch one
        watched = next((each for each in (DEFINITIONS, NAMESPACES) if _names(address, each)), None)
        if watched is None or request.method == "GET" or address.subresource:
            return forward(self._connection, request)
        with self._backend.writing(watched, address.name or _name_in(request, watched), "dryRun" in request.query):
            return forward(self._connection, request)

    def _answer_for_openshift(self, request: Request, address: Address) -> Response | None:
        resource = find_resource(self._openshift, address)
        if not address.watch:
            return self._objects.answer(request, resource, address)
        if resource.kind == "ProjectRequest":
            raise refusals.no_such_address()
        if (stored_as := views.stored_resource(resource)) != resource:
            raise not_implemented(f"watching `{resource.plural}.{resource.group}`; watch `{stored_as.plural}`")
        self._backend.stand_ins.install(resource)
        return forward(self._connection, request)

    def _describe(self, request: Request) -> Response | None:
        backend = self._backend
        ours = self._openshift + backend.extensions.listed()
        match request.segments:
            case ["apis"]:
                return reply(discovery.group_list(backend))
            case ["apis", group] if any(each.group == group for each in ours):
                return reply(discovery.group(backend, group))
            case ["apis", group, version] if f"{group}/{version}" in _api_versions(ours):
                return reply(discovery.resource_list(backend, f"{group}/{version}"))
            case ["openapi", "v3"]:
                own = (self._connection.call("GET", "/openapi/v3").json() or {}).get("paths", {})
                return reply({"paths": own | openapi.version_3_paths(backend, self._openshift)})
            case ["openapi", "v3", "apis", group, version] if f"{group}/{version}" in _api_versions(self._openshift):
                return openapi.version_3(backend, f"apis/{group}/{version}")
        return None


def _api_versions(resources: list[Resource]) -> set[str]:
    return {resource.api_version for resource in resources}


def _names(address: Address, resource: Resource) -> bool:
    return (address.api_version, address.plural) == (resource.api_version, resource.plural)


def _name_in(request: Request, resource: Resource) -> str:
    with contextlib.suppress(Refusal):  # the server will say what is wrong
        return metadata_text(bodies.read_object(request, bodies.expected_type(resource)), "name")
    return ""
