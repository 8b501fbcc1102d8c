"""`--applier-fix` and its reports, in whole pytest runs."""

import json

import pytest

from pytest_applier.fixes.edits import Edit, FileText, edited

from support.inventories import VARIABLES, of_items
from support.oracles import sarif_schema

FLAG = "--applier-inventory=inventory"
FILES = of_items(
    "{name: a, template: t.yml, params_from_vars: {NAME: a, VALUE: 1.10}}",
    "{name: b, template: t.yml, params_from_vars: {NAME: b, VALUE: 010}}",
)
MENDED = FILES[VARIABLES].replace("1.10", '"1.10"').replace("010", '"010"')


def variables(gate):
    return (gate.path / VARIABLES).read_text()


def test_an_ordinary_run_counts_what_looks_fixable(gate):
    gate.write(FILES).run(FLAG).stdout.fnmatch_lines(["2 findings look fixable: `--applier-fix` *"])
    assert variables(gate) == FILES[VARIABLES]


@pytest.mark.parametrize("workers", [[], pytest.param(["-n", "2"], marks=pytest.mark.slow)])
def test_the_tests_are_those_of_the_mended_files(gate, workers):
    result = gate.write(FILES).run(FLAG, "--applier-fix", *workers, process=bool(workers))
    result.assert_outcomes(passed=2)
    result.stdout.fnmatch_lines(["fixed 2 findings in 1 file:", f"  {VARIABLES}:4: put the value in quotes"])
    assert variables(gate) == MENDED


def test_an_id_narrows_the_fixing(gate):
    gate.write(FILES).run(FLAG, "--applier-fix", "inventory::localhost::app::b").assert_outcomes(passed=1)
    assert variables(gate) == FILES[VARIABLES].replace("010", '"010"')


def test_collecting_edits_nothing(gate):
    gate.write(FILES).run(FLAG, "--applier-fix", "--collect-only")
    assert variables(gate) == FILES[VARIABLES]


def test_a_file_that_cannot_be_written_fails_the_run(gate):
    gate.write(of_items("{template: t.yml, params_from_vars: {VALUE: true}}"))
    (gate.path / VARIABLES).chmod(0o444)
    result = gate.run(FLAG, "--applier-fix")
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines([f"FAILED: cannot write {VARIABLES}: It is read-only; no file is changed"])


def test_the_patch_and_sarif_hold_the_same_edits(gate):
    result = gate.write(FILES).run(FLAG, "--applier-report=fixes.patch", "--applier-report=out.sarif")
    result.assert_outcomes(failed=2)
    assert variables(gate) == FILES[VARIABLES]
    added = [line[1:] for line in (gate.path / "fixes.patch").read_text().splitlines() if line.startswith("+ ")]
    assert added == MENDED.splitlines()[-2:]
    text, edits = FileText(FILES[VARIABLES]), []
    for found in json.loads((gate.path / "out.sarif").read_text())["runs"][0]["results"]:
        [change] = found["fixes"][0]["artifactChanges"]
        assert change["artifactLocation"] == {"uri": VARIABLES}
        for replacement in change["replacements"]:
            region = replacement["deletedRegion"]
            start, end = (text.offset(region[f"{side}Line"], region[f"{side}Column"]) for side in ("start", "end"))
            edits.append(Edit(start, end, replacement["insertedContent"]["text"]))
    assert edited(text.content, sorted(edits)) == MENDED


@pytest.mark.oracle
def test_sarif_with_fixes_fits_its_schema(gate):
    import jsonschema

    gate.write(FILES).run(FLAG, "--applier-report=out.sarif")
    jsonschema.validate(json.loads((gate.path / "out.sarif").read_text()), json.loads(sarif_schema().read_text()))


def test_trying_a_fix_sends_nothing_to_the_cluster_and_requests_a_url_once(applier, applier_cluster, applier_http):
    url = applier_http.serve("t.yml", FILES["t.yml"])
    files = of_items(f"{{template: '{url}', action: create, params_from_vars: {{VALUE: 1.10}}}}")
    assert applier.run(files=files, fix=True).findings == []
    # `create` keeps the first object that it gets.
    assert applier_cluster.get("ConfigMap", "settings")["data"] == {"value": "1.10"}
    assert len(applier_http.requests) == 2  # for all the trials, and for the run itself
