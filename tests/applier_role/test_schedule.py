"""Which playbook is used, and what each use of the role is given."""

import pytest

from pytest_applier.run.plan import make_plan
from pytest_applier.values.findings import ApplierError
from pytest_applier.values.unknown import is_unknown

from support.loading import findings, job_of, load, targets, uses, write


@pytest.fixture
def root(tmp_path):
    hosts = "[one]\na\n[two]\nb\n[spare]\nc\n"
    write(tmp_path, {"inventory/hosts": hosts, "inventory/group_vars/all.yml": "openshift_cluster_content: []"})
    return tmp_path


def play(hosts, more=""):
    return f"- {{hosts: '{hosts}', roles: [openshift-applier], {more}}}\n"


def seen(root, name, **options):
    found = targets(root, **options)
    return [(target.host, target.variables[name].value if name in target.variables else None) for target in found]


@pytest.mark.parametrize(
    "use",
    [
        "roles: [openshift-applier/roles/openshift-applier]",
        "roles: [{role: '{{ playbook_dir }}/../galaxy/openshift-applier/'}]",
        "roles: [{name: redhat-cop.openshift_applier}]",
        "vars: {which: openshift-applier}, tasks: [{include_role: {name: '{{ which }}'}}]",
        "tasks: [{block: [{import_role: name=openshift-applier}]}]",
    ],
)
def test_the_role_is_known_in_every_spelling(root, use):
    write(root, {"apply.yml": f"- {{hosts: two, {use}}}", "other.yml": "- {hosts: all, roles: [applier-tools]}"})
    assert load(root).playbook == str(root / "apply.yml")
    assert [target.host for target in targets(root)] == ["b"]


def test_the_default_playbook_is_the_only_one_that_no_other_imports(root):
    write(root, {"a.yml": play("one"), "b.yml": play("two")})
    assert load(root).playbook is None
    assert "`a.yml`, `b.yml` all use the role" in load(root).notes[0]
    write(root, {"site.yml": "- import_playbook: b.yml\n- import_playbook: a.yml\n"})
    assert [target.host for target in targets(root)] == ["b", "a"]


def test_a_playbook_for_another_inventory_is_left_alone_unless_named(root):
    write(root, {"apply.yml": play("twoo")})
    assert load(root).playbook is None
    with pytest.raises(ApplierError, match="did you mean `two`"):
        load(root, playbook="apply.yml")


def test_the_roles_own_playbook_need_not_be_installed(root):
    stock = "- import_playbook: galaxy/openshift-applier/playbooks/openshift-cluster-seed.yml\n  when: go\n"
    write(root, {"inventory/hosts": "[seed-hosts]\nx\ny\n", "site.yml": stock})
    assert [(target.host, target.scope.conditions[0].value) for target in targets(root)] == [("x", "go")]


def test_templated_hosts(root):
    write(root, {"apply.yml": play("{{ target }}", "vars: {v: 1}")})
    assert seen(root, "v", extra=["target=two"]) == [("b", 1)]
    assert seen(root, "v", hosts="c,a") == [("c", 1), ("a", 1)]
    assert seen(root, "v") == [("a", 1), ("b", 1), ("c", 1)]
    assert "needs a variable" in load(root).notes[1]


def test_named_hosts_keep_the_variables_of_their_own_plays(root):
    write(root, {"apply.yml": play("one", "vars: {v: 1}") + play("two", "vars: {v: 2}")})
    assert seen(root, "v", hosts="b,a") == [("b", 2), ("a", 1)]
    assert seen(root, "v", hosts="c") == [("c", 1)]


def test_content_that_only_the_playbook_sets(root):
    write(root, {"inventory/group_vars/all.yml": "", "apply.yml": play("one", "vars_files: [content.yml]")})
    write(root, {"content.yml": "openshift_cluster_content: [1]"})
    assert seen(root, "openshift_cluster_content") == [("a", [1])]


