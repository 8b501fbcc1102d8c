import json
import random

import pytest
import yaml

from pytest_applier.sources.stubs import with_secrets_stubbed

from support.errors import error_of
from support.sources import fetcher_in, with_credentials, write

# As the first release wrote it. Every later one must read it.
FIRST_FORMAT = """{
 "version": 1,
 "url": "https://git.example/t.yml?token=***",
 "status": 200,
 "redirected": true,
 "lines": [
  "kind: Template\\r",
  "name: caf\\u00e9",
  ""
 ]
}
"""

SECRET = """\
apiVersion: v1
kind: Secret
metadata:
  name: db
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"stringData": {"plain": "hunter2"}}'
data:
  valid: aHVudGVyMg==
  invalid: hunter2!
  .dockerconfigjson: eyJhdXRocyI6ICJodW50ZXIyIn0=
stringData:
  plain: &shared hunter2
  block: |
    hunter2
    hunter2
  number: 20202
  empty: ""
  mixed: "postgres://me:hunter2@${HOST}/\\n"
type: Opaque
"""


def test_replay_gives_what_was_recorded_without_a_request(tmp_path, applier_http):
    good = applier_http.redirect("moved.yml", applier_http.serve("t.yml", "\ufeffé\r\nlast"))
    bad = [
        applier_http.fail("gone", 404),
        applier_http.redirect_loop("loop"),
        applier_http.serve("raw", "a".encode("utf-32")),
    ]
    recorder = fetcher_in(tmp_path, record_dir=str(tmp_path / "tape"))
    recorder.prefetch([good, *bad, applier_http.serve("never-read", "")])
    seen = recorder.get(good), [error_of(recorder.get, url).finding for url in bad]
    assert len(list((tmp_path / "tape/urls").iterdir())) == 4
    applier_http.requests.clear()
    player = fetcher_in(tmp_path, replay_dir=str(tmp_path / "tape"))
    player.prefetch([good, applier_http.url + "/new"])
    assert (player.get(good), [error_of(player.get, url).finding for url in bad]) == seen
    assert player.answer(good).redirected
    absent = error_of(player.get, applier_http.url + "/new").finding
    assert (absent.code, absent.help) == ("not-verified", "record again with `--applier-record=DIR`")
    assert applier_http.requests == []


def test_a_recording_is_stable_and_holds_no_secret(tmp_path, applier_http):
    url = applier_http.serve("db.yml", SECRET)
    tapes = []
    for name, token in (("one", "hunter2"), ("two", "hunter3")):
        recorder = fetcher_in(tmp_path, record_dir=str(tmp_path / name))
        assert recorder.get(f"{with_credentials(url)}?token={token}").text == SECRET
        tapes.append({file.name: file.read_text() for file in (tmp_path / name / "urls").iterdir()})
    assert tapes[0] == tapes[1]
    assert not any(word in str(tapes[0]) for word in ("hunter", "deployer", "aHVudGVy", "etag"))


def test_a_mapped_url_is_recorded_too(tmp_path):
    write(tmp_path, "copy/t.yml", text="mapped")
    url, maps = "https://git.example/t.yml", [("https://git.example", str(tmp_path / "copy"))]
    fetcher_in(tmp_path, url_maps=maps, offline=True, record_dir=str(tmp_path)).get(url)
    assert fetcher_in(tmp_path, replay_dir=str(tmp_path)).get(url).text == "mapped"


