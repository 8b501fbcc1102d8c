"""The answers recorded from real Ansible, in all five columns."""

import json

import pytest

from pytest_applier.values.findings import ApplierError

from support.oracles import FIXTURES
from support.templating import evaluate

RECORDED = json.loads((FIXTURES / "recorded" / "ansible-types.json").read_text())
ERRORS = {"undefined-variable": "undefined", "type-mismatch": "type"}


def answer(template, column, recorded):
    try:
        value = evaluate(template, RECORDED["vars"], column).value
    except ApplierError as failure:
        return {"error": ERRORS[failure.finding.code]}
    if "starts_with" in recorded:
        return {"starts_with": value[: len(recorded["starts_with"])]}
    return {"value": value}


def canonical(result, column):
    """As JSON, so that 1, 1.0 and true differ. Python 2 orders the keys in JSON text arbitrarily."""
    value = result.get("value")
    if column == "2.9-py2" and isinstance(value, str) and value.startswith('{"'):
        result = {"json": json.loads(value)}
    return json.dumps(result, sort_keys=True)


@pytest.mark.parametrize("column", ["2.9-py2", "2.9-py3", "2.18", "2.18-native", "2.21"])
def test_every_recorded_answer(column):
    cases = {case["template"]: case.get("results", case)[column] for case in RECORDED["cases"]}
    ours = {template: canonical(answer(template, column, result), column) for template, result in cases.items()}
    assert len(ours) == 67
    assert ours == {template: canonical(result, column) for template, result in cases.items()}
