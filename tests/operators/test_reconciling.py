"""What an operator's role is given, as the Operator SDK's runner gives it, and what keeps an operator from starting."""

import json

import pytest

WATCH = "- version: v1\n  group: shop.example.com\n  kind: Shop\n  role: shop\n"
DEFINITION = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: shops.shop.example.com}
spec:
  group: shop.example.com
  names: {kind: Shop, plural: shops}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
          spec:
            type: object
            properties:
              tillCount: {type: integer, default: 3}
              motto: {type: string}
              labels: {type: object, additionalProperties: {type: string}}
"""
DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: manager}
spec:
  template:
    metadata: {labels: {control-plane: manager}}
    spec:
      containers:
      - name: manager
        env:
        - {name: IMAGE, value: "shop:1"}
        - {name: ANSIBLE_ROLES_PATH, value: /opt/ansible/more}
        - {name: WATCH_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
"""


def resource(spec="{}", name="corner"):
    return f"apiVersion: shop.example.com/v1\nkind: Shop\nmetadata: {{name: {name}, namespace: town}}\nspec: {spec}\n"


def showing(expression, name="shown"):
    return (
        f"- k8s:\n    definition:\n      apiVersion: v1\n      kind: ConfigMap\n"
        f"      metadata: {{name: {name}, namespace: town}}\n"
        f'      data:\n        value: "{{{{ {expression} }}}}"\n'
    )


@pytest.fixture
def reconcile(applier):
    def run(tasks, spec="{}", watch=WATCH, files=(), **options):
        project = {
            "watches.yaml": watch,
            "api/shops.yml": DEFINITION,
            "deploy/manager.yml": DEPLOYMENT,
            "samples/corner.yml": resource(spec),
            "roles/shop/tasks/main.yml": tasks,
        }
        return applier.check("watches.yaml", files={**project, **dict(files)}, **options)

    return run


def shown(run):
    assert [finding.message for finding in run.findings] == []
    return run.object("ConfigMap/shown")["data"]["value"]


@pytest.mark.parametrize(
    ("expression", "spec", "more", "value"),
    [
        ("till_count | string", "{}", "", "3"),
        ("labels | join(' ')", "{labels: {a-b: x, aa: w, aZ: z}}", "", "a_b aa az"),
        ("tillCount | string", "{}", "  snakeCaseParameters: false\n", "3"),
        ("_shop_example_com_shop_spec.tillCount | string", "{tillCount: 5}", "", "5"),
        ("_shop_example_com_shop.status.conditions[0].type", "{}", "", "Running"),
        ("_shop_example_com_shop.status | default('none')", "{}", "  manageStatus: false\n", "none"),
        ("ansible_operator_meta.namespace ~ '/' ~ ansible_operator_meta.name", "{}", "", "town/corner"),
        ("motto", "{motto: 'a{{ 1 + 1 }}'}", "", "a2"),
        ("motto", "{motto: 'a{{ 1 + 1 }}'}", "  markUnsafe: true\n", "a{{ 1 + 1 }}"),
        ("motto", "{motto: sample}", "  vars: {motto: watch}\n", "watch"),
        ("motto", "{}", "  vars: {motto: '$IMAGE $UNSET'}\n", "shop:1 ${UNSET}"),
        ("lookup('env', 'IMAGE') ~ lookup('env', 'UNSET') ~ lookup('env', 'WATCH_NAMESPACE')", "{}", "", "shop:1town"),
        ("ansible_env.IMAGE", "{}", "", "shop:1"),
    ],
)
def test_the_variables(reconcile, expression, spec, more, value):
    assert shown(reconcile(showing(expression), spec, WATCH + more)) == value


@pytest.mark.parametrize("role", ["/opt/ansible/more/other", "${HOME}/more/other", "other"])
def test_the_folders_of_the_image_are_the_project(reconcile, role):
    files = {
        "more/other/tasks/main.yml": "- include_tasks: /opt/ansible/part.yml\n",
        "part.yml": "- k8s: {src: /opt/ansible/town.yml}\n" + showing("lookup('file', '/opt/ansible/motto')"),
        "town.yml": "{apiVersion: v1, kind: Namespace, metadata: {name: town}}",
        "motto": "open",
    }
    assert shown(reconcile("", watch=WATCH.replace("role: shop", f"role: {role}"), files=files)) == "open"


