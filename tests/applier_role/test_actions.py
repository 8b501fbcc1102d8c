"""Actions, flags, namespaces and kinds: what the client does with an item's objects."""

import pytest

from pytest_applier import ApplierError, assert_clean

from support.inventories import TEMPLATE, as_template, codes, config_map, deployment, of_items, setting, value_of

REJECTED = [("rejected", "error")]
UNVERIFIED = [("not-verified", "unverified")]
NAMESPACE = "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n"
PROJECT = "apiVersion: project.openshift.io/v1\nkind: ProjectRequest\nmetadata: {name: shop}\n"
VAULT = "secret: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  3031"
FILES = {"one.yml": config_map(value="one") + "  old: x\n", "two.yml": config_map(value="two"), "ns.yml": NAMESPACE}


def run_items(applier, *items, files=None, variables="", **options):
    return applier.run(files=of_items(*items, variables=variables, files=FILES | (files or {})), **options)


@pytest.mark.parametrize(
    ("action", "data"),
    [("apply", {"value": "two"}), ("replace", {"value": "two"}), ("create", {"value": "one", "old": "x"})],
)
def test_second_write(applier, applier_cluster, action, data):
    run = run_items(applier, "{file: one.yml}", f"{{file: two.yml, action: {action}}}")
    assert codes(run) == [("overwritten", "warning")]
    assert applier_cluster.get("ConfigMap", "settings")["data"] == data


@pytest.mark.parametrize(("second", "variables"), [(", action: delete", {}), ("", {"provision": "false"})])
def test_delete(applier, applier_cluster, second, variables):
    applier_cluster.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}})
    assert_clean(run_items(applier, f"{{file: one.yml{second}}}", f"{{file: two.yml{second}}}", vars=variables))
    with pytest.raises(ApplierError, match="not found"):
        applier_cluster.get("ConfigMap", "settings")


def test_patch_changes_the_object_that_the_file_names(applier):
    files = {"p.yml": "data: {value: patched}\n"}
    run = run_items(applier, "{file: one.yml}", "{file: two.yml, action: patch, params: p.yml}", files=files)
    assert (codes(run), run.object("ConfigMap/settings")["data"]) == ([], {"value": "patched", "old": "x"})


@pytest.mark.parametrize(
    ("patch", "code"),
    [
        ("data:\n  value: 1\n", "type-mismatch"),
        ("data:\n  value: it's\n", "bad-item"),
        ("data:\n  value: a='b'\n", "value-changed"),
    ],
)
def test_faulty_patch_is_located_in_the_patch(applier, patch, code):
    run = run_items(applier, "{file: one.yml}", "{file: one.yml, action: patch, params: p.yml}", files={"p.yml": patch})
    assert [(one.code, one.file, one.line) for one in run.findings] == [(code, "p.yml", 2)]


@pytest.mark.parametrize("action", ["patch, params: p.yml", "replace"])
def test_changing_an_object_that_nothing_seeded_is_not_verified(applier, action):
    run = run_items(applier, f"{{file: one.yml, namespace: demo, action: {action}}}", files={"p.yml": "data: {a: b}"})
    assert codes(run) == UNVERIFIED
    assert "oc get configmaps settings -n demo -o yaml" in run.findings[0].help


def test_replacing_what_was_deleted_fails(applier):
    assert codes(run_items(applier, "{file: one.yml, action: delete}", "{file: one.yml, action: replace}")) == REJECTED


@pytest.mark.parametrize(("flags", "expected"), [("", REJECTED), ("--force", [("overwritten", "warning")])])
def test_immutable_field(applier, flags, expected):
    files = {"a.yml": deployment(), "b.yml": deployment().replace("app: web", "app: other")}
    assert codes(run_items(applier, "{file: a.yml}", f"{{file: b.yml, flags: '{flags}'}}", files=files)) == expected


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--wait -o name", []),
        ("--forse", REJECTED),
        ("--type merge", REJECTED),
        ("--prune -l a=b", UNVERIFIED * 2),
        ("; id", UNVERIFIED),
    ],
)
def test_flags(applier, flags, expected):
    assert codes(run_items(applier, f"{{file: one.yml, flags: '{flags}'}}")) == expected


