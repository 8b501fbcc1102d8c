"""The shape of the content, ids and tags. Each silent behaviour here was measured with the real role."""

import pytest

from support.inventories import VARIABLES, codes, config_map, entry, inventory, of_items, role, setting, value_of

ERROR = [("bad-item", "error")]


def ids(run):
    return [item.id.removeprefix("inventory::localhost::") for item in run.items]


def test_ids_are_as_typed_with_positions_and_counters(applier):
    item = "{name: '{{ n }}', file: f.yml}"
    files = inventory(
        entry(item, item, "{file: f.yml}", name="'{{ n }}-app'"),
        "- content: [{name: 1.10, file: f.yml}]\n",
        variables="n: one",
        files={"f.yml": config_map()},
    )
    assert ids(applier.run(files=files)) == [
        "{{ n }}-app::{{ n }}",
        "{{ n }}-app::{{ n }}#2",
        "{{ n }}-app::3",
        "2::1.10",
    ]


def test_content_built_from_variables_blames_only_the_broken_item(applier):
    good, broken = setting("'{{ n }}'", "good"), setting("'{{ nope }}'", "broken")
    files = inventory(variables=f"n: 1\na: [{{object: '{{{{ n }}}}', content: [{good}]}}]\nb:\n{entry(broken)}")
    files[VARIABLES] += '  "{{ a + b }}"\n'
    run = applier.run(files=files)
    assert [(name, item.outcome) for name, item in zip(ids(run), run.items, strict=True)] == [
        ("{{ n }}::good", "passed"),
        ("app::broken", "failed"),
    ]
    assert (run.findings[0].code, run.findings[0].line) == ("undefined-variable", 6)


@pytest.mark.parametrize("content", ["[]", "", "{object: app}", "text"])
def test_content_that_is_empty_or_no_list_fails_on_its_line(applier, content):
    run = applier.run(files={**inventory(), VARIABLES: f"a: 1\nopenshift_cluster_content: {content}\n"})
    assert (codes(run), run.items[0].kind, run.findings[0].line) == (ERROR, "inventory", 2)


def test_content_that_is_one_mapping_is_one_item(applier):
    assert value_of(applier.run(files=inventory(f"- content: {setting('x')}\n"))) == "x"


def test_entry_that_only_names_requirements_is_no_test(applier):
    run = applier.run(files=inventory("- galaxy_requirements: [r.yml]\n", entry(setting("x"))))
    assert (ids(run), codes(run)) == (["app::settings"], [])


def test_misspelt_content_key_warns_in_a_test_of_its_own(applier):
    run = applier.run(files=inventory("- {object: lost, contents: []}\n", entry(setting("x"))))
    assert (run.items[0].kind, codes(run)) == ("inventory", [("bad-item", "warning")])
    assert "`content`" in run.findings[0].help


@pytest.mark.parametrize(
    "item",
    [
        "text",
        "[{file: t.yml}]",
        "{name: a}",
        "{template: ''}",
        "{template: t.yml, params_from_vars: null}",
        "{template: t.yml, params_from_vars: [A=1]}",
        "{template: t.yml, namespace: null}",
        "{template: t.yml, action: Apply}",
        "{template: t.yml, action: patch}",
        "{template: t.yml, pre_steps: [discover]}",
        "{file: t.yml, action: patch}",
        "{helm: {name: a}}",
    ],
)
def test_malformed_item(applier, item):
    assert codes(applier.run(files=of_items(item))) == ERROR


def test_null_source_is_absent_only_where_jinja_prints_null_as_nothing(applier):
    files = of_items("{file: f.yml, template: null}", files={"f.yml": config_map()})
    assert codes(applier.run(files=files)) == []
    assert codes(applier.run(files=files, toolchain="ansible=2.21")) == ERROR


@pytest.mark.parametrize(("toolchain", "expected"), [("", [("value-changed", "error")]), ("ansible=2.21", [])])
def test_unquoted_date_makes_the_role_apply_nothing(applier, toolchain, expected):
    assert codes(applier.run(files=of_items(setting("2020-01-01")), toolchain=toolchain)) == expected


def test_key_of_a_later_release(applier):
    files = of_items(setting("x", more=", flags: --force"))
    assert codes(applier.run(files=files, toolchain="role=v2.1.2")) == []
    run = applier.run(files=files, toolchain="role=v2.1.1")
    assert (codes(run), run.findings[0].help) == (ERROR, "use role v2.1.2 or later")


