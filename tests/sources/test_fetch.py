import base64
import gzip
import itertools
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_applier import limits
from pytest_applier.sources import download
from pytest_applier.values.findings import unverified
from pytest_applier.values.unknown import unknown

from support.errors import error_of
from support.sources import ASKED_AT, fetcher_in, with_credentials, write


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(download, "RETRY_PAUSES", (0, 0))


@pytest.fixture
def fetcher(tmp_path):
    return fetcher_in(tmp_path)


def test_a_url_is_fetched_once_whatever_it_answers(fetcher, applier_http):
    url, gone = applier_http.serve("t.yml", "é\r\n"), applier_http.fail("gone.yml", 404)
    for _ in range(2):
        fetcher.prefetch([url, gone, url, "openshift//name", "files/t.yml"])
        assert fetcher.get(url) == (url, "é\r\n")
        error_of(fetcher.get, gone)
    assert sorted(request.path for request in applier_http.requests) == ["/gone.yml", "/t.yml"]


def test_prefetch_has_many_requests_open_at_once(fetcher, applier_http, monkeypatch):
    all_open, opened, read = threading.Event(), itertools.count(1), download.Download._read

    def read_once_twenty_are_open(*arguments):
        if next(opened) == 20:
            all_open.set()
        assert all_open.wait(30)
        return read(*arguments)

    monkeypatch.setattr(download.Download, "_read", read_once_twenty_are_open)
    urls = [applier_http.serve(f"{number}.yml", str(number)) for number in range(40)]
    fetcher.prefetch(urls)
    assert len(applier_http.requests) == 40
    assert [fetcher.get(url).text for url in urls] == [str(number) for number in range(40)]


FAULTS = {
    "404": (lambda http: http.fail("t", 404), "bad-source", "answers 404 Not Found"),
    "403": (lambda http: http.fail("t", 403), "bad-source", "answers 403 Forbidden"),
    "204": (lambda http: http.serve("t", "", status=204), "bad-source", "answers 204 No Content"),
    "499": (lambda http: http.fail("t", 499), "bad-source", "answers 499"),
    "429": (lambda http: http.fail("t", 429), "not-verified", "answered 429 to 3 tries"),
    "503": (lambda http: http.fail("t", 503), "not-verified", "answered 503 to 3 tries"),
    "loop": (lambda http: http.redirect_loop("t"), "bad-source", "redirects in a loop, or 10 times or more"),
    "to a file": (
        lambda http: http.redirect("t", "file:///t"),
        "bad-source",
        "redirects to an address that is not HTTP",
    ),
    "to a 404": (lambda http: http.redirect("t", "gone"), "bad-source", "answers 404 Not Found"),
    "cut off": (
        lambda http: http.cut_off("t", "a: 1\nb: 2\n"),
        "not-verified",
        "was cut off before the end of its answer",
    ),
    "refused": (lambda http: http.refuse("t"), "not-verified", "refused the connection"),
    "not text": (lambda http: http.serve("t", "a".encode("utf-32")), "bad-source", "is not UTF-8 text"),
    "bad port": (lambda http: http.url + "x/t", "bad-source", "is not a valid URL"),
}


@pytest.mark.parametrize(("arrange", "code", "said"), FAULTS.values(), ids=FAULTS)
def test_each_fault_is_named_without_credentials(fetcher, applier_http, arrange, code, said):
    url = arrange(applier_http)
    failure = error_of(fetcher.get, with_credentials(url), ASKED_AT)
    assert (failure.finding.code, failure.finding.message) == (code, f"`{url}` {said}")
    assert failure.finding.location
    assert "hunter2" not in repr(failure.finding)


@pytest.mark.parametrize(
    ("limit", "arrange", "said"),
    [
        ("SILENCE_SECONDS", lambda http: http.serve("t", "text", delay=600), "timed out"),
        ("SILENCE_SECONDS", lambda http: http.slow("t", "text", 600), "timed out"),
        ("TOTAL_SECONDS", lambda http: http.slow("t", "text" * 10, 20), "did not finish answering within 0.05 s"),
    ],
)
def test_a_slow_server_is_not_verified(fetcher, applier_http, monkeypatch, limit, arrange, said):
    monkeypatch.setattr(download, limit, 0.05)
    url = arrange(applier_http)
    finding = error_of(fetcher.get, url).finding
    assert (finding.code, finding.message) == ("not-verified", f"`{url}` {said}")


