"""Tasks leave the facts that real Ansible was recorded to leave."""

import pytest

from support.answers import recorded
from support.control_cases import ANSWERS, CASES, RELEASES, VARIABLES
from support.tasks import Host, agree, our_result, write_cases


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("control")
    write_cases(root, CASES)
    return root


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("name", CASES)
def test_same_facts_and_success(root, release, name):
    ours, real = our_result(Host(root, f"ansible={release}", VARIABLES), name), recorded(ANSWERS)[release][name]
    assert agree(ours, real), f"{ours} != {real}"