@pytest.mark.parametrize(("spec", "file", "line"), [("{}", "api/shops.yml", 21), ("\n  tillCount: 4", "corner.yml", 5)])
def test_a_trail_starts_in_the_sample_or_the_definition(reconcile, spec, file, line):
    (finding,) = reconcile(showing("till_count"), spec).findings
    start = finding.trail[0].location
    assert (finding.code, start.file.endswith(file), start.line) == ("type-mismatch", True, line)


def test_a_given_resource_takes_the_place_of_the_samples(reconcile):
    run = reconcile(showing("motto"), files={"mine.yml": resource("{motto: mine}", "own")}, resource=["mine.yml"])
    assert shown(run) == "mine"
    assert [item.id.split("::")[1] for item in run.items] == ["Shop/own"]


def test_a_given_resource_of_another_kind_is_refused(reconcile):
    (finding,) = reconcile("", files={"mine.yml": resource().replace("Shop", "Shoe")}, resource=["mine.yml"]).findings
    assert (finding.message, finding.file) == ("the operator does not watch this resource", "mine.yml")


def test_without_a_sample_the_smallest_resource_stands_in(reconcile):
    assert shown(reconcile(showing("till_count | string"), files={"samples/corner.yml": ""})) == "3"


def test_a_sample_that_its_definition_refuses_is_a_finding(reconcile):
    (finding,) = reconcile(showing("'a'"), "\n  tillCount: many").findings
    assert (finding.severity, finding.file, finding.line) == ("error", "samples/corner.yml", 5)


def test_a_finalizer_runs_last_with_its_variables(reconcile):
    watch = WATCH + "  finalizer: {name: shop.example.com/close, vars: {closing: true}}\n"
    last = showing("_shop_example_com_shop.metadata.finalizers[0]") + "  when: closing is defined\n"
    run = reconcile(last + showing("'a'", "kept") + "  when: closing is not defined\n", watch=watch)
    assert shown(run) == "shop.example.com/close"


def test_a_mapping_may_be_printed_into_a_script_for_python(reconcile):
    files = {"roles/shop/templates/run.j2": 'python3 -c "print({{ labels }})"'}
    assert "{'a': 'b'}" in shown(reconcile(showing("lookup('template', 'run.j2')"), "{labels: {a: b}}", files=files))


def test_a_checksum_of_a_printed_mapping_is_no_fault(reconcile):
    files = {"roles/shop/templates/conf.j2": "labels: {{ labels }}\n"}
    assert len(shown(reconcile(showing("lookup('template', 'conf.j2') | sha1"), "{labels: {a: b}}", files=files))) == 40


@pytest.mark.parametrize(
    ("label", "member", "codes"),
    [
        ("manager", "status.podIP", []),
        ("manager", "metadata.ownerReferences[0].name", ["not-verified"]),
        ("other", "status.podIP", ["not-verified"]),
    ],
)
def test_an_operator_finds_its_own_pod(reconcile, label, member, codes):
    look = f"- k8s_info: {{kind: Pod, namespace: town, label_selectors: [control-plane={label}]}}\n  register: own\n"
    assert [finding.code for finding in reconcile(look + showing(f"own.resources[0].{member}")).findings] == codes


def test_an_operator_always_runs_twice(reconcile):
    assert [finding.code for finding in reconcile(showing("lookup('password', '/dev/null')")).findings] == [
        "not-idempotent"
    ]


@pytest.mark.parametrize(
    ("watch", "line", "words"),
    [
        ("", 1, "list of watches"),
        ("kind: Shop\n", 1, "list of watches"),
        ("- Shop\n", 1, "must be a mapping"),
        (WATCH + "  vars: [\n", 5, "YAML"),
        (WATCH.replace("kind", "knid"), 1, "needs `kind`"),
        (WATCH.replace("  role: shop\n", ""), 1, "needs `role` or `playbook`"),
        (WATCH.replace("role: shop", "role: bakery"), 4, "does not exist"),
        (WATCH.replace("role: shop", "playbook: shop.yml"), 4, "does not exist"),
        (WATCH + WATCH, 5, "watched twice"),
        (WATCH + "  manageStatus: sometimes\n", 5, "does not take text"),
        (WATCH + "  reconcilePeriod: 1 minute\n", 5, "not a duration"),
        (WATCH + "  finalizer: {role: shop}\n", 5, "needs `name`"),
    ],
)
def test_a_broken_watches_file_gets_a_located_message(reconcile, watch, line, words):
    (finding,) = reconcile("", watch=watch).findings
    assert (finding.severity, finding.file, words in finding.message) == ("error", "watches.yaml", True)
    assert finding.line in (line, line + 1)


def _nested(levels):
    return '{"type": "object", "required": ["a"], "properties": {"a": ' * levels + '{"type": "string"}' + "}}" * levels


