"""Real `oc` refuses what real Ansible makes of each broken template, and reads the mended one as it was meant."""

import json
import subprocess

import pytest
import yaml

from support.broken_templates import HEAD, MISPRINTS, VARIABLES
from support.files import write_files
from support.inventories import TEMPLATE
from support.oracles import ansible, program

pytestmark = pytest.mark.oracle
SEPARATOR = "=====\n"


def oc(folder, *arguments):
    command = [program("oc"), *arguments, "--local", "-o", "json"]
    return subprocess.run(command, cwd=folder, env={"KUBECONFIG": str(folder / "none")}, capture_output=True, text=True)


def test_helps_for_templates_and_hosts_files(tmp_path):
    texts = [HEAD + text for case in MISPRINTS.values() for text in (case.broken, case.mended)]
    everything = SEPARATOR.join([*texts, "{{ [on_line, in_section] | to_json }}\n"])
    play = [{"hosts": "all", "gather_facts": False, "tasks": [{"template": {"src": "all.j2", "dest": "./out"}}]}]
    hosts = 'here ansible_connection=local on_line="\'000000\'"\n[all:vars]\nin_section="1.10"\n'
    write_files(
        tmp_path, {"all.j2": everything, "play.yml": yaml.safe_dump(play), "hosts": hosts, "vars.yml": VARIABLES}
    )
    folder = ansible("2.18")
    command = [folder / "ansible-playbook", "-i", "hosts", "play.yml", "-e@vars.yml"]
    command += [f"-eansible_python_interpreter={folder / 'python'}"]
    environment = {"HOME": str(tmp_path), "LC_ALL": "C.UTF-8", "PATH": "/usr/bin:/bin"}
    subprocess.run(command, cwd=tmp_path, env=environment, input=b"", capture_output=True, check=True)
    *rendered, from_hosts = (tmp_path / "out").read_text().split(SEPARATOR)
    assert json.loads(from_hosts) == ["000000", "1.10"]
    for case, broken, mended in zip(MISPRINTS.values(), rendered[::2], rendered[1::2], strict=True):
        write_files(tmp_path, {"broken.yml": broken, "mended.yml": mended})
        done = oc(tmp_path, "label", "a=b", "-f", "broken.yml", "-f", "mended.yml")
        assert "error parsing broken.yml" in done.stderr
        assert json.loads(done.stdout)["data"] == case.data


def test_certificate_on_one_line(tmp_path):
    write_files(
        tmp_path, {"t.yml": TEMPLATE, "p": 'VALUE="-----BEGIN CERTIFICATE-----\\nYQ==\\n-----END CERTIFICATE-----"\n'}
    )
    (made,) = json.loads(oc(tmp_path, "process", "-f", "t.yml", "--param-file=p").stdout)["items"]
    assert made["data"]["value"].splitlines() == ["-----BEGIN CERTIFICATE-----", "YQ==", "-----END CERTIFICATE-----"]
