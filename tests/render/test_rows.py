"""Our model against the recorded rows."""

import pytest

from pytest_applier.render.manifests import read_manifests
from pytest_applier.values.findings import ApplierError

from support.errors import finding_of
from support.process_rows import ROWS
from support.render import FAILS, exactly, ours, processed
from support.stream_rows import STREAMS


@pytest.mark.parametrize("name", ROWS)
def test_process(name):
    command, expected = ROWS[name]
    assert exactly(ours(command)) == exactly(expected)
    if expected == FAILS:
        finding = finding_of(processed, command)
        assert finding.code in ("bad-parameter", "bad-template")
        assert finding.severity == "error"
        assert finding.line


@pytest.mark.parametrize("name", STREAMS)
def test_stream(name):
    text, expected = STREAMS[name]
    try:
        found = [node.value["v"] for node in read_manifests(text, "/file.yml")]
    except ApplierError as failure:
        found = FAILS if failure.finding.code == "bad-template" and failure.finding.line else failure.finding
    assert exactly(found) == exactly(expected)