def test_the_size_limit_counts_unpacked_bytes(fetcher, applier_http):
    packed = gzip.compress(bytes(limits.FILE_BYTES + 1), 1)
    finding = error_of(fetcher.get, applier_http.serve("t", packed, headers={"Content-Encoding": "gzip"})).finding
    assert finding.code == "bad-source"
    assert finding.message.endswith("is larger than the limit of 8 MiB")


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_passing_fault_is_retried(fetcher, applier_http, status):
    applier_http.fail("t", status, times=2)
    assert fetcher.get(applier_http.serve("t", "at last")).text == "at last"
    assert len(applier_http.requests) == 3


def test_retry_after_is_honoured_up_to_a_limit(fetcher, applier_http, monkeypatch):
    monkeypatch.setattr(download, "LONGEST_RETRY_PAUSE", 0.05)
    applier_http.fail("t", 429, times=1, headers={"Retry-After": "3600"})
    start = time.monotonic()
    assert fetcher.get(applier_http.serve("t", "at last")).text == "at last"
    assert time.monotonic() - start >= 0.05


def test_only_the_urls_own_credentials_are_sent_and_only_to_its_server(fetcher, applier_http, tmp_path, monkeypatch):
    write(tmp_path, "netrc", text="machine 127.0.0.1 login me password mine")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    url = applier_http.redirect("first", applier_http.serve("second", "text"))
    assert fetcher.get(with_credentials(url)) == (url, "text")
    sent = [request.headers.get("authorization") for request in applier_http.requests]
    assert sent == ["Basic " + base64.b64encode(b"deployer:hunter2").decode(), None]


def test_proxy_variables(fetcher, applier_http, monkeypatch):
    applier_http.serve("t.yml", "through the proxy")
    origin = applier_http.refuse("t.yml")
    monkeypatch.setenv("no_proxy", "corp.example")
    monkeypatch.setenv("http_proxy", applier_http.url)
    assert fetcher.get(origin).text == "through the proxy"
    assert applier_http.requests[0].path == origin
    monkeypatch.setenv("http_proxy", applier_http.refuse())
    assert error_of(fetcher.get, origin + "?2").finding.message.endswith("cannot be reached through the proxy")


def test_a_url_with_an_unknown_part_is_never_requested(fetcher, applier_http):
    url = f"{applier_http.url}/{unknown(unverified('a vault value')).value}.yml"
    fetcher.prefetch([url])
    finding = error_of(fetcher.get, url).finding
    assert finding.code == "not-verified"
    assert "/….yml" in finding.message
    assert applier_http.requests == []


def test_the_cache_is_revalidated(tmp_path, applier_http):
    def get():
        return fetcher_in(tmp_path, cache_dir=str(tmp_path / "cache")).get(url).text

    url = applier_http.serve("t.yml", "one", headers={"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"})
    assert [get(), get()] == ["one", "one"]
    assert "if-none-match" not in applier_http.requests[0].headers
    assert {"if-none-match", "if-modified-since"} <= set(applier_http.requests[1].headers)
    applier_http.serve("t.yml", "two")
    assert get() == "two"


def test_the_cache_serves_offline_runs_until_the_url_is_gone(tmp_path, applier_http):
    def fetcher(**options):
        return fetcher_in(tmp_path, cache_dir=str(tmp_path / "cache"), **options)

    url = applier_http.serve("t.yml", "text")
    assert "this run is offline" in error_of(fetcher(offline=True).get, url).finding.message
    fetcher().get(url)
    fetcher(offline=True).prefetch([url])
    assert fetcher(offline=True).get(url).text == "text"
    assert len(applier_http.requests) == 1
    applier_http.fail("t.yml", 503)
    assert error_of(fetcher().get, url).finding.help == "use the cached copy with `--applier-offline`"
    applier_http.fail("t.yml", 404)
    assert error_of(fetcher().get, url).finding.code == "bad-source"
    assert error_of(fetcher(offline=True).get, url).finding.code == "not-verified"


