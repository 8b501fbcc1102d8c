"""Finding a project's manifests and definitions."""

import pytest
import yaml

from pytest_applier.cluster.custom.definitions import find_definition
from pytest_applier.cluster.custom.search import find_manifests

from support.clusters import config_map, manifest, widget, widget_definition


def test_resources_are_found_with_their_places(project, write, tmp_path):
    other = manifest("other.example/v1", "Widget", "other")
    several = write("a/several.yml", yaml.safe_dump_all([config_map("c"), other, widget("second")]))
    write("b/list.json", {"apiVersion": "v1", "kind": "List", "items": [widget("listed")]})
    write("c/tasks.yml", [{"k8s": {"definition": widget("in-a-task")}}])
    write("c/template.yml", "apiVersion: example.com/v1\nkind: Widget\nspec: {{ spec }}\n")
    write("venv/pyvenv.cfg", "")
    write("venv/w.yml", widget("installed"))
    found = find_manifests(project, str(tmp_path), "example.com", "Widget")
    assert [each.value["metadata"]["name"] for each in found] == ["second", "listed"]
    line = found[0].at(["metadata", "name"]).location.line
    assert project.texts[several].splitlines()[line - 1] == "  name: second"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_definition_is_found_however_it_was_saved(project, write, tmp_path, encoding, line_end):
    text = "---\n" + yaml.safe_dump_all([config_map("c"), widget_definition()])
    write("crd.yaml", text.replace("\n", line_end).encode(encoding))
    assert find_definition(project, str(tmp_path), "example.com", "Widget").value == widget_definition()


@pytest.mark.parametrize(
    ("taken", "other"),
    [
        ("config/crd/bases/w.yaml", "a.yaml"),
        ("deep/er/still/w.yaml", "releases/2.0.0/w.yaml"),
        ("releases/2.10.0/w.yaml", "releases/2.9.1/w.yaml"),
        ("releases/1.0/w.yaml", "tests/config/crd/w.yaml"),
    ],
)
def test_of_several_copies_the_current_one_is_taken(project, write, tmp_path, taken, other):
    write(other, widget_definition())
    patch = {**widget_definition(), "spec": {"conversion": {"strategy": "Webhook"}}}
    write("config/crd/a-patch.yaml", patch)
    path = write(taken, widget_definition())
    assert find_definition(project, str(tmp_path), "example.com", "Widget").location.file == path


def test_a_link_out_of_the_project_is_not_read(project, tmp_path, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "w.yml").write_text(yaml.safe_dump(widget()))
    (tmp_path / "file.yml").symlink_to(outside / "w.yml")
    (tmp_path / "folder").symlink_to(outside)
    assert find_manifests(project, str(tmp_path), "example.com", "Widget") == []
