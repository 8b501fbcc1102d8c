"""Every run of fixtures/playbook-siblings, on the fake."""

import pytest

from support.cases import recorded_runs
from support.playbook_cases import assert_case_holds


@pytest.mark.parametrize(("files", "recorded"), list(recorded_runs("playbook-siblings")))
def test_it_holds(applier, applier_cluster, files, recorded):
    assert_case_holds(applier, applier_cluster, files, recorded)
