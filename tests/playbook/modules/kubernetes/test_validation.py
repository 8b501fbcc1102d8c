"""What `validate` reports. Whether the real module fails is held by the `validate_` cases in `cases.yml`."""

import pytest

from support.tasks import Host

SCALING = """\
- hosts: localhost
  tasks:
  - kubernetes.core.k8s:
      validate: {fail_on_error: true}
      definition:
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: demo}
        spec: {replicas: 2}
"""
SETTINGS = "- k8s: {kind: ConfigMap, name: a, namespace: demo, validate: %s, definition: {data: {a: %s}}}\n"


def test_each_required_field_that_a_patch_leaves_out_is_named(applier):
    selector, template = applier.check("site.yml", files={"site.yml": SCALING}).findings
    assert "has no `spec.selector`" in selector.message
    assert "has no `spec.template`" in template.message
    assert (selector.code, selector.location.line) == ("rejected", 9)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("{fail_on_error: true, version: '1.34'}", []),
        ("{fail_on_error: true, version: v1.34.1}", []),
        ("{fail_on_error: true, version: '1.28'}", ["not-verified"]),
        ("{fail_on_error: false, version: '1.28'}", []),
    ],
)
def test_the_schemas_of_another_release_are_not_known(tmp_path, options, expected):
    result = Host(tmp_path).run(SETTINGS % (options, "b"))
    assert [finding.code for finding in result.findings] == expected


def test_an_unknown_value_is_not_blamed_for_its_type(tmp_path):
    probe = "- {command: ./probe, register: answer}\n"
    result = Host(tmp_path).run(probe + SETTINGS % ("{fail_on_error: true}", "'{{ answer.stdout }}'"))
    assert [finding for finding in result.findings if finding.severity == "error"] == []
