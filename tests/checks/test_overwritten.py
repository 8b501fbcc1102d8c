"""What is lost to a repeated key, or to a second write of one object."""

import textwrap

import pytest

from pytest_applier import assert_clean
from pytest_applier.values.repeats import Overwrite

from support.inventories import VARIABLES, codes, config_map, deployment, entry, inventory, of_items, role, setting

WARNING, ERROR = [("overwritten", "warning")], [("overwritten", "error")]
READS = setting('"{{ size }}"')
HOSTS = "inventory/hosts"
TWO_FILES = {"a.yml": config_map("a"), "b.yml": config_map("b")}


def with_file(text, name="f.yml", key="file"):
    return of_items(f"{{{key}: {name}}}", files={name: text})


def template(objects):
    return "apiVersion: template.openshift.io/v1\nkind: Template\n" + objects


CONFIG_MAP = "apiVersion: v1\n  kind: ConfigMap\n  metadata: {name: %s}\n"
REPEATS = {
    "variable": (of_items(READS, variables="size: 2Gi\nsize: 1Gi"), WARNING, (VARIABLES, 2)),
    "templated": (of_items(READS, variables="a: x\nsize: y\nsize: '{{ a }}'"), WARNING, (VARIABLES, 3)),
    "member": (of_items(setting('"{{ m.a }}"'), variables="m: {b: x}\nm: {a: y}"), WARNING, (VARIABLES, 2)),
    "json variables": (
        of_items(READS, files={"inventory/host_vars/localhost.json": '{"size": "a",\n"size": "b"}'}),
        WARNING,
        ("inventory/host_vars/localhost.json", 2),
    ),
    "hosts file": (
        of_items(READS, files={HOSTS: "[seed-hosts]\nlocalhost\n[all:vars]\nsize=a\nsize=b"}),
        WARNING,
        (HOSTS, 5),
    ),
    "host's line": (of_items(READS, files={HOSTS: "[seed-hosts]\nlocalhost size=a size=b"}), WARNING, (HOSTS, 2)),
    "field": (with_file(config_map() + "  value: y1\n"), WARNING, ("f.yml", 6)),
    "rendered field": (with_file(config_map() + "  value: '{{ 2 }}'\n", "f.j2"), WARNING, ("f.j2", 6)),
    "parameter file": (of_items("{template: t.yml, params: p}", files={"p": "VALUE=a\nVALUE=b\n"}), WARNING, ("p", 2)),
    "dash of a variable": (
        with_file(deployment(container="env:\n        - name: A\n          name: B")),
        WARNING,
        ("f.yml", 15),
    ),
    "dash of a parameter": (
        with_file(template("parameters:\n- name: A\n  name: B\nobjects:\n- " + CONFIG_MAP % "a"), key="template"),
        WARNING,
        ("f.yml", 5),
    ),
    "dash of an item": (
        inventory(entry("name: a\n    file: a.yml\n    name: b\n    file: b.yml"), files=TWO_FILES),
        ERROR,
        (VARIABLES, 6),
    ),
    "dash between two uses of a file": (
        inventory(entry("file: a.yml\n    namespace: x\n    file: a.yml\n    namespace: y"), files=TWO_FILES),
        ERROR,
        (VARIABLES, 6),
    ),
    "dash between a file and a Template": (
        inventory(entry("name: a\n    file: a.yml\n    name: b\n    template: t.yml"), files=TWO_FILES),
        WARNING,
        (VARIABLES, 6),
    ),
    "dash of an entry": (
        inventory(entry("{file: a.yml}"), "  " + entry("{file: b.yml}", name="b")[2:], files=TWO_FILES),
        ERROR,
        (VARIABLES, 5),
    ),
    "whole content": (
        of_items("{file: b.yml}", variables="openshift_cluster_content:\n" + entry("{file: a.yml}"), files=TWO_FILES),
        ERROR,
        (VARIABLES, 6),
    ),
    "separator": (with_file(config_map("a") + config_map("b", "z")), ERROR, ("f.yml", 6)),
    "dash of an object": (
        with_file(template(f"objects:\n- {CONFIG_MAP % 'a'}  {CONFIG_MAP % 'b'}"), key="template"),
        ERROR,
        ("f.yml", 7),
    ),
    "list of objects": (
        with_file(template(f"objects:\n- {CONFIG_MAP % 'a'}objects:\n- {CONFIG_MAP % 'b'}"), key="template"),
        ERROR,
        ("f.yml", 7),
    ),
}


@pytest.mark.parametrize(("files", "expected", "place"), REPEATS.values(), ids=REPEATS)
def test_repeated_key_gives_one_finding(applier, files, expected, place):
    run = applier.run(files=files)
    assert codes(run) == expected
    assert (run.findings[0].file, run.findings[0].line) == place


