"""Encodings, logins and redirects, which the client, `get_url` and `urllib` each treat in their own way."""

import base64
import http.server
import shlex
import threading

import pytest

from pytest_applier import assert_clean

from support.files import write_files
from support.inventories import TEMPLATE, codes, config_map, of_items, value_of

ACCENTED = config_map(value="café")


@pytest.fixture
def run_on_disk(applier, tmp_path, monkeypatch):
    def run(item, files=None, **options):
        write_files(tmp_path, of_items(item, files=files))
        monkeypatch.chdir(tmp_path)
        return applier.run("inventory", **options)

    return run


@pytest.mark.parametrize(
    ("data", "value", "expected"),
    [
        (ACCENTED.encode("utf-16"), "café", []),
        (b"\xfe\xff" + ACCENTED.replace("\n", "\r\n").encode("utf-16-be"), "café", []),
        (b"# caf\xe9\n" + config_map().encode(), "x", []),
        (ACCENTED.encode("latin-1"), "caf\ufffd", [("value-changed", "error")]),
    ],
)
def test_manifest_in_another_encoding(run_on_disk, applier_http, data, value, expected):
    for location in ("f.yml", applier_http.serve("f.yml", data)):
        run = run_on_disk(f"{{file: '{location}'}}", {"f.yml": data})
        assert (value_of(run), codes(run)) == (value, expected)


@pytest.mark.parametrize(
    ("item", "name", "data"),
    [
        ("{file: f.yml}", "f.yml", ACCENTED.encode("utf-32")),
        ("{file: f.yml}", "f.yml", b"\xef\xbb\xbf" + ACCENTED.encode("latin-1")),
        ("{file: f.j2}", "f.j2", ACCENTED.encode("utf-16")),
        ("{template: t.yml, params: p}", "p", "VALUE=a\n".encode("utf-16")),
    ],
)
def test_encoding_that_is_refused(run_on_disk, item, name, data):
    (finding,) = run_on_disk(item, {name: data}).findings
    assert (finding.severity, finding.help) == ("error", "save it as UTF-8")


def test_comment_of_a_parameter_file(run_on_disk):
    assert_clean(run_on_disk("{template: t.yml, params: p}", {"p": b"# caf\xe9\nVALUE=a\n"}))


class Private(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        known = self.headers["Authorization"] == "Basic " + base64.b64encode(b"deployer:p@ss/1").decode()
        self.send_response(200 if known else 401)
        self.end_headers()
        self.wfile.write(config_map().encode() * known)

    def log_message(self, *_):
        pass


@pytest.fixture
def private_url():
    with http.server.HTTPServer(("127.0.0.1", 0), Private) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "entry", "expected"),
    [
        ("f.j2", "machine 127.0.0.1", []),
        ("f.j2", "machine other.example", [("bad-source", "error")]),
        ("f.j2", "default", [("not-verified", "unverified")]),
        ("f.yml", "machine 127.0.0.1", [("bad-source", "error")]),
    ],
)
def test_only_ansible_logs_in_with_netrc(run_on_disk, private_url, tmp_path, monkeypatch, name, entry, expected):
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    run = run_on_disk(f"{{file: '{private_url}/{name}'}}", {"netrc": f"{entry} login deployer password p@ss/1\n"})
    assert codes(run) == expected
    assert "deployer" not in repr(run.findings)


@pytest.mark.parametrize(
    ("toolchain", "status", "follows"),
    [
        ("ansible=2.9,python=3.8", 308, False),
        ("ansible=2.9,python=2.7", 308, False),
        ("ansible=2.9,python=3.8", 307, True),
        ("ansible=2.9,python=3.11", 308, True),
        ("ansible=2.18", 308, True),
    ],
)
def test_permanent_redirect(run_on_disk, applier_http, toolchain, status, follows):
    url = applier_http.redirect("moved.yml", applier_http.serve("t.yml", TEMPLATE), status)
    findings = run_on_disk(f"{{template: '{url}'}}", toolchain=toolchain).findings
    assert [finding.help for finding in findings] == ([] if follows else ["use the address that it redirects to"])


def test_url_of_the_checkout_gets_its_exact_map(run_on_disk, applier_http):
    item, files = f"{{file: '{applier_http.url}/shop/v1/files/f.yml'}}", {"files/f.yml": config_map()}
    for offline in (True, False):
        (finding,) = run_on_disk(item, files, offline=offline).findings
        (flag,) = shlex.split(finding.help.split("`")[-2])
        assert flag == f"--applier-url-map={applier_http.url}/shop/v1/=."
    assert_clean(run_on_disk(item, files, offline=True, url_map=flag.partition("=")[2]))


def test_url_of_another_repository_gets_none(run_on_disk, applier_http):
    files = {"files/f.yml": config_map(), ".git/config": '[remote "origin"]\n\turl = git@git.example:team/shop.git\n'}
    (finding,) = run_on_disk(f"{{file: '{applier_http.url}/other/v1/files/f.yml'}}", files, offline=True).findings
    assert "PREFIX=DIR" in finding.help
