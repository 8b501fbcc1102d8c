"""Finding and reading roles, and what a fault in one says."""

import pytest

from pytest_applier import limits
from pytest_applier.playbook.survey import Survey
from pytest_applier.values.unknown import is_unknown

from support.tasks import Host, summary, write_files

SETS_A = "- set_fact: {a: 1}"


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        ("roles/find", "find"),
        ("galaxy/repo/roles/find", "repo/roles/find"),
        ("sub/find", "my-repo/sub/find"),
        ("any where/find", "{root}/any where/find"),
    ],
)
def test_where_a_role_is_found(tmp_path, folder, name):
    write_files(tmp_path, {f"{folder}/tasks/main.yml": SETS_A})
    host = Host(tmp_path, roles_path=[str(tmp_path / "galaxy")])
    assert host.run_role(name.format(root=tmp_path)).findings == []
    assert host["a"] == 1


def test_a_missing_role_is_one_finding_and_a_blind_spot(tmp_path):
    host = Host(tmp_path)
    result = host.run_role("repo/absent")
    [finding] = result.findings
    assert (finding.code, result.readable, host.state.blind_spot) == ("not-verified", False, finding)
    assert "`roles/repo/absent`" in finding.notes[0]
    assert "--applier-roles-path" in finding.help
    assert "add_step_facts('repo/absent'" in finding.help


@pytest.mark.parametrize("facts", [{}, {"a": 1}])
def test_stand_ins_make_a_missing_role_readable(tmp_path, facts):
    host = Host(tmp_path, stand_ins={"absent": facts})
    result = host.run_role("absent")
    assert (result.findings, result.readable, host.state.blind_spot) == ([], True, None)
    assert {name: host[name] for name in result.facts_set} == facts


@pytest.mark.parametrize(
    "task",
    [
        "include_role: {name: OUTSIDE}",
        "include_role: {name: linked}",
        "include_role: {name: step, tasks_from: OUTSIDE/tasks/main.yml}",
        "include_tasks: OUTSIDE/tasks/main.yml",
        "include_tasks: ../../../../outside/tasks/main.yml",
        "include_vars: OUTSIDE/vars.yml",
        "include_vars: {dir: OUTSIDE}",
        "k8s: {src: OUTSIDE/vars.yml}",
        "kubernetes.core.k8s: {template: OUTSIDE/vars.yml}",
    ],
)
def test_nothing_outside_the_project_is_read(tmp_path, task):
    write_files(tmp_path, {"outside/tasks/main.yml": SETS_A, "outside/vars.yml": "a: 1", "project/roles/.keep": ""})
    (tmp_path / "project/roles/linked").symlink_to(tmp_path / "outside")
    host = Host(tmp_path / "project")
    [finding] = host.run("- " + task.replace("OUTSIDE", str(tmp_path / "outside"))).findings
    assert "outside the project" in finding.message
    assert "a" not in host.evaluator.variables


@pytest.mark.parametrize(
    ("task", "code", "words"),
    [
        ("debug: {msg: '{{ nope }}'}", "undefined-variable", "`nope`"),
        ("uri: {url: '{{ nope }}'}", "undefined-variable", "`nope`"),
        ("{debug: {}, regsiter: r}", "bad-item", "change `regsiter` to `register`"),
        ("{name: nothing}", "bad-item", "names no module"),
        ("just text", "bad-item", "must be a mapping"),
        ("shell: echo it's", "bad-item", "left open"),
        ("k8s_info: {kind: Pod, label_selector: a}", "bad-item", "change it to `label_selectors`"),
        ("k8s_info: {kind: Pod, wait_timeout: soon}", "type-mismatch", "`int` for `wait_timeout`"),
        ("{debug: {}, loop: {a: 1}}", "type-mismatch", "dict2items"),
        ("include_tasks: absent.yml", "bad-source", "`absent.yml`"),
        ("fail: msg='no {{ 1 + 1 }}'", "bad-item", "stops the run: no 2"),
        ("{command: oc whoami, args: {warn: false}}", "bad-item", "no argument `warn`"),
    ],
)
def test_a_fault_names_its_task(tmp_path, task, code, words):
    result = Host(tmp_path).run(f"- debug:\n- {task}")
    assert summary(result) == [(code, 2)]
    [finding] = result.findings
    assert finding.file.endswith("step/tasks/main.yml")
    assert words in f"{finding.message} {finding.help}"


def test_a_fault_in_a_variable_names_the_task_too(tmp_path):
    [finding] = Host(tmp_path, variables="a: '{{ nope }}'").run("- debug:\n- debug: msg={{ a }}").findings
    assert finding.file.endswith("vars.yml")
    assert finding.related[-1].location[:2] == (str(tmp_path / "roles/step/tasks/main.yml"), 2)


