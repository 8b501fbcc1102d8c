"""What a run does where it cannot know the cluster, the machine or its caller: no false alarm, and no empty pass."""

import textwrap

import pytest

from pytest_applier.values.findings import Reason


def config_map(value, name="settings", keywords=""):
    return (
        "- k8s:\n    definition:\n      apiVersion: v1\n      kind: ConfigMap\n"
        f"      metadata: {{name: {name}, namespace: shop}}\n"
        f'      data: {{value: "{value}"}}\n' + textwrap.indent(keywords, "  ") + "\n"
    )


def read(kind, name="settings", keywords=""):
    return f"- k8s_info: {{kind: {kind}, name: {name}, namespace: shop}}\n  register: found\n  {keywords}\n"


def play(tasks, hosts="localhost"):
    return f"- hosts: {hosts}\n  tasks:\n" + textwrap.indent(tasks, "  ")


@pytest.fixture
def check(applier):
    def run(tasks, files=(), **options):
        return applier.check("site.yml", files={"site.yml": play(tasks), **dict(files)}, **options)

    return run


@pytest.fixture
def check_role(applier):
    def run(tasks, defaults="{}"):
        return applier.check("shop", files={"shop/tasks/main.yml": tasks, "shop/defaults/main.yml": defaults})

    return run


def codes(run):
    return [finding.code for finding in run.findings]


def inputs(run):
    return {finding.variable for finding in run.findings if finding.reason is Reason.INPUT}


def value(run, name="settings"):
    return run.object(f"ConfigMap/{name}")["data"]["value"]


COUNT = "n{{ found.resources | length }}"
NAMESPACE = "- k8s: {kind: Namespace, name: shop}\n"
BAD_SERVICE = """\
- k8s:
    definition: {apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}, spec: {ports: [{port: 99999}]}}
"""


def test_an_object_that_the_run_may_create_is_absent(check):
    run = check(read("ConfigMap") + config_map(COUNT))
    assert (codes(run), value(run)) == ([], "n0")


def test_an_object_in_a_namespace_that_the_run_creates_is_absent(check):
    assert value(check(NAMESPACE + read("Secret") + config_map(COUNT))) == "n0"


def test_any_other_object_is_unknown(check):
    assert codes(check(read("Secret") + config_map(COUNT))) == ["not-verified"]


def test_on_an_empty_cluster_it_is_absent(check):
    run = check(read("Secret") + NAMESPACE + config_map(COUNT), empty_cluster=True)
    assert (codes(run), value(run)) == ([], "n0")


def test_a_failure_that_rests_on_assumed_absence_names_the_seed(check):
    (finding,) = check(NAMESPACE + read("Secret") + config_map("{{ found.resources[0].type }}")).findings
    assert finding.code == "not-verified"
    assert "--applier-seed" in finding.help


def test_what_is_awaited_exists_with_unknown_content(check):
    waiting = NAMESPACE + read("Secret", keywords="until: found.resources | length > 0")
    run = check(waiting + config_map("{{ found.resources[0].data.token }}"))
    assert [item.outcome for item in run.items] == ["passed", "skipped"]


def test_a_task_under_an_unknown_condition_is_still_validated(check):
    assert codes(check(read("Secret") + BAD_SERVICE + "  when: found.resources | length > 0\n")) == ["rejected"]


def test_an_error_that_depends_on_the_unknown_condition_is_not_verified(check):
    run = check(read("Secret") + config_map("{{ only_then }}", keywords="when: found.resources | length > 0"))
    assert codes(run) == ["not-verified"]


@pytest.mark.parametrize(("replicas", "errors"), [("2", []), ("two", ["type-mismatch"])])
def test_part_of_an_object_is_checked_for_types_alone(check, replicas, errors):
    identity = "apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}"
    part = f"{{{identity}, spec: {{replicas: {replicas}}}}}"
    run = check(f"- k8s:\n    definition: {part}\n")
    assert [finding.code for finding in run.findings if finding.severity == "error"] == errors