def test_retired_key_under_an_unknown_pin_is_not_verified(applier):
    pin = "- {name: openshift-applier, src: 'https://example.com/openshift-applier', version: v3.9.0}\n"
    files = of_items(setting("x", more=", template_action: create"), files={"requirements.yml": pin})
    assert codes(applier.run(files=files)) == [("not-verified", "unverified")]


TAGGED = of_items(setting("1", "a", ", tags: [a, both]"), setting("2", "b", ", tags: [b, both]"), setting("3", "c"))


@pytest.mark.parametrize(
    ("variables", "toolchain", "kept"),
    [
        ({"include_tags": "a, b"}, "", ["a", "b"]),
        ({"exclude_tags": "a"}, "", ["b", "c"]),
        ({"filter_tags": "b"}, "", ["b"]),
        ({"filter_tags": "b", "include_tags": "a"}, "", ["a"]),
        ({"filter_tags": "both"}, "role=v2.0.9", ["a", "b"]),
    ],
)
def test_tags_remove_items(applier, variables, toolchain, kept):
    run = applier.run(files=TAGGED, vars=variables, toolchain=toolchain)
    assert (ids(run), [one["metadata"]["name"] for one in run.objects]) == ([f"app::{name}" for name in kept], kept)


def test_item_in_both_tag_lists_stops_the_run(applier):
    run = applier.run(files=TAGGED, vars={"include_tags": "both", "exclude_tags": "b"})
    assert [item.outcome for item in run.items] == ["passed", "failed"]


def test_tags_that_an_old_role_ignores(applier):
    run = applier.run(files=TAGGED, vars={"include_tags": "a"}, toolchain="role=v2.0.9")
    assert (codes(run), len(run.objects)) == (ERROR, 3)


@pytest.mark.parametrize(("toolchain", "expected"), [("", [("undefined-variable", "error")]), ("ansible=2.21", [])])
def test_undefined_name_in_a_removed_item_still_stops_eager_ansible(applier, toolchain, expected):
    files = of_items(setting("x", "a", ", tags: [a]"), setting("'{{ nope }}'", "b"))
    run = applier.run(files=files, vars={"include_tags": "a"}, toolchain=toolchain)
    assert (codes(run), [item.kind for item in run.items]) == (expected, ["content", "inventory"][: 1 + len(expected)])


def test_hosts_run_in_order_on_one_cluster(applier):
    files = {
        "inventory/hosts": "second\nfirst\n",
        "inventory/host_vars/first.yml": "openshift_cluster_content:\n" + entry("{file: t.yml}"),
        "inventory/host_vars/second.yml": "openshift_cluster_content:\n" + entry("{template: settings}"),
        "t.yml": inventory()["t.yml"],
    }
    run = applier.run(files=files, hosts="first,second")
    assert ([item.id for item in run.items], codes(run)) == (
        ["inventory::first::app::1", "inventory::second::app::1"],
        [],
    )


def test_playbook_tasks_can_set_the_content(applier):
    playbook = """\
- hosts: seed-hosts[0]
  vars: {colour: blue}
  tasks:
  - include_vars: content.yml
  - set_fact: {shade: "dark {{ colour }}"}
  - include_role: {name: openshift-applier/roles/openshift-applier}
"""
    files = of_items(setting("'{{ shade }}'"), files={"site.yml": playbook})
    files["content.yml"], files[VARIABLES] = files[VARIABLES], "unused: 1\n"
    assert value_of(applier.run("inventory", files=files)) == "dark blue"


@pytest.mark.parametrize(
    ("item", "severity"), [("{template: t.yml, params: p}", "warning"), ("{file: f.yml, params: p}", "error")]
)
def test_placeholders_round_a_parameter_file_that_no_engine_takes(applier, item, severity):
    files = {"p": "VALUE={{ team }}", "f.yml": config_map(value='"${VALUE}"')}
    run = applier.run(files=of_items(item, variables="team: a", files=files))
    assert codes(run) == [("layer-collision", severity)]


def test_item_that_is_left_out_because_its_tags_are_text_warns(applier):
    run = applier.run(files=of_items(setting("x", more=", tags: web")), vars={"include_tags": "web"})
    assert (codes(run), run.objects) == ([("bad-item", "warning")], [])


def test_step_that_includes_a_set_is_not_verified(applier):
    files = inventory(entry(setting("a"), more="pre_steps: [{role: a}]"), files=role("a", "- include_vars: !!set {a}"))
    assert {finding.code for finding in applier.run(files=files).findings} == {"not-verified"}
