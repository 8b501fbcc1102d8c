"""The order of tasks across hosts, and the variables that each sees, against real Ansible."""

import os
import subprocess

import pytest

from support.answers import assert_recorded, recorded
from support.oracles import CHECKOUT, ansible
from support.random_playbooks import NOTING_LOOKUP, Generator
from support.tasks import write_files

ANSWERS = CHECKOUT / "tests/playbook/random_playbook_answers.json"
# Those of the first forty that try the most. With APPLIER_PLAYBOOKS=N and APPLIER_RECORD=1, the first N are compared.
SEEDS = range(int(os.environ.get("APPLIER_PLAYBOOKS", 0))) or (0, 1, 2, 6, 9, 16, 22, 26, 27, 35)
RUNS = {"2.18": ("2.18", None), "2.21": ("2.21", None), "2.18 --tags=red": ("2.18", "red")}


@pytest.mark.oracle
@pytest.mark.parametrize("run", RUNS)
def test_the_recorded_order_is_ansibles(tmp_path, run):
    release, tags = RUNS[run]
    playbooks = [Generator(seed) for seed in SEEDS]
    for playbook in playbooks:
        write_files(tmp_path, playbook.files)
    write_files(tmp_path, {"lookups/note.py": NOTING_LOOKUP, "notes": ""})
    hosts = ",".join(host for playbook in playbooks for host in playbook.hosts)
    command = [ansible(release) / "ansible-playbook", "-i", hosts, "-c", "local", "--forks=1", "--skip-tags=blue"]
    command += [*([f"--tags={tags}"] if tags else ()), *(f"{playbook.name}/site.yml" for playbook in playbooks)]
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "LC_ALL": "C.UTF-8"}
    environment["ANSIBLE_LOOKUP_PLUGINS"] = str(tmp_path / "lookups")
    real = subprocess.run(
        command, cwd=tmp_path, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert real.returncode == 0, real.stdout[-2000:] + real.stderr
    notes = (tmp_path / "notes").read_text().splitlines()
    assert_recorded(
        ANSWERS, run, {one.name: [note for note in notes if note.split()[0] in one.hosts] for one in playbooks}
    )


@pytest.mark.parametrize("run", RUNS)
@pytest.mark.parametrize("seed", SEEDS)
def test_same_order_and_variables(applier, monkeypatch, seed, run):
    release, tags = RUNS[run]
    playbook, notes = Generator(seed), []

    def note(*terms):
        notes.append(" ".join(map(str, terms)))
        return ["noted"]

    monkeypatch.setitem(applier._invoker.registry._lookups, "note", note)
    checked = applier.check(
        f"{playbook.name}/site.yml",
        files={**playbook.files, "hosts": "\n".join(playbook.hosts)},
        inventory="hosts",
        toolchain=f"ansible={release}",
        tags=tags,
        skip_tags="blue",
    )
    assert [finding for finding in checked.findings if finding.severity == "error"] == []
    assert notes == recorded(ANSWERS)[run][playbook.name]
