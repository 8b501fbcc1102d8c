"""Each interpreter holds its own stand-in against the real `urlopen`, and both stand-ins against the table."""

import socket
import sys

import pytest

from pytest_applier.portable.classifier import classify
from pytest_applier.portable.patching import fetch
from pytest_applier.portable.stand_ins import URLOPEN

if sys.version_info[0] >= 3:
    from urllib.request import urlopen
else:
    from urllib import urlopen

THIS_PYTHON = "3" if sys.version_info[0] >= 3 else "2.7"

# The location, and what comes of it on Python 2.7 and on Python 3.
TABLE = [
    ("openshift//name", "IOError", "ValueError"),
    ("name", "IOError", "ValueError"),
    ("{folder}/absent.yml", "IOError", "ValueError"),
    ("", "IOError", "ValueError"),
    ("{folder}", "IOError", "ValueError"),
    ("{folder}/t.yml", None, "ValueError"),
    ("file://{folder}/t.yml", None, None),
    ("file://{folder}/absent.yml", "IOError", "IOError"),
    ("http://{host}/t.yml", 200, 200),
    ("HTTP://{host}/t.yml?ref=main#top", 200, 200),
    (" http://{host}/t.yml\n", 200, 200),
    ("http://{host}/moved.yml", 200, 200),
    ("http://{host}/absent.yml", 404, "IOError"),
    ("http://{host}/broken.yml", 500, "IOError"),
    ("{refused}", "IOError", "IOError"),
    ("svn://{host}/t.yml", "IOError", "IOError"),
    ("http:///t.yml", "IOError", "IOError"),
    ("http:/t.yml", "IOError", "IOError"),
    ("http://127.0.0.1:port/t.yml", "InvalidURL", "InvalidURL"),
    ("http://{host}/two words.yml", 200, "InvalidURL"),
    ("http://[127.0.0.1/t.yml", "IOError", "ValueError"),
    ("http://user:password@{host}/t.yml", 200, "IOError"),
    (b"http://{host}/caf\xc3\xa9.yml".decode("utf-8"), "ValueError", "ValueError"),
]


@pytest.fixture
def fill(applier_http, tmpdir, monkeypatch):
    real_lookup = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        if host != "127.0.0.1":
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return real_lookup(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setenv("no_proxy", "*")
    tmpdir.join("t.yml").write("")
    applier_http.serve("t.yml", "")
    applier_http.serve("two words.yml", "")
    applier_http.redirect("moved.yml", "t.yml")
    applier_http.fail("broken.yml", 500)
    host = applier_http.url[len("http://") :]
    return lambda form: form.format(folder=tmpdir, host=host, refused=applier_http.refuse("t.yml"))


def outcome(call, *arguments):
    try:
        response = call(*arguments)
    except IOError as failure:
        if hasattr(failure, "close"):
            failure.close()
        return "IOError"
    except ValueError:
        return "ValueError"
    except Exception as failure:
        return type(failure).__name__
    status = response.getcode()
    response.close()
    return status


def test_the_stand_in_for_this_python_matches_the_real_urlopen(fill):
    locations = [fill(form) for form, _, _ in TABLE]
    real = {location: outcome(urlopen, location) for location in locations}
    assert {location: outcome(URLOPEN[THIS_PYTHON], location, fetch) for location in locations} == real


@pytest.mark.parametrize(("python", "column"), [("2.7", 1), ("3", 2)])
def test_each_stand_in_follows_the_table_on_any_interpreter(fill, python, column):
    got = {row[0]: outcome(URLOPEN[python], fill(row[0]), fetch) for row in TABLE}
    assert got == {row[0]: row[column] for row in TABLE}


def test_no_password_in_the_error_for_a_url_without_a_port():
    with pytest.raises(Exception, match="nonnumeric port") as caught:
        URLOPEN["3"]("http://user:hunter2@127.0.0.1/t.yml", fetch=None)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("python", ["2.7", "3", "real"])
def test_classifier(fill, python):
    def opener(location):
        return urlopen(location) if python == "real" else URLOPEN[python](location, fetch)

    expected = {
        "{folder}": "file",
        "{folder}/t.yml": "file",
        "http://{host}/t.yml": "url",
        "http://{host}/moved.yml": "url",
        "http://{host}/absent.yml": "cluster",
        "{refused}": "cluster",
        "file://{folder}/t.yml": "cluster",
        "openshift//name": "cluster",
        "{folder}/absent.yml": "cluster",
    }
    assert {form: classify(fill(form), opener) for form in expected} == expected
