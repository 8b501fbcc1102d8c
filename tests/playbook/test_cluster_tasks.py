"""Tasks that read and write the fake cluster."""

import pytest

from pytest_applier.values.unknown import is_unknown

from support.tasks import Host, summary

SEED = """
apiVersion: v1
kind: ConfigMap
metadata: {name: facts, namespace: demo, labels: {a: b}}
data: {id: east, t: "{{ x }}"}
---
{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: demo}, data: {password: aHVudGVyMg==}}
---
apiVersion: config.openshift.io/v1
kind: Infrastructure
metadata: {name: cluster}
status: {infrastructureName: east}
"""
CREATE_WEB = """\
- k8s:
    kind: Deployment
    name: web
    namespace: demo
    definition:
      spec:
        replicas: 2
        selector: {matchLabels: {a: b}}
        template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}
"""


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path).seed(SEED)


def test_a_fact_leads_back_to_the_object(tmp_path):
    host = Host(tmp_path, "ansible=2.9").seed(SEED)
    result = host.run("""
        - k8s_facts: {api_version: config.openshift.io/v1, kind: Infrastructure, name: cluster}
          register: found
        - set_fact:
            id: "{{ found.resources[0].status.infrastructureName }}"
    """)
    fact = host.state.facts["id"]
    assert (result.findings, fact.value, fact.location.line, result.facts_set["id"].line) == ([], "east", 4, 4)
    assert ("read from Infrastructure/cluster", 1) in [(node.note, node.location.line) for node in fact.history()]


@pytest.mark.parametrize(
    ("task", "stdout"),
    [
        ("command: oc get cm facts -n demo -o jsonpath={.data.id}", "east"),
        ("command: oc get cm facts -n demo -o jsonpath={.data.t}", "{{ x }}"),
        ("command: oc get cm facts -n demo -o jsonpath={.data.absent}", ""),
        ("command: /usr/bin/kubectl -n demo get configmaps -l a=b -o name", "configmap/facts"),
        ("""shell: oc get infrastructure/cluster -o 'jsonpath={.status.*}{"\\n"}'""", "east"),
        ("command: {argv: [oc, get, cm, -A, -o, 'jsonpath={.items[?(@.data.id)].metadata.namespace}']}", "demo"),
    ],
)
def test_get(host, task, stdout):
    assert host.run(f"- {task}\n  register: r\n- set_fact: {{a: '{{{{ r.stdout }}}}'}}").findings == []
    assert host["a"] == stdout


@pytest.mark.parametrize(
    "task",
    [
        "shell: oc get cm facts -n demo -o name | head -1",
        "shell: oc get cm facts -n $NS -o name",
        'shell: oc get cm "`x`" -n demo -o name',
        "command: oc get cm $NAME -n demo -o name",
        "command: oc get cm facts -n demo -o name --watch",
        "command: oc get all -n demo -o name",
        "command: oc describe cm facts -n demo",
    ],
)
def test_other_commands_are_unknown(host, task):
    result = host.run(f"- {task}\n  register: r")
    assert result.findings == []
    assert is_unknown(host["r"])


@pytest.mark.parametrize("output", ["", "-o go-template=x", "-o 'jsonpath={.data.*}'"])
def test_an_output_that_is_not_modelled_leaves_the_status_known(host, output):
    host.run(f"- command: oc get cm facts -n demo {output}\n  register: r")
    assert host["r"]["rc"] == 0
    assert "is not modelled" in host.why_unknown("r").message


@pytest.mark.parametrize(
    ("task", "command"),
    [
        ("command: oc get cm other -n demo --ignore-not-found", "oc get configmap other -n demo -o yaml) >> seed.yml"),
        ("command: oc get widgets -n demo", "oc get widgets -n demo -o yaml"),
        ("command: oc get ns -l kubernetes.io/metadata.name!=demo", "oc get namespace -l"),
        ("k8s_info: {kind: Pod, label_selectors: ['a in (b)']}", "oc get pod -A -l 'a in (b)' -o yaml"),
        ("k8s_info: {api_version: example.com/v1, kind: Widget, name: w}", "oc get widget.example.com w -o yaml"),
        ("""debug: {msg: "{{ query('k8s', kind='Node') }}"}""", "oc get node -o yaml"),
    ],
)
def test_what_nothing_seeded_is_unknown(host, task, command):
    assert host.run(f"- {task}\n  register: r").findings == []
    assert command in host.why_unknown("r").help
    assert "--applier-seed" in host.why_unknown("r").help


def test_on_a_users_own_cluster_absence_is_known(host):
    host.backend.authoritative = True
    result = host.run("- {k8s_info: {kind: Pod}, register: r}\n- command: oc get cm other -n demo")
    assert host["r"]["resources"] == []
    assert summary(result) == [("rejected", 2)]


