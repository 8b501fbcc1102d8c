"""The branches that a file has, and those that an observer hears."""

import pytest

from pytest_applier.templating.branches import Arm, names_of_templates, routes, tree_of
from pytest_applier.values.findings import ApplierError

from support.templating import evaluator, traced

TEXT = """\
{% macro row(x) %}{% if x %}{{ x }}{% endif %}{% endmacro %}
{% if size > 2 %}
large
{% elif size %}
{% for port in ports if port %}{{ row(port) }}{% endfor %}
{% endif %}
"""


class Heard:
    def __init__(self):
        self.branches = set()
        self.conditions = []

    def branch(self, branch, causes):
        self.branches.add(branch)

    def condition(self, raw, outcome):
        self.conditions.append((raw.value, outcome))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_observer_hears_the_branches_that_are_listed(line_end):
    text, heard = TEXT.replace("\n", line_end), Heard()
    for size, ports in ((3, []), (1, [80]), (1, [0]), (0, [])):
        evaluator({"size": size, "ports": ports}, observer=heard).render_file(text, "/project/a.j2")
    listed = [route.branch for route in routes(text, "/project/a.j2")]
    assert [(branch.location.line, branch.arm) for branch in listed] == [
        *[(1, Arm.THEN), (1, Arm.ELSE), (2, Arm.THEN), (4, Arm.THEN)],
        *[(5, Arm.TURN), (5, Arm.EMPTY), (2, Arm.ELSE)],
    ]
    assert heard.branches == set(listed) - {listed[1]}


def test_a_route_holds_the_tests_on_the_way():
    guards = routes(TEXT, "/project/a.j2")[4].guards
    assert [(guard.expression.kind, guard.wanted) for guard in guards] == [
        ("Compare", False),
        ("Name", True),
        ("Name", True),
    ]


def test_a_file_that_is_looked_up_is_heard_and_a_variable_is_not(tmp_path):
    (tmp_path / "a.j2").write_text(TEXT)
    heard, raw = Heard(), traced("{% if size %}{{ lookup('template', 'a.j2') }}{% endif %}")
    evaluator({"size": 3, "ports": []}, folder=tmp_path, observer=heard).evaluate(raw)
    assert heard.branches == {routes(TEXT, str(tmp_path / "a.j2"))[2].branch}
    assert [getattr(name, "value", None) for name in names_of_templates(tree_of(raw))] == ["a.j2"]


def test_each_condition_is_heard_until_one_is_false():
    heard = Heard()
    evaluator({"n": 1}, observer=heard).condition(traced(["n > 0", "lookup('pipe', 'x')", "n > 1", "n > 2"]))
    assert heard.conditions == [("n > 0", True), ("lookup('pipe', 'x')", None), ("n > 1", False)]


def test_a_file_that_does_not_parse_is_a_located_error():
    with pytest.raises(ApplierError) as failure:
        routes("a\n{% if x %}\n{{ y | }}\n{% endif %}", "/project/a.j2")
    assert (failure.value.finding.code, failure.value.finding.line) == ("bad-template", 3)
