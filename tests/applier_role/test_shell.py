"""The role's unescaped command line."""

import random
import shlex
import subprocess

import pytest

from pytest_applier.applier_role.shell import shell_parameters
from pytest_applier.applier_role.shell_words import ShellError, split_words
from pytest_applier.values.findings import ApplierError, error
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import is_unknown

from support.errors import finding_of
from support.render import given


def received(value, quoted=True):
    return shell_parameters(given({"FIRST": "x", "A": value, "LAST": "y"}), quoted)["A"]


@pytest.mark.parametrize("value", ["", "a  b", "a\nb\n", "$HOME `id` $(id)", 'a "b" \\ ; | #', "é", "*"])
def test_a_value_without_apostrophes_arrives_as_it_is(value):
    texts = given({"A": value, "B": "it'\\''s"})
    assert shell_parameters(texts, quoted=True)["A"] is texts["A"]


@pytest.mark.parametrize(
    ("value", "quoted", "arrives"),
    [
        ("env='prod'", True, "env=prod"),
        ("{'level': 'debug'}", True, "{level: debug}"),
        ("x='a b=c'", True, "x=a"),
        ('{"a":1}', False, "{a:1}"),
        ("\\d+", False, "d+"),
        ("-Xmx1g b=c", False, "-Xmx1g"),
    ],
)
def test_a_value_is_altered(value, quoted, arrives):
    result = received(value, quoted)
    assert (result.value, result.finding.code, result.finding.line) == (arrives, "value-changed", 11)
    assert result.sources[0].value == value


@pytest.mark.parametrize(
    ("value", "quoted"),
    [
        ("the team's build", True),
        ("say 'a b'", True),
        ("'a;b'", True),
        ("'a\nb'", True),
        ("'a --local=false'", True),
        ("a\0", True),
        ("x" * 140_000, True),
        ("a b", False),
        ("a&b", False),
        ("a #b", False),
        ("a\\", False),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_value_breaks_the_command(value, quoted):
    finding = finding_of(received, value, quoted)
    assert (finding.code, finding.line) == ("bad-parameter", 11)
    assert "`A`" in finding.message


def test_single_apostrophes_in_two_values_swallow_a_parameter():
    assert finding_of(shell_parameters, given({"A": "it's", "B": "Bob's"}), True).line == 10


@pytest.mark.parametrize("value", ["the team's build", "env='prod'", "'$HOME'", "say 'a b'", "a;b"])
def test_the_help_works(value):
    for result in received(value.replace("'", "'\\''")), received(shlex.quote(value), quoted=False):
        assert (result.value, result.finding) == (value, None)


@pytest.mark.parametrize(("value", "quoted"), [("'$HOME'", True), ("'`id`'", True), ('"${A} $(id -u)"', False)])
def test_an_expansion_is_unknown(value, quoted):
    result = received(value, quoted)
    assert is_unknown(result.value)
    assert result.finding.code == "not-verified"


def test_a_value_that_is_already_blamed_is_not_blamed_again():
    text = Traced("{'a': 1}", finding=error("value-changed", "a structure in Python's spelling"))
    assert shell_parameters({"A": text}, True)["A"].finding is None


@pytest.mark.parametrize("name", ["1A", "A B", "", "it's"])
def test_a_bad_name(name):
    with pytest.raises(ApplierError, match="parameter name"):
        shell_parameters(given({name: "x"}), True)


@pytest.mark.oracle
def test_words_against_the_real_shell(tmp_path):
    """No piece lets a line start a command or touch a file."""
    chooser = random.Random(1)
    pieces = [*"ab= ''\"\"\\#*é{}\t", "'\\''", "$ "]
    for _ in range(600):
        line = f"A={''.join(chooser.choices(pieces, k=chooser.randint(0, 8)))} end"
        script = f"printf '%s\\0' {line}"
        result = subprocess.run(["/bin/sh", "-c", script], cwd=tmp_path, env={}, capture_output=True)
        printed = result.stdout.decode().split("\0")[:-1]
        try:
            words = [word.text for word in split_words(line)]
        except ShellError:
            words = None
        assert words == (printed if printed and printed[-1].endswith("end") else None), line
