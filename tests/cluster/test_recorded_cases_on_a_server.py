import pytest

from support.cases import assert_holds, recorded_runs, run_case

pytestmark = pytest.mark.oracle


@pytest.fixture
def applier_cluster(real):
    return real


@pytest.mark.parametrize(("files", "recorded"), list(recorded_runs()))
def test_recorded_run_holds_as_on_the_fake(applier, applier_http, files, recorded):
    run = run_case(applier, applier_http, files, recorded)
    assert_holds(run, recorded)
    assert all(len(item.findings) <= 1 for item in run.items)