@pytest.mark.parametrize(
    ("patch", "found"),
    [
        ("metadata: {labels: {a: b}}", []),
        ("metadata: {labels: {a: b c}}", ["rejected"]),
        ("type: Opaque", ["not-verified"]),
    ],
)
def test_labels_are_verified_without_their_object(check, patch, found):
    task = f"- k8s: {{state: patched, kind: Secret, name: login, namespace: shop, definition: {{{patch}}}}}\n"
    assert codes(check(task)) == found


def test_a_password_has_its_shape_and_differs_on_each_read(check):
    draw = "{{ lookup('password', '/dev/null length=12 chars=ascii_letters') }}"
    run = check(config_map(draw) + config_map(draw, "other"))
    assert (len(value(run)), value(run).isalpha()) == (12, True)
    assert value(run) != value(run, "other")


@pytest.mark.parametrize(
    "fact", ["ansible_user_uid", "ansible_facts['user_uid']", "ansible_facts.env.HOME", "ansible_env.HOME"]
)
def test_the_user_among_facts_is_a_stand_in(check, fact):
    assert codes(check(config_map(f"x{{{{ {fact} }}}}"))) == []


@pytest.mark.parametrize("fact", ["ansible_hostname", "ansible_facts.hostname", "ansible_env.PATH"])
def test_other_facts_are_unknown(check, fact):
    assert codes(check(config_map(f"{{{{ {fact} }}}}"))) == ["not-verified"]


def test_gathering_facts_excuses_no_other_name(check):
    assert codes(check("- setup:\n" + config_map("{{ colour }}"))) == ["undefined-variable"]


def test_command_output_leaves_the_other_fields_checked(check):
    service = BAD_SERVICE.replace("name: web,", 'name: web, annotations: {a: "{{ said.stdout }}"},')
    assert set(codes(check("- command: uptime\n  register: said\n" + service))) == {"not-verified", "rejected"}


@pytest.mark.parametrize(("toolchain", "served"), [("platform=openshift-4", "yes"), ("platform=kubernetes", "no")])
def test_discovery_gives_what_the_cluster_serves(check, toolchain, served):
    answer = "{{ 'yes' if 'route.openshift.io' in lookup('k8s', cluster_info='api_groups') else 'no' }}"
    assert value(check(config_map(answer), toolchain=toolchain)) == served


def test_a_custom_kind_may_be_named_by_its_version_alone(check):
    task = "- k8s: {{kind: {}, name: web, namespace: shop}}\n"
    assert codes(check(task.format("PodMonitor"))) == ["not-verified"]
    assert codes(check(task.format("ConfigMapp"))) == ["rejected"]


def test_a_file_that_a_task_writes_stays_in_memory(check, tmp_path):
    file = tmp_path / "note"
    run = check(f"- copy: {{content: kept, dest: {file}}}\n" + config_map(f"{{{{ lookup('file', '{file}') }}}}"))
    assert (value(run), file.exists()) == ("kept", False)


def test_a_lone_role_asks_for_all_its_inputs_at_once(check_role):
    run = check_role("- debug: {msg: '{{ owner }}'}\n" + config_map("{{ colour }} {{ size }}"))
    assert (set(codes(run)), inputs(run)) == ({"not-verified"}, {"owner", "colour", "size"})


def test_beside_them_it_names_those_that_would_lead_to_more_tasks(check_role):
    run = check_role(config_map("{{ colour }}") + config_map("{{ size }}", keywords="when: size is defined"))
    assert {one.variable: one.reason for one in run.findings} == {"colour": Reason.INPUT, "size": Reason.OPTIONAL_INPUT}


def test_a_loop_over_a_name_that_the_task_tests_for_is_skipped(check_role):
    looping = config_map("{{ item }}", "other", "loop: '{{ sizes }}'\nwhen: sizes is defined")
    assert [item.outcome for item in check_role(looping + config_map("a")).items] == ["passed"]