def test_dry_run_stores_nothing(applier, applier_cluster):
    assert_clean(run_items(applier, "{file: one.yml, flags: --dry-run=server}"))
    with pytest.raises(ApplierError, match="not found"):
        applier_cluster.get("ConfigMap", "settings")


def test_kubectl_refuses_the_unknown_field_that_oc_drops(applier):
    files = {"f.yml": deployment(container="imagePullPolcy: Never")}
    run = run_items(applier, "{file: f.yml}", files=files)
    assert (codes(run), run.findings[0].help) == ([("unknown-field", "warning")], "did you mean `imagePullPolicy`?")
    assert codes(run_items(applier, "{file: f.yml}", files=files, vars={"client": "kubectl"})) == REJECTED


def test_template_goes_before_file_and_a_params_folder_is_one_run_each(applier):
    files = {"params/a": "NAME=a\n", "params/b": "NAME=b\n"}
    run = run_items(applier, "{file: one.yml, template: t.yml, params: params}", files=files)
    assert [one["metadata"]["name"] for one in run.objects] == ["a", "b", "settings"]


def test_ignore_unknown_parameters_carries_over(applier):
    extra = "{template: t.yml, params_from_vars: {UNRELATED: 1}}"
    run = run_items(applier, extra, setting("x", more=", ignore_unknown_parameters: false"), extra)
    assert [item.outcome for item in run.items] == ["passed", "passed", "failed"]


@pytest.mark.parametrize("creator", [NAMESPACE, PROJECT])
def test_namespace_that_a_later_item_creates_warns(applier, creator):
    use, create = "{file: one.yml, namespace: shop}", "{file: ns.yml, action: create}"
    run = run_items(applier, use, create, files={"ns.yml": creator})
    assert [(item.verdict, len(item.findings)) for item in run.items] == [("warn", 1), ("pass", 0)]


def test_namespace_in_order_deleted_or_impossible(applier):
    use = "{file: one.yml, namespace: shop}"
    run = run_items(
        applier, "{file: ns.yml}", use, "{file: ns.yml, action: delete}", use, "{file: one.yml, namespace: Shop}"
    )
    assert [item.outcome for item in run.items] == ["passed", "passed", "passed", "failed", "failed"]


def test_what_depends_on_a_failed_item_is_not_blamed(applier):
    files = {"ns.yml": NAMESPACE.replace("shop", "Shop"), "bad.yml": config_map(value="1"), "p.yml": "data: {a: b}"}
    items = [
        "{file: ns.yml}",
        "{file: one.yml, namespace: Shop}",
        "{file: bad.yml}",
        "{file: bad.yml, action: patch, params: p.yml}",
    ]
    assert [item.outcome for item in run_items(applier, *items, files=files).items] == ["failed", "skipped"] * 2


@pytest.mark.parametrize(
    ("platform", "severity"), [("any", "warning"), ("openshift-4", "error"), ("openshift-3", None)]
)
@pytest.mark.parametrize(
    ("item", "text", "code"),
    [
        ("{file: f.yml}", deployment().replace("apps/v1", "extensions/v1beta1"), "legacy-api"),
        ("{file: f.yml}", "apiVersion: v1\nkind: ImageStream\nmetadata: {name: a}\n", "legacy-api"),
        ("{template: f.yml}", TEMPLATE.replace("template.openshift.io/v1", "v1"), "legacy-api"),
        ("{template: f.yml, namespace: a}", TEMPLATE.replace("{name: settings}", "{namespace: a}"), "bad-template"),
    ],
    ids=["removed", "groupless", "template", "template-namespace"],
)
def test_platforms(applier, platform, severity, item, text, code):
    run = run_items(applier, item, files={"f.yml": text}, toolchain=f"platform={platform}")
    assert (codes(run), len(run.objects)) == ([(code, severity)] if severity else [], 1)


def test_legacy_object_is_checked_for_types_only(applier):
    text = deployment('"2"').replace("apps/v1", "extensions/v1beta1").replace("selector", "rollbackTo")
    run = run_items(applier, "{file: f.yml}", files={"f.yml": text}, toolchain="platform=openshift-3")
    assert codes(run) == [("type-mismatch", "error")]


