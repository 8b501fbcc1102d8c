"""Our model of Ansible 2.9 on Python 2.7 against the real thing."""

import pytest

from support import real_playbook, templating_questions
from support.real_templar import disagreements

pytestmark = pytest.mark.oracle


def test_catalogue_and_generated_expressions(tmp_path, monkeypatch):
    monkeypatch.setenv("APPLIER_TEST_SET", "from the environment")
    templating_questions.write_files(tmp_path)
    groups = templating_questions.catalogue("2.9-py2") + templating_questions.generated(seed=1, groups=30)
    assert "\n".join(disagreements("2.9-py2", groups, tmp_path)) == ""


def test_a_playbook(tmp_path):
    assert real_playbook.ours("2.9-py2", tmp_path) == real_playbook.real("2.9-py2", tmp_path)