def test_a_near_miss_is_no_input(check_role):
    assert codes(check_role(config_map("{{ colour }}"), "color: red")) == ["undefined-variable"]


def test_a_blank_default_that_the_role_insists_on_is_an_input(check_role):
    run = check_role("- assert: {that: colour != ''}\n" + config_map("{{ colour }}"), "colour: ''")
    assert (set(codes(run)), inputs(run)) == ({"not-verified"}, {"colour"})


def test_an_empty_fallback_for_the_environment_is_an_input(check):
    run = check(config_map("{{ lookup('env', 'SHOP_NAMES') | default([], true) | split(',') | first }}"))
    assert (codes(run), inputs(run)) == (["not-verified"], {"$SHOP_NAMES"})


@pytest.mark.parametrize(
    "files",
    [
        {"examples/vars.yml": "colour: red\n"},
        {"docs/usage.md": "| `colour` | That of the shop |\n"},
        {"scenarios/ci.yml": "colour: red\n"},
        {"config.yml.sample": "# colour: red\n"},
        {"README.md": "    ansible-playbook site.yml -e 'size=2 colour=red'\n"},
        {"inventories/a/hosts": "[web]\na\n", "inventories/b/hosts": "[web]\nb\n"},
    ],
)
def test_a_playbook_has_inputs_where_its_project_says_so(check, files):
    assert inputs(check(config_map("{{ colour }}"), files)) == {"colour"}


@pytest.mark.parametrize("files", [{"group_vars/web.yml": "colour: red"}, {"a.yml": "apiVersion: v1\ncolour: red"}])
def test_other_hosts_and_manifests_name_no_inputs(check, files):
    assert codes(check(config_map("{{ colour }}"), files)) == ["undefined-variable"]


def test_an_example_excuses_nothing_else(check):
    files = {"examples/vars.yml": "colour: red\n"}
    assert codes(check(config_map("{{ size }}"), files)) == ["undefined-variable"]
    assert codes(check(config_map("{{ colour }}"), files, vars={"size": 2})) == ["undefined-variable"]


def test_past_a_guard_on_tags_undefined_names_are_inputs(check):
    run = check("- assert: {that: \"'install' in ansible_run_tags\"}\n" + config_map("{{ colour }}"))
    assert (set(codes(run)), inputs(run)) == ({"not-verified"}, {"colour"})


def test_a_required_environment_variable_is_an_input(check):
    assert inputs(check(config_map("{{ lookup('env', 'SHOP_NAME', default=undefined) }}"))) == {"$SHOP_NAME"}


def test_a_default_that_calls_undef_is_an_input(check_role):
    run = check_role(config_map("{{ shade }}"), 'colour: "{{ undef() }}"\nshade: "{{ colour }}"')
    assert (set(codes(run)), inputs(run)) == ({"not-verified"}, {"colour"})


def test_a_prompt_whose_default_stops_the_run_is_an_input(applier):
    site = play("- fail:\n  when: sure != 'yes'\n" + config_map("a")) + "  vars_prompt: [{name: sure, default: 'no'}]\n"
    assert inputs(applier.check("site.yml", files={"site.yml": site})) == {"sure"}
    assert codes(applier.check("site.yml", files={"site.yml": site}, vars={"sure": "no"})) == ["bad-item"]


@pytest.mark.parametrize(
    "tasks", ["- assert: {that: \"'_' not in inventory_hostname\"}\n", config_map("a", '"{{ inventory_hostname }}"')]
)
def test_the_name_of_a_stand_in_host_is_not_the_authors_fault(applier, tasks):
    run = applier.check("site.yml", files={"site.yml": play(tasks + config_map("a"), "web_servers")})
    assert codes(run) == ["not-verified"]


