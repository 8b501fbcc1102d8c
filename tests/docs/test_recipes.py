"""The CI recipes and reports, against the programs that read them."""

import json
import os
import subprocess
import sys

import jsonschema
import pytest

from support.files import write_files
from support.inventories import of_items, role, setting
from support.manual import blocks, page, quickstart_files
from support.oracles import CHECKOUT, program, sarif_schema

pytestmark = pytest.mark.oracle


def test_github_workflow(tmp_path):
    (tmp_path / "check.yml").write_text(blocks(page("docs/guides/adopt.md"), "yaml")[0])
    done = subprocess.run([program("actionlint"), "check.yml"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_sarif_follows_its_schema(gate, applier_http):
    schema = json.loads(sarif_schema().read_text())
    url = applier_http.serve("a b.yml", "kind: [")
    early = setting("'{{ zone }}'", more=", pre_steps: [{role: r}]")
    items = [
        early,
        setting("true", "warns"),
        "{template: openshift//absent}",
        f"{{file: '{url.replace(' ', '%20')}'}}",
        setting("'{{ v }}'", "undefined"),
    ]
    gate.write(of_items(*items, variables="zone: a", files=role("r", "- set_fact: {zone: b}")))
    gate.run("--applier-inventory", "--applier-report=out.sarif", "--applier-var=v={{ nope }}")
    report = json.loads((gate.path / "out.sarif").read_text())
    jsonschema.validate(report, schema, jsonschema.Draft7Validator)
    assert [result["level"] for result in report["runs"][0]["results"]] == [
        "error",
        "warning",
        "note",
        "error",
        "error",
    ]


def test_pre_commit_hooks(tmp_path, gate):
    pytest.importorskip("pre_commit")
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this is not a git checkout")
    project, files = gate.path, quickstart_files()
    gate.write(files).run("--applier-check", "--applier-update-baseline")
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=CHECKOUT, text=True).strip()
    config = blocks(page("docs/guides/adopt.md"), "yaml")[-1].replace("URL-OF-THIS-REPOSITORY", str(CHECKOUT))
    config += "      - id: applier\n"
    theirs = dict.fromkeys(["test_a.py", "conftest.py", "tests/conftest.py"], "import absent")
    write_files(project, {**files, ".pre-commit-config.yaml": config.replace("COMMIT", commit), **theirs})
    subprocess.run("git init -q && git add .", shell=True, cwd=project, check=True)

    def run_hook():
        environment = {**os.environ, "PRE_COMMIT_HOME": str(tmp_path / "home"), "PIP_COMPILE": "false"}
        command = [sys.executable, "-m", "pre_commit", "run", "--all-files"]
        return subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)

    passing = run_hook()
    assert passing.returncode == 0, passing.stdout
    variables = "inventory/group_vars/all.yml"
    write_files(project, {variables: files[variables].replace('"1.10"', "1.10")})
    failing = run_hook()
    assert (failing.returncode, failing.stdout.count("- exit code: 1"), "value-changed" in failing.stdout) == (
        1,
        2,
        True,
    )
