"""The answers are those that the runner's own tests expect (operator-framework/ansible-operator-plugins)."""

import pytest

from pytest_applier.operators.keys import to_snake


@pytest.mark.parametrize(
    ("key", "converted"),
    [
        ("var", "var"),
        ("888", "888"),
        ("k8s_var", "k8s_var"),
        ("_k8s_var", "_k8s_var"),
        ("k8s var", "k8s_var"),
        ("ThisShouldHaveUnderscores", "_this_should_have_underscores"),
        ("sizeK8sBuckets", "size_k8s_buckets"),
        ("_CanYou_Handle_mixedVars", "_can_you_handle_mixed_vars"),
        ("this_should_be_a_noop", "this_should_be_a_noop"),
        ("egressIPs", "egress_ips"),
        ("egressIPsEgress", "egress_ips_egress"),
        ("egressIPsegress", "egress_ips_egress"),
        ("IPsegress", "_ips_egress"),
        ("egressIP", "egress_ip"),
        ("egressIPEgress", "egress_ip_egress"),
        ("egressIPegress", "egress_ip_egress"),
        ("URLegressIPEgressHTTP", "url_egress_ip_egress_http"),
        ("URLsegressIPsEgressHTTPs", "_urls_egress_ips_egress_https"),
    ],
)
def test_it_converts_as_the_runner_does(key, converted):
    assert to_snake(key) == converted
