"""Exploring a role or playbook: the inputs that it works back to, and which failures count."""

import json
import shlex

import pytest

BROKEN = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: default}, data: {port: 80}}"
HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c\n  namespace: default\n"
POD = """\
apiVersion: v1
kind: Pod
metadata: {name: p, namespace: default}
spec:
  containers:
  - name: c
    image: i
"""
RENDER = "- kubernetes.core.k8s: {template: t.j2}\n"


def guarded(condition):
    return f"- name: Write\n  kubernetes.core.k8s: {{definition: {BROKEN}}}\n  when: {json.dumps(condition)}\n"


def role(tasks, defaults="", template=""):
    return {"r/tasks/main.yml": tasks, "r/defaults/main.yml": defaults or "{}", "r/templates/t.j2": template}


def faults(run):
    return [finding for finding in run.findings if finding.severity != "unverified"]


@pytest.mark.parametrize(
    ("defaults", "before", "condition", "inputs"),
    [
        ("tls: false\nother: 1", "", "tls | bool", {"tls": True}),
        ("mode: a", "", "mode | lower in ['b', 'c']", {"mode": "b"}),
        ("ends: []", "", "'edge' in {{ ends }}", {"ends": ["edge"]}),
        ("k: k8s", "", "'y.example.com' in lookup(k, cluster_info='api_groups')", {"@serves": {"y.example.com": True}}),
        ("size: 1", "", "size | int > 4", {"size": 5}),
        ("a: false\nb: true", "", "a and not b", {"a": True, "b": False}),
        ("mode: a\nis_b: \"{{ mode == 'b' }}\"", "- set_fact: {go: '{{ mode == \"b\" }}'}\n", "go", {"mode": "b"}),
        ("mode: a", "- set_fact: {go: true}\n  when: mode == 'c'\n", "go is defined", {"mode": "c"}),
        ("db: {tls: false, port: 1}", "", "db.tls and db.port == 1", {"db": {"tls": True}}),
        (
            "_db: {tls: false}\ndb: {}",
            "- set_fact: {all: '{{ _db | combine(db) }}'}\n",
            "all.tls",
            {"db": {"tls": True}},
        ),
        ("name: a", "", "name is match('v[0-9]+')", {"name": "v1"}),
        ("", "", "lookup('env', 'SHOP_MODE') | default('a', true) == 'b'", {"$SHOP_MODE": "b"}),
        ("", "", "'x.example.com' in lookup('k8s', cluster_info='api_groups')", {"@serves": {"x.example.com": True}}),
        ("", "", "'route.openshift.io' not in lookup('k8s', cluster_info='api_groups')", {"@platform": "kubernetes"}),
        (
            "",
            "- kubernetes.core.k8s_info: {kind: ConfigMap, name: old, namespace: default}\n  register: old\n",
            "old.resources | length > 0",
            {"@finds": ["r/tasks/main.yml:1"]},
        ),
    ],
)
def test_it_works_back_to_the_smallest_input(applier, defaults, before, condition, inputs):
    files = role(before + guarded(condition), defaults)
    (finding,) = faults(applier.check("r", files=files, explore=True, toolchain="ansible=2.18"))
    assert (finding.code, json.loads(finding.inputs)) == ("type-mismatch", inputs)
    assert [one.code for one in faults(applier.check("r", files=files, input=inputs))] == ["type-mismatch"]


def test_the_choices_of_an_argument_are_its_values(applier):
    spec = "argument_specs: {main: {options: {mode: {choices: [plain, edge]}}}}"
    files = role(guarded("mode != 'plain'"), "mode: plain") | {"r/meta/argument_specs.yml": spec}
    assert [finding.inputs for finding in faults(applier.check("r", files=files, explore=True))] == ['{"mode": "edge"}']


def test_a_given_variable_is_not_varied(applier):
    assert faults(applier.check("r", files=role(guarded("tls"), "tls: false"), explore=True, vars={"tls": False})) == []


@pytest.mark.parametrize(
    ("defaults", "template", "code"),
    [
        (
            "labels: {}",
            HEAD + "{% if labels %}\n  labels:\n    {{ labels | to_nice_yaml | indent(6) }}\n{% endif %}",
            "bad-template",
        ),
        (
            "labels: {}",
            HEAD + "{% if labels %}\n  labels:\n    {{ labels | to_nice_yaml | indent(2) }}\n{% endif %}",
            "unknown-field",
        ),
        ("port: 0", HEAD + "{% if port %}\ndata:\n  port: {{ port }}\n{% endif %}", "type-mismatch"),
        ("extra: false", HEAD + "{% if extra %}\ndata: {a: '{{ extar }}'}\n{% endif %}", "undefined-variable"),
        ("team: ''", HEAD + "{% if team %}\n  labels: {a: '{{ team }}!'}\n{% endif %}", "rejected"),
    ],
)
def test_a_failure_with_every_form_of_a_value_counts(applier, defaults, template, code):
    assert [one.code for one in faults(applier.check("r", files=role(RENDER, defaults, template), explore=True))] == [
        code
    ]


@pytest.mark.parametrize(
    "branch",
    [
        "    resources: {limits: {memory: '{{ given }}'}}",
        "    ports: [{containerPort: {{ given }}}]",
        "    lifecycle:\n      {{ given | indent(6) }}",
        "    terminationMessagePolicy: '{{ given }}'",
        "    terminationMessagePolicy: |\n      {{ given }}",
        "    args: ['{{ given.split(':')[1] }}']",
        "    args: ['{{ given | b64decode }}']",
    ],
)
def test_an_invented_value_is_not_the_authors_fault(applier, branch):
    template = f"{POD}{{% if given %}}\n{branch}\n{{% endif %}}\n"
    assert faults(applier.check("r", files=role(RENDER, "given: ''", template), explore=True)) == []