def test_the_first_format_opens_under_any_name(tmp_path):
    write(tmp_path, "urls/renamed.json", text=FIRST_FORMAT.replace("\n", "\r\n"))
    document = fetcher_in(tmp_path, replay_dir=str(tmp_path)).get("https://git.example/t.yml?token=other")
    assert document.text == "kind: Template\r\nname: café\n"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (FIRST_FORMAT.replace('"version": 1', '"version": 2'), "its `version` is not 1"),
        (FIRST_FORMAT.replace("200", '"200"'), "`status` is not a number"),
        (FIRST_FORMAT.replace('""', "5"), "`lines` is not a list of texts"),
        (FIRST_FORMAT.replace("true", "[]"), "`redirected` has the wrong type"),
        ("<<<<<<< HEAD\n" + FIRST_FORMAT, "line 1"),
        ("[]", "it names no `url`"),
        ("[" * 200_000, "nested too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_a_damaged_recording_is_named(tmp_path, text, said):
    write(tmp_path, "urls/t.json", text=text)
    finding = error_of(fetcher_in(tmp_path, replay_dir=str(tmp_path)).get, "https://git.example/t.yml").finding
    assert finding.message.startswith("the recording `urls/t.json` cannot be read")
    assert said in finding.message


def test_an_unwritable_folder_is_named(tmp_path, applier_http):
    write(tmp_path, "tape")
    recorder = fetcher_in(tmp_path, record_dir=str(tmp_path / "tape"))
    assert "cannot record into `tape/urls`" in error_of(recorder.get, applier_http.serve("t", "")).finding.message


def test_stubs_keep_lines_types_and_validity():
    stubbed = with_secrets_stubbed(SECRET)
    secret = yaml.safe_load(stubbed)
    assert secret["data"] == {"valid": "Kioq", "invalid": "***", ".dockerconfigjson": "e30="}
    assert secret["stringData"] == {
        "plain": "***",
        "block": "***",
        "number": 0,
        "empty": "",
        "mixed": "xxxx://xxxx:xxxx@${HOST}/\n",
    }
    assert stubbed.splitlines().index("type: Opaque") == SECRET.splitlines().index("type: Opaque")


def test_stubs_in_json_lists_and_other_kinds_are_left_alone():
    items = [{"kind": "ConfigMap", "data": {"a": "kept"}}, {"kind": "Secret", "stringData": {"a": "é hunter2"}}]
    stubbed = json.loads(with_secrets_stubbed(json.dumps({"kind": "List", "items": items}, indent="\t")))
    assert stubbed["items"] == [items[0], {"kind": "Secret", "stringData": {"a": "***"}}]
    listed = with_secrets_stubbed("kind: SecretList\nitems: [{data: {a: aHVudGVyMg==}}]")
    assert yaml.safe_load(listed)["items"] == [{"data": {"a": "Kioq"}}]


def test_a_default_that_only_feeds_secrets_is_stubbed():
    template = """\
kind: Template
parameters: [{name: PASSWORD, value: hunter2}, {name: USER, value: app}]
objects:
- {kind: Secret, metadata: {name: "${USER}"}, stringData: {password: "${PASSWORD}", user: "${USER}"}}
"""
    assert with_secrets_stubbed(template) == template.replace("hunter2", '"***"')


def test_stubs_in_jinja_keep_its_expressions():
    text = """\
{% for name in names %}
---
kind: Secret
stringData:
{% if short %}
  key: hunter2
{% else %}
  key: {{ keys["a"] | to_json }}
{% endif %}
{% endfor %}
"""
    assert with_secrets_stubbed(text) == text.replace("hunter2", '"***"')


def test_a_secret_that_cannot_be_stubbed_is_left_out(tmp_path, applier_http):
    url = applier_http.serve("t.j2", "kind: Secret\nstringData:\n  a: hunter2\n{{ more | to_yaml }}\n")
    fetcher_in(tmp_path, record_dir=str(tmp_path)).get(url)
    assert "hunter2" not in next((tmp_path / "urls").iterdir()).read_text()
    finding = error_of(fetcher_in(tmp_path, replay_dir=str(tmp_path)).get, url).finding
    assert finding.code == "not-verified"
    assert "could not be stubbed" in finding.message


def test_any_mutation_of_a_secret_keeps_its_lines_or_is_withheld():
    generator = random.Random(1)
    pieces = ["\n", " ", "{{", "}}", "${A}", "*shared", "&a ", "!!str ", "[", "- ", "'", '"', "<<: ", "? ", "é", "\r\n"]
    for _ in range(150):
        at = generator.randrange(len(SECRET))
        text = SECRET[:at] + generator.choice(pieces) + SECRET[at:]
        stubbed = with_secrets_stubbed(text)
        assert stubbed is None or stubbed.count("\n") == text.count("\n"), text
