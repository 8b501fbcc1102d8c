"""Why a value is what it is at one stage of its history. A note says it to the reader, and this says it to code."""

from __future__ import annotations

from enum import Enum

from pytest_applier.records import NamedTuple


class Change(Enum):
    FILTER = "a filter or method made it, and the note is its name"
    TYPE_TEST = "a test such as `is defined` looked only at the type of its input"
    ARITHMETIC = "an operator made it of numbers"
    JOINED = "several pieces were joined as text"
    RENDERED_AS_TEXT = "an expression gave something else, and Ansible made text of it"
    READ_BACK = "Ansible read a template's text as a Python literal"
    CONVERTED_BY_LOOKUP = "the `template` lookup read a file's text as a Python literal"
    READ_AS_BOOLEAN = "`set_fact` read its text as a boolean"
    PRINTED_UNDEFINED = "a structure was printed with an undefined member"
    PYTHONS_SPELLING = "a structure was printed into text as Python spells it"
    UNROLLED_RANGE = "a `range` was turned into a list"
    # The whole of a templated value, by what the toolchain does with a number that its expression gives.
    RESULT_KEEPS_TYPE = "it is a template's result, and a number would stay one"
    RESULT_LOSES_TYPE = "it is a template's result, and a number would become text"
    # Into the text of a file, which is then read as YAML.
    CHOSEN = "it stands for the tests and loops that chose some text, which is not made from them"
    WRITTEN = "an expression of a template file wrote it"
    WRITTEN_BY_CHART = "an expression of a Helm chart wrote it"


class ParameterReference(NamedTuple):
    """`oc process` filled it in: from `${{NAME}}` if `typed`, or else from `${NAME}`."""

    name: str
    typed: bool


class WrittenAsMember(NamedTuple):
    """An expression of a template file wrote the structure that holds it, with this filter or in Python's spelling."""

    filter: str


class Omitted(NamedTuple):
    """It stood under this key, which was dropped since its value is `omit`."""

    key: str


Cause = Change | ParameterReference | WrittenAsMember | Omitted