def test_what_a_task_deleted_is_known_to_be_absent(host):
    tasks = "- k8s: {kind: ConfigMap, name: facts, namespace: demo, state: absent}\n- command: oc get cm facts -n demo"
    assert summary(host.run(tasks)) == [("rejected", 2)]


def test_an_object_that_a_command_may_have_changed_is_unknown(host):
    host.run("""
        - command: oc set data -n demo cm/facts c=d
        - {command: oc get cm facts -n demo -o name, register: changed}
        - {command: oc get ns demo -o name, register: untouched}
    """)
    assert "may change it" in host.why_unknown("changed").message
    assert host["untouched"]["stdout"] == "namespace/demo"


def test_what_controllers_fill_in_is_unknown(host):
    result = host.run(
        CREATE_WEB
        + "- {k8s_info: {kind: Deployment, name: web, namespace: demo}, register: r}\n"
        + "- {command: oc get deploy web -n demo -o json, register: c}\n"
        + "- assert: {that: (c.stdout | from_json).spec.replicas == 2}\n"
        + "- assert: {that: [r.resources | length == 1, 'r.resources[0].spec.replicas == 2']}\n"
        + "- set_fact: {ready: '{{ r.resources[0].status.readyReplicas }}'}"
    )
    assert result.findings == []
    assert "a running cluster fills it in" in host.why_unknown("ready").message


@pytest.mark.parametrize("condition", ["r.stdout == '2'", "r.stdout is search('x') and false"])
def test_waiting_for_a_controller_is_no_failure(host, condition):
    wait = "- command: oc get deploy web -n demo -o jsonpath={.status.readyReplicas}\n  register: r\n  until: "
    assert host.run(CREATE_WEB + wait + condition).findings == []
    assert "--applier-seed" in host.why_unknown("r").help


def test_k8s_sends_completed_definitions(host):
    files = {
        "meta/main.yml": "collections: [kubernetes.core]",
        "files/a.yml": "kind: List\nitems: [{kind: ConfigMap, metadata: {name: a}, data: {1: 2020-01-02}}]",
        "templates/b.j2": "kind: ConfigMap\nmetadata: {name: {{ role_name }}, namespace: default}",
    }
    result = host.run("- k8s: {src: a.yml, namespace: demo}\n- k8s: {template: b.j2, namespace: demo}", files)
    assert [(finding.code, finding.severity, finding.line) for finding in result.findings] == [
        ("bad-item", "warning", 2)
    ]
    kind = {"apiVersion": "v1", "kind": "ConfigMap"}
    assert [each.value for each in result.objects] == [
        {**kind, "metadata": {"name": "a", "namespace": "demo"}, "data": {"1": "2020-01-02"}},
        {**kind, "metadata": {"name": "step", "namespace": "default"}},
    ]
    assert host.backend.get(host.backend.resource("v1", "ConfigMap"), "a", "demo")["data"] == {"1": "2020-01-02"}


@pytest.mark.parametrize(("argument", "help"), [("src", "role_path"), ("template", "kubernetes.core.k8s")])
def test_the_short_name_does_not_search_the_role(host, argument, help):
    manifest = "{kind: Namespace, metadata: {name: a}}"
    [finding] = host.run(
        f"- k8s: {{{argument}: a.yml}}", {"files/a.yml": manifest, "templates/a.yml": manifest}
    ).findings
    assert finding.severity == "error"
    assert help in finding.help


def test_a_wrong_type_in_a_definition_is_located(host):
    assert summary(host.run(CREATE_WEB.replace("2", "'{{ 1 + 1 }}'"))) == [("type-mismatch", 7)]


def test_a_refusal_can_be_rescued(host):
    result = host.run("- block: [{k8s: {kind: Namespace, name: Bad_Name}}]\n  rescue: [{set_fact: {a: rescued}}]")
    assert (result.findings, host["a"]) == ([], "rescued")


@pytest.mark.parametrize(
    "read",
    [
        "{command: 'oc get secret login -n demo -o jsonpath={.data.*}', register: r}\n- set_fact: e={{ r.stdout }}",
        "{k8s_info: {kind: Secret, namespace: demo}, register: r}\n- set_fact: e={{ r.resources[0].data.password }}",
        "set_fact: e={{ lookup('k8s', kind='Secret', namespace='demo', resource_name='login').data.password }}",
        "{set_fact: {e: aHVudGVyMg==}, no_log: true}",
    ],
)
def test_secrets_are_listed_and_kept_out_of_messages(host, read):
    result = host.run(f"- {read}\n- set_fact: a={{{{ e | b64decode | upper }}}} b=plain\n- fail: msg={{{{ a }}}}")
    values = host.world.secrets.everywhere
    assert {"aHVudGVyMg==", "HUNTER2"} <= set(values)
    assert "plain" not in values
    assert len(result.findings) == 1
    assert "hunter2" not in repr(result.findings).lower()