def test_each_use_sees_what_the_tasks_before_it_set(root):
    playbook = """
        - hosts: one
          vars: {early: 1}
          tasks: [{set_fact: {x: "{{ early }}"}}]
        - hosts: one
          roles: [{role: openshift-applier, size: 3}]
          tasks:
            - when: x is defined
              block: [{debug: {}}, {include_role: {name: openshift-applier}}]
        """
    write(root, {"apply.yml": playbook})
    first, second = targets(root)
    assert (first.variables["x"].value, first.variables["size"].value, "size" in second.variables) == (1, 3, False)
    assert "early" not in first.variables


def test_a_host_keeps_its_facts_within_a_run_only(root):
    write(root, {"apply.yml": play("one") + play("one,two")})
    inventory = load(root)
    first, again, other = uses(inventory)
    assert first.variables.state is again.variables.state is other.variables.hostvars["a"].state
    assert uses(inventory)[0].variables.state is not first.variables.state


def test_a_host_that_never_uses_the_role_runs_its_tasks(root):
    write(root, {"apply.yml": "- {hosts: localhost, tasks: [{set_fact: {x: 1}}]}\n" + play("one")})
    (target,) = targets(root)
    assert target.variables.hostvars["localhost"]["x"].value == 1


def test_a_prompt_without_a_default_is_unknown_until_given(root):
    write(root, {"apply.yml": play("one", "vars_prompt: [{name: token}]")})
    assert is_unknown(seen(root, "token")[0][1])
    assert seen(root, "token", extra=["token=x"]) == [("a", "x")]


@pytest.mark.parametrize(
    "text",
    [
        play("one", "vars_files: [absent.yml]"),
        play("one", "vars_files: ['{{ nobody }}.yml']"),
        play("one", "vars_files: [../outside.yml]"),
        "- import_playbook: galaxy/absent.yml\n" + play("one"),
    ],
)
def test_what_cannot_be_read_is_not_verified(root, text):
    write(root, {"apply.yml": text})
    (finding,) = findings(load(root))
    assert (finding.code, finding.line) == ("not-verified", 1)
    assert targets(root)[0].variables.state.blind_spot == finding


def test_a_loop_that_cannot_be_known_gives_one_unknown_use(root):
    looped = "{include_role: {name: openshift-applier}, loop: '{{ later.json }}'}"
    write(root, {"apply.yml": f"- {{hosts: a, tasks: [{{uri: {{}}, register: later}}, {looped}]}}"})
    ((_, item),) = seen(root, "item")
    assert is_unknown(item)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hosts: all", "is not a playbook"),
        ("- roles: [openshift-applier]", "a play needs `hosts`"),
        ("- import_playbook: apply.yml", "imports itself"),
        ("- {hosts: all, tasks: [x]}", "a task must be a mapping"),
        ("- {hosts: all, tasks: [{include_role: {}}]}", "needs a `name`"),
        ("- {hosts: all, roles: [other]}", "no play of `apply.yml` uses"),
        (play("{{ 1 + }}"), ""),
    ],
)
def test_a_broken_playbook_is_located(root, text, message):
    write(root, {"apply.yml": text})
    with pytest.raises(ApplierError) as caught:
        load(root, playbook="apply.yml")
    assert message in caught.value.finding.message
    assert caught.value.finding.location[:2] == (str(root / "apply.yml"), 1)


def test_includes_that_nest_without_end_are_refused(root):
    write(root, {f"tasks/{index}.yml": f"- block: [include_tasks: {index + 1}.yml]" for index in range(60)})
    write(root, {"apply.yml": play("one", "tasks: [include_tasks: tasks/0.yml]")})
    (check,) = [check for check in make_plan(job_of(load(root))).checks if check.findings and "hosts" in check.id]
    assert "limit of 100 levels" in next(iter(check.findings)).message


def test_a_play_tagged_never_is_left_out_and_run_once_takes_the_first_host(root):
    once = "- {hosts: 'two,one', tasks: [{import_role: {name: openshift-applier}, run_once: true}]}"
    write(root, {"apply.yml": play("spare", "tags: [never, teardown]") + once})
    assert [target.host for target in targets(root)] == ["b"]
