"""Unmarked tests have no Helm on PATH, so they show what is decided before it could run."""

import functools
import http.server
import os
import shutil
import sys
import threading

import pytest

from pytest_applier.applier_role.helm_command import installed_namespace, render_item
from pytest_applier.inventory.ansible_yaml import load_text
from pytest_applier.render import programs
from pytest_applier.render.editing import with_members
from pytest_applier.render.helm_release import HelmSetup
from pytest_applier.render.network import Network
from pytest_applier.values.findings import unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import reasons, unknown

from support.charts import CHART, CONFIG_MAP, Workspace
from support.errors import finding_of

ITEM = "name: demo\nchart: chart\n"


def render_helm(helm, project, workdir, offline):
    return render_item(helm, HelmSetup(project, workdir, Network.of_item(offline))).objects


@pytest.fixture
def space(tmp_path, monkeypatch):
    workspace = Workspace(tmp_path, monkeypatch)
    workspace.write(CHART)
    (workspace.outside / "values.yaml").write_text("level: secret\n")
    return workspace


@pytest.fixture
def helm(space):
    space.install("helm")
    return functools.partial(space.render, render_helm)


def pack(space, to):
    shutil.move(shutil.make_archive(space.outside / "packed", "gztar", space.root, "chart"), space.root / to)


@pytest.mark.parametrize(
    ("typed", "code", "words"),
    [
        (ITEM, "not-verified", "kubernetes-helm"),
        (ITEM + "flags: --post-renderer ./x", "not-verified", "`--post-renderer`"),
        (ITEM + "flags: --output-dir=out", "not-verified", "`--output-dir`"),
        (ITEM + "flags: --dependency-update", "not-verified", "`--dependency-update`"),
        (ITEM + "flags: --name-template x", "not-verified", "`--name-template`"),
        (ITEM + "flags: -if x", "not-verified", "`-if`"),
        (ITEM + "flags: '| sort'", "not-verified", "needs a shell"),
        (ITEM + "flags: --set a=$HOME", "not-verified", "expands"),
        (ITEM + "action: template --enable-dns", "not-verified", "`--enable-dns`"),
        (ITEM + "action: plugin", "not-verified", "`plugin`"),
        (ITEM + "flags: -f../outside/values.yaml", "not-verified", "outside the project"),
        (ITEM + "flags: --set-file a=chart/values.yaml,b=../outside/values.yaml", "not-verified", "outside"),
        (ITEM + "values_param: ['chart/values.yaml,../outside/values.yaml']", "not-verified", "outside"),
        (ITEM + "values_param: ['file:///values.yaml']", "not-verified", "only `http`"),
        (ITEM + "values_param: ['https://user:hunter2@charts.invalid/v.yaml']", "not-verified", "offline"),
        (ITEM + "values_param: [chart/value.yaml]", "bad-source", "`values.yaml` is beside it"),
        (ITEM + "values_param: chart/values.yaml", "bad-item", "must be a list"),
        (ITEM + 'set_param: ["a=it\'s"]', "bad-item", "apostrophe"),
        (ITEM + "version: 1.2", "bad-item", "quotes"),
        (ITEM + "flags: --set", "bad-item", "needs a value"),
        ("name: Test Chart\nchart: chart", "bad-item", "space"),
        ("name: demo", "bad-item", "no `chart`"),
        ("chart", "bad-item", "mapping"),
        ("name: demo\nchart: ./chrat", "bad-source", "`chart` is beside it"),
        ("name: demo\nchart: chart/templates", "bad-source", "Chart.yaml"),
        ("name: demo\nchart: chart/values.yaml", "bad-source", "not a chart"),
        ("name: demo\nchart: my chart", "bad-source", "two arguments"),
        ("name: demo\nchart: ../outside", "not-verified", "outside the project"),
        ("name: demo\nchart: stable/db", "not-verified", "`helm.repos`"),
        ("name: demo\nchart: oci://charts.invalid/db", "not-verified", "offline"),
        ("name: demo\nchart: a/db\nrepos: [{name: a, url: 'https://charts.invalid'}]", "not-verified", "offline"),
    ],
)
def test_refused_before_helm_runs(space, typed, code, words):
    finding = finding_of(space.render, render_helm, typed)
    assert (finding.code, finding.file) == (code, "/inventory.yml")
    assert words in finding.message + finding.help
    assert "hunter2" not in repr(finding)


