"""What a result's history holds: the reads that led to it, and only those."""

import pytest

from pytest_applier.inventory.ansible_yaml import load_text
from pytest_applier.render.manifests import read_manifests
from pytest_applier.values.findings import Location
from pytest_applier.values.traced import Traced
from pytest_applier.values.variables import Level

from support.templating import evaluate, evaluator, traced


def reads(value):
    return {node.variable for node in value.history() if node.variable}


def notes(value):
    return [node.note for node in value.history() if node.note]


def findings(value):
    return [node.finding for node in value.history() if node.finding]


def test_a_lost_type_is_explained_step_by_step():
    result = evaluate("{{ service.port | int }}", {"service": {"port": 8080}})
    assert (result.value, result.template) == ("8080", "{{ service.port | int }}")
    assert notes(result) == ["Ansible 2.18 renders this expression as text", "int", "service.port"]
    assert list(result.history())[-1].location.line == 1


def test_reading_back_is_noted():
    assert "read back as a structure" in notes(evaluate("{{ text }}", {"text": '{"a": 1}'}))


@pytest.mark.parametrize("toolchain", ["2.9-py3", "2.18", "2.21"])
@pytest.mark.parametrize(
    "expression",
    [
        "both.a",
        "both['a']",
        "both.get('a')",
        "(both | combine({'c': 1})).a",
        "(both | dict2items | first).value",
        "both | dict2items | selectattr('key', 'eq', 'a') | map(attribute='value') | first",
        "(([[both]] + [1]) | flatten | first | default({})).a",
        "both.values() | list | first",
        "query('dict', both)[0].value",
    ],
)
def test_a_member_does_not_inherit_its_siblings_reads(expression, toolchain):
    variables = {"x": "ex", "y": "why", "both": {"a": "{{ x }}", "b": "{{ y }}"}}
    result = evaluate(f"{{{{ {expression} }}}}", variables, toolchain)
    assert result.value == "ex"
    assert reads(result) == {"both", "x"}


def test_members_of_joined_lists_keep_their_places_and_reads():
    content = evaluate("{{ a + b }}", {"a": [{"name": "{{ x }}"}], "b": [{"name": "two"}], "x": "one"})
    first, second = (entry.child("name") for entry in content.members())
    assert (first.location.line, first.template, reads(first)) == (1, "{{ x }}", {"a", "x"})
    assert (second.location.line, reads(second)) == (2, {"b"})


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ late | default('x') }}", {"late"}),
        ("{{ indirect | default('x') }}", {"indirect", "late"}),
        ("{{ 'x' if late is undefined else on }}", {"late"}),
        ("{% if on %}x{% endif %}", {"on"}),
        ("{{ sizes[key] }}", {"sizes", "key"}),
        ("{{ lookup('vars', 'la' + 'te', default='x') }}", {"late"}),
        ("{{ sizes.late | default('x') }}", {"sizes"}),
    ],
)
def test_reads_that_only_steer_count_too(template, expected):
    result = evaluate(template, {"indirect": "{{ late }}", "on": True, "sizes": {"k": "x"}, "key": "k"})
    assert (result.value, reads(result)) == ("x", expected)
    assert not findings(result)


def test_a_definitions_spelling_stays_reachable():
    result = evaluate("v{{ versions.app }}", {"versions": {"app": Traced(1.1, spelling="1.10")}})
    assert [node.spelling for node in result.history() if node.spelling] == ["1.10"]


@pytest.mark.parametrize(("toolchain", "expected"), [("2.9-py3", 2), ("2.18", 2), ("2.21", "{{ n }}")])
def test_raw_text_is_evaluated_by_a_later_pass(toolchain, expected):
    model = evaluator({"n": 2}, toolchain)
    once = model.evaluate(traced({"a": "{% raw %}{{ n }}{% endraw %}"}))
    model.variables.state.facts["fact"] = once
    assert once.value == {"a": "{{ n }}"}
    assert model.reevaluate(once).value == model.variable("fact").value == {"a": expected}


