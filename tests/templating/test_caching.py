"""A definition is evaluated once, until something that it read changes."""

import subprocess
import sys
from collections import UserDict

import pytest

from pytest_applier.values.variables import Level, Variables

from support.templating import definitions, evaluator, traced


@pytest.fixture(params=["2.18", "2.21"])
def counted(request):
    calls = []
    variables = {
        **{f"filler{index}": index for index in range(100)},
        "a": ["{{ 'a' | count }}"],
        "b": ["{{ zone | default('none') | count }}"],
        "content": "{{ a + b }}",
    }
    return evaluator(variables, request.param, filters={"count": lambda value: calls.append(value) or value}), calls


def test_only_what_read_a_new_fact_is_evaluated_again(counted):
    model, calls = counted
    facts = model.variables.state.facts
    assert model.variable("content").value == ["a", "none"]
    facts["unrelated"] = traced(1)
    assert model.variable("content").value == ["a", "none"]
    facts["zone"] = traced("east")
    assert model.variable("content").value == ["a", "east"]
    facts["zone"] = traced("west")
    assert model.variable("content").value == ["a", "west"]
    assert calls == ["a", "none", "east", "west"]


@pytest.mark.parametrize("padding", [0, 500])
def test_an_overlay_applies_to_its_own_evaluator_only(counted, padding):
    model, calls = counted
    overlay = definitions({"zone": "east", **{f"pad{index}": 0 for index in range(padding)}})
    scoped = model.scoped(model.variables.overlaid(Level.TASK, overlay))
    assert [each.variable("content").value[1] for each in (model, scoped, model)] == ["none", "east", "none"]
    assert calls.count("a") == 1


def test_the_order_of_overlays_counts():
    model, east, west = evaluator({"a": "{{ zone }}"}), definitions({"zone": "east"}), definitions({"zone": "west"})
    for under, over in ((east, west), (west, east)):
        variables = model.variables.overlaid(Level.TASK, under).overlaid(Level.TASK, over)
        assert model.scoped(variables).variable("a").value == over["zone"].value


def test_another_hosts_new_fact_is_seen():
    peer = Variables({Level.INVENTORY: definitions({"address": "{{ ip | default('none') }}"})})
    model = evaluator({"target": "{{ hostvars.peer.address }}"}, hostvars={"peer": peer})
    assert model.variable("target").value == "none"
    peer.state.facts["ip"] = traced("10.0.0.1")
    assert model.variable("target").value == "10.0.0.1"


def test_a_lookup_of_the_outside_is_asked_again():
    answers = iter(["first", "second"])
    model = evaluator({"a": ["{{ lookup('next') }}"]}, lookups={"next": lambda: next(answers)})
    assert [model.variable("a").value for _ in range(2)] == [["first"], ["second"]]


def test_plain_templates_do_not_import_jinja():
    program = (
        "import sys; from support.templating import evaluate\n"
        "print(evaluate('{{ a.b }}-{{ c[0] }}', {'a': {'b': 1}, 'c': ['x']}).value, 'jinja2' in sys.modules)"
    )
    folder = __file__.rpartition("templating")[0]
    done = subprocess.run([sys.executable, "-c", program], cwd=folder, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["1-x", "False"]


def test_a_layer_that_changes_in_place_is_seen():
    class Revised(UserDict):
        revision = 0

    large, revised = {f"v{number}": traced(number) for number in range(100)}, Revised(b=traced("old"))
    model = evaluator({"both": "{{ v1 }} {{ b }}"})
    model = model.scoped(model.variables.overlaid(Level.ROLE_VARS, large).overlaid(Level.PLAY, revised))
    assert model.variable("both").value == "1 old"
    large["v1"] = traced("one")
    assert model.variable("both").value == "one old"
    revised["b"], revised.revision = traced("new"), 1
    assert model.variable("both").value == "one new"
