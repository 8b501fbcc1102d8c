"""Text that is only a fault if it reaches a field."""

import pytest

from pytest_applier import assert_clean

PLAY = """\
- hosts: localhost
  vars: {nothing: null, domain: example.com, names: [a]}
  tasks:
  - kubernetes.core.k8s:
      definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: demo}, data: {value: "@"}}
"""


def check(applier, template):
    return applier.check("site.yml", files={"site.yml": PLAY.replace("@", template)}, toolchain="ansible=2.21")


@pytest.mark.parametrize(
    ("template", "code", "mended"),
    [
        ("{{ 'a' ~ nothing }}", "value-changed", "{{ 'a' ~ nothing | default('', true) }}"),
        ("{{ nothing | string | b64encode }}", "value-changed", "{{ nothing | default('', true) | b64encode }}"),
        ("{{ names | join + '.{{ domain }}' }}", "layer-collision", "{{ names | join ~ '.' ~ domain }}"),
    ],
)
def test_it_ships(applier, template, code, mended):
    assert [finding.code for finding in check(applier, template).findings] == [code]
    assert_clean(check(applier, mended))


@pytest.mark.parametrize(
    "template",
    [
        "{{ 'unset' if nothing | string == 'None' else 'set' }}",
        "{{ ('a' ~ nothing) | replace('None', '') }}",
        "{{ 'a.{{ domain }}' | replace('{{ domain }}', domain) }}",
        "{{ '{{ domain }}' }}",
        "{{ 'a' ~ '{{ not_a_variable }}' }}",
    ],
)
def test_it_is_dealt_with_or_meant(applier, template):
    assert_clean(check(applier, template))
