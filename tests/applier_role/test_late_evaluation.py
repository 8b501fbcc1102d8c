import pytest

from pytest_applier import assert_clean

from support.inventories import TEMPLATE, codes, config_map, entry, inventory, of_items, role, setting, value_of

DISCOVER = role("discover", "- set_fact: {zone: east}\n")
PRE_STEP = "pre_steps: [{role: discover}]"
EARLY = [("early-evaluation", "error")]


def test_read_through_a_chain_of_variables_names_both_places(applier):
    variables = "zone: placeholder\nlabels: {zone: '{{ zone }}'}\nwhere: 'in {{ labels.zone }}'"
    run = applier.run(
        files=of_items(setting("'{{ where }}'", more=f", {PRE_STEP}"), variables=variables, files=DISCOVER)
    )
    (finding,) = run.findings
    assert (finding.code, finding.line, value_of(run)) == ("early-evaluation", 2, "in placeholder")
    assert finding.related[0].location[:2] == ("roles/discover/tasks/main.yml", 1)


def test_the_suggested_move_mends_it(applier):
    files = inventory(entry(setting("'{{ zone }}'"), more=PRE_STEP), variables="zone: placeholder", files=DISCOVER)
    run = applier.run(files=files)
    assert (codes(run), value_of(run)) == ([], "east")


def test_undefined_name_with_a_timely_step_needs_only_a_placeholder(applier):
    run = applier.run(files=inventory(entry(setting("'{{ zone }}'"), more=PRE_STEP), files=DISCOVER))
    assert (codes(run), run.findings[0].help) == (EARLY, 'give it a placeholder in the inventory, `zone: ""`')


def test_early_read_that_reaches_no_object_is_no_finding(applier):
    item = f"{{template: t.yml, params_from_vars: {{UNRELATED: '{{{{ zone }}}}'}}, {PRE_STEP}}}"
    assert_clean(applier.run(files=of_items(item, variables="zone: placeholder", files=DISCOVER)))


def test_early_read_of_the_namespace(applier):
    files = of_items(
        setting("x", more=f", namespace: '{{{{ zone }}}}', {PRE_STEP}"), variables="zone: old", files=DISCOVER
    )
    assert codes(applier.run(files=files)) == EARLY


def test_order_decides_even_when_the_value_is_unknown(applier):
    tasks = role("discover", "- {shell: hostname | cut -c1, register: out}\n- set_fact: {zone: '{{ out.stdout }}'}\n")
    files = of_items(setting("'{{ zone }}'", more=f", {PRE_STEP}"), variables="zone: placeholder", files=tasks)
    assert codes(applier.run(files=files)) == EARLY


def test_a_step_that_reads_too_early_passes_it_on(applier):
    roles = DISCOVER | role("name", "- set_fact: {full: 'x-{{ zone }}'}\n")
    app = entry(setting("'{{ full }}'"), more="pre_steps: [{role: name}, {role: discover}]")
    run = applier.run(files=inventory(app, variables="zone: old\nfull: ''", files=roles))
    assert (codes(run), run.findings[0].file, value_of(run)) == (EARLY, "roles/name/tasks/main.yml", "x-old")


@pytest.mark.parametrize(("second", "expected"), [("east", []), ("west", EARLY)])
def test_a_fact_that_is_set_again_before_the_item(applier, second, expected):
    roles = DISCOVER | role("again", f"- set_fact: {{zone: {second}}}\n")
    app = entry(setting("'{{ zone }}'", more=", pre_steps: [{role: again}]"), more=PRE_STEP)
    assert codes(applier.run(files=inventory(app, variables="zone: ''", files=roles))) == expected


def test_extra_variable_outranks_the_step(applier):
    run = applier.run(
        files=of_items(setting("'{{ zone }}'", more=f", {PRE_STEP}"), files=DISCOVER), vars={"zone": "mine"}
    )
    assert (codes(run), value_of(run)) == ([], "mine")


