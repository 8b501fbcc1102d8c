"""A variable that generates its value on every read."""

import pytest

PLAYBOOK = """
- hosts: localhost
  gather_facts: false
  vars:
    password: "{{ lookup('password', '/dev/null') }}"
    kept: "{{ lookup('password', 'kept.txt') }}"
    one: "a{{ password }}"
    other: "b{{ password }}"
    login: {user: web, password: "{{ lookup('password', '/dev/null') }}"}
  tasks:
    - %s
    - k8s:
        namespace: default
        definition: {apiVersion: v1, kind: Secret, metadata: {name: "{{ item }}"}, stringData: {a: "%s"}}
      loop: [first, second]
    - k8s:
        namespace: default
        definition: {apiVersion: v1, kind: Secret, metadata: {name: third}, stringData: {a: "%s"}}
"""


@pytest.mark.parametrize("toolchain", ["ansible=2.18", "ansible=2.21"])
@pytest.mark.parametrize(
    ("before", "first", "second", "warns"),
    [
        ("debug:", "{{ password }}", "{{ password }}", True),
        ("debug:", "{{ one }}", "{{ password | b64encode }}", True),
        ("debug:", "{{ login.password }}", "{{ login.password }}", True),
        ('set_fact: {password: "{{ password }}"}', "{{ one }}", "{{ password }}", False),
        ("debug:", "{{ login.password }}", "{{ login.user }}", False),
        ("debug:", "{{ one }}", "{{ other }}", False),
        ("debug:", "{{ kept }}", "{{ kept }}", False),
        ("debug:", "{{ password }}", "text", False),
    ],
)
def test_two_places_that_should_agree_warn_once(applier, toolchain, before, first, second, warns):
    run = applier.check("site.yml", files={"site.yml": PLAYBOOK % (before, first, second)}, toolchain=toolchain)
    assert [(finding.code, finding.severity) for finding in run.findings] == [("value-changed", "warning")] * warns
