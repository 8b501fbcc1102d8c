"""Every run of fixtures/mended: the fix makes the recorded edits, and we predict what real Ansible then shipped."""

import pytest

from support.cases import cases_in, marks_for, narrowed
from support.mended import ORIGINALS, check, with_edits
from support.playbook_cases import with_wildcards

CASES = cases_in("mended")
CODES = ("type-mismatch", "value-changed", "layer-collision")
RUNS = [
    pytest.param(
        files,
        run,
        id=f"{name}[{run['toolchain']}]",
        marks=marks_for(files) + [pytest.mark.slow] * bool(number % 8 or run is not case["runs"][-1]),
    )
    for number, (name, case) in enumerate(CASES.items())
    for files in [ORIGINALS[case["case"]]["files"]]
    for run in case["runs"]
]


@pytest.mark.parametrize(("files", "recorded"), RUNS)
def test_mended_run_holds(applier, applier_cluster, tmp_path, files, recorded):
    mended = with_edits(files, recorded["edits"])
    by_fix = recorded["by"] == "fix"
    run, after = check(applier, tmp_path, files if by_fix else mended, recorded, fix=by_fix)
    assert (after, run.findings) == (mended, [])
    assert recorded["observed"] == "succeeds"
    for key, part in recorded["objects"].items():
        assert with_wildcards(narrowed(applier_cluster.get(*key.split("/"), namespace="demo"), part), part) == part


def test_every_run_that_fails_on_a_value_is_mended_and_most_by_a_fix():
    ways = {(case["case"], run["toolchain"]): run["by"] for case in CASES.values() for run in case["runs"]}
    found = [
        ways[name, run["toolchain"]]
        for name, case in ORIGINALS.items()
        for run in case["runs"]
        if run["verdict"] == "fail" and run["finding"] in CODES
    ]
    assert found.count("fix") >= 0.6 * len(found)
