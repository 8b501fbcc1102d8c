"""What keeps a run quick: it loads only what it uses, and spares the garbage collector."""

import gc

import pytest

PLAYBOOK = """
- hosts: localhost
  tasks:
  - kubernetes.core.k8s: {definition: {apiVersion: v1, kind: Namespace, metadata: {name: "{{ inventory_hostname }}"}}}
"""
LISTS_MODULES = """
import gc, sys

def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"frozen: {gc.get_freeze_count() > 0}")
    terminalreporter.write_line(" ".join(["loaded:", *sys.modules]))
"""
LEAVES_A_CYCLE = """
class Broken:
    def __del__(self):
        raise ValueError("left by a test")

def test_leaves_a_cycle():
    broken = Broken()
    broken.itself = broken
"""


@pytest.fixture
def project(pytester):
    pytester.makefile(".yml", site=PLAYBOOK)
    return pytester


@pytest.mark.slow
def test_a_plain_playbook_loads_no_other_feature(project):
    project.makeconftest(LISTS_MODULES)
    result = project.runpytest_subprocess("--applier-check=site.yml")
    result.assert_outcomes(passed=1)
    assert "frozen: True" in result.outlines
    loaded = next(line for line in result.outlines if line.startswith("loaded:")).split()
    ours = ("applier_role.item", "operators.reconcil", "explore", "fixes", "checks.baseline", "cluster.real")
    unused = ("jinja2", "requests", "kubernetes", *(f"pytest_applier.{name}" for name in ours))
    assert [name for name in loaded if name.startswith(unused)] == []


@pytest.mark.slow
def test_what_another_test_leaves_is_still_collected(project):
    project.makeconftest("import gc\ngc.disable()\n\ndef pytest_unconfigure():\n    gc.collect()\n")
    project.makepyfile(test_own=LEAVES_A_CYCLE)
    result = project.runpytest_subprocess("--applier-check=site.yml")
    result.assert_outcomes(passed=2)
    assert "left by a test" in result.stdout.str() + result.stderr.str()


def test_a_program_that_runs_pytest_keeps_its_collector(project):
    before = gc.get_threshold(), gc.get_freeze_count()
    project.runpytest_inprocess("--applier-check=site.yml").assert_outcomes(passed=1)
    assert (gc.get_threshold(), gc.get_freeze_count()) == before


def test_items_get_the_hooks_of_their_own_folder_only(project):
    project.makeconftest("def pytest_runtest_call(item):\n    print('near', item.nodeid)\n")
    project.makepyfile(**{"z/conftest": "def pytest_runtest_call(item):\n    print('far', item.nodeid)\n"})
    project.makepyfile(**{"z/test_own": "def test_own(): pass"})
    output = project.runpytest_inprocess("--applier-check=site.yml", "-s").stdout.str()
    assert ("near site.yml" in output, "far site.yml" in output, "far z/" in output) == (True, False, True)
