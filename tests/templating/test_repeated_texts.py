"""A text that many definitions have gives each what it would get alone, history and steps included."""

import pytest

from pytest_applier.templating import attempts
from pytest_applier.templating.repeated_texts import RepeatedTexts
from pytest_applier.values.findings import unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import unknown

from support.templating import TOOLCHAINS, evaluator, traced

VARIABLES = {
    "env": "test",
    "name": "shop-{{ env }}",
    "sizes": {"test": {"replicas": 2, "tag": "{{ env }}"}},
    "made": "{{ sizes | combine({}) }}",
    "digits": "10",
    "nothing": None,
    "raw": Traced("{{ env }}", unsafe=True),
    "vault": unknown(unverified("it is encrypted")),
    "drawn": "{{ 1000 | random }}",
}
TEXTS = [
    *(f"{{{{ {name} }}}}" for name in (*VARIABLES, "sizes[env].replicas", "made.test.tag", "missing", "omit")),
    *(f"a/{{{{ {name} }}}}/{{{{ env }}}}\n" for name in (*VARIABLES, "missing")),
    "${{env}}",
    "[{{ digits }}]",
    "{{ name | upper }}",
]
SHOWN = ("location", "key_location", "note", "cause", "variable", "spelling", "template", "finding", "unsafe")


def described(node):
    fields = type(node), repr(node.value), *(getattr(node, name) for name in SHOWN)
    return fields, [described(source) for source in node.sources]


def results(toolchain):
    subject = evaluator(VARIABLES, toolchain)
    raws = [traced(text, 100 * turn + line) for turn in range(1, 5) for line, text in enumerate(TEXTS)]
    return [described(subject.evaluate_partly(raw)) for raw in raws], subject.surroundings.project.work.steps_done


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
def test_nothing_shows_that_a_result_is_copied(toolchain, monkeypatch):
    copied = results(toolchain)
    monkeypatch.setattr(RepeatedTexts, "fill_in", lambda *_: False)
    assert copied == results(toolchain)


def test_it_is_run_twice(monkeypatch):
    subject, run, texts = evaluator({"env": "test"}), attempts.value_of, []
    monkeypatch.setattr(attempts, "value_of", lambda renderer, text: texts.append(text) or run(renderer, text))
    assert [subject.evaluate(traced("a-{{ env }}", line)).value for line in range(10, 15)] == ["a-test"] * 5
    assert len(texts) == 2


def test_every_copy_goes_stale_with_what_it_read():
    subject = evaluator(VARIABLES)
    whole = traced([traced("{{ name }}", line) for line in range(100, 105)])
    assert subject.evaluate(whole).value == ["shop-test"] * 5
    subject.variables.state.facts["env"] = traced("live")
    assert subject.evaluate(traced("{{ name }}", 200)).value == "shop-live"
    assert subject.evaluate(whole).value == ["shop-live"] * 5