@pytest.mark.parametrize(("target", "words"), [("../../outside/values.yaml", "outside the project"), (".", "holds it")])
def test_a_link_in_a_chart(space, target, words):
    os.symlink(target, space.root / "chart/link")
    assert words in finding_of(space.render, render_helm, ITEM).message


@pytest.mark.parametrize("packed", [False, True])
def test_a_schema_that_refers_to_another_document(space, packed):
    space.write({"chart/values.schema.json": '{"properties": {"a": {"$ref": "../../outside/schema.json"}}}'})
    if packed:
        (space.root / "chart/charts").mkdir()
        pack(space, "chart/charts/inner.tgz")
        (space.root / "chart/values.schema.json").unlink()
    assert "refers to another document" in finding_of(space.render, render_helm, ITEM).message
    assert "Helm is missing" in finding_of(space.render, render_helm, ITEM + "flags: --skip-schema-validation").message


def test_uninstall_gives_nothing(space):
    assert space.render(render_helm, "name: demo\naction: uninstall") == []


@pytest.mark.parametrize(
    ("typed", "namespace"),
    [("namespace: a", None), ("action: install", ""), ("action: upgrade -i\nnamespace: a\nflags: -n b", "b")],
)
def test_installed_namespace(typed, namespace):
    assert installed_namespace(load_text(ITEM + typed, "/inventory.yml")) == namespace


def test_a_program_gets_none_of_the_users_settings(monkeypatch):
    monkeypatch.setenv("HELM_PLUGINS", "/users/plugins")
    monkeypatch.setenv("TOKEN", "hunter2")
    script = (
        "import os; print(os.environ, os.listdir(os.environ['HELM_PLUGINS']), open(os.environ['KUBECONFIG']).read())"
    )
    output = programs.run_program([sys.executable, "-S", "-c", script], None, uses_network=True).output
    assert output.endswith(" [] \n")
    assert "hunter2" not in output


@pytest.mark.parametrize(
    ("script", "seconds", "words"),
    [("while True: print('x' * 99999)", 30, "of output"), ("import time; time.sleep(30)", 0.1, "0.1 s")],
)
def test_a_program_is_stopped_at_a_limit(monkeypatch, script, seconds, words):
    monkeypatch.setattr(programs, "WALL_SECONDS", seconds)
    finding = finding_of(programs.run_program, [sys.executable, "-S", "-c", script], None, uses_network=False)
    assert finding.code == "not-verified"
    assert words in finding.message


