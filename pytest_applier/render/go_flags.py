"""How the Go programs, such as `oc` and Helm, tell flags from operands."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence

from pytest_applier.records import NamedTuple


class Argument(NamedTuple):
    flag: str  # its long name, or empty for an operand
    value: str | None  # None where the line ends before it
    position: int  # of the word that holds the value


def read_arguments(words: Sequence[str], short: Mapping[str, str], valued: Container[str]) -> Iterator[Argument]:
    """`short` gives the long name of each letter. A flag that is not among `valued` takes a value only after `=`."""
    remaining = enumerate(words)
    for position, word in remaining:
        if word == "--":
            yield from (Argument("", operand, later) for later, operand in remaining)
            return
        if word == "-" or not word.startswith("-"):
            yield Argument("", word, position)
            continue
        # In `-Rf`, each letter is a flag, up to one that takes a value.
        while word[1] != "-" and word[2:3].isalpha() and short.get(word[1], word[1]) not in valued:
            yield Argument(short.get(word[1], word[1]), "true", position)
            word = f"-{word[2:]}"
        if word.startswith("--"):
            name, sign, value = word[2:].partition("=")
        else:
            name, sign, value = short.get(word[1], word[1]), word[2:3], word[2:].removeprefix("=")
        if sign or name not in valued:
            yield Argument(name or word, value if sign else "true", position)
        else:
            later, following = next(remaining, (position, None))
            yield Argument(name, following, later)