@pytest.mark.parametrize(
    ("head", "expected", "help"),
    [
        ("apiVersion: v1\nkind: Deployment", REJECTED, "apiVersion: apps/v1"),
        ("apiVersion: v1\nkind: Configmap", REJECTED, "kind: ConfigMap"),
        ("apiVersion: example.com/v1\nkind: Widget", UNVERIFIED, "oc get crd widgets.example.com"),
    ],
)
def test_kind_that_is_not_served(applier, head, expected, help):
    run = run_items(applier, "{file: f.yml}", files={"f.yml": f"{head}\nmetadata: {{name: a}}\n"})
    assert codes(run) == expected
    assert help in run.findings[0].help


def test_file_without_objects_is_refused(applier):
    assert codes(run_items(applier, "{file: f.yml}", files={"f.yml": "# later\n"})) == [("bad-template", "error")]


def test_parameters_given_to_a_plain_file(applier):
    files = {"f.yml": config_map(value="${VALUE} ${HOME}")}
    assert codes(run_items(applier, "{file: f.yml, params_from_vars: {VALUE: 1}}", files=files)) == [
        ("layer-collision", "error")
    ]


def test_seeded_template_points_into_its_seed(applier):
    seed = as_template(deployment("${N}"), "N").replace("parameters:", "metadata: {name: web}\nparameters:")
    run = run_items(
        applier, "{template: openshift//web, params_from_vars: {N: 2}}", files={"seed.yml": seed}, seed="seed.yml"
    )
    assert [(one.code, one.file, one.line) for one in run.findings] == [("type-mismatch", "seed.yml", 10)]


def test_unknown_value_is_not_verified_and_not_blamed(applier):
    template = as_template(deployment("${{N}}", "imagePullPolicy: ${N}"), "N")
    item = "{template: f.yml, params_from_vars: {N: '{{ secret }}'}}"
    run = run_items(applier, item, files={"f.yml": template}, variables=VAULT)
    assert (codes(run), run.objects[0]["spec"]["replicas"]) == (UNVERIFIED, "<unknown>")


def test_the_rest_of_an_object_with_an_unknown_value_is_checked(applier):
    template = as_template(deployment("${{N}}", "imagePullPolicy: always"), "N")
    item = "{template: f.yml, params_from_vars: {N: '{{ secret }}'}}"
    assert codes(run_items(applier, item, files={"f.yml": template}, variables=VAULT)) == REJECTED + UNVERIFIED


def test_unknown_value_that_reaches_no_object_is_no_finding(applier):
    item = "{template: t.yml, params_from_vars: {VALUE: x, UNRELATED: '{{ secret }}'}}"
    run = run_items(applier, item, variables=VAULT)
    assert (codes(run), value_of(run)) == ([], "x")


def test_generated_parameters_are_the_same_each_run(applier):
    files = {"t.yml": TEMPLATE.replace("value: unset", "generate: expression, from: '[a-z]{12}'")}
    first, second = (value_of(run_items(applier, "{template: t.yml}", files=files)) for _ in range(2))
    assert (first, len(first), first.isalpha()) == (second, 12, True)


@pytest.mark.parametrize(
    ("more", "expected"), [("", REJECTED), (", action: create", []), (", flags: --server-side", [])]
)
def test_object_too_large_for_the_copy_that_apply_keeps(applier, more, expected):
    files = {"f.yml": config_map(value="x" * 300_000)}
    assert codes(run_items(applier, f"{{file: f.yml{more}}}", files=files)) == expected


def test_legacy_definition_describes_its_kind(applier):
    definition = """\
apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  version: v1
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  validation: {openAPIV3Schema: {properties: {size: {type: integer}}}}
"""
    files = {
        "a.yml": definition,
        "b.yml": "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\nsize: x\nmore: 1",
    }
    run = run_items(applier, "{file: a.yml}", "{file: b.yml}", files=files, toolchain="platform=openshift-3")
    assert codes(run) == [("type-mismatch", "error")]


def test_deleting_a_project_request_only_warns(applier, applier_cluster):
    run = run_items(applier, "{file: ns.yml}", "{file: ns.yml, action: delete}", files={"ns.yml": PROJECT})
    assert (codes(run), applier_cluster.get("Project", "shop")["kind"]) == ([("rejected", "warning")], "Project")
