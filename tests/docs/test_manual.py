"""The manual's examples run, and show what they say."""

import re
import shlex
import shutil
from typing import get_args

import pytest

from pytest_applier.options import OPTIONS
from pytest_applier.values.explanation import explain_all
from pytest_applier.values.findings import Code

from support.manual import PAGES, blocks, finding_examples, page, quickstart_files
from support.oracles import CHECKOUT, FIXTURES


@pytest.mark.parametrize(("code", "path", "fault", "fix", "shown"), finding_examples(), ids=lambda value: value[:20])
def test_finding_example(applier, code, path, fault, fix, shown):
    files = quickstart_files()
    assert files[path].count(f"{fix}\n") == 1
    run = applier.run(files={**files, path: files[path].replace(f"{fix}\n", f"{fault}\n")})
    assert ([finding.code for finding in run.findings], explain_all(run.findings) + "\n") == ([code], shown)


def test_the_readme_shows_what_its_first_command_prints(gate):
    shutil.copytree(FIXTURES / "shop", gate.path / "fixtures" / "shop")
    arguments = blocks(page("README.md"), "sh")[0].splitlines()[0].partition("bin/pytest ")[2]
    result = gate.run(*arguments.split())
    result.assert_outcomes(passed=2, failed=1)
    assert blocks(page("README.md"), "text")[0] in result.stdout.str()


def test_every_code_and_option_is_documented():
    assert re.findall(r"(?m)^## `(.*)`", page("docs/findings.md")) == list(get_args(Code))
    flags = set(re.findall(r"--applier-[a-z-]+", "".join(path.read_text() for path in PAGES)))
    assert flags == {f"--applier-{name.replace('_', '-')}" for name, *_ in OPTIONS}
    assert all(f"`{flag}" in page("docs/options.md") for flag in flags)


def test_links_lead_somewhere():
    for path in PAGES:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text()):
            text = (path.parent / (target or path.name)).read_text()
            headings = [
                re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in re.findall(r"(?m)^#+ (.*)", text)
            ]
            assert not anchor or anchor in headings, (path.name, target, anchor)


@pytest.mark.slow
@pytest.mark.parametrize(
    "block",
    blocks(page("docs/guides/applier.md"), "console")[1:],
    ids=lambda block: block[9:50],
)
def test_worked_example(gate, block):
    shutil.copytree(FIXTURES / "examples", gate.path, dirs_exist_ok=True)
    command, _, shown = block.partition("\n")
    arguments = shlex.split(command)[2:]
    assert shown.strip()
    assert shown in gate.run(*arguments).stdout.str()
    assert gate.run(*(argument.replace("broken", "mended") for argument in arguments)).ret == pytest.ExitCode.OK


def test_python_examples(gate):
    shutil.copytree(FIXTURES / "examples" / "time", gate.path, dirs_exist_ok=True)
    (tests,), (hook,) = (blocks(page(name), "python") for name in ("docs/guides/applier.md", "docs/python.md"))
    uses_hook = (
        "def test_hook(applier):\n    assert applier.evaluate(\"{{ lookup('pipe', 'id') | shout }}\") == '0123ABC'"
    )
    gate.write({"test_page.py": f"{tests}\n{uses_hook}", "conftest.py": hook})
    gate.run().assert_outcomes(passed=4)


@pytest.mark.parametrize(("language", "file", "passed"), [("ini", "pytest.ini", 5), ("toml", "pyproject.toml", 10)])
def test_configuration_example(gate, language, file, passed):
    gate.write({**quickstart_files(), file: blocks(page("docs/options.md"), language)[0]})
    gate.run("--applier-inventory").assert_outcomes(passed=passed)
    assert gate.items[-1]["objects"][0]["spec"]["replicas"] == 4


def test_the_command_for_untrusted_pull_requests_runs_none_of_their_code(gate):
    (command,) = re.findall(r"`pytest (--noconftest[^`]*)`", page("docs/security.md"))
    theirs = {
        "conftest.py": "raise SystemExit",
        "test_a.py": "raise SystemExit",
        "pytest.ini": "[pytest]\naddopts = -p x",
    }
    gate.write({**quickstart_files(), **theirs, "TRUSTED.ini": "[pytest]"})
    gate.run(*shlex.split(command.replace("PATH", "inventory"))).assert_outcomes(passed=5)


def test_ci_runs_the_readmes_test_command():
    assert blocks(page("README.md"), "sh")[0].splitlines()[1] in (CHECKOUT / ".ci" / "run").read_text()


def test_the_architecture_names_every_module():
    present = {path.name for path in (CHECKOUT / "pytest_applier").glob("[!_]*") if path.name != "py.typed"}
    rows = re.findall(r"(?m)^\| (`[^|]*)", page("docs/architecture.md").partition("\n## ")[0])
    assert {name.rstrip("/") for row in rows for name in re.findall(r"`(.*?)`", row)} == present


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\]\((docs/[^)#]*)", page("README.md")))
    assert linked == {path.relative_to(CHECKOUT).as_posix() for path in PAGES[1:]}
