"""Installs the project as a user would, into a new virtual environment outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.oracles import CHECKOUT, FIXTURES

pytestmark = pytest.mark.oracle


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_", "PYTHON"))}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def built_wheel(python, folder):
    run(python, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", "dist", CHECKOUT, cwd=folder)
    (wheel,) = (folder / "dist").iterdir()
    assert wheel.name.endswith("-py2.py3-none-any.whl")
    return wheel, files_of(CHECKOUT / "pytest_applier")


def git_url(python, folder):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this is not a git checkout")
    committed = run("git", "ls-tree", "-r", "--name-only", "HEAD:pytest_applier", cwd=CHECKOUT)
    return f"git+{CHECKOUT.as_uri()}", set(committed.splitlines())


def files_of(package):
    paths = (path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(package).as_posix() for path in paths}


@pytest.mark.parametrize("origin", [built_wheel, git_url])
def test_an_installed_copy_is_complete_and_checks_an_inventory(tmp_path, origin):
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    python = tmp_path / "venv/bin/python"
    requirement, expected_files = origin(python, tmp_path)
    run(python, "-m", "pip", "install", "--quiet", "--no-compile", requirement, cwd=tmp_path)

    package = Path(run(python, "-c", "import pytest_applier as p; print(p.__path__[0])", cwd=tmp_path).strip())
    assert package.is_relative_to(tmp_path)
    assert files_of(package) == expected_files
    assert "py.typed" in expected_files
    assert {"LICENSE", "NOTICE"} <= {path.name for path in package.parent.glob("pytest_applier-*.dist-info/**/*")}
    kinds = "from pytest_applier.cluster.schema import table; print(*(r.kind for r in table.builtin_resources()))"
    assert {"Deployment", "Route"} <= set(run(python, "-c", kinds, cwd=tmp_path).split())

    project = shutil.copytree(FIXTURES / "quickstart", tmp_path / "project")
    run(python, "-m", "pytest", f"--applier-inventory={project}", "--applier-report=report.json", cwd=project)
    items = json.loads((project / "report.json").read_text())["items"]
    assert {item["outcome"] for item in items} == {"passed"}
    assert any(item["objects"] for item in items)
