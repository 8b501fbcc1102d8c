"""Where the fake's front differs from a real server, it says so."""

import contextlib
import json
import os
import random
import socket
from urllib.parse import urlsplit

import pytest

from support.clusters import MAPS, Http, config_map, deployment, route, template


@pytest.fixture
def http(fake):
    client = Http(fake.url)
    with client.session:
        yield client


@pytest.mark.parametrize(
    ("method", "path", "name"),
    [
        ("GET", "/api/v1/namespaces/default/pods/p/log", "pods/log"),
        ("POST", "/api/v1/namespaces/default/pods/p/exec", "pods/exec"),
        ("POST", "/api/v1/namespaces/default/serviceaccounts/a/token", "serviceaccounts/token"),
        ("GET", f"{MAPS}?resourceVersion=1&resourceVersionMatch=Exact", "resourceVersionMatch=Exact"),
        ("GET", "/metrics", "/metrics"),
    ],
)
def test_what_is_not_implemented_is_refused_by_name(http, method, path, name):
    status, body, _ = http.send(method, path)
    assert (status, body["kind"]) == (501, "Status")
    assert body["message"].endswith(f"does not implement `{name}`")


def test_both_ways_in_share_one_store(fake, http):
    fake.apply(config_map("a"))
    http.ok("POST", MAPS, config_map("b"))
    assert [fake.get("cm", name) for name in "ab"] == [http.ok("GET", f"{MAPS}/{name}") for name in "ab"]


def test_an_unknown_continue_token_has_expired(http):
    assert http.refused("GET", f"{MAPS}?limit=1&continue=a") == (410, "Expired")


def test_a_watch_from_too_long_ago_gets_an_error_event(fake, http):
    fake.backend.reset()
    with http.watch(f"{MAPS}?watch=true&resourceVersion=1") as events:
        assert [(event["type"], event["object"]["code"]) for event in events] == [("ERROR", 410)]


def test_a_streamed_list_marks_its_end(fake, http):
    fake.apply(config_map("a"))
    with http.watch(f"{MAPS}?watch=true&sendInitialEvents=true&resourceVersionMatch=NotOlderThan") as events:
        assert [next(events)["type"] for _ in range(2)] == ["ADDED", "BOOKMARK"]


@pytest.mark.parametrize("length", [b"Content-Length: -1", b"Content-Length: a", b"Transfer-Encoding: chunked"])
def test_a_bad_length_is_refused(fake, length):
    with socket.create_connection(("127.0.0.1", urlsplit(fake.url).port)) as link:
        link.sendall(b"POST %b HTTP/1.1\r\n%b\r\n\r\nzz\r\n" % (MAPS.encode(), length))
        assert link.recv(100).startswith(b"HTTP/1.1 400")


def test_any_bytes_get_an_answer(fake):
    generator = random.Random(2)
    pieces = [
        b"GET",
        b"POST",
        b" ",
        b"/api",
        b" /version HTTP/1.1\r\n",
        b"\r\n",
        b"\xff",
        b"Content-Length: 2\r\n",
        b":",
    ]
    for _ in range(100):
        with socket.create_connection(("127.0.0.1", urlsplit(fake.url).port)) as link, link.makefile("rb") as answer:
            link.sendall(b"".join(generator.choices(pieces, k=generator.randrange(1, 6))))
            link.shutdown(socket.SHUT_WR)
            assert answer.read(10) in (b"HTTP/1.1 2", b"HTTP/1.1 4")


def test_deep_nesting_is_refused(http):
    for depth in (200, 100_000):
        assert http.refused("POST", MAPS, b'{"a":' * depth + b"1" + b"}" * depth) == (400, "BadRequest")


def test_any_request_gets_an_answer_and_never_a_fault_of_ours(fake, http):
    generator = random.Random(4)
    fake.seed([config_map("web"), deployment(), route()])
    collections = [
        MAPS,
        "/apis/apps/v1/namespaces/default/deployments",
        "/apis/route.openshift.io/v1/routes",
        "/api/v1/namespaces",
    ]
    collections += [
        "/apis/template.openshift.io/v1/namespaces/a/processedtemplates",
        "/apis",
        "/openapi/v3",
        "/api/v1/watch",
    ]
    tails = ["", "", "/web", "/web", "/web/scale", "/web/status", "/%00", "/a/b/c"]
    queries = ["", "", "dryRun=All", "limit=1", "fieldManager=a", "labelSelector=%3D", "fieldValidation=Strict"]
    media = [
        "json",
        "json",
        "yaml",
        "merge-patch+json",
        "json-patch+json",
        "apply-patch+yaml",
        "strategic-merge-patch+json",
    ]
    oddities = [None, 1, "a", [], [1], {}, {"a": None}]
    for _ in range(250):
        body = generator.choice([config_map("web"), deployment(), template(), {"preconditions": {}}])
        body[generator.choice(list(body))] = generator.choice(oddities)
        method = generator.choice(["GET", "POST", "POST", "PUT", "PATCH", "PATCH", "DELETE"])
        path = f"{generator.choice(collections)}{generator.choice(tails)}?{generator.choice(queries)}"
        reply = http.send(method, path, json.dumps(body).encode(), f"application/{generator.choice(media)}")
        assert "a fault in pytest-applier" not in str(reply.body), (method, path, body)


def test_a_watch_works_when_over_a_thousand_files_are_open(fake):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= limits[1] < 2048:
        pytest.skip("this system allows too few open files")
    with contextlib.ExitStack() as closing:
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2048), limits[1]))
        closing.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        for _ in range(1030):
            closing.callback(os.close, os.open(os.devnull, os.O_RDONLY))
        http = Http(fake.url)
        with http.session, http.watch(f"{MAPS}?watch=true") as events:
            fake.apply(config_map("a"))
            assert next(events)["type"] == "ADDED"
            fake.delete("cm", "a")
            assert next(events)["type"] == "DELETED"
