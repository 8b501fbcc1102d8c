"""`--applier-export`, and the marks in `--applier-render`."""

import random
import subprocess

import pytest
import yaml

from support import corpus
from support.inventories import SECRET_TEMPLATE, TEMPLATE, config_map, deployment, of_items, setting
from support.oracles import program
from support.servers import real_provider

EXPORT = ("--applier-inventory", "--applier-export=out")
OPENSHIFT = """\
{apiVersion: v1, kind: RoleBinding, metadata: {name: edit, namespace: shop}, roleRef: {name: edit},
 groupNames: [devs], userNames: null}
---
{apiVersion: v1, kind: ProjectRequest, metadata: {name: shop}, displayName: Shop}
---
{apiVersion: v1, kind: ImageStream, metadata: {name: web, namespace: shop, uid: a, typo: b}, status: {}}
"""
UNFIT = of_items(
    "{name: secret, template: s.yml, params_from_vars: {VALUE: tr0ub4dor}}",
    "{name: generated, template: g.yml, params_from_vars: {NAME: generated}}",
    setting("\"{{ lookup('pipe', 'id') }}\"", "unknown"),
    setting("'at {{ now() }}'", "time"),
    setting("x", "plain"),
    files={
        "s.yml": SECRET_TEMPLATE,
        "g.yml": TEMPLATE.replace("value: unset", "generate: expression, from: '[a-z]{12}'"),
    },
)


def exported(folder):
    names = yaml.safe_load((folder / "kustomization.yaml").read_text())["resources"]
    assert {path.name for path in folder.glob("*.yaml")} == {*names, "kustomization.yaml"}
    return [yaml.safe_load((folder / name).read_text()) for name in names]


def test_openshifts_kinds_become_kubernetes_in_an_order_that_applies(gate):
    gate.write(of_items("{file: f.yml}", files={"f.yml": OPENSHIFT})).run(*EXPORT)
    rbac = "rbac.authorization.k8s.io"
    assert exported(gate.path / "out") == [
        {
            "apiVersion": "v1",
            "kind": "Namespace",
            "metadata": {"name": "shop", "annotations": {"openshift.io/display-name": "Shop"}},
        },
        {
            "apiVersion": f"{rbac}/v1",
            "kind": "RoleBinding",
            "metadata": {"name": "edit", "namespace": "shop"},
            "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": "edit"},
            "subjects": [{"kind": "Group", "name": "devs", "apiGroup": rbac}],
        },
        {
            "apiVersion": "image.openshift.io/v1",
            "kind": "ImageStream",
            "metadata": {"name": "web", "namespace": "shop"},
        },
    ]


def test_final_state_has_nothing_that_the_server_adds(gate):
    files = {"d.yml": deployment(), "p.yml": "spec: {replicas: 3}", "g.yml": config_map("gone")}
    items = "{file: d.yml}", "{file: d.yml, action: patch, params: p.yml}", "{file: g.yml}"
    gate.write(of_items(*items, files=files)).run(*EXPORT)
    gate.write(of_items(*items, "{file: g.yml, action: delete}") | {"out/README": "mine"}).run(*EXPORT, "-k", "nothing")
    expected = yaml.safe_load(deployment(3)) | {"metadata": {"name": "web", "namespace": "default"}}
    assert (exported(gate.path / "out"), (gate.path / "out/README").read_text()) == ([expected], "mine")


def test_what_is_secret_or_made_up_is_left_out_and_listed(gate):
    result = gate.write(UNFIT).run(*EXPORT)
    assert [one["metadata"]["name"] for one in exported(gate.path / "out")] == ["plain"]
    reasons = [
        "left out: Secret/settings in default: `stringData.value` holds a secret",
        "left out: ConfigMap/generated in default: `data.value` holds a generated value",
        "left out: ConfigMap/unknown in default: `data.value` holds an unknown value",
        "left out: ConfigMap/time in default: `data.value` holds the time",
    ]
    result.stdout.fnmatch_lines(["export: 1 object in out, and 4 left out", *(f"  {one}" for one in reasons)])
    assert (gate.path / "out/kustomization.yaml").read_text().splitlines()[:4] == [f"# {one}" for one in reasons]


def test_write_under_an_unknown_condition_is_left_out(gate):
    task = "  - kubernetes.core.k8s: {kind: Namespace, name: %s}\n"
    play = "- hosts: localhost\n  tasks:\n" + task % "sure" + task % "maybe" + "    when: lookup('pipe', 'id') == 'a'"
    result = gate.write({"site.yml": play}).run("--applier-check=site.yml", "--applier-export=out")
    assert [one["metadata"]["name"] for one in exported(gate.path / "out")] == ["sure"]
    result.stdout.fnmatch_lines(["  left out: Namespace/maybe: *a condition that is not known"])


