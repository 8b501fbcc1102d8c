"""Routes the Kubernetes API to the fake."""

from __future__ import annotations

from pytest_applier.cluster.fake.backend import FakeBackend
from pytest_applier.cluster.http import discovery, openapi, templates
from pytest_applier.cluster.http.messages import (
    Request,
    Response,
    method_not_allowed,
    no_such_path,
    not_implemented,
    parse_address,
    reply,
)
from pytest_applier.cluster.http.objects import Objects, find_resource, verbs_of
from pytest_applier.cluster.http.watch import WatchStream


class Front:
    def __init__(self, backend: FakeBackend) -> None:
        self._backend = backend
        self._objects = Objects(backend)

    def __call__(self, request: Request) -> Response:
        address = parse_address(request)
        if address is None:
            description = self._describe(request)
            if request.method not in ("GET", "HEAD"):
                raise method_not_allowed()
            return description
        if templates.is_processing(address) and self._backend.extensions.serves_openshift:
            return templates.process_template(request, address)
        resource = find_resource(self._backend.resources(), address)
        if not address.watch:
            return self._objects.answer(request, resource, address)
        if "watch" not in verbs_of(resource):
            raise method_not_allowed()
        if "upgrade" in request.headers:
            raise not_implemented("watching over a WebSocket")
        return WatchStream(self._backend, request, resource, address).start()

    def _describe(self, request: Request) -> Response:
        backend = self._backend
        match request.segments:
            case ["version"]:
                return reply(discovery.VERSION)
            case ["healthz" | "livez" | "readyz"]:
                return Response(200, b"ok", (("Content-Type", "text/plain; charset=utf-8"),))
            case ["api"]:
                return reply(discovery.core_versions(request.headers.get("host", "")))
            case ["apis"]:
                return reply(discovery.group_list(backend))
            case ["apis", group]:
                return reply(discovery.group(backend, group))
            case ["api" | "apis", *api_version]:
                return reply(discovery.resource_list(backend, "/".join(api_version)))
            case ["openapi", "v2"]:
                return openapi.version_2(backend, request)
            case ["openapi", "v3"]:
                return reply({"paths": openapi.version_3_paths(backend, backend.resources())})
            case ["openapi", "v3", *prefix]:
                return openapi.version_3(backend, "/".join(prefix))
            case ["metrics" | "logs" | "debug" | "openid" as name, *_]:
                raise not_implemented(f"`/{name}`")
        raise no_such_path()
