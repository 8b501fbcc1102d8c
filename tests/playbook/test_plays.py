"""Plays, their hosts, and the tests that their tasks become."""

import textwrap

import pytest

MAKE = "kubernetes.core.k8s: {definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: '%s', namespace: demo}}}"
TWO_HOSTS = {"inventory/hosts": "[sites]\neast\nwest\n"}


def make(name):
    return MAKE % name


@pytest.fixture
def check(applier):
    def run(playbook, files=(), **options):
        given = {"site.yml": playbook, **dict(files)}
        return applier.check("site.yml", files={name: textwrap.dedent(text) for name, text in given.items()}, **options)

    return run


def tasks(*lines, play="hosts: localhost"):
    return f"- {{{play}, tasks: [{', '.join(f'{{{line}}}' for line in lines)}]}}\n"


def names(run):
    return [one["metadata"]["name"] for one in run.objects]


def outline(run):
    return [(item.id.partition("::")[2], item.kind, item.outcome) for item in run.items]


def located(run):
    return [(finding.code, finding.severity, finding.file, finding.line) for finding in run.findings]


def test_each_writing_task_and_host_is_one_test(check):
    files = {
        **TWO_HOSTS,
        "roles/web/tasks/main.yml": f"- name: Make {{{{ item }}}}\n  {make('{{ item }}')}\n  loop: [a, b]",
    }
    run = check(tasks("debug: {}", make("c"), play="hosts: sites, roles: [web]"), files)
    assert outline(run) == [
        ("east::web::Make {{ item }}", "task", "passed"),
        ("west::web::Make {{ item }}", "task", "passed"),
        ("east::kubernetes.core.k8s", "task", "passed"),
        ("west::kubernetes.core.k8s", "task", "passed"),
    ]


def test_a_task_that_is_not_reached_is_no_test(check):
    run = check(tasks(f"name: a, when: false, {make('a')}", f"name: b, {make('b')}"))
    assert outline(run) == [("localhost::b", "task", "passed")]


def test_a_fault_in_another_task_has_its_own_test_and_is_reported_once(check):
    run = check(tasks("name: a, set_fact: {x: '{{ absent }}'}", f"name: b, {make('{{ x }}')}", f"name: c, {make('c')}"))
    assert outline(run)[::2] == [("localhost::a", "inventory", "failed"), ("localhost::c", "task", "passed")]
    assert outline(run)[1][2] != "passed"
    assert {finding.message for finding in run.findings} == {"`absent` is not defined"}


def test_a_deliberate_failure_stops_only_its_host(check):
    stop = "fail: {msg: not here}, when: inventory_hostname == 'east'"
    run = check(tasks(stop, make("{{ inventory_hostname }}"), play="hosts: sites"), TWO_HOSTS)
    assert (names(run), [finding.code for finding in run.findings]) == (["west"], ["bad-item"])


@pytest.mark.parametrize(
    ("play", "first", "expected"),
    [
        ("", "debug: {}", ["east-a", "west-a", "east-b", "west-b"]),
        ("serial: 1", "debug: {}", ["east-a", "east-b", "west-a", "west-b"]),
        ("serial: '50%'", "debug: {}", ["east-a", "east-b", "west-a", "west-b"]),
        ("order: reverse_inventory", "debug: {}", ["west-a", "east-a", "west-b", "east-b"]),
        ("", "meta: end_host, when: inventory_hostname == 'east'", ["west-a", "west-b"]),
        ("", "meta: end_play, when: inventory_hostname == 'east'", []),
        ("", "meta: end_play, when: inventory_hostname == 'west'", ["east-a", "west-a", "east-b", "west-b"]),
        ("serial: 1", "meta: end_batch, when: inventory_hostname == 'east'", ["west-a", "west-b"]),
        ("any_errors_fatal: true", "fail: {}, when: inventory_hostname == 'east'", []),
    ],
)
def test_hosts_keep_in_step(check, play, first, expected):
    made = [make(f"{{{{ inventory_hostname }}}}-{letter}") for letter in "ab"]
    assert names(check(tasks(first, *made, play=f"hosts: sites, {play}".rstrip(", ")), TWO_HOSTS)) == expected


def test_added_and_grouped_hosts_take_part_in_later_plays(check):
    playbook = tasks("add_host: {name: new, groups: late, size: big}", "group_by: {key: late}")
    run = check(
        playbook + tasks(make("{{ inventory_hostname }}-{{ size }}"), play="hosts: late"),
        {"group_vars/late.yml": "size: small"},
    )
    assert (names(run), run.findings) == (["new-big", "localhost-small"], [])