def test_render_marks_each_such_value(gate):
    result = gate.write(UNFIT).run("--applier-inventory", "--applier-render=out")
    comments = [path.read_text().splitlines()[1] for path in sorted((gate.path / "out/inventory").iterdir())]
    assert comments == [
        "# `stringData.value`: a secret",
        "# `data.value`: a stand-in, the same in every copy of the project, for a generated value",
        "# `data.value`: `<unknown>` stands for an unknown value",
        "# `data.value`: a stand-in, the same in every copy of the project, for the time",
        "apiVersion: v1",
    ]
    result.stdout.fnmatch_lines([f"rendered inventory/000*.yml: {comment[2:]}" for comment in comments[:4]])


def test_folder_that_it_did_not_write_is_refused(gate):
    result = gate.write(of_items(setting("x")) | {"out/kustomization.yaml": "mine"}).run(*EXPORT)
    assert (result.ret, [path.read_text() for path in (gate.path / "out").iterdir()]) == (1, ["mine"])
    result.stdout.fnmatch_lines(["*is not empty, and no export wrote it"])


def test_targets_get_a_folder_each_and_an_incomplete_run_changes_none(gate):
    gate.write(of_items(setting("x")), "a").write(of_items(setting("x")), "b").run(*EXPORT)
    gate.write({"b/inventory/group_vars/seed-hosts.yml": "a: ["}).run(*EXPORT)
    assert [len(exported(folder)) for folder in (gate.path / "out").glob("?-inventory-*")] == [1, 1]


@pytest.mark.oracle
def test_the_corpus_builds_with_kustomize_and_applies_in_order(gate):
    from pytest_applier.cluster.backend import Refusal, WriteOptions

    applied, refused = 0, []
    for number, entry in enumerate(corpus.entries()):
        folder = gate.path / f"out{number}"
        gate.run(
            *corpus.flags(entry, gate.path), f"--applier-export={folder}", "-q", "--tb=no", "-p", "no:cacheprovider"
        )
        if not folder.exists() or not (objects := exported(folder)):
            continue
        built = subprocess.run([program("kustomize"), "build", folder], capture_output=True, text=True)
        assert built.returncode == 0, (entry.name, built.stderr)
        in_order = list(yaml.load_all(built.stdout, yaml.CSafeLoader))
        assert list(map(name_of, in_order)) == list(map(name_of, objects))
        cluster = real_provider().fresh()
        made = {one["metadata"]["name"] for one in objects if one["kind"] == "Namespace"}
        for assumed in {one["metadata"].get("namespace", "default") for one in objects} - made:
            cluster.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": assumed}})
        for body in in_order:
            resource = cluster.backend.resource(body["apiVersion"], body["kind"])
            if resource and not resource.group.endswith("openshift.io") and not resource.custom:
                try:
                    cluster.backend.create(resource, body, name_of(body)[1], WriteOptions(field_validation="Strict"))
                    applied += 1
                except Refusal as refusal:
                    refused += [(entry.name, name_of(body), refusal.message)] if refusal.status != 409 else []
        cluster.close()
    assert (refused, applied > 100) == ([], True)


def name_of(body):
    return body["kind"], body["metadata"].get("namespace", ""), body["metadata"]["name"]


def test_a_stand_in_marks_only_its_own_field_of_a_template(gate):
    template = config_map("made", '"id-{{ 99999 | random }}"') + "  hash: {{ key | hash('md5') }}x\n  size: '5'\n"
    tasks = "[{kubernetes.core.k8s: {namespace: a, definition: \"{{ lookup('template', 'f.j2') | from_yaml }}\"}}]"
    play = f"- hosts: localhost\n  vars: {{key: \"{{{{ lookup('password', '/dev/null') }}}}\"}}\n  tasks: {tasks}"
    gate.write({"site.yml": play, "f.j2": template}).run("--applier-check=site.yml", "--applier-render=out")
    (rendered,) = (gate.path / "out").glob("*/*.yml")
    marked = [line.partition(":")[0] for line in rendered.read_text().splitlines() if line.startswith("#")]
    assert marked == ["# `data.value`", "# `data.hash`"]


@pytest.mark.slow
def test_malformed_objects_crash_no_output(applier, tmp_path):
    chance = random.Random(3)
    sound = [*yaml.safe_load_all(OPENSHIFT), *map(yaml.safe_load, (deployment(), config_map(), SECRET_TEMPLATE))]
    sound.append(yaml.safe_load(deployment().replace("apps/v1", "extensions/v1beta1")))

    def spoilt(value):
        if not isinstance(value, dict) or not value or chance.random() < 0.25:
            return chance.choice([3, "text", None, [1], {}, {1: 2}, True, [{"name": []}]])
        key = chance.choice(list(value))
        return {**value, key: spoilt(value[key])}

    for number in range(150):
        body = chance.choice(sound)
        files = {name: yaml.dump(one) for name, one in zip("abc", (spoilt(body), spoilt(body), body), strict=True)}
        actions = chance.choices(["apply", "apply", "create", "replace", "delete", "patch, params: b"], k=3)
        items = [f"{{file: {chance.choice('abc')}, action: {action}}}" for action in actions]
        folders = {name: tmp_path / f"{name}{number}" for name in ("export", "render")}
        applier.run(files=of_items(*items, files=files), **folders)
        assert (folders["export"] / "kustomization.yaml").exists()
