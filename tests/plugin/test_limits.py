"""Limits on whole inventories, made small. benchmarks/limits.py measures them at their real size."""

import pytest

from pytest_applier import ApplierError, limits
from pytest_applier.inventory.ansible_yaml import DIALECT
from pytest_applier.values.findings import Reason
from pytest_applier.work import LoopForecast, StepBudget, Work
from pytest_applier.yaml_reader import read_documents

from support.inventories import codes, config_map, of_items, setting


@pytest.mark.parametrize("value", ["[" * 5000, "{<<: " * 900 + "{}" + "}" * 900], ids=["lists", "merges"])
def test_nesting(applier, value):
    (finding,) = applier.run(files=of_items(setting("a"), variables=f"a: {value}")).findings
    assert (finding.message, finding.line) == ("values are nested deeper than the limit of 100 levels", 1)
    assert finding.reason is Reason.LIMIT


@pytest.mark.parametrize(
    "text", ["a: " + "[" * 5000, '{"a":' * 5000, "a: 1\n---\n" * 50_002], ids=["YAML", "JSON", "many"]
)
def test_a_manifest_past_a_limit_does_not_load_whatever_is_ignored(applier, text):
    (finding,) = applier.run(files=of_items("{file: f.yml}", files={"f.yml": text}), ignore=["bad-template"]).findings
    assert finding.reason is Reason.LIMIT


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
def small_limits(monkeypatch):
    monkeypatch.setattr(limits, "TEMPLATE_STEPS", 5000)


def loops(count, rounds):
    loop = f"'{{% for a in range({rounds}) %}}{{% endfor %}}'"
    return of_items(*(setting(loop, f"n{number}") for number in range(count)))


def test_templates_within_the_limit_do_not_add_up(applier, small_limits):
    assert codes(applier.run(files=loops(30, 1500))) == []


def test_refused_templates_share_one_allowance(applier, small_limits):
    run = applier.run(files=loops(5, 4000))
    assert {finding.reason for finding in run.findings} == {Reason.LIMIT}
    assert "limit of 5,000" in run.findings[0].message
    assert "limit of 125, which an earlier refusal has lowered" in run.findings[-1].message


def test_each_toolchain_has_its_own_steps(applier, small_limits):
    toolchains = [f"role=v3.0.{patch}" for patch in range(5)]
    assert codes(applier.run(files=loops(1, 1500), toolchain=toolchains)) == []


def test_following_the_help_raises_the_limit(applier, small_limits):
    (finding,) = applier.run(files=loops(1, 4000)).findings
    assert "--applier-limits=10" in finding.help
    assert codes(applier.run(files=loops(1, 4000), limits=10)) == []


def test_a_step_has_room_for_tasks_beside_the_longest_loop():
    budget = StepBudget(Work())
    assert budget.count(limits.LOOP_TURNS) is None
    assert budget.count(10_000) is None
    assert "limit of 30,000 tasks" in budget.count()
    assert "more items than the limit of 100,000" in StepBudget(Work()).count(limits.LOOP_TURNS + 1)


def test_the_tasks_of_many_hosts_do_not_add_up():
    work = Work()
    hosts = [StepBudget(work) for _ in range(20)]
    assert not any(budget.count() for _ in range(2000) for budget in hosts)


@pytest.mark.parametrize(
    ("turns", "first", "others", "refused_at"),
    [(10_000, 100, 1_000_000, 3), (10_000, 1_900_000, 300, None), (30, 1_000_000, 1_000_000, None)],
)
def test_a_loop_that_would_end_past_the_limit_is_refused_early(turns, first, others, refused_at):
    work = Work()
    forecast = LoopForecast(work, turns)

    def is_refused(turn):
        work.steps_done += first if turn == 1 else others
        return forecast.count_turn()

    assert next(filter(is_refused, range(1, turns + 1)), None) == refused_at


def test_hosts_that_take_turns_do_not_pay_for_each_other():
    work = Work()
    hosts = [StepBudget(work) for _ in range(50)]
    for budget in hosts * 10:
        assert budget.count() is None
        work.steps_done += limits.STEPS_PER_STEP // 20
