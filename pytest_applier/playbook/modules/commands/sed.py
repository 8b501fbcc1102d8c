"""`sed`, as far as it fills in placeholders: `s` commands whose patterns are plain text."""

from __future__ import annotations

import re

from pytest_applier.file_tree import Content
from pytest_applier.playbook.modules.commands.invocation import Exit, Invocation
from pytest_applier.playbook.modules.files.texts import edited, joined
from pytest_applier.values.traced import Traced
from pytest_applier.values.unknown import has_unknown

_COMMAND = re.compile(r"\s*s([^\\\n\w])((?:\\.|(?!\1)[^\\\n])+)\1((?:\\.|(?!\1)[^\\\n])*)\1(g?)\s*(?:;|$)")
_MOST_COMMANDS = 100
_LONGEST_TEXT = 2**20


def sed(invocation: Invocation) -> Exit | None:
    scripts: list[Traced] = []
    operands: list[Traced] = []
    arguments = iter(invocation.arguments)
    for word in arguments:
        if word.value == "-e":
            scripts.append(next(arguments, word))
        elif word.value != "-i":
            operands.append(word)
    names = operands if scripts else operands[1:]
    scripts = scripts or operands[:1]
    commands = [command for script in scripts for command in _commands(script.value)]
    if (
        not 0 < len(commands) <= _MOST_COMMANDS
        or None in commands
        or any(word.value.startswith("-") for word in operands)
    ):
        return None
    results: list[Content] = []
    for content in map(invocation.read, names or [Traced("-")]):
        text = content.text.value
        for pattern, replacement, count in filter(None, commands):
            if len(text) + len(replacement) * len(pattern.findall(text)) > _LONGEST_TEXT:
                return None
            text = "\n".join(replacement.join(pattern.split(line, count)) for line in text.split("\n"))
        results.append(edited(content, text, scripts, invocation.call))
    if "-i" not in invocation.words:
        return Exit(stdout=joined(results))
    for name, content in zip(names, results, strict=False):
        invocation.machine.write(invocation.path(name), content)
    return Exit()


def _commands(script: str) -> list[tuple[re.Pattern[str], str, int] | None]:
    """Each pattern, its replacement, and how often it is replaced in a line. None for anything else."""
    commands: list[tuple[re.Pattern[str], str, int] | None] = []
    position = 0
    while position < len(script):
        found = _COMMAND.match(script, position)
        if not found:
            return [None]
        delimiter, pattern, replacement, everywhere = found.groups()
        bare = re.sub(rf"\\[.*$^/\[\]\\{re.escape(delimiter)}]", "x", pattern)
        if (
            re.search(r"[\\*\[]|^\^|\$$", bare)
            or has_unknown(pattern)
            or re.search(r"\\\w|&", replacement.replace("\\&", ""))
        ):
            return [None]
        literal = "".join(part if part == "." else re.escape(part[-1]) for part in re.findall(r"\\?.", pattern))
        commands.append((re.compile(literal), re.sub(r"\\(.)", r"\1", replacement), 0 if everywhere else 1))
        position = found.end()
    return commands