def test_nor_are_the_groups_that_stand_in_hosts_are_in(applier):
    only_there = "- set_fact: {a: 1}\n  register: result\n  when: \"'db' in group_names\"\n"
    site = play("- debug:\n", "db") + play(only_there + config_map("{{ result.ansible_facts }}"), "web")
    assert codes(applier.check("site.yml", files={"site.yml": site})) == ["not-verified"]


def test_a_file_and_its_folder_may_rest_on_one_unknown(check_role):
    tasks = "- file: {path: '{{ place | dirname }}', state: directory}\n- copy: {content: a, dest: '{{ place }}'}\n"
    assert set(codes(check_role(tasks * 2 + config_map("a")))) == {"not-verified"}


def test_only_known_values_make_fail_an_error(check):
    assert codes(check("- fail:\n  when: 1 < 2\n" + config_map("a"))) == ["bad-item"]
    assert codes(check(read("Secret") + "- fail:\n  when: found.resources | length == 0\n" + config_map("a"))) == []


@pytest.mark.parametrize(
    ("tasks", "found"),
    [
        (BAD_SERVICE + "  ignore_errors: true\n", ["rejected"]),
        (BAD_SERVICE + "  failed_when: false\n", []),
        ("- block:\n" + textwrap.indent(BAD_SERVICE, "  ") + "  rescue: [debug: ]\n", []),
    ],
)
def test_a_hidden_refusal_counts_and_an_expected_one_does_not(check, tasks, found):
    assert codes(check(tasks)) == found


def test_a_task_reaches_the_checked_cluster_whatever_it_names(check, applier_cluster):
    assert codes(check(config_map("a").replace("- k8s:\n", "- k8s:\n    kubeconfig: none\n    context: other\n"))) == []
    assert applier_cluster.get("ConfigMap", "settings", namespace="shop")["data"] == {"value": "a"}


@pytest.mark.parametrize(("setting", "outcome"), [("false", "failed"), ("true", "passed")])
def test_conditions_are_strict_on_newer_releases(check, setting, outcome):
    files = {"ansible.cfg": f"[defaults]\nallow_broken_conditionals = {setting}\n"}
    run = check(config_map("a", keywords="when: '[1]'"), files, toolchain="ansible=2.21")
    assert [item.outcome for item in run.items] == [outcome]


@pytest.mark.parametrize(
    "fact",
    [
        "- set_fact: {there: \"{{ ([] if found.resources | length == 0 else ['a']) + [] }}\"}\n",
        "- set_fact: {name: a}\n  when: found.resources\n- set_fact: {there: true}\n  when: name is defined\n",
        "- set_fact: {there: true}\n  when: found.resources[0] is defined\n",
    ],
)
def test_a_stop_rests_on_assumed_absence_through_a_fact(check, fact):
    run = check(
        read("ConfigMap") + "- set_fact: {there: false}\n" + fact + "- fail: {}\n  when: not there\n" + config_map("a")
    )
    assert codes(run) == ["not-verified"]


@pytest.mark.parametrize(
    ("task", "default"),
    [
        ("- command: kubectl delete pod web -n {{ place }}\n", ""),
        ("- shell: |\n    kubectl delete pod a -n {{ place }}\n    kubectl delete pod b -n {{ place }}\n", ""),
        ("- template: {src: pod.j2, dest: /tmp/a}\n- command: kubectl apply -f /tmp/a\n", ""),
        ("- template: {src: pod.j2, dest: /tmp/a}\n- k8s: {src: /tmp/a}\n", ""),
        ("- kubernetes.core.k8s: {template: pod.j2}\n", ""),
        ("- command: kubectl create namespace '{{ place }}'\n", "''"),
        ("- copy: {src: '{{ place }}', dest: /tmp/a}\n- command: kubectl apply -f /tmp/a\n", "'{{ omit }}'"),
        (read("Secret").replace("shop", "'{{ place }}'") + config_map("{{ found.resources[0].data.a }}"), "''"),
    ],
)
def test_a_blank_default_that_makes_a_task_fail_is_an_input(applier, task, default):
    files = {
        "shop/tasks/main.yml": task,
        "shop/defaults/main.yml": f"place: {default}\n" + "image: 'web:{{ place }}'\n",
        "shop/templates/pod.j2": "apiVersion: v1\nkind: Pod\nspec:\n  containers:\n  - image: {{ image }}\n",
    }
    run = applier.check("shop", files=files)
    assert (set(codes(run)), inputs(run)) == ({"not-verified"}, {"place"})


