"""The first screen: the header, the failures and the summary, and the same as Markdown."""

import re
from xml.etree import ElementTree

import pytest
import yaml

from support.inventories import config_map, of_items, setting

ALL = "--applier-inventory"


def section(result, start, end):
    return re.search(rf"(?ms)^{start}.*?\n(.*?)^{end}", result.stdout.str())[1]


def test_one_cause_is_one_entry_and_no_other_hides(gate):
    old = "".join(f"---\n{config_map(f'c{number}')}datum: 1\n" for number in range(20))
    others = "".join(f"---\n{config_map(f'd{number}')}typo{number}: 1\n" for number in range(30))
    output = gate.write(of_items("{file: f.yml}", files={"f.yml": old + others})).run(ALL).stdout.str()
    assert (output.count("`datum`"), "f.yml:7 and 19 others  (20 times in 1 test)" in output) == (1, True)
    assert all(f"`typo{number}`" in output for number in range(30))
    assert gate.run(ALL, "-v").stdout.str().count("`datum`") == 20


def test_undefined_names_come_once_as_a_file_to_fill_in(gate):
    items = [setting(f"'{{{{ {name} }}}}'", f"{name}{number}") for name in ("a", "b", "c", "d") for number in range(3)]
    result = gate.write(of_items(*items)).run(ALL, "--junitxml=junit.xml")
    result.assert_outcomes(failed=12)
    names = yaml.safe_load(section(result, "names that nothing defines", "report"))
    assert (names, "= FAILURES =" in result.stdout.str()) == (dict.fromkeys("abcd"), False)
    assert all("-->" in failure.text for failure in ElementTree.parse(gate.path / "junit.xml").iter("failure"))
    gate.write({"vars.yml": yaml.dump(dict.fromkeys(names, "x"))})
    gate.run(ALL, "--applier-var=@vars.yml").assert_outcomes(passed=12)


@pytest.mark.parametrize("more", [[], pytest.param(["-n", "2"], marks=pytest.mark.slow)], ids=str)
def test_many_failures_explain_each_cause_once(gate, more):
    items = [*(setting("'{{ v }}'", f"n{number}") for number in range(6)), "{name: other, file: absent.yml}"]
    gate.write(of_items(*items, variables="v: 1.10") | {"test_own.py": "def test_own(): assert 0"})
    result = gate.run(ALL, *more, process=bool(more))
    result.assert_outcomes(failed=8)
    failures = section(result, "=+ FAILURES", "=+ applier summary")
    assert sorted(re.findall(r"(?m)^_+ (.*) _+$", failures)) == [
        "[applier] inventory::localhost::app::n0",
        "[applier] inventory::localhost::app::other",
        "test_own",
    ]
    assert "the same cause is at inventory/group_vars/all.yml:1  (6 tests)" in failures
    assert result.stdout.str().count("\nFAILED ") == 8


def test_header_of_many_targets_is_a_line_each(gate):
    for folder in "abcd":
        gate.write(of_items(setting("x")), folder)
    brief, whole = (gate.run(ALL, "--collect-only", *more).stdout.str() for more in ([], ["-v"]))
    assert [text.count("  toolchain: ") for text in (brief, whole)] == [1, 4]
    assert "a/inventory\napplier inventory: b/inventory\n" in brief


def test_remedy_is_not_masked(gate):
    gate.write(of_items("{template: '{{ t }}', no_log: true}", variables="t: openshift//database"))
    gate.run(ALL).stdout.fnmatch_lines(["*oc get template database -n openshift -o yaml) >> seed.yml*"])


def test_markdown_keeps_users_text_in_fences(gate):
    text = '"x\\n```\\n````<img src=x> @all [a](b)"'
    gate.write(of_items(f"{{name: {text}, file: {text}}}", setting("true"))).run(ALL, "--applier-report=out.md")
    outside = re.sub(r"(?ms)^(`{3,})\w+\n.*?^\1`*$", "", (gate.path / "out.md").read_text())
    assert [line for line in outside.splitlines() if line] == [
        "## pytest-applier: failed",
        "Tests: 1 failed, 1 passed; verified 1 of 2 items (50%).",
        "### Errors: 1 cause",
        "### Warnings: 1 cause",
    ]


def test_markdown_fits_a_comment(gate):
    objects = "".join(f"---\n{config_map(f'c{number}')}{'typo' * 50}{number}: 1\n" for number in range(150))
    gate.write(of_items("{file: f.yml}", files={"f.yml": objects})).run(ALL, "--applier-report=out.md")
    report = (gate.path / "out.md").read_text()
    assert (len(report) < 65_536, "150 causes" in report, report.endswith("has the rest\n```\n")) == (True, True, True)


def test_a_lone_roles_inputs_and_unreached_tasks(gate):
    task = "- kubernetes.core.k8s: {kind: Namespace, name: '{{ %s }}'}\n"
    gate.write({"shop/tasks/main.yml": task % "team" + task % "stage" + task % "team" + "  when: false\n"})
    result = gate.run("--applier-check=shop")
    assert list(yaml.safe_load(section(result, "names that nothing defines", "coverage"))) == ["stage", "team"]
    result.stdout.fnmatch_lines(["NOTHING WAS VERIFIED: 0 of 2 items could be checked; 1 writing task not reached"])