@pytest.mark.parametrize("toolchain", ["2.9-py3", "2.18", "2.21"])
def test_unsafe_text_survives_every_pass(toolchain):
    model = evaluator({"a": [{"v": Traced("{{ .Go }}", unsafe=True)}], "b": []}, toolchain)
    entry = model.evaluate(traced("{{ a + b }}")).child(0)
    assert model.reevaluate(model.reevaluate(entry).child("v")).value == "{{ .Go }}"


def test_json_text_stays_text_through_facts_and_loops():
    model = evaluator({"content": {"k": "{{ config | to_json }}"}, "config": {"a": 1}})
    [item] = model.lookup("dict", model.reevaluate(model.variable("content"))).members()
    in_loop = model.scoped(model.variables.overlaid(Level.TASK, {"item": item}))
    assert in_loop.evaluate(traced("{{ item.value }}")).value == '{"a": 1}'


MANIFEST = """\
apiVersion: v1
kind: Service
metadata:
  name: web-{{ env }}
{% if exposed %}
  annotations: {open: "yes"}
{% endif %}
spec:
  ports: {{ ports | to_json }}
  selector:
    {{ labels | to_nice_yaml | indent(4) }}
  externalIPs: {{ addresses }}
  externalName: "{{ labels }}"
"""
VARIABLES = """\
service: {port: 8080}
ports:
- port: "{{ service.port | int }}"
  name: "{{ env }}"
env: dev
exposed: true
labels: {app: "{{ env }}", tier: web}
addresses: [10.0.0.1]
"""


def manifest(toolchain="2.18"):
    model = evaluator(dict(load_text(VARIABLES, "/project/vars.yml").items()), toolchain)
    rendered = model.render_file(MANIFEST, "/project/web.j2")
    [document] = read_manifests(rendered.text, "/project/web.j2", rendered.origin)
    return document


def test_a_file_gives_the_place_and_the_reads_of_each_value():
    document = manifest()
    name = document.at(["metadata", "name"])
    assert (name.location, reads(name)) == (Location("/project/web.j2", 4, 9, 4, 22), {"env"})
    annotation = document.at(["metadata", "annotations", "open"])
    assert (annotation.location[1:3], reads(annotation)) == ((6, 23), {"exposed"})
    assert (document.child("kind").location.line, reads(document.child("kind"))) == (2, set())


def test_a_value_inside_json_or_yaml_keeps_its_own_history():
    spec = manifest().child("spec")
    port = spec.at(["ports", 0, "port"])
    assert (port.value, port.location.line, reads(port)) == ("8080", 9, {"ports", "service"})
    assert notes(port)[-4:] == ["to_json", "Ansible 2.18 renders this expression as text", "int", "service.port"]
    assert reads(spec.at(["selector", "tier"])) == {"labels"}


@pytest.mark.parametrize(
    ("toolchain", "address", "codes"), [("2.18", "10.0.0.1", []), ("2.9-py2", "u'10.0.0.1'", ["value-changed"])]
)
def test_pythons_spelling_counts_only_where_it_lands_in_text(toolchain, address, codes):
    spec = manifest(toolchain).child("spec")
    assert spec.at(["externalIPs", 0]).value == address
    assert [finding.code for finding in findings(spec.child("externalIPs"))] == codes
    assert [finding.code for finding in findings(spec.child("externalName"))] == ["value-changed"]


def test_included_text_is_placed_in_its_own_file(tmp_path):
    (tmp_path / "part.j2").write_text("\nb: {{ n }}")
    rendered = evaluator({"n": 1}, folder=tmp_path).render_file("a: 0{% include 'part.j2' %}\n", str(tmp_path / "m.j2"))
    place, sources = rendered.origin(rendered.text.index("1"), len(rendered.text) - 1)
    assert (place.file, place.line, reads(sources[0])) == (str(tmp_path / "part.j2"), 2, {"n"})