def test_a_delegated_fact_goes_to_the_other_host(check):
    delegated = "set_fact: {x: far}, delegate_to: west, delegate_facts: true"
    reading = make("{{ hostvars.west.x }}-{{ x | default(''unset'') }}")
    assert names(check(tasks(delegated, reading, play="hosts: east"), TWO_HOSTS)) == ["far-unset"]


def test_without_an_inventory_a_host_stands_in_and_its_names_are_inputs(check):
    files = {"group_vars/masters.yml": "known: a"}
    run = check(tasks(make("{{ known }}"), make("{{ from_inventory }}"), play="hosts: masters"), files)
    assert [(item.id.split("::")[1], item.outcome) for item in run.items] == [
        ("stand-in-masters", "passed"),
        ("stand-in-masters", "skipped"),
    ]


@pytest.mark.parametrize(("pattern", "severity"), [("site", "error"), ("databases", "warning")])
def test_a_play_that_matches_no_host(check, pattern, severity):
    run = check(tasks(make("a"), play=f"hosts: {pattern}"), TWO_HOSTS)
    assert located(run) == [("bad-item", severity, "site.yml", 1)]


def test_the_inventory_of_ansible_cfg_wins_over_the_one_beside(check):
    files = {**TWO_HOSTS, "ansible.cfg": "[defaults]\ninventory = other.ini\n", "other.ini": "north\n"}
    assert names(check(tasks(make("{{ inventory_hostname }}"), play="hosts: all"), files)) == ["north"]


def test_an_inventory_beside_the_playbook_may_be_named_after_its_environment(check):
    files = {"production": "[sites]\neast\n", "Pipfile": "[packages]\nansible = '*'\n"}
    assert names(check(tasks(make("{{ inventory_hostname }}"), play="hosts: sites"), files)) == ["east"]


def test_named_hosts_limit_every_play(check):
    assert names(check(tasks(make("{{ inventory_hostname }}"), play="hosts: all"), TWO_HOSTS, hosts="west")) == ["west"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["plain", "red", "always"]),
        ({"tags": "red"}, ["red", "always"]),
        ({"tags": "untagged,rare"}, ["plain", "always", "rare"]),
        ({"skip_tags": "tagged"}, ["plain"]),
        ({"skip_tags": "all"}, ["always"]),
    ],
)
def test_tags(check, options, expected):
    tagged = {"plain": "[]", "red": "red", "always": "always", "rare": "[never, rare]"}
    assert names(check(tasks(*(f"{make(name)}, tags: {tags}" for name, tags in tagged.items())), **options)) == expected


@pytest.mark.parametrize(
    ("folder", "use"),
    [
        ("collections/ansible_collections/acme/shop", "roles: [acme.shop.web]"),
        ("src/shop", "roles: [acme.shop.web]"),
        ("src/shop", "collections: [acme.shop], roles: [web]"),
    ],
)
def test_roles_in_collections(check, folder, use):
    files = {
        f"{folder}/galaxy.yml": "{namespace: acme, name: shop}",
        f"{folder}/roles/web/tasks/main.yml": "- include_role: {name: db}",
        f"{folder}/roles/db/tasks/main.yml": f"- {make('{{ ansible_role_name }}')}",
    }
    assert names(check(f"- {{hosts: localhost, {use}}}", files)) == ["acme.shop.db"]


def test_a_module_of_another_collection_is_not_taken_for_ours(check):
    run = check(tasks(make("a").replace("kubernetes.core", "acme.shop"), make("b")))
    assert names(run) == ["b"]


def test_module_defaults_of_a_group_reach_only_its_members(check):
    play = "hosts: localhost, module_defaults: {group/kubernetes.core.k8s: {namespace: shop}}"
    definition = "k8s: {definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}"
    run = check(tasks(definition, "kubernetes.core.k8s_cluster_info: {}", play=play))
    assert (run.objects[0]["metadata"]["namespace"], run.findings) == ("shop", [])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("{size: 1}", None),
        ("{}", "needs the argument `size`"),
        ("{size: large}", "`size` must be of type `int`"),
        ("{size: 1, sise: 2}", "has no argument `sise`"),
        ("{size: 1, ports: [{nmber: 1}]}", "has no argument `ports.nmber`"),
        ("{size: 1, ports: [{number: http}]}", "`ports.number` must be of type `int`"),
    ],
)
def test_argument_specs(check, given, message):
    spec = """
        argument_specs:
          main:
            options:
              size: {type: int, required: true}
              ports: {type: list, elements: dict, options: {number: {type: int}}}
        """
    files = {"roles/web/meta/argument_specs.yml": spec, "roles/web/tasks/main.yml": f"- {make('a')}"}
    run = check(f"- {{hosts: localhost, roles: [{{role: web, {given[1:]}]}}", files)
    assert [message in finding.message for finding in run.findings] == ([True] if message else [])


