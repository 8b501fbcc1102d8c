import contextlib
import errno
import os
import socket
import sys
import time

import pytest

from pytest_applier.portable.server import Server

if sys.version_info[0] >= 3:
    import http.client as client
    from urllib.parse import urlsplit
else:
    import httplib as client
    from urlparse import urlsplit

CAFE = b"caf\xc3\xa9"


def request(url, method="GET", headers=None, timeout=5):
    parts = urlsplit(url)
    with contextlib.closing(client.HTTPConnection(parts.netloc, timeout=timeout)) as link:
        link.request(method, url[url.index(parts.path, len("http://")) :], headers=headers or {})
        reply = link.getresponse()
        return reply.status, reply.read(), {name.lower(): value for name, value in reply.getheaders()}


def test_serves_text_on_loopback(applier_http):
    url = applier_http.serve("a/t.yml", "kind: Template\n")
    assert url == applier_http.url + "/a/t.yml"
    assert url.startswith("http://127.0.0.1:")
    assert request(url)[:2] == (200, b"kind: Template\n")
    assert request(url, "HEAD")[:2] == (200, b"")
    assert request(applier_http.url + "/other.yml")[0] == 404


def test_names_and_text_may_hold_accents_and_spaces(applier_http):
    url = applier_http.serve(CAFE.decode("utf-8") + " menu", CAFE.decode("utf-8"))
    assert url.endswith("/caf%C3%A9%20menu")
    assert request(url)[:2] == (200, CAFE)


def test_records_requests(applier_http):
    request(applier_http.serve("t.yml", "") + "?ref=main", headers={"X-Trace": "7"})
    (seen,) = applier_http.requests
    assert (seen.method, seen.path, seen.headers["x-trace"]) == ("GET", "/t.yml?ref=main", "7")


def test_serves_a_folder_and_nothing_beside_it(applier_http, tmpdir):
    folder = tmpdir.mkdir("files")
    folder.mkdir("sub").join("t.yml").write("inside")
    tmpdir.join("beside.yml").write("outside")
    folder.join("link.yml").mksymlinkto(tmpdir.join("beside.yml"))
    base = applier_http.serve_folder(folder, "repo")
    assert request(base + "/sub/t.yml")[:2] == (200, b"inside")
    for path in ("/../beside.yml", "/%2e%2e/beside.yml", "/link.yml", "/sub", "/%00"):
        assert request(base + path)[0] == 404
    assert request(applier_http.serve_folder(folder) + "/sub/t.yml")[1] == b"inside"


def test_answers_any_status_always_or_for_a_while(applier_http):
    assert request(applier_http.serve("teapot", "short", status=418))[:2] == (418, b"short")
    assert [request(applier_http.fail("down", 503))[0] for _ in range(2)] == [503, 503]
    applier_http.serve("busy", "at last")
    url = applier_http.fail("busy", 429, times=2)
    assert [request(url)[0] for _ in range(3)] == [429, 429, 200]


def test_redirects(applier_http):
    status, _, headers = request(applier_http.redirect("old", "new", 301))
    assert (status, headers["location"]) == (301, applier_http.url + "/new")
    loop = applier_http.redirect_loop("loop")
    assert request(loop)[2]["location"] == loop


def test_revalidates(applier_http):
    url = applier_http.serve("t.yml", "one")
    known = {"If-None-Match": request(url)[2]["etag"]}
    assert request(url, headers=known)[:2] == (304, b"")
    applier_http.serve("t.yml", "two")
    assert request(url, headers=known)[:2] == (200, b"two")


def test_web_page(applier_http):
    status, body, headers = request(applier_http.page("t.yml"))
    assert status == 200
    assert body.startswith(b"<!DOCTYPE html>")
    assert headers["content-type"].startswith("text/html")


def test_slow_body_arrives_whole_and_late(applier_http):
    start = time.time()
    assert request(applier_http.slow("t.yml", "twenty-three characters", 0.05))[1] == b"twenty-three characters"
    assert time.time() - start >= 0.045


def test_delay_holds_back_the_headers(applier_http):
    with pytest.raises(socket.timeout):
        request(applier_http.serve("t.yml", "", delay=600), "HEAD", timeout=0.05)


def test_cut_off_body(applier_http):
    with pytest.raises(client.IncompleteRead) as caught:
        request(applier_http.cut_off("t.yml", "abcdef"))
    assert caught.value.partial == b"abc"


def test_refused_connection(applier_http):
    with pytest.raises(socket.error, match="Errno %d" % errno.ECONNREFUSED):
        request(applier_http.refuse("t.yml"))


def test_is_kept_from_proxies_only_while_it_runs(monkeypatch):
    monkeypatch.setenv("no_proxy", "corp.example")
    with Server():
        assert os.environ["no_proxy"] == "corp.example,127.0.0.1"
    assert os.environ["no_proxy"] == "corp.example"
