"""A fact that grows in a loop: its value, its members' history, and what a turn costs."""

import pytest

from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown
from pytest_applier.values.variables import Level

from support.templating import evaluator, traced

pytestmark = pytest.mark.parametrize("toolchain", ["2.18", "2.21"])
GROWING = {
    "list": "{{ fact | default([]) + [{'v': item}] }}",
    "mapping": "{{ fact | default({}) | combine({item: {'v': item}}) }}",
    "nested": "{{ fact | default({}) | combine({'all': {item: {'v': item}}}, recursive=true) }}",
}


def grow(model, template, items):
    raw, facts = traced(template, 9000), model.variables.state.facts
    for line, item in enumerate(items, 1):
        turn = model.variables.overlaid(Level.TASK, {"item": traced(item, line)})
        facts["fact"] = model.scoped(turn).evaluate(raw)
    return facts["fact"]


def names(count):
    return [f"n{number}" for number in range(count)]


def typed_lines(value):
    return {node.location.line for node in value.history() if node.location and not node.sources} - {9000}


@pytest.mark.parametrize(("shape", "path"), [("list", [20]), ("mapping", ["n20"]), ("nested", ["all", "n20"])])
def test_each_member_leads_back_to_its_own_turn(toolchain, shape, path):
    member = grow(evaluator({}, toolchain), GROWING[shape], names(40)).at([*path, "v"])
    assert member.value == "n20"
    assert typed_lines(member) == {21}
    assert {node.variable for node in member.history()} == {"", "item", "fact"}


@pytest.mark.parametrize("shape", GROWING)
def test_late_turns_cost_no_more_than_early_ones(toolchain, shape):
    def steps(count):
        model = evaluator({}, toolchain)
        grow(model, GROWING[shape], names(count))
        return model.surroundings.project.work.steps_done

    assert steps(300) < 10.5 * steps(30)


def test_two_values_may_grow_from_one(toolchain):
    model = evaluator({}, toolchain)
    before = grow(model, GROWING["mapping"], names(5))
    one, other = (model.evaluate(traced(f"{{{{ fact | combine({{'n1': {n}, 'x': {n}}}) }}}}")) for n in (1, 2))
    assert [(value.child("n1").value, len(value.members())) for value in (before, one, other)] == [
        ({"v": "n1"}, 5),
        (1, 6),
        (2, 6),
    ]


def test_an_unknown_member_that_is_replaced_leaves_no_trace(toolchain):
    model = evaluator({}, toolchain)
    grow(model, "{{ fact | default({}) | combine({'a': item}) }}", ["x", "y", "{{ lookup('pipe', 'x') }}", "z"])
    assert not has_unknown(model.evaluate(traced("{{ fact == {'a': 'z'} }}")).value)


def test_unsafe_members_stay_unsafe(toolchain):
    model = evaluator({}, toolchain)
    grow(model, GROWING["list"], [*names(10), Traced("{{ .Go }}", unsafe=True), *names(10)])
    assert model.variable("fact").value[10] == {"v": "{{ .Go }}"}


def test_a_fact_may_be_passed_on_unchanged_many_times(toolchain):
    fact = grow(evaluator({"fact": ["a"]}, toolchain), "{{ fact if item in fact else fact + [item] }}", ["a"] * 600)
    assert fact.child(0).value == "a"
