"""Stands between a test's clients and the user's own cluster: refuses writes, or notes what they create."""

from __future__ import annotations

import contextlib
import json
from functools import partial

from pytest_applier.cluster.backend import Manifest, Refusal, Resource
from pytest_applier.cluster.http.messages import JSON, Handler, Request, Response, parse_address
from pytest_applier.cluster.real.backend import RealBackend, absent_as_none, wait_until
from pytest_applier.cluster.real.connection import Connection
from pytest_applier.cluster.real.gateway import forward

_READ_ONLY = (
    "pytest-applier does not let clients change the cluster of a `context:`; to allow it, pass "
    "`--applier-allow-writes` or set `applier_allow_writes = true` in pytest's configuration, "
    "or use `--applier-cluster=fake`, `apiserver` or `kind`"
)
# Sent with POST, though they only ask.
_QUESTIONS = (
    ("template.openshift.io/v1", "processedtemplates"),
    ("authorization.k8s.io/v1", "selfsubjectaccessreviews"),
    ("authorization.k8s.io/v1", "selfsubjectrulesreviews"),
    ("authentication.k8s.io/v1", "selfsubjectreviews"),
)
# Others, such as `exec` and `proxy`, act even when they are sent with GET.
_READABLE_SUBRESOURCES = ("", "status", "scale", "log")


class CreatedObjects:
    """The objects that we created, and so may delete."""

    def __init__(self, server: RealBackend) -> None:
        self._server = server
        self._created: list[tuple[Resource, str, str, str]] = []

    def add(self, created: Manifest) -> None:
        metadata = created.get("metadata") or {}
        resource = self._server.resource(created.get("apiVersion", ""), created.get("kind", ""))
        if resource and metadata.get("uid"):
            self._created.append((resource, metadata["name"], metadata.get("namespace", ""), metadata["uid"]))

    def undo(self, wait: bool) -> None:
        created, self._created = self._created[::-1], []
        for resource, name, namespace, uid in created:
            if self._is_there(resource, name, namespace, uid):
                with contextlib.suppress(Refusal):
                    self._server.delete(resource, name, namespace)
        if wait:
            wait_until(lambda: not any(self._is_there(*entry) for entry in created))

    def _is_there(self, resource: Resource, name: str, namespace: str, uid: str) -> bool:
        """Another object of the same name is somebody else's."""
        with contextlib.suppress(Refusal):
            live = absent_as_none(partial(self._server.get, resource, name, namespace))
            return live is not None and live["metadata"]["uid"] == uid
        return False


def guarded(connection: Connection, created_objects: CreatedObjects | None) -> Handler:
    """Without `created_objects`, it is read-only."""

    def answer(request: Request) -> Response | None:
        if _only_reads(request):
            return forward(connection, request)
        if created_objects is None:
            raise Refusal(403, "Forbidden", _READ_ONLY)
        if "upgrade" in request.headers or request.method not in ("POST", "PUT", "PATCH"):
            return forward(connection, request)
        plain = {**request.headers, "accept": f"{JSON}, */*", "accept-encoding": "identity"}
        response = forward(connection, request._replace(headers=plain))
        if response and response.status == 201 and _addresses_object(request):
            with contextlib.suppress(ValueError, AttributeError):
                created_objects.add(json.loads(response.body))
        return response

    return answer


def _addresses_object(request: Request) -> bool:
    """The answer from a subresource may be an object that was there before."""
    address = parse_address(request)
    return address is not None and not address.subresource and (address.api_version, address.plural) not in _QUESTIONS


def _only_reads(request: Request) -> bool:
    # The server resolves these after we have looked.
    if "upgrade" in request.headers or any("/" in each or each in (".", "..") for each in request.segments):
        return False
    address = parse_address(request)
    if address is None:
        return request.method in ("GET", "HEAD")
    if request.method == "POST":
        return (address.api_version, address.plural) in _QUESTIONS and not address.name
    return (
        request.method in ("GET", "HEAD")
        and address.subresource in _READABLE_SUBRESOURCES
        and address.plural != "proxy"
    )
