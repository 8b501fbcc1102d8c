"""The requests recorded from kube-apiserver, sent to the fake in process."""

import json
from urllib.parse import parse_qsl, urlsplit

from pytest_applier.cluster.backend import Refusal, WriteOptions
from pytest_applier.cluster.fake.backend import FakeBackend
from pytest_applier.cluster.schema.values import field_name

from support.oracles import FIXTURES

RECORDED = [json.loads(line) for line in (FIXTURES / "recorded" / "api-answers.jsonl").read_text().splitlines()]
PATCH_TYPES = {"json-patch": "json", "merge-patch": "merge", "strategic-merge-patch": "strategic"}


def send(backend, request):
    """The status, the body and the unknown fields."""
    address = urlsplit(request["path"])
    query, steps = dict(parse_qsl(address.query)), address.path.split("/")[1:]
    api_version, rest = (steps[1], steps[2:]) if steps[0] == "api" else ("/".join(steps[1:3]), steps[3:])
    namespace, (plural, *name) = (rest[1], rest[2:]) if len(rest) > 2 else ("", rest)
    resource = next(r for r in backend.resources() if (r.api_version, r.plural) == (api_version, plural))
    options = WriteOptions("dryRun" in query, query.get("fieldValidation", "Warn"))
    method, body = request["method"], request.get("body")
    if method == "POST":
        return 201, *backend.create(resource, body, namespace, options)[:2]
    if method == "PUT":
        return 200, *backend.replace(resource, *name, body, namespace, options)[:2]
    if method == "PATCH":
        patch_type = PATCH_TYPES[request["content_type"].removeprefix("application/").removesuffix("+json")]
        return 200, *backend.patch(resource, *name, body, patch_type, namespace, options)[:2]
    if name:
        return 200, (backend.get if method == "GET" else backend.delete)(resource, *name, namespace), ()
    selectors = query.get("labelSelector", ""), query.get("fieldSelector", "")
    return 200, {"items": backend.select(resource, namespace, *selectors)}, ()


def at(value, path):
    if isinstance(value, list) and path:
        return [at(item, path) for item in value]
    return at(value.get(path[0]), path[1:]) if path and value is not None else value


def stable(message):
    """The refusal of a patch quotes the whole object, with its uid."""
    return message.partition('"{')[0]


def test_every_request_gets_the_recorded_answer():
    backend = FakeBackend()
    assert len(RECORDED) == 66
    for request in RECORDED:
        try:
            status, body, unknown = send(backend, request)
            found = {"status": status, "answer": {key: at(body, key.split(".")) for key in request.get("answer", ())}}
            found["warning"] = ", ".join("299 - " + json.dumps(f'unknown field "{field_name(p)}"') for p in unknown)
            wanted = {"status": request["status"], "answer": request.get("answer", {})}
            wanted["warning"] = request.get("warning", "")
        except Refusal as refusal:
            found = refusal.status, refusal.reason, stable(refusal.message)
            wanted = request["status"], request.get("reason"), stable(request.get("message", ""))
        assert found == wanted, request["name"]