@pytest.mark.parametrize(("typed", "code"), [("", "not-verified"), ("null", "rejected")])
def test_an_input_that_is_not_filled_in_is_still_asked_for(applier, typed, code):
    files = {"shop/tasks/main.yml": config_map("a", name="'{{ place }}'"), "vars.yml": f"place: {typed} # main.yml:5\n"}
    assert codes(applier.check("shop", files=files, var=["@vars.yml"])) == [code]


@pytest.mark.parametrize(("readme", "code"), [("Set `action`.", "not-verified"), ("Set it.", "undefined-variable")])
def test_a_name_in_the_readme_is_no_slip_of_another(applier, readme, code):
    files = {"tasks/main.yml": config_map("{{ action }}"), "vars/main.yml": "actions: [a]", "README.md": readme}
    assert codes(applier.check("shop", files={f"shop/{name}": text for name, text in files.items()})) == [code]


def test_a_name_that_a_script_passes_is_an_input(check):
    script = '#!/bin/sh\nansible-playbook site.yml -e "NODE=$1"\n'
    assert inputs(check(config_map("{{ NODE }}"), {"manage": script})) == {"NODE"}


def test_the_python_of_the_implicit_localhost_is_unknown(check):
    assert codes(check(config_map("{{ ansible_python_interpreter }}"))) == ["not-verified"]


def test_a_file_that_a_failed_command_may_write_is_not_missing(check):
    run = check("- command: generate {{ absent }}\n- k8s: {src: made.yml}\n")
    assert codes(run) == ["undefined-variable", "not-verified"]


def test_a_kind_that_we_do_not_know_may_be_served(check):
    run = check("- command: oc delete namespace shop --ignore-not-found\n- shell: oc get argocd main -n shop | wc -l\n")
    assert codes(run) == []


def test_a_role_in_a_folder_below_roles_runs_from_beside_them(applier):
    files = {
        "roles/apps/shop/tasks/main.yml": "- command: kubectl apply -f roles/apps/shop/files/town.yml\n",
        "roles/apps/shop/files/town.yml": "{apiVersion: v1, kind: Namespace, metadata: {name: town}}",
    }
    run = applier.check("roles/apps/shop", files=files)
    assert (codes(run), run.object("Namespace/town")["kind"]) == ([], "Namespace")


@pytest.mark.parametrize(("between", "last"), [("oc run web --image=a", "not-verified"), ("true", "rejected")])
def test_a_command_that_is_not_modelled_may_make_what_was_deleted(check, between, last):
    lines = ("oc delete pod web --ignore-not-found", between, "oc delete pod web")
    assert codes(check("".join(f"- command: '{line}'\n" for line in lines)))[-1] == last


def test_without_an_inventory_its_folder_is_unknown(check):
    assert codes(check(config_map("{{ inventory_dir }}"))) == ["not-verified"]


def test_folders_whose_names_are_unknown_are_not_taken_for_one(check_role):
    write = "- copy: {content: 'a: 1', dest: \"{{ [base, 'values'] | path_join }}/values.yml\"}\n"
    run = check_role(write + "- command: kubectl apply -f {{ [base, 'objects'] | path_join }}\n")
    assert set(codes(run)) == {"not-verified"}


def test_a_name_in_a_table_of_the_docs_is_an_input(check):
    assert inputs(check(config_map("{{ node }}"), {"README.md": "| The node | `node` | text |\n"})) == {"node"}