@pytest.mark.parametrize(
    ("playbook", "files", "expected", "says"),
    [
        ("- hosts: [\n", {}, ("bad-item", "error", "site.yml", 2), "invalid YAML"),
        ("- hosts: localhost\n  task: []", {}, ("bad-item", "error", "site.yml", 2), "does not take `task`"),
        ("- hosts: localhost\n  roles: [absent]", {}, ("not-verified", "unverified", "site.yml", 2), "was not found"),
        (
            "- hosts: localhost\n  roles: [webs]",
            {"roles/web/tasks/main.yml": "[]"},
            ("bad-item", "error", "site.yml", 2),
            "no role `webs`",
        ),
        (
            "- hosts: localhost\n  tasks: [include_tasks: a.yml]",
            {"a.yml": "- include_tasks: a.yml"},
            ("bad-item", "error", "a.yml", 1),
            "nested deeper",
        ),
        (
            "- hosts: localhost\n  roles: [a]",
            {"roles/a/tasks/main.yml": "[]", "roles/a/meta/main.yml": "dependencies: [a]"},
            ("bad-item", "error", "roles/a/meta/main.yml", 1),
            "nested deeper",
        ),
        ("- hosts: localhost\n  tasks:\n  - {debug: {}, fail: {}}", {}, ("bad-item", "error", "site.yml", 3), "both"),
        ("- hosts: localhost\n  tasks:\n  - meta: flush", {}, ("bad-item", "error", "site.yml", 3), "meta: flush"),
        (
            "- hosts: localhost\n  tasks:\n  - {debug: {}, changed_when: true, notify: nobody}",
            {},
            ("bad-item", "error", "site.yml", 3),
            "no handler",
        ),
    ],
)
def test_what_ansible_refuses_is_located(check, playbook, files, expected, says):
    run = check(playbook, files)
    assert located(run) == [expected]
    assert says in run.findings[0].message


def test_a_playbook_that_writes_nothing_does_not_pass(check):
    assert [item.outcome for item in check(tasks("debug: {}")).items] == ["skipped"]


def test_a_playbook_may_use_the_applier_role(check):
    item = "{object: app, content: [{name: one, file: '{{ playbook_dir }}/m.yml', namespace: demo}]}"
    playbook = f"""
        - hosts: localhost
          vars: {{openshift_cluster_content: [{item}]}}
          roles: [openshift-applier]
          tasks: [{{name: after, {make("b")}}}]
        """
    run = check(
        playbook, {"m.yml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}".replace("{api", "---\n{api")}
    )
    assert outline(run) == [("localhost::app::one", "content", "passed"), ("localhost::after", "task", "passed")]


@pytest.mark.parametrize(
    ("fields", "help"),
    [
        ("metadata: {name: a, namespace: demo}, labels: {a: b}", "move it under `metadata`, or remove it"),
        ("metadata: {name: a, namespace: demo, data: {a: b}}", "move it out, beside `metadata`, or remove it"),
    ],
)
def test_a_misplaced_field_is_shown_its_place_in_a_located_task(check, fields, help):
    (item,) = check(tasks(f"k8s: {{definition: {{apiVersion: v1, kind: ConfigMap, {fields}}}}}")).items
    assert (item.file, item.line, item.findings[0].help) == ("site.yml", 1, help)


@pytest.mark.parametrize(("switch", "name"), [("'off'", "hidden"), ("'on'", "shown")])
def test_public_takes_any_of_ansibles_words_for_a_boolean(check, switch, name):
    files = {"roles/web/tasks/main.yml": "[]", "roles/web/vars/main.yml": "state: shown"}
    including = f"include_role: {{name: web, public: {switch}}}"
    assert names(check(tasks(including, make("{{ state | default(''hidden'') }}")), files)) == [name]


def test_a_template_that_is_encrypted_is_not_verified(check):
    run = check(tasks("kubernetes.core.k8s: {template: a.j2}"), {"templates/a.j2": "$ANSIBLE_VAULT;1.1;AES256\n3132\n"})
    assert [finding.code for finding in run.findings] == ["not-verified"]


@pytest.mark.parametrize(
    ("version", "filter", "messages"),
    [
        ("3.10", 'replace(".", "-")', ["`3.10` arrives as `3-1` in `name` of ConfigMap/py3-1"]),
        ("3.10", 'string | regex_replace("[.]", "")', ["`3.10` arrives as `31` in `name` of ConfigMap/py31"]),
        ("3.11", 'replace(".", "-")', []),
    ],
)
def test_a_version_that_loses_its_zero_is_seen_with_its_dot_replaced(check, version, filter, messages):
    run = check(tasks(make(f"py{{{{ v | {filter} }}}}"), play=f"hosts: localhost, vars: {{v: {version}}}"))
    assert [finding.message for finding in run.findings] == messages
