"""Our evaluation against real Ansible on Python 3."""

import pytest

from support import real_playbook, templating_questions
from support.real_templar import disagreements

pytestmark = pytest.mark.oracle


@pytest.mark.parametrize("toolchain", ["2.7", "2.9-py3", "2.9-native", "2.18", "2.18-native", "2.21"])
def test_catalogue_and_generated_expressions(toolchain, tmp_path, monkeypatch):
    monkeypatch.setenv("APPLIER_TEST_SET", "from the environment")
    templating_questions.write_files(tmp_path)
    groups = templating_questions.catalogue(toolchain) + templating_questions.generated(seed=1, groups=30)
    assert "\n".join(disagreements(toolchain, groups, tmp_path)) == ""


@pytest.mark.parametrize("toolchain", ["2.7", "2.9-native", "2.18", "2.18-native", "2.21"])
def test_a_playbook(toolchain, tmp_path):
    assert real_playbook.ours(toolchain, tmp_path) == real_playbook.real(toolchain, tmp_path)
