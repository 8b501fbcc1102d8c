"""What tasks are told of a cluster that we know only in part."""

import pytest

from pytest_applier.cluster.knowledge import Absence, ObjectKey
from pytest_applier.playbook.cluster_view import Query
from pytest_applier.values.assumed import assumption_in
from pytest_applier.values.findings import Reason
from pytest_applier.values.unknown import is_unknown

from support.tasks import Host

UNSURE = "- {command: ./probe, register: answer}\n"
READ = "- {k8s_info: {kind: %s, name: %s, namespace: demo}, register: r}\n"
WEB = """\
- k8s:
    kind: Deployment
    name: web
    namespace: demo
    definition:
      spec:
        selector: {matchLabels: {app: %s}}
        template: {metadata: {labels: {app: %s}}, spec: {containers: [{name: a, image: a}]}}
"""
PART = "- k8s: {kind: Deployment, name: web, namespace: demo, definition: {spec: {replicas: %s}}}\n"


@pytest.fixture
def host(tmp_path):
    host = Host(tmp_path)
    host.knowledge.first_install = True
    return host


def verdicts(result):
    return [(finding.code, finding.reason) for finding in result.findings]


def test_what_the_run_may_create_is_assumed_absent(host):
    host.knowledge.may_create = {"Secret"}.__contains__
    counted = "- set_fact: {none: '{{ r.resources | length == 0 }}'}\n"
    host.run(READ % ("Secret", "login") + counted + READ % ("ConfigMap", "settings"))
    assumption = assumption_in(host.evaluator.variable("none"))
    assert (host["none"], assumption.reason) == (True, Reason.ASSUMED_ABSENT)
    assert "oc get secret login -n demo" in assumption.help
    assert is_unknown(host["r"]["resources"])
    assert host.knowledge.guesses == {
        ObjectKey("Secret", "demo", "login"): Absence.ASSUMED,
        ObjectKey("ConfigMap", "demo", "settings"): Absence.UNKNOWN,
    }


def test_a_new_namespace_holds_only_what_controllers_make(host):
    pods = "- {k8s_info: {kind: Pod, namespace: demo, label_selectors: [app=%s]}, register: %s}\n"
    made = "- k8s: {kind: Namespace, name: demo}\n" + WEB % ("web", "web")
    host.run(made + READ % ("Secret", "login") + pods % ("web", "own") + pods % ("db", "other"))
    assert (host["r"]["resources"], host["other"]["resources"]) == ([], [])
    assert is_unknown(host["own"]["resources"])


def test_an_object_can_be_taken_to_exist(host):
    host.knowledge.existing.add(ObjectKey("Secret", "demo", "login"))
    host.run(READ % ("Secret", "login"))
    [content] = host["r"]["resources"]
    assert is_unknown(content)


def test_an_empty_cluster_lacks_the_rest(host):
    host.knowledge.empty = True
    result = host.run(READ % ("Secret", "login") + "- k8s: {kind: ConfigMap, name: a, namespace: demo}")
    assert (host["r"]["resources"], assumption_in(host.evaluator.variable("r"))) == ([], None)
    assert verdicts(result) == [("rejected", Reason.CLUSTER_STATE)]


def test_what_was_waited_for_exists_afterwards(host):
    host.knowledge.may_create = lambda kind: True
    host.run("- k8s_info: {kind: Secret, name: issued, namespace: demo, wait: true}\n" + READ % ("Secret", "issued"))
    assert len(host["r"]["resources"]) == 1


@pytest.mark.parametrize("wanted", [True, False])
def test_a_retry_finds_an_object_only_if_that_is_what_it_waits_for(host, wanted):
    host.knowledge.empty = True
    view = host.world.cluster
    query = Query("secret", host.backend.resource("v1", "Secret"), "issued", "demo")
    assert (view.awaited(lambda: view.read(query, None), lambda found: wanted) is not None) == wanted
    assert len(view.read(query, None).value) == wanted


def test_a_task_under_an_unknown_condition_is_validated(host):
    result = host.run(UNSURE + "- {k8s: {kind: Namespace, name: Bad_Name}, when: answer.stdout == 'x'}")
    assert verdicts(result) == [("rejected", None)]


@pytest.mark.parametrize("state", ["present", "absent"])
def test_its_effects_are_uncertain(host, state):
    host.seed("{apiVersion: v1, kind: ConfigMap, metadata: {name: old, namespace: demo}}")
    name = "old" if state == "absent" else "new"
    task = (
        f"- {{k8s: {{kind: ConfigMap, name: {name}, namespace: demo, state: {state}}}, when: answer.stdout == 'x'}}\n"
    )
    assert host.run(UNSURE + task + READ % ("ConfigMap", name)).findings == []
    assert "unknown condition" in host.why_unknown("r").message


def test_two_branches_do_not_refuse_each_other(host):
    either, other = (WEB % (app, app) + f"  when: answer.stdout == '{app}'\n" for app in "ab")
    assert "rejected" not in [finding.code for finding in host.run(UNSURE + either + other).findings]


def test_a_field_that_cannot_change_rests_on_the_cluster(host):
    [finding] = host.run(WEB % ("a", "a") + WEB % ("b", "b")).findings
    assert finding.reason is Reason.CLUSTER_STATE
    assert "state: absent" in finding.help


