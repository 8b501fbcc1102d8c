"""From the options to the verdicts."""

import json

import pytest
import yaml

from support.clusters import route, widget, widget_definition


def inventory(*objects):
    content = [{"name": str(n), "file": f"{{{{ inventory_dir }}}}/../{n}.yml"} for n in range(len(objects))]
    return {
        "inventory/hosts": "[seed-hosts]\nlocalhost\n",
        "inventory/group_vars/all.yml": yaml.safe_dump(
            {"openshift_cluster_content": [{"object": "app", "content": content}]}
        ),
        **{f"{n}.yml": yaml.safe_dump(body) for n, body in enumerate(objects)},
    }


def codes(run):
    return [finding.code for finding in run.findings]


def test_a_definition_that_lies_in_the_project_is_used(applier):
    files = {**inventory(widget(size="1")), "deploy/crd.yaml": yaml.safe_dump(widget_definition())}
    assert codes(applier.run(files=files)) == ["type-mismatch"]


def test_an_inventory_that_creates_its_definition_is_clean(applier):
    assert codes(applier.run(files=inventory(widget_definition(), widget(size=1)))) == []


def test_schemas_are_taken_from_the_flag(applier, write, tmp_path):
    write("schemas/example.com/widget_v1.json", json.dumps({"properties": {"spec": {"required": ["size"]}}}))
    assert codes(applier.run(files=inventory(widget(a=1)), schemas=[tmp_path / "schemas"])) == ["rejected"]


@pytest.mark.parametrize(("platform", "expected"), [("openshift-4", []), ("kubernetes", ["rejected"])])
def test_the_platform_decides_whether_a_route_is_served(applier, platform, expected):
    assert codes(applier.run(files=inventory(route()), toolchain=f"platform={platform}")) == expected


def test_a_playbook_gets_its_schema_from_a_url(applier, applier_http):
    schema = json.dumps({"properties": {"spec": {"properties": {"size": {"type": "integer"}}}}})
    base = applier_http.serve("schemas/example.com/widget_v1.json", schema).removesuffix("/example.com/widget_v1.json")
    task = {"kubernetes.core.k8s": {"definition": widget(namespace="default", size="1")}}
    files = {"site.yml": yaml.safe_dump([{"hosts": "localhost", "tasks": [task]}])}
    assert codes(applier.check("site.yml", files=files, schemas=[base])) == ["type-mismatch"]