def _doubling(levels):
    text = "&s0 {type: string}"
    for level in range(1, levels):
        text = f"&s{level} {{type: object, required: [a, b], properties: {{a: {text}, b: *s{level - 1}}}}}"
    return text


@pytest.mark.parametrize(
    "schema",
    [
        "&own {type: object, required: [a], properties: {a: *own}}",
        json.dumps({"$ref": "#/properties/spec"}),
        _nested(400),
        _doubling(40),
    ],
    ids=["alias", "reference", "deep", "doubling"],
)
def test_a_recursive_or_huge_schema_gets_a_located_message(reconcile, schema):
    files = {"api/shops.yml": DEFINITION + f"              tree: {schema}\n            required: [tree]\n"}
    findings = reconcile(showing("'a'"), files=files | {"samples/corner.yml": ""}).findings
    assert [finding.file for finding in findings if finding.line][:1] == ["api/shops.yml"]


def test_the_path_of_the_inventory_names_the_resource(reconcile):
    path = shown(reconcile(showing("hostvars.localhost.inventory_file")))
    assert path == "/tmp/ansible-operator/runner/shop.example.com/v1/Shop/town/corner/inventory/hosts"


BASE = "FROM quay.io/operator-framework/ansible-operator"


@pytest.mark.parametrize(
    ("dockerfile", "toolchain", "value"),
    [
        (f"{BASE}:v1.30.0\n", "", "9 ansible_operator_meta"),
        (f"{BASE}:v1.31.0\n", "", "18 ansible_operator_meta"),
        (f"{BASE}:main\n", "", "18 ansible_operator_meta"),
        (f"ARG SDK=v1.2.0\n{BASE}:${{SDK}} AS base\n", "", "9 ansible_operator_meta"),
        (f"{BASE}:v0.16.0\n", "", "9 meta"),
        (f"{BASE}:v1.30.0\n", "ansible=2.21", "21 ansible_operator_meta"),
    ],
)
def test_the_base_image_decides_the_release_of_ansible_and_the_variables(reconcile, dockerfile, toolchain, value):
    tasks = showing("ansible_version.minor ~ (' meta' if meta is defined else ' ansible_operator_meta')")
    assert shown(reconcile(tasks, files={"Dockerfile": dockerfile}, toolchain=toolchain)) == value


@pytest.mark.parametrize(("module", "codes"), [("kubernetes.core.k8s", []), ("k8s", ["bad-item"])])
def test_on_ansible_2_9_only_the_collections_module_takes_a_template(reconcile, module, codes):
    template = "{apiVersion: v1, kind: Namespace, metadata: {name: town}}"
    files = {"Dockerfile": f"{BASE}:v1.30.0\n", "roles/shop/templates/town.j2": template}
    assert [one.code for one in reconcile(f"- {module}: {{template: town.j2}}\n", files=files).findings] == codes


@pytest.mark.parametrize("copy", ["COPY plays/ ${HOME}/", "COPY --chown=1001 plays/shop.yml /opt/ansible/shop.yml"])
def test_a_playbook_is_found_where_the_image_copies_it_from(reconcile, copy):
    files = {"Dockerfile": f"{BASE}:v1.42.0\n{copy}\n", "plays/shop.yml": "- {hosts: localhost, roles: [shop]}"}
    watch = WATCH.replace("role: shop", "playbook: /opt/ansible/shop.yml")
    assert shown(reconcile(showing("'a'"), watch=watch, files=files)) == "a"


@pytest.mark.parametrize(("free_form", "code"), [("true", "not-verified"), ("false", "undefined-variable")])
def test_with_no_sample_a_free_form_spec_may_hold_any_name(reconcile, free_form, code):
    spec = "          spec:\n"
    definition = DEFINITION.replace(spec, f"{spec}            x-kubernetes-preserve-unknown-fields: {free_form}\n")
    run = reconcile(showing("owner"), files={"samples/corner.yml": "", "api/shops.yml": definition})
    assert [finding.code for finding in run.findings] == [code]


@pytest.mark.parametrize(("switch", "codes"), [("'off'", []), ("'on'", ["type-mismatch"])])
def test_the_deployment_may_turn_on_native_types(reconcile, switch, codes):
    files = {"deploy/manager.yml": DEPLOYMENT + f"        - {{name: ANSIBLE_JINJA2_NATIVE, value: {switch}}}\n"}
    assert [finding.code for finding in reconcile(showing("till_count + 1"), files=files).findings] == codes
