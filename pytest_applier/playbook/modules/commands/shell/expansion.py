"""From a word as it is typed to the arguments that a program gets."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Callable

from pytest_applier.playbook.modules.commands.shell.words import Part, Unreadable, Word
from pytest_applier.playbook.modules.files.machine import Machine
from pytest_applier.playbook.modules.files.texts import Composition
from pytest_applier.values.findings import unverified
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import unknown

LONGEST_TEXT = 2**20
ValueOf = Callable[[Part], Traced]


def one_text(word: Word, value_of: ValueOf, script: Composition) -> Traced:
    """Where the shell does not split: an assignment, a redirection or a here-document."""
    values = _values(word, value_of)
    text = "".join(value.value if value else part.text for part, value in zip(word, values, strict=True))
    return script.part(text, *filter(None, values))


def arguments(word: Word, value_of: ValueOf, script: Composition, machine: Machine, workdir: str) -> list[Traced]:
    bare = "".join(part.text if part.kind == "text" and not part.quoted else "_" for part in word)
    if re.search(r"\{[^{}]*(,|\.\.)[^{}]*\}", bare):
        return [unknown(unverified("whether braces are expanded depends on the shell", script.place))]
    fields: list[list[str]] = [[]]
    values = _values(word, value_of)
    for part, value in zip(word, values, strict=True):
        text = value.value if value else part.text
        if part.quoted or part.kind == "text":
            fields[-1].append(text)
            continue
        first, *others = re.split(r"[ \t\n]+", text)
        fields[-1] += [first] if first else []
        fields += [[other] if other else [] for other in others]
    texts = ["".join(field) for field in fields if field]
    if "*" in bare or "?" in bare:
        texts = [match for text in texts for match in matching_files(machine, workdir, text) or [text]]
    return [script.part(text, *filter(None, values)) for text in texts]


def _values(word: Word, value_of: ValueOf) -> list[Traced | None]:
    values = [None if part.kind == "text" else value_of(part) for part in word]
    if sum(len(value.value) for value in values if value) > LONGEST_TEXT:
        raise Unreadable("a word grows past the limit of 1 MiB")
    return values


def matching_files(machine: Machine, workdir: str, pattern: str) -> list[str]:
    """For a pattern in the last part of a path."""
    folder, name = os.path.split(pattern)
    place = machine.path(folder, workdir)
    if machine.files.kind(place) != "folder" or machine.files.possible_writer(place):
        return []
    try:
        names = fnmatch.filter(machine.files.names_in(place), name)
    except OSError:
        return []
    return [os.path.join(folder, found) for found in names if name.startswith(".") or not found.startswith(".")]
