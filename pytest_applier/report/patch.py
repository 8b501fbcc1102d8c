"""The fixes as a patch for `git apply`."""

from __future__ import annotations

import base64
import hashlib
import os
import re
import string
import zlib
from collections.abc import Iterator
from difflib import SequenceMatcher

from pytest_applier.project import git_work_tree
from pytest_applier.report.content import EditedFile, Report

# Without a line after it, git takes a hunk to be at the end of its file.
_CONTEXT_LINES = (3, 1)
# The limits of git's binary format.
_MOST_COPIED, _MOST_INSERTED, _BYTES_PER_LINE = 0xFFFF, 0x7F, 52


def patch_report(report: Report) -> str:
    top = os.path.realpath(git_work_tree(report.root) or report.root)
    return "".join(_section(file, os.path.relpath(file.path, top).replace(os.sep, "/")) for file in report.edited_files)


def _section(file: EditedFile, name: str) -> str:
    old, new = _quoted(f"a/{name}"), _quoted(f"b/{name}")
    header = f"diff --git {old} {new}\n"
    is_utf_8 = not re.search("[\ud800-\udfff]", file.before)
    for context in _CONTEXT_LINES if is_utf_8 else ():
        lines = list(_hunks(file, context))
        if not any(line[1:].strip().strip("\ufeff") in file.secret_lines for line in lines):
            tab = "\t" if " " in name else ""
            ended = (line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
            return f"{header}--- {old}{tab}\n+++ {new}{tab}\n{''.join(ended)}"
    return header + _binary(file)


def _hunks(file: EditedFile, context: int) -> Iterator[str]:
    # Only `\n` ends a line for git.
    before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (file.before, file.after))
    for group in SequenceMatcher(None, before, after).get_grouped_opcodes(context):
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield f"@@ -{old_start + 1},{old_end - old_start} +{new_start + 1},{new_end - new_start} @@\n"
        for change, old_start, old_end, new_start, new_end in group:
            yield from ((" " if change == "equal" else "-") + line for line in before[old_start:old_end])
            yield from ("+" + line for line in after[new_start:new_end] if change != "equal")


def _quoted(name: str) -> str:
    escaped = re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%03o" % ord(byte[0]), os.fsencode(name)).decode()
    return name if escaped == name else f'"{escaped}"'


def _binary(file: EditedFile) -> str:
    """git's delta says which bytes to keep by their offsets, so it holds only what the fixes add."""
    before, after = _encoded(file.before), _encoded(file.after)
    delta, position, offset = _size(len(before)) + _size(len(after)), 0, 0
    for start, end, text in [*file.edits, (len(file.before), len(file.before), "")]:
        kept = len(_encoded(file.before[position:start]))
        delta += b"".join([*_copies(offset, offset + kept), *_insertions(_encoded(text))])
        position, offset = end, offset + kept + len(_encoded(file.before[start:end]))
    packed = zlib.compress(delta)
    chunks = (packed[at : at + _BYTES_PER_LINE] for at in range(0, len(packed), _BYTES_PER_LINE))
    counts = string.ascii_uppercase + string.ascii_lowercase
    lines = "".join(f"{counts[len(chunk) - 1]}{base64.b85encode(chunk, pad=True).decode()}\n" for chunk in chunks)
    return f"index {_blob(before)}..{_blob(after)}\nGIT binary patch\ndelta {len(delta)}\n{lines}\n"


def _copies(start: int, end: int) -> Iterator[bytes]:
    for offset in range(start, end, _MOST_COPIED):
        yield b"\xbf" + offset.to_bytes(4, "little") + min(end - offset, _MOST_COPIED).to_bytes(2, "little")


def _insertions(data: bytes) -> Iterator[bytes]:
    for at in range(0, len(data), _MOST_INSERTED):
        piece = data[at : at + _MOST_INSERTED]
        yield bytes([len(piece)]) + piece


def _size(number: int) -> bytes:
    """Seven bits at a time, the lowest first."""
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _size(number >> 7)


def _blob(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
