"""Tells the cluster's handle of the writes that clients make over HTTP."""

from __future__ import annotations

import json
from collections.abc import Callable

from pytest_applier.cluster.http.messages import Handler, Request, Response, parse_address, read_warnings
from pytest_applier.cluster.schema.values import dig
from pytest_applier.records import NamedTuple


class ClientWrite(NamedTuple):
    plural: str
    namespace: str | None
    # What the server warned of, and the object's `Kind/name` if it did.
    warnings: list[str]
    title: str


def observed(handler: Handler, url_path: str, observe: Callable[[ClientWrite], None]) -> Handler:
    """`observe` hears of each write that succeeded, before the client does."""

    def answer(request: Request) -> Response | None:
        response = handler(request)
        if request.method in ("GET", "HEAD") or response is None or response.status >= 300:
            return response
        if address := parse_address(request._replace(target=request.target.removeprefix(url_path))):
            warnings = read_warnings(value for name, value in response.headers if name.lower() == "warning")
            title = (_title(response) or f"{address.plural}/{address.name}".rstrip("/")) if warnings else ""
            observe(ClientWrite(address.plural, address.namespace, warnings, title))
        return response

    return answer


def _title(response: Response) -> str:
    try:
        stored = json.loads(response.body)
    except ValueError:  # a real server may answer in protobuf
        return ""
    name = dig(stored, "metadata", "name")
    return f"{stored.get('kind')}/{name}" if name else ""