@pytest.mark.parametrize(
    ("tasks", "empty", "code"),
    [
        (PART % 2, False, "not-verified"),
        (PART % "two", False, "type-mismatch"),
        (PART % -1, False, "rejected"),
        (PART % 2, True, "rejected"),
        ((WEB % ("a", "a")).replace(", image: a", ""), False, "rejected"),
    ],
)
def test_part_of_an_object_is_held_to_its_types(host, tasks, empty, code):
    host.seed("{apiVersion: v1, kind: Namespace, metadata: {name: demo}}").knowledge.empty = empty
    assert {finding.code for finding in host.run(tasks).findings} == {code}


def test_discovery_is_assumed_on_a_first_install_and_unknown_in_a_step(host):
    tasks = """- set_fact: {served: "{{ 'cert-manager.io' in lookup('k8s', cluster_info='api_groups') }}"}"""
    host.run(tasks)
    assert (host["served"], assumption_in(host.evaluator.variable("served")).reason) == (False, Reason.ASSUMED_ABSENT)
    host.knowledge.first_install = False
    host.run(tasks)
    assert is_unknown(host["served"])


def test_a_writer_that_is_not_modelled_is_named(host):
    tasks = "- kubernetes.core.k8s_drain: {name: a}\n- {kubernetes.core.k8s_exec: {pod: a, command: ls}, register: r}"
    [finding] = host.run(tasks).findings
    assert (finding.code, "k8s_drain" in finding.message) == ("not-verified", True)
    assert "k8s_exec" in host.why_unknown("r").message


def test_a_patch_of_what_nothing_seeded_is_checked_alone(host):
    patch = "- k8s: {state: patched, kind: Deployment, name: a, namespace: demo, definition: {spec: {%s}}}\n"
    findings = host.run(patch % "replcias: 1, $patch: merge" + patch % "replicas: -1").findings
    assert [finding.code for finding in findings if finding.severity != "unverified"] == ["unknown-field", "rejected"]


def test_an_unknown_quantity_is_not_a_missing_one(host):
    claim = "{accessModes: [ReadWriteOnce], resources: {requests: {storage: '{{ answer.stdout }}'}}}"
    task = f"- k8s: {{kind: PersistentVolumeClaim, name: a, namespace: demo, definition: {{spec: {claim}}}}}"
    assert {finding.code for finding in host.run(UNSURE + task).findings} == {"not-verified"}


def test_an_unknown_that_the_server_cannot_store_is_read_back_as_one(host):
    made = (WEB % ("a", "a")).replace("spec:\n", "spec:\n        replicas: '{{ answer.stdout }}'\n")
    secret = "- k8s: {kind: Secret, name: s, namespace: demo, definition: {stringData: {a: '{{ answer.stdout }}'}}}\n"
    reads = (READ % ("Deployment", "web")).replace(": r}", ": web}") + (READ % ("Secret", "s")).replace(
        ": r}", ": login}"
    )
    host.run(UNSURE + made + secret + reads + PART % 3 + READ % ("Deployment", "web"))
    assert is_unknown(host["web"]["resources"][0]["spec"]["replicas"])
    assert is_unknown(host["login"]["resources"][0]["data"]["a"])
    assert host["r"]["resources"][0]["spec"]["replicas"] == 3


@pytest.mark.parametrize(("label", "errors"), [("fine", []), ("not fine", ["rejected"])])
def test_a_patch_is_not_blamed_for_what_is_unknown_in_its_object(host, label, errors):
    task = "- k8s: {kind: Secret, name: s, namespace: demo, definition: {%s}}\n"
    data = "type: kubernetes.io/tls, data: {tls.crt: '{{ answer.stdout }}', tls.key: '{{ answer.stdout }}'}"
    result = host.run(UNSURE + task % data + task % f"metadata: {{labels: {{a: {label}}}}}")
    assert [finding.code for finding in result.findings if finding.severity == "error"] == errors


def test_a_variable_that_fails_on_assumed_absence_is_not_verified(applier):
    playbook = """
    - hosts: localhost
      tasks:
      - k8s: {kind: Namespace, name: demo}
      - {k8s_info: {kind: Secret, name: issued, namespace: demo}, register: found}
      - kubernetes.core.k8s: {template: a.j2}
        vars: {authority: "{{ found.resources[0].data.ca }}"}
    """
    files = {"site.yml": playbook, "a.j2": "{kind: ConfigMap, data: {ca: '{{ authority }}'}}"}
    [finding] = applier.check("site.yml", files=files).findings
    assert (finding.code, "oc get secret issued -n demo" in finding.help) == ("not-verified", True)


@pytest.mark.parametrize(("name", "codes"), [("a", []), ("Bad_Name", ["rejected"])])
def test_an_unknown_state_is_an_unknown_condition(host, name, codes):
    task = "- k8s: {kind: ConfigMap, name: %s, namespace: demo, state: '{{ answer.stdout }}'}\n"
    result = host.run(UNSURE + task % name + READ % ("ConfigMap", name))
    assert [finding.code for finding in result.findings] == codes
    assert codes or is_unknown(host["r"]["resources"])
