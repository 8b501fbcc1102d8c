"""The kinds of branch that exploring has to work back to."""

import json

import pytest

HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c, namespace: default}\ndata:\n  a: b\n"
RENDER = "- kubernetes.core.k8s: {template: t.j2}\n"
READ = "- kubernetes.core.k8s_info: {kind: Secret, name: old, namespace: default}\n  register: old\n"
# With this, the Secret is taken to be absent at first.
MAKE = "- kubernetes.core.k8s: {definition: {apiVersion: v1, kind: Secret, metadata: {name: old, namespace: default}}}"


def broken_if(test):
    return f"{HEAD}{{% if {test} %}}\n  port: 80\n{{% endif %}}\n"


def explore(gate, tasks, defaults, **templates):
    files = {f"r/templates/{name}.j2": text for name, text in templates.items()}
    gate.write({"r/tasks/main.yml": tasks, "r/defaults/main.yml": defaults, **files})
    return gate.run("--applier-check=r", "--applier-explore")


def errors(gate):
    return [one for item in gate.items for one in item["findings"] if one["severity"] == "error"]


def test_a_fact_that_is_amended_keeps_its_other_members(gate):
    tasks = """\
- set_fact: {all: "{{ usual | combine(given, recursive=true) }}"}
- set_fact:
    all: |
      {% set port = all.old_port %}
      {{ all | combine({'port': port}) }}
  when: all.old_port is defined
"""
    explore(gate, tasks + RENDER, "usual: {tls: false}\ngiven: {}", t=broken_if("all.tls"))
    assert [one["inputs"] for one in errors(gate)] == [{"given": {"tls": True}}]


def test_a_template_is_followed_from_the_list_that_names_it(gate):
    calls = "".join(
        f"- include_tasks: apply.yml\n  vars: {{names: [plain.j2]}}\n  when: mode == '{mode}'\n" for mode in "abc"
    )
    calls += """\
- include_tasks: apply.yml
  vars: {names: ["{{ 'extra' if more else 'plain' }}.j2"]}
  when: mode == 'd'
"""
    gate.write({"r/tasks/apply.yml": '- kubernetes.core.k8s: {template: "{{ names | select | list }}"}\n'})
    explore(gate, calls, "mode: a\nmore: false\ntls: false\nfiles: [extra.j2]", plain=HEAD, extra=broken_if("tls"))
    assert [one["inputs"] for one in errors(gate)] == [{"mode": "d", "more": True, "tls": True}]


@pytest.mark.parametrize(
    ("fact", "test", "content"),
    [
        ("", "old.resources and old.resources[0].type == 'Opaque'", {"type": "Opaque"}),
        (
            "- set_fact: {mode: '{{ old.resources[0].data.mode | b64decode }}'}\n"
            "  when: old.resources and 'mode' in old.resources[0].data\n",
            "mode | default('') == 'tls'",
            {"data": {"mode": "dGxz"}},
        ),
    ],
)
def test_a_found_object_gets_the_content_that_a_branch_asks_for(gate, fact, test, content):
    result = explore(gate, READ + fact + RENDER + MAKE, "{}", t=broken_if(test))
    result.stdout.fnmatch_lines(["*2 of 2 template branches*"])
    inputs = json.dumps({"@holds": {"r/tasks/main.yml:1": content}})
    result = gate.run("--applier-check=r", f"--applier-input={inputs}")
    result.stdout.fnmatch_lines(["*1 of 2 template branches*"])
    assert [one["code"] for one in errors(gate)] == ["type-mismatch"]


def test_a_way_is_found_that_the_cheapest_ways_rule_out(gate):
    tasks = f"""\
- when: stage is not defined or stage != 'failed'
  block:
    - when: {" or ".join(f"not {name}" for name in "abcdefg")}
      block:
        - kubernetes.core.k8s: {{template: t.j2}}
          when: stage | default('') == 'late'
"""
    explore(gate, tasks, json.dumps(dict.fromkeys("abcdefg", False) | {"tls": False}), t=broken_if("tls"))
    assert [one["inputs"] for one in errors(gate)] == [{"stage": "late", "tls": True}]


def test_the_other_side_of_an_or_runs_without_the_name(gate):
    tasks = "- debug: {}\n  when:\n    - image\n    - tag is defined or tag != ''\n" + RENDER
    gate.write({"site.yml": "- hosts: localhost\n  roles: [r]\n", "r/templates/t.j2": HEAD})
    gate.write({"r/tasks/main.yml": tasks, "r/defaults/main.yml": "image: ''"})
    gate.run("--applier-check=site.yml", "--applier-var=other=1", "--applier-explore")
    assert [(one["code"], list(one["inputs"])) for one in errors(gate)] == [("undefined-variable", ["image"])]


def test_a_skipped_write_meets_the_facts_that_count_on_it(gate):
    tasks = """\
- kubernetes.core.k8s:
    definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: default}}
- kubernetes.core.k8s:
    definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: default, labels: {a: b}}}
  when: labelled
- kubernetes.core.k8s_info: {kind: ConfigMap, name: c, namespace: default}
  register: made
- set_fact: {labels: "{{ made.resources[0].metadata.labels }}"}
  when: copied
"""
    explore(gate, tasks, "labelled: true\ncopied: false")
    assert [one["inputs"] for one in errors(gate)] == [{"copied": True, "labelled": False}]


def test_what_cannot_be_reached_gets_no_run(gate):
    template = HEAD + "{% if port is defined %}{% endif %}{% for turn in range(2) %}{% endfor %}"
    explore(gate, RENDER, "port: 1", t=template).stdout.fnmatch_lines(["*2 of 3 template branches*", "*in 0 runs"])


def test_a_mapping_printed_further_below_its_key_is_not_the_authors_fault(gate):
    template = """\
{% if scaling %}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: h, namespace: default}
spec:
  scaleTargetRef:
    kind: Deployment
    name: web
  {{ scaling | to_nice_yaml | indent(2) }}
{% endif %}
"""
    explore(gate, RENDER + "  when: scaling | length > 0\n", "scaling: {}", t=template)
    assert errors(gate) == []


def test_a_loop_in_a_template_names_only_its_own_members(gate):
    sums = (
        HEAD + "{% for name in ['plain'] %}  sum: {{ lookup('template', name + '.j2') | hash | quote }}x\n{% endfor %}"
    )
    tasks = RENDER * 3 + "- kubernetes.core.k8s: {template: extra.j2}\n  when: more\n"
    explore(gate, tasks, "more: false\ntls: false\nother: extra", t=sums, plain=HEAD, extra=broken_if("tls"))
    assert [one["inputs"] for one in errors(gate)] == [{"more": True, "tls": True}]


def test_the_name_of_an_object_that_nobody_made_is_not_the_authors_fault(gate):
    tasks = """\
- when: given | length > 0
  block:
    - kubernetes.core.k8s_info: {kind: Secret, name: "{{ given }}", namespace: default}
      register: old
    - debug: {msg: "{{ old.resources[0].data }}"}
      when: old.resources | length > 0
    - kubernetes.core.k8s:
        definition: {apiVersion: v1, kind: Secret, metadata: {name: "{{ given }}", namespace: default}}
"""
    gate.write({"r/tasks/main.yml": tasks, "r/defaults/main.yml": "given: ''"})
    gate.run("--applier-check=r", "--applier-twice", '--applier-input={"given": "x"}')
    assert [one["code"] for one in errors(gate)] == ["not-idempotent"]
    gate.run("--applier-check=r", "--applier-twice", "--applier-explore")
    assert errors(gate) == []
