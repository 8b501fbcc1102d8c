"""Every run of fixtures/slips, as a whole pytest run. Its README explains the keys."""

import pytest

from support.cases import cases_in, marks_for, narrowed

SEVERITIES = ["none", "warning", "unverified", "error"]
KNOWN_KEYS = {"flags", "exit", "finding", "at", "worst", "says", "objects"}
HEAVY_LINES = 300


def slips():
    for name, case in cases_in("slips").items():
        heavy = any(len(text.splitlines()) > HEAVY_LINES for text in case["files"].values())
        for number, run in enumerate(case["runs"], 1):
            marks = [pytest.mark.slow] if heavy else marks_for(case["files"])
            yield pytest.param(case["files"], run, id=f"{name}-{number}", marks=marks)


@pytest.mark.parametrize(("files", "stated"), list(slips()))
def test_slip_holds(gate, files, stated):
    assert KNOWN_KEYS.issuperset(stated)
    result = gate.write(files).run(*stated["flags"])

    assert result.ret != pytest.ExitCode.INTERNAL_ERROR
    if stated.get("exit") == "not 0":
        assert result.ret != 0
    elif "exit" in stated:
        assert result.ret == stated["exit"]
    assert stated.get("says", "") in "\n".join(result.outlines + result.errlines)
    if "finding" in stated:
        places = [one["file"] for one in findings(gate) if f"{one['severity']} {one['code']}" == stated["finding"]]
        assert places, findings(gate)
        assert stated.get("at", places[0]) in places
    if "worst" in stated:
        allowed = SEVERITIES[: SEVERITIES.index(stated["worst"]) + 1]
        assert [one for one in findings(gate) if one["severity"] not in allowed] == []
    for name, part in stated.get("objects", {}).items():
        assert narrowed(objects(gate)[name], part) == part


def findings(gate):
    return [finding for item in gate.items for finding in item["findings"]]


def objects(gate):
    return {f"{one['kind']}/{one['metadata']['name']}": one for item in gate.items for one in item["objects"]}