def test_the_cache_holds_no_credentials_and_survives_damage(tmp_path, applier_http):
    url = with_credentials(applier_http.serve("t.yml", "text")) + "?private_token=hunter2"
    fetcher_in(tmp_path, cache_dir=str(tmp_path / "cache")).get(url)
    (entry,) = (tmp_path / "cache").iterdir()
    assert "hunter2" not in entry.name + entry.read_text()
    entry.write_text("{")
    assert fetcher_in(tmp_path, cache_dir=str(tmp_path / "cache")).get(url).text == "text"
    assert fetcher_in(tmp_path, cache_dir=str(entry / "unwritable")).get(url).text == "text"


def test_a_shared_cache_is_never_seen_half_written(tmp_path, applier_http):
    def get(turn):
        return fetcher_in(tmp_path, cache_dir=str(tmp_path / "cache"), offline=turn % 4 > 0).get(url).text

    text = "line\n" * 5000
    url = applier_http.serve("t.yml", text)
    get(0)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(get, range(48))) == {text}
    assert len(os.listdir(tmp_path / "cache")) == 1


def test_the_longest_map_that_has_the_file_wins_and_a_miss_is_fetched(tmp_path, applier_http):
    write(tmp_path, "wide/v1/a b.yml", "wide/v1/c.yml", text="wide")
    write(tmp_path, "narrow/a b.yml", text="narrow")
    base = applier_http.url
    maps = [(base, str(tmp_path / "wide")), (f"{base}/v1/", str(tmp_path / "narrow"))]
    fetcher = fetcher_in(tmp_path / "project", url_maps=maps)
    assert fetcher.get(with_credentials(f"{base}/v1/a%20b.yml?ref=1")) == (str(tmp_path / "narrow/a b.yml"), "narrow")
    fetcher.prefetch([f"{base}/v1/c.yml"])
    assert fetcher.get(f"{base}/v1/c.yml").text == "wide"
    assert applier_http.requests == []
    assert fetcher.get(applier_http.serve("v1/d.yml", "remote")).text == "remote"


@pytest.mark.parametrize("tail", ["../beside.yml", "%2e%2e/beside.yml", "link.yml", "/{root}/beside.yml", "%00"])
def test_a_map_cannot_be_escaped(tmp_path, applier_http, tail):
    write(tmp_path, "beside.yml", "copy/t.yml")
    (tmp_path / "copy/link.yml").symlink_to(tmp_path / "beside.yml")
    fetcher = fetcher_in(tmp_path, url_maps=[(applier_http.url, str(tmp_path / "copy"))], offline=True)
    assert error_of(fetcher.get, f"{applier_http.url}/{tail.format(root=tmp_path)}").finding.code == "not-verified"


def test_requests_is_imported_only_for_a_real_request(tmp_path, applier_http):
    write(tmp_path, "t.yml")
    script = """
import sys
from pytest_applier.project import Project
from pytest_applier.applier_role.locations.resolver import Fetcher, Sources
from pytest_applier.toolchain import parse_toolchain
from pytest_applier.values.traced import Traced
project = Project(["."], ".")
fetcher = Fetcher(project, [(sys.argv[1], ".")], cache_dir="cache")
sources = Sources(project, fetcher, parse_toolchain(""), project.roots[0])
locations = ["t.yml", "openshift//name", sys.argv[1] + "/t.yml"]
fetcher.prefetch(locations)
print(*(sources.template(Traced(location)).kind for location in locations))
print(*{"requests", "http.client", "urllib.request", "ssl"} & set(sys.modules))
"""
    output = subprocess.check_output([sys.executable, "-c", script, applier_http.url], cwd=tmp_path, text=True)
    assert output.split() == ["file", "cluster", "url"]
