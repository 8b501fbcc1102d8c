"""Each guide is followed from top to bottom: its files are saved, and its commands print what it shows."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from support.manual import page
from support.oracles import FIXTURES, ansible

pytestmark = pytest.mark.slow

_AUTHOR = {f"GIT_{role}_{field}": "a@example.com" for role in ("AUTHOR", "COMMITTER") for field in ("NAME", "EMAIL")}


def follow(gate, text):
    """A block that starts with a comment is saved under that name."""
    if fixture := re.search(r"copy of\s`fixtures/(\w+)`", text):
        shutil.copytree(FIXTURES / fixture[1], gate.path, dirs_exist_ok=True)
    assert "```console\n$ " in text
    for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", text):
        if language == "console":
            for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", block):
                check_command(gate, command, shown)
        elif name := re.match(r"# (\S+)\n", block):
            gate.write({name[1]: block})


def check_command(gate, command, shown):
    if command.startswith("pytest "):
        result = gate.run(*shlex.split(command)[1:])
        status, output = result.ret, result.stdout.str()
    else:
        environment = {**os.environ, **_AUTHOR, "GIT_CONFIG_GLOBAL": os.devnull}
        done = subprocess.run(command, shell=True, cwd=gate.path, env=environment, capture_output=True, text=True)
        status, output = done.returncode, done.stdout
    assert status == (1 if re.search(r"\d failed", shown) else 0), command
    unread = iter(output.splitlines())
    for line in shown.splitlines():
        assert line == "..." or any(line in printed for printed in unread), (command, line)


def guide(name):
    return page(f"docs/guides/{name}.md")


@pytest.mark.parametrize("name", ["playbook", "operator", "upgrade", "argo-cd"])
def test_guide(gate, name):
    follow(gate, guide(name))


def test_applier_guide(gate):
    follow(gate, guide("applier").partition("\n## ")[0])


def test_adopting_guide_and_its_recipes(gate):
    follow(gate, guide("adopt"))
    assert "spec.replicas" in (gate.path / "comment.md").read_text()
    recipes = set(re.findall(r"pytest (--applier-check [^'\n]*=applier\.\w+)", guide("adopt")))
    assert len(recipes) == 2
    for recipe in sorted(recipes):
        gate.run(*recipe.split()).assert_outcomes(passed=3)
        assert (gate.path / recipe.rpartition("=")[2]).stat().st_size


def test_fake_guide(gate):
    follow(gate, guide("fake").partition("## Run the real Ansible")[0])


@pytest.mark.oracle
def test_fake_guide_with_real_ansible(gate, monkeypatch):
    monkeypatch.setenv("PATH", str(ansible("2.18")), prepend=os.pathsep)
    shutil.copytree(FIXTURES / "shop", gate.path, dirs_exist_ok=True)
    follow(gate, guide("fake").partition("## Run the real Ansible")[2])
