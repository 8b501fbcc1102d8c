"""Kinds that end in `List`, as kubernetes.core 5.4.1 treats them on a real server."""

import pytest

from support.tasks import Host

OBJECT = "{apiVersion: v1, kind: Namespace, metadata: {name: a}}"


@pytest.mark.parametrize(
    ("rest", "codes"),
    [
        (f"items: [{OBJECT}]", []),
        ("items: []", []),
        ("metadata: {}", []),
        (f"itmes: [{OBJECT}]", ["bad-template"]),
        (f"objects: [{OBJECT}]", ["bad-template"]),
        ("items: null", ["bad-template"]),
    ],
)
def test_the_items_of_a_list(tmp_path, rest, codes):
    result = Host(tmp_path, "ansible=2.18").run(f"- k8s: {{definition: {{apiVersion: v1, kind: List, {rest}}}}}")
    assert [finding.code for finding in result.findings] == codes


@pytest.mark.parametrize(("kind", "codes"), [("ConfigMapList", ["bad-item"]), ("List", ["bad-item"]), ("NoneList", [])])
def test_reading_a_list_kind_fails(tmp_path, kind, codes):
    result = Host(tmp_path, "ansible=2.18").run(f"- k8s_info: {{kind: {kind}, namespace: demo}}")
    assert [finding.code for finding in result.findings] == codes
