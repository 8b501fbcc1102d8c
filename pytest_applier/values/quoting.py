"""How to keep a scalar as text, which depends on the format of the file that it was typed in."""

from __future__ import annotations

from enum import Enum

from pytest_applier.values.traced import Traced


class Quoting(Enum):
    """The reason of a finding that lies on one scalar, and that quotes mend."""

    YAML = "double quotes, in YAML or JSON"
    INI_SECTION = "double quotes, in a `:vars` section"
    INI_HOST_LINE = "single quotes inside double ones, since the line is first split as a shell would split it"
    PARAMETER_FILE = "the quotes that `wanted` holds, with each backslash doubled"


class IniScalar(Traced):
    """A number, boolean or null of a hosts file, where Ansible reads each value as a Python literal."""

    __slots__ = ("quoting",)
    quoting: Quoting


def quoting_of(scalar: Traced) -> Quoting:
    return scalar.quoting if isinstance(scalar, IniScalar) else Quoting.YAML


def quoting_help(scalar: Traced) -> str:
    typed = scalar.spelling or scalar.value
    if quoting_of(scalar) is Quoting.INI_HOST_LINE:
        return f"put it in both kinds of quotes, since a host's line loses the outer ones: `\"'{typed}'\"`"
    return f'put it in quotes: `"{typed}"`'


class Unescaped(Enum):
    """What the shell takes for its own in the value at the finding's location."""

    APOSTROPHES = "the role quotes the value, so only its apostrophes"
    WHOLE_VALUE = "the role does not quote the value"
