import datetime
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_applier.inventory.ansible_yaml import load_file, load_text
from pytest_applier.project import Project
from pytest_applier.values.findings import ApplierError
from pytest_applier.values.unknown import is_unknown, reasons


@pytest.mark.parametrize(
    ("typed", "value"),
    [("1.10", 1.1), ("0755", 493), ("1:30", 90), ("yes", True), ("~", None), ("2020-01-02", datetime.date(2020, 1, 2))],
)
def test_a_scalar_that_is_not_text_keeps_its_spelling(typed, value):
    node = load_text(f"a: {typed}", "f").child("a")
    assert (node.value, node.spelling, node.location[1:3]) == (value, typed, (1, 4))


def test_json_is_tried_first_and_keeps_its_places():
    assert load_text("{a: 1e3}", "f").value == {"a": "1e3"}
    node = load_text('{\n\t"a": [1e3]}', "f").at(["a", 0])
    assert (node.value, node.spelling, node.location[1:3]) == (1000.0, "1e3", (2, 8))


def test_unsafe_reaches_every_part_but_not_the_anchor_it_came_from():
    document = load_text("a: &x ['{{ y }}']\nb: !unsafe {c: *x}", "f")
    assert document.at(["b", "c", 0]).unsafe
    assert not document.at(["a", 0]).unsafe


@pytest.mark.parametrize("text", ["a: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  00", '{"a": {"__ansible_vault": "00"}}'])
def test_a_vault_value_is_unknown(text):
    node = load_text(text, "f").child("a")
    assert is_unknown(node.value)
    assert [(reason.code, reason.line) for reason in reasons(node)] == [("not-verified", 1)]


def test_an_encrypted_file_is_not_verified(tmp_path):
    (tmp_path / "v.yml").write_text("$ANSIBLE_VAULT;1.1;AES256\n00\n")
    with pytest.raises(ApplierError, match=r"not-verified: `v\.yml` is encrypted"):
        load_file(Project([str(tmp_path)], str(tmp_path)), str(tmp_path / "v.yml"))


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("a: 1\n---\nb: 2", 3, "one document"),
        ("a: 1\nb: !!python/object/apply:os.getcwd []", 2, "tag"),
        ("a: !secret x", 1, "tag"),
        ("a: 2020-13-45", 1, "timestamp"),
        ("a: =", 1, "bare `=`"),
        ("a: " + "9" * 5000, 1, "limit"),
        ("[" * 200 + "]" * 200, 1, "limit"),
    ],
    ids=range(7),
)
def test_what_ansible_refuses_is_located(text, line, message):
    with pytest.raises(ApplierError, match=message) as caught:
        load_text(text, "f")
    assert caught.value.finding.line == line


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text('a"\\[,: \n😀', max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('k"{', max_size=2), inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(JSON_VALUES, st.sampled_from([None, "\t"]))
def test_json_is_read_as_python_reads_it(value, indent):
    assert load_text(json.dumps([value], indent=indent), "f").value == [value]


@pytest.mark.parametrize(("text", "help"), [("```yaml\na: 1\n```\n", "fences"), ("a:\xa01\nb: 2\n", "no-break")])
def test_what_pasting_brings_along_is_named(text, help):
    with pytest.raises(ApplierError) as failure:
        load_text(text, "/file")
    assert help in failure.value.finding.help
