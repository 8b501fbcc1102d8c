"""Owner references, `k8s_status`, and the modules of the OpenShift collections."""

import pytest

from pytest_applier.values.unknown import is_unknown

from support.tasks import Host, summary

SEED = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: shops.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Shop, plural: shops}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {tills: {type: integer}}}
---
{apiVersion: example.com/v1, kind: Shop, metadata: {name: corner, namespace: demo}}
"""
SHOP = "api_version: example.com/v1, kind: Shop, name: corner, namespace: demo"
TEMPLATE = """
apiVersion: template.openshift.io/v1
kind: Template
metadata: {name: t}
parameters: [{name: NAME, required: true}, {name: TIER, value: free}]
objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: "${NAME}"}, data: {tier: "${TIER}"}}]
"""


@pytest.fixture
def host(tmp_path):
    host = Host(tmp_path).seed(SEED)
    host.knowledge.first_install = True
    host.knowledge.owner = stored(host, "example.com/v1", "Shop", "corner")
    return host


def stored(host, api_version, kind, name, namespace="demo"):
    return host.backend.get(host.backend.resource(api_version, kind), name, namespace)


def set_status(arguments, keywords=""):
    return f"- {{operator_sdk.util.k8s_status: {{{SHOP}, {arguments}}}, {keywords}}}\n"


def test_new_objects_get_their_owner(host):
    host.run("- {k8s: {kind: ConfigMap, name: a, namespace: '{{ item }}'}, loop: [demo, demo, default]}")
    uid = host.knowledge.owner["metadata"]["uid"]
    beside, elsewhere = (stored(host, "v1", "ConfigMap", "a", place)["metadata"] for place in ("demo", "default"))
    assert beside["ownerReferences"] == [{"apiVersion": "example.com/v1", "kind": "Shop", "name": "corner", "uid": uid}]
    assert "ownerReferences" not in elsewhere
    assert elsewhere["annotations"] == {
        "operator-sdk/primary-resource": "demo/corner",
        "operator-sdk/primary-resource-type": "Shop.example.com",
    }


def test_status_is_merged_and_conditions_by_their_type(host):
    first = set_status("status: {tills: 1}, conditions: [{type: A, status: true}, {type: B, status: false}]")
    result = host.run(first + set_status("status: {open: true}, conditions: [{type: B, status: Unknown}]"))
    conditions = [{"type": "A", "status": "True"}, {"type": "B", "status": "Unknown"}]
    status = stored(host, "example.com/v1", "Shop", "corner")["status"]
    assert status == {"tills": 1, "open": True, "conditions": conditions}
    assert (result.findings, result.objects) == ([], [])


def test_status_is_replaced(host):
    host.run(set_status("status: {open: true}") + set_status("status: {tills: 2}, replace: true"))
    assert stored(host, "example.com/v1", "Shop", "corner")["status"] == {"tills": 2}


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("status: {tills: many}", "type-mismatch"),
        ("conditions: [{type: A, status: true, reason: Two words}]", "bad-item"),
        ("conditions: [{type: A}]", "bad-item"),
    ],
)
def test_a_status_that_is_refused(host, arguments, code):
    assert summary(host.run(set_status(arguments))) == [(code, 1)]


def test_an_uncertain_status_leaves_the_rest_known(host):
    unsure = "- {command: ./probe, register: answer}\n" + set_status("status: {tills: 1}", "when: answer.stdout == 'x'")
    host.run(set_status("status: {open: true}") + unsure + f"- {{k8s_info: {{{SHOP}}}, register: r}}")
    status = host["r"]["resources"][0]["status"]
    assert (status["open"], is_unknown(status["tills"])) == (True, True)


def process(host, arguments):
    task = f"- {{community.okd.openshift_process: {{src: '{{{{ role_path }}}}/t.yml', {arguments}}}, register: r}}"
    return host.run(task, {"t.yml": TEMPLATE, "p.env": "# a comment\nexport TIER=paid\n"})


def test_a_template_is_rendered(host):
    assert process(host, "parameters: {NAME: a, OTHER: 1}").objects == []
    assert host["r"]["resources"][0]["metadata"] == {"name": "a"}


def test_a_template_is_created(host):
    arguments = "parameters: {NAME: a}, parameter_file: roles/step/p.env, state: present, namespace_target: demo"
    assert process(host, arguments).findings == []
    assert stored(host, "v1", "ConfigMap", "a")["data"] == {"tier": "paid"}


@pytest.mark.parametrize(("parameters", "code"), [("{}", "bad-parameter"), ("{NAME: 5}", "type-mismatch")])
def test_parameters_that_the_server_refuses(host, parameters, code):
    assert [finding.code for finding in process(host, f"parameters: {parameters}").findings] == [code]


def test_the_openshift_module_requests_a_project(host):
    result = host.run("- redhat.openshift.k8s: {api_version: project.openshift.io/v1, kind: Project, name: new}")
    assert (result.findings, result.objects[0].value["kind"]) == ([], "ProjectRequest")
    assert stored(host, "v1", "Namespace", "new", "")


@pytest.mark.parametrize("managed", [True, False])
def test_a_new_resource_has_a_status_only_if_the_runner_manages_it(host, managed):
    host.knowledge.runner_sets_conditions = managed
    host.run(f"- {{k8s_info: {{{SHOP}}}, register: r}}")
    assert ("status" in host["r"]["resources"][0]) == managed


@pytest.mark.parametrize(
    "task",
    [
        "k8s: {kind: ConfigMap, name: a, namespace: demo, merge_type: ''}",
        "kubernetes.core.k8s_json_patch: {kind: List, name: a, patch: []}",
        "operator_sdk.util.k8s_status: {kind: List, name: a}",
    ],
)
def test_arguments_that_make_no_sense(host, task):
    assert summary(host.run(f"- {task}")) == [("bad-item", 1)]


def test_status_results_are_those_of_the_real_module(host):
    host.knowledge.runner_sets_conditions = False
    steps = [
        ("status: {l: [1, 2], m: {a: 1}}", True, {"l": [1, 2], "m": {"a": 1}}),
        ("status: {l: [1]}", False, {"l": [1, 2], "m": {"a": 1}}),
        ("status: {l: [1]}, replace_lists: true", True, {"l": [1], "m": {"a": 1}}),
        ("status: {}", False, {"l": [1], "m": {"a": 1}}),
    ]
    tasks = "".join(set_status(step[0], f"register: r{at}") for at, step in enumerate(steps))
    host.run(tasks + set_status("status: {m: {b: 1}}, replace: true", "register: replaced"))
    for at, (_, changed, status) in enumerate(steps):
        assert (host[f"r{at}"]["changed"], host[f"r{at}"]["result"]["status"]) == (changed, status)
    assert [one["status"] for one in host["replaced"]["result"]] == [{"m": {"b": 1}}]
