"""Items share what does not differ between them, and nothing else."""

from support.inventories import VARIABLES, codes, of_items, role, setting, value_of


def test_a_default_does_not_stand_in_for_a_given_value(applier):
    plain = "{{name: {0}, template: t.yml, params_from_vars: {{NAME: {0}}}}}".format
    run = applier.run(files=of_items(plain("a"), setting("given", "b"), plain("c")))
    assert [value_of(run, name) for name in "abc"] == ["unset", "given", "unset"]


def test_equal_values_keep_their_own_lines(applier):
    run = applier.run(files=of_items(setting("1.10", "a"), setting("1.10", "b")))
    assert [(finding.file, finding.line) for finding in run.findings] == [(VARIABLES, 4), (VARIABLES, 5)]


def test_changing_one_object_of_a_run_leaves_the_others(applier):
    run = applier.run(files=of_items(*(f"{{template: t.yml, namespace: {name}}}" for name in "ab")))
    run.objects[0]["data"]["value"] = "changed"
    assert run.objects[1]["data"]["value"] == "unset"


def test_a_file_that_a_step_removes_is_missed(applier):
    removing = role("r", "- file: {path: '{{ playbook_dir }}/t.yml', state: absent}\n")
    items = setting("x", "a"), setting("x", "b", ", pre_steps: [{role: r}]")
    run = applier.run(files=of_items(*items, files=removing))
    assert [item.outcome for item in run.items if item.kind == "content"] == ["passed", "failed"]
    assert ("bad-source", "error") in codes(run)
