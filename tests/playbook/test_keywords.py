"""A keyword or option that Ansible refuses is an error, and one that it takes is none."""

import json
import os
import subprocess
import textwrap
from pathlib import Path

import pytest
import yaml

from support.answers import assert_recorded, recorded
from support.files import write_files
from support.oracles import ansible

HERE = Path(__file__).parent
ANSWERS = HERE / "loading_answers.json"
RELEASES = ("2.9", "2.18", "2.21")
PLAY = "- hosts: localhost\n  gather_facts: false\n"
PROJECT = {
    "site.yml": f"{PLAY}  roles: [r]\n  vars_files: [w.yml]\n",
    "p.yml": PLAY,
    "role.yml": "- include_role: {name: r}\n",
    "u.yml": "- debug:\n",
    "v.yml": "a: 1\n",
    "w.yml": "a: 1\n",
    "roles/r/tasks/main.yml": "- debug:\n",
    "roles/r/tasks/other.yml": "- debug:\n",
}
# Importing Ansible takes longer than any of these runs, so each starts from a fork of one process.
RUN_EACH = """
import json, os, sys
from ansible.cli.playbook import PlaybookCLI

def fails(folder):
    if os.fork() == 0:
        status = 1
        try:
            os.chdir(folder)
            for stream in (1, 2):
                os.dup2(os.open("log", os.O_WRONLY | os.O_CREAT | os.O_APPEND), stream)
            status = PlaybookCLI(["ansible-playbook", "site.yml"]).run()
        finally:
            os._exit(status)
    return os.wait()[1] != 0

print(json.dumps([fails(folder) for folder in sys.argv[1:]]))
"""


def projects():
    cases = yaml.safe_load((HERE / "loading_cases.yml").read_text())
    for task in cases["tasks"]:
        yield task, {"site.yml": f"{PLAY}  tasks:\n  - {textwrap.indent(task, '    ').lstrip()}\n"}
    for keywords in cases["plays"]:
        yield f"play with {keywords}", {"site.yml": f"{PLAY}{textwrap.indent(keywords, '  ')}\n"}
    for playbook in cases["playbooks"]:
        yield playbook, {"site.yml": playbook}
    for files in cases["files"]:
        yield " ".join(*files.items()), files


PROJECTS = {name: PROJECT | files for name, files in projects()}


@pytest.mark.parametrize("release", RELEASES)
def test_there_is_an_error_where_ansible_fails(applier, release):
    errors = {}
    for name, files in PROJECTS.items():
        findings = applier.check("site.yml", files=files, toolchain=f"ansible={release}").findings
        errors[name] = [(one.line, one.message) for one in findings if one.severity == "error"]
    assert {name: found for name, found in errors.items() if bool(found) != recorded(ANSWERS)[release][name]} == {}
    assert all(line for found in errors.values() for line, _ in found)


@pytest.mark.oracle
@pytest.mark.parametrize("release", RELEASES)
def test_the_recorded_answers_are_ansibles(tmp_path, release):
    folders = [tmp_path / str(number) for number in range(len(PROJECTS))]
    for folder, files in zip(folders, PROJECTS.values(), strict=True):
        write_files(folder, files)
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "LC_ALL": "C.UTF-8"}
    command = [ansible(release) / "python", "-c", RUN_EACH, *folders]
    done = subprocess.run(command, cwd=tmp_path, env=environment, input="", capture_output=True, text=True, check=True)
    assert_recorded(ANSWERS, release, dict(zip(PROJECTS, json.loads(done.stdout), strict=True)))


@pytest.mark.parametrize(("setting", "errors"), [("true", 1), ("false", 0)])
def test_ansible_cfg_may_let_a_stray_keyword_through(applier, setting, errors):
    files = PROJECTS["include_tasks: u.yml\nbecome: true"]
    config = {"ansible.cfg": f"[defaults]\ninvalid_task_attribute_failed = {setting}\n"}
    assert [one.severity for one in applier.check("site.yml", files=files | config).findings].count("error") == errors


@pytest.mark.parametrize(
    ("task", "help"),
    [
        ("include_role: {name: r, vars: {a: 1}}", "give it the indent of `include_role`"),
        ("include_role: {name: r, tasks_form: other}", "change it to `tasks_from`"),
        ("include_tasks: u.yml a=1", "put variables under the task's `vars`"),
        ("include_tasks: u.yml\nbecome: true", "put it under the `apply` of `include_tasks`"),
    ],
)
def test_the_help_says_where_it_belongs(applier, task, help):
    assert applier.check("site.yml", files=PROJECTS[task]).findings[0].help == help
