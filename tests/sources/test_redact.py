import pytest

from pytest_applier.sources.pages import raw_address
from pytest_applier.sources.redact import without_credentials


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("https://me:hunter2@git.example/t.yml", "https://git.example/t.yml"),
        ("https://hunter2@git.example:8443/t.yml", "https://git.example:8443/t.yml"),
        ("https://me@corp.example:hun@ter2@git.example/t.yml", "https://git.example/t.yml"),
        ("https://me:hun/te#r2@git.example/t.yml", "https://git.example/t.yml"),
        ('template: "https://{{ user }}:hunter2@{{ host }}/t.yml"', 'template: "https://{{ host }}/t.yml"'),
        ("`http://a:b@x/1` and git+ssh://c:d@y/2", "`http://x/1` and git+ssh://y/2"),
        (
            "https://git.example/t?ref=main&private_token=hunter2#top",
            "https://git.example/t?ref=main&private_token=***#top",
        ),
        ("https://s3.example/t?X-Amz-Signature=ab12&sig=cd", "https://s3.example/t?X-Amz-Signature=***&sig=***"),
    ],
)
def test_credentials_go(text, shown):
    assert without_credentials(text) == shown
    assert without_credentials(shown) == shown


@pytest.mark.parametrize(
    "text",
    [
        "https://cdn.example/package@1.2/t.yml",
        "https://cdn.example:8443/package@1.2/t.yml",
        "https://[::1]:8443/package@1.2",
        "https://git.example?owner=me@corp.example",
        "https://git.example is run by me@corp.example",
        "https://git.example/t?token={{ token }}",
        '{"url":"https://git.example","owner":"me@corp.example"}',
        "docker://registry.example/app@sha256:ab",
    ],
)
def test_the_rest_stays(text):
    assert without_credentials(text) == text


@pytest.mark.parametrize(
    ("page", "raw"),
    [
        ("https://github.com/o/r/blob/v1/a/t.yml#L3", "https://raw.githubusercontent.com/o/r/v1/a/t.yml"),
        ("https://gist.github.com/o/12ab", "https://gist.githubusercontent.com/o/12ab/raw"),
        ("https://me:pw@git.example/g/sub/r/-/blob/main/t.yml", "https://git.example/g/sub/r/-/raw/main/t.yml"),
        ("https://bitbucket.org/o/r/src/main/t.yml", "https://bitbucket.org/o/r/raw/main/t.yml"),
        (
            "https://git.example/projects/P/repos/r/browse/t.yml?at=v1",
            "https://git.example/projects/P/repos/r/raw/t.yml?at=v1",
        ),
        ("https://git.example/o/r/src/branch/main/t.yml", "https://git.example/o/r/raw/branch/main/t.yml"),
        ("https://raw.githubusercontent.com/o/r/main/blob/t.yml", None),
        ("https://git.example/login", None),
    ],
)
def test_raw_addresses(page, raw):
    assert raw_address(page) == raw