def test_broken_yaml_is_an_error_and_hides_what_the_role_sets(tmp_path):
    host = Host(tmp_path)
    result = host.run("- set_fact:\n    a: {{ b }} c")
    assert [finding.severity for finding in result.findings] == ["error"]
    assert not result.readable
    assert is_unknown(host["a"])


def test_k8s_facts_is_removed_and_its_facts_are_not_blamed_again(tmp_path):
    host = Host(tmp_path, "ansible=2.18", "id: placeholder")
    result = host.run("- {k8s_facts: {kind: Pod}, register: found}\n- set_fact: {id: '{{ found.resources[0] }}'}")
    assert summary(result) == [("bad-item", 1)]
    assert set(result.facts_set) == {"found", "id"}
    assert host.why_unknown("id") == result.findings[0]
    write_files(tmp_path, {"roles/next/tasks/main.yml": "- assert: {that: id == 'x'}"})
    assert host.run_role("next").findings == []


@pytest.mark.parametrize(
    ("release", "task"),
    [("2.7", "k8s_info: {kind: Pod}"), ("2.7", "ansible.builtin.debug:"), ("2.9", "k8s: {template: a}")],
)
def test_what_an_old_release_lacks(tmp_path, release, task):
    assert summary(Host(tmp_path, f"ansible={release}").run(f"- {task}")) == [("bad-item", 1)]


def test_after_a_failure_earlier_facts_stay_and_later_ones_are_unknown(tmp_path):
    host = Host(tmp_path)
    tasks = "- set_fact: {a: 1, b: 1}\n- block: [{fail: {}}, {set_fact: {b: 2}}]\n- include_tasks: more.yml"
    assert summary(host.run(tasks, {"tasks/more.yml": "- set_fact: {c: 1}"})) == [("bad-item", 2)]
    assert host["a"] == 1
    assert is_unknown(host["b"])
    assert is_unknown(host["c"])
    assert host.state.blind_spot is None


def test_settable_names_follow_includes_without_running(tmp_path):
    files = {
        "step/meta/main.yml": "dependencies: [base]",
        "base/tasks/main.yml": SETS_A,
        "step/tasks/main.yml": "- include_tasks: more.yml\n- include_vars: v.yml\n- import_role: name=step",
        "step/tasks/more.yml": "- block:\n  - {command: x, register: b}\n  rescue:\n  - set_fact: c=1 cacheable=yes",
        "step/vars/v.yml": "d: 1",
    }
    write_files(tmp_path / "roles", files)
    host = Host(tmp_path)
    survey = Survey(host.world.library)
    survey.add_role(host.name("step"), None)
    names = survey.names
    assert {name: place.line for name, place in names.items()} == {"a": 1, "b": 2, "c": 4, "d": 2}
    assert host.state.facts == {}


def test_files_as_people_save_them(tmp_path):
    host = Host(tmp_path)
    assert (
        host.run(
            "\ufeff---\r\n- set_fact: >\r\n    a=é\r\n    b=2", {"defaults/main.yml": "", "vars/main.yml~": "["}
        ).findings
        == []
    )
    assert (host["a"], host["b"]) == ("é", "2")


def test_a_role_is_read_once(tmp_path):
    host = Host(tmp_path)
    host.run("- set_fact: {a: '{{ a | default([]) + [0] }}'}")
    (tmp_path / "roles/step/tasks/main.yml").unlink()
    assert host.run_role("step").findings == []
    assert host["a"] == [0, 0]


@pytest.mark.parametrize(
    ("tasks", "files", "limit"),
    [
        ("- include_tasks: main.yml", {}, "100 levels"),
        ("- import_tasks: main.yml", {}, "100 levels"),
        ("- {block: [{include_role: {name: step}}], rescue: [{include_role: {name: step}}]}", {}, "100 levels"),
        ("- &a {block: [" + "{debug: }," * 200 + "]}\n" + "- *a\n" * 100, {}, "20,000 tasks"),
        ("[]", {"meta/main.yml": "{dependencies: [step], allow_duplicates: true}"}, "100 levels"),
        ("- {debug: {}, loop: '{{ range(100001) | list }}', ignore_errors: true}", {}, "limit of 100,000"),
    ],
    ids=["include", "import", "role", "aliases", "dependency", "loop"],
)
def test_limits(tmp_path, tasks, files, limit):
    [finding] = Host(tmp_path).run(tasks, files).findings
    assert finding.severity == "error"
    assert limit in finding.message


def test_the_work_of_a_step_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "STEPS_PER_STEP", 100)
    [finding] = Host(tmp_path).run("- {debug: {msg: '{{ item + 1 }}'}, loop: [" + "1," * 500 + "]}").findings
    assert "limit of 100" in finding.message