@pytest.mark.parametrize(("release", "expected"), [("v2.1.1", "east"), ("v2.1.0", "old")])
def test_entry_steps_run_though_tags_leave_it_no_items(applier, release, expected):
    first = entry(setting("x", "a"), more=PRE_STEP)
    files = inventory(first, entry("{file: f.j2, tags: [keep]}"), variables="zone: old", files=DISCOVER)
    files["f.j2"] = config_map(value="{{ zone }}")
    run = applier.run(files=files, vars={"include_tags": "keep"}, toolchain=f"role={release}")
    assert (codes(run), value_of(run)) == ([], expected)


def test_filtering_by_tags_freezes_nothing(applier):
    app = entry(setting("'{{ zone }}'", more=", tags: [keep]"), more=PRE_STEP)
    run = applier.run(files=inventory(app, variables="zone: old", files=DISCOVER), vars={"include_tags": "keep"})
    assert (codes(run), value_of(run)) == ([], "east")


def test_unreadable_step_is_one_test_and_makes_undefined_names_unknown(applier):
    items = ["{name: a, file: a.j2}", "{name: b, file: b.j2}"]
    files = {"a.j2": config_map("a", "{{ zone }}"), "b.j2": config_map("b", "{{ known }}")}
    run = applier.run(files=inventory(entry(*items, more=PRE_STEP), variables="known: x", files=files))
    assert [(item.kind, item.outcome) for item in run.items] == [
        ("inventory", "skipped"),
        ("content", "skipped"),
        ("content", "passed"),
    ]
    assert "discover" in run.items[1].findings[0].message


def test_failed_step_is_blamed_once_at_its_task(applier):
    tasks = role("discover", "- debug: {msg: hi}\n- fail: {msg: stop}\n- set_fact: {zone: east}\n")
    run = applier.run(files=inventory(entry(setting("'{{ zone }}'"), more=PRE_STEP), variables="zone: ''", files=tasks))
    assert [(item.kind, item.outcome) for item in run.items] == [("inventory", "failed"), ("content", "skipped")]
    assert (run.findings[0].file, run.findings[0].line) == ("roles/discover/tasks/main.yml", 2)


def test_step_that_fails_only_against_the_cluster_has_its_own_test(applier):
    tasks = "- {k8s_info: {kind: ConfigMap, name: settings, namespace: default}, register: r}\n"
    tasks += "- assert:\n    that: r.resources[0].data.value == 'y'\n"
    run = applier.run(files=inventory(entry(setting("x"), more="post_steps: [{role: v}]"), files=role("v", tasks)))
    assert [(item.kind, item.outcome) for item in run.items] == [("content", "passed"), ("inventory", "failed")]
    assert run.findings[0].file == "roles/v/tasks/main.yml"


def test_step_vars_are_lent_and_then_erased(applier):
    roles = role("copy", "- set_fact: {copied: '{{ colour }}'}\n")
    first = entry(setting("'{{ copied }}'", "a"), more="pre_steps: [{role: copy, vars: {colour: green}}]")
    run = applier.run(
        files=inventory(first, entry(setting("'{{ colour }}'")), variables="colour: blue\ncopied: ''", files=roles)
    )
    assert (value_of(run, "a"), value_of(run), codes(run)) == ("green", "", [("value-changed", "error")])


def test_step_variable_that_erases_the_items_namespace(applier):
    more = ", namespace: shop, pre_steps: [{role: discover, vars: {target_namespace: shop}}]"
    run = applier.run(files=of_items(setting("x", more=more), files=DISCOVER))
    assert (codes(run), run.objects[0]["metadata"]["namespace"]) == ([("value-changed", "error")], "default")


def test_the_role_overwrites_a_variable_with_one_of_its_own_names(applier):
    entries = entry(setting("x", "a", ", namespace: shop")), entry(setting("'{{ target_namespace }}'"))
    run = applier.run(files=inventory(*entries, variables="target_namespace: mine"))
    assert (value_of(run), codes(run), run.findings[0].line) == ("-n shop", [("value-changed", "error")], 1)


def test_jinja_file_sees_the_roles_variables(applier):
    text = '"{{ content.name }} {{ entry.object }} {{ params_from_vars.A }} {{ n is string }} {{ word }} {{ l }}"'
    item = "{name: a, file: f.j2, params_from_vars: {A: 1}, jinja_vars: {n: 5, word: 'yes', l: '[1,2]'}}"
    assert (
        value_of(applier.run(files=of_items(item, files={"f.j2": config_map(value=text)})))
        == "a app 1 True True [1, 2]"
    )


