"""A key that Ansible's YAML reads as a boolean or a number is a finding where the key itself ships."""

import json
import subprocess

import pytest
import yaml

from support.files import write_files
from support.oracles import ansible

PLAY = """\
- hosts: localhost
  gather_facts: false
  vars:
    table: {%s: a}
  tasks:
  - kubernetes.core.k8s: %s
"""
OBJECT = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: %s}"
SHIPPED_AS = {"on": "true", "no": "false", "010": "8", "1.10": "1.1", "1_000": "1000"}
KEPT = ("9000", "1.5", "true", "y", "'on'", '"1.10"')


def with_data(data, key="on"):
    return {"site.yml": PLAY % (key, f"{{definition: {OBJECT % data}}}")}


def with_file(arguments):
    return {"site.yml": PLAY % ("b", arguments), "a.yml": OBJECT % "{on: a}"}


SHIPPING = {
    "typed in place": with_data("{on: a}", "b"),
    "a variable": with_data("'{{ table }}'"),
    "combined": with_data("\"{{ table | combine({'b': 'c'}) }}\""),
    "src": with_file("{src: a.yml}"),
    "template": with_file("{template: a.yml}"),
    "from_yaml": with_file("""{definition: "{{ lookup('file', 'a.yml') | from_yaml }}"}"""),
}
STAYING = {
    "looked up": with_data("{b: '{{ table[true] }}'}"),
    "its values": with_data("{b: '{{ table.values() | first }}'}"),
    "written as YAML": with_data("{a.yml: '{{ table | to_nice_yaml }}'}"),
    "beside a key that is meant": with_data("{'true': '{{ table[true] }}'}"),
    "unused": with_data("{b: c}"),
}


def said(applier, files):
    return [(one.severity, one.code, one.message) for one in applier.check("site.yml", files=files).findings]


@pytest.mark.parametrize("files", SHIPPING.values(), ids=SHIPPING)
def test_a_key_that_ships_is_an_error(applier, files):
    assert said(applier, files) == [("error", "value-changed", "the key `on` is read as `true`")]


@pytest.mark.parametrize("files", STAYING.values(), ids=STAYING)
def test_a_key_that_does_not_ship_is_none(applier, files):
    assert said(applier, files) == []


@pytest.mark.parametrize("key", [*SHIPPED_AS, *KEPT])
def test_only_another_spelling_counts(applier, key):
    expected = [f"the key `{key}` is read as `{SHIPPED_AS[key]}`"] if key in SHIPPED_AS else []
    assert [message for *_, message in said(applier, with_data("'{{ table }}'", key))] == expected


def test_the_fix_quotes_it(applier, tmp_path):
    write_files(tmp_path, with_data("'{{ table }}'"))
    assert applier.check(tmp_path / "site.yml", fix=True).findings == []
    assert yaml.safe_load((tmp_path / "site.yml").read_text())[0]["vars"] == {"table": {"on": "a"}}


@pytest.mark.oracle
@pytest.mark.parametrize("release", ["2.18", "2.21"])
def test_a_module_of_real_ansible_gets_those_keys(tmp_path, release):
    keys = [*SHIPPED_AS, *KEPT]
    tables = ", ".join(f"{{{key}: a}}" for key in keys)
    (tmp_path / "site.yml").write_text(
        f"- hosts: localhost\n  gather_facts: false\n  tasks:\n  - ping: {{data: [{tables}]}}\n    register: got\n"
        "  - copy: {content: 'keys {{ got.ping | string }}', dest: answer}\n"
    )
    command = [ansible(release) / "ansible-playbook", "site.yml"]
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path), "LC_ALL": "C.UTF-8"}
    subprocess.run(command, cwd=tmp_path, env=environment, input=b"", capture_output=True, check=True)
    received = json.loads((tmp_path / "answer").read_text().removeprefix("keys ").replace("'", '"'))
    assert received == [{SHIPPED_AS.get(key, key.strip("'\"")): "a"} for key in keys]
