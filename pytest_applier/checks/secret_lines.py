"""What a file's text alone says is secret. A run that fails early never learns it from the objects."""

from __future__ import annotations

import re

SECRET_NAME = r"(?i:(?:password|passwd|passphrase|pwd|token|(?<![a-z])pass|(?:api|private|secret|access)_?key)\b)"
# Quoted, or up to where a value in brackets or a line ends. A placeholder is not itself secret.
_NAMED_VALUE = SECRET_NAME + r"""(["']?\s*[:=]\s*)(?!["']?[$]?\{|[\s|>])(?:"(?:[^"\\]|\\.)*"|'[^']*'(?!\w)|[^,\n]+)"""
_NO_LOG = r"""["']?no_log["']?\s*:\s*["']?(?i:true|yes|on)\b"""
# These say which item, step or source is meant, and hold no value of it.
_HARMLESS = (
    r"\s*(?:- )?(?:name|object|template|file|params|namespace|action|role|chart|tags|no_log):[^={]*(?:\{\{[^={]*)*"
)


def without_named_secrets(line: str, mask: str) -> str:
    """Masks what follows a key such as `DB_PASSWORD`."""
    return re.sub(_NAMED_VALUE, lambda match: line[match.start() : match.end(1)] + mask, line)


def lines_under_no_log(text: str) -> set[int]:
    """The lines of each list member that says `no_log: true`, be it an entry, an item or a task."""
    if "no_log" not in text:
        return set()
    lines = text.split("\n")
    hidden: set[int] = set()
    members: list[tuple[int, int]] = []  # the open ones: their indentation and first line
    marked: set[int] = set()
    for number, line in enumerate([*lines, "end"], 1):
        content = line.lstrip()
        if content[:1] in ("", "#"):
            continue
        indentation = len(line) - len(content)
        while members and members[-1][0] >= indentation:
            if (first := members.pop()[1]) in marked:
                hidden.update(range(first, number))
        if content[0] == "-" and not content[1:2].strip():
            members.append((indentation, number))
        if members and "no_log" in content and re.search(_NO_LOG, content):
            marked.add(members[-1][1])
    return {number for number in hidden if not re.fullmatch(_HARMLESS, lines[number - 1])}