def test_an_input_that_the_code_turns_down_is_no_finding_and_hides_none(applier):
    stop = "- fail: {msg: set both}\n  when: tls and not issuer\n"
    (finding,) = faults(
        applier.check("r", files=role(stop + guarded("tls"), "tls: false\nissuer: false"), explore=True)
    )
    assert (finding.code, json.loads(finding.inputs)) == ("type-mismatch", {"tls": True, "issuer": True})


def test_each_line_that_loses_text_gets_one_warning(applier):
    template = HEAD + "data:\n  a: {{ tag }}\n  b: '{{ tag }}'\n  c: {{ pair | regex_replace('^.*=(.*)$', '\\\\1') }}\n"
    found = faults(applier.check("r", files=role(RENDER, "tag: latest\npair: a=b", template), explore=True))
    assert [(one.severity, one.line, one.inputs) for one in found] == [
        ("warning", 7, '{"tag": "12345"}'),
        ("warning", 9, '{"pair": "a=12345"}'),
    ]


def test_what_only_exploring_reaches_is_collected_and_its_command_repeats_it(gate):
    play = "- hosts: localhost\n  vars: {tls: false, debug: false}\n  tasks:\n"
    sound = guarded("debug").replace("80", "'80'").replace("Write", "Sound")
    gate.write({"site.yml": play + "".join(f"  {line}\n" for line in (guarded("tls") + sound).splitlines())})
    result = gate.run("--applier-check=site.yml", "--applier-explore")
    result.assert_outcomes(passed=1, failed=1, skipped=1)
    result.stdout.fnmatch_lines(["coverage: 2 of 2 writing tasks (100%) ran", "explored site.yml in * runs"])
    (finding,) = (one for item in gate.items for one in item["findings"] if one["severity"] == "error")
    assert finding["inputs"] == {"tls": True}
    gate.run(*shlex.split(finding["command"])[1:]).assert_outcomes(failed=1)
    assert gate.items[0]["findings"][0]["message"] == finding["message"]


def test_it_says_when_the_runs_are_used_up(gate):
    gate.write(role("".join(guarded(f"mode == '{mode}'").replace("80", "a") for mode in "bcd"), "mode: a"))
    result = gate.run("--applier-check=r", "--applier-explore=2")
    result.stdout.fnmatch_lines(["coverage: 2 of 3 *", "explored r in 2 runs, which used them up*--applier-explore=4`"])


@pytest.mark.parametrize("text", ["{", "[]", '{"@platform": "mars"}', '{"@finds": 1}'])
def test_malformed_inputs_are_a_usage_error(gate, text):
    result = gate.write(role(RENDER)).run("--applier-check=r", f"--applier-input={text}")
    assert (result.ret, "--applier-input" in result.stderr.str()) == (pytest.ExitCode.USAGE_ERROR, True)


def test_an_input_that_ends_the_play_hides_nothing_after_it(applier):
    tasks = "- meta: end_play\n  when: idle\n" + guarded("tls")
    found = faults(applier.check("r", files=role(tasks, "idle: false\ntls: false"), explore=True))
    assert [finding.inputs for finding in found] == ['{"tls": true}']


def test_certificates_that_openshift_injects_are_not_missed(applier):
    marks = "annotations: {service.beta.openshift.io/inject-cabundle: 'true'}"
    tasks = f"""\
- kubernetes.core.k8s:
    definition: {{apiVersion: v1, kind: ConfigMap, metadata: {{name: ca, namespace: default, {marks}}}}}
- kubernetes.core.k8s_info: {{kind: ConfigMap, name: ca, namespace: default}}
  register: ca
- set_fact: {{pem: "{{{{ ca.resources[0].data['service-ca.crt'] }}}}"}}
  when: tls
"""
    assert faults(applier.check("r", files=role(tasks, "tls: false"), explore=True)) == []


def test_an_unknown_value_on_another_line_does_not_hide_a_wrong_indent(applier):
    tasks = "- command: date\n  register: made\n" + RENDER
    template = HEAD + "  annotations: {made: '{{ made.stdout }}'}\n" + "#\n" * 9
    template += "{% if labels %}\n  labels:\n    {{ labels | to_nice_yaml | indent(6) }}\n{% endif %}"
    found = faults(applier.check("r", files=role(tasks, "labels: {}", template), explore=True))
    assert [finding.code for finding in found] == ["bad-template"]


def test_what_an_invented_mapping_lacks_is_not_the_authors_fault(applier):
    volume = "  volumes:\n  - name: v\n    csi:\n      {{ csi | to_nice_yaml | indent(6) }}\n"
    template = f"{POD}{{% if csi %}}\n{volume}{{% endif %}}\n"
    assert faults(applier.check("r", files=role(RENDER, "csi: {}", template), explore=True)) == []


def test_a_condition_that_the_newest_ansible_refuses_is_a_warning_unless_a_release_is_named(gate):
    result = gate.write(role(guarded("ends").replace("80", "a"), "ends: [a]")).run(
        "--applier-check=r", "--applier-explore"
    )
    (finding,) = gate.items[0]["findings"]
    assert (finding["severity"], finding["line"]) == ("warning", 3)
    result.stdout.fnmatch_lines(["*gives a list; `--applier-toolchain=ansible=2.21` repeats this"])
    gate.run("--applier-check=r", "--applier-explore", "--applier-toolchain=ansible=2.18")
    assert gate.items[0]["findings"] == []
    gate.run("--applier-check=r", "--applier-explore", "--applier-fix")
    assert "ends | length > 0" in (gate.path / "r/tasks/main.yml").read_text()
