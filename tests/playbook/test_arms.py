"""A template that branches on an unknown is validated in each of its arms."""

import pytest
import yaml

from support.inventories import of_items

POD = """\
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: default}
spec:
  containers:
  - name: web
"""
IMAGE = "    image: web\n"
ASK = {"command": "hostname", "register": "asked"}
FORMS = {
    "template": {"template": "pod.j2"},
    "lookup": {"definition": "{{ lookup('template', 'pod.j2') }}"},
    "parsed": {"definition": "{{ lookup('template', 'pod.j2') | from_yaml }}"},
    "variable": {"definition": "{{ pod }}"},
}


def check(applier, rest, form="template", later=(), head=POD, **options):
    tasks = [ASK, {"name": "pod", "kubernetes.core.k8s": FORMS[form]}, *later]
    variables = {"pod": "{{ lookup('template', 'pod.j2') }}", "policy": "Always", "settings": {}}
    play = {"hosts": "localhost", "gather_facts": False, "vars": variables, "tasks": tasks}
    return applier.check("site.yml", files={"site.yml": yaml.dump([play]), "pod.j2": head + rest}, **options)


def found(run):
    return [(finding.code, finding.line if finding.file.endswith(".j2") else None) for finding in run.findings]


def arm(text, test="asked.rc == 0"):
    return f"{{% if {test} %}}\n{text}{{% endif %}}\n"


@pytest.mark.parametrize("form", FORMS)
def test_sound_arms_pass(applier, form):
    run = check(applier, IMAGE + arm("    tty: true\n{% elif asked.stdout %}\n    stdin: true\n"), form)
    assert ([item.outcome for item in run.items], found(run), len(run.objects)) == (["passed"], [], 1)


@pytest.mark.parametrize("form", FORMS)
def test_a_fault_outside_the_arms_is_an_error(applier, form):
    run = check(applier, IMAGE + "    tty: maybe\n" + arm("    stdin: true\n"), form)
    assert [finding.code for finding in run.findings] == ["type-mismatch"]


@pytest.mark.parametrize(
    ("arms", "code", "line"),
    [
        (arm("    tty: maybe\n"), "type-mismatch", 9),
        (arm("    tty: maybe\n", "policy == 'Always'"), "type-mismatch", 9),
        (arm("    tty: true\n{% else %}\n    tty: maybe\n"), "type-mismatch", 11),
        (arm(arm("    tty: maybe\n", "not asked.stdout").replace("%}\n", "%}\n{% else %}\n", 1)), "type-mismatch", 11),
        (arm("    imagePullPolicy: {{ polcy }}\n"), "undefined-variable", 9),
    ],
)
def test_an_arm_that_is_wrong_whenever_it_is_taken_is_an_error(applier, arms, code, line):
    assert found(check(applier, IMAGE + arms))[0] == (code, line)


@pytest.mark.parametrize(
    "rest",
    [
        arm(IMAGE),
        IMAGE + arm("    workingDir: {{ settings.folder }}\n"),
        IMAGE + "".join(arm(f"  - {{name: side, image: {name}}}\n", f"asked.stdout == '{name}'") for name in "ab"),
        IMAGE + "    args:\n{% for key, line in asked.stdout_lines %}\n    - x\n{% endfor %}\n",
        IMAGE + arm("".join(f"{{% elif asked.rc == {number} %}}\n" for number in range(1, 20))),
    ],
    ids=["required", "expression", "arms that exclude each other", "loop", "too many arms"],
)
def test_what_depends_on_the_unknown_is_not_verified(applier, rest):
    run = check(applier, rest)
    assert [item.outcome for item in run.items] == ["skipped"]


def test_a_failed_expression_in_an_arm_does_not_hide_the_rest(applier):
    run = check(applier, IMAGE + arm("    workingDir: {{ settings.folder }}\n") + "    tty: maybe\n")
    assert ("type-mismatch", 11) in found(run)


def test_a_loop_over_an_unknown_does_not_hide_the_rest(applier):
    loop = "    args:\n{% for line in asked.stdout_lines %}\n    - {{ line }}\n{% endfor %}\n"
    assert ("type-mismatch", 8) in found(check(applier, IMAGE + "    tty: maybe\n" + loop))


def test_one_condition_goes_one_way_everywhere(applier):
    rest = arm(IMAGE, "asked.rc == 0") + arm(IMAGE, "asked.rc != 0")
    assert found(check(applier, rest)) == []


def test_the_way_that_was_tried_is_not_taken_for_known(applier):
    later = [
        {"kubernetes.core.k8s_info": {"kind": "Pod", "name": "web", "namespace": "default"}, "register": "read"},
        {"assert": {"that": "read.resources[0].spec.containers[0].tty is not defined"}},
        {"assert": {"that": "'tty' not in pod"}},
    ]
    assert found(check(applier, IMAGE + arm("    tty: true\n"), "variable", later)) == []


def test_a_second_run_finds_no_change(applier):
    assert found(check(applier, IMAGE + arm("    workingDir: /\n"), twice=True)) == []


def test_arms_that_exclude_each_other_may_give_the_same_key(applier):
    rest = IMAGE + "".join(arm(f"    workingDir: /{name}\n", f"asked.stdout == '{name}'") for name in "ab")
    assert found(check(applier, rest)) == []


def test_objects_that_exclude_each_other_may_have_the_same_name(applier):
    arms = (arm(f"---\n{POD}    image: {name}\n", f"asked.stdout == '{name}'") for name in "ab")
    assert all(finding.severity == "unverified" for finding in check(applier, "".join(arms), head="").findings)


def test_a_whole_object_in_an_arm_is_validated(applier):
    run = check(applier, IMAGE + arm(f"---\n{POD.replace('web', 'side')}"))
    assert [finding.code for finding in run.findings] == ["rejected"]


def test_an_applier_item_stays_unknown_as_a_whole(applier):
    text = POD + IMAGE + "    tty: maybe\n" + arm("    stdin: true\n", "lookup('pipe', 'hostname')")
    run = applier.run(files=of_items("{file: pod.j2}", files={"pod.j2": text}))
    assert [item.outcome for item in run.items] == ["skipped"]
