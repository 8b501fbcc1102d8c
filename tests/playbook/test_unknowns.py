"""Only what depends on an unknown is not verified."""

import pytest

from support.tasks import Host, summary

OPAQUE = "- {uri: {dest: ., url: 'https://example.invalid'}, register: answer}\n"


def test_an_uninterpreted_task_is_no_finding(tmp_path):
    host = Host(tmp_path)
    result = host.run(OPAQUE + "- set_fact: {a: '{{ answer.json.id }}', b: 1}")
    assert result.findings == []
    assert {name: place.line for name, place in result.facts_set.items()} == {"answer": 1, "a": 2, "b": 2}
    assert host["b"] == 1
    assert "registry.add_step_facts('step', {'answer': ...})" in host.why_unknown("a").help


@pytest.mark.parametrize(
    "task",
    [
        "{set_fact: {a: 1}, when: answer.status == 200}",
        "{set_fact: {a: '{{ nope }}'}, when: [answer.status == 200, nope]}",
        "{set_fact: {a: 1}, loop: '{{ answer.json }}'}",
        "{set_fact: {a: 1}, with_items: '{{ answer.json }}'}",
        "{block: [{set_fact: {a: 1}}], when: answer.status == 200}",
        "{include_tasks: more.yml, when: answer.status == 200}",
        "{include_tasks: more.yml, loop: '{{ answer.json }}'}",
        "{include_vars: more.yml, when: answer.status == 200}",
        "{include_vars: {file: '{{ answer.url }}', name: a}}",
        "{debug: {}, register: a, when: answer.status == 200}",
        "{block: [{ping: {}}, {set_fact: {a: 1}}], rescue: [{debug: {}}]}",
        "{block: [{ping: {}}], rescue: [{set_fact: {a: 1}}]}",
        "{block: [{fail: {}, when: answer.failed}], rescue: [{set_fact: {a: 1}}]}",
    ],
)
def test_what_may_or_may_not_be_set_is_unknown(tmp_path, task):
    host = Host(tmp_path, variables="a: placeholder")
    result = host.run(f"{OPAQUE}- {task}", {"tasks/more.yml": "- set_fact: {a: 1}", "vars/more.yml": "a: 1"})
    assert result.findings == []
    assert "is not run here" in host.why_unknown("a").message
    assert "a" in result.facts_set
    assert host.state.blind_spot is None


@pytest.mark.parametrize(
    "task",
    [
        "{set_fact: {a: 2}, when: [answer.failed, false]}",
        "{set_fact: {a: 1}, when: answer.failed}",
        "{block: [{stat: {}, ignore_errors: true}], rescue: [{set_fact: {a: 2}}]}",
        "{assert: {that: a == 1}, when: answer.failed}",
        "{fail: {}, when: answer.failed, ignore_errors: true}",
    ],
)
def test_what_holds_either_way_stays_known(tmp_path, task):
    host = Host(tmp_path)
    assert host.run(f"{OPAQUE}- set_fact: a={{{{ one }}}}\n  vars: {{one: 1}}\n- {task}").findings == []
    assert host["a"] == 1


@pytest.mark.parametrize(
    "task",
    [
        "{assert: {that: answer.status == 200}}",
        "{assert: {that: false}, when: answer.failed}",
        "{fail: {}, when: answer.failed}",
        "{fail: {}, with_items: ['{{ answer.json }}']}",
        "{k8s: {definition: '{{ answer.json }}'}}",
        "{k8s: {kind: ConfigMap, name: a, namespace: default, definition: {data: {a: '{{ answer.url }}'}}}}",
        "{meta: end_play, when: answer.failed}",
    ],
)
def test_a_check_that_depends_on_an_unknown_is_not_verified(tmp_path, task):
    host = Host(tmp_path)
    result = host.run(f"{OPAQUE}- {task}\n- set_fact: {{later: 1}}")
    assert [finding.code for finding in result.findings] == ["not-verified"]
    assert "add_step_facts" in result.findings[0].help
    assert host["later"] == 1


def test_a_false_assertion_fails_beside_an_unknown_one(tmp_path):
    assert summary(Host(tmp_path).run(OPAQUE + "- assert: {that: [answer.ok, 1 == 2]}")) == [("bad-item", 2)]


@pytest.mark.parametrize(
    ("task", "findings"),
    [
        ("include_tasks: '{{ answer.url }}'", 1),
        ("include_vars: '{{ answer.url }}'", 1),
        ("include_role: {name: '{{ answer.url }}'}", 1),
        ("include_role: {name: absent}", 1),
        ("include_vars: downloaded.yml", 1),
        ("set_fact: {'{{ answer.url }}': 1}", 0),
        ("acme.cloud.zone_facts:", 0),
    ],
)
def test_after_names_that_cannot_be_told_an_undefined_one_is_unknown(tmp_path, task, findings):
    host = Host(tmp_path, variables="kept: 1")
    result = host.run(f"{OPAQUE}- {task}\n- set_fact: {{a: '{{{{ nope }}}}'}}")
    assert summary(result) == [("not-verified", 2)] * findings
    assert result.readable
    assert "may have been set" in host.why_unknown("a").message
    assert host["kept"] == 1


def test_a_missing_file_is_a_fault_only_if_no_task_may_have_written_it(tmp_path):
    read = "- set_fact: {a: \"{{ lookup('file', 'made.txt') }}\"}"
    assert summary(Host(tmp_path).run("- stat: path=x\n" + read)) == [("bad-source", 2)]
    host = Host(tmp_path)
    assert host.run("- script: make.sh\n" + read).findings == []
    assert "may write it" in host.why_unknown("a").message


def test_a_retry_by_recursion_ends(tmp_path):
    assert Host(tmp_path).run(OPAQUE + "- {include_tasks: main.yml, when: answer.failed}").findings == []


def test_no_command_is_executed(tmp_path):
    result = Host(tmp_path).run(f"- command: touch {tmp_path}/a\n- shell: oc get cm $(touch {tmp_path}/a)")
    assert result.findings == []
    assert not (tmp_path / "a").exists()


def test_a_stand_in_wins_and_feeds_later_tasks(tmp_path):
    host = Host(tmp_path, stand_ins={"step": {"answer": {"status": 200}, "b": "given", "c": "{{ text }}"}})
    result = host.run(OPAQUE + "- assert: {that: answer.status == 200}\n- set_fact: {a: '{{ answer.status }}', b: set}")
    assert result.findings == []
    assert [host[name] for name in "abc"] == ["200", "given", "{{ text }}"]
    assert set(result.facts_set) == {"answer", "a", "b", "c"}
