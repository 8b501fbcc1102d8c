"""YAML that does not parse: each finding lies where the change belongs, and its help mends the file."""

import pytest

from pytest_applier import assert_clean
from pytest_applier.templating.misprints import Misprint
from pytest_applier.values.explanation import explain

from support.broken_templates import HEAD, MISPRINTS, VARIABLES
from support.inventories import entry, inventory, of_items, role, setting


def run_file(applier, text, name="f.j2", more=""):
    return applier.run(files=of_items(f"{{file: {name}{more}}}", variables=VARIABLES, files={name: text}))


@pytest.mark.parametrize("case", MISPRINTS.values(), ids=MISPRINTS)
def test_misprint(applier, case):
    (finding,) = run_file(applier, HEAD + case.broken).findings
    assert (finding.code, finding.reason) == ("bad-template", Misprint[case.reason])
    assert finding.excerpt[finding.location.column - 1 : finding.location.end_column - 1] == case.marked
    assert case.says in finding.help
    mended = run_file(applier, HEAD + case.mended)
    assert_clean(mended)
    assert mended.objects[0]["data"] == case.data


@pytest.mark.parametrize(
    ("broken", "says", "mended"),
    [
        ("  a: b\n   c: d\n", "like the key above", "  a: b\n  c: d\n"),
        ("    a: b\n  c: d\n", "line it up", "    a: b\n    c: d\n"),
        ("  a: b\n  c:d\n  e: f\n", "space after the colon", "  a: b\n  c: d\n  e: f\n"),
        ("  a\n  c: d\n", "line above", "  a: b\n  c: d\n"),
        ("  a: b: c\n", "quote the value", "  a: 'b: c'\n"),
        ("  a: @b\n", "quote the value", "  a: '@b'\n"),
        ("  a: 'it's'\n", "the other kind", '  a: "it\'s"\n'),
        ('  a: "C:\\dir"\n', "single quotes", "  a: 'C:\\dir'\n"),
        ('  a: "b\n', "close the quotes", '  a: "b"\n'),
        ("<<<<<<< HEAD\n  a: b\n=======\n  a: c\n>>>>>>> main\n", "merge", "  a: b\n"),
    ],
)
def test_typed_mistake(applier, broken, says, mended):
    (finding,) = run_file(applier, HEAD + broken, "f.yml").findings
    assert says in finding.help
    assert not finding.rendered
    assert_clean(run_file(applier, HEAD + mended, "f.yml"))


def test_rendered_lines_stand_beside_the_templates(applier):
    (finding,) = run_file(applier, HEAD + "  a: b\n---\n" + HEAD + "  a: {{ colon }}\n").findings
    assert "  13  |   a: {{ colon }}  |   a: a: b" in explain(finding).splitlines()


def test_template_of_a_task(applier):
    files = role("make", "- kubernetes.core.k8s: {template: m.j2}") | {
        "roles/make/templates/m.j2": HEAD + "  a: {{ colon }}\n"
    }
    files = inventory(entry(setting("a"), more="pre_steps: [{role: make}]"), variables=VARIABLES, files=files)
    (finding,) = (one for one in applier.run(files=files).findings if one.severity == "error")
    assert (finding.reason, finding.rendered[-1].text) == (Misprint.UNESCAPED, "  a: a: b")


@pytest.mark.parametrize(
    ("text", "more"),
    [
        (HEAD.replace("ConfigMap", "Secret") + "  a: {{ lines }}\n", ""),
        (HEAD + "  a: {{ lines }}\n", ", no_log: true"),
        (HEAD + "  password: {{ lines }}\n", ""),
    ],
    ids=["Secret", "no_log", "name"],
)
def test_rendered_lines_show_no_secret(applier, text, more):
    (finding,) = run_file(applier, text, more=more).findings
    assert finding.rendered
    assert not any(word in repr(finding) for word in ("uno", "dos", "tres"))