@pytest.mark.oracle
class TestWithHelm:
    def test_values_and_places(self, space, helm):
        space.write({"chart/values.schema.json": '{"$schema": "http://json-schema.org/draft-07/schema#"}'})
        [node] = helm(f"name: demo\nchart: {space.root}/chart\nnamespace: a\ntimeout: 5m\nset_param:\n- level=3")
        assert (node.value["metadata"], node.value["data"]) == ({"name": "demo"}, {"namespace": "a", "level": 3})
        level = node.at(("data", "level"))
        assert level.location[:2] == (str(space.root / "chart/templates/settings.yaml"), 8)
        assert [source.location[:2] for source in node.sources] == [("/inventory.yml", 6)]

    @pytest.mark.parametrize(
        ("typed", "level"),
        [
            ("values_param: [my values.yaml]", "file"),
            ("values_param: [my values.yaml]\nflags: --wait --set 'level=a b' --kubeconfig x", "a b"),
            ("flags: --set-file=level=level.txt", "text"),
        ],
    )
    def test_options(self, space, helm, typed, level):
        space.write({"my values.yaml": "level: file", "level.txt": "text"})
        assert helm(ITEM + typed)[0].value["data"]["level"] == level

    def test_an_install_brings_definitions_and_no_tests(self, space, helm):
        hook = CONFIG_MAP.replace("name: settings", "name: test\n  annotations: {helm.sh/hook: test}")
        space.write({"chart/crds/a.yaml": CONFIG_MAP.replace("settings", "crd"), "chart/templates/test.yaml": hook})
        installed = helm(ITEM + "action: upgrade --install\nnamespace: new\nflags: --create-namespace")
        assert [node.value["metadata"]["name"] for node in installed] == ["new", "crd", "demo"]
        assert [node.value["metadata"]["name"] for node in helm(ITEM)] == ["demo", "test"]

    def test_a_name_that_starts_with_a_dash_stays_a_name(self, space, helm):
        finding = finding_of(helm, f"name: --output-dir={space.outside}/out\nchart: chart")
        assert (finding.code, finding.line) == ("bad-item", 1)
        assert not (space.outside / "out").exists()

    @pytest.mark.parametrize(
        ("files", "code", "place"),
        [
            ({"chart/templates/a.yaml": "\n{{ required `say a` .Values.a }}"}, "bad-template", ("a.yaml", 2)),
            ({"chart/templates/a.yaml": "\n\n{{ .Values.a.b }}"}, "bad-template", ("a.yaml", 3)),
            ({"chart/templates/a.yaml": "a: b: c"}, "bad-template", ("a.yaml", None)),
            ({"chart/values.schema.json": '{"required": ["a"]}'}, "bad-parameter", ("inventory.yml", 1)),
            (
                {"chart/Chart.yaml": CHART["chart/Chart.yaml"] + "dependencies: [{name: db, version: 1.0.0}]"},
                "bad-source",
                ("inventory.yml", 2),
            ),
            ({"chart/templates/a.yaml": "{{ repeat 2000000000 `x` }}"}, "not-verified", ("inventory.yml", 2)),
            (
                {"chart/templates/a.yaml": "{{ range 1000000000000 }}{{ end }}"},
                "not-verified",
                ("inventory.yml", 2),
            ),
        ],
    )
    def test_a_chart_that_fails(self, space, helm, files, code, place):
        space.write(files)
        finding = finding_of(helm, ITEM)
        assert (finding.code, os.path.basename(finding.file), finding.line) == (code, *place), finding

    def test_an_unknown_value(self, helm):
        secret = unknown(unverified("a vault value is not read"))
        pairs = Traced.sequence([secret.becomes(f"level={secret.value}")])
        [node] = helm(with_members(load_text(ITEM, "/inventory.yml"), {"set_param": pairs}))
        assert node.value["data"]["level"] == secret.value
        assert reasons(node.at(("data", "level"))) == [secret.finding]

    def test_a_repository(self, space, helm, monkeypatch):
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        pack(space, "web.tgz")
        space.write({"index.yaml": "apiVersion: v1\nentries: {web: [{name: web, version: 1.0.0, urls: [web.tgz]}]}"})
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=space.root)
        with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            item = f"name: demo\nrepos: [{{name: mine, url: 'http://127.0.0.1:{server.server_port}'}}]\nchart: mine/"
            try:
                [node] = helm(item + "web", offline=False)
                absent = finding_of(helm, item + "db", offline=False)
                (space.root / "index.yaml").unlink()
                no_index = finding_of(helm, item + "web", offline=False)
            finally:
                server.shutdown()
        assert (node.value["data"]["level"], node.location.line) == ("info", 3)
        assert (absent.code, no_index.code) == ("bad-source", "bad-source")


def test_a_program_whose_group_has_just_ended_is_still_stopped(monkeypatch):
    def gone(*_):
        raise ProcessLookupError

    monkeypatch.setattr(os, "killpg", gone)
    monkeypatch.setattr(programs, "WALL_SECONDS", 0.1)
    command = [sys.executable, "-S", "-c", "import time; time.sleep(30)"]
    assert finding_of(programs.run_program, command, None, uses_network=False).code == "not-verified"
