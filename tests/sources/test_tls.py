import shutil
import ssl
import subprocess

import pytest

from support.errors import error_of
from support.sources import fetcher_in

VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE")


@pytest.fixture
def url(applier_http, tmp_path, monkeypatch):
    """Served over TLS, with a certificate that is its own authority, in `cert.pem`."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
        " -keyout key.pem -out cert.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    listener, accept = applier_http._listener, applier_http._listener.get_request
    monkeypatch.setattr(listener, "get_request", lambda: (context.wrap_socket(accept()[0], server_side=True), ("", 0)))
    for name in (*VARIABLES, "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    return applier_http.serve("t.yml", "text").replace("http:", "https:")


@pytest.mark.parametrize("variable", VARIABLES)
def test_a_variable_names_the_authority(url, tmp_path, monkeypatch, variable):
    monkeypatch.setenv(variable, str(tmp_path / "cert.pem"))
    assert fetcher_in(tmp_path).get(url).text == "text"


def test_without_it_the_url_is_not_verified(url, tmp_path, monkeypatch):
    finding = error_of(fetcher_in(tmp_path).get, url).finding
    assert (finding.code, finding.message) == ("not-verified", f"`{url}` has a certificate that is not trusted here")
    assert "REQUESTS_CA_BUNDLE" in finding.help
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "absent.pem"))
    assert "absent.pem" in error_of(fetcher_in(tmp_path).get, url).finding.message