@pytest.mark.parametrize(
    "variables",
    [
        "size: a\nsize: a",
        "size:\nsize: a",
        "size: a\nunread: 1\nunread: 2",
        "base: &base {a: x}\nm: {<<: *base, a: y}\nsize: '{{ m.a }}'",
        "first: &shared a\nunread: b\nunread: *shared\nsize: '{{ first }}'",
    ],
)
def test_repeated_key_that_loses_nothing(applier, variables):
    assert_clean(applier.run(files=of_items(READS, variables=variables)))


def test_the_lost_value_is_not_shown(applier):
    (finding,) = applier.run(files=of_items(READS, variables="size: first-secret\nsize: b")).findings
    assert "first-secret" not in repr(finding)


def test_a_missing_dash_is_placed_where_it_belongs(applier):
    (finding,) = applier.run(files=REPEATS["dash of an item"][0]).findings
    assert (finding.reason, finding.location[1:]) == (Overwrite.MISSING_DASH, (6, 5, 6, 9))


ONE, OTHER = config_map(value="one"), config_map(value="two")


@pytest.mark.parametrize(
    ("second", "items", "expected"),
    [
        (OTHER, ["{file: b.yml}"], WARNING),
        (config_map().replace("value", "another"), ["{file: b.yml}"], WARNING),
        (ONE, ["{file: b.yml}"], []),
        (ONE + "  more: x\n", ["{file: b.yml}"], []),
        (OTHER, ["{file: b.yml, namespace: elsewhere}"], []),
        (OTHER, ["{file: a.yml, action: delete}", "{file: b.yml}"], []),
        ("data: {value: two}", ["{file: a.yml, action: patch, params: b.yml}"], []),
    ],
)
def test_second_write(applier, second, items, expected):
    assert (
        codes(applier.run(files=of_items("{file: a.yml}", *items, files={"a.yml": ONE, "b.yml": second}))) == expected
    )


def test_one_template_for_two_items_points_at_the_items(applier):
    (finding,) = applier.run(files=of_items(setting("a"), setting("b"))).findings
    assert (finding.file, finding.line, finding.related[0].location.line) == (VARIABLES, 5, 4)


def k8s(data, more=""):
    definition = f"{{apiVersion: v1, kind: ConfigMap, metadata: {{name: made, namespace: demo}}, data: {data}}}"
    return f"- kubernetes.core.k8s:\n    definition: {definition}\n{more}"


@pytest.mark.parametrize(
    ("tasks", "expected"),
    [
        (k8s("{a: '{{ item }}'}", "  loop: [x, z]\n"), WARNING),
        (k8s("{a: x}") + k8s("{a: z}"), WARNING),
        (k8s("{a: x, b: x}") + k8s("{a: z}"), []),
    ],
    ids=["loop", "whole", "part"],
)
def test_tasks_that_write_one_object(applier, tasks, expected):
    files = inventory(entry(setting("a"), more="pre_steps: [{role: make}]"), files=role("make", tasks))
    assert codes(applier.run(files=files)) == expected


def playbook(tasks):
    return "- hosts: localhost\n  gather_facts: false\n  tasks:\n" + textwrap.indent(tasks, "  ")


def undashed(text):
    return " " + text[1:]


FIRST, SECOND = k8s("{a: x}"), k8s("{a: x}").replace("made", "other")
PLAYBOOKS = {
    "task": (playbook(FIRST + undashed(SECOND)), ERROR, 6),
    "named task": (playbook("- name: a\n" + undashed(FIRST) + "  name: b\n" + undashed(SECOND)), ERROR, 7),
    "include": (playbook("- import_tasks: a.yml\n  import_tasks: b.yml\n"), ERROR, 5),
    "block": (
        playbook(
            "".join(f"{dash} block:\n" + textwrap.indent(one, "  ") for dash, one in [("-", FIRST), (" ", SECOND)])
        ),
        ERROR,
        7,
    ),
    "list of tasks": (playbook(FIRST) + "  tasks:\n" + textwrap.indent(SECOND, "  "), ERROR, 6),
    "play": (playbook(FIRST) + undashed(playbook(SECOND)), ERROR, 6),
    "condition": (playbook(FIRST + "  when: false\n  when: true\n"), WARNING, 7),
    "two modules": (playbook("- name: a\n  debug:\n  name: b\n" + undashed(FIRST)), [("bad-item", "error")], 6),
}


@pytest.mark.parametrize(("text", "expected", "line"), PLAYBOOKS.values(), ids=PLAYBOOKS)
def test_playbook(applier, text, expected, line):
    run = applier.check("site.yml", files={"site.yml": text, "b.yml": FIRST})
    assert (codes(run), run.findings[0].line) == (expected, line)


def test_tasks_that_exclude_each_other(applier):
    asked = "- command: date\n  register: now\n"
    tasks = asked + k8s("{a: x}", "  when: now.stdout == 'a'\n") + k8s("{a: z}", "  when: now.stdout != 'a'\n")
    assert WARNING[0] not in codes(applier.check("site.yml", files={"site.yml": playbook(tasks)}))
