"""Seeded properties of the parsers and the interpreter."""

import random
import re

import pytest

from pytest_applier.templating import parsing
from pytest_applier.templating.jinja_syntax import parse_with_jinja
from pytest_applier.values.findings import ApplierError

from support import templating_questions
from support.templating import TOOLCHAINS, evaluator, traced


def shape(node):
    fields = {name: field for name, field in vars(node).items() if isinstance(field, str | int) and name != "ctx"}
    return fields, node.span if node.kind != "Output" else None, [shape(child) for child in node.children()]


def test_the_plain_reader_agrees_with_jinja():
    chance = random.Random(1)
    words = ["{{ a }}", "{{a.b}}", "{{ a[0]['k'] }}", "{{ a[b].c }}", "{{ true }}", "{{ a[none] }}", "{{ a[01] }}"]
    words += ["{{ a|int }}", "{{ a.b | d('}} |x') | f(c) | g(1) }}", "{{ a | d(true) }}", "{{ a['.b[c]'] }}"]
    words += ["{", "}", "}}", "\n", " ", "x", "é", "$", "%", "#", "\\", "\x0c", "\u2028"]
    compared = 0
    for _ in range(1500):
        text = "".join(chance.choices(words, k=chance.randint(1, 5)))
        if "{{" in text and (plain := parsing._parse_plain(text)):
            assert [shape(node) for node in plain.body] == [shape(node) for node in parse_with_jinja(text, True)[0]]
            compared += 1
    assert compared > 300


def mutations(seed, count):
    """Templates of the catalogue, with tokens swapped for those of others."""
    chance = random.Random(seed)
    [group] = templating_questions.catalogue("2.18")
    texts = [re.findall(r"\w+|\s+|'[^']*'|\W", question.get("template", "x")) for question in group["questions"]]
    words = [*group["vars"], "missing", "hostvars", "vars", "omit", "range", "loop", "-1", "()", "{}"]
    for _ in range(count):
        tokens = list(chance.choice(texts))
        for _ in range(chance.randint(1, 2)):
            places = [index for index, token in enumerate(tokens) if token in words or token[0] in "'0123456789"]
            if places and chance.random() < 0.8:
                tokens[chance.choice(places)] = chance.choice(words)
            else:
                tokens[chance.randrange(len(tokens))] = chance.choice(chance.choice(texts))
        yield "".join(tokens)


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
def test_any_template_gives_a_plain_value_or_a_located_finding(toolchain, tmp_path):
    templating_questions.write_files(tmp_path)
    model = evaluator(templating_questions.VARIABLES, toolchain, tmp_path)
    for text in mutations(toolchain, 120):
        result = model.evaluate_partly(traced(text))
        for _, leaf in result.leaves():
            assert type(leaf.value).__name__ in ("str", "int", "float", "bool", "NoneType", "date", "datetime"), text
        assert all(node.value != object() and f"{node.value} {node.value!r}" for node in result.history()), text
        assert all(node.finding.location for node in result.history() if node.finding), text
        try:
            rendered = model.render_file(text, str(tmp_path / "a.j2"))
            place, _ = rendered.origin(0, len(rendered.text))
        except ApplierError as failure:
            place = failure.finding.location
        assert place, text