def test_file_that_an_uninterpreted_task_may_write_is_not_verified(applier):
    tasks = role("discover", "- command: generate made.yml\n")
    run = applier.run(files=of_items(f"{{file: made.yml, {PRE_STEP}}}", files=tasks))
    assert codes(run) == [("not-verified", "unverified")]


@pytest.mark.parametrize(
    ("fields", "placeholder", "fact"),
    [
        ("template: t.yml, params: '{{ zone }}.env'", "west", "east"),
        ("template: t.yml, action: '{{ zone }}'", "apply", "delete"),
        ("template: t.yml, params_from_vars: '{{ zone }}'", "{}", "{VALUE: east}"),
        # These also fail on the placeholder, which is the same cause.
        ("file: '{{ zone }}.yml'", "absent", "east"),
        ("template: t.yml, params_from_vars: {NAME: '{{ zone }}-a'}", "''", "east"),
        ("template: t.yml, params_from_vars: {VALUE: '{{ zone.id }}'}", "{}", "{id: east}"),
        ("template: required.yml, params_from_vars: {VALUE: '{{ zone }}'}", "''", "east"),
    ],
)
def test_any_field_that_is_read_too_early_gives_one_finding(applier, fields, placeholder, fact):
    files = role("discover", f"- set_fact: {{zone: {fact}}}\n") | {
        "west.env": "VALUE=west",
        "required.yml": TEMPLATE.replace("value: unset", "required: true"),
    }
    item = f"{{{fields}, {PRE_STEP}}}"
    assert codes(applier.run(files=of_items(item, variables=f"zone: {placeholder}", files=files))) == EARLY


def test_placeholder_of_the_wrong_shape_stops_the_opening_checks(applier):
    def run(placeholder, member="id", **options):
        content = entry(setting(f"'{{{{ zone.{member} }}}}'"), more=PRE_STEP)
        files = role("discover", "- set_fact: {zone: {id: east}}\n")
        return applier.run(files=inventory(content, variables=f"zone: {placeholder}", files=files), **options)

    assert codes(run("''")) == EARLY
    assert_clean(run("{id: ''}"))
    assert_clean(run("''", toolchain="ansible=2.21"))
    assert codes(run("{name: ''}", member="name")) == [("undefined-variable", "error")]


def test_objects_of_a_step_can_get_a_placeholder_too(applier):
    body = "{apiVersion: v1, kind: ConfigMap, metadata: {name: made, namespace: a}, data: {value: '{{ %s }}'}}"

    def run(name):
        steps = "pre_steps: [{role: discover}, {role: make, vars: {given: '{{ zone }}'}}]"
        files = DISCOVER | role("make", f"- k8s:\n    definition: {body % name}\n")
        return applier.run(files=inventory(entry(setting("x"), more=steps), variables="zone: placeholder", files=files))

    assert codes(run("given")) == EARLY
    assert_clean(run("zone"))


def test_deleting_needs_only_the_name_in_time(applier):
    files = of_items(setting("'{{ zone }}'", more=f", {PRE_STEP}"), variables="zone: placeholder", files=DISCOVER)
    assert_clean(applier.run(files=files, vars={"provision": False}))


@pytest.mark.parametrize(
    "fields", ["namespace: '{{ team }}'", "params_from_vars: {NAME: '{{ team }}-a'}"], ids=["namespace", "name"]
)
def test_erased_variable_is_the_one_cause(applier, fields):
    content = entry(f"{{template: t.yml, {fields}}}", more="pre_steps: [{role: discover, vars: {team: b}}]")
    run = applier.run(files=inventory(content, variables="team: a", files=DISCOVER))
    assert codes(run) == [("value-changed", "error")]


def test_unread_step_may_set_a_name_that_jinja_has_too(applier):
    item = setting("x", more=", namespace: '{{ namespace }}'")
    assert codes(applier.run(files=of_items(item))) == [("undefined-variable", "error")]
    run = applier.run(files=inventory(entry(item, more="pre_steps: [{role: absent}]")))
    assert set(codes(run)) == {("not-verified", "unverified")}
