"""The quick look into a structure sees what a walk would."""

from datetime import date

import pytest

from pytest_applier.values.contents import fingerprint, mentions
from pytest_applier.values.lossy_text import LossyText


@pytest.mark.parametrize(
    "value", [{"a": ["é ${X}"]}, {"${X}": 1}, [date(2020, 1, 1), "${X}"], [LossyText("${X}")], ["\udc80${"]]
)
def test_a_word_is_found_in_any_key_or_text(value):
    assert mentions(value, "${")


def test_a_number_or_a_length_is_no_text():
    assert not mentions([ord("$"), "x" * ord("$")], "$")


def test_a_fingerprint_follows_content_and_types_alone():
    shared = ["a"]
    assert fingerprint([shared, shared]) == fingerprint([["a"], ["a"]])
    assert len({fingerprint([value]) for value in (1, True, 1.0, "1")}) == 4
