"""The `gate` fixture: whole pytest runs, in a project of their own."""

import json
import sys

import pytest

from support.files import write_files


class Gate:
    """Runs pytest in a project of its own."""

    def __init__(self, pytester):
        self.pytester = pytester
        self.path = pytester.path

    def write(self, files, folder="."):
        write_files(self.path / folder, files)
        return self

    def run(self, *arguments, process=False):
        # The second collects all garbage after each run, which takes longer than the run.
        arguments = [
            "-p",
            "no:hypothesispytest",
            "-p",
            "no:unraisableexception",
            "--applier-report=report.json",
            *arguments,
        ]
        (self.path / "report.json").unlink(missing_ok=True)
        return (self.pytester.runpytest_subprocess if process else self.pytester.runpytest)(*arguments)

    @property
    def items(self):
        return json.loads((self.path / "report.json").read_text())["items"]

    @property
    def outcomes(self):
        return {item["id"]: item["outcome"] for item in self.items}


@pytest.fixture
def gate(pytester, monkeypatch):
    for name in ("GITHUB_ACTIONS", "GITHUB_WORKSPACE"):
        monkeypatch.delenv(name, raising=False)
    # pytester forgets the modules that a run imported, and importing them again each time is slow.
    monkeypatch.setattr("_pytest.pytester.SysModulesSnapshot.restore", _forget_only_test_modules(pytester.path))
    return Gate(pytester)


def _forget_only_test_modules(directory):
    def restore(snapshot):
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(directory)):
                del sys.modules[name]

    return restore
