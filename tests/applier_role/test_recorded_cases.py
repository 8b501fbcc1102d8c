import pytest

from support.cases import assert_holds, recorded_runs, run_case


@pytest.mark.parametrize(("files", "recorded"), list(recorded_runs()))
def test_recorded_run_holds(applier, applier_http, files, recorded):
    run = run_case(applier, applier_http, files, recorded)
    assert_holds(run, recorded)
    # One cause gives one message.
    assert all(len(item.findings) <= 1 for item in run.items)
