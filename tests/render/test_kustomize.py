"""Unmarked tests have no Kustomize on PATH, so they show what is decided before it could run."""

import os

import pytest

from pytest_applier.applier_role.kustomize import render_kustomize

from support.charts import CONFIG_MAP, Workspace
from support.errors import finding_of

URL = "https://bases.invalid/a.yaml"
PATCHER = f"{{apiVersion: builtin, kind: PatchTransformer, metadata: {{name: a}}, path: '{URL}'}}"


@pytest.fixture
def space(tmp_path, monkeypatch):
    workspace = Workspace(tmp_path, monkeypatch)
    workspace.write({"base/kustomization.yaml": "resources: [settings.yaml]\n", "base/settings.yaml": CONFIG_MAP})
    (workspace.outside / "kustomization.yaml").write_text("resources: []\n")
    return workspace


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("resources: [../../outside]", "not-verified", "outside the project"),
        ("Bases: [../link]", "not-verified", "outside the project"),
        ("components: [../../outside]\ncomponents: []", "not-verified", "outside the project"),
        ("resources: []\n<<: {resources: [../../outside]}", "not-verified", "outside the project"),
        ("configMapGenerator: [{files: [a=../link/kustomization.yaml]}]", "not-verified", "outside the project"),
        ("resources: [github.com/example/app/base]", "not-verified", "offline"),
        ("resources: ['file:///srv/app']", "not-verified", "only plain `http`"),
        ("resources: ['git@bases.invalid:a/b']", "not-verified", "only plain `http`"),
        (f"resources: ['{URL}?ref=--option']", "not-verified", "only plain `http`"),
        (f"patches: [{{path: '{URL}'}}]", "not-verified", "offline"),
        (f'transformers: ["{PATCHER}"]', "not-verified", "offline"),
        ("transformers: [patcher.yaml]", "not-verified", "offline"),
        ("transformers: [../base]", "not-verified", "computes settings"),
        ("resources: [../bsae]", "bad-source", "`base` is beside it"),
        ("resources: [..]", "bad-source", "no `kustomization.yaml`"),
        ("resources: [", "bad-template", "invalid YAML"),
        ('patches: [{path: "a\\0"}]\nresources: ["a\\0"]', "bad-source", "NUL"),
    ],
)
def test_refused_before_kustomize_runs(space, text, code, words):
    space.write({"app/kustomization.yaml": text, "app/patcher.yaml": PATCHER})
    os.symlink(space.outside, space.root / "link")
    finding = finding_of(space.render, render_kustomize, "app")
    assert (finding.code, os.path.dirname(finding.file)) == (code, str(space.root / "app"))
    assert words in finding.message + finding.help


@pytest.mark.parametrize(
    ("typed", "code", "words"),
    [
        ("base", "not-verified", "on `PATH`"),
        ("base/kustomization.yaml", "bad-source", "takes a folder"),
        ("../outside", "not-verified", "outside the project"),
        (URL, "not-verified", "offline"),
        ("[base]", "bad-item", "a list"),
    ],
)
def test_the_item_itself(space, typed, code, words):
    finding = finding_of(space.render, render_kustomize, typed)
    assert (finding.code, finding.file) == (code, "/inventory.yml")
    assert words in finding.message + finding.help


@pytest.mark.oracle
@pytest.mark.parametrize("name", ["kustomize", "kubectl", "oc"])
def test_an_overlay(space, name):
    space.install(name)
    overlay = f"resources: [../base]\nnamePrefix: dev-\ncommonAnnotations: {{path: '{URL}'}}\n"
    space.write({"-app/kustomization.yaml": overlay})
    [node] = space.render(render_kustomize, "-app")
    assert node.value["metadata"] == {"name": "dev-settings", "annotations": {"path": URL}}
    assert node.at(("data", "level")).location[:2] == (str(space.root / "base/settings.yaml"), 6)
    assert node.at(("metadata", "name")).location.file == str(space.root / "-app/kustomization.yaml")


@pytest.mark.oracle
@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        ("resource: [../base]", "bad-template", "unknown field"),
        ("resources: [.]", "bad-template", "cycle"),
        ("resources: [../base]\npatches: [{path: absent.yaml}]", "bad-source", "absent.yaml"),
        ("helmCharts: [{name: web}]", "bad-template", "--enable-helm"),
        ("generators: [plugin.yaml]", "bad-template", "plugin"),
    ],
)
def test_a_kustomization_that_fails(space, text, code, words):
    space.install("kustomize")
    plugin = "apiVersion: a/v1\nkind: A\nmetadata:\n  name: a\n  annotations:\n"
    plugin += "    config.kubernetes.io/function: 'exec: {path: ./run}'\n"
    marker = space.outside / "ran"
    space.write({"app/kustomization.yaml": text, "app/plugin.yaml": plugin, "app/run": f"#!/bin/sh\n: > {marker}\n"})
    (space.root / "app/run").chmod(0o755)
    finding = finding_of(space.render, render_kustomize, "app")
    assert (finding.code, finding.file) == (code, str(space.root / "app/kustomization.yaml")), finding
    assert words in finding.message
    assert not marker.exists()
