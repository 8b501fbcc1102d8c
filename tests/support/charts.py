"""Small projects for the Helm and Kustomize tests."""

import os

from pytest_applier.inventory.ansible_yaml import load_text
from pytest_applier.project import Project

from support.files import write_files
from support.oracles import program

CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  level: info\n"
CHART = {
    "chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
    "chart/values.yaml": "level: info\n",
    "chart/templates/settings.yaml": (
        "{{- /* settings */}}\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\n"
        "data:\n  namespace: {{ .Release.Namespace }}\n  level: {{ .Values.level }}\n"
    ),
}


class Workspace:
    """A project whose path holds a space, with a folder beside it that lies outside."""

    def __init__(self, folder, monkeypatch):
        self.root = folder / "my project"
        self.outside = folder / "outside"
        self.bin = folder / "bin"
        for made in self.root, self.outside, self.bin:
            made.mkdir()
        monkeypatch.setenv("PATH", str(self.bin))

    def install(self, name):
        os.symlink(program(name), self.bin / name)

    def write(self, files):
        write_files(self.root, files)

    def render(self, function, typed, offline=True):
        value = load_text(typed, "/inventory.yml") if isinstance(typed, str) else typed
        return function(value, Project([str(self.root)], str(self.root)), str(self.root), offline)
