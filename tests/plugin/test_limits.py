"""Limits on whole inventories, made small. benchmarks/limits.py measures them at their real size."""

import itertools

import pytest

from pytest_applier import ApplierError, limits, timing
from pytest_applier.inventory import site, variable_files
from pytest_applier.inventory.ansible_yaml import DIALECT, load_file
from pytest_applier.yaml_reader import read_documents

from support.inventories import codes, config_map, of_items, setting


@pytest.mark.parametrize("value", ["[" * 5000, "{<<: " * 900 + "{}" + "}" * 900], ids=["lists", "merges"])
def test_nesting(applier, value):
    (finding,) = applier.run(files=of_items(setting("a"), variables=f"a: {value}")).findings
    assert (finding.message, finding.line) == ("values are nested deeper than the limit of 100 levels", 1)


def test_too_many_values_are_refused_before_any_is_built(monkeypatch):
    monkeypatch.setattr(limits, "YAML_VALUES", 100)
    assert len(read_documents("[" + "1, " * 99 + "]", "f", DIALECT)[0].value) == 99
    with pytest.raises(ApplierError, match="limit of 100 values"):
        read_documents("[" + "1, " * 101 + "]", "f", DIALECT._replace(scalar=None))


@pytest.mark.parametrize(("limit", "value"), [("INVENTORY_LINES_AND_COMMAS", 500), ("INVENTORY_BYTES", 2500)])
def test_files_add_up(applier, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    files = {f"{name}.yml": config_map(name) + "# a\n" * 200 for name in "abc"}
    run = applier.run(files=of_items(*(f"{{file: {name}}}" for name in files), files=files))
    assert [item.outcome for item in run.items] == ["passed", "passed", "failed"]
    assert "c.yml` takes this inventory's files past the limit" in run.findings[0].message


def test_values_of_a_hosts_file(applier):
    files = of_items(setting("a")) | {"inventory/hosts": "[seed-hosts]\nlocalhost" + " a=1" * 200_001}
    assert "limit of 200,000 values" in applier.run(files=files).findings[0].message


@pytest.fixture
def slow_clock(monkeypatch):
    """Each look at it takes 10 ms."""
    monkeypatch.setattr(timing, "time", type("Clock", (), {"process_time": itertools.count(1, 0.01).__next__}))


def loops(count, rounds):
    loop = f"'{{% for a in range({rounds}) %}}{{% endfor %}}'"
    return of_items(*(setting(loop, f"n{number}") for number in range(count)))


def test_slow_templates_share_their_time(applier, slow_clock):
    assert codes(applier.run(files=loops(1, 3000))) == []
    run = applier.run(files=loops(30, 3000))
    assert (run.items[0].outcome, run.items[-1].outcome) == ("passed", "failed")
    assert "longer than the limit" in run.findings[0].message


def test_quick_templates_do_not_add_up(slow_clock):
    allowance = timing.Allowance()
    for _ in range(1000):
        timer = timing.Timer(allowance)
        assert min(timer.seconds_left() for _ in range(4)) > limits.EVALUATION_SECONDS


def test_each_toolchain_has_its_own_time(applier, slow_clock):
    toolchains = [f"role=v3.0.{patch}" for patch in range(5)]
    assert codes(applier.run(files=loops(1, 6000), toolchain=toolchains)) == []


def test_loading_variables_does_not_count_against_the_playbook(applier, monkeypatch):
    now = [0]

    def slow_load(*arguments):
        now[0] += 10
        return load_file(*arguments)

    clock = type("Clock", (), {"process_time": lambda: now[0]})
    for module in (site, variable_files):
        monkeypatch.setattr(module, "time", clock)
    monkeypatch.setattr(variable_files, "load_file", slow_load)
    play = "- hosts: all\n  pre_tasks: [{include_vars: t.yml}]\n  roles: [openshift-applier]\n"
    assert codes(applier.run(files=of_items(setting("a")) | {"apply.yml": play * 2})) == []
